"""Turns a JSONL file of conversations into Parquet files of token ids, with transformers' apply_chat_template.

Each core has a process, as in `datasets.map(batched=True, num_proc=CORES)`, since one process would render on only one.
It writes ids and attention masks, but no labels: transformers finds those only with a template that marks the replies.
It prints {"seconds": …}, the mean time that a process spent inside apply_chat_template.
"""

import argparse
import gc
import itertools
import json
import multiprocessing
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow
from pyarrow import parquet
from transformers import AutoTokenizer

# The default of datasets.map. Batches of 256 take as long, and smaller ones longer.
BATCH = 1000

SCHEMA = pyarrow.schema({"input_ids": pyarrow.list_(pyarrow.int32()), "attention_mask": pyarrow.list_(pyarrow.int8())})


def read_chat(line: bytes) -> Any:
    """A conversation with arguments as objects, as templates expect them."""
    chat = json.loads(line)
    for message in chat["messages"]:
        for call in message.get("tool_calls", []):
            call["function"]["arguments"] = json.loads(call["function"]["arguments"])
    return chat


def batches(path: Path, worker: int, workers: int) -> Iterator[list[Any]]:
    with path.open("rb") as file:
        lines = itertools.islice(file, worker, None, workers)
        while batch := [read_chat(line) for line in itertools.islice(lines, BATCH)]:
            yield batch


def work(args: argparse.Namespace, worker: int, workers: int) -> float:
    """Writes one file, and returns the seconds spent in apply_chat_template."""
    tokenizer, seconds = AutoTokenizer.from_pretrained(args.tokenizer), 0.0

    with parquet.ParquetWriter(args.out / f"{worker}.parquet", SCHEMA) as writer:
        for batch in batches(args.chats, worker, workers):
            began = time.perf_counter()
            encoded = tokenizer.apply_chat_template([chat["messages"] for chat in batch], tools=batch[0]["tools"])
            seconds += time.perf_counter() - began

            writer.write_table(pyarrow.table({name: encoded[name] for name in SCHEMA.names}, SCHEMA))

    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tokenizer", type=Path, help="a model's folder")
    parser.add_argument("chats", type=Path, help="JSONL; all its conversations have the same tools")
    parser.add_argument("out", type=Path, help="the folder to write to")
    args = parser.parse_args()

    # The collector would walk through millions of ids, and find no cycle.
    gc.disable()
    os.environ["TOKENIZERS_PARALLELISM"] = "false"

    workers = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with multiprocessing.get_context("fork").Pool(workers) as pool:
        seconds = pool.starmap(work, [(args, worker, workers) for worker in range(workers)], 1)

    print(json.dumps({"seconds": sum(seconds) / workers}))


if __name__ == "__main__":
    main()
