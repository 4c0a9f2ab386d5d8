"""Signs or dedups the documents with rensa's full MinHash. Rensa takes shingles, so Python has to make those."""

import sys
from array import array
from itertools import chain
from multiprocessing import get_context
from pathlib import Path

import pyarrow
import pyarrow.json
import pyarrow.parquet
from documents import CORES, KEPT, LANES, SHINGLE, SIGNATURES, THRESHOLD, clock, files
from rensa import RMinHash, RMinHashDeduplicator

SEED = 42


def shingles(text: str) -> list[bytes]:
    """Splits at white space, as rensa's own benchmark does. It reads bytes faster than strings that are not ASCII."""
    words = text.lower().encode().split()

    return list(map(b" ".join, zip(*(words[i:] for i in range(SHINGLE)), strict=False))) or words


def read(path: Path) -> pyarrow.Table:
    return pyarrow.json.read_json(path)


def texts(path: Path) -> list[str]:
    return list(read(path)["text"].to_pylist())


def sign(split_first: bool = False) -> None:
    """With split_first, the time of making shingles does not count."""
    sets = map(shingles, [text for path in files() for text in texts(path)])
    ready = list(sets) if split_first else sets

    with clock():
        signatures = RMinHash.digest_matrix_from_token_sets(ready, LANES, SEED)

    SIGNATURES.write_bytes(array("I", chain.from_iterable(signatures.to_rows())))


def sign_file(path: Path) -> list[RMinHash]:
    return list(RMinHash.from_token_sets(map(shingles, texts(path)), LANES, SEED))


def write_file(path: Path, keep: list[bool]) -> None:
    pyarrow.parquet.write_table(read(path).filter(keep), KEPT / f"{path.stem}.parquet", compression="zstd")


def dedup() -> None:
    """A process for each core signs and writes, and this one holds the index."""
    KEPT.mkdir()
    index = RMinHashDeduplicator(THRESHOLD, LANES, use_lsh=True, seed=SEED)

    with get_context("fork").Pool(CORES) as pool:
        writes = []

        for path, signatures in zip(files(), pool.imap(sign_file, files()), strict=True):
            keep = index.add_pairs((f"{path.stem}:{line}", signature) for line, signature in enumerate(signatures))
            writes.append(pool.apply_async(write_file, (path, keep)))

        for write in writes:
            write.get()


if __name__ == "__main__":
    {"sign": sign, "sign-shingles": lambda: sign(split_first=True), "dedup": dedup}[sys.argv[1]]()
