"""What the ELECTRA peers share: pairs of texts, in batches of about one length."""

import csv
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.peers import timed

Inputs = dict[str, NDArray[np.int64]]


def read_rows(path: str) -> list[list[str]]:
    with open(path, newline="") as file:
        return list(csv.reader(file))[1:]


@dataclass(frozen=True)
class Pairs:
    ids: list[tuple[str, str]]
    texts: list[tuple[str, str]]
    ratings: NDArray[np.float32]

    @staticmethod
    def read(files: dict[str, str], name: str) -> "Pairs":
        requests, items = (dict(read_rows(files[it])) for it in ("requests", "items"))
        rows = read_rows(files[name])
        return Pairs(
            [(user, item) for user, item, _ in rows],
            [(requests[user], items[item]) for user, item, _ in rows],
            np.array([row[2] for row in rows], np.float32),
        )

    def batches(self, tokenizer: Any, size: int) -> list[tuple[NDArray[np.intp], Inputs]]:
        """`tokenizer` is one of Transformers, or of the library Tokenizers beneath it."""
        encoded = getattr(tokenizer, "backend_tokenizer", tokenizer).encode_batch(self.texts)
        order = np.argsort([len(it) for it in encoded], kind="stable")
        found = []
        for rows in np.split(order, range(size, len(order), size)):
            padded = np.zeros((3, len(rows), len(encoded[rows[-1]])), np.int64)
            for at, each in enumerate(encoded[row] for row in rows):
                padded[:, at, : len(each)] = each.ids, each.type_ids, each.attention_mask
            names = "input_ids", "token_type_ids", "attention_mask"
            found.append((rows, dict(zip(names, padded, strict=True))))
        return found


def score_all(
    score: Callable[[Inputs], Any], tokenizer: Any, files: dict[str, str], batch: int, counts: bool
) -> None:
    """Scores the pairs of the file `asked`, and writes `scores`."""
    pairs = Pairs.read(files, "asked")
    scores = np.empty(len(pairs.ids))
    with timed() if counts else nullcontext():
        for rows, inputs in pairs.batches(tokenizer, batch):
            scores[rows] = score(inputs)[:, 0]
    with open(files["scores"], "w", newline="") as file:
        lines = ((*pair, each) for pair, each in zip(pairs.ids, scores, strict=True))
        csv.writer(file).writerows([("user", "item", "score"), *lines])
