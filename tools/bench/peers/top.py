"""implicit and faiss: every user's best items, from given vectors."""

from typing import Any

import numpy as np

from bench.peers import call, timed
from bench.peers.matrices import Array, pairs_matrix, recommend_all, write_lists
from bench.scoring import K


def by_implicit(given: Any) -> tuple[Array, Array]:
    from implicit.cpu.als import AlternatingLeastSquares

    model = AlternatingLeastSquares()
    model.user_factors, model.item_factors = given["user_vectors"], given["item_vectors"]
    seen = pairs_matrix(given["user"], given["item"])
    with timed():
        return recommend_all(model, seen)


def by_faiss(given: Any) -> tuple[Array, Array]:
    import faiss

    users, items = given["user_vectors"], given["item_vectors"]
    with timed():
        scores, top = faiss.knn(users, items, K, faiss.METRIC_INNER_PRODUCT)
    return top, scores


def main(library: str, arrays: str, lists: str | None = None) -> None:
    given = np.load(arrays)
    found = {"implicit": by_implicit, "faiss": by_faiss}[library](given)
    if lists:
        write_lists(lists, given["user_ids"], given["item_ids"], *found)


if __name__ == "__main__":
    call(main)
