"""The inputs of K-TCDR and DDTCDR in NumPy, as docs/ktcdr.md gives them. They are not timed."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.linalg import orthogonal_procrustes
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from bench.peers.matrices import Array

FOLDS, SWEEPS, TRAIT_SWEEPS, ANCHOR, STRETCH = 8, 12, 6, 2, 4


@dataclass(frozen=True)
class Domain:
    users: Array  # [ratings]
    items: Array
    ratings: Array
    folds: Array
    # Each is [FOLDS + 1, rows, inputs]: without each fold, and then from all ratings.
    user_inputs: Array
    item_inputs: Array


def solve(pairs: Any, others: Array, l2: float) -> Array:
    """Factors and then a bias for each row, given the same for each column."""
    known = np.column_stack([others[:, :-1], np.full(len(others), ANCHOR)])
    width = known.shape[1]
    taken = csr_array((np.ones(pairs.nnz), pairs.indices, pairs.indptr), pairs.shape)
    grams = taken @ (known[:, :, None] * known[:, None]).reshape(len(known), -1)
    sums = pairs @ known - taken @ (known * others[:, -1:])
    found = np.linalg.solve(grams.reshape(-1, width, width) + l2 * np.eye(width), sums[..., None])
    return np.asarray(found[..., 0] * [*[1] * (width - 1), ANCHOR])


def factorise(pairs: Any, factors: int, l2: float, seed: int) -> list[Array]:
    users = np.random.default_rng(seed).normal(0, 0.04, (pairs.shape[0], factors + 1))
    transposed = pairs.T.tocsr()
    for _ in range(SWEEPS):
        items = solve(transposed, users, l2)
        users = solve(pairs, items, l2)
    return [users, items]


def traits_of(pairs: Any) -> list[Array]:
    """Those of the users, and of the items."""
    cells = pairs.tocoo()
    users, items = cells.coords

    def by_user(values: Array, prior: float) -> Array:
        return np.asarray(np.bincount(users, values, len(counts)) / (counts + prior))

    def by_item(values: Array, weights: Array, prior: float) -> Array:
        sums, total = (np.bincount(items, it, pairs.shape[1]) for it in (values * weights, weights))
        return np.asarray(sums / (total + prior))

    counts, quality, variance = np.diff(pairs.indptr), np.zeros(pairs.shape[1]), 1.0
    for sweep in range(TRAIT_SWEEPS + 1):
        bias = by_user(cells.data - quality[items], 5)
        rest = cells.data - quality[items] - bias[users]
        spread = by_user(rest**2 - variance, 20)
        if sweep < TRAIT_SWEEPS:
            quality = by_item(cells.data - bias[users], (variance / (variance + spread))[users], 1)
            variance = float(np.mean(rest**2))
    standard, sharpness = by_user(quality[items], 5), by_user(rest * quality[items], 20)
    given = (each[users] for each in (bias, standard, np.log1p(counts)))
    raters = (by_item(each - each.mean(), np.ones(len(each)), 3) for each in given)
    return [np.column_stack(it) for it in ([bias, standard, spread, sharpness], [quality, *raters])]


def encode(vectors: Array, clusters: int, seed: int) -> Array:
    """Learns from the last of the vectors [FOLDS + 1, rows, width]."""
    lowest, span = vectors[-1].min(0), np.ptp(vectors[-1], axis=0)
    inputs = ((vectors - lowest) / np.where(span > 0, span, 1)).clip(-0.5, 1.5)
    if clusters:
        centres, _ = kmeans2(inputs[-1], clusters, 50, minit="++", rng=seed)
        distances = np.stack([cdist(each, centres) for each in inputs])
        inputs = np.dstack([inputs, np.minimum(distances / distances[-1].max(), 1)])
    return np.asarray(STRETCH * (inputs - inputs[-1].mean(0)), np.float32)


def domain_of(log: Any, options: dict[str, Any], seed: int) -> Domain:
    coded, ratings = (log["user"], log["item"]), log["rating"]
    shape = len(log["user_ids"]), len(log["item_ids"])
    standard = (ratings - ratings.mean()) / ratings.std()
    folds = np.random.default_rng(seed).integers(FOLDS, size=len(ratings))
    sides: list[list[Array]] = [[], []]
    for fold in reversed(range(FOLDS + 1)):
        kept, share = folds != fold, 1 if fold == FOLDS else 1 - 1 / FOLDS
        pairs = csr_array((standard[kept], (coded[0][kept], coded[1][kept])), shape)
        fitted = factorise(pairs, options["rating_factors"], options["rating_l2"] * share, seed)
        if fold == FOLDS:
            whole = fitted[1][:, :-1]
        turn, _ = orthogonal_procrustes(fitted[1][:, :-1], whole)
        for side, traits, vectors, codes in zip(
            sides, traits_of(pairs), fitted, coded, strict=True
        ):
            counts = np.log1p(np.bincount(codes[kept], minlength=len(vectors)) / share)
            side.insert(0, np.column_stack([traits, counts, vectors[:, :-1] @ turn]))
    users, items = (encode(np.stack(side), options.get("clusters", 0), seed) for side in sides)
    return Domain(*coded, ratings, folds, users, items)
