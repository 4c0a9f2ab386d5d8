"""Exports in the libraries that train on them."""

import datasets

from harness import step


def test_a_plain_dataset_loads(mill):
    rows = [{"k": k, "text": f"row {k}"} for k in range(100)]
    mill.run([step("read", path=mill.jsonl(rows)), step("dataset", name="out")])

    loaded = datasets.load_dataset(str(mill.pull("out")))
    assert loaded["train"].select_columns(["k", "text"]).to_list() == rows
