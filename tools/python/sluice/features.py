"""Vectors with ids: the stream type `features`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from sluice.columns import Array, Table, Text
from sluice.models import Sparse
from sluice.streams import as_array


def _numbers(column: Any) -> Array:
    return np.asarray(column.strings() if isinstance(column, Text) else column, np.float64)


def _sparse_from(rows: Table) -> "Features":
    ids, names = rows["id"], rows["feature"]
    used, row_of = np.unique(ids.codes, return_inverse=True)
    held = ~names.missing
    width = len(names.words)
    cells, cell_of = np.unique(row_of[held] * width + names.codes[held], return_inverse=True)
    values = np.bincount(cell_of, _numbers(rows["value"])[held], len(cells))
    starts = np.searchsorted(cells, np.arange(len(used) + 1) * width)
    matrix = Sparse((len(used), width), starts, cells % max(width, 1), values.astype(np.float32))
    return Features(Text(used, ids.store, ids.space), matrix, list(names.words))


def _sparse_rows(ids: Text, names: list[str], matrix: Any) -> Table:
    """An empty vector keeps its id by one row without a feature."""
    lengths = np.diff(matrix.indptr)
    empty = np.asarray(matrix.indptr)[:-1][lengths == 0]
    return Table(
        {
            "id": ids[np.repeat(np.arange(len(ids)), np.maximum(lengths, 1))],
            "feature": Text(np.insert(matrix.indices, empty, -1), names),
            "value": np.insert(matrix.data * np.float32(1), empty, np.nan),
        }
    )


@dataclass(frozen=True)
class Features:
    """`Features.of(stage.read())` reads vectors, and `stage.emit(vectors.table())` sends them."""

    ids: Text | Iterable[object]
    values: Any
    """[ids, names]: an array, or a `Sparse` or SciPy matrix."""
    names: list[str] | None = None
    """By default the columns' numbers."""

    @staticmethod
    def of(rows: Table) -> "Features":
        if "feature" in rows:
            return _sparse_from(rows)
        names = [name for name in rows if name != "id"]
        values = np.array([_numbers(rows[name]) for name in names]).reshape(len(names), len(rows))
        return Features(rows["id"], values.T, names)

    def table(self) -> Table:
        ids = self.ids if isinstance(self.ids, Text) else Text.of(self.ids)
        values = self.values.tocsr() if hasattr(self.values, "tocsr") else self.values
        is_sparse = hasattr(values, "indptr")
        values = values if is_sparse else as_array(values)
        names = list(map(str, range(values.shape[-1]) if self.names is None else self.names))
        if values.shape != (len(ids), len(set(names))):
            raise ValueError(
                f"{len(ids)} ids and {len(set(names))} different names "
                f"do not fit values of the shape {values.shape}"
            )
        if is_sparse:
            return _sparse_rows(ids, names, values)
        if "id" in names or "feature" in names:
            raise ValueError("a dense vector's feature cannot be called 'id' or 'feature'")
        return Table({"id": ids} | dict(zip(names, values.T, strict=True)))
