"""Writes the two small models that `make integration` serves with llama.cpp. `python to_gguf.py FOLDER` fills a folder.

They come from the hub as their makers publish them. llama.cpp's own converter is in no package and needs torch, so this
does the little that these two take, with llama.cpp's gguf library.
"""

import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors
from huggingface_hub import snapshot_download

FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]


def read(source: Path, name: str) -> Any:
    return json.loads((source / name).read_text(encoding="utf-8"))


def weights(source: Path, architecture: Any, layers: int) -> Iterator[tuple[str, Any]]:
    """Yields the tensors that llama.cpp has a name for, as float32."""
    names = gguf.get_tensor_name_map(architecture, layers)

    for name, tensor in sorted(safetensors.deserialize((source / "model.safetensors").read_bytes())):
        known = names.get_name(name, try_suffixes=(".weight", ".bias"))
        if known and not name.startswith("pooler."):
            kind = gguf.GGMLQuantizationType[tensor["dtype"]]
            yield known, gguf.dequantize(np.frombuffer(tensor["data"], np.uint8), kind).reshape(tensor["shape"])


def start(path: Path, architecture: Any, config: dict[str, Any]) -> Any:
    writer = gguf.GGUFWriter(path, gguf.MODEL_ARCH_NAMES[architecture])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    return writer


def add_tokens(writer: Any, source: Path, respell: Callable[[str], str]) -> None:
    tokenizer = read(source, "tokenizer.json")
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)

    writer.add_token_list([token if token in special else respell(token) for token in tokens])
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    gguf.SpecialVocab(source, load_merges="merges" in tokenizer["model"]).add_to_gguf(writer, quiet=True)


def llama(source: Path, path: Path) -> Any:
    config = read(source, "config.json")
    width = config["hidden_size"] // config["num_attention_heads"]

    writer = start(path, gguf.MODEL_ARCH.LLAMA, config)
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    add_tokens(writer, source, str)

    for name, values in weights(source, gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"]):
        # transformers rotates the two halves of a head against each other, and llama.cpp rotates neighbours.
        if name.endswith(("attn_q.weight", "attn_k.weight")):
            values = values.reshape(-1, 2, width // 2, values.shape[1]).swapaxes(1, 2).reshape(values.shape)

        kind = gguf.GGMLQuantizationType.Q8_0 if values.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(name, gguf.quantize(values, kind), raw_dtype=kind)
    return writer


def bert(source: Path, path: Path) -> Any:
    config = read(source, "config.json")

    writer = start(path, gguf.MODEL_ARCH.BERT, config)
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.MEAN)
    writer.add_token_type_count(config["type_vocab_size"])
    writer.add_tokenizer_model("bert")

    # WordPiece marks the pieces that go on with a word, and llama.cpp those that start one.
    add_tokens(writer, source, lambda token: token[2:] if token.startswith("##") else "\u2581" + token)

    for name, values in weights(source, gguf.MODEL_ARCH.BERT, config["num_hidden_layers"]):
        writer.add_tensor(name, values)
    return writer


MODELS = {
    "smollm2": (llama, "HuggingFaceTB/SmolLM2-135M-Instruct"),
    "minilm": (bert, "sentence-transformers/all-MiniLM-L6-v2"),
}


def main(folder: Path) -> None:
    for name, (convert, repository) in MODELS.items():
        source = snapshot_download(repository, allow_patterns=FILES, local_dir=folder / name)

        writer = convert(Path(source), folder / f"{name}.gguf")
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
