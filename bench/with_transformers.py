"""Times transformers' apply_chat_template on a file of conversations, and checks a pulled export against its ids.

Only the calls of apply_chat_template are timed. One process tokenizes each batch on all cores. Several have a core
each, as in `datasets.map(batched=True, num_proc=CORES)`. It prints {"seconds": …, "tokens": …}.
"""

import argparse
import itertools
import json
import multiprocessing
import os
import time
from pathlib import Path
from typing import Any

import numpy
from pyarrow import parquet

# The default of datasets.map.
BATCH = 1000


def read_chats(path: Path, worker: int, workers: int) -> list[dict[str, Any]]:
    """Every conversation whose turn it is, with arguments as objects, as templates expect them."""
    with path.open(encoding="utf-8") as lines:
        chats = [json.loads(line) for line in itertools.islice(lines, worker, None, workers)]

    for message in (message for chat in chats for message in chat["messages"]):
        for call in message.get("tool_calls", []):
            call["function"]["arguments"] = json.loads(call["function"]["arguments"])
    return chats


def check(tokenizer: Any, theirs: Any, ours: Any) -> None:
    """Rowmill ends a sample with its last stop token, and so lacks the line break that a template may put after it."""
    if not numpy.array_equal(theirs[: len(ours)], ours) or tokenizer.decode(theirs[len(ours) :]).strip():
        raise ValueError("Rowmill and transformers give different ids")


def work(args: argparse.Namespace, worker: int, ready: Any) -> tuple[float, int]:
    """Returns the seconds that one process spent in apply_chat_template, and how many tokens it got."""
    try:
        from transformers import AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained(args.tokenizer)
        chats = read_chats(args.chats, worker, args.processes)
        tools = chats[0]["tools"]

        # The first call compiles the template.
        tokenizer.apply_chat_template(chats[0]["messages"][:2], tools=tools)
    finally:
        ready.wait()

    seconds, results = 0.0, []
    for at in range(0, len(chats), BATCH):
        batch = [chat["messages"] for chat in chats[at : at + BATCH]]

        began = time.perf_counter()
        encoded = tokenizer.apply_chat_template(batch, tools=tools, tokenize=True, return_dict=True)
        seconds += time.perf_counter() - began

        # Lists of millions of numbers would slow Python's collector in later calls.
        results += [numpy.array(ids, numpy.int32) for ids in encoded["input_ids"]]
        del encoded

    shards = sorted(args.export.glob("data/*.parquet"))
    exported = (row for shard in shards for row in parquet.read_table(shard, columns=["input_ids"])["input_ids"])
    for theirs, ours in zip(results, itertools.islice(exported, worker, None, args.processes), strict=True):
        check(tokenizer, theirs, ours.values.to_numpy())

    return seconds, sum(map(len, results))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokenizer", type=Path, required=True, help="a model's folder")
    parser.add_argument("--chats", type=Path, required=True, help="JSONL; all its conversations have the same tools")
    parser.add_argument("--export", type=Path, required=True, help="the folder that Rowmill's export was pulled to")
    parser.add_argument("--processes", type=int, required=True, help="at most as many as there are conversations")
    args = parser.parse_args()

    os.environ.update(TOKENIZERS_PARALLELISM=str(args.processes == 1).lower(), TRANSFORMERS_VERBOSITY="error")

    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, context.Pool(args.processes) as pool:
        ready = manager.Barrier(args.processes)
        seconds, tokens = zip(*pool.starmap(work, [(args, i, ready) for i in range(args.processes)], 1), strict=True)

    # The mean is what a perfect balance between the processes would give.
    print(json.dumps({"seconds": sum(seconds) / args.processes, "tokens": sum(tokens)}))


if __name__ == "__main__":
    main()
