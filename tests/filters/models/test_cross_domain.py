"""Models with a source catalogue, against NumPy and against one catalogue joined by hand."""

import numpy as np
import pytest
from crossing import ITEMS, RATED, SOURCE, TARGET, TASTES, fitted, taste_of
from modelling import answers, as_matrix, lists, predict, scores, source, train, user

COLD = [user(who) for who in range(120, 150)]
RENAMED = [(f"n{who}", what, rating) for who, what, rating in SOURCE]


def dense(rows):
    found = np.zeros((150, ITEMS))
    for who, what, rating in rows:
        found[int(who[1:]), int(what[1:])] = rating
    return found


def all_scores(sluice, kind, other=SOURCE, **options):
    stages = fitted(sluice, kind, other=other, repeats=True, **options)
    return as_matrix(answers(sluice, stages | {"top": predict("top", k=99)})["top"], (150, ITEMS))


def blended(sluice):
    stages = fitted(sluice, "cross_ridge")
    members = {"ridge": stages["fit"], "alone": train("popular")}
    members["knn"] = fitted(sluice, "item_knn", feedback="rating")["fit"]
    wiring = {"from": {"rows": "rows", "models": list(members)}, "weights": {"alone": 0.1}}
    return stages | members | {"fit": train("blend", **wiring)}


@pytest.mark.parametrize("kind", ["cross_ridge", "ease", "ials", "user_knn", "blend"])
def test_a_source_history_gives_personal_lists_whether_stored_or_supplied(sluice, kind):
    stages = blended(sluice) if kind == "blend" else fitted(sluice, kind)
    stages |= {
        "told": source(sluice, "told", [*RENAMED, ("nu120", "unheard-of", 5)], RATED),
        "stored": predict("top", k=5),
        "supplied": predict("top", k=5, users="told", source_history="told"),
    }
    got = answers(sluice, stages)
    assert {row["fallback"] for row in got["stored"]} == {"0"}
    stored, supplied = lists(got["stored"]), lists(got["supplied"])
    assert (
        np.mean([taste_of(it) == int(who[1:]) % TASTES for who in COLD for it in stored[who]]) > 0.9
    )
    assert all(stored[who] == supplied[f"n{who}"] for who in COLD)
    assert "overlap: users; 90 users and 0 items are in both" in got["notes"]


@pytest.mark.parametrize("kind", ["cross_ridge", "ease", "blend"])
def test_a_supplied_source_history_replaces_only_the_stored_one(sluice, kind):
    told = [(user(40), what, rating) for who, what, rating in SOURCE if who == user(41)]
    own = [row for row in TARGET if row[0] == user(40)]
    stages = blended(sluice) if kind == "blend" else fitted(sluice, kind)
    stages |= {
        "told": source(sluice, "told", told, RATED),
        "own": source(sluice, "own", own, RATED),
        "stored": predict("top", users="told"),
        "one": predict("top", users="told", source_history="told"),
        "both": predict("top", users="told", source_history="told", history="own"),
    }
    got = answers(sluice, stages)
    assert scores(got["one"]) == pytest.approx(scores(got["both"]), rel=1e-4)
    assert lists(got["one"]) != lists(got["stored"])


@pytest.mark.parametrize("kind", ["ease", "item_knn", "als"])
@pytest.mark.parametrize("shared", [False, True])
def test_joining_is_fitting_on_one_log(sluice, kind, shared):
    mine = {(who, what) for who, what, _ in TARGET}
    other = [(who, what if shared else f"s{what}", rating) for who, what, rating in SOURCE]
    log = TARGET + [row for row in other if row[:2] not in mine]
    stages = fitted(sluice, kind, feedback="rating", shared_items=shared) | {
        "log": source(sluice, "log", log, RATED),
        "whole": train(kind, feedback="rating") | {"from": "log"},
        "deny": source(sluice, "deny", [["i001"], ["i017"]], "item"),
        "joined": predict("top", k=99, users="rows", deny="deny"),
        "plain": predict("pairs", "whole", pairs="joined"),
    }
    got = answers(sluice, stages)
    assert len(got["joined"]) == sum(
        what not in (1, 17) for _, what in np.argwhere(dense(TARGET)[:120] == 0)
    )
    assert scores(got["joined"]) == scores(got["plain"])


