"""SciPy: EASE in float32, by a Cholesky factorisation in place."""

from typing import Any

import numpy as np
from scipy.linalg import blas, lapack

from bench.peers import call, timed
from bench.peers.matrices import Array, pairs_matrix, write_best_unseen

BAND = 256


def gram_matrix(seen: Any, way: str) -> Any:
    """At least the upper triangle of X'X, in the column order that LAPACK takes without a copy."""
    if way == "dense":
        return blas.ssyrk(1, seen.toarray().T)
    return (seen.T @ seen).toarray(order="F")


def mirror_upper(square: Array) -> None:
    """Fills a lower triangle of zeros. Bands stay in cache, and need no second matrix."""
    for start in range(0, len(square), BAND):
        end = start + BAND
        square[start:end, start:end] += np.triu(square[start:end, start:end], 1).T
        square[start:end, :start] = square[:start, start:end].T


def fit(seen: Any, l2: float, way: str) -> Any:
    gram = gram_matrix(seen, way)
    gram[np.diag_indices_from(gram)] += l2
    factor, _ = lapack.spotrf(gram, overwrite_a=True)
    weights, _ = lapack.spotri(factor, overwrite_c=True)
    mirror_upper(weights)
    weights /= -weights.diagonal()
    np.fill_diagonal(weights, 0)
    return weights


def main(l2: float, gram: str, arrays: str, lists: str | None = None) -> None:
    log = np.load(arrays)
    users, items = log["user"], log["item"]
    with timed():
        seen = pairs_matrix(users, items)
        weights = fit(seen, l2, gram)
    if lists:
        write_best_unseen(lists, log, seen @ weights)


if __name__ == "__main__":
    call(main)
