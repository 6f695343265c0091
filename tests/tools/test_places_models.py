"""pipelines/places*.yaml from the files to the figures, on invented files."""

import pytest
from test_places_data import generate

PAPERS = ["m1", "m2", "ngcf", "advanced-ngcf", "final-classification", "final-regression"]


def judged(sluice, name, *flags):
    assert generate(sluice.root, sluice.folder / "log").returncode == 0
    path = sluice.root / "pipelines" / f"{name}.yaml"
    sluice("run", path, "--set", "data=log", "--out", sluice.out, "--no-cache", *flags)
    return sluice.metrics()


def test_the_network_finds_hidden_visits_of_known_and_new_travellers(sluice):
    figures = judged(sluice, "places")
    assert not list(sluice.out.glob("*.graphml"))
    for who in ("quality", "quality_new"):
        assert figures[who]["recall@10"] > 1.5 * figures[f"{who}_popular"]["recall@10"]
        assert figures[who]["coverage@10"] > 3 * figures[f"{who}_popular"]["coverage@10"]


def test_one_param_changes_both_the_network_and_the_graphs_that_are_shown(sluice):
    figures = judged(sluice, "places", "--set", "profile=[destination]", "--set", "graphml=true")
    assert figures["quality_profile"]["recall@10"] > 2 * figures["quality_new_popular"]["recall@10"]
    assert 'attr.name="destination"' in (sluice.out / "stars.graphml").read_text()


def test_the_model_to_serve_knows_every_place_and_is_not_judged(sluice):
    assert judged(sluice, "places-all", "--set", "fit.epochs=1") == {}
    stages = {
        "fit": {"filter": "ingest.model", "path": sluice.out / "model.sluice"},
        "top": {"filter": "predict.top", "from": "fit", "k": 1000},
        "lists": {"filter": "write.table", "from": "top", "path": "lists.csv"},
    }
    sluice.run(stages)
    assert len({row["item"] for row in sluice.rows("lists.csv")}) == 615


@pytest.mark.parametrize("variant", PAPERS)
def test_each_of_the_papers_networks_is_judged_beside_the_baselines(sluice, variant):
    figures = judged(sluice, f"places-{variant}", "--set", "fit.epochs=1")
    for who in ("quality", "quality_new"):
        assert figures.keys() >= {who, f"{who}_popular", f"{who}_ease"}
        assert figures[who]["coverage@10"] > 3 * figures[f"{who}_popular"]["coverage@10"]
