"""graph_filter against its formula in dense NumPy, on awkward graphs, and on real data."""

import numpy as np
import pytest
from modelling import (
    COUNTED,
    all_scores,
    answers,
    item,
    lists,
    predict,
    random_counts,
    rows_of,
    scores,
    source,
    strengths,
    train,
    user,
)
from streams import frames_in

GF_CF = {"user_discount": 1, "item_discount": 0.5, "sharpening": 0, "low_pass": 0.3}
SHARPENED = {"user_discount": 0.7, "item_discount": 0.2, "sharpening": 0.6, "low_pass": 0.15}
TASTES = 5


def tasteful_counts(users, items):
    """Five tastes, so that the leading five eigenvalues stand well clear of the rest."""
    alike = np.arange(users)[:, None] % TASTES == np.arange(items) % TASTES
    own, stray = (random_counts(users, items, share, seed=1) for share in (0.5, 0.02))
    return np.where(alike, own, stray) + np.eye(users, items, 1, dtype=int)


def relative(sums, pairs):
    return sums / np.exp(np.average(np.log(sums), weights=pairs))


def weights(liked, factors, user_discount, item_discount, sharpening, low_pass):
    users, items = liked.sum(1), liked.sum(0)
    of_user = relative(users, (liked > 0).sum(1)) ** (1 - user_discount) / users
    graph = liked.T @ (liked * of_user[:, None]) / np.sqrt(np.outer(items, items))
    values, vectors = np.linalg.eigh(graph)
    vectors = vectors[:, values > 1e-9][:, ::-1][:, :factors]
    lean = relative(items, (liked > 0).sum(0)) ** (0.5 - item_discount)
    smooth = vectors @ vectors.T * np.sqrt(items / items[:, None])
    return (graph - sharpening * graph @ graph) * lean + low_pass * smooth


def check(sluice, counts, feedback="binary", **options):
    histories = random_counts(3, counts.shape[1], 0.1, seed=2)
    found = all_scores(sluice, counts, histories, "graph_filter", feedback=feedback, **options)
    expected = strengths(np.vstack([counts, histories]), feedback)
    expected = expected @ weights(strengths(counts, feedback), **options)
    np.testing.assert_allclose(np.nan_to_num(found), expected, atol=2e-4 * expected.max())


@pytest.mark.parametrize("shape", [(150, 110), (70, 130)])
@pytest.mark.parametrize(
    ("feedback", "factors", "form"),
    [("binary", TASTES, GF_CF), ("count", TASTES, SHARPENED), ("binary", 0, SHARPENED)],
)
def test_either_stored_form_is_the_formula(sluice, shape, feedback, factors, form):
    check(sluice, tasteful_counts(*shape), feedback, factors=factors, **form)


@pytest.mark.parametrize("copies", [(1, 1), (1, 30), (40, 1), (12, 25)])
def test_factors_beyond_the_rank_are_left_out(sluice, copies):
    pattern = np.array([[1, 1, 0, 0], [0, 1, 1, 1], [1, 0, 0, 1]])
    check(sluice, np.kron(pattern, np.ones(copies, int)), factors=50, **GF_CF)


def test_a_dense_log_keeps_its_weak_factors(sluice):
    """Here the first eigenvalue is hundreds of times the others, which rounding can drown."""
    counts = random_counts(400, 500, 0.5, seed=4)
    save = {"filter": "write.model", "from": "fit", "path": "model"}
    rows = source(sluice, "rows", rows_of(counts), COUNTED)
    sluice.run({"rows": rows, "fit": train("graph_filter", factors=100, **GF_CF), "save": save})
    frames = frames_in((sluice.out / "model").read_bytes())
    at = next(at for at, it in enumerate(frames) if it.get("name") == "weights/vectors")
    liked = strengths(counts, "binary")
    vectors = np.frombuffer(frames[at + 1]["bytes"], "<f4").reshape(500, -1)
    vectors = vectors / np.sqrt(liked.sum(0))[:, None]
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(100), atol=1e-4)
    normalized = liked / np.sqrt(np.outer(liked.sum(1), liked.sum(0)))
    best = np.linalg.svd(normalized, compute_uv=False)[:100] ** 2
    found = np.linalg.svd(normalized @ vectors, compute_uv=False) ** 2
    np.testing.assert_allclose(found, best, rtol=0.05)


def test_islands_take_no_factors_and_are_filled_by_popularity(sluice):
    mainland = tasteful_counts(70, 130)
    lone = [(f"lone{at}", f"rare{at}", 1) for at in range(100)]
    island = [("a", "x", 1), ("b", "x", 1), ("b", "y", 1)]
    stages = {
        "rows": source(sluice, "rows", rows_of(mainland) + lone + island, COUNTED),
        "fit": train("graph_filter", factors=TASTES, **GF_CF),
        "top": predict("top", k=3),
    }
    got = answers(sluice, stages)["top"]
    expected = (mainland > 0) @ weights(strengths(mainland, "binary"), TASTES, **GF_CF)
    for (who, what), score in scores(row for row in got if row["user"][0] == "u").items():
        assert score == pytest.approx(expected[int(who[1:]), int(what[1:])], abs=1e-3)
    assert lists(got)["a"][:2] == ["y", item((mainland > 0).sum(0).argmax())]
    assert [row["fallback"] for row in got if row["user"] in ("a", "lone7")] == list("011111")


@pytest.mark.parametrize("sharpening", [0, 0.6])
def test_a_score_is_the_same_bits_alone_in_a_crowd_and_as_a_pair(sluice, sharpening):
    rows = rows_of(random_counts(100, 700, 0.03, seed=3))
    stages = {
        "rows": source(sluice, "rows", rows, COUNTED),
        "fit": train("graph_filter", feedback="count", factors=20, sharpening=sharpening),
        "asked": source(sluice, "asked", [(user(77), item(what)) for what in range(700)]),
        "crowd": predict("top", k=8),
        "alone": predict("top", k=8, users="asked"),
        "among": predict("top", k=8, candidates="asked"),
    }
    got = answers(sluice, stages)
    assert len(got["alone"]) == 8
    assert got["alone"] == got["among"] == [row for row in got["crowd"] if row["user"] == user(77)]


@pytest.mark.parametrize(
    ("users", "items", "stored"), [(4000, 100, [100, 100]), (1000, 3000, [3000, 20])]
)
def test_only_a_small_catalogue_is_held_as_a_table(sluice, users, items, stored):
    rows = {"filter": "ingest.sample", "users": users, "items": items, "rows": 30_000}
    save = {"filter": "write.model", "from": "fit", "path": "model"}
    sluice.run({"rows": rows, "fit": train("graph_filter"), "save": save})
    frames = frames_in((sluice.out / "model").read_bytes())
    assert [it["shape"] for it in frames if len(it.get("shape", [])) == 2] == [stored]


def test_the_ready_pipeline_takes_column_names_and_an_encoding(sluice):
    rows = [f"고객{who},{what}\n" for who, what in np.argwhere(tasteful_counts(60, 80))]
    log = sluice.write("log.csv", "".join(["손님,item\n", *rows]).encode("cp949"))
    sets = [f"--set={each}" for each in (f"data={log}", "user_column=손님", "encoding=CP949")]
    sluice("run", sluice.root / "pipelines" / "graph_filter.yaml", "--out", "out", *sets)
    assert sluice.record()["stages"]["fit"]["filter"] == "train.graph_filter"
    assert sluice.metrics()["quality"]["recall@10"] > 0.5
    assert sluice.rows("recommendations.csv")[0]["user"] == "고객0"
