"""Dedups the documents with the two steps of Data-Juicer's operator.

Its executor takes the same steps, but also imports PyTorch, only to clear a GPU's memory, and cannot write zstd.
"""

import os

import pyarrow.parquet
from datasets import load_dataset
from documents import CORES, KEPT, LANES, SHINGLE, THRESHOLD, WORK, files


def main() -> None:
    # Even while it is imported, Data-Juicer installs what it finds missing. That must fail.
    os.environ.update(UV_OFFLINE="1", UV_NO_CACHE="1", PIP_NO_INDEX="1")

    from data_juicer.core.data import NestedDataset
    from data_juicer.ops.deduplicator import DocumentMinhashDeduplicator

    paths = [str(path) for path in files()]
    documents = load_dataset("json", data_files=paths, split="train", cache_dir=str(WORK), num_proc=CORES)

    operator = DocumentMinhashDeduplicator(window_size=SHINGLE, num_permutations=LANES, jaccard_threshold=THRESHOLD)
    kept, _ = operator.process(NestedDataset(documents).map(operator.compute_hash, num_proc=CORES))

    KEPT.mkdir()
    pyarrow.parquet.write_table(kept.with_format("arrow")[:], KEPT / "kept.parquet", compression="zstd")


if __name__ == "__main__":
    main()
