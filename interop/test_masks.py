"""The `tokens` export, held turn by turn against transformers' renderer and the tokenizers library."""

import importlib.util
import itertools
import json
import random
import re
from pathlib import Path

import pytest
from jinja2 import TemplateError
from tokenizers import AddedToken, Tokenizer
from transformers.utils.chat_template_utils import render_jinja_template

from harness import step

STOCK = Path(importlib.util.find_spec("trl").origin).parent / "chat_templates"
TOOLS = [
    {
        "type": "function",
        "function": {
            "name": name,
            "description": "Finds <a> thing & 天气",
            "parameters": {
                "type": "object",
                "properties": {"where": {"type": "string", "description": "A place."}},
                "required": ["where"],
            },
        },
    }
    for name in ("find", "fetch")
]
WORDS = [
    "the",
    "mill",
    "turns",
    "12345.6",
    "café",
    "你好",
    "I'll",
    "",
    "Привет",
    "x**2",
    "(a)",
    '"b"',
    "{c}",
    "☕",
    "नमस्ते",
    "it's",
    "\\d+",
    "end.",
]


def text(rng):
    return (
        " ".join(rng.choices(WORDS, k=rng.randint(1, 9))) + rng.choice(["", ".", "\n\n\tdone", "!"])
    ).strip() or "so"


def arguments(rng):
    more = rng.choice([{}, {"n": 7, "exact": True}, {"near": [1.5, "x", None], "by": {"day": "Friday"}}])
    return json.dumps({"where": text(rng), **more}, ensure_ascii=False)


def conversation(rng, calls, reasoning):
    """A chat of a few exchanges. A call whose result is an error is context."""
    ids = (f"call{n:05}" for n in itertools.count())
    messages = [{"role": "system", "content": text(rng)}] if rng.random() < 0.5 else []

    def reply(content, **more):
        thought = {"reasoning_content": text(rng)} if reasoning else {}
        messages.append({"role": "assistant", "content": content, **thought, **more})

    for _ in range(rng.randint(1, 3)):
        messages.append({"role": "user", "content": text(rng)})
        for _ in range(rng.randint(0, 2) if calls else 0):
            made = [
                {
                    "id": next(ids),
                    "type": "function",
                    "function": {"name": name, "arguments": arguments(rng)},
                }
                for name in rng.sample(["find", "fetch"], rng.choice([1, 1, 1, 2]))
            ]
            reply(rng.choice(["", "", "", text(rng)]), tool_calls=made)
            failed = "Error: " if rng.random() < 0.15 else ""
            messages += [{"role": "tool", "content": failed + text(rng), "tool_call_id": call["id"]} for call in made]
        reply(rng.choice(["", "", "", "\n"]) + text(rng))

    return {"messages": messages, **({"tools": TOOLS} if calls else {})}


def conversations(seed, each):
    rng = random.Random(seed)
    kinds = [kind for kind in itertools.product([False, True], repeat=2) for _ in range(each)]
    return [{"id": str(n), **conversation(rng, *kind)} for n, kind in enumerate(kinds)]


def trained_positions(messages):
    for at, message in enumerate(messages):
        results = messages[at + 1 : at + 1 + len(message.get("tool_calls", []))]
        if message["role"] == "assistant" and not any(each["content"].startswith("Error") for each in results):
            yield at


