"""Token exports in TRL's trainer, and datasets in the loaders that trainers use."""

import random
import re
import shlex
import shutil

import datasets
import pytest
import torch
import transformers
import trl
from trl.scripts import sft

from harness import step

NO_LOSS = -100
COLOURS = ["red", "green", "blue", "grey", "black", "white"]
THINGS = ["door", "boat", "coat", "lamp", "wall", "kite", "sofa", "bell"]


def chat(rng, turns):
    messages = []
    for _ in range(turns):
        colour, thing = rng.choice(COLOURS), rng.choice(THINGS)
        messages += [
            {"role": "user", "content": f"Paint {thing} number {rng.randrange(1000)} {colour}, s'il te plaît."},
            {"role": "assistant", "content": f"The {thing} is {colour} now."},
        ]
    return messages


@pytest.fixture
def chats(seed):
    """By id. The first is longer than TRL's default limit, and every fifth is held out."""
    rng = random.Random(seed)
    return {f"chat{n}": chat(rng, 50 if n == 0 else rng.randint(1, 3)) for n in range(30)}


def split_of(chat_id):
    return "validation" if int(chat_id.removeprefix("chat")) % 5 == 4 else "train"


def export(mill, chats, tokenizer, **options):
    path = mill.jsonl({"id": key, "task_id": split_of(key), "messages": messages} for key, messages in chats.items())
    mill.run(
        [
            step("read_chats", path=path, id_column="id"),
            step("extend", columns={"split": "task_id"}),
            step("sft", name="out", format="tokens", tokenizer=tokenizer, verified="true", **options),
        ]
    )


def expected(tokenizer, messages):
    """The ids and labels of a conversation, from transformers alone: each reply is trained through its stop token."""

    def encode(upto, prompt):
        return tokenizer.apply_chat_template(messages[:upto], add_generation_prompt=prompt)["input_ids"]

    ids, labels = encode(len(messages), False), []
    for at in range(1, len(messages), 2):
        start = len(encode(at, True))
        end = ids.index(tokenizer.eos_token_id, start) + 1
        labels += [NO_LOSS] * (start - len(labels)) + ids[start:end]
    return ids[: len(labels)], labels


def expected_split(tokenizer, chats, split):
    return [expected(tokenizer, messages) for key, messages in chats.items() if split_of(key) == split]


def samples_of(dataset):
    return [(row["input_ids"], row["labels"]) for row in dataset]


def loss_on(model, samples):
    """The mean cross entropy of each labelled token, given the tokens before it."""
    total, count = 0.0, 0
    for ids, labels in samples:
        with torch.no_grad():
            scores = model(torch.tensor([ids])).logits[0]
        trained = [at for at, label in enumerate(labels) if label != NO_LOSS]
        total -= (
            scores[[at - 1 for at in trained]].log_softmax(-1)[range(len(trained)), [ids[at] for at in trained]].sum()
        )
        count += len(trained)
    return float(total) / count


def train_as_the_card_says(folder, model, monkeypatch, *flags):
    """Runs the card's command for TRL in this process. Returns the trainer, and the samples that reached the loss."""
    trainers, seen = [], []

    class Watched(trl.SFTTrainer):
        def train(self, *args, **kwargs):
            trainers.append(self)
            return super().train(*args, **kwargs)

        def compute_loss(self, model, inputs, *args, **kwargs):
            if model.training:
                for ids, labels, mask in zip(
                    inputs["input_ids"], inputs["labels"], inputs["attention_mask"], strict=True
                ):
                    assert (labels[mask == 0] == NO_LOSS).all()
                    seen.append((ids[mask == 1].tolist(), labels[mask == 1].tolist()))
            return super().compute_loss(model, inputs, *args, **kwargs)

    monkeypatch.setattr(trl, "SFTTrainer", Watched)
    monkeypatch.chdir(folder)

    [command] = re.findall(r"`trl sft (.*?)`", (folder / "README.md").read_text(encoding="utf-8"))
    blanks = {"MODEL": str(model), "OUT": str(model.parent / "trained")}
    sft.main(*sft.make_parser().parse_args_and_config([blanks.get(w, w) for w in shlex.split(command)] + list(flags)))
    return trainers[0], seen


