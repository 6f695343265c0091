"""Scores program.sluice, which it fitted."""

import sluice


def fit(data):
    liked = data.liked.toarray()
    return {"together": liked.T @ liked}


def score(weights, asked, *, scale: float = 1):
    return scale * asked.liked.toarray() @ weights["together"]


sluice.train(fit, score, new_users=True)
