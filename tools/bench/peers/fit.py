"""implicit: from coded columns to a fitted model."""

from typing import Any

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from implicit.cpu.bpr import BayesianPersonalizedRanking
from implicit.nearest_neighbours import CosineRecommender

from bench.peers import call, timed
from bench.peers.matrices import pairs_matrix, recommend_all, write_lists

MODELS = {
    "ials": lambda options: AlternatingLeastSquares(random_state=0, **options),
    "bpr": lambda options: BayesianPersonalizedRanking(random_state=0, **options),
    "item_knn": lambda options: CosineRecommender(**options),
}


def main(model: str, options: dict[str, Any], arrays: str, lists: str | None = None) -> None:
    log = np.load(arrays)
    users, items = log["user"], log["item"]
    fitted = MODELS[model](options)
    with timed():
        seen = pairs_matrix(users, items)
        fitted.fit(seen, show_progress=False)
    if lists:
        write_lists(lists, log["user_ids"], log["item_ids"], *recommend_all(fitted, seen))


if __name__ == "__main__":
    call(main)