def test_trl_trains_on_exactly_our_labels_and_the_loss_falls(
    mill, chats, tokenizers, tiny_model, tmp_path, monkeypatch
):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tokenizers["smollm2"])
    train, held_out = (expected_split(tokenizer, chats, split) for split in ("train", "validation"))

    # A collator that masks by id would lose the stop token, and the default limit would cut the long sample.
    assert tokenizer.pad_token_id == tokenizer.eos_token_id
    assert len(train[0][0]) > trl.SFTConfig.max_length

    untrained = tiny_model(tokenizer)
    untrained.save_pretrained(tmp_path / "model")
    tokenizer.save_pretrained(tmp_path / "model")

    export(mill, chats, tokenizers["smollm2"])
    flags = "--use_cpu --bf16 false --num_train_epochs 2 --per_device_train_batch_size 2 --learning_rate 0.03"
    flags += " --eval_on_start --save_strategy no --report_to none --disable_tqdm true"
    trainer, seen = train_as_the_card_says(mill.pull("out"), tmp_path / "model", monkeypatch, *flags.split())

    assert sorted(seen) == sorted(2 * train)

    # The trainer's loss is that of predicting each labelled token, so the labels are shifted exactly once.
    before, *_, after = (entry["eval_loss"] for entry in trainer.state.log_history if "eval_loss" in entry)
    assert before == pytest.approx(loss_on(untrained, held_out), rel=1e-4)
    assert after == pytest.approx(loss_on(trainer.model, held_out), rel=1e-3)
    assert after < before / 2


@pytest.mark.parametrize(
    "packing", [{}, {"shard_rows": 5}, {"shard_size": "2KiB"}, {"shuffle": True, "seed": 7, "shard_rows": 5}], ids=str
)
def test_load_dataset_gives_each_split_of_a_token_export(mill, chats, tokenizers, packing):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tokenizers["smollm2"])
    export(mill, chats, tokenizers["smollm2"], **packing)

    folder = mill.pull("out")
    loaded = datasets.load_dataset(str(folder))
    assert set(loaded) == {"train", "validation"}
    assert (len(list(folder.glob("data/train-*"))) > 1) == bool(packing)

    for split, rows in loaded.items():
        ids = [key for key in chats if split_of(key) == split]
        assert sorted(rows["trajectory_id"]) == sorted(ids)
        assert samples_of(rows) == [expected(tokenizer, chats[key]) for key in rows["trajectory_id"]]
        assert all(row["attention_mask"] == [1] * len(row["input_ids"]) for row in rows)

    in_order = list(loaded["train"]["trajectory_id"]) == [key for key in chats if split_of(key) == "train"]
    assert in_order != packing.get("shuffle", False)


def test_load_from_disk_reads_a_pull_with_arrow(mill, chats, tokenizers):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tokenizers["smollm2"])
    export(mill, chats, tokenizers["smollm2"], shard_rows=10)

    folder = mill.pull("out", "--arrow")
    for loaded in datasets.load_from_disk(folder / "arrow"), datasets.load_dataset(str(folder)):
        assert set(loaded) == {"train", "validation"}
        for split, rows in loaded.items():
            assert samples_of(rows) == expected_split(tokenizer, chats, split)


@pytest.mark.parametrize("streaming", [False, True], ids=["whole", "streaming"])
@pytest.mark.parametrize("packing", [{}, {"shard_size": "4KiB"}, {"shuffle": True, "shard_rows": 64}], ids=str)
def test_load_dataset_gives_the_rows_of_a_plain_dataset(mill, seed, packing, streaming):
    rng = random.Random(seed)
    rows = [
        {
            "k": k,
            "text": rng.choice([None, "", "naïve 你好\n", "x" * 100]),
            "calls": [{"name": thing, "cost": rng.random()} for thing in rng.sample(THINGS, k % 3)],
            "split": rng.choice(["train", "validation", "test"]),
        }
        for k in range(600)
    ]
    mill.run([step("read", path=mill.jsonl(rows)), step("dataset", name="out", **packing)])

    folder = mill.pull("out")
    assert (len(list(folder.glob("data/*"))) > 1) == bool(packing)

    # Only exports have splits. Here `split` is a column like any other.
    loaded = datasets.load_dataset(str(folder), streaming=streaming)
    assert set(loaded) == {"train"}

    got = [{name: row[name] for name in rows[0]} for row in loaded["train"]]
    assert sorted(got, key=lambda row: row["k"]) == rows
    assert (got == rows) != packing.get("shuffle", False)


@pytest.mark.parametrize("sink", ["dataset", "sft"])
def test_load_dataset_never_gives_an_earlier_pull_from_its_cache(mill, sink):
    folder = mill.home / "export"

    for reply in "Yes.", "Nay.":
        path = mill.jsonl([{"messages": [{"role": "user", "content": "So?"}, {"role": "assistant", "content": reply}]}])
        options = {"verified": "true"} if sink == "sft" else {}
        mill.run([step("read_chats", path=path), step(sink, name="out", **options)])
        mill.call("dataset", "pull", "out", folder)

        assert datasets.load_dataset(str(folder))["train"][0]["messages"][1]["content"] == reply
        shutil.rmtree(folder)
