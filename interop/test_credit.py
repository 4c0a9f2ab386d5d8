"""Stored advantages in TRL, through the adapter that a pulled export holds."""

import contextlib
import runpy
import sys

import datasets
import pytest
import torch
import transformers

from harness import reply, step, user

# GiGPO's, for the two turns of each trial. The rewards have a mean of 1 and a sample deviation of 1. The first turns
# all saw the same, which doubles their advantages, and each second turn is alone.
ADVANTAGES = [(-2.0, -1.0), (0.0, 0.0), (2.0, 1.0)]
RATE = 0.5


@pytest.fixture(scope="module")
def tokenizer(tokenizers):
    return transformers.AutoTokenizer.from_pretrained(tokenizers["smollm2"])


def log_probs(model, ids, start):
    """Those of the ids from start on."""
    logits = model(torch.tensor([ids])).logits[0, start - 1 : -1]
    return logits.log_softmax(-1).gather(1, torch.tensor(ids[start:])[:, None])[:, 0]


def trial(model, number, log_ratio):
    """A record of two turns, and the ids of each. The sampler's log-probs lie log_ratio below the model's."""
    first = [100] * (2 + number), [200 + number] * (1 + number)
    turns = [first, (first[0] + first[1] + [300, 301], [400 + number, 500])]
    messages = []

    for seen, (prompt, sampled) in zip(["Start.", f"Go on, {number}."], turns, strict=True):
        recorded = {"prompt_token_ids": prompt, "generation_token_ids": sampled}
        if log_ratio is not None:
            recorded["generation_log_probs"] = (log_probs(model, prompt + sampled, len(prompt)) - log_ratio).tolist()
        messages += [user(seen), reply("Done.") | recorded]

    return {"task_id": "task", "reward": number, "messages": messages}, turns


@pytest.mark.parametrize(
    ("log_ratios", "weights"),
    [
        pytest.param([None, None, None], [1, 1, 1], id="without log-probs"),
        pytest.param([0.1, None, None], [1.1051709, 1, 1], id="with some"),
        pytest.param([None, 0, 0.5], [1, 1, 0], id="clipped"),
    ],
)
def test_an_update_follows_the_advantages(mill, tokenizer, tiny_model, tmp_path, capsys, log_ratios, weights):
    model = tiny_model(tokenizer)
    model.save_pretrained(tmp_path / "before")
    tokenizer.save_pretrained(tmp_path / "before")

    records, turns = zip(*(trial(model, number, ratio) for number, ratio in enumerate(log_ratios)), strict=True)
    held_out = records[0] | {"task_id": "other", "split": "validation"}
    read = step("read_chats", path=mill.jsonl([*records, held_out]))
    mill.run([read, step("advantage", method="gigpo"), step("rl", name="runs", format="tokens")])

    # Two batches of different sizes make the update.
    flags = f"--config trl.yaml --model_name_or_path {tmp_path}/before --output_dir {tmp_path}/after --use_cpu"
    flags += " --bf16 false --report_to none --save_strategy no --disable_tqdm true --num_train_epochs 1"
    flags += " --per_device_train_batch_size 2 --gradient_accumulation_steps 4"
    flags += f" --optim sgd --learning_rate {RATE} --lr_scheduler_type constant --max_grad_norm 0"

    with contextlib.chdir(mill.pull("runs")), pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", ["train_trl.py", *flags.split()])
        patch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
        runpy.run_path("train_trl.py", run_name="__main__")

    assert "eval_loss" in capsys.readouterr().out

    # The policy gradient, from each turn alone and without padding.
    gains = [
        advantage * weight * log_probs(model, prompt + sampled, len(prompt))
        for advantages, weight, of_trial in zip(ADVANTAGES, weights, turns, strict=True)
        for advantage, (prompt, sampled) in zip(advantages, of_trial, strict=True)
    ]
    torch.cat(gains).mean().backward()

    trained = transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "after")
    assert model.lm_head.weight.grad.abs().max() > 0.01

    for before, after in zip(model.parameters(), trained.parameters(), strict=True):
        torch.testing.assert_close((after - before) / RATE, before.grad, atol=1e-5, rtol=1e-3)
