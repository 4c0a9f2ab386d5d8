"""Dedups the documents with text-dedup's command for MinHash, and turns the Arrow files that it saves into Parquet."""

import pyarrow.parquet
from datasets import load_from_disk
from documents import CORES, INPUT, KEPT, LANES, SHINGLE, THRESHOLD, WORK
from text_dedup import minhash


def main() -> None:
    options = {
        "path": "json",
        "data_files": INPUT / "*.jsonl",
        "split": "train",
        "column": "text",
        "cache_dir": WORK / "cache",
        "output": WORK / "kept",
        "num_proc": CORES,
        "ngram": SHINGLE,
        "num_perm": LANES,
        "threshold": THRESHOLD,
        "hash_func": "xxh3",
        "hash_bits": 32,
    }

    minhash.main([f"--{name}={value}" for name, value in options.items()], standalone_mode=False)

    KEPT.mkdir()
    pyarrow.parquet.write_table(load_from_disk(WORK / "kept").data.table, KEPT / "kept.parquet", compression="zstd")


if __name__ == "__main__":
    main()