class Reference:
    """A model's folder as the libraries read it."""

    def __init__(self, folder, template=None):
        config = json.loads((folder / "tokenizer_config.json").read_text(encoding="utf-8"))
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_truncation()
        self.template = template or config["chat_template"]
        self.named = {
            key: value["content"] if isinstance(value, dict) else value
            for key, value in config.items()
            if key.endswith("_token") and isinstance(value, str | dict)
        }

    def ids(self, text):
        return self.tokenizer.encode(text, add_special_tokens=False).ids

    def render(self, chat, upto, prompt, objects):
        def given(message):
            message = json.loads(json.dumps(message))
            for call in message.get("tool_calls", []) if objects else []:
                call["function"]["arguments"] = json.loads(call["function"]["arguments"])
            if "reasoning_content" in message and not re.search(r"\breasoning_content\b", self.template):
                message |= {"thinking": message["reasoning_content"]} if "thinking" in self.template else {}
            return message

        return render_jinja_template(
            [[given(message) for message in chat["messages"][:upto]]],
            tools=chat.get("tools"),
            chat_template=self.template,
            add_generation_prompt=prompt,
            **self.named,
        )[0][0]

    def renderings(self, chat, at):
        """The turn's prompt and its whole, with arguments as objects, and as strings for a template that needs them."""
        try:
            objects = "{'where'" not in self.render(chat, at + 1, False, objects=True)
        except TypeError:
            objects = False
        return self.render(chat, at, True, objects), self.render(chat, at + 1, False, objects)

    def writes_sequels(self, chat):
        """Whether each trained turn is rendered as the sequel of its prompt."""
        try:
            turns = [self.renderings(chat, at) for at in trained_positions(chat["messages"])]
        except TemplateError:
            return False
        return all(whole.startswith(prompt) for prompt, whole in turns)


def stretches(samples):
    """For each run of labels that carry loss, the ids before it and its own."""
    for sample in samples:
        ids, at = sample["input_ids"], 0
        assert len(sample["labels"]) == len(ids) and sample["attention_mask"] == [1] * len(ids)
        for has_loss, run in itertools.groupby(sample["labels"], lambda label: label != -100):
            labels = list(run)
            if has_loss:
                assert labels == ids[at : at + len(labels)]
                yield ids[:at], labels
            at += len(labels)


def export(mill, folder, chats, now, **options):
    """Each chat's samples by its id, and the reasons for those without."""
    options["date"] = now.date().isoformat()
    run = mill.run(
        [
            step("read_chats", path=mill.jsonl(chats), id_column="id"),
            step("sft", name="out", format="tokens", verified="true", tokenizer=folder, **options),
        ]
    )
    samples = {key: list(rows) for key, rows in itertools.groupby(mill.rows("out"), lambda row: row["trajectory_id"])}
    assert len(samples) + run["dropped_count"] == len(chats)
    return samples, run["drop_reasons"]


def check(reference, chat, samples, stops):
    """Every trained message is trained once, after the library's prompt, through its first stop token."""
    found = list(stretches(samples))
    positions = list(trained_positions(chat["messages"]))
    assert len(found) == len(positions)

    for at, (context, target) in zip(positions, found, strict=True):
        message = chat["messages"][at]
        prompt, whole = reference.renderings(chat, at)
        assert context == reference.ids(prompt)

        stop = reference.tokenizer.id_to_token(target[-1])
        assert stop in stops and not any(reference.tokenizer.id_to_token(id) in stops for id in target[:-1])

        if whole.startswith(prompt):
            sequel = (whole[len(prompt) :] + stop).partition(stop)[0] + stop
            joined = reference.ids(prompt + sequel)
            assert target == (joined[len(context) :] if joined[: len(context)] == context else reference.ids(sequel))
        else:
            sequel = reference.tokenizer.decode(target, skip_special_tokens=False)
            assert (whole + stop).count(sequel) >= 1

        assert message["content"].strip() in sequel
        assert all(call["function"]["name"] in sequel for call in message.get("tool_calls", []))

    # No sample could have been the start of the next.
    for earlier, later in itertools.pairwise(samples):
        first_trained = next(at for at, label in enumerate(later["labels"]) if label != -100)
        assert later["input_ids"][:first_trained][: len(earlier["input_ids"])] != earlier["input_ids"]


