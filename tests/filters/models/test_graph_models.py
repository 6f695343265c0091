"""lightgcn and ngcf, as their users meet them. test_convolutions.c checks their numbers."""

import numpy as np
import pytest
from modelling import answers, item, lists, predict, source, train, user

USERS, ITEMS, TASTES = 120, 60, 3
DRAWS = np.random.default_rng(0)
ROWS = [
    (user(who), item(what), 1 + (who + what) % 4)
    for who in range(USERS)
    for what in range(who % TASTES, ITEMS, TASTES)
    if DRAWS.random() < 0.4
]
EDGES = [(who, what, 1) for who, what, _ in ROWS]
QUICK = {"epochs": 3, "factors": 8}
WIRED = {"from": {"rows": "rows", "graph": "graph"}}

both = pytest.mark.parametrize("model", ["lightgcn", "ngcf"])


def given(sluice, edges):
    reading = {"as": "table", "types": {"weight": "number"}}
    return {"graph": source(sluice, "graph", edges, "user,item,weight", **reading)}


def fit(sluice, stages=None, model="lightgcn", status=0, **options):
    """Gives the notes, and leaves the model in the output folder."""
    whole = {
        "rows": source(sluice, "rows", ROWS, "user,item,count"),
        "fit": train(model, **QUICK | (WIRED if stages else {}) | options),
        "save": {"filter": "write.model", "from": "fit", "path": "model"},
    }
    return sluice.run(whole | (stages or {}), status=status).stderr


def saved(sluice, *arguments, **options):
    fit(sluice, *arguments, **options)
    return (sluice.out / "model").read_bytes()


@both
@pytest.mark.parametrize("feedback", ["binary", "count"])
def test_the_built_graph_changes_no_byte(sluice, model, feedback):
    built = {"graph": {"filter": "graph.bipartite", "from": "rows", "feedback": feedback}}
    plain = saved(sluice, None, model, feedback=feedback)
    assert saved(sluice, built, model, feedback=feedback) == plain


def test_weights_matter_but_not_their_unit(sluice):
    plain = saved(sluice)
    assert saved(sluice, given(sluice, [(who, what, 1024) for who, what, _ in ROWS])) == plain
    assert saved(sluice, given(sluice, ROWS)) != plain


def test_a_cleaner_can_prune_the_graph(sluice):
    stages = {
        "built": {"filter": "graph.bipartite", "from": "rows"},
        "graph": {"filter": "clean.keep", "from": "built", "where": "item_degree < 16"},
    }
    items = [what for _, what, _ in ROWS]
    pruned = sum(items.count(what) >= 16 for what in items)
    assert f"the graph lacks {pruned} of the liked pairs" in fit(sluice, stages)


def test_edges_beyond_the_training_rows_are_reported_and_not_used(sluice):
    strays = [("nobody", item(0), 1), (user(0), "nothing", 1), (user(0), item(1), 1)]
    stages = given(sluice, [*EDGES[1:], *strays, (*EDGES[0][:2], ""), (user(0), item(2), 0)])
    plain = saved(sluice)
    notes = fit(sluice, stages)
    assert (sluice.out / "model").read_bytes() == plain
    assert "skipped 2 rows of the graph whose user or item is not in the training rows" in notes
    assert "skipped 1 row of the graph whose pair is not liked" in notes
    assert "skipped 1 row of the graph with a weight of 0" in notes
    assert "took 1 row of the graph without a weight" in notes
    assert "kept 1 row of the graph whose pair is not liked" in fit(
        sluice, stages, extra_edges=True
    )
    assert (sluice.out / "model").read_bytes() != plain


@pytest.mark.parametrize(
    ("edges", "cause"),
    [
        ([EDGES[0], (*EDGES[1][:2], -1)], "the graph: row 2 has a weight of -1"),
        ([("nobody", "nothing", 1)], "build it from the training rows"),
    ],
)
def test_an_unusable_graph_is_refused(sluice, edges, cause):
    assert cause in fit(sluice, given(sluice, edges), status=2)


def test_ngcf_refuses_vectors_too_wide_to_score(sluice):
    assert "2048 is more than 1024" in fit(sluice, None, "ngcf", status=2, factors=512)


@both
@pytest.mark.parametrize(
    "options", [{"loss": "bpr"}, {"normalization": "mean", "node_dropout": 0.2, "negatives": 10}]
)
def test_other_settings_learn_tastes_too(sluice, model, options):
    stages = {
        "rows": source(sluice, "rows", ROWS, "user,item,count"),
        "fit": train(model, factors=12, epochs=60, **options),
        "top": predict("top", k=3),
    }
    found = lists(answers(sluice, stages)["top"])
    right = [(int(who[1:]) - int(what[1:])) % TASTES == 0 for who in found for what in found[who]]
    assert np.mean(right) > 0.9


@both
def test_the_ready_pipeline(sluice, model):
    log = source(sluice, "log", [row[:2] for row in ROWS], "reader,book")["path"]
    params = [f"data={log}", "user_column=reader", "item_column=book", "fit.factors=8"]
    settings = [word for param in params for word in ("--set", param)]
    sluice("run", sluice.root / "pipelines" / f"{model}.yaml", "--out", sluice.out, *settings)
    assert sluice.record()["stages"]["fit"]["filter"] == f"train.{model}"
    assert sluice.metrics()["quality"]["recall@10"] > 0.5
    assert sluice.rows("recommendations.csv")


@pytest.mark.parametrize(("change", "noted"), [("feedback", False), ("fit.feedback", True)])
def test_counts_reach_the_ready_pipelines_graph_or_it_is_said(sluice, change, noted):
    log = source(sluice, "log", ROWS, "user,item,count")["path"]
    params = [f"data={log}", f"{change}=count", "fit.epochs=1"]
    settings = [word for param in params for word in ("--set", param)]
    said = sluice("run", sluice.root / "pipelines/lightgcn.yaml", "--out", sluice.out, *settings)
    assert "read values as counts" in said.stderr
    assert ("counts play no part" in said.stderr) == noted


def test_each_dropout_of_ngcf_changes_the_model(sluice):
    rates = [{}, {"message_dropout": 0.3}, {"node_dropout": 0.3}]
    found = {saved(sluice, None, "ngcf", **{"message_dropout": 0} | each) for each in rates}
    assert len(found) == len(rates)
