"""Rowmill writes the pages of long lists of integers itself. Here pyarrow and DuckDB read them."""

import random

import pytest

from harness import step

VALUES = {
    "one value": lambda rng: 1,
    "a vocabulary": lambda rng: rng.choice([-100, rng.randrange(5000)]),
    "more than a dictionary takes": lambda rng: rng.randrange(1 << 20),
    "any int32": lambda rng: rng.randrange(-(1 << 31), 1 << 31),
    "nothing but nulls": lambda rng: None,
}


def runs_of(rng, length, draw):
    items = []
    while len(items) < length:
        items += [draw(rng)] * rng.choice([1] * 30 + [15, 16, 17])
    return items[:length]


@pytest.mark.parametrize("nulls", [False, True], ids=["whole", "with nulls"])
@pytest.mark.parametrize("kind", VALUES)
def test_long_lists_of_integers(mill, seed, kind, nulls):
    rng = random.Random(seed)

    def draw(rng):
        return None if nulls and rng.random() < 0.02 else VALUES[kind](rng)

    lengths = [1000, *(rng.choice([0, 1, 7, 8, 9, 17, 300, 40_000]) for _ in range(60)), 40_000]
    lists = [None if nulls and k % 7 == 3 else runs_of(rng, length, draw) for k, length in enumerate(lengths)]
    want = [
        {"k": k, "ids": ids, "small": ids and [None if v is None else v % 256 - 128 for v in ids]}
        for k, ids in enumerate(lists)
    ]

    # One step of SQL makes one file of them all, with several pages.
    query = "select k, ids::INTEGER[] as ids, small::TINYINT[] as small from read order by k"
    mill.run([step("read", path=mill.jsonl(want)), step("sql", query=query), step("dataset", name="out")])

    assert [{name: row[name] for name in want[0]} for row in mill.rows("out")] == want
    assert mill.sql("select k, ids, small from out order by k") == want
