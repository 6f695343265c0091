"""The API key, accounts, and the checks on where a request comes from."""

import json
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from serving import SAVED
from waiting import wait_until

EASE = SAVED / "ease.sluice"
PASSWORD = "correct horse"
OPEN_TO_ALL = {"/v1/items", "/v1/model", "/v1/openapi.json", "/health", "/ready", "/v1/accounts"}
OPEN_TO_ALL |= {"/v1/items/{item}", "/v1/items/{item}/similar", "/v1/source/items", "/v1/session"}


def knock(server, path, name, password=PASSWORD, client=None):
    headers = {"X-Forwarded-For": client} if client else {}
    return server.post(path, {"name": name, "password": password}, key=None, headers=headers)


def sign_up(server, name, **rest):
    return knock(server, "/v1/accounts", name, **rest)


def log_in(server, name, *words, **rest):
    return knock(server, "/v1/session", name, *words, **rest)


def closed_calls(server, user):
    for path, methods in server.get("/v1/openapi.json").json["paths"].items():
        for method in methods.keys() - {"parameters"} if path not in OPEN_TO_ALL else []:
            yield method.upper(), path.format(user=user, event="e")


def test_nothing_about_a_user_is_open_to_strangers_or_other_users(serve):
    server = serve(EASE, "--accounts")
    ana, bo = sign_up(server, "ana").json, sign_up(server, "bo").json
    calls = list(closed_calls(server, ana["user"]))
    assert len(calls) >= 13
    for method, path in calls:
        for wrong in (None, "", server.key[:-1], server.key + "0"):
            reply = server.call(method, path, key=wrong)
            reply.refused(401)
            assert reply.headers["WWW-Authenticate"] == "Bearer"
        server.call(method, path, key=bo["token"]).refused(403)
    server.get("/v1/users/-/events", user=ana["user"], key=bo["token"]).refused(403)
    server.get("/v1/users/-/events", user=[bo["user"], ana["user"]], key=bo["token"]).refused(400)
    assert server.top(ana["user"], key=ana["token"]).items


def test_secrets_stay_in_private_files(sluice, serve):
    server = serve(EASE, "--accounts")
    token = sign_up(server, "ana").json["token"]
    files = list(server.state.iterdir())
    assert {each.stat().st_mode & 0o077 for each in [server.state, *files]} == {0}
    stored = b"".join(each.read_bytes() for each in files if each.name != "api-key")
    assert b"$argon2id$" in stored
    for secret in (server.key, token, PASSWORD):
        assert secret.encode() not in stored + server.log.encode()

    again = ["serve", EASE, "--port", 0, "--state", "state"]
    assert "another server" in sluice(*again, status=2).stderr
    key = server.key
    server.stop()
    server = serve(EASE)
    assert server.top("u", key=key).items
    server.get("/v1/session", key=token).refused(401)
    assert "turned off" in sign_up(server, "bo").refused(403)
    log_in(server, "ana").refused(403)
    server.stop()
    (server.state / "api-key").write_text("\n")
    assert "must hold a key" in sluice(*again, status=2).stderr
    (server.state / "api-key").chmod(0o644)
    assert "chmod 600" in sluice(*again, status=2).stderr


def test_an_account_from_start_to_end(serve):
    server = serve(EASE, "--accounts")
    trained, item = "u1", "i3"
    assert server.get(f"/v1/users/{trained}/history").items
    first = sign_up(server, trained).json
    user, token = first["user"], first["token"]
    assert server.get(f"/v1/users/{user}/history", key=token).items == []
    server.top(trained, key=token).refused(403)
    sign_up(server, f" {trained.upper()}").refused(409)
    sign_up(server, "bo", password="short").refused(400)
    sign_up(server, "\u200b").refused(422)

    def record(**event):
        return server.post(f"/v1/users/{user}/events", {"events": [event]}, key=token)

    assert record(item=item).status == 201
    assert "no item" in record(item="made up").refused(422)
    assert "30 days" in record(item=item, time=0).refused(422)

    second = log_in(server, trained).json
    assert server.delete("/v1/session", key=second["token"]).status == 204
    server.top(user, key=second["token"]).refused(401)
    assert server.get("/v1/session", key=token).json["user"] == user

    assert server.delete(f"/v1/users/{user}/account", key=token).status == 204
    with closing(sqlite3.connect(server.state / "serving.db")) as link:
        for table in ("accounts", "tokens", "events"):
            assert link.execute(f"SELECT * FROM {table}").fetchall() == []
    assert sign_up(server, trained).json["user"] != user


@pytest.mark.parametrize(("kind", "limits"), [("ease", "0 to 100"), ("als", "1 to 5")])
def test_a_visitor_cannot_give_a_wild_value(serve, kind, limits):
    server = serve(SAVED / f"{kind}.sluice", "--accounts")
    ana = sign_up(server, "ana").json

    def record(value, key=ana["token"]):
        events = [{"item": "i3"}, {"item": "i4", "value": value}]
        return server.post(f"/v1/users/{ana['user']}/events", {"events": events}, key=key)

    assert record(5).status == record(1e30, server.key).status == 201
    for wild in (-1, 1e30):
        assert limits in record(wild).refused(422)


