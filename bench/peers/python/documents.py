"""What the peers' scripts for documents agree on: where files are, what is alike, and how signing is timed."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SHINGLE, LANES, THRESHOLD = 5, 128, 0.8

CORES = len(os.sched_getaffinity(0))

# JSONL files with an id and a text.
INPUT = Path("documents")

# Parquet files of the documents that stay, and whatever a peer needs on the way.
KEPT, WORK = Path("out/kept"), Path("out/work")

# Rows of 32-bit numbers, in the order of the ids.
SIGNATURES = Path("out/signatures")


def files() -> list[Path]:
    return sorted(INPUT.glob("*.jsonl"))


@contextmanager
def clock() -> Iterator[None]:
    """Prints the time that its block takes, and the CPU time of all threads."""
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    print(json.dumps({"seconds": time.perf_counter() - wall, "cpu_seconds": time.process_time() - cpu}))
