"""A history in the source catalogue of a cross-domain model, over HTTP and on the page."""

import pytest
from browsing import MARKUP, assert_sound, fill_in, photograph
from serving import SAVED

HISTORY = [("s3", 5), ("s7", 1), ("s11", 4), ("i1", 5)]  # the last is a target's id
BODY = [{"item": item, "value": rating} for item, rating in HISTORY]
CANDIDATES = ["i1", "i5", "unheard"]


def reading(sluice, name, header, rows, **options):
    text = "\n".join([header, *(",".join(map(str, row)) for row in rows)])
    return {"filter": "ingest.table", "path": sluice.write(f"{name}.in", text), **options}


def model_stages(sluice, kind):
    """The networks are trained here, so that they have every part that today's models have."""
    if not kind.endswith("tcdr"):
        return {"fit": {"filter": "ingest.model", "path": SAVED / f"{kind}.sluice"}}
    cells = [(u, i, 1 + (u + i) % 5) for u in range(16) for i in range(12) if (u + 1) % (i + 2) < 3]
    own = [(f"u{u}", f"i{i}", rating) for u, i, rating in cells if u < 12]
    other = [(f"u{u}", f"s{i}", rating) for u, i, rating in cells]
    return {
        "own": reading(sluice, "own", "user,item,rating", own),
        "other": reading(sluice, "other", "user,item,rating", other),
        "fit": {"filter": f"train.{kind}", "from": {"rows": "own", "source": "other"}, "epochs": 2},
    }


@pytest.mark.parametrize("kind", ["cross_means", "cross_ridge", "joined", "ktcdr", "ddtcdr"])
def test_answers_are_those_of_predict(sluice, serve, kind):
    told = [(who, *row) for who in ("new", "u5") for row in HISTORY]
    pairs = [("new", item) for item in CANDIDATES]
    wires = {"model": "fit", "source_history": "told"}
    sluice.run(
        model_stages(sluice, kind)
        | {
            "keep": {"filter": "write.model", "from": "fit"},
            "told": reading(sluice, "told", "user,item,rating", told),
            "asked": reading(sluice, "asked", "user,item", pairs),
            "top": {"filter": "predict.top", "from": wires},
            "pairs": {"filter": "predict.pairs", "from": wires | {"pairs": "asked"}},
            "save_top": {"filter": "write.table", "from": "top", "path": "top.csv"},
            "save_pairs": {"filter": "write.table", "from": "pairs", "path": "pairs.csv"},
        }
    )
    server = serve(sluice.out / "model.sluice")
    replies = {
        "new": server.post("/v1/recommendations", {"source_history": BODY}),
        "u5": server.post("/v1/users/u5/recommendations", {"source_history": BODY}),
        "u12": server.top("u12"),  # known only in the source
    }
    for who, reply in replies.items():
        batch = [row for row in sluice.rows("top.csv") if row["user"] == who]
        assert reply.items == [row["item"] for row in batch]
        assert [it["score"] for it in reply.json["items"]] == [float(r["score"]) for r in batch]
        assert not any(it["fallback"] for it in reply.json["items"])

    ranked = server.post("/v1/ranking", {"source_history": BODY, "candidates": CANDIDATES})
    rated = {row["item"]: row.get("prediction") for row in sluice.rows("pairs.csv")}
    expected = {item: rating and float(rating) for item, rating in rated.items()}
    assert {it["item"]: it.get("prediction") for it in ranked.json["items"]} == expected
    assert server.get("/v1/model").json["source"]["items"] == 12


def test_a_model_without_a_source_says_so(serve):
    server = serve(SAVED / "ease.sluice")
    reply = server.post("/v1/recommendations", {"source_history": BODY})
    assert reply.json["ignored"] == ["source_history"]
    assert "without a source" in server.get("/v1/source/items").refused(422)


def test_the_page_takes_likes_in_the_source(sluice, serve, tab):
    names = [("s3", "Moby Dick"), ("s7", MARKUP)]
    sluice.run(
        {
            "fit": {"filter": "ingest.model", "path": SAVED / "cross_means.sluice"},
            "names": reading(sluice, "names", "item,name", names, **{"as": "items"}),
            "save": {"filter": "write.model", "from": {"model": "fit", "source_items": "names"}},
        }
    )
    server = serve(sluice.out / "model.sluice", "--accounts")
    tab.open(server.address)
    tab.await_focus("account-name")
    fill_in(tab, "ana", "correct horse")
    tab.press("Tab", "Tab", "Enter")
    tab.await_focus("search")
    assert len(tab.texts("#recommended .fallback")) == 10

    tab.evaluate("document.getElementById('source-search').focus()")
    tab.write("moby")
    tab.until(lambda: tab.texts("#source-items .title") == ["Moby Dick"])
    tab.press("Tab", "Tab", "Enter")
    tab.until(lambda: not tab.texts("#recommended .fallback"))
    asked = {"source_history": [{"item": "s3", "value": 5}]}
    best = server.post("/v1/recommendations", asked).json["items"][0]
    assert tab.texts("#recommended .title")[0] == best["item"]
    assert tab.texts("#recommended p")[0] == f"Predicted rating {best['prediction']:.1f}"
    photograph(tab, sluice.folder, "source")
    assert_sound(tab, server)
