"""Writes a randomly initialised ELECTRA or BERT as a Hugging Face folder, with NumPy alone."""

import argparse
import json
import string
from pathlib import Path

import numpy as np

MARKS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
LETTERS = string.ascii_lowercase + string.digits
SIZES = dict(hidden=32, embedding=16, layers=2, heads=2, feed_forward=64, positions=64)


def safetensors_bytes(tensors, dtype="F32"):
    header, blocks, reached = {"__metadata__": {"format": "pt"}}, [], 0
    for name, values in tensors.items():
        numbers = np.ascontiguousarray(values, "<f2" if dtype == "F16" else "<f4")
        if dtype == "BF16":
            numbers = (numbers.view("<u4") >> 16).astype("<u2")
        blocks.append(numbers.tobytes())
        place = [reached, reached + numbers.nbytes]
        header[name] = {"dtype": dtype, "shape": list(values.shape), "data_offsets": place}
        reached = place[1]
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    return b"".join([len(text).to_bytes(8, "little"), text, *blocks])


def random_tensors(config, seed, deviation):
    """Biases and gains are random too, so that a mix-up of any two tensors shows."""
    draws, tensors = np.random.default_rng(seed), {}
    hidden, wide = config["hidden_size"], config["intermediate_size"]
    embedding = config.get("embedding_size", hidden)

    def draw(name, *shape, mean=0.0):
        tensors[name] = draws.normal(mean, deviation, shape).astype(np.float32)

    def module(name, outputs, *inputs):
        draw(f"{name}.weight", outputs, *inputs, mean=0.0 if inputs else 1.0)
        draw(f"{name}.bias", outputs)

    draw("embeddings.word_embeddings.weight", config["vocab_size"], embedding)
    draw("embeddings.position_embeddings.weight", config["max_position_embeddings"], embedding)
    draw("embeddings.token_type_embeddings.weight", 2, embedding)
    module("embeddings.LayerNorm", embedding)
    if embedding != hidden:
        module("embeddings_project", hidden, embedding)
    for layer in (f"encoder.layer.{at}" for at in range(config["num_hidden_layers"])):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            module(f"{layer}.attention.{name}", hidden, hidden)
        module(f"{layer}.attention.output.LayerNorm", hidden)
        module(f"{layer}.intermediate.dense", wide, hidden)
        module(f"{layer}.output.dense", hidden, wide)
        module(f"{layer}.output.LayerNorm", hidden)
    return tensors


def write_encoder(folder, words=(), kind="electra", seed=0, deviation=0.02, tokens=None, **sizes):
    """Gives the tensors, named without their prefix. `sizes` replace those of SIZES.

    The tokenizer is cased. It knows `words` whole and spells others in a-z and 0-9, unless
    `tokens` is the whole vocabulary.
    """
    of = {**SIZES, **sizes}
    pieces = [*LETTERS, *string.punctuation, *(f"##{each}" for each in LETTERS)]
    tokens = tokens or list(dict.fromkeys([*MARKS, *pieces, *words]))
    config = {
        "model_type": kind,
        "vocab_size": len(tokens),
        "hidden_size": of["hidden"],
        "num_hidden_layers": of["layers"],
        "num_attention_heads": of["heads"],
        "intermediate_size": of["feed_forward"],
        "max_position_embeddings": of["positions"],
        **({"embedding_size": of["embedding"]} if kind == "electra" else {}),
    }
    tensors = random_tensors(config, seed, deviation)
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config, indent=1))
    (folder / "tokenizer_config.json").write_text(json.dumps({"do_lower_case": False}))
    (folder / "vocab.txt").write_text("".join(f"{each}\n" for each in tokens), encoding="utf-8")
    stored = {f"{kind}.{name}": values for name, values in tensors.items()}
    (folder / "model.safetensors").write_bytes(safetensors_bytes(stored))
    return tensors


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--kind", choices=["electra", "bert"], default="electra")
    parser.add_argument("--vocabulary", type=Path, help="a vocab.txt to use")
    parser.add_argument("--deviation", type=float, default=0.02)
    for key, default in {**SIZES, "seed": 0}.items():
        parser.add_argument("--" + key.replace("_", "-"), type=int, default=default)
    given = vars(parser.parse_args())
    listed = given.pop("vocabulary")
    lines = listed and listed.read_text(encoding="utf-8").removesuffix("\n").split("\n")
    write_encoder(tokens=lines, **given)