# By family: the tokens at which the served model stops, and whether its template can write every chat with calls.
FAMILIES = {
    "qwen2_5": ({"<|im_end|>"}, True),
    "qwen3": ({"<|im_end|>"}, True),
    "llama3_1": ({"<|eot_id|>"}, False),
    "deepseek_v3": ({"<｜end▁of▁sentence｜>"}, False),
    "gemma3": ({"<end_of_turn>"}, False),
    "mistral_nemo": ({"</s>"}, False),
    "smollm2": ({"<|im_end|>"}, False),
    "llama2": ({"</s>"}, False),
    "gptoss": ({"<|return|>", "<|call|>"}, False),
}
LENT_TEMPLATES = {"llama2": "mistral.jinja", "gptoss": "gptoss.jinja"}


@pytest.mark.parametrize("family", FAMILIES)
def test_real_tokenizers_with_their_templates(mill, tokenizers, seed, now, family):
    stops, writes_calls = FAMILIES[family]
    path = STOCK / LENT_TEMPLATES[family] if family in LENT_TEMPLATES else None
    reference = Reference(tokenizers[family], path and path.read_text(encoding="utf-8"))
    chats = conversations(seed, each=10)

    samples, reasons = export(mill, tokenizers[family], chats, now, **({"template": path} if path else {}))

    for chat in chats:
        if chat["id"] in samples:
            check(reference, chat, samples[chat["id"]], stops)
        else:
            assert "tools" in chat and not writes_calls, reasons


# The markers that stock templates end a turn with. GLM's are those of the next role.
STOPS = {
    "<|im_end|>",
    "<|eot_id|>",
    "<|end|>",
    "<end_of_turn>",
    "<turn|>",
    "<|tool_response>",
    "<|END_OF_TURN_TOKEN|>",
    "<｜end▁of▁sentence｜>",
    "<|user|>",
    "<|observation|>",
    "<|content_model_end_sampling|>",
    "</assistant>",
    "<|eot|>",
    "<end_of_utterance>",
    "<eos>",
}
MARKER = re.compile(
    r"<[|｜][^<>\s'\"{}]+>|<[^<>\s'\"{}]+\|>|</?(?:think|tool_call|assistant|\w+_of_\w+)>|\[/?[A-Z_]{4,}\]"
)

# These take only lists of parts as a message's content.
FOR_IMAGES = {"idefics2", "idefics3", "llava_next", "smolvlm"}


def stand_in(tokenizers, folder, template):
    """A folder with GPT-2's vocabulary, to which the template's markers are added."""
    tokenizer = Tokenizer.from_file(str(tokenizers["gpt2"] / "tokenizer.json"))
    markers = {"<bos>", "<eos>", "<|user|>", "<|assistant|>", *MARKER.findall(template)}
    tokenizer.add_special_tokens([AddedToken(marker, normalized=False) for marker in sorted(markers)])

    folder.mkdir()
    tokenizer.save(str(folder / "tokenizer.json"))
    config = {"bos_token": "<bos>", "eos_token": "<eos>", "chat_template": template}
    (folder / "tokenizer_config.json").write_text(json.dumps(config), encoding="utf-8")
    return folder


@pytest.mark.parametrize(
    "path",
    [path for path in sorted(STOCK.glob("*.jinja")) if "training" not in path.stem and path.stem not in FOR_IMAGES],
    ids=lambda path: path.stem,
)
def test_every_stock_template_is_right_or_refused(mill, tokenizers, seed, now, path):
    template = path.read_text(encoding="utf-8")
    reference = Reference(stand_in(tokenizers, mill.home / "model", template))
    chats = conversations(f"{seed} {path.stem}", each=2)
    stops = {"<|return|>", "<|call|>"} if path.stem == "gptoss" else STOPS

    samples, reasons = export(mill, mill.home / "model", chats, now)

    for chat in chats:
        if chat["id"] in samples:
            check(reference, chat, samples[chat["id"]], stops)
        else:
            assert "tools" in chat or not reference.writes_sequels(chat), reasons

    # These are known to write every call whole.
    if re.fullmatch(
        r"qwen2_5|qwen3|qwen3_coder|qwen3_5_think|glm4moe|glm5_1|lfm2_2_5|lfm2_2_5_v4|olmo3_instruct", path.stem
    ):
        assert reasons == {}
