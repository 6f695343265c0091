"""What the peers' models read and write."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from bench.scoring import K

Array = NDArray[Any]


def pairs_matrix(users: Array, items: Array) -> Any:
    """[users, items], with 1 for each pair."""
    return csr_matrix((np.ones(len(users), np.float32), (users, items)))


def recommend_all(model: Any, seen: Any) -> tuple[Array, Array]:
    """An implicit model's best unseen items and their scores, each [users, K]."""
    top, scores = model.recommend(np.arange(seen.shape[0]), seen, N=K)
    return top, scores


def write_lists(path: str, user_ids: Array, item_ids: Array, top: Array, scores: Array) -> None:
    import pyarrow
    import pyarrow.csv

    filled = top.ravel() >= 0  # implicit pads a short list with -1
    columns = {
        "user": np.repeat(user_ids, K),
        "rank": np.tile(np.arange(1, K + 1), len(top)),
        "item": item_ids[top.ravel()],
        "score": scores.ravel(),
    }
    pyarrow.csv.write_csv(pyarrow.table({name: it[filled] for name, it in columns.items()}), path)


def write_best_unseen(path: str, log: Any, scores: Array) -> None:
    """Writes the lists of scores [users, items], which it changes."""
    scores[log["user"], log["item"]] = -np.inf
    top = np.argsort(-scores)[:, :K]
    write_lists(path, log["user_ids"], log["item_ids"], top, np.take_along_axis(scores, top, 1))
