"""Events: their calls, their effect on answers, and the way back into training."""

import random
import re
import shutil
import sqlite3
import threading
from contextlib import closing
from http.client import HTTPException
from pathlib import Path

import pytest
from serving import SAVED, escaped
from waiting import wait_until

EASE = SAVED / "ease.sluice"
STORED = Path(__file__).parent / "saved" / "format-1.db"
SCHEMA = Path(__file__).parents[3] / "filters/state/database.c"
STORED_TOKEN = "96df843e741c81bb36644dd78ba260fb163b09435fce66094683d7cb3159b18e"
ANA = {"name": "ana", "password": "a test's own"}
LATER = 1_700_000_000


def events_of(user):
    return f"/v1/users/{escaped(user)}/events"


def record(server, user, *events, **rest):
    return server.post(events_of(user), {"events": list(events)}, **rest)


def listed(server, user):
    return server.get(events_of(user)).json["events"]


def test_events_are_recorded_listed_and_deleted(serve):
    server = serve(EASE)
    user = "ana/é ?"
    dated = {"item": "b", "value": 2.5, "time": "2020-01-02T03:04:05Z", "id": "first"}
    made = record(server, user, {"item": "a"}, dated, {"item": "a"}, {"item": "c"})
    assert made.status == 201
    record(server, "other", {"item": "a", "id": "first"})
    assert listed(server, user)[0] == dated
    assert sorted(listed(server, user), key=str) == sorted(made.json["events"], key=str)

    assert server.delete(events_of(user) + "/first").status == 204
    server.delete(events_of(user) + "/first").refused(404)
    server.delete(events_of(user), item="").refused(400)
    assert server.delete(events_of(user), item="a").json == {"deleted": 2}
    assert server.delete(events_of(user)).json == {"deleted": 1}
    assert listed(server, user) == []
    assert len(listed(server, "other")) == 1


def test_the_events_of_one_call_keep_their_order(serve):
    server = serve(EASE)
    made = record(server, "u", *({"item": "a", "value": value} for value in range(30, 0, -1)))
    assert listed(server, "u") == made.json["events"]
    assert len({event["time"] for event in made.json["events"]}) == 30  # so the last rating stands


def test_a_deleted_history_or_account_leaves_no_copy(serve):
    server = serve(EASE, "--accounts")
    member = server.post("/v1/accounts", ANA, key=None).json["user"]
    for user, path in [("a guest", events_of("a guest")), (member, f"/v1/users/{member}/account")]:
        record(server, user, {"item": "a"})
        assert server.delete(path).status in (200, 204)
        assert not any(user.encode() in file.read_bytes() for file in server.state.iterdir())


def test_a_retry_is_stored_once_and_a_fault_stores_nothing(serve):
    server = serve(EASE)
    first, again = (record(server, "u", {"item": "a", "id": "x"}) for _ in range(2))
    assert (first.status, again.status, again.json) == (201, 200, first.json)
    for other in ({"item": "b"}, {"item": "a", "value": 1}, {"item": "a", "time": 5}):
        assert "'x' is taken" in record(server, "u", {"item": "c"}, other | {"id": "x"}).refused(
            409
        )
    assert "events[1]" in record(
        server, "u", {"item": "c"}, {"item": "c", "time": "2999-01-01"}
    ).refused(422)
    record(server, "u", {"item": ""}).refused(400)
    server.post("/v1/users/-/events", {"events": [{"item": "a"}]}, user="").refused(422)
    assert listed(server, "u") == first.json["events"]


def test_a_user_has_a_bounded_number_of_events(serve):
    server = serve(EASE)
    for _ in range(10):
        assert record(server, "u", *[{"item": "a"}] * 1000).status == 201
    assert "10,000" in record(server, "u", {"item": "a"}).refused(409)


def test_acknowledged_events_survive_kill_9(serve):
    server = serve(EASE)
    acknowledged = []

    def post_until_cut_off(user):
        try:
            while reply := record(server, user, {"item": "a"}):
                acknowledged.append(reply.json["events"][0]["id"])
        except (OSError, HTTPException):
            return

    writers = [threading.Thread(target=post_until_cut_off, args=[user]) for user in "uv"]
    for writer in writers:
        writer.start()
    wait_until(lambda: len(acknowledged) > 30)
    server.process.kill()
    for writer in writers:
        writer.join()
    server.finish()
    server = serve(EASE)
    assert {event["id"] for user in "uv" for event in listed(server, user)} >= set(acknowledged)


def test_waiting_writes_and_sign_ups_hold_up_no_answer(serve):
    server = serve(EASE, "--threads", 1, "--accounts")
    record(server, "u", {"item": "a"})
    with closing(sqlite3.connect(server.state / "serving.db")) as link:
        link.execute("BEGIN IMMEDIATE")
        writers = [
            threading.Thread(target=record, args=[server, "u", {"item": "b"}]),
            threading.Thread(target=server.post, args=["/v1/accounts", ANA]),
        ]
        for writer in writers:
            writer.start()
        for _ in range(20):
            assert server.top("u").items
        assert all(writer.is_alive() for writer in writers)
    for writer in writers:
        writer.join()
    assert len(listed(server, "u")) == 2


