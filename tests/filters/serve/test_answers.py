"""One query at a time: its scores against those of a block, and its reasons against NumPy."""

import numpy as np
import pytest
from serving import SAVED

SHAPES = {"many users": (160, 70), "many items": (70, 150)}
PLAIN_GRAPH = {"user_discount": 1, "item_discount": 0.5, "low_pass": 0.3, "factors": 1}


def random_counts(shape):
    draws = np.random.default_rng(4)
    taken = draws.random(shape) < 0.2
    cycle = np.arange(max(shape))
    taken[cycle % shape[0], cycle % shape[1]] = True
    return taken * draws.integers(1, 10, shape)


def fit(sluice, counts, kind, **options):
    lines = [f"u{user},{item},{counts[user, item]}\n" for user, item in np.argwhere(counts)]
    log = sluice.write("log.csv", "user,item,count\n" + "".join(lines))
    stages = {
        "rows": {"filter": "ingest.table", "path": log},
        "fit": {"filter": f"train.{kind}", "from": "rows", "feedback": "count", **options},
        "save": {"filter": "write.model", "from": "fit", "path": "model.sluice"},
        "top": {"filter": "predict.top", "from": "fit", "k": 10},
        "lists": {"filter": "write.table", "from": "top", "path": "top.csv"},
    }
    sluice.run(stages)
    return sluice.out / "model.sluice"


@pytest.mark.parametrize(
    ("shape", "kind", "options"),
    [
        ("many users", "ease", {}),
        ("many items", "ease", {}),
        ("many items", "graph_filter", {"factors": 5}),
        ("many items", "graph_filter", {"factors": 5, "low_pass": 3, "sharpening": 0.6}),
        ("many items", "graph_filter", {"factors": 0, "sharpening": 1}),
        ("many items", "ials", {"factors": 8, "l2": 1}),
        ("many items", "neumf", {"factors": 8, "epochs": 1, "validation": 0}),
    ],
)
def test_a_lone_query_has_the_bits_of_a_block(sluice, serve, shape, kind, options):
    server = serve(fit(sluice, random_counts(SHAPES[shape]), kind, **options))
    expected = {}
    for row in sluice.rows("top.csv"):
        expected.setdefault(row["user"], []).append((row["item"], float(row["score"])))
    for user in list(expected)[::4]:
        candidates = [item for item, _ in expected[user]]
        ranked = server.post("/v1/ranking", {"user": user, "candidates": candidates})
        for reply in (server.top(user), ranked):
            assert [(it["item"], it["score"]) for it in reply.json["items"]] == expected[user]


def reasons(reply):
    assert reply.status == 200, reply.body
    entries = reply.json["items"]
    return {it["item"]: it["because"][0]["item"] if "because" in it else None for it in entries}


def ease(liked):
    inverse = np.linalg.inv(liked.T @ liked + 20 * np.eye(liked.shape[1]))
    return np.eye(len(inverse)) - inverse / np.diag(inverse)


def item_knn(liked):
    sizes = liked**2
    shared = (liked.T * sizes.sum(1) ** -0.7) @ liked * sizes.sum(0) ** -0.4
    np.fill_diagonal(shared, 0)
    return shared / shared.sum(1, keepdims=True)


def graph_filter(liked):
    roots = np.sqrt(liked.sum(0))
    graph = (liked.T / liked.sum(1)) @ liked / np.outer(roots, roots)
    leading = np.linalg.eigh(graph)[1][:, -1]
    return graph + 0.3 * np.outer(leading / roots, leading * roots)


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
@pytest.mark.parametrize(
    ("formula", "options"),
    [(ease, {"l2": 20}), (item_knn, {"neighbors": 200}), (graph_filter, PLAIN_GRAPH)],
)
def test_the_reason_is_the_largest_term_of_the_score(sluice, serve, shape, formula, options):
    counts = random_counts(shape)
    liked = np.log2(1 + counts)
    weights = formula(liked)
    server = serve(fit(sluice, counts, formula.__name__, **options))
    for user in range(5):
        history = [{"item": str(at), "value": int(n)} for at, n in enumerate(counts[user]) if n]
        known = reasons(server.top(f"u{user}", reasons="true"))
        new = reasons(server.post("/v1/recommendations", {"history": history, "reasons": True}))
        assert len(known) == len(new) == 10
        for item, reason in [*known.items(), *new.items()]:
            terms = liked[user] * weights[:, int(item)]
            assert (terms[int(reason)] if reason else 0) == pytest.approx(terms.max(), rel=1e-3)


