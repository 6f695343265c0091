"""scikit-learn: k-means in float32, in place."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans

from bench.peers import call, timed


def main(
    arrays: str,
    k: int,
    rounds: int,
    algorithm: str,
    seed: int | None = None,
    centres: str | None = None,
) -> None:
    """Without a seed it starts from the first k rows, and with one from k-means++."""
    with np.load(arrays) as saved:
        rows: Any = saved["dense"] if "dense" in saved else sparse.load_npz(arrays)
    first = rows[:k].toarray() if sparse.issparse(rows) else rows[:k].copy()
    model = KMeans(
        k,
        init=first if seed is None else "k-means++",
        n_init=1,
        max_iter=rounds,
        tol=0,
        random_state=seed,
        copy_x=False,
        algorithm=algorithm,
    )
    with timed():
        model.fit(rows)
    if centres:
        np.save(centres, model.cluster_centers_)


if __name__ == "__main__":
    call(main)
