"""implicit: from coded columns to a fitted model."""

from typing import Any

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from implicit.cpu.bpr import BayesianPersonalizedRanking
from implicit.nearest_neighbours import CosineRecommender

from bench.peers import call, timed
from bench.peers.matrices import pairs_matrix, recommend_all, write_lists


def new_model(name: str, options: dict[str, Any], seed: int) -> Any:
    if name == "item_knn":
        return CosineRecommender(**options)
    kind = {"ials": AlternatingLeastSquares, "bpr": BayesianPersonalizedRanking}[name]
    return kind(random_state=seed, **options)


def main(
    model: str, options: dict[str, Any], arrays: str, seed: int = 0, lists: str | None = None
) -> None:
    log = np.load(arrays)
    users, items = log["user"], log["item"]
    fitted = new_model(model, options, seed)
    with timed():
        seen = pairs_matrix(users, items)
        fitted.fit(seen, show_progress=False)
    if lists:
        write_lists(lists, log["user_ids"], log["item_ids"], *recommend_all(fitted, seen))


if __name__ == "__main__":
    call(main)
