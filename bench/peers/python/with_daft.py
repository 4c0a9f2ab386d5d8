"""Signs or dedups the documents with Daft, in the steps of its guide to MinHash."""

import sys

import daft
from daft import col
from documents import INPUT, KEPT, LANES, SHINGLE, SIGNATURES, clock

# The guide's rule cuts 128 lanes into 9 bands of 13 for a threshold of 0.8.
ROWS = 13


def read() -> daft.DataFrame:
    return daft.read_json(f"{INPUT}/*.jsonl")


def signed(documents: daft.DataFrame) -> daft.DataFrame:
    text = col("text").normalize(remove_punct=True, lowercase=True, nfd_unicode=True, white_space=True)
    signature = text.minhash(num_hashes=LANES, ngram_size=SHINGLE, hash_function="xxhash")

    return documents.select("id", signature.alias("signature"))


def sign() -> None:
    documents = read().collect()

    with clock():
        signatures = signed(documents).collect()

    lanes = signatures.sort("id").to_arrow()["signature"].combine_chunks().flatten()
    lanes.to_numpy().tofile(SIGNATURES)


def dedup() -> None:
    """Drops each document that shares a band with an earlier one, which spares Daft the guide's rounds of joins."""
    documents = read().collect()

    bands = signed(documents).select("id", col("signature").chunk(ROWS).alias("band")).explode("band")
    keys = bands.select("id", col("band").hash().alias("key")).collect()
    buckets = keys.groupby("key").agg(col("id").min().alias("first"), col("id").count().alias("size"))
    copies = keys.join(buckets.where(col("size") > 1), on="key").where(col("id") != col("first"))

    documents.join(copies.select("id"), on="id", how="anti").write_parquet(KEPT, compression="zstd")


if __name__ == "__main__":
    {"sign": sign, "dedup": dedup}[sys.argv[1]]()
