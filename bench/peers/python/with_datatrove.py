"""Dedups or decontaminates the documents with datatrove. Its words are spaCy's, or with --split those of str.split."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy
from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.decont import NGramsDecontConfig, NGramsDecontFilter
from datatrove.pipeline.dedup import minhash
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.writers import ParquetWriter
from datatrove.utils.hashing import create_hash_func
from datatrove.utils.text import TextNormConfig, ngrams, simplify_text
from datatrove.utils.word_tokenizers import WhitespaceTokenizer, load_word_tokenizer
from documents import CORES, INPUT, KEPT, SHINGLE, WORK

ITEMS, ITEM_GRAM = Path("items.jsonl"), 8

# By default every number becomes 0, which takes time, and makes any table of numbers look like any other.
NORMAL_FORM = TextNormConfig(norm_numbers=False)


class Split(WhitespaceTokenizer):  # type: ignore[misc]
    """Each of datatrove's own tokenizers for English, even the one for white space, goes through spaCy."""

    def word_tokenize(self, text: str) -> list[str]:
        return text.split()


def run(name: str, steps: list[Any], tasks: int = CORES) -> None:
    """Forks its workers, so that they need not import everything again."""
    LocalPipelineExecutor(
        steps, tasks=tasks, workers=min(tasks, CORES), logging_dir=f"{WORK}/logs/{name}", start_method="fork"
    ).run()


def reader() -> JsonlReader:
    return JsonlReader(str(INPUT), add_file_path=False)


def writer() -> ParquetWriter:
    """Its default adapter is slower, and leaves out an id of 0."""
    return ParquetWriter(
        str(KEPT),
        compression="zstd",
        use_content_defined_chunking=False,
        adapter=lambda _, document: {"id": document.id, "text": document.text},
    )


def dedup(language: Any) -> None:
    """Keeps the default of 14 bands of 8, as datatrove takes no threshold."""
    config = minhash.MinhashConfig(n_grams=SHINGLE, norm_config=NORMAL_FORM)
    signatures, pairs, copies = (f"{WORK}/{name}" for name in ("signatures", "pairs", "copies"))

    run("sign", [reader(), minhash.MinhashDedupSignature(signatures, config, language)])
    run("match", [minhash.MinhashDedupBuckets(signatures, pairs, config=config)], tasks=config.num_buckets)
    run("cluster", [minhash.MinhashDedupCluster(pairs, copies, config)], tasks=1)
    run("filter", [reader(), minhash.MinhashDedupFilter(copies), writer()])


def decontaminate(language: Any) -> None:
    """Writes the index itself, as datatrove's indexer needs lighteval and with it PyTorch."""
    config = NGramsDecontConfig(n_grams=ITEM_GRAM, norm_config=NORMAL_FORM)
    tokenizer, hash_of = load_word_tokenizer(language), create_hash_func(config.hash_config)
    hashes: set[int] = set()

    for line in ITEMS.read_bytes().splitlines():
        words = tokenizer.word_tokenize(simplify_text(json.loads(line)["text"], config.norm_config))
        hashes.update(hash_of(" ".join(gram)) for gram in ngrams(words, ITEM_GRAM))

    index = WORK / "index"
    index.mkdir(parents=True)
    numpy.fromiter(hashes, config.hash_config.np_descr).tofile(index / "items.index.hashes")

    run("filter", [reader(), NGramsDecontFilter(str(index), config, language=language), writer()])


if __name__ == "__main__":
    {"dedup": dedup, "decontaminate": decontaminate}[sys.argv[1]](Split() if "--split" in sys.argv else "en")
