"""A NumPy model.    sluice run examples/examples.yaml"""

from typing import Annotated

import numpy as np

import sluice

Penalty = Annotated[float, sluice.Option("how strongly to shrink the weights", above=0)]


def fit(data: sluice.Training, *, l2: Penalty = 300) -> sluice.Weights:
    """EASE: predict each item from the others, by ridge regression."""
    liked = data.liked.toarray()
    inverse = np.linalg.inv(liked.T @ liked + l2 * np.eye(liked.shape[1], dtype=np.float32))
    weights = inverse / -np.diag(inverse)
    np.fill_diagonal(weights, 0)
    return sluice.item_weights(weights)


sluice.train(fit)
