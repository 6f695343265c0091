"""Sets of items for a text or a dialogue, over HTTP and on the page; and slow models."""

import json
import re
from contextlib import ExitStack

import pytest
from browsing import MARKUP, assert_sound, fill_in, photograph
from serving import SAVED
from tiny_encoder import write_encoder
from waiting import stalled

TURNS = [{"speaker": "system", "text": " what colour? "}, "red please"]
SETS = [["g1", "g3"], ["g2", "g0", "g4"], "g5", ["g0", "unheard"]]


def shop(sluice, model="train.cross_encoder", blended=False, tuning=None, **sizes):
    """Trains on 70 garments, of which the even ones are red, and ranks SETS for TURNS."""
    colours = ["red", "blue"]
    items = [{"id": f"g{g}", "text": [f"{colours[g % 2]} coat", f"size {g}"]} for g in range(70)]
    items[0]["text"].append(MARKUP)
    train = [{"id": r, "text": colours[r % 2], "suits": [f"g{r}"]} for r in range(4)]
    test = [{"id": "new", "turns": TURNS, "ranked": SETS}]
    for name, lines in {"items": items, "train": train, "test": test}.items():
        sluice.write(f"{name}.jsonl", "\n".join(map(json.dumps, lines)))
    fit = {"filter": model, "from": {"rows": "examples", "users": "lessons", "items": "items"}}
    if model == "train.cross_encoder":
        write_encoder(sluice.folder / "encoder", colours, deviation=0.1, **sizes)
        fit |= {"encoder": "encoder", "epochs": 1, "validation": 0} | (tuning or {})
    stages = {"fit": fit}
    if blended:
        blend = {"filter": "train.blend", "from": {"rows": "examples", "models": "member"}}
        stages = {"member": fit, "fit": blend | {"scale": "none"}}
    params = {name: f"{name}.jsonl" for name in ("items", "train", "test")}
    base = sluice.root / "pipelines" / "requests.yaml"
    sluice("run", sluice.pipeline(stages, extends=base, params=params), "--out", sluice.out)
    return sluice.out / "model.sluice"


@pytest.mark.parametrize("blended", [False, True])
def test_answers_are_those_of_predict_sets_and_bounded(sluice, serve, blended):
    server = serve(shop(sluice, blended=blended))
    batch = [
        (int(row["rank"]), row["set"], float(row["score"]), int(row["fallback"]))
        for row in sluice.rows("ranking.csv")
    ]
    assert sum(row[3] for row in batch) == 1
    for path, asked in [
        ("/v1/sets", {"turns": TURNS}),
        ("/v1/users/0/sets", {"text": "what colour?\nred please"}),
    ]:
        found = server.post(path, asked | {"sets": SETS}).json["sets"]
        names = ["+".join(sorted(entry["item"] for entry in it["items"])) for it in found]
        listed = zip(found, names, strict=True)
        assert [(it["rank"], name, it["score"], it["fallback"]) for it, name in listed] == batch
        assert {it["set"]: name for it, name in zip(found, names, strict=True)}[2] == "g5"

    assert server.get("/v1/items", q="blue 69").items == ["g69"]
    assert server.get("/v1/model").json["most_scores"] == 64
    ids, red = [f"g{g}" for g in range(65)], {"profile": {"text": "red"}}
    assert server.post("/v1/sets", red | {"sets": [ids[:64], ids[:9]]}).status == 200
    for path, body in [
        ("/v1/sets", red | {"sets": ids}),
        ("/v1/ranking", red | {"candidates": ids}),
        ("/v1/batch", {"requests": [red | {"candidates": ids[:13]}] * 5}),
    ]:
        assert "asks for 65 scores" in server.post(path, body).refused(413)
    long = {"turns": ["x" * 10000] * 2, "sets": SETS}
    assert "the limit is 20000" in server.post("/v1/sets", long).refused(422)


def test_an_unknown_item_is_worth_less_than_a_bad_one(sluice, serve):
    server = serve(shop(sluice, tuning={"epochs": 60, "learning_rate": 0.003}))
    sets = [["g0", "unheard"], *(["g0", f"g{g}"] for g in range(1, 20))]
    found = server.post("/v1/sets", {"text": "red", "sets": sets}).json["sets"]
    scored = [entry["score"] for it in found for entry in it["items"] if not entry["fallback"]]
    assert min(scored) < -1  # and so below the plain score of a fallback
    assert (found[-1]["set"], found[-1]["rank"]) == (0, len(sets))
    for it in found:
        assert it["score"] == pytest.approx(sum(entry["score"] for entry in it["items"]), abs=1e-5)