def test_only_users_with_events_cost_a_query(serve):
    server = serve(EASE)
    record(server, "u", {"item": "a"})
    with closing(sqlite3.connect(server.state / "serving.db")) as link:
        link.execute("DROP TABLE events")
    assert server.top("someone else").items
    server.top("u").refused(500)


def write_log(sluice, name, rows, value):
    lines = [f"user,item,{value},time", *(",".join(map(str, row)) for row in rows)]
    return {"filter": "ingest.table", "path": sluice.write(name, "\n".join(lines) + "\n")}


def lists_of(server, users):
    return {
        user: [(each["item"], each["score"]) for each in server.top(user).json["items"]]
        for user in users
    }


def predicted(sluice, model, rows, value):
    """What predict.top answers when each user's whole history is supplied."""
    sluice.run(
        {
            "model": {"filter": "ingest.model", "path": model},
            "rows": write_log(sluice, "history.csv", rows, value),
            "top": {
                "filter": "predict.top",
                "from": {"model": "model", "users": "rows", "history": "rows"},
            },
            "save": {"filter": "write.table", "from": "top", "path": "top.csv"},
        }
    )
    lists = {}
    for row in sluice.rows("top.csv"):
        lists.setdefault(row["user"], []).append((row["item"], float(row["score"])))
    return lists


@pytest.mark.parametrize(
    ("feedback", "value"),
    [("binary", "rating"), ("count", "count"), ("rows", "count"), ("rating", "rating")],
)
def test_an_event_counts_once_before_and_after_training(sluice, serve, feedback, value):
    draw = random.Random(1)
    log = [
        (f"u{user}", f"i{draw.randrange(30)}", draw.randint(1, 5), LATER - draw.randrange(10**6))
        for user in range(40)
        for _ in range(9)
    ]
    users = ["u0", "newcomer"]
    own = [row for row in log if row[0] == "u0"]
    fresh = next(row[1] for row in log if row[1] not in {each[1] for each in own})
    events = [("u0", own[0][1], 1, LATER), ("u0", fresh, 5, LATER - 10**7)]
    events += [("newcomer", "i3", 4, LATER), ("newcomer", "i3", 5, LATER + 1)]

    def train(name, **database):
        sluice.run(
            {
                "log": write_log(sluice, "log.csv", log, value),
                "rows": {"filter": "ingest.sqlite", "from": "log", **database},
                "fit": {"filter": "train.ease", "from": "rows", "l2": 5, "feedback": feedback},
                "save": {"filter": "write.model", "from": "fit"},
            }
        )
        return shutil.copy(sluice.out / "model.sluice", sluice.folder / name)

    before = train("before.sluice")
    server = serve(before)
    untouched = lists_of(server, ["u0", "u1"])
    for user, item, amount, time in events:
        record(server, user, {"item": item, "value": amount, "time": time})
    assert lists_of(server, users) == predicted(sluice, before, own + events, value)
    assert lists_of(server, ["u0"])["u0"] != untouched["u0"]
    assert lists_of(server, ["u1"])["u1"] == untouched["u1"]

    after = train("after.sluice", path=server.state / "serving.db")
    server.stop()
    server = serve(after)
    assert server.get("/v1/model").json["users"] == 41
    assert lists_of(server, users) == predicted(sluice, after, own + events, value)
    assert set(server.get("/v1/users/u0/history").items) == {row[1] for row in own}

    for user in users:
        server.delete(events_of(user))
    server.stop()
    server = serve(after)
    assert lists_of(server, ["u0"]) == predicted(sluice, after, own, value)
    assert all(entry["fallback"] for entry in server.top("newcomer").json["items"])


@pytest.mark.parametrize("kind", ["stack", "als", "neumf"])
def test_an_event_that_the_model_cannot_use_changes_no_score(serve, kind):
    """So the stack's dates and the others' fitted weights are kept."""
    server = serve(SAVED / f"{kind}.sluice")
    user = "u1"
    before = server.top(user).json["items"]
    assert not before[0]["fallback"]
    record(server, user, {"item": "not in the model", "value": 5})
    assert server.top(user).json["items"] == before
    record(server, user, {"item": before[0]["item"], "value": 5})
    assert server.top(user).json["items"] != before


def test_cleaning_keeps_events_apart_from_the_log(sluice, serve):
    server = serve(EASE)
    record(server, "u", {"item": "a", "value": 4}, {"item": "b"})
    log = [("u", "a", 2, LATER), ("u", "a", 1, LATER), ("v", "b", 1, LATER)]
    sluice.run(
        {
            "log": write_log(sluice, "log.csv", log, "count"),
            "rows": {"filter": "ingest.sqlite", "from": "log", "path": server.state / "serving.db"},
            "few": {"filter": "clean.select", "from": "rows", "columns": ["user", "item", "count"]},
            "once": {"filter": "clean.duplicates", "from": "few"},
            "fit": {"filter": "train.ease", "from": "once", "feedback": "count"},
            "save": {"filter": "write.model", "from": "fit"},
        }
    )
    server.stop()
    logged = serve(sluice.out / "model.sluice").get("/v1/users/u/history").json["items"]
    assert logged == [{"item": "a", "value": 3}]


