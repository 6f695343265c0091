"""Sends a matrix that NumPy or SciPy saved, or its first rows, as vectors."""

from pathlib import Path

import numpy as np

import sluice


def send(stage: sluice.Stage, *, path: Path, rows: int) -> None:
    saved = np.load(path)
    if "dense" in saved:
        values = saved["dense"][:rows]
    else:
        starts = saved["indptr"][: rows + 1]
        entries = (saved[name][: starts[-1]] for name in ("indices", "data"))
        values = sluice.Sparse((rows, int(saved["shape"][1])), starts, *entries)
    stage.emit(sluice.Features(range(rows), values).table())


sluice.run(send, inputs={}, outputs={"rows": "features"})