def test_cross_ridge_is_its_formula(sluice):
    liked, other = dense(TARGET) > 0, dense(SOURCE) > 0
    counts, fans, other_fans = liked.sum(1, keepdims=True), liked.sum(0), other.sum(0)
    shares, scales = fans / fans.sum(), np.sqrt(fans + 2 * fans.mean())
    axes = np.linalg.svd(liked / np.sqrt(counts + 5) / scales)[2][:3].T
    sums = (liked - counts * shares) / scales @ axes
    spread, turn = np.linalg.eigh((sums / (counts + 5)).T @ sums)
    axes, sums = axes @ turn, sums @ turn
    weights = other_fans**-0.25 / np.sqrt(np.sqrt(other_fans).sum() / other_fans.sum())
    features = other * weights / np.sqrt(other.sum(1, keepdims=True) + 3)
    trust = counts / (counts + 50) * other.any(1, keepdims=True)
    trust /= trust[trust > 0].mean()
    gram, moments = features.T @ (trust * features), features.T @ (trust * sums / counts.clip(1))
    leading = np.linalg.svd(features)[2][:3]
    relieved = np.eye(ITEMS) - 0.7 * leading.T @ leading
    penalties = 0.5 * np.minimum((spread.max() / spread) ** 2, 1e6)
    carried = [
        np.linalg.solve(gram + l2 * relieved, moments[:, at]) for at, l2 in enumerate(penalties)
    ]
    places = (sums + 50 * features @ np.transpose(carried)) / (counts + 50)
    expected = shares + places @ axes.T * scales
    assert all_scores(sluice, "cross_ridge", factors=3, l2=0.5) == pytest.approx(expected, abs=2e-5)


@pytest.mark.parametrize("transfer", [True, False])
def test_cross_means_is_its_formula_on_any_scale(sluice, transfer):
    def parts(ratings):
        rated = ratings > 0
        means = (ratings.sum(0) + 3 * ratings[rated].mean()) / (rated.sum(0) + 3)
        return means, ((ratings - means) * rated).sum(1), rated.sum(1), ratings[rated].std()

    means, totals, counts, deviation = parts(dense(TARGET))
    _, other_totals, other_counts, other_deviation = parts(dense(SOURCE))
    biases = other_totals / (other_counts + 3)
    slope = (biases @ totals + deviation * other_deviation / 2) / (
        counts @ biases**2 + other_deviation**2
    )
    expected = means + ((totals + 3 * transfer * slope * biases) / (counts + 3))[:, None]
    percent = [(who, what, 20 * rating) for who, what, rating in SOURCE]
    assert all_scores(sluice, "cross_means", percent, transfer=transfer) == pytest.approx(
        expected, abs=1e-5
    )


@pytest.mark.parametrize(
    ("other", "shared", "overlap", "personal"),
    [
        (SOURCE, False, "users", True),
        (SOURCE, True, "both", True),
        (RENAMED, True, "items", True),
        (RENAMED, False, "neither", False),
    ],
)
@pytest.mark.parametrize("kind", ["cross_ridge", "ease"])
def test_the_overlap_is_reported(sluice, kind, other, shared, overlap, personal):
    stages = fitted(sluice, kind, other=other, shared_items=shared)
    got = answers(sluice, stages | {"top": predict("top", k=1)})
    assert sluice.record()["stages"]["fit"]["rounds"][""]["facts"]["overlap"] == overlap
    assert ("with nothing in common" in got["notes"]) == (overlap == "neither")
    marks = {row["fallback"] for row in got["top"] if row["user"].lstrip("n") in COLD}
    assert marks == {"0" if personal else "1"}


@pytest.mark.parametrize(("port", "name"), [("rows", "target"), ("source", "source")])
def test_an_empty_domain_is_refused(sluice, port, name):
    stages = fitted(sluice, "cross_ridge")
    wires = stages["fit"]["from"]
    stages["none"] = {"filter": "clean.keep", "from": wires[port], "where": "rating > 9"}
    wires[port] = "none"
    said = sluice.run(stages | {"top": predict("top")}, status=2).stderr
    assert f"the {name} domain (input '{port}'): there are no usable rows" in said


def test_a_source_history_needs_a_source(sluice):
    stages = fitted(sluice, "ease") | {"fit": train("ease")}
    said = sluice.run(stages | {"top": predict("top", source_history="other")}, status=2).stderr
    assert "source_history: this ease model was trained without a source" in said
