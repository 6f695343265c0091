"""What the server answers, against predict.* and by hand."""

import json
import sys

import pytest
from serving import KINDS, SAVED, escaped

HISTORY = [("i1", 5, "2024-03-02"), ("i10", 2, "2024-01-20"), ("i1", 4, ""), ("unheard", 3, "")]
CANDIDATES = ["i3", "zz", "i1", "i7", "i3", "aa", "i5"]


def reading(sluice, name, text, role="interactions"):
    return {"filter": "ingest.table", "path": sluice.write(name, text), "as": role}


def printed(reply):
    """With each score as the server wrote it."""
    assert reply.status == 200, reply.body
    return json.loads(reply.body, parse_float=str, parse_int=str)


def entries(answer):
    return [
        (each["rank"], each["item"], each["score"], str(int(each.get("fallback", 0))))
        for each in answer["items"]
    ]


def written(sluice, name, owner="user", entry="item"):
    found = {}
    for row in sluice.rows(f"{name}.csv"):
        listed = (row["rank"], row[entry], row["score"], row.get("fallback", "0"))
        found.setdefault(row[owner], []).append(listed)
    return found


def predict_in_batch(sluice, loading, similar):
    history = "".join(f"{who},{i},{r},{t}\n" for who in ("new", "u2") for i, r, t in HISTORY)
    candidates = "".join(f"{who},{what}\n" for who in ("u1", "nobody") for what in CANDIDATES)
    asking = {
        "known": {"filter": "predict.top", "from": "fit", "k": 6},
        "supplied": {"filter": "predict.top", "from": {"model": "fit", "history": "past"}},
        "ranked": {"filter": "predict.top", "from": {"model": "fit", "candidates": "offer"}},
    } | ({"alike": {"filter": "predict.similar", "from": "fit"}} if similar else {})
    sluice.run(
        {
            "fit": {"filter": "ingest.model", **loading},
            "past": reading(sluice, "past.csv", "user,item,rating,time\n" + history),
            "offer": reading(sluice, "offer.csv", "user,item\n" + candidates),
            **asking,
            **{f"w{n}": {"filter": "write.table", "from": n, "path": f"{n}.csv"} for n in asking},
        }
    )


@pytest.mark.parametrize("kind", KINDS)
def test_scores_are_those_of_predict_to_the_last_digit(sluice, serve, monkeypatch, kind):
    monkeypatch.setenv("SLUICE_PYTHON", sys.executable)
    program = {"program": SAVED / "program.py"} if kind == "program" else {}
    server = serve(SAVED / f"{kind}.sluice", *(f"--program={each}" for each in program.values()))
    similar = server.get("/v1/model").json["similar"]
    predict_in_batch(sluice, {"path": SAVED / f"{kind}.sluice", **program}, similar)

    known = written(sluice, "known")
    assert {who: entries(printed(server.top(who, k=6))) for who in known} == known
    batch = server.post("/v1/batch", {"requests": [{"user": who, "k": 6} for who in known]})
    assert [entries(each) for each in printed(batch)["results"]] == list(known.values())

    history = [{"item": i, "value": value, "time": time or None} for i, value, time in HISTORY]
    for who, named in (("new", {}), ("u2", {"user": "u2"})):
        reply = server.post("/v1/recommendations", {"history": history, **named})
        assert entries(printed(reply)) == written(sluice, "supplied")[who]
    for who, expected in written(sluice, "ranked").items():
        reply = server.post(f"/v1/users/{who}/ranking", {"candidates": CANDIDATES})
        assert entries(printed(reply)) == expected
    if not similar:
        assert "alike" in server.get("/v1/items/i1/similar").refused(422)
        return
    for what, expected in written(sluice, "alike", "item", "similar").items():
        assert entries(printed(server.get(f"/v1/items/{what}/similar"))) == expected


def test_a_signal_is_chosen_for_one_request_only(sluice, serve):
    log = {"filter": "ingest.sample", "users": 60, "items": 30, "rows": 600}
    sluice.run(
        {
            "log": log,
            "fit": {"filter": "train.user_knn", "from": "log", "neighbors": [2, 20]},
            "top": {"filter": "predict.top", "from": "fit", "signal": "k2"},
            "write": {"filter": "write.table", "from": "top", "path": "top.csv"},
            "save": {"filter": "write.model", "from": "fit"},
        }
    )
    server = serve(sluice.out / "model.sluice")
    assert server.get("/v1/model").json["signals"] == ["k2", "k20"]
    usual = server.top("u1").json
    assert entries(printed(server.top("u1", signal="k2"))) == written(sluice, "top")["u1"]
    assert server.top("u1", signal="k2").json != server.top("u1", signal="k20").json
    assert server.top("u1").json == usual
    assert "k2, k20" in server.top("u1", signal="k3").refused(422)


