"""NumPy: each user's nearest users by the cosine of 1-5 ratings, in float32."""

import numpy as np

from bench.peers import call, timed
from bench.peers.matrices import Array, write_best_unseen

BLOCK = 1024


def ratings_matrix(users: Array, items: Array, counts: Array) -> Array:
    """[users, items]: counts scaled onto 1 to 5 between each user's least and greatest."""
    counts = counts.astype(np.float32)
    least = np.full(users.max() + 1, np.inf, np.float32)
    greatest = np.zeros_like(least)
    np.minimum.at(least, users, counts)
    np.maximum.at(greatest, users, counts)
    spread = greatest - least
    slope = np.divide(4, spread, out=np.zeros_like(spread), where=spread > 0)
    base = np.where(spread > 0, 1 - least * slope, np.float32(3))
    ratings = np.zeros((len(least), items.max() + 1), np.float32)
    ratings[users, items] = base[users] + slope[users] * counts
    return ratings


def search(units: Array, neighbors: int, way: str) -> tuple[Array, Array]:
    """The neighbours and their similarities, each [users, neighbors].

    NumPy sees that the whole product is symmetric, and does half the work in more memory.
    """
    whole = units @ units.T if way == "whole" else None
    nearest = np.empty((len(units), neighbors), np.int32)
    weights = np.empty(nearest.shape, np.float32)
    for start in range(0, len(units), BLOCK):
        rows = slice(start, start + BLOCK)
        alike = units[rows] @ units.T if whole is None else whole[rows]
        np.fill_diagonal(alike[:, rows], 0)
        nearest[rows] = np.argpartition(alike, -neighbors)[:, -neighbors:]
        weights[rows] = np.take_along_axis(alike, nearest[rows], 1)
    return nearest, weights


def main(neighbors: int, product: str, arrays: str, lists: str | None = None) -> None:
    log = np.load(arrays)
    users, items, counts = log["user"], log["item"], log["rating"]
    with timed():
        units = ratings_matrix(users, items, counts)
        lengths = np.sqrt(np.einsum("ij,ij->i", units, units))
        units /= lengths[:, None]
        nearest, weights = search(units, neighbors, product)
    if lists:
        votes = weights * lengths[nearest] / weights.sum(1, keepdims=True)
        scores = np.stack([vote @ units[who] for vote, who in zip(votes, nearest, strict=True)])
        write_best_unseen(lists, log, scores)


if __name__ == "__main__":
    call(main)
