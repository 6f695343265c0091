"""Rows, held by column as NumPy arrays."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

MISSING = -(2**63)
"""A missing integer. A missing number is NaN, a missing time NaT, and missing text the code -1."""


class Words:
    """A list of texts that only grows. They stay bytes until someone asks for strings."""

    def __init__(self, words: Iterable[str] = ()) -> None:
        encoded = [word.encode(errors="surrogateescape") for word in words]
        self.text = bytearray()
        self.count = 0
        self._ends = np.zeros(1, np.int64)
        self._strings = np.empty(0, object)
        self.extend(np.array([len(word) for word in encoded], np.int64), b"".join(encoded))

    def extend(self, lengths: Array, text: bytes) -> None:
        count = self.count + len(lengths)
        if count >= len(self._ends):
            self._ends = np.resize(self._ends, 2 * count + 1)
        self._ends[self.count + 1 : count + 1] = len(self.text) + lengths.cumsum()
        self.text += text
        self.count = count

    @property
    def ends(self) -> Array:
        """[count + 1]: word i is text[ends[i] : ends[i + 1]]."""
        return self._ends[: self.count + 1]

    def strings(self) -> Array:
        if len(self._strings) < self.count:
            bounds = pairwise(self.ends[len(self._strings) :].tolist())
            added = [self.text[start:end].decode(errors="surrogateescape") for start, end in bounds]
            self._strings = np.concatenate([self._strings, np.array(added, object)])
            self._strings.flags.writeable = False
        return self._strings


def _word(value: object) -> str:
    return value.decode(errors="surrogateescape") if isinstance(value, bytes) else str(value)


class Text:
    """A column of text: `codes` holds each row's position in `words`, or -1 where it is missing.

    `space` says what the words name, such as "user" or "item". If it is None, a column called
    user or item takes its own name."""

    def __init__(self, codes: ArrayLike, words: Iterable[str] | Words, space: str | None = None):
        self.codes: NDArray[np.int32] = np.asarray(codes, np.int32)
        self.store = words if isinstance(words, Words) else Words(words)
        self.space = space

    @staticmethod
    def of(values: Iterable[object], space: str | None = None) -> "Text":
        """From one value per row. None and NaN are missing; anything else goes through `str`."""
        if isinstance(values, np.ndarray) and values.dtype.kind in "iuU":
            distinct, positions = np.unique(values, return_inverse=True)
            return Text(positions, map(str, distinct.tolist()), space)
        known: dict[str, int] = {}
        codes = [
            -1 if value is None or value != value else known.setdefault(_word(value), len(known))
            for value in values
        ]
        return Text(codes, known, space)

    @property
    def words(self) -> Array:
        """The strings that the codes stand for. Some may be in no row."""
        return self.store.strings()

    @property
    def missing(self) -> NDArray[np.bool_]:
        return self.codes < 0

    def _by_row(self, by_word: Array, missing: Any) -> Array:
        by_row: Array = np.append(by_word, np.array([missing], by_word.dtype))[self.codes]
        return by_row

    def strings(self) -> Array:
        """One string per row, or None."""
        return self._by_row(self.words, None)

    def map(self, change: Callable[[str], str | None]) -> "Text":
        """Changes each word, not each row. Words that become the same are merged."""
        changed = Text.of(change(word) for word in self.words)
        return Text(self._by_row(changed.codes, -1), changed.store, self.space)

    def isin(self, words: Iterable[str]) -> NDArray[np.bool_]:
        wanted = {words} if isinstance(words, str) else set(words)
        return self._by_row(np.array([word in wanted for word in self.words], bool), False)

    def __eq__(self, other: object) -> NDArray[np.bool_]:  # type: ignore[override]
        if not isinstance(other, str):
            raise TypeError("text compares with a str; for anything else, use its strings()")
        return self.isin(other)

    def __ne__(self, other: object) -> NDArray[np.bool_]:  # type: ignore[override]
        return ~(self == other)

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[str | None]:
        return iter(self.strings())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self.strings(), dtype)

    @overload
    def __getitem__(self, rows: int) -> str | None: ...
    @overload
    def __getitem__(self, rows: Array | slice) -> "Text": ...
    def __getitem__(self, rows: int | Array | slice) -> Any:
        codes = self.codes[rows]
        if np.ndim(codes) == 0:
            return None if codes < 0 else self.words[codes]
        return Text(codes, self.store, self.space)

    def __repr__(self) -> str:
        return f"Text({self.strings()})"


Column = Text | Array


def _plain(values: Any) -> Any:
    """NumPy alone would round pandas' integers if one is missing, and make text of zoned times."""
    dtype: Any = getattr(values, "dtype", None)
    if not hasattr(dtype, "na_value"):
        return values
    if dtype.kind == "M":
        return values.to_numpy("M8[us]")
    if dtype.kind in "bi":
        return values.to_numpy("i8", na_value=MISSING)
    if dtype.kind in "OU" and dtype.name != "category":
        return values.to_numpy(object, na_value=None)
    return values


def as_column(values: Any) -> Column:
    """Gives Text, or an array of int64, float32, float64 or datetime64[us]."""
    if isinstance(values, Text):
        return values
    values = _plain(values)
    array: Array = np.asarray(values)
    if array.ndim != 1:
        raise ValueError(f"a column has one value per row, not the shape {array.shape}")
    if array.dtype.kind in "USO":
        return Text.of(values)
    if array.dtype.kind == "M":
        return array.astype("M8[us]", copy=False)
    if array.dtype.kind == "f":
        return array.astype("f4" if array.itemsize <= 4 else "f8", copy=False)
    if array.dtype.kind not in "biu" or (array.dtype == np.uint64 and np.any(array >> 63)):
        raise TypeError(f"a column cannot hold these values of type {array.dtype}")
    return array.astype("i8", copy=False)


class Table:
    """`table["rating"]` is a column. `table[mask]`, or positions or a slice, is some rows."""

    def __init__(self, columns: Mapping[str, Any]) -> None:
        self.columns: dict[str, Column] = {}
        for name, values in columns.items():
            self[name] = values

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    @overload
    def __getitem__(self, key: str) -> Any: ...
    @overload
    def __getitem__(self, key: Array | slice) -> "Table": ...
    def __getitem__(self, key: str | Array | slice) -> Any:
        if not isinstance(key, str):
            return Table({name: column[key] for name, column in self.columns.items()})
        if key not in self.columns:
            raise KeyError(f"there is no column '{key}' among: {', '.join(self.columns)}")
        return self.columns[key]

    def __setitem__(self, name: str, values: Any) -> None:
        column = as_column(values)
        if self.columns and len(column) != len(self):
            raise ValueError(f"column '{name}' has {len(column)} rows, and the table {len(self)}")
        replaced = self.columns.get(name)
        if isinstance(column, Text) and isinstance(replaced, Text) and column.space is None:
            column = Text(column.codes, column.store, replaced.space)
        self.columns[name] = column

    def __delitem__(self, name: str) -> None:
        del self.columns[name]

    def __repr__(self) -> str:
        return f"Table({len(self)} rows of {', '.join(self.columns)})"
