"""Turns Sluice's saved streams into arrays, so that a peer starts from the very same input."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgpack
import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]

CELL_TYPES = {"text": "<i4", "number": "<f8", "integer": "<i8", "time": "<i8"}


def frames(path: Path) -> Iterator[dict[str, Any]]:
    with path.open("rb") as file:
        file.readline()  # the format's name
        while True:
            frame = msgpack.unpackb(file.read(int.from_bytes(file.read(4), "little")))
            if frame["frame"] == "end":
                return
            yield frame


def split_words(text: bytes, ends: NDArray[Any]) -> list[str]:
    return [text[start:end].decode() for start, end in pairwise([0, *ends.tolist()])]


def read_table(path: Path) -> Arrays:
    """Each column by name. A text column holds codes into NAME_ids."""
    columns: list[dict[str, Any]] = []
    for frame in frames(path):
        if frame["frame"] == "columns":
            columns = [column | {"cells": [], "words": []} for column in frame["columns"]]
        elif frame["frame"] == "words":
            ends = np.frombuffer(frame["lengths"], "<i4").cumsum()
            columns[frame["column"]]["words"] += split_words(frame["text"], ends)
        elif frame["frame"] == "rows":
            for column, cells in zip(columns, frame["data"], strict=True):
                column["cells"].append(np.frombuffer(cells, CELL_TYPES[column["type"]]))
    table = {column["name"]: np.concatenate(column["cells"]) for column in columns}
    return table | {f"{it['name']}_ids": np.array(it["words"]) for it in columns if it["words"]}


def read_tensors(path: Path) -> Arrays:
    tensors: list[dict[str, Any]] = []
    for frame in frames(path):
        if frame["frame"] == "tensor":
            tensors.append(frame | {"bytes": bytearray()})
        elif frame["frame"] == "data":
            tensors[-1]["bytes"] += frame["bytes"]
    return {
        tensor["name"]: np.frombuffer(tensor["bytes"], tensor["type"]).reshape(tensor["shape"])
        for tensor in tensors
    }


def read_factors(path: Path) -> Arrays:
    """A factor model's vectors, its ids, and the pairs that it has seen as coded columns."""
    model = read_tensors(path)
    lengths = np.diff(model["seen/starts"])
    arrays = {
        "user": np.repeat(np.arange(len(lengths), dtype=np.int32), lengths),
        "item": model["seen/indices"],
        "starts": model["seen/starts"],
    }
    for side in ("user", "item"):
        ids = split_words(model[f"{side}s/bytes"].tobytes(), model[f"{side}s/ends"])
        arrays |= {f"{side}_ids": np.array(ids), f"{side}_vectors": model[f"weights/{side}s"]}
    return arrays
