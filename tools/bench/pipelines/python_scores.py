"""A model that learns nothing, and that scores in Python: its time is the interface's."""

import numpy as np

import sluice


def fit(data: sluice.Training) -> dict[str, sluice.Array]:
    return {"scores": np.random.default_rng(data.seed).random(data.liked.shape[1], np.float32)}


def score(weights: dict[str, sluice.Array], asked: sluice.Queries) -> sluice.Array:
    return np.tile(weights["scores"], (len(asked.users), 1))


sluice.train(fit, score)
