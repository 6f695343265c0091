"""pipelines/restaurants.yaml, on invented files in the real layout and on the real ones."""

import csv

import numpy as np
import pytest


def run(sluice, *sets, seed=1):
    flags = [word for each in sets for word in ("--set", each)]
    pipeline = sluice.root / "pipelines/restaurants.yaml"
    sluice("run", pipeline, *flags, "--seed", seed, "--out", sluice.out, "--threads", 1)
    return {stage: figures["recall@10"] for stage, figures in sluice.metrics().items()}


def recall(lists, truth):
    listed = {(row["user"], row["item"]) for row in lists}
    users = {user for user, _ in truth}
    return np.mean([np.mean([pair in listed for pair in truth if pair[0] == u]) for u in users])


def write(sluice, name, header, rows):
    lines = [header, *(",".join(map(str, row)) for row in rows)]
    return sluice.write(name, "\r\n".join(lines) + "\r\n")


def test_given_visits_replace_the_folds_and_a_rating_of_0_counts(sluice):
    """Five towns of ten restaurants. U0 has a home and no training visit, and U1 no home."""
    draws = np.random.default_rng(0)
    places = [(100 + at, 20 + at % 5, -100 + at / 999, f"Café {at}", "?", "?") for at in range(50)]
    homes = [(f"U{who}", "?" if who == 1 else 20 + who % 5, -100) for who in range(30)]
    visits = [
        (f"U{who}", str(100 + who % 5 + 5 * at), 0)
        for who in range(30)
        for at in draws.permutation(10)[:4]
    ]
    test = visits[:3] + visits[3::4]
    write(sluice, "uci/geoplaces2.csv", "placeID,latitude,longitude,name,price,alcohol", places)
    write(sluice, "uci/userprofile.csv", "userID,latitude,longitude", homes)
    write(sluice, "test.csv", "userID,placeID,rating", test)
    write(sluice, "train.csv", "userID,placeID,rating", [v for v in visits if v not in test])
    figures = run(sluice, "data=uci", "train=train.csv", "test=test.csv")
    lists = sluice.rows("recommendations.csv")
    assert figures["quality"] == recall(lists, [row[:2] for row in test]) == 1
    assert {row["fallback"] for row in lists} == {"0"}
    assert (sluice.out / "model.sluice").exists()


def test_the_real_visits(sluice, data):
    folder = data / "uci-restaurant"
    if not folder.is_dir():
        pytest.skip("SLUICE_DATA lacks uci-restaurant")
    figures = run(sluice, f"data={folder}")
    assert figures["quality"] > 0.68
    assert figures["quality_gnn"] > 0.62

    with (folder / "rating_final.csv").open() as file:
        truth = [(row["userID"], row["placeID"]) for row in csv.DictReader(file)][::5]
    write(sluice, "test.csv", "user,item", truth)
    figures = run(sluice, f"data={folder}", "test=test.csv")
    assert abs(figures["quality"] - recall(sluice.rows("recommendations.csv"), truth)) < 1e-9
    assert figures["quality"] > 0.62
