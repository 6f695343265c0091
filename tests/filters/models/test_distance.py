"""train.distance, and profiles on their way through predict.top and predict.pairs."""

import numpy as np
import pytest
from modelling import answers, item, lists, predict, scores, source, train, user

PLACES = [
    ("london", 51.5074, -0.1278),
    ("paris", 48.8566, 2.3522),
    ("fiji", -17.7134, 179.9),
    ("samoa", -13.759, -172.1046),
    ("lost", "", 3),
    ("swapped", 127.0, 37.5),
    ("wordy", "north", 3),
]
VISITS = [("ann", "lost"), ("bob", "london"), ("cat", "lost"), ("cat", "unlisted")]
HOMES = [("ann", 51.5074, -0.1278), ("bob", "", ""), ("dan", -17.0, -179.9)]


def points(sluice, name, rows, key, **options):
    return source(sluice, name, rows, f"{key},latitude,longitude", **{"as": f"{key}s"}, **options)


def fitted(sluice, places=PLACES, visits=VISITS, homes=HOMES, **options):
    wiring = {"from": {"rows": "rows", "items": "places", "users": "homes"}}
    return {
        "rows": source(sluice, "rows", visits),
        "places": points(sluice, "places", places, "item"),
        "homes": points(sluice, "homes", homes, "user"),
        "fit": train("distance", **wiring, **options),
    }


def own(rows):
    return lists([row for row in rows if row["fallback"] == "0"])


def haversine(start, ends):
    north, east = np.radians(ends - start).T
    slant = np.cos(np.radians(start[0])) * np.cos(np.radians(ends[:, 0]))
    return (
        2 * 6371.0088 * np.arcsin(np.sqrt(np.sin(north / 2) ** 2 + slant * np.sin(east / 2) ** 2))
    )


def test_homes_visits_and_missing_coordinates(sluice):
    got = answers(sluice, fitted(sluice) | {"top": predict("top")})
    assert own(got["top"]) == {
        "ann": ["london", "paris", "samoa", "fiji"],
        "bob": ["paris", "samoa", "fiji"],  # no home, so from his one visit
        "dan": ["fiji", "samoa", "london", "paris"],  # no visit, and across the date line
    }
    assert scores(got["top"])["ann", "london"] == 0
    assert scores(got["top"])["ann", "paris"] == pytest.approx(-343.6, abs=0.1)
    assert lists(got["top"])["bob"][3:5] == ["lost", "unlisted"]
    assert "items without coordinates: 2" in got["notes"]
    assert "items with impossible coordinates, which count as none: 2" in got["notes"]
    assert "users without coordinates: 2" in got["notes"]


@pytest.mark.parametrize("spread", [0.05, 80])
def test_lists_are_the_nearest_by_the_haversine_formula(sluice, spread):
    spots = np.random.default_rng(0).uniform(-spread, spread, (320, 2)) * [1, 2] + [5, 5]
    spots = spots.astype(np.float32).astype(float)
    places = [(item(at), *spot) for at, spot in enumerate(spots[20:])]
    homes = [(user(at), *spot) for at, spot in enumerate(spots[:20])]
    stages = fitted(sluice, places, [("other", item(0))], homes) | {"top": predict("top", k=7)}
    got = answers(sluice, stages)["top"]
    for who in range(20):
        far = haversine(spots[who], spots[20:])
        expected = {(user(who), item(at)): -far[at] for at in np.argsort(far)[:7]}
        found = scores(row for row in got if row["user"] == user(who))
        assert found == pytest.approx(expected, rel=1e-5)


def test_the_centre_of_visits_lies_on_the_globe(sluice):
    places = [("east", 10, 179), ("west", -10, -179), ("between", 0, 180), ("mean", 0, 0.1)]
    stages = fitted(sluice, places, [("ann", "east"), ("ann", "west")], origin="visits")
    got = answers(sluice, stages | {"top": predict("top", k=1)})["top"]
    assert lists(got) == {"ann": ["between"], "bob": ["east"], "dan": ["west"]}
    assert scores(got)["ann", "between"] == pytest.approx(0, abs=1e-3)


def test_a_profile_answers_a_stranger_and_replaces_only_its_own_user(sluice):
    profiles = [("eve", 48.8566, 2.3522), ("dan", 51.5074, -0.1278), ("fay", 0, 0), ("gil", "?", 1)]
    stages = fitted(sluice) | {
        "profiles": points(sluice, "profiles", profiles, "user"),
        "asked": source(sluice, "asked", [(who, "paris") for who in ("eve", "dan", "ann", "fay")]),
        "top": predict("top", k=2, profiles="profiles"),
        "pairs": predict("pairs", pairs="asked", profiles="profiles"),
    }
    got = answers(sluice, stages)
    assert own(got["top"]) == {
        "ann": ["london", "paris"],
        "bob": ["paris", "samoa"],
        "dan": ["london", "paris"],
        "eve": ["paris", "london"],
    }
    assert {"fay", "gil"} <= lists(got["top"]).keys()
    assert [row["fallback"] for row in got["pairs"]] == ["0", "0", "0", "1"]
    assert scores(got["pairs"][:3]).items() <= scores(got["top"]).items()
    assert scores(got["top"])["dan", "paris"] == scores(got["top"])["ann", "paris"]
    assert "1 row of profiles whose 'latitude' is no number" in got["notes"]


@pytest.mark.parametrize(
    ("header", "rows", "cause"),
    [
        ("user,latitude", [("eve", 1), ("eve", 2)], "two rows for the user 'eve'"),
        ("user,lat,lon", [("eve", 1, 2)], "none of the columns that the model reads: latitude"),
    ],
)
def test_unusable_profiles_are_refused(sluice, header, rows, cause):
    stages = fitted(sluice) | {
        "profiles": source(sluice, "profiles", rows, header, **{"as": "users"}),
        "top": predict("top", profiles="profiles"),
        "save": {"filter": "write.table", "from": "top", "path": "top.csv"},
    }
    assert cause in sluice.run(stages, status=2).stderr


@pytest.mark.parametrize(
    ("places", "cause"),
    [([("lost", "", "")], "no item has a latitude"), (PLACES * 2, "two rows for the item")],
)
def test_unusable_places_are_refused(sluice, places, cause):
    assert cause in sluice.run(fitted(sluice, places), status=2).stderr
