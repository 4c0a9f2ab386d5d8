"""The peer of semantic dedup, with the input and the judge of both sides. All files are in the working directory.

`generate` writes vectors.parquet. `dedup` drops rows as Rowmill does, with a FAISS index. `judge` reads drops as CSV,
and prints {"found": …, "missed": …, "wrong": …}; it needs the pairs that `dedup` without --probes leaves.
"""

import argparse
import csv
import json
import math
import sys
from typing import Any

import numpy
import pyarrow
from pyarrow import parquet

VECTORS = "vectors.parquet"
ALL_PAIRS = "pairs.npy"
NUMBERS = 384

# Rows are added and searched in blocks, so that each meets only those before it and few others.
BLOCK = 4096


def unit(rows: Any) -> Any:
    return rows / numpy.linalg.norm(rows, axis=-1, keepdims=True)


def generate(args: argparse.Namespace) -> None:
    """Vectors as embedding models make them: all share a direction, a few others hold most of the variance, and
    topics overlap and differ in size. One in five is a copy of another, turned to a cosine from 0.9 to 1."""
    random = numpy.random.default_rng(args.seed)

    def noise(count: int) -> Any:
        return unit(random.standard_normal((count, NUMBERS)) / numpy.sqrt(numpy.arange(NUMBERS) + 4))

    topics = noise(500)[(500 * random.random(args.rows) ** 2).astype(int)]
    rows = unit(noise(args.rows) + 0.8 * topics + 0.8 * unit(random.standard_normal(NUMBERS)))

    copies = args.rows // 5
    originals, toward = rows[random.integers(copies, args.rows, copies)], rows[:copies]
    aside = unit(toward - originals * (toward * originals).sum(axis=1, keepdims=True))
    cosines = random.uniform(0.9, 1, (copies, 1))
    rows[:copies] = cosines * originals + numpy.sqrt(1 - cosines**2) * aside

    numbers = random.permutation(rows).astype(numpy.float32).ravel()
    lists = pyarrow.ListArray.from_arrays(numpy.arange(0, len(numbers) + 1, NUMBERS, dtype=numpy.int32), numbers)
    table = pyarrow.table({"id": numpy.arange(args.rows), "embedding": lists})
    parquet.write_table(table, VECTORS, row_group_size=10_000, use_dictionary=False)


def matrix(table: Any) -> Any:
    chunks = [chunk.flatten().to_numpy() for chunk in table["embedding"].chunks]
    return numpy.concatenate(chunks).reshape(-1, NUMBERS)


def close_pairs(rows: Any, threshold: float, probes: int) -> Any:
    """Returns pairs of a row and an earlier one, by row."""
    import faiss

    faiss.normalize_L2(rows)
    index = faiss.IndexFlatIP(NUMBERS)
    if probes:
        # For 100,000 rows, half or twice as many lists are slower at the same recall.
        index = faiss.IndexIVFFlat(index, NUMBERS, 2 * math.isqrt(len(rows)), faiss.METRIC_INNER_PRODUCT)
        index.nprobe, index.cp.max_points_per_centroid = probes, 40
        index.train(rows)

    pairs = []
    for start in range(0, len(rows), BLOCK):
        block = rows[start : start + BLOCK]
        index.add(block)
        ends, _, others = index.range_search(block, threshold)
        later = start + numpy.repeat(numpy.arange(len(block)), numpy.diff(ends.astype(int)))
        pairs.append(numpy.column_stack([later, others])[others < later])
    return numpy.concatenate(pairs)


def dedup(args: argparse.Namespace) -> None:
    table = parquet.read_table(VECTORS)
    pairs = close_pairs(matrix(table), args.threshold, args.probes)
    if not args.probes:
        numpy.save(ALL_PAIRS, pairs)

    drops: dict[int, int] = {}
    for later, earlier in pairs.tolist():
        if earlier not in drops:
            drops.setdefault(later, earlier)

    kept = numpy.ones(len(table), bool)
    kept[list(drops)] = False
    parquet.write_table(table.filter(kept), "out/unique.parquet", compression="zstd", use_dictionary=False)
    csv.writer(sys.stdout).writerows([("row_id", "related_id"), *drops.items()])


def judge(args: argparse.Namespace) -> None:
    """A drop is wrong unless it is for a kept row that is alike. A kept row that is like an earlier one is missed."""
    rows = matrix(parquet.read_table(VECTORS))
    drops = {int(drop["row_id"]): int(drop["related_id"]) for drop in csv.DictReader(sys.stdin)}

    def alike(a: int, b: int) -> bool:
        return bool(unit(rows[a].astype(float)) @ unit(rows[b].astype(float)) >= args.threshold)

    wrong = sum(kept in drops or not alike(row, kept) for row, kept in drops.items())
    missed = {a for a, b in numpy.load(ALL_PAIRS).tolist() if a not in drops and b not in drops and alike(a, b)}
    print(json.dumps({"found": len(drops) - wrong, "missed": len(missed), "wrong": wrong}))


def main() -> None:
    commands = {"generate": generate, "dedup": dedup, "judge": judge}

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=commands)
    parser.add_argument("--rows", type=int, default=100_000, help="how many vectors to generate")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--threshold", type=float, default=0.95)
    parser.add_argument("--probes", type=int, default=0, help="the lists of an IVF index to search; 0 for a flat one")

    args = parser.parse_args()
    commands[args.command](args)


if __name__ == "__main__":
    main()
