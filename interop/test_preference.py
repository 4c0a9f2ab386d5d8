"""The preference exports, in load_dataset and in TRL's DPO and KTO trainers."""

import contextlib
import json
import math

import datasets
import pytest
import transformers
import trl

from harness import Mill, read_jsonl, reply, step, user

TOOLS = [
    {
        "type": "function",
        "function": {
            "name": "refund",
            "description": "Pays an order back.",
            "parameters": {"type": "object", "properties": {"share": {"type": "number", "minimum": 0.3}}},
        },
    }
]

# Calls of one tool differ in their keys and types, which a column of structs would blend.
ARGUMENTS = [
    {"order": 1, "share": 0.5},
    {"share": 1, "order": "2025-08-01", "note": None},
    {"items": [{"id": 2**62}, 'é"\\/\n'], "whole": True, "share": 2.0},
]


def call(id, arguments):
    made = {"id": id, "type": "function", "function": {"name": "refund", "arguments": arguments}}
    return reply("", tool_calls=[made])


def result(id):
    return {"role": "tool", "tool_call_id": id, "content": "done"}


def tasks():
    """Yields each task's prompt, better reply, worse reply and tools. Those without calls come first."""
    for i in range(3):
        yield [user(f"2025-08-0{i + 1}")], reply(f"Day {i + 1} 🙂"), reply("2025-08-01"), []
    for i, arguments in enumerate(ARGUMENTS):
        yield [user(f"Refund order {i}.")], call("c", arguments), reply("No."), TOOLS
        yield [user(f"Undo order {i}."), call("c", arguments), result("c")], reply("Paid."), call("d", {}), TOOLS


@pytest.fixture(scope="module")
def exports(binary, tmp_path_factory):
    """The pulled folder of each format. Its first shard has no calls, and later ones do."""
    mill = Mill(binary, tmp_path_factory.mktemp("mill"))
    records = [
        {"task_id": f"t{i}", "reward": reward, "tools": tools, "messages": [*prompt, last]}
        for i, (prompt, better, worse, tools) in enumerate(tasks())
        for reward, last in ((0.75, better), (0, worse))
    ]
    formats = ("dpo", "kto")
    sinks = [step("preference", name=name, format=name, shard_rows=3) for name in formats]
    mill.run([step("read_chats", path=mill.jsonl(records)), *sinks])
    return {name: mill.pull(name) for name in formats}


def expected(format):
    for prompt, better, worse, tools in tasks():
        if format == "dpo":
            yield {"prompt": prompt, "chosen": [better], "rejected": [worse], "tools": tools}
        else:
            yield {"prompt": prompt, "completion": [better], "label": True, "tools": tools}
            yield {"prompt": prompt, "completion": [worse], "label": False, "tools": tools}


@pytest.mark.parametrize("format", ["dpo", "kto"])
def test_load_dataset_gives_exact_values(exports, format):
    loaded = datasets.load_dataset(str(exports[format]), split="train")
    written = [row for shard in sorted(exports[format].glob("data/*")) for row in read_jsonl(shard.read_text("utf-8"))]

    for row, line, want in zip(loaded, written, expected(format), strict=True):
        assert row == line
        row["tools"] = json.loads(row["tools"])
        # As text, since 1 == 1.0 == True, and dictionaries are equal in any order.
        assert json.dumps({key: row[key] for key in want}) == json.dumps(want)


def train(folder, config_class, trainer_class, tokenizer, tiny_model, output):
    """Trains a few steps with the folder's own settings, and returns the trainer and its losses."""
    flags = f"--config trl.yaml --output_dir {output} --use_cpu --bf16 false --report_to none --save_strategy no"
    flags += (
        " --max_steps 4 --logging_steps 1 --per_device_train_batch_size 9 --learning_rate 0.003 --disable_tqdm true"
    )

    with contextlib.chdir(folder):
        script, config = trl.TrlParser((trl.ScriptArguments, config_class)).parse_args_and_config(flags.split())
        rows = datasets.load_dataset(script.dataset_name)[script.dataset_train_split]

    assert config.max_length is None, "the settings must not let TRL cut or leave out rows"

    trainer = trainer_class(
        model=tiny_model(tokenizer),
        ref_model=tiny_model(tokenizer),
        args=config,
        train_dataset=rows,
        processing_class=tokenizer,
    )
    trainer.train()
    return trainer, [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]


@pytest.fixture(scope="module")
def tokenizer(tokenizers):
    """Qwen 2.5's template, which writes tools and calls, over a vocabulary so small that a step costs little."""
    template = json.loads((tokenizers["qwen2_5"] / "tokenizer_config.json").read_text("utf-8"))["chat_template"]
    stock = transformers.AutoTokenizer.from_pretrained(tokenizers["smollm2"])

    small = stock.train_new_from_iterator([template, json.dumps(list(tasks()))], vocab_size=600, show_progress=False)
    small.chat_template = template
    return small


def written(message):
    """What Qwen 2.5's template makes of a reply."""
    calls = [json.dumps(made["function"], ensure_ascii=False) for made in message.get("tool_calls", [])]
    return message["content"] + "".join(f"<tool_call>\n{text}\n</tool_call>" for text in calls) + "<|im_end|>\n"


def test_dpo_trains_on_the_replies_alone(exports, tokenizer, tiny_model, tmp_path):
    trainer, losses = train(exports["dpo"], trl.DPOConfig, trl.DPOTrainer, tokenizer, tiny_model, tmp_path)

    for row, want in zip(trainer.train_dataset, expected("dpo"), strict=True):
        assert tokenizer.decode(row["chosen_ids"]) == written(want["chosen"][0])
        assert tokenizer.decode(row["rejected_ids"]) == written(want["rejected"][0])
        assert ('"minimum": 0.3}' in tokenizer.decode(row["prompt_ids"])) == bool(want["tools"])

    # The model starts as its reference, where the loss is ln 2. Every step sees all pairs.
    assert losses[0] == pytest.approx(math.log(2), abs=1e-3)
    assert losses[-1] < losses[0]


def test_kto_trains_on_the_replies_alone(exports, tokenizer, tiny_model, tmp_path):
    trainer, losses = train(exports["kto"], trl.KTOConfig, trl.KTOTrainer, tokenizer, tiny_model, tmp_path)

    # The trainer shuffles its rows.
    got = [(tokenizer.decode(row["completion_ids"]), row["label"]) for row in trainer.train_dataset]
    assert sorted(got) == sorted((written(want["completion"][0]), want["label"]) for want in expected("kto"))

    assert losses[0] == pytest.approx(0.5, abs=1e-3)
    assert all(map(math.isfinite, losses))
    assert losses[-1] < losses[0]
