import math

import pytest

TRUTH = [{"user": u, "item": i, "rating": r} for u, i, r in ["ua5", "ub0", "va3", ("v", "b", "")]]


def predicted(*rows):
    return [{"user": u, "item": i, "score": 9, "prediction": p} for u, i, p in rows]


def test_errors_are_averaged_over_rows(alone):
    scores = predicted("va3", "ub1", "ua2", "ua2", "wa1")
    result = alone("evaluate.rating", {"scores": scores, "truth": TRUTH}, ["users"])
    assert result.metrics == pytest.approx({"mae": 4 / 3, "rmse": math.sqrt(10 / 3)})
    assert result["users"] == [
        {"user": "u", "mae": 2, "rmse": math.sqrt(5), "weight": 2},
        {"user": "v", "mae": 0, "rmse": 0, "weight": 1},
    ]
    assert "ignored 1 row of `truth` not rated" in result.notes


@pytest.mark.parametrize(
    ("scores", "truth", "message"),
    [
        (predicted("ua1", "va1"), TRUTH, "no prediction for user 'u' and item 'b'"),
        (predicted("ua1", "ua2"), TRUTH, "two different predictions"),
        ([{"user": "u", "item": "a", "score": 1}], TRUTH, "does not predict ratings"),
        (predicted("ua1"), [{"user": "u", "item": "a"}], "no rating column"),
    ],
)
def test_refusals(alone, scores, truth, message):
    inputs = {"scores": scores, "truth": truth}
    assert message in alone("evaluate.rating", inputs, [], refused=True).notes
