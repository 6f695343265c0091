"""Coordinates, distances and the radius, against NumPy and predict.top."""

import sys

import numpy as np
import pytest
from serving import KINDS, SAVED, around, listed, table

MEAN_RADIUS = 6371.0088


def haversine(point, places):
    (north, east), (norths, easts) = np.radians(point), np.radians(places).T
    across = np.cos(north) * np.cos(norths) * np.sin((easts - east) / 2) ** 2
    return 2 * MEAN_RADIUS * np.arcsin(np.sqrt(np.sin((norths - north) / 2) ** 2 + across))


def save_places(sluice, places):
    """A model of popularity over the items p0, p1 and so on, at these coordinates."""
    rows = [(f"p{at}", *place) for at, place in enumerate(places)]
    log = [("u", row[0]) for row in rows]
    return sluice.run(
        {
            "log": table(sluice, "log.csv", "user,item", log),
            "places": table(sluice, "places.csv", "item,latitude,longitude", rows, "items"),
            "fit": {"filter": "train.popular", "from": "log"},
            "save": {"filter": "write.model", "from": {"model": "fit", "items": "places"}},
        }
    )


def test_a_radius_is_right_everywhere_on_the_globe(sluice, serve):
    draws = np.random.default_rng(1)
    centres = [(37.5, 127), (-17, 180), (-17, -179.99), (90, 0), (89.9, 70), (-89.95, -10), (0, 1)]
    places = np.repeat(centres, 120, axis=0) + draws.normal(size=(840, 2)) * [0.2, 0.3]
    places[:, 1] += (abs(places[:, 0]) > 89) * draws.uniform(0, 360, 840)
    places = np.c_[places[:, 0].clip(-90, 90), (places[:, 1] + 180) % 360 - 180].round(6)
    save_places(sluice, places)
    server = serve(sluice.out / "model.sluice")
    for centre in centres:
        far = haversine(centre, places)
        for radius in (0, 8, 20, 45, 9000, 20016):
            inside = {f"p{at}": far[at] for at in np.flatnonzero(far.round(3) <= radius)}
            for path in ("/v1/users/new/recommendations", "/v1/items"):
                given = server.get(path, k=1000, **around(centre, radius)).json["items"]
                found = {each["item"]: each["distance_km"] for each in given}
                assert found == pytest.approx(inside, abs=0.00051)
    for entry in server.top("new", **around(centres[0])).json["items"]:
        assert [entry["latitude"], entry["longitude"]] == list(places[int(entry["item"][1:])])
        reach = around(centres[0], entry["distance_km"])
        assert entry["item"] in server.top("new", k=1000, **reach).items


def test_missing_and_impossible_coordinates_are_counted_and_are_nowhere(sluice, serve):
    odd = [("", 2), (127, 37.5), (127, 36), (0, 0), ("north", 2)]
    assert "swapped" in save_places(sluice, [(127, 37.5), (127, 36)]).stderr
    said = save_places(sluice, [(48.8566, 2.3522), ('"51,5074"', -0.1278), *odd]).stderr
    assert "items without coordinates: 1" in said
    assert "impossible coordinates, which count as none: 4" in said
    server = serve(sluice.out / "model.sluice")
    assert server.get("/v1/model").json["located"] == 2
    paris = (48.8566, 2.3522)
    everything = server.top("new", **around(paris)).json["items"]
    assert [each.get("distance_km") for each in everything] == [0, 343.557, *[None] * 5]
    assert ["latitude" in each for each in everything] == [True] * 2 + [False] * 5
    assert server.top("new", **around(paris, 40000)).items == ["p0", "p1"]
    assert server.top("new", deny="p0", **around(paris, 400)).items == ["p1"]
    ranking = {"candidates": ["p1", "p2", "unheard"], **around(paris, 400)}
    assert server.post("/v1/users/new/ranking", ranking).items == ["p1"]
    assert server.get("/v1/users/u/history").json["items"][1]["longitude"] == -0.1278

    assert "from -90 to 90" in server.top("new", **around((127, 37))).refused(400)
    assert "radius_km" in server.top("new", **around(paris, -1)).refused(400)
    assert "latitude" in server.top("new", **around(("nan", 1))).refused(400)
    assert "a point needs both" in server.top("new", latitude=1).refused(422)
    assert "a radius needs both" in server.top("new", radius_km=1).refused(422)


def test_a_model_says_what_it_cannot_use(serve):
    server = serve(SAVED / "ease.sluice")
    assert "no coordinates" in server.top("u1", **around((1, 1))).refused(422)
    history = [{"item": "i1"}]
    plain = server.post("/v1/recommendations", {"history": history}).json
    history[0]["details"] = {"stay": 60}
    more = {"history": history, "profile": {"age": 30}, "companions": 2}
    ignored = {"ignored": ["profile", "companions", "details"]}
    assert server.post("/v1/recommendations", more).json == plain | ignored
    assert "ignored" not in plain


@pytest.mark.parametrize("kind", [*KINDS, "train.item_knn", "train.ials"])
def test_a_radius_is_a_deny_list_of_predict_top(sluice, serve, monkeypatch, kind):
    """A small radius is answered by scoring what is inside, and a large one by ranking."""
    monkeypatch.setenv("SLUICE_PYTHON", sys.executable)
    program = {"program": SAVED / "program.py"} if kind == "program" else {}
    flags = [f"--program={each}" for each in program.values()]
    path = SAVED / f"{kind}.sluice"
    if kind.startswith("train."):
        path = sluice.folder / "larger.sluice"
        log = {"filter": "ingest.sample", "users": 100, "items": 300, "rows": 1500}
        save = {"filter": "write.model", "from": "fit", "path": path}
        sluice.run({"log": log, "fit": {"filter": kind, "from": "log"}, "save": save})
    plain = serve(path, *flags)
    items = plain.get("/v1/items", k=1000).items
    plain.stop()
    rows = [(item, 10 + at / 100, 20) for at, item in enumerate(items)]  # 1.112 km apart
    counts = {"few": 1 + len(items) // 32, "many": len(items) // 2}
    stages = {
        "fit": {"filter": "ingest.model", "path": path, **program},
        "places": table(sluice, "places.csv", "item,latitude,longitude", rows, "items"),
        "save": {"filter": "write.model", "from": {"model": "fit", "items": "places"}},
    }
    for name, count in counts.items():
        stages |= {
            f"far_{name}": table(sluice, f"far-{name}.csv", "item", zip(items[count:]), "items"),
            name: {"filter": "predict.top", "from": {"model": "fit", "deny": f"far_{name}"}},
            f"write_{name}": {"filter": "write.table", "from": name, "path": f"{name}.csv"},
        }
    sluice.run(stages)
    server = serve(sluice.out / "model.sluice", *flags)
    for name, count in counts.items():
        expected = {}
        for row in sluice.rows(f"{name}.csv"):
            expected.setdefault(row["user"], []).append(row)
        asked = [{"user": who, **around((10, 20), 1.112 * (count - 0.5))} for who in expected]
        results = server.post("/v1/batch", {"requests": asked}).json["results"]
        assert results
        assert [listed(each["items"]) for each in results] == list(map(listed, expected.values()))
