"""Tables and tensors, as frames and back."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sluice import link
from sluice.columns import Array, Column, Table, Text, Words

USUAL_FRAME = 512 << 10
WIRE_TYPES = {"text": "i4", "integer": "i8", "number": "f8", "time": "M8[us]"}
TYPE_NAMES = {"i": "integer", "f": "number", "M": "time"}
TENSOR_TYPES = ("u1", "i4", "i8", "f4", "f8")


class Receiver:
    """Gathers one round of one stream."""

    def __init__(self) -> None:
        self.layout: list[link.Frame] = []
        self.words: list[Words] = []
        self.pieces: list[list[bytes]] = []
        self.tensors: dict[str, Array] = {}
        self.unfilled = np.empty(0, np.uint8)

    def gather(self) -> link.Frame:
        """Takes in frames of data, and gives the first frame of another kind."""
        while True:
            frame = link.receive()
            match frame["frame"]:
                case "rows":
                    for gathered, piece in zip(self.pieces, frame["data"], strict=True):
                        gathered.append(piece)
                case "words":
                    lengths = np.frombuffer(frame["lengths"], np.int32)
                    self.words[frame["column"]].extend(lengths, frame["text"])
                case "columns":
                    self.layout = frame["columns"]
                    self.words = [Words() for _ in self.layout]
                    self.pieces = [[] for _ in self.layout]
                case "tensor":
                    tensor = self.tensors[frame["name"]] = np.empty(frame["shape"], frame["type"])
                    self.unfilled = tensor.reshape(-1).view(np.uint8)
                case "data":
                    data = np.frombuffer(frame["bytes"], np.uint8)
                    self.unfilled[: len(data)] = data
                    self.unfilled = self.unfilled[len(data) :]
                case _:
                    return frame

    def take_table(self) -> Table:
        """The rows that came since the last call."""
        columns: dict[str, Column] = {}
        for about, words, pieces in zip(self.layout, self.words, self.pieces, strict=True):
            values: Array = np.frombuffer(bytearray().join(pieces), WIRE_TYPES[about["type"]])
            pieces.clear()
            if about["type"] == "text":
                columns[about["name"]] = Text(values, words, about["space"])
            else:
                columns[about["name"]] = values.astype("f4") if about["single"] else values
        return Table(columns)


class WordSender:
    """Numbers one text column on the wire: each list of words follows the one before it."""

    def __init__(self, position: int) -> None:
        self.position = position
        self.store = Words()
        self.offset = 0
        self.sent = 0

    def wire_codes(self, column: Text) -> Array:
        """Sends the words that are new, and gives the column's codes as the host counts them."""
        if column.store is not self.store:
            self.store, self.offset, self.sent = column.store, self.offset + self.sent, 0
        ends = self.store.ends
        while self.sent < self.store.count:
            fitting = int(np.searchsorted(ends, ends[self.sent] + USUAL_FRAME))
            last = min(fitting, self.sent + USUAL_FRAME, self.store.count)
            lengths = np.diff(ends[self.sent : last + 1]).astype(np.int32)
            text = self.store.text[ends[self.sent] : ends[last]]
            link.send("words", column=self.position, lengths=lengths.data, text=text)
            self.sent = last
        if self.offset == 0:
            return column.codes
        return np.where(column.missing, column.codes, column.codes + np.int32(self.offset))


def type_of(column: Column) -> str:
    return "text" if isinstance(column, Text) else TYPE_NAMES[column.dtype.kind]


def describe_column(name: str, column: Column) -> link.Frame:
    if not isinstance(column, Text):
        return {"name": name, "type": type_of(column), "single": column.dtype == np.float32}
    usual = name if name in ("user", "item") else ""
    return {"name": name, "type": "text", "space": usual if column.space is None else column.space}


class TableSender:
    """Sends one round of one stream of rows."""

    def __init__(self, first: Table) -> None:
        self.types = {name: type_of(column) for name, column in first.columns.items()}
        self.senders = [WordSender(position) for position in range(len(self.types))]
        link.send("columns", columns=[describe_column(*each) for each in first.columns.items()])

    def send(self, rows: Table) -> None:
        types = {name: type_of(column) for name, column in rows.columns.items()}
        if types != self.types:
            raise ValueError(f"the columns changed within a round, from {self.types} to {types}")
        arrays = []
        for sender, (name, kind) in zip(self.senders, self.types.items(), strict=True):
            values = sender.wire_codes(rows[name]) if kind == "text" else rows[name]
            arrays.append(np.ascontiguousarray(values, WIRE_TYPES[kind]))
        step = USUAL_FRAME // 8 // max(1, len(arrays))
        for first in range(0, len(rows), step):
            data = [array[first : first + step].view(np.uint8).data for array in arrays]
            link.send("rows", count=min(step, len(rows) - first), data=data)


def as_array(values: Any) -> Array:
    """Takes a PyTorch tensor too, wherever it lives."""
    return np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)


def send_tensors(tensors: Mapping[str, Any]) -> None:
    for name, values in tensors.items():
        array = as_array(values)
        kind = next((each for each in TENSOR_TYPES if np.can_cast(array.dtype, each)), None)
        if kind is None:
            raise TypeError(f"'{name}' must hold numbers, not {array.dtype}")
        link.send("tensor", name=name, type=kind, shape=array.shape)
        data = np.ascontiguousarray(array, kind).reshape(-1).view(np.uint8)
        for first in range(0, len(data), USUAL_FRAME):
            link.send("data", bytes=data[first : first + USUAL_FRAME].data)