ODD_IDS = ["a/b", "a%2Fb", "100%", ".", "..", "-", "a b+c", "é?#&=", 'q"\\', "007", "7", "日本"]


def test_ids_are_any_text(sluice, serve):
    rows = [{"user": who, "item": what} for who in ODD_IDS for what in ODD_IDS if who != what]
    lines = "".join(json.dumps(row) + "\n" for row in rows)
    sluice.run(
        {
            "log": reading(sluice, "log.jsonl", lines),
            "fit": {"filter": "train.popular", "from": "log"},
            "save": {"filter": "write.model", "from": "fit"},
        }
    )
    server = serve(sluice.out / "model.sluice")
    for text in ODD_IDS:
        assert server.top(text).items == [text]
        assert server.get("/v1/users/-/recommendations", user=text).items == [text]
        assert server.get(f"/v1/items/{escaped(text)}").json["item"] == text
        assert server.get("/v1/items/-", item=text).json["item"] == text
        assert server.top("nobody", allow=text).items == [text]
    server.get("/v1/items/7%00").refused(404)
    assert "percent" in server.get("/v1/items/100%").refused(400)
    assert "UTF-8" in server.get("/v1/items/%ff").refused(400)
    server.get("/v1/users/-/recommendations", user=["7", "007"]).refused(400)


SHOP = """item,name,colour,price
1,Crème Brûlée,white,4.5
2,Ice cream,white,2
3,Cream,,1
4,Sunscream,red,12
5,ΚΑΦΈΣ,brown,3
6,Чёрный чай,black,3
7,Straße Łódź,red,30
8,東京ﾗｰﾒﾝ,red,9
9,,red,
10,Cream tea,brown,6
"""


@pytest.fixture
def shop(sluice, serve):
    """The lower an item's number, the more users took it."""
    log = "".join(f"u{who},{what}\n" for who in range(1, 11) for what in range(1, who + 1))
    sluice.run(
        {
            "log": reading(sluice, "log.csv", "user,item\n" + log),
            "items": reading(sluice, "items.csv", SHOP, "items") | {"types": {"price": "number"}},
            "fit": {"filter": "train.item_knn", "from": "log"},
            "save": {"filter": "write.model", "from": {"model": "fit", "items": "items"}},
        }
    )
    return serve(sluice.out / "model.sluice")


def test_search_minds_neither_case_nor_accents(shop):
    for text, expected in {
        "cream": ["3", "10", "2", "4"],
        "BRULEE creme": ["1"],
        "καφες": ["5"],
        "ЧЕРНЫЙ": ["6"],
        "strasse lodz": ["7"],
        "ラーメン": ["8"],
        "9": ["9"],
        "2": ["2"],
        "coffee": [],
        "": [str(number) for number in range(1, 11)],
    }.items():
        assert shop.get("/v1/items", q=text).items == expected, text
    assert shop.get("/v1/items", q="cream", where="price > 1.5", deny="10").items == ["2", "4"]
    found = shop.get("/v1/items/3").json
    assert (found["name"], found["attributes"]) == ("Cream", {"colour": None, "price": 1})
    assert "name" not in shop.get("/v1/items/9").json


def test_lists_obey_allow_deny_and_conditions(shop):
    whole = shop.top("u2").items
    assert sorted(whole, key=int) == [str(number) for number in range(3, 11)]

    def only(*wanted):
        return [each for each in whole if int(each) in wanted]

    assert shop.top("u2", allow=["1", "9", "4", "x"]).items == only(4, 9)
    assert shop.top("u2", k=2, deny=whole[:2]).items == whole[2:4]
    assert shop.top("u2", where=["colour in red, brown", "price < 10"]).items == only(5, 8, 10)
    assert shop.post("/v1/users/u2/recommendations", {"allow": []}).items == []
    offer = {"candidates": ["x", "4", "5"], "where": ["colour = red"]}
    assert shop.post("/v1/users/u2/ranking", offer).items == ["4"]
    assert set(shop.get("/v1/items/3/similar", where="colour = white").items) == {"1", "2"}
    first = shop.top("u2", allow="4", attributes="true").json["items"][0]
    assert (first["name"], first["attributes"]["price"]) == ("Sunscream", 12)
    assert "'colour'" in shop.top("u2", where="color = red").refused(422)
    assert "not offered" in shop.top("u2", where="name matches a{999}{999}").refused(422)
    assert "values" in shop.top("u2", where="item in " + "1," * 300 + "1").refused(422)


