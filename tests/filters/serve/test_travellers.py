"""A traveller's whole request over HTTP, against predict.top on the same raw rows."""

import numpy as np
import pytest
from serving import around, listed, table

PROFILE = ("gender", "age", "companions")
DETAILS = ("stay", "satisfaction")
# The last two are known to the model; it has never met the gender "?" or the place "unheard".
ASKING = {
    "whole": (("여", 30, 2), [("p3", 60, 5), ("p40", 240, 1), ("unheard", 30, 3)]),
    "gaps": (("?", None, 0), [("p7", None, 4), ("p8", 90, None), ("p7", 30, 2)]),
    "homebody": (("남", 60, 5), []),
    "u1": (("남", 20, 7), [("p9", 30, 2)]),
    "u2": (("여", 50, 1), []),
}
CENTRE, STEP = (35, 127), 1.112  # the places stand in a line to the north, so many km apart


def cells(values):
    return ["" if each is None else each for each in values]


def training(sluice, kind):
    draws = np.random.default_rng(0)
    people = [(f"u{at}", "남여"[at % 2], 20 + at % 5 * 10, at % 4) for at in range(60)]
    visits = [
        (who[0], f"p{place}", 30 * draws.integers(1, 9), draws.integers(1, 6))
        for at, who in enumerate(people)
        for place in {at, *draws.integers(60, size=5)}
    ]
    places = [(f"p{at}", CENTRE[0] + at / 100, CENTRE[1]) for at in range(60)]
    wiring = {"rows": "visits", "users": "people", "items": "places"}
    network = {"values": DETAILS, "weight": "satisfaction", "epochs": 2, "validation": 0}
    stages = {
        "visits": table(sluice, "visits.csv", "user,item,stay,satisfaction", visits),
        "people": table(sluice, "people.csv", "user,gender,age,companions", people, "users"),
        "places": table(sluice, "places.csv", "item,latitude,longitude", places, "items"),
        "gnn": {"filter": "train.gnn", "from": wiring, **network},
        "save": {"filter": "write.model", "from": {"model": kind, "items": "places"}},
    }
    if kind == "gnn":  # the blend's network takes them for categories
        stages["people"]["types"] = {"age": "number", "companions": "number"}
    else:
        stages["ease"] = {"filter": "train.ease", "from": "visits"}
        wiring = {"rows": "visits", "models": ["gnn", "ease"]}
        stages["blend"] = {"filter": "train.blend", "from": wiring}
    return stages


def request(who):
    profile, visits = ASKING[who]
    history = [
        {"item": it, "details": dict(zip(DETAILS, rest, strict=True))} for it, *rest in visits
    ]
    given = dict(zip(PROFILE, profile, strict=True))
    companions = given.pop("companions")
    return {"user": who, "profile": given, "companions": companions, "history": history or None}


@pytest.mark.parametrize("kind", ["gnn", "blend"])
def test_http_equals_batch_prediction(sluice, serve, kind):
    profiles = [(who, *cells(profile)) for who, (profile, _) in ASKING.items()]
    past = [(who, *cells(visit)) for who, (_, visits) in ASKING.items() for visit in visits]
    stages = training(sluice, kind) | {
        "profiles": table(sluice, "profiles.csv", "user,gender,age,companions", profiles, "users"),
        "past": table(sluice, "past.csv", "user,item,stay,satisfaction", past),
    }
    told = {"model": kind, "users": "profiles", "profiles": "profiles", "history": "past"}
    insides = (2, 30, 60)
    for inside in insides:
        far = [(f"p{at}",) for at in range(inside, 61)]
        stages |= {
            f"far{inside}": table(sluice, f"far{inside}.csv", "item", far, "items"),
            f"top{inside}": {"filter": "predict.top", "from": told | {"deny": f"far{inside}"}},
            f"out{inside}": {
                "filter": "write.table",
                "from": f"top{inside}",
                "path": f"{inside}.csv",
            },
        }
    sluice.run(stages)
    server = serve(sluice.out / "model.sluice")

    def ask(fields):
        return server.post("/v1/recommendations", fields)

    for inside in insides:
        for who in ASKING:
            answer = ask(request(who) | around(CENTRE, STEP * (inside - 0.5))).json
            assert "items" in answer, answer
            expected = listed(row for row in sluice.rows(f"{inside}.csv") if row["user"] == who)
            assert listed(answer["items"]) == expected
            assert not all(fallback for *_, fallback in expected)
            assert "ignored" not in answer

    whole = request("whole")
    bare = [{"item": each["item"]} for each in whole["history"]]
    for change in ({"companions": 0}, {"profile": {"gender": "남", "age": 30}}, {"history": bare}):
        assert ask(whole | change).json["items"] != ask(whole).json["items"]
    own = server.top("u2", companions=3).json
    assert own == ask({"user": "u2", "profile": {"companions": 3}}).json != server.top("u2").json

    about = server.get("/v1/model").json
    assert about["details"] == {"stay": "number", "satisfaction": "number"}
    assert sorted(about["choices"]["gender"]) == ["남", "여"]
    for key in (None, "wrong"):
        assert "choices" not in server.get("/v1/model", key=key).json
    for details, cause in [({"stya": 1}, "did you mean 'stay'"), ({"stay": "long"}, "a number")]:
        said = ask({"history": [{"item": "p1"}, {"item": "p2", "details": details}]}).refused(422)
        assert said.startswith("history[1]: details: ")
        assert cause in said
    assert "twice" in ask({"companions": 1, "profile": {"companions": 2}}).refused(422)
    assert "from 0 to 1000" in ask({"companions": -1}).refused(400)


def test_a_value_reaches_a_model_that_reads_ratings_as_a_detail(sluice, serve):
    stages = training(sluice, "gnn")
    stages["visits"]["columns"] = {"rating": "satisfaction"}
    stages["gnn"] |= {"values": "rating", "weight": "rating", "feedback": "binary"}
    stages |= {
        "past": table(sluice, "past.csv", "user,item,rating", [("new", "p1", 1), ("new", "p2", 5)]),
        "top": {
            "filter": "predict.top",
            "from": {"model": "gnn", "users": "past", "history": "past"},
        },
        "out": {"filter": "write.table", "from": "top", "path": "top.csv"},
    }
    sluice.run(stages)
    history = [{"item": "p1", "value": 1}, {"item": "p2", "details": {"rating": 5}}]
    answer = serve(sluice.out / "model.sluice").post("/v1/recommendations", {"history": history})
    assert listed(answer.json["items"]) == listed(sluice.rows("top.csv"))
