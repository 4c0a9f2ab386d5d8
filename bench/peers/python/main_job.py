"""The main job as a plain script: traces to token ids with a loss mask. It prints how many rows it dropped, and why.

It takes the short cuts that a script can: it knows its two instrumentations and its template, reads only the last model
call of each task, and redacts only the text of that.
"""

import hashlib
import json
import random
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy
import pyarrow
from datasketch import MinHash, MinHashLSH
from pyarrow import parquet
from transformers import AutoTokenizer

Json = dict[str, Any]

SECRET = re.compile(
    r"gh[pousr]_[A-Za-z0-9]{36}|sk-[A-Za-z0-9_-]{20,}|AKIA[0-9A-Z]{16}|xox[abp]-[A-Za-z0-9-]{10,}"
    r"|Bearer [A-Za-z0-9._~+/-]{20,}|-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]+-----END [A-Z ]*PRIVATE KEY-----"
)
WORD = re.compile(r"[^\W_]+")
BATCH = 256


def lines_of(path: Path) -> Iterator[Json]:
    with path.open("rb") as lines:
        yield from map(json.loads, lines)


def spans_of(folder: Path) -> Iterator[Json]:
    for path in sorted(folder.glob("*.jsonl")):
        for request in lines_of(path):
            for resource in request["resourceSpans"]:
                for scope in resource["scopeSpans"]:
                    yield from scope["spans"]


def attributes_of(span: Json) -> dict[str, str]:
    return {attribute["key"]: attribute["value"].get("stringValue") for attribute in span["attributes"]}


def from_parts(message: Json) -> Json:
    made: Json = {"role": message["role"], "content": ""}
    for part in message["parts"]:
        if part["type"] == "tool_call":
            made.setdefault("tool_calls", []).append({"function": {key: part[key] for key in ("name", "arguments")}})
        else:
            made["content"] += part.get("content") or part.get("response", "")
    return made


def conversation(call: dict[str, str]) -> Json:
    """Returns the messages and tools of a model call, with arguments as objects, as templates expect them."""
    if "gen_ai.input.messages" in call:
        logged = json.loads(call["gen_ai.input.messages"]) + json.loads(call["gen_ai.output.messages"])
        return {"messages": [from_parts(m) for m in logged], "tools": json.loads(call["gen_ai.tool.definitions"])}

    request = json.loads(call["input.value"])
    messages = [*request["messages"], json.loads(call["output.value"])["choices"][0]["message"]]
    for function in functions_of(messages):
        function["arguments"] = json.loads(function["arguments"])
    return {"messages": messages, "tools": request["tools"]}


def functions_of(messages: list[Json]) -> list[Json]:
    return [call["function"] for message in messages for call in message.get("tool_calls", [])]


def assemble(folder: Path) -> list[Json]:
    task_ids: dict[str, str] = {}
    last_calls: dict[str, Json] = {}

    for span in spans_of(folder):
        trace = span["traceId"]
        if not span["parentSpanId"]:
            task_ids[trace] = attributes_of(span)["task_id"]
        elif span["name"].startswith("chat"):
            last_calls[trace] = max(span, last_calls.get(trace, span), key=lambda s: int(s["startTimeUnixNano"]))

    return [{"task_id": task_ids[trace], **conversation(attributes_of(span))} for trace, span in last_calls.items()]


def redact(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: redact(member) for key, member in value.items()}
    if isinstance(value, list):
        return [redact(item) for item in value]
    return SECRET.sub("[REDACTED]", value) if isinstance(value, str) else value


def texts_of(row: Json, roles: tuple[str, ...]) -> list[str]:
    said = [message["content"] for message in row["messages"] if message["role"] in roles]
    return said + [" ".join(map(str, f["arguments"].values())) for f in functions_of(row["messages"])]


def grams_of(text: str, n: int) -> Iterator[tuple[str, ...]]:
    words = WORD.findall(text.lower())
    return zip(*(words[i:] for i in range(n)), strict=False)


class Cleaner:
    """Decides on each row in turn."""

    def __init__(self, folder: Path) -> None:
        self.outcomes = {line["task_id"]: line["outcome"] for line in lines_of(folder / "outcomes.jsonl")}
        self.tested = {gram for item in lines_of(folder / "eval.jsonl") for gram in grams_of(item["question"], 8)}
        self.digests: set[bytes] = set()
        self.blank = MinHash(num_perm=128)
        self.index = MinHashLSH(threshold=0.8, num_perm=128)
        self.random = random.Random(0)

    def reason_to_drop(self, row: Json) -> str | None:
        if self.outcomes[row["task_id"]] != "accepted":
            return "filtered"

        text = "\n".join(texts_of(row, ("user", "assistant")))
        if (digest := hashlib.sha256(text.encode()).digest()) in self.digests:
            return "exact_duplicate"
        self.digests.add(digest)

        signature = self.blank.copy()
        signature.update_batch([" ".join(gram).encode() for gram in grams_of(text, 5)])
        if self.index.query(signature):
            return "near_duplicate"
        self.index.insert(row["task_id"], signature)

        if not all(self.tested.isdisjoint(grams_of(part, 8)) for part in texts_of(row, ("user", "assistant", "tool"))):
            return "contaminated"
        return "not_sampled" if self.random.random() >= 0.8 else None


def labels_of(ids: Any, header: list[int], stop: int) -> Any:
    """Leaves the ids from the end of each assistant's header to its stop token."""
    labels, stops = numpy.full_like(ids, -100), numpy.flatnonzero(ids == stop)
    for start in numpy.flatnonzero((ids[:-1] == header[0]) & (ids[1:] == header[1])) + len(header):
        end = stops[numpy.searchsorted(stops, start)] + 1
        labels[start:end] = ids[start:end]
    return labels


def export(rows: list[Json], model: str, path: str) -> None:
    tokenizer = AutoTokenizer.from_pretrained(model)
    header, stop = tokenizer.encode("<|im_start|>assistant\n"), tokenizer.convert_tokens_to_ids("<|im_end|>")
    schema = pyarrow.schema(dict.fromkeys(("input_ids", "attention_mask", "labels"), pyarrow.list_(pyarrow.int32())))

    with parquet.ParquetWriter(path, schema) as writer:
        for at in range(0, len(rows), BATCH):
            batch = rows[at : at + BATCH]
            texts = [tokenizer.apply_chat_template(row["messages"], row["tools"], tokenize=False) for row in batch]
            ids = [numpy.array(each, numpy.int32) for each in tokenizer(texts, add_special_tokens=False)["input_ids"]]
            columns = [ids, [numpy.ones_like(each) for each in ids], [labels_of(each, header, stop) for each in ids]]
            writer.write_table(pyarrow.table(columns, schema=schema))


def main() -> None:
    folder, model, path = Path(sys.argv[1]), sys.argv[2], sys.argv[3]
    cleaner, kept = Cleaner(folder), []
    drops: Counter[str] = Counter()

    for row in map(redact, assemble(folder / "traces")):
        if reason := cleaner.reason_to_drop(row):
            drops[reason] += 1
        else:
            kept.append(row)

    export(kept, model, path)
    print(json.dumps({"drop_reasons": drops}))


if __name__ == "__main__":
    main()
