"""Times one call that encodes a JSON list of texts on all cores, with the tokenizers library or with gigatoken.

Loading is not timed. Nor is a first call on texts of one word, which starts the threads and leaves the caches cold.
It prints {"seconds": …, "cpu_seconds": …, "digest": …}. The digest is the SHA-256 of all ids, in four bytes each.
"""

import argparse
import hashlib
import json
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy

# Encodes a batch in the library's fastest way, and finds the lists of ids in what that returns.
Library = tuple[Callable[[list[Any]], Any], Callable[[Any], Iterable[Any]]]


def load_tokenizers(path: Path) -> Library:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(path))

    # From version 1 on a tokenizer is compiled. Before it, the fast call is the one that tracks no offsets.
    encode = tokenizer.compile().encode_batch if hasattr(tokenizer, "compile") else tokenizer.encode_batch_fast

    return lambda texts: encode(texts, add_special_tokens=False), lambda batch: (encoding.ids for encoding in batch)


def load_gigatoken(path: Path) -> Library:
    import gigatoken

    return gigatoken.Tokenizer(path).encode_batch, lambda batch: (ids.to_numpy() for ids in batch)


def main() -> None:
    loaders = {"tokenizers": load_tokenizers, "gigatoken": load_gigatoken}

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", choices=loaders)
    parser.add_argument("tokenizer", type=Path, help="a tokenizer.json")
    parser.add_argument("texts", type=Path)
    args = parser.parse_args()

    encode, lists = loaders[args.library](args.tokenizer)
    texts = json.loads(args.texts.read_bytes())
    if args.library == "gigatoken":  # It takes UTF-8 too, which spares it converting Python's strings.
        texts = [text.encode() for text in texts]

    encode([" a" * 2000] * 1000)

    began, cpu_began = time.perf_counter(), time.process_time()
    batch = encode(texts)
    seconds, cpu_seconds = time.perf_counter() - began, time.process_time() - cpu_began

    digest = hashlib.sha256()
    for ids in lists(batch):
        digest.update(numpy.asarray(ids, "<u4").tobytes())

    print(json.dumps({"seconds": seconds, "cpu_seconds": cpu_seconds, "digest": digest.hexdigest()}))


if __name__ == "__main__":
    main()
