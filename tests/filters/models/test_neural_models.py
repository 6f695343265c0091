"""dmf and neumf as a user meets them. test_towers.c compares their arithmetic with PyTorch's."""

import numpy as np
import pytest
from modelling import answers, as_matrix, item, lists, predict, scores, source, train, user

USERS, ITEMS, TASTES = 120, 48, 3
RATED = "user,item,rating"
QUICK = {"factors": 16, "hidden": 32, "batch": 64, "epochs": 20, "learning_rate": 0.01, "l2": 0.1}


def ratings():
    """Each user has half of the items of their own taste: even ones with a 5, odd ones with a 3."""
    draws = np.random.default_rng(0)
    pairs = [(who, what) for who in range(USERS) for what in range(who % TASTES, ITEMS, TASTES)]
    return [(user(who), item(at), 5 - at % 2 * 2) for who, at in pairs if draws.random() < 0.5]


ROWS = ratings()


def fitted(sluice, model, rows=ROWS, **options):
    return {"rows": source(sluice, "rows", rows, RATED), "fit": train(model, **QUICK | options)}


def curves(sluice):
    return sluice.record()["stages"]["fit"]["rounds"][""]["curves"]


@pytest.mark.parametrize("form", ["gmf", "mlp"])
def test_each_part_of_neumf_learns_alone(sluice, form):
    stages = {
        "history": source(sluice, "history", [("new", item(what)) for what in (1, 4, 7, 10)]),
        "top": predict("top", k=3, history="history"),
        "like": predict("similar", k=3),
    }
    got = answers(sluice, fitted(sluice, "neumf", form=form, hidden=[32, 16]) | stages)
    tastes = {who: [int(at[1:]) % TASTES for at in it] for who, it in lists(got["top"]).items()}
    assert tastes.pop("new") == [1, 1, 1]
    assert np.mean([np.equal(it, int(who[1:]) % TASTES) for who, it in tastes.items()]) > 0.9
    alike = [(int(row["item"][1:]) - int(row["similar"][1:])) % TASTES for row in got["like"]]
    assert np.mean(np.equal(alike, 0)) > 0.9


def test_dmf_gives_a_new_user_the_scores_of_a_known_one_with_that_history(sluice):
    twin = [("twin", what, rating) for who, what, rating in ROWS if who == user(7)]
    stages = {
        "history": source(sluice, "history", twin, RATED),
        "top": predict("top", history="history"),
    }
    found = scores(answers(sluice, fitted(sluice, "dmf", feedback="rating") | stages)["top"])
    known, new = (
        {at: it for (who, at), it in found.items() if who == n} for n in (user(7), "twin")
    )
    assert len(known) == 10
    assert new == known


@pytest.mark.parametrize(("loss", "ratio"), [("rating", 0.6), ("binary", 1)])
def test_dmf_aims_at_the_share_of_the_top_rating_despite_a_stray(sluice, loss, ratio):
    rows = [*ROWS, ("stray", item(0), 99)]
    options = {"feedback": "rating", "loss": loss, "negatives": 1, "validation": 0, "dropout": 0}
    stages = fitted(sluice, "dmf", rows, **options) | {"pairs": predict("pairs", pairs="rows")}
    cosines = as_matrix(answers(sluice, stages)["pairs"][:-1], (USERS, ITEMS))
    fives, threes = np.nanmean(cosines[:, ::2]), np.nanmean(cosines[:, 1::2])
    assert fives > 0.6
    assert threes / fives == pytest.approx(ratio, abs=0.1)


@pytest.mark.parametrize("model", ["dmf", "neumf"])
def test_training_stops_early_and_goes_on_with_all_pairs(sluice, model):
    everything = [("all", item(what), 5) for what in range(ITEMS)]
    stages = fitted(sluice, model, ROWS + everything, epochs=500, patience=2)
    got = answers(sluice, stages | {"top": predict("top")})
    epochs = [step for step, _ in curves(sluice)["loss"]]
    assert epochs == list(range(1, len(epochs) + 1))
    assert curves(sluice)["validation ndcg@20"][-1][0] < len(epochs) < 200
    assert "held-out pairs too" in got["notes"]
    assert "all" not in lists(got["top"])


@pytest.mark.parametrize("model", ["dmf", "neumf"])
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"hidden": []}, "1 to 8 layers"),
        ({"hidden": [8, 0]}, "at least 1"),
        ({"learning_rate": 1e30}, "learning_rate"),
    ],
)
def test_settings_that_cannot_work_are_refused(sluice, model, options, cause):
    stages = fitted(sluice, model, **options) | {"top": predict("top")}
    stages["save"] = {"filter": "write.table", "from": "top", "path": "top.csv"}
    assert cause in sluice.run(stages, status=2).stderr


@pytest.mark.parametrize("name", ["dmf", "neumf"])
def test_a_ready_pipeline_ranks_the_last_item_among_sampled_ones(sluice, name):
    log = [(who, what, at * 7919 % 1000) for at, (who, what, _) in enumerate(ROWS)]
    path = source(sluice, "log", log, "who,what,when")["path"]
    sets = {"data": path, "user_column": "who", "item_column": "what", "time_column": "when"}
    words = [word for key, value in sets.items() for word in ("--set", f"{key}={value}")]
    sluice("run", sluice.root / f"pipelines/{name}.yaml", *words, "--out", sluice.out)
    assert sluice.metrics()["quality"]["hit@10"] > 0.8
    assert len(sluice.rows("predictions.csv")) == USERS * (ITEMS + 1) - len(ROWS)


def test_dmf_does_not_recommend_what_was_only_disliked(sluice):
    rare = [(user(who), f"rare{who}", 5) for who in range(USERS)]
    stages = fitted(sluice, "dmf", [*ROWS, *rare, (user(0), "bad", 1)], feedback="rating")
    found = scores(answers(sluice, stages | {"top": predict("top", k=1000)})["top"])
    assert {score for (_, what), score in found.items() if what == "bad"} == {0}


@pytest.mark.parametrize(("rate", "noted"), [(1e-9, True), (0.01, False)])
def test_a_model_that_ranks_far_worse_than_popularity_says_so(sluice, rate, noted):
    hits = [(user(who), f"hit{at}", 5) for who in range(USERS) for at in range(who % 2, 12, 2)]
    stages = fitted(sluice, "neumf", ROWS + hits, learning_rate=rate, epochs=5)
    notes = answers(sluice, stages | {"top": predict("top")})["notes"]
    assert ("popularity alone gets" in notes) == noted
