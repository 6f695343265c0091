"""A model that learns nothing, and that Sluice scores: its time is the interface's."""

import numpy as np

import sluice


def fit(data: sluice.Training) -> sluice.Weights:
    draws = np.random.default_rng(data.seed)
    return sluice.factors(*(draws.random((count, 64), np.float32) for count in data.liked.shape))


sluice.train(fit)