def test_a_training_request_is_used_but_never_shown(sluice, serve):
    server = serve(shop(sluice, "train.word_match"))
    by_id = server.post("/v1/users/0/sets", {"sets": SETS}).json
    assert by_id == server.post("/v1/sets", {"text": "red", "sets": SETS}).json
    for shown in (by_id, server.get("/v1/model").json):
        assert not re.search(r"\bred\b", json.dumps(shown))


def test_any_model_ranks_sets_and_faults_are_named(serve):
    server = serve(SAVED / "ease.sluice")
    body = {"user": "u1", "text": "x", "sets": [["i2", "i1", "i2"], ["i1", "i2"]]}
    reply = server.post("/v1/sets", body).json
    assert reply["ignored"] == ["text"]
    assert [(it["rank"], it["set"]) for it in reply["sets"]] == [(1, 0), (1, 1)]
    for change, status, message in [
        ({"sets": []}, 400, "sets: must not be empty"),
        ({"sets": ["i1", []]}, 400, "sets[1]: must not be empty"),
        ({"sets": [[7]]}, 400, "sets[0]: expected text"),
        ({"sets": [["i1"] * 50001]}, 413, "the sets name 50,001 items"),
        ({"turns": ["y"]}, 422, "not both"),
        ({"text": None, "turns": [{"speaker": "user"}]}, 422, "turn 1: a turn is a string"),
        ({"text": " "}, 422, "has no text"),
        ({"text": None, "user": None}, 422, "give text, turns"),
    ]:
        assert message in server.post("/v1/sets", body | change).refused(status)
    assert server.post("/v1/sets", body, key=None).status == 401


def test_slow_requests_hold_up_nothing_else_and_queue_only_so_far(sluice, serve):
    server = serve(shop(sluice, positions=512, hidden=64), "--threads", 1)
    body = json.dumps({"text": "red " * 500, "sets": [f"g{g}" for g in range(64)]})
    head = f"HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {server.key}\r\n"
    talk = f"POST /v1/sets {head}Content-Type: application/json\r\n"
    talk += f"Content-Length: {len(body)}\r\n\r\n{body}"
    talk += f"GET /health {head}\r\nGET /v1/items {head}\r\n"
    talk += f"GET /metrics {head}Connection: close\r\n\r\n"
    with ExitStack() as stack:
        # All is on the wire at once, so the order of the answers is the server's doing alone.
        with stalled([server.process.pid]):
            clients = [stack.enter_context(server.socket()) for _ in range(14)]
            for each in clients:
                each.sendall(talk.encode())
        heard = [stack.enter_context(each.makefile()).read() for each in clients]
    statuses = [" ".join(re.findall(r"HTTP/1.1 (\d+)", each)) for each in heard]
    assert set(statuses) == {"200 200 200 200", "503 200 200 200"}
    ranked = re.compile(r'route="/v1/sets",status="200"} (\d+)')
    counts = [sum(map(int, ranked.findall(each))) for each in heard]
    assert max(counts) == statuses.count("200 200 200 200")
    assert counts[statuses.index("503 200 200 200")] <= max(counts) - 4


@pytest.mark.parametrize("accounts", [False, True])
def test_the_page_ranks_candidates_for_a_request(sluice, serve, tab, accounts):
    server = serve(shop(sluice, "train.word_match"), *["--accounts"] * accounts)
    tab.open(server.address)
    tab.await_focus("account-name" if accounts else "key")
    fill_in(tab, *(["ana", "correct horse"] if accounts else [server.key]))
    tab.press(*["Tab", "Tab"] * accounts, "Enter")
    tab.await_focus("request-text")
    tab.write("red")
    tab.press("Tab", "Enter")
    tab.until(lambda: tab.texts("#candidates .rank")[:1] == ["1"])
    assert [each[:3] for each in tab.texts("#candidates .brief")] == ["red"] * 4 + ["blu"] * 4

    tab.click(*tab.middle("#clear"))
    for row, target in [(2, ""), (1, ""), (3, "1")]:
        tab.evaluate(f"document.getElementById('add-to').value = '{target}'")
        tab.evaluate(f"document.querySelector('#pickable li:nth-child({row}) button').click()")
    assert tab.texts("#candidates .rank") == ["?", "?"]
    tab.evaluate("document.querySelector('#request button').click()")
    tab.until(lambda: tab.texts("#candidates .rank") == ["1", "2"])
    assert tab.texts("#candidates .title") == ["g0", "g2", "g1"]
    assert MARKUP in tab.texts("#candidates .brief")[0]
    if accounts:
        photograph(tab, sluice.folder, "asking")
    assert_sound(tab, server)
