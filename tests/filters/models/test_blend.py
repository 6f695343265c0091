"""train.blend against its formulas in NumPy, and how it chooses weights."""

import re

import numpy as np
import pytest
from modelling import (
    answers,
    as_matrix,
    item,
    lists,
    predict,
    random_counts,
    rows_of,
    scores,
    source,
    train,
    user,
)

COUNTS = random_counts(30, 400, 0.04, seed=1)
WEIGHTS = {"ease": 1, "knn": 0.5, "popular": 0.25}


def blend(models, inputs=None, **options):
    wiring = {"rows": "rows", "models": list(models), **(inputs or {})}
    return train("blend", **{"from": wiring}, **options)


def members(sluice):
    return {
        "rows": source(sluice, "rows", [row[:2] for row in rows_of(COUNTS)]),
        "ease": train("ease"),
        "knn": train("item_knn", neighbors=5),
        "popular": train("popular"),
    }


def scaled(row, unseen, scale):
    """As docs/models.md has it."""
    best = np.sort(row[unseen & ~np.isnan(row)])[::-1][:256]
    deviation = best.std(ddof=1) or 1
    below = np.nan_to_num((best[-1] - row) / deviation, nan=np.inf)
    if scale == "standard":
        tail = (best[-1] - best.mean()) / deviation - 1 + 1 / (1 + np.maximum(below, 0))
        return np.where(below > 0, tail, (row - best.mean()) / deviation)
    above, level = ((test(best[:, None], row)).sum(0) for test in (np.greater, np.equal))
    rank = np.where(below > 0, 1 + len(best) * (1 + below), above + (np.maximum(level, 1) + 1) / 2)
    return 11 / (10 + rank) if scale == "rank" else row


@pytest.mark.parametrize("scale", ["rank", "standard", "none"])
def test_scores_follow_the_formulas_on_every_path(sluice, scale):
    everything = [row[:2] for row in rows_of(np.ones_like(COUNTS))]
    stages = members(sluice) | {
        "fit": blend(WEIGHTS, weights=WEIGHTS, scale=scale),
        "asked": source(sluice, "asked", everything),
        **{f"of_{name}": predict("pairs", name, pairs="asked") for name in [*WEIGHTS, "fit"]},
        **{f"top{k}": predict("top", k=k) for k in (5, 300, 400)},
    }
    got = answers(sluice, stages)
    own = [as_matrix(got[f"of_{name}"], COUNTS.shape) for name in WEIGHTS]
    values = np.array(
        [[scaled(*each, scale) for each in zip(rows, COUNTS == 0, strict=True)] for rows in own]
    )
    weights = np.reshape(list(WEIGHTS.values()), (-1, 1, 1)) * ~np.isnan(values)
    expected = np.nansum(values * weights, 0) / weights.sum(0)
    assert np.isnan(own[1]).any()
    np.testing.assert_allclose(as_matrix(got["of_fit"], COUNTS.shape), expected, 1e-4, 1e-5)
    assert scores(got["top400"]).items() <= scores(got["of_fit"]).items()
    assert len(got["top400"]) == (COUNTS == 0).sum()
    for k in (5, 300):
        assert got[f"top{k}"] == [row for row in got["top400"] if int(row["rank"]) <= k]


def test_a_blend_of_one_lists_as_its_member_does_even_within_another(sluice):
    stages = members(sluice) | {
        "inner": blend(WEIGHTS, weights={"ease": 0, "popular": 0}),
        "fit": blend(["inner"], scale="standard"),
        "history": source(sluice, "history", [("new", item(3)), (user(0), item(7))]),
        "ours": predict("top", k=400, history="history"),
        "theirs": predict("top", "knn", k=400, history="history"),
    }
    got = answers(sluice, stages)
    assert lists(got["ours"]) == lists(got["theirs"])
    assert [row["fallback"] for row in got["ours"]] == [row["fallback"] for row in got["theirs"]]


