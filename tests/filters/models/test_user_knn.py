"""user_knn against its formulas in NumPy."""

import numpy as np
import pytest
from modelling import (
    answers,
    as_matrix,
    item,
    predict,
    random_counts,
    rows_of,
    scores,
    source,
    train,
    user,
)
from streams import frames_in, saved

COUNTED = "user,item,count"


def shares(counts):
    share = np.where(counts > 0, counts / counts.sum(1, keepdims=True), np.nan)
    least, greatest = np.nanmin(share, 1, keepdims=True), np.nanmax(share, 1, keepdims=True)
    with np.errstate(invalid="ignore"):
        scaled = np.where(greatest > least, 1 + 4 * (share - least) / (greatest - least), 3)
    return np.where(counts > 0, scaled, 0)


def similarities(ratings, measure):
    if measure == "jaccard":
        taken = (ratings > 0).astype(float)
        both = taken @ taken.T
        return both / (taken.sum(1) + taken.sum(1)[:, None] - both)
    centred = ratings - ratings.mean(1, keepdims=True) * (measure == "pearson")
    units = centred / np.linalg.norm(centred, axis=1, keepdims=True)
    return units @ units.T


def expected(ratings, measure="cosine", k=None, threshold=0):
    """The scores, NaN where no neighbour has the item; and the users whose neighbours are sure."""
    alike = similarities(ratings, measure)
    np.fill_diagonal(alike, 0)
    order = np.argsort(-alike, kind="stable")
    ranked = np.take_along_axis(alike, order, 1)
    sure = ~(np.abs(alike - threshold) < 1e-6).any(1) if threshold else np.full(len(alike), True)
    if k and measure != "jaccard":
        sure &= (ranked[:, k - 1] - ranked[:, k] > 1e-6) | (ranked[:, k - 1] <= 0)
    if k:
        np.put_along_axis(alike, order[:, k:], 0, 1)
    alike[alike < max(threshold, 1e-9)] = 0
    sums = alike @ ratings
    with np.errstate(invalid="ignore"):
        return np.where(sums > 0, sums / alike.sum(1, keepdims=True), np.nan), sure


def check(rows, ratings, **rules):
    truth, sure = expected(ratings, **rules)
    assert sure.mean() > 0.7
    np.testing.assert_allclose(as_matrix(rows, truth.shape)[sure], truth[sure], rtol=2e-4)


def fitted(sluice, counts, name=user, **options):
    return {
        "rows": source(sluice, "rows", rows_of(counts, name), COUNTED),
        "fit": train("user_knn", **{"feedback": "count", "repeats": True, **options}),
    }


def test_a_worked_example_counts_lines_whatever_their_quantity(sluice):
    lines = "ax ax ax ay ay az bx by cy cy cw dq"
    rows = [(*line, 100 if line in ("az", "by") else 1) for line in lines.split()]
    stages = {
        "rows": source(sluice, "rows", rows, COUNTED),
        "fit": train("user_knn", feedback="rows", ratings="share", repeats=True, neighbors=2),
        "top": predict("top"),
    }
    got = answers(sluice, stages)["top"]
    # a is x 5, y 3, z 1; b is x 3, y 3; c is y 5, w 1.
    b, c = 24 / (35 * 18) ** 0.5, 15 / (35 * 26) ** 0.5
    own = scores([row for row in got if row["user"] == "a" and row["fallback"] == "0"])
    sums = {("a", "x"): 3 * b, ("a", "y"): 3 * b + 5 * c, ("a", "w"): c}
    assert own == pytest.approx({pair: total / (b + c) for pair, total in sums.items()})
    assert {row["fallback"] for row in got if row["user"] == "d"} == {"1"}


