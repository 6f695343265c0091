"""implicit: the whole job of pipelines/benchmark.yaml, on adjacency lists of whole numbers."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from threadpoolctl import threadpool_limits

from bench.peers import call
from bench.peers.matrices import Array, pairs_matrix, recommend_all, write_lists
from bench.scoring import K


def read_adjacency(path: str) -> Any:
    """The ids serve as row and column numbers, which spares the peer any coding."""
    lines = [np.fromstring(line, np.int32, sep=" ") for line in Path(path).read_text().splitlines()]
    users = np.repeat([line[0] for line in lines], [len(line) - 1 for line in lines])
    return pairs_matrix(users, np.concatenate([line[1:] for line in lines]))


def metrics(top: Array, truth: Any) -> dict[str, float]:
    users = np.flatnonzero(truth.getnnz(axis=1))
    hits = np.asarray(truth[np.repeat(users, K), top[users].ravel()]).reshape(-1, K)
    relevant = truth.getnnz(axis=1)[users]
    reachable = np.minimum(relevant, K)
    ranks = np.arange(1, K + 1)
    gains = 1 / np.log2(ranks + 1)
    each = {
        "hit": hits.any(axis=1),
        "precision": hits.mean(axis=1),
        "recall": hits.sum(axis=1) / relevant,
        "ndcg": hits @ gains / gains.cumsum()[reachable - 1],
        "map": (hits * hits.cumsum(axis=1) / ranks).sum(axis=1) / reachable,
        "mrr": (hits / ranks).max(axis=1),
        "coverage": np.bincount(top.ravel(), minlength=truth.shape[1]) > 0,
    }
    return {f"{name}@{K}": float(values.mean()) for name, values in each.items()}


def main(train: str, test: str, options: dict[str, Any], lists: str, blas_threads: int) -> None:
    seen, truth = read_adjacency(train), read_adjacency(test)
    truth.resize(seen.shape)
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(random_state=0, **options)
        model.fit(seen, show_progress=False)
    with threadpool_limits(blas_threads, "blas"):
        top, scores = recommend_all(model, seen)
    write_lists(lists, np.arange(seen.shape[0]), np.arange(seen.shape[1]), top, scores)
    print(json.dumps(metrics(top, truth)))


if __name__ == "__main__":
    call(main)