def test_it_knows_whom_and_what_any_member_knows(sluice):
    places = [("a", 1, 1), ("b", 2, 2), ("unvisited", 3, 3)]
    stages = {
        "rows": source(sluice, "rows", [("ann", "a"), ("bob", "a"), ("bob", "b")]),
        "places": source(sluice, "places", places, "item,latitude,longitude", **{"as": "items"}),
        "homes": source(
            sluice, "homes", [("cat", 3, 3)], "user,latitude,longitude", **{"as": "users"}
        ),
        "new": source(sluice, "new", [("dan", 1, 1)], "user,latitude,longitude", **{"as": "users"}),
        "ease": train("ease"),
        "near": train(
            "distance", **{"from": {"rows": "rows", "items": "places", "users": "homes"}}
        ),
        "fit": blend(["ease", "near"]),
        "top": predict("top", profiles="new"),
    }
    got = answers(sluice, stages)["top"]
    assert lists(got) == {
        "ann": ["b", "unvisited"],
        "bob": ["unvisited"],
        "cat": ["unvisited", "b", "a"],
        "dan": ["a", "b", "unvisited"],
    }
    assert {row["fallback"] for row in got} == {"0"}


def test_the_mean_of_rating_models_predicts_ratings(sluice):
    stages = {
        "rows": source(sluice, "rows", rows_of(COUNTS), "user,item,rating"),
        "small": train("als", factors=2),
        "large": train("als", factors=8),
        "fit": blend(["small", "large"], scale="none"),
        **{
            f"of_{name}": predict("pairs", name, pairs="rows") for name in ("small", "large", "fit")
        },
        "quality": {"filter": "evaluate.rating", "from": {"scores": "of_fit", "truth": "rows"}},
    }
    got = answers(sluice, stages)
    small, large, mean = (
        list(scores(got[f"of_{name}"]).values()) for name in ("small", "large", "fit")
    )
    assert mean == pytest.approx(np.add(small, large) / 2, rel=1e-5)
    assert "rmse" in sluice.metrics()["quality"]


def validated(sluice, **inputs):
    """Users take items of their own taste, which `knn` learns and `popular` cannot."""
    draws = np.random.default_rng(0)
    alike = np.arange(200)[:, None] % 10 == np.arange(100) % 10
    taken = draws.random(alike.shape) < np.where(alike, 0.6, 0.01)
    return {
        "log": source(sluice, "log", [row[:2] for row in rows_of(taken)]),
        "split": {"filter": "clean.split", "from": "log", "validation": 0.2},
        "rows": {"filter": "clean.keep", "from": "split.full", "where": "user is not missing"},
        "knn": train("item_knn"),
        "popular": train("popular"),
        "knn_trial": train("item_knn", **{"from": "split.train"}),
        "popular_trial": train("popular", **{"from": "split.train"}),
        "fit": blend(["knn", "popular"], {"validation": "split.validation", **inputs}),
    }


def test_weights_are_chosen_on_rows_that_the_trials_have_not_seen(sluice):
    notes = sluice.run(validated(sluice, trials=["knn_trial", "popular_trial"])).stderr
    before, after = map(float, re.search(r"from (0\.\d+) to (0\.\d+)", notes).groups())
    assert after > before + 0.05
    assert float(re.search(r"blended knn (0\.\d+)", notes)[1]) >= 0.8


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({}, "the model 'knn' learned from these rows"),
        ({"trials": ["knn_trial", "popular"]}, "the model 'popular' learned from these rows"),
        ({"trials": ["knn_trial"]}, "one stage for each of `models`"),
    ],
)
def test_weights_are_never_chosen_on_training_rows(sluice, inputs, cause):
    assert cause in sluice.run(validated(sluice, **inputs), status=2).stderr


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        ({"eas": 1}, "did you mean 'ease'"),
        ({"ease": -1}, "the weight of 'ease' is '-1'"),
        ({"ease": "nan"}, "the weight of 'ease' is 'nan'"),
        ({"ease": 0}, "every weight is 0"),
    ],
)
def test_unusable_weights_are_refused(sluice, weights, cause):
    stages = members(sluice) | {"fit": blend(["ease"], weights=weights)}
    assert cause in sluice.run(stages, status=2).stderr