@pytest.mark.parametrize("name", ["factors", "ials", "als", "bpr", "lightgcn", "dmf", "neumf"])
def test_the_reason_of_a_vector_model_is_the_most_similar_liked_item(serve, name):
    server = serve(SAVED / f"{name}.sluice")
    liked = server.get("/v1/items", k=6).items
    history = [{"item": item, "value": 5} for item in liked]
    asked = {"history": history, "reasons": True}
    reply = server.post("/v1/recommendations", asked)
    for entry, (item, reason) in zip(reply.json["items"], reasons(reply).items(), strict=True):
        alike = server.get(f"/v1/items/{item}/similar", k=1000).json["items"]
        alike = [item, *(it["item"] for it in alike if it["score"] > 0)]
        nearest = next((it for it in alike if it in liked), None)
        assert reason == (None if entry["fallback"] else nearest)
    assert any(reasons(reply).values()) == (name != "factors")  # given vectors suit no newcomer


def test_there_is_no_reason_unasked_for_a_fallback_or_far_down(sluice, serve):
    server = serve(fit(sluice, random_counts((70, 150)), "item_knn", neighbors=200))
    assert not any(reasons(server.top("u0")).values())
    assert not any(reasons(server.top("stranger", reasons="true")).values())
    given = [bool(it) for it in reasons(server.top("u0", k=105, reasons="true")).values()]
    assert given == [True] * 100 + [False] * 5


@pytest.mark.parametrize("name", ["user_knn", "popular", "stack"])
def test_other_models_name_no_other_item(serve, name):
    server = serve(SAVED / f"{name}.sluice")
    liked = server.get("/v1/items", k=3).items
    history = [{"item": item, "value": 5, "time": "2000-01-01"} for item in liked]
    found = reasons(server.post("/v1/recommendations", {"history": history, "reasons": True}))
    assert found == {item: item if name == "stack" and item in liked else None for item in found}
    assert any(found.values()) == (name == "stack")


def test_a_blend_answers_users_histories_and_profiles_as_in_batch(sluice, serve):
    def table(name, header, rows, role):
        text = "\n".join([header, *(",".join(map(str, row)) for row in rows)])
        return {"filter": "ingest.table", "path": sluice.write(name, text), "as": role}

    counts = random_counts((40, 300))
    visits = [(f"u{user}", item) for user, item in np.argwhere(counts[:, :290])]
    places = [(item, 40 + item % 17 / 9, 3 + item / 99) for item in range(300)]
    homes = {"u1": (41, 4), "new": (40.5, 5), "both": (41.5, 3)}
    told = [(user, *home) for user, home in homes.items()]
    stages = {
        "rows": table("rows", "user,item", visits, "interactions"),
        "places": table("places", "item,latitude,longitude", places, "items"),
        "profiles": table("profiles", "user,latitude,longitude", told, "users"),
        "history": table("history", "user,item", [("both", 7), ("u2", 7)], "interactions"),
        "ease": {"filter": "train.ease", "from": "rows"},
        "near": {"filter": "train.distance", "from": {"rows": "rows", "items": "places"}},
        "fit": {"filter": "train.blend", "from": {"rows": "rows", "models": ["near", "ease"]}},
        "save": {"filter": "write.model", "from": "fit"},
        "top": {
            "filter": "predict.top",
            "from": {"model": "fit", "history": "history", "profiles": "profiles"},
        },
        "lists": {"filter": "write.table", "from": "top", "path": "top.csv"},
    }
    sluice.run(stages)
    server = serve(sluice.out / "model.sluice")
    for user in ("u0", "u1", "u2", "new", "both"):
        body = {"user": user, "reasons": True}
        if user in homes:
            body["profile"] = dict(zip(("latitude", "longitude"), homes[user], strict=True))
        if user in ("both", "u2"):
            body["history"] = [{"item": "7"}]
        reply = server.post("/v1/recommendations", body)
        expected = [
            (r["item"], float(r["score"])) for r in sluice.rows("top.csv") if r["user"] == user
        ]
        assert [(it["item"], it["score"]) for it in reply.json["items"]] == expected
        if "history" in body:
            assert set(reasons(reply).values()) - {None} == {"7"}