@pytest.mark.parametrize("measure", ["cosine", "pearson", "jaccard"])
@pytest.mark.parametrize("shape", [(150, 40, 0.5), (130, 300, 0.03)], ids=["dense", "sparse"])
def test_each_k_is_a_signal_and_a_supplied_history_finds_the_same_others(sluice, measure, shape):
    counts = random_counts(*shape, seed=1)
    stages = fitted(sluice, counts, ratings="share", similarity=measure, neighbors=[7, 3, 7]) | {
        "most": predict("top", k=shape[1]),
        "few": predict("top", k=shape[1]) | {"signal": "k3"},
        "pairs": predict("pairs", pairs="rows") | {"signal": "k3"},
        "again": predict("top", k=shape[1], history="rows"),
    }
    got = answers(sluice, stages, "--threads", 2)
    for name, k in {"most": 7, "few": 3, "again": 7}.items():
        check(got[name], shares(counts), measure=measure, k=k)
    assert scores(got["pairs"]).items() <= scores(got["few"]).items()


@pytest.mark.parametrize("k", [None, 4])
def test_a_threshold_stands_alone_or_with_k(sluice, k):
    counts = random_counts(90, 30, 0.3, seed=2)
    stages = fitted(sluice, counts, threshold=0.5, neighbors=k) | {"top": predict("top", k=30)}
    check(answers(sluice, stages)["top"], np.log2(1 + counts), k=k, threshold=0.5)


def test_many_bands_and_panels_give_the_true_neighbours_on_any_thread_count(sluice):
    counts = random_counts(1100, 520, 0.15, seed=3)
    stages = fitted(sluice, counts, "{:04}".format, neighbors=5) | {
        "save": {"filter": "write.model", "from": "fit"}
    }
    files = []
    for threads in (1, 3):
        sluice.run(stages, "--threads", threads)
        files.append((sluice.out / "model.sluice").read_bytes())
    assert files[0] == files[1]
    frames = frames_in(files[0])
    at = next(at for at, frame in enumerate(frames) if frame.get("name") == "weights/similarities")
    alike = similarities(np.log2(1 + counts), "cosine") - np.eye(len(counts))
    found = np.frombuffer(frames[at + 1]["bytes"], "f4").reshape(-1, 5)
    np.testing.assert_allclose(found, -np.sort(-alike)[:, :5], rtol=1e-5)


def test_a_new_user_has_their_twin_as_a_neighbour(sluice):
    counts = random_counts(20, 15, 0.4, seed=4)
    twin = [("new", what, count) for who, what, count in rows_of(counts) if who == user(5)]
    stages = fitted(sluice, counts, neighbors=1, ratings="share") | {
        "history": source(sluice, "history", twin, COUNTED),
        "top": predict("top", k=15, users="history", history="history"),
    }
    own = [row for row in answers(sluice, stages)["top"] if row["fallback"] == "0"]
    ratings = enumerate(shares(counts)[5])
    assert scores(own) == pytest.approx(
        {("new", item(at)): value for at, value in ratings if value}
    )


def test_an_unknown_signal_is_refused_with_the_known_ones(sluice):
    stages = fitted(sluice, random_counts(5, 5, 0.5, seed=5), neighbors=[3, 20])
    done = sluice.run(stages | {"top": predict("top") | {"signal": "k5"}}, status=2)
    assert "no signal 'k5'; it has k3, k20" in done.stderr


@pytest.mark.parametrize("part", ["neighbors", "counts"])
def test_a_saved_model_with_numbers_out_of_range_is_refused(sluice, part):
    frames = frames_in((sluice.root / "tests/filters/models/saved/user_knn.sluice").read_bytes())
    at = next(at for at, frame in enumerate(frames) if frame.get("name") == f"weights/{part}")
    frames[at + 1]["bytes"] = b"\xff" * len(frames[at + 1]["bytes"])
    stages = {"fit": {"filter": "ingest.model", "path": sluice.write("unsound", saved(frames))}}
    assert f"the part '{part}'" in sluice.run(stages | {"top": predict("top")}, status=2).stderr
