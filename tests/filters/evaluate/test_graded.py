"""NDCG graded by rating, against a plain sum over every order of the tied items."""

import itertools

import numpy as np
import pytest

RATINGS = {"a": 5, "b": 3, "c": 0.5, "d": 4, "e": -2}
TRUTH = [{"user": "u", "item": item, "rating": rating} for item, rating in RATINGS.items()]


def graded(items, k):
    def gained(gains):
        return sum(max(gain, 0) / np.log2(rank + 2) for rank, gain in enumerate(gains[:k]))

    return gained([RATINGS.get(it, 0) for it in items]) / gained(sorted(RATINGS.values())[::-1])


def test_ties_are_averaged_and_an_item_gains_its_highest_rating_once(alone):
    scores = {"c": 9, "a": 2, "x": 2, "b": 2, "e": 1}
    ranked = [{"user": "u", "item": item, "score": score} for item, score in scores.items()]
    truth = [*TRUTH, {"user": "u", "item": "a", "rating": 4}]
    got = alone(
        "evaluate.ranking", {"ranked": ranked, "truth": truth}, (), k=[1, 3, 9], graded=True
    )
    for k in (1, 3, 9):
        expected = np.mean([graded(["c", *tie, "e"], k) for tie in itertools.permutations("axb")])
        assert got.metrics[f"graded_ndcg@{k}"] == pytest.approx(expected)


def test_a_rating_model_is_judged_on_how_it_sorts_the_rated_items(alone):
    rows = [
        {"user": "u", "item": it, "score": at, "prediction": -at} for at, it in enumerate("bdcae")
    ]
    got = alone("evaluate.rating", {"scores": rows, "truth": TRUTH}, (), k=3)
    assert got.metrics["order_ndcg@3"] == pytest.approx(graded("bdcae", 3))


def test_grading_needs_ratings(alone):
    inputs = {
        "ranked": [{"user": "u", "item": "a", "score": 1}],
        "truth": [{"user": "u", "item": "a"}],
    }
    assert "needs ratings" in alone("evaluate.ranking", inputs, (), refused=True, graded=True).notes
