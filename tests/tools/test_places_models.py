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
    for who in ("quality", "quality_new"):
        assert figures[who]["recall@10"] > 1.5 * figures[f"{who}_popular"]["recall@10"]
        assert figures[who]["coverage@10"] > 3 * figures[f"{who}_popular"]["coverage@10"]


@pytest.mark.parametrize("variant", PAPERS)
def test_each_of_the_papers_networks_is_judged_beside_the_baselines(sluice, variant):
    figures = judged(sluice, f"places-{variant}", "--set", "fit.epochs=1")
    for who in ("quality", "quality_new"):
        assert figures.keys() >= {who, f"{who}_popular", f"{who}_ease"}
        assert figures[who]["coverage@10"] > 3 * figures[f"{who}_popular"]["coverage@10"]
