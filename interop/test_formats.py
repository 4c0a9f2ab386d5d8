"""The text formats of sft, as load_dataset returns them and as TRL labels them."""

import contextlib
import itertools
import json
import random

import datasets
import pytest
import transformers
import trl

from harness import read_jsonl, reply, step, user

TEXT_FORMATS = ["openai", "trl", "axolotl", "swift", "sharegpt"]

TOOLS = [
    {"type": "function", "function": {"name": "f", "parameters": {"properties": {"x": {"default": None}}}}},
    {"type": "function", "function": {"name": "g", "parameters": {"properties": {"y": {"minimum": 0.5}}}}},
]


def call(name, arguments, text=""):
    """A reply that makes a call. Arguments that are a string are JSON already."""
    arguments = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return reply(text, tool_calls=[{"id": "a", "type": "function", "function": {"name": name, "arguments": arguments}}])


def result(text):
    return {"role": "tool", "tool_call_id": "a", "content": text}


def export(mill, chats, **options):
    """Exports chats, whose `user_id` names their split. Returns the record of the run and the pulled folder."""
    run = mill.run(
        [
            step("read_chats", path=mill.jsonl({"k": k, **chat} for k, chat in enumerate(chats)), id_column="k"),
            step("extend", columns={"split": "user_id"}),
            step("sft", name="out", verified="true", **options),
        ]
    )
    return run, mill.pull("out")


def same(loaded, written):
    """Whether the loader changed nothing, but for giving null for a field that a line lacks."""
    if isinstance(written, dict) and isinstance(loaded, dict):
        return written.keys() <= loaded.keys() and all(same(loaded[key], written.get(key)) for key in loaded)
    if isinstance(written, list) and isinstance(loaded, list):
        return len(loaded) == len(written) and all(map(same, loaded, written))
    return repr(loaded) == repr(written)


@pytest.mark.parametrize("folder", ["", "loader"])
@pytest.mark.parametrize("layout", TEXT_FORMATS)
def test_every_value_loads_as_it_was_written(mill, layout, folder):
    awkward = {"x": 2.5, "id": 2**63, "day": "2025-08-01", "none": None, "in": [1, "1", {}], "text": '\0"<王\u2028😀'}
    chats = [
        # The first shard has no calls, no tools and no release.
        {"messages": [user("When?"), reply("2025-08-01")]},
        {"messages": [user("12"), reply("null")]},
        {"messages": [user("q"), call("f", awkward, "Wait."), result("{}"), reply("a", reasoning_content="So.")]},
        {"messages": [user("q"), call("g", {"y": 1})], "tools": TOOLS, "agent_release": "7"},
        {"messages": [user("q"), reply("dev")], "user_id": "dev-set"},
        {"messages": [user("q"), reply("all")], "user_id": "all"},
    ]
    run, pulled = export(mill, chats, format=layout, shard_rows=1)
    assert not run["drop_reasons"]

    # OpenAI's format has no settings, and so no folder for them to name.
    loaded = datasets.load_dataset(str(pulled if layout == "openai" else pulled / folder))
    assert loaded.num_rows == {"train": 4, "dev_set": 1, "all_rows": 1}

    for split, rows in loaded.items():
        written = read_jsonl("".join(shard.read_text("utf-8") for shard in sorted(pulled.glob(f"data/{split}-*"))))
        for row, line in zip(rows, written, strict=True):
            assert same(row, line), (row, line)

    if layout == "trl":
        said = loaded["train"][2]["completion"]
        assert repr(said[0]["tool_calls"][0]["function"]["arguments"]) == repr(awkward)
        assert said[1] == result("{}"), "a message has gained keys"


def random_number(rng):
    sign = rng.choice(["", "", "-"])
    whole = rng.randrange(10 ** rng.choice([0, 0, 1, 2, 3, 5, 9, 15]))
    decimals = "".join(rng.choices("0123456789", k=rng.choice([1, 2, 2, 2, 3, 4, 6, 10, 11, 17])))
    forms = [
        f"{whole}.{decimals}",
        f"{whole}.{decimals}e{rng.randint(-12, 12)}",
        str(2**63 * rng.randint(1, 2) - 1 + whole),
    ]
    return sign + rng.choices(forms, [6, 1, 1])[0]


def test_a_number_that_trl_gets_is_exact(mill, seed):
    rng = random.Random(seed)
    numbers = [random_number(rng) for _ in range(5000)]
    run, pulled = export(mill, [{"messages": [user("q"), call("f", f'{{"x":{n}}}')]} for n in numbers], format="trl")

    rows = datasets.load_dataset(str(pulled), split="train")
    for row in rows:
        got = row["completion"][0]["tool_calls"][0]["function"]["arguments"]["x"]
        assert repr(got) == repr(json.loads(numbers[int(row["trajectory_id"])]))

    assert run["drop_reasons"] == {"unsupported_value": len(numbers) - len(rows)}
    assert len(rows) > len(numbers) / 3, "too many numbers are refused"


def trl_trainer(pulled, tokenizer, model):
    """The trainer that `trl sft --config trl.yaml` makes."""
    flags = ["--config", "trl.yaml", "--output_dir", str(pulled / "out"), "--use_cpu", "true", "--bf16", "false"]

    with contextlib.chdir(pulled):
        script, config = trl.TrlParser((trl.ScriptArguments, trl.SFTConfig)).parse_args_and_config(flags)
        loaded = datasets.load_dataset(script.dataset_name)

    return trl.SFTTrainer(model, config, train_dataset=loaded[script.dataset_train_split], processing_class=tokenizer)


def trained_texts(trainer, tokenizer):
    """Each stretch of tokens that has loss in what the collator yields."""
    for row in trainer.train_dataset:
        labels = trainer.data_collator([row])["labels"][0].tolist()
        for trained, ids in itertools.groupby(labels, lambda label: label != -100):
            if trained:
                yield tokenizer.decode(list(ids)).strip().removesuffix("<|im_end|>")


@pytest.mark.parametrize("cut", [{}, {"cut_at": "untrained"}, {"cut_at": "turn"}], ids=str)
def test_trl_trains_what_carries_loss_and_nothing_else(mill, tokenizers, tiny_model, cut):
    unbroken = [
        user("long " * 2000),
        reply("old", weight=0),
        user("q"),
        call("f", {"x": 2.5}),
        result("r"),
        reply("one"),
    ]
    broken = [user("q"), reply("two"), user("q"), call("g", {}), result("Error: no"), reply("three")]
    _, pulled = export(mill, [{"messages": unbroken, "tools": TOOLS}, {"messages": broken}], format="trl", **cut)

    tokenizer = transformers.AutoTokenizer.from_pretrained(tokenizers["qwen2_5"])
    trainer = trl_trainer(pulled, tokenizer, tiny_model(tokenizer))

    want = ['<tool_call>\n{"name": "f", "arguments": {"x": 2.5}}\n</tool_call>', "one"]
    assert list(trained_texts(trainer, tokenizer)) == want + (["two", "three"] if cut else [])
    assert json.dumps(TOOLS[0]) in tokenizer.decode(trainer.train_dataset[0]["input_ids"])