def test_the_operator_resets_a_password(sluice, serve):
    assert "state folder" in sluice("accounts", ".", status=2).stderr
    assert not (sluice.folder / "serving.db").exists()
    server = serve(EASE, "--accounts")
    bo, ana = sign_up(server, "bo").json, sign_up(server, "ana").json
    events = f"/v1/users/{ana['user']}/events"
    server.post(events, {"events": [{"item": "i3"}]})
    listed = [line.split()[:2] for line in sluice("accounts", "state").stdout.splitlines()[1:]]
    assert listed == [["ana", ana["user"]], ["bo", bo["user"]]]
    assert "needs an account" in sluice("accounts", "state", "reset", status=2).stderr
    assert "no account" in sluice("accounts", "state", "reset", "cy", status=2).stderr

    def log_in_until_refused():
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline and (reply := log_in(server, "ana")).status == 201:
            yield reply.json["token"]

    # A log-in that is under way must not outlive the reset either.
    with ThreadPoolExecutor() as pool:
        tokens = pool.submit(list, log_in_until_refused())
        password = sluice("accounts", "state", "reset", "Ana").stdout.strip()
    for token in [ana["token"], *tokens.result()]:
        server.get(events, key=token).refused(401)
    token = log_in(server, "ana", password).json["token"]
    assert len(server.get(events, key=token).json["events"]) == 1
    assert server.top(bo["user"], key=bo["token"]).items


def test_a_token_expires(serve):
    server = serve(EASE, "--accounts", "--session-hours", 0.2 / 3600)
    ana = sign_up(server, "ana").json
    wait_until(lambda: server.top(ana["user"], key=ana["token"]).status == 401)


def test_wrong_passwords_lock_one_name_and_tell_nothing(serve):
    server = serve(EASE, "--accounts")
    sign_up(server, "ana")
    sign_up(server, "bo")
    bodies, seconds = set(), {"ana": [], "nobody": []}
    for attempt in range(5):
        for name, taken in seconds.items():
            start = time.monotonic()
            reply = log_in(server, name, "wrong", client=f"192.0.2.{attempt}")
            taken.append(time.monotonic() - start)
            bodies.add((reply.status, reply.body))
    assert [status for status, _ in bodies] == [401]
    assert min(seconds["nobody"]) > min(seconds["ana"]) / 5
    for name in ("ANA", "nobody"):
        reply = log_in(server, name)
        reply.refused(429)
        assert 0 < int(reply.headers["Retry-After"]) <= 60
    assert log_in(server, "bo").status == 201


def test_behind_a_proxy_each_client_has_limits_of_its_own(serve):
    server = serve(EASE, "--accounts", "--proxied")
    for attempt in range(6):
        claimed = f"192.0.2.{attempt}, 2001:db8::{attempt}"
        made = sign_up(server, f"n{attempt}", client=claimed)
        tried = log_in(server, "n0", "wrong", client=claimed)
        assert (made.status, tried.status) == ((201, 401) if attempt < 5 else (429, 429))
    assert sign_up(server, "ana", client="192.0.2.1").status == 201
    assert log_in(server, "n0", client="192.0.2.1").status == 201


def test_only_its_own_names_and_pages_are_served(sluice, serve):
    server = serve(EASE, "--accounts", "--hosts", "recs.example")
    own = f"127.0.0.1:{server.port}"
    for status, headers in [
        (200, {"Host": f"localhost:{server.port}"}),
        (200, {"Host": "[::1]:80"}),
        (200, {"Origin": f"http://{own}", "Sec-Fetch-Site": "same-origin"}),
        (200, {"Host": "Recs.example", "Origin": "https://recs.example"}),
        (200, {"Origin": "https://recs.example"}),
        (200, {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}),
        (200, {"Host": "inside:8080", "Authorization": f"Bearer {server.key}"}),
        (403, {"Host": "other.example", "Origin": "http://other.example"}),
        (403, {"Host": "127.0.0.1.other.example"}),
        (403, {"Host": "recs.example.other.example"}),
        (403, {"Origin": "http://127.0.0.1:1"}),
        (403, {"Origin": "https://recs.example:8443"}),
        (403, {"Origin": "null"}),
        (403, {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "script"}),
    ]:
        reply = server.get("/v1/model", key=None, headers=headers)
        assert reply.status == status, headers
        assert not [name for name in reply.headers if name.lower().startswith("access-control")]
    form = json.dumps({"name": "ana", "password": PASSWORD}).encode()
    server.post("/v1/accounts", form, headers={"Content-Type": "text/plain"}).refused(415)


@pytest.mark.parametrize("host", ["https://recs.example", "*"])
def test_a_host_is_a_plain_name(sluice, host):
    assert "is not a name" in sluice("serve", EASE, "--port", 0, "--hosts", host, status=2).stderr