def test_fallbacks_are_marked_and_counted(shop):
    listed = shop.top("nobody", k=3)
    assert listed.items == ["1", "2", "3"]
    assert all(each["fallback"] for each in listed.json["items"])
    assert not any(each["fallback"] for each in shop.top("u2", k=2).json["items"])
    assert shop.metric("sluice_fallback_items_total") == 3
    assert shop.metric("sluice_listed_items_total") == 5


def test_pages_neither_repeat_nor_skip(shop):
    whole = shop.top("u1").json["items"]
    paged, cursor = [], ""
    while cursor is not None:
        page = shop.top("u1", k=3, cursor=cursor).json
        assert page["items"]
        paged, cursor = paged + page["items"], page["next"]
    assert paged == whole

    first = shop.top("u1", k=3)
    taken = {"events": [{"item": first.items[0]}, {"item": "10"}]}
    assert shop.post("/v1/users/u1/events", taken).status == 201
    rest = [each for each in shop.top("u1").items if each not in first.items]
    assert shop.top("u1", cursor=first.json["next"]).items == rest
    shop.top("u1", cursor="3").refused(422)


def test_a_profile_stands_in_for_a_users_attributes(sluice, serve):
    """People buy the items of their own town, and everyone buys bread."""
    towns = {f"u{who}": ("north", "south")[who % 2] for who in range(120)}
    log = "".join(
        f"{who},{what},2024-{month:02}-{day:02}\n"
        for at, (who, town) in enumerate(towns.items())
        for month in range(1, 6)
        for day, what in ((1, "bread"), (28 + month % 2 * 3, f"{town}{(at // 2 + month) % 4}"))
    )
    people = "".join(f"{who},{town},{len(who)}\n" for who, town in towns.items())
    typed = {"types": {"age": "number"}}
    wiring = {"rows": "windows", "users": "people"}
    sluice.run(
        {
            "log": reading(sluice, "log.csv", "user,item,time\n" + log),
            "people": reading(sluice, "people.csv", "user,town,age\n" + people, "users") | typed,
            "windows": {
                "filter": "clean.windows",
                "from": "log",
                "train": 1,
                "warm_up": 2,
                "scored": 1,
                "final": True,
            },
            "fit": {"filter": "train.stack", "from": wiring},
            "new": reading(sluice, "new.csv", "user,town\nnew,south\n", "users"),
            "top": {"filter": "predict.top", "from": {"model": "fit", "profiles": "new"}, "k": 4},
            "lists": {"filter": "write.table", "from": "top", "path": "top.csv", "rounds": "final"},
            "save": {"filter": "write.model", "from": "fit"},
        }
    )
    server = serve(sluice.out / "model.sluice")
    assert server.get("/v1/model").json["profile"] == {"town": "text", "age": "number"}

    def ask(**fields):
        return server.post("/v1/recommendations", {"k": 4, "deny": ["bread"], **fields})

    assert ask(user="u0", profile={"town": "north", "age": 2}).json == ask(user="u0").json
    assert ask(user="u0", profile={"town": "south"}).json != ask(user="u0").json
    for town in ("north", "south"):
        best = ask(profile={"town": town}).json["items"][0]
        assert best["item"].startswith(town)
        assert not best["fallback"]
    for user, profile in (("new", {"town": "south"}), ("u0", {})):
        batch = [
            (r["item"], float(r["score"])) for r in sluice.rows("top.csv") if r["user"] == user
        ]
        served = ask(user=user, profile=profile, deny=[]).json["items"]
        assert [(it["item"], it["score"]) for it in served] == batch
    assert "'town'" in ask(profile={"twon": "north"}).refused(422)
    assert "a number" in ask(profile={"age": "old"}).refused(422)


def test_what_a_model_cannot_answer_is_said(serve):
    server = serve(SAVED / "ease.sluice")
    assert server.post("/v1/recommendations", {"profile": {"a": 1}}).json["ignored"] == ["profile"]
    assert "give a user" in server.post("/v1/recommendations", {}).refused(422)
    batch = {"requests": [{"user": "u1"}, {"user": "u1", "signal": "x"}]}
    assert server.post("/v1/batch", batch).refused(422).startswith("requests[1]: ")
