"""The rl exports: prompts in TRL's GRPO trainer and as verl loads them, and tokens against transformers."""

import contextlib
import math

import datasets
import pytest
import torch
import transformers
import trl

from harness import reply, step, system, user


@pytest.fixture(scope="module")
def tokenizer(tokenizers):
    return transformers.AutoTokenizer.from_pretrained(tokenizers["smollm2"])


# A bare date and 0.3 are what load_dataset changes in JSON.
PROMPTS = [
    [user("2025-08-01")],
    [system("Be brief."), user("Which day follows 2025-08-01? 🙂")],
]


@pytest.fixture
def prompts(mill):
    """The pulled folder of two tasks with three trials each."""
    records = [
        {"task_id": task, "messages": [*prompt, reply(f"Try {trial}.")]}
        for trial in range(3)
        for task, prompt in enumerate(PROMPTS)
    ]
    sink = step(
        "rl",
        name="prompts",
        data_source="days",
        ground_truth="'2025-08-0' || task_id",
        columns={"share": "0.3::DOUBLE"},
    )
    mill.run([step("read_chats", path=mill.jsonl(records)), sink])
    return mill.pull("prompts")


def test_a_shard_of_prompts_loads_without_its_card(prompts):
    """verl reads it so."""
    (shard,) = prompts.glob("data/*")
    rows = datasets.load_dataset("parquet", data_files=str(shard))["train"]

    assert list(rows["prompt"]) == PROMPTS
    assert list(rows["data_source"]) == ["days"] * 2
    assert list(rows["reward_model"]) == [{"style": "rule", "ground_truth": f"2025-08-0{task}"} for task in range(2)]
    assert [info["share"] for info in rows["extra_info"]] == [0.3] * 2


def test_grpo_takes_the_prompts(prompts, tokenizer, tiny_model, tmp_path):
    flags = f"--config trl.yaml --output_dir {tmp_path} --use_cpu --bf16 false --report_to none --save_strategy no"
    flags += " --max_steps 1 --per_device_train_batch_size 4 --num_generations 2 --max_completion_length 4"
    flags += " --disable_tqdm true --learning_rate 0.01"

    with contextlib.chdir(prompts):
        script, config = trl.TrlParser((trl.ScriptArguments, trl.GRPOConfig)).parse_args_and_config(flags.split())
        rows = datasets.load_dataset(script.dataset_name)[script.dataset_train_split]

    seen = {}

    def reward(prompts, reward_model, share, **_):
        for prompt, model, value in zip(prompts, reward_model, share, strict=True):
            seen[model["ground_truth"]] = prompt, value
        return [float(i % 2) for i in range(len(prompts))]

    model = tiny_model(tokenizer)
    before = model.lm_head.weight.detach().clone()
    trl.GRPOTrainer(model, reward, args=config, train_dataset=rows, processing_class=tokenizer).train()

    assert seen == {f"2025-08-0{task}": (prompt, 0.3) for task, prompt in enumerate(PROMPTS)}
    assert not torch.equal(model.lm_head.weight, before)


def ids_of(tokenizer, messages, **options):
    return tokenizer.apply_chat_template(messages, return_dict=False, **options)


def exported(mill, records, **options):
    mill.run([step("read_chats", path=mill.jsonl(records)), step("rl", name="runs", format="tokens", **options)])
    return datasets.load_dataset(str(mill.pull("runs")), split="train").to_list()


def test_tokens_equal_those_of_the_template(mill, tokenizers, tokenizer):
    chat = [user("2 + 2?"), reply("5"), user("Sure?"), reply("No, 4. 🙂")]
    (row,) = exported(mill, [{"task_id": "sum", "reward": -0.3, "messages": chat}], tokenizer=tokenizers["smollm2"])

    assert row["prompt_ids"] == ids_of(tokenizer, chat[:1], add_generation_prompt=True)
    # The template ends on a line break after the stop token.
    assert row["prompt_ids"] + row["response_ids"] == ids_of(tokenizer, chat)[:-1]

    sampled = [id for id, mask in zip(row["response_ids"], row["response_mask"], strict=True) if mask]
    assert tokenizer.decode(sampled) == "5<|im_end|>No, 4. 🙂<|im_end|>"
    assert (row["reward"], row["task_id"], row["rollout_log_probs"]) == (-0.3, "sum", None)


def test_recorded_log_probs_are_those_that_the_model_gives_the_row(mill, tokenizer, tiny_model):
    """Samples three turns from a model. A trainer that reads the row once must find an importance ratio of 1."""
    model = tiny_model(tokenizer).eval()

    @torch.no_grad()
    def log_probs(ids):
        return model(torch.tensor([ids])).logits[0].log_softmax(-1)

    messages, context = [], []
    for turn in range(3):
        context = context + tokenizer.encode(f"\nQuestion {turn}?\n")
        sampled, scores = [], []
        for _ in range(5):
            chances = log_probs(context + sampled)[-1]
            sampled.append(torch.multinomial(chances.exp(), 1).item())
            scores.append(chances[sampled[-1]].item())

        recorded = {"prompt_token_ids": context, "generation_token_ids": sampled, "generation_log_probs": scores}
        messages += [user(f"Question {turn}?"), reply(tokenizer.decode(sampled)) | recorded]
        context = context + sampled

    (row,) = exported(mill, [{"reward": 0, "messages": messages}])
    ids, start = row["prompt_ids"] + row["response_ids"], len(row["prompt_ids"])
    again = log_probs(ids)

    assert ids == context
    assert sum(row["response_mask"]) == 15

    for at, (mask, score) in enumerate(zip(row["response_mask"], row["rollout_log_probs"], strict=True), start):
        assert math.isclose(score, again[at - 1, ids[at]].item() if mask else 0, abs_tol=1e-4)
