"""evaluate.sets, and predict.sets before it."""

import json
from itertools import combinations, permutations
from pathlib import Path

import numpy as np
import pytest

SAVED = Path(__file__).parent.parent / "models" / "saved"
# Scores in the true order, and what scipy.stats.weightedtau gives for them.
SCIPY = [
    ([2, 1, 0], 1),
    ([2, 0, 1], 6 / 11),
    ([1, 2, 0], 2 / 11),
    ([0, 2, 1], -4 / 11),
    ([1, 0, 2], -4 / 11),
    ([0, 1, 2], -1),
    ([1, 0], 1),
    ([3, 1, 4, 0, 2], 0.21350364963503649),
    ([0, 2, 1, 3], -0.7333333333333333),
    ([5, 7, 1, 0, 6, 2, 4, 3], 0.30836618484450296),
]


def tables(lists):
    cells = [(f"u{u}", at, score) for u, each in enumerate(lists) for at, score in enumerate(each)]
    ranked = "".join(f"{user},s{at},{score}\n" for user, at, score in cells)
    return {
        "ranked": {
            "text": "user,set,score\n" + ranked,
            "as": "table",
            "types": {"score": "number"},
        },
        "truth": [{"user": u, "item": "i", "set": f"s{at}", "place": at + 1} for u, at, _ in cells],
    }


def judged(alone, lists):
    return alone("evaluate.sets", tables(lists), ["users"])


def tau_of(order):
    """By the definition. `order` lists the true places, from the one predicted best."""
    total = 0
    for weight in (lambda at: 1 / (1 + at), lambda at: 1 / (1 + order.index(at))):
        pairs = [(weight(a) + weight(b), a < b) for a, b in combinations(order, 2)]
        total += sum(w if agrees else -w for w, agrees in pairs) / sum(w for w, _ in pairs)
    return total / 2


def test_tau_is_scipys(alone):
    found = judged(alone, [scores for scores, _ in SCIPY])
    taus = [tau for _, tau in SCIPY]
    assert [row["weighted_tau"] for row in found["users"]] == pytest.approx(taus, abs=1e-14)
    assert found.metrics["weighted_tau"] == pytest.approx(np.mean(taus))


def test_ties_give_the_mean_over_their_orders(alone):
    draws = np.random.default_rng(0)
    lists = [draws.integers(0, 3, draws.integers(2, 7)).tolist() for _ in range(40)]
    for scores, row in zip(lists, judged(alone, lists)["users"], strict=True):
        best_first = sorted(scores, reverse=True)
        orders = [
            o for o in permutations(range(len(scores))) if [scores[i] for i in o] == best_first
        ]
        assert row["weighted_tau"] == pytest.approx(np.mean([tau_of(o) for o in orders]), abs=1e-13)
        assert row["best_first"] == pytest.approx(np.mean([o[0] == 0 for o in orders]))


def test_a_constant_model_scores_exactly_zero(alone):
    found = judged(alone, [[0.3] * count for count in (2, 3, 7, 500)]).metrics
    assert [found[f"weighted_tau{end}"] for end in ("", "_low", "_high")] == [0, 0, 0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"set": "other"}, "the set 'other' of 'u0': `ranked` has no score"),
        ({"place": 2}, "another set has the same place"),
        ({"set": "s1"}, "its rows in `truth` differ in their place"),
        ({"set": ""}, "row 1 has no set"),
    ],
)
def test_refusals(alone, change, message):
    given = tables([[1, 2, 3]])
    given["truth"][0].update(change)
    assert message in alone("evaluate.sets", given, [], refused=True).notes


def outfits(sluice, order):
    """u0 to u11 are known to the model. `order` rearranges each user's sets."""
    draws = np.random.default_rng(1)
    requests = []
    for user in range(100):
        drawn = draws.permutation(list(combinations(range(8), 3)))[:3]
        sets = [[f"i{item}" for item in each] for each in drawn]
        requests.append({"id": f"u{user}", "text": "x", "ranked": order(sets)})
    path = sluice.write("sets.jsonl", "\n".join(map(json.dumps, requests)))
    stages = {
        "read": {"filter": "ingest.requests", "path": path},
        "folds": {"filter": "clean.split", "from": "read.sets", "by": "user_folds"},
        "fit": {"filter": "ingest.model", "path": SAVED / "ease.sluice"},
        "sets": {"filter": "predict.sets", "from": {"model": "fit", "sets": "folds.test"}},
        "pairs": {"filter": "predict.pairs", "from": {"model": "fit", "pairs": "read.sets"}},
        "quality": {"filter": "evaluate.sets", "from": {"ranked": "sets", "truth": "folds.test"}},
    }
    for name in ("sets", "pairs", "quality"):
        stages[f"save_{name}"] = {"filter": "write.table", "from": name, "path": f"{name}.csv"}
    sluice.run(stages)
    return sluice.rows("sets.csv")


def test_a_set_scores_its_sum_whatever_the_true_order(sluice):
    ranked = outfits(sluice, list)
    pairs = {(row["user"], row["item"]): row for row in sluice.rows("pairs.csv")}
    assert len(ranked) == 300 and {row["fallback"] for row in ranked} >= {"0", "3"}
    for row in ranked:
        members = [pairs[row["user"], item] for item in row["set"].split("+")]
        own = [it for (user, _), it in pairs.items() if user == row["user"]]
        lowest = min([0, *(float(it["score"]) for it in own if it["fallback"] == "0")])
        assert float(row["score"]) == pytest.approx(
            sum(float(it["score"]) + lowest * int(it["fallback"]) for it in members), abs=1e-6
        )
        assert int(row["fallback"]) == sum(int(it["fallback"]) for it in members)
        rivals = [float(other["score"]) for other in ranked if other["user"] == row["user"]]
        assert int(row["rank"]) == 1 + sum(score > float(row["score"]) for score in rivals)
    assert outfits(sluice, lambda sets: sets[::-1]) == ranked


def test_the_interval_pools_the_folds(sluice):
    outfits(sluice, list)
    taus = np.array([float(row["weighted_tau"]) for row in sluice.rows("quality.csv")])
    found = sluice.metrics()["quality"]
    assert len(taus) == 100 and found["weighted_tau"] == pytest.approx(taus.mean())
    reach = 1.96 * taus.std() / 10
    ends = [found["weighted_tau_low"], found["weighted_tau_high"]]
    assert ends == pytest.approx([taus.mean() - reach, taus.mean() + reach], abs=reach / 8)