def test_a_stack_learns_from_events_and_counts_them_once(sluice, serve):
    draw = random.Random(1)
    day = 86_400
    log = [
        (f"u{user}", f"i{(user + draw.randrange(6)) % 20}", 1, LATER - draw.randrange(480) * day)
        for user in range(40)
        for _ in range(40)
    ]
    stages = {
        "rows": {"filter": "ingest.sqlite", "from": "lines", "path": "${events}"},
        "windows": {"from": "rows", "scored": 1, "warm_up": 2},
        "save": {"folder": "models"},
    }
    retail = sluice.root / "pipelines" / "retail-next-month.yaml"
    pipeline = sluice.pipeline(stages, extends=retail, params={"events": ""})
    data = write_log(sluice, "log.csv", log, "quantity")["path"]
    users = ["u0", "newcomer"]

    def train(*words):
        sluice("run", pipeline, "--set", f"data={data}", "--out", sluice.out, *words)
        rows = sluice.rows("recommendations.csv")
        return {
            user: [(row["item"], float(row["score"])) for row in rows if row["user"] == user]
            for user in users
        }

    def served():
        return {user: entries[:3] for user, entries in lists_of(server, users).items()}

    written = train()
    server = serve(sluice.folder / "models")
    assert served()["u0"] == written["u0"]
    for user in users:
        events = [{"item": item, "value": 2, "time": LATER + day} for item in ("i1", "i15")]
        record(server, user, *events)
    assert served()["u0"] != written["u0"]

    written = train("--set", "events=state/serving.db")
    wait_until(lambda: server.get("/v1/model").json["version"] == "2")
    assert served() == written
    assert "i15" not in server.get("/v1/users/u0/history").items
    server.delete(events_of("newcomer"))
    assert all(entry["fallback"] for entry in server.top("newcomer").json["items"])


def test_a_model_that_holds_events_is_closed_to_other_accounts(sluice, serve):
    server = serve(EASE)
    stages = {
        "log": write_log(sluice, "log.csv", [("u", "a", 1, LATER), ("v", "b", 1, LATER)], "count"),
        "rows": {"filter": "ingest.sqlite", "from": "log", "path": server.state / "serving.db"},
        "fit": {"filter": "train.popular", "from": "rows"},
        "save": {"filter": "write.model", "from": "fit"},
        "publish": {"filter": "write.model", "from": "fit", "folder": sluice.folder / "models"},
    }
    sluice.run(stages)
    (sluice.out / "model.sluice").chmod(0o644)
    record(server, "u", {"item": "b"})
    sluice.run(stages)
    for folder in (sluice.out, sluice.folder / "models" / "2"):
        assert (folder / "model.sluice").stat().st_mode & 0o007 == 0


def stored_state(sluice):
    (sluice.folder / "state").mkdir()
    return shutil.copy(STORED, sluice.folder / "state" / "serving.db")


def test_the_first_format_still_opens(sluice, serve):
    stored_state(sluice)
    server = serve(EASE, "--accounts")
    session = server.post("/v1/session", ANA, key=None).json
    for token in (session["token"], STORED_TOKEN):
        assert server.get(events_of(session["user"]), key=token).json["events"] == [
            {"id": "one", "item": "x", "value": 4.5, "time": "2024-05-06T07:08:09Z"}
        ]
    server.stop()

    def tables(path):
        with closing(sqlite3.connect(f"file:{path}?immutable=1", uri=True)) as link:
            names = link.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
            return {name for (name,) in names if link.execute(f"SELECT 1 FROM {name}").fetchone()}

    assert tables(STORED) == set(re.findall(r"CREATE TABLE (\w+)", SCHEMA.read_text()))


@pytest.mark.parametrize(
    ("change", "words"),
    [("user_version = 2", "its format is 2"), ("application_id = 7", "not a database that")],
)
def test_another_format_is_refused(sluice, change, words):
    path = stored_state(sluice)
    with closing(sqlite3.connect(path)) as link:
        link.execute(f"PRAGMA {change}")
    assert words in sluice("serve", EASE, "--port", 0, "--state", "state", status=2).stderr
    stages = {
        "rows": {"filter": "ingest.sqlite", "path": path},
        "save": {"filter": "write.table", "from": "rows", "path": "rows.csv"},
    }
    assert words in sluice.run(stages, status=2).stderr


def test_training_sees_each_new_event_despite_the_cache(sluice, serve):
    server = serve(EASE)
    stages = {
        "rows": {"filter": "ingest.sqlite", "path": server.state / "serving.db"},
        "save": {"filter": "write.table", "from": "rows", "path": "rows.csv"},
    }
    for count in range(3):
        sluice.run(stages, cache=True)
        assert len(sluice.rows("rows.csv")) == count
        record(server, "007", {"item": "a", "value": 2, "time": "2020-01-02T03:04:05Z"})
    row = sluice.rows("rows.csv")[0]
    assert (row["user"], row["item"], row["rating"], row["recorded"]) == ("007", "a", "2", "1")
    assert row["time"].startswith("2020-01-02")
