"""Errors, limits and slow clients."""

import contextlib
import http.client
import re
import time

import pytest
from serving import SAVED, Reply
from waiting import PATIENCE, wait_until

MODEL = SAVED / "ease.sluice"


@pytest.fixture
def server(serve):
    return serve(MODEL)


def head(server, *more):
    lines = ["POST /v1/recommendations HTTP/1.1", "Host: 127.0.0.1"]
    lines += [f"Authorization: Bearer {server.key}", "Content-Type: application/json", *more]
    return ("\r\n".join(lines) + "\r\n\r\n").encode()


def reply_on(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return Reply(response.status, response.headers, response.read())


def test_errors_are_json_with_the_right_status(server):
    server.get("/v2/items").refused(404)
    server.get("/v1/items/").refused(404)
    assert "'nothing'" in server.get("/v1/items/nothing").refused(404)
    wrong = server.delete("/v1/users/u1/recommendations")
    wrong.refused(405)
    assert wrong.headers["Allow"] == "GET, HEAD, POST"
    server.top("u1", key=None).refused(401)
    server.get("/metrics", key=None).refused(401)
    for header in ({"Content-Type": "text/plain"}, {"Content-Encoding": "gzip"}):
        server.post("/v1/recommendations", {}, headers=header).refused(415)
    charset = {"Content-Type": "Application/JSON; charset=utf-8"}
    assert server.post("/v1/recommendations", {"user": "u1"}, headers=charset).items
    assert server.call("HEAD", "/ready").status == 200

    assert "takes k, cursor" in server.top("u1", limit=3).refused(400)
    assert "twice" in server.top("u1", k=[1, 2]).refused(400)
    assert "body" in server.post("/v1/recommendations", {"user": "u1"}, k=3).refused(400)
    for k in ("0", "1001", "ten", "", "1.5", "9" * 30):
        assert "1 to 1000" in server.top("u1", k=k).refused(400)


def test_a_bad_body_is_refused_with_its_place(server):
    kept = server.connect()
    for body, cause in [
        (b"", "empty"),
        (b"[]", "object"),
        (b'{"user": "u1",\n "k": }', "line 2"),
        (b'{"user": "u1", "user": "u2"}', "duplicate"),
        (b'{"user": "\xff"}', "not JSON"),
        (b"[" * 100000, "nests"),
        ({"user": 17}, "user: expected text; put it in quotes"),
        ({"usr": "u1"}, "unknown field 'usr'; this takes user, history"),
        ({"é" * 39 + "x日": 1}, "unknown field"),
        ({"history": [{"item": "a"}, {"value": 1}]}, "history[1]: item is required"),
        ({"history": [{"item": "a", "time": 1700000000000}]}, "seconds since 1970"),
        ({"history": [{"item": "a", "value": 1e39}]}, "value"),
        ({"user": "u" * 4097}, "limit is 4096"),
        ({"user": "u1", "deny": ["a"] * 50001}, "limit is 50000"),
    ]:
        assert cause in server.post("/v1/recommendations", body, over=kept).refused(400)
    fine = {"user": '"[' * 20, "k": 2.0, "cursor": None, "deny": ["a"] * 50000}
    assert len(server.post("/v1/recommendations", fine, over=kept).items) == 2
    kept.close()


def test_what_is_too_large_is_refused(server):
    largest = b'{"user": "u1"}'.ljust(4 << 20)
    assert server.post("/v1/recommendations", largest).items
    server.post("/v1/recommendations", largest + b" ").refused(413)
    with server.socket() as connection:
        connection.sendall(head(server, f"Content-Length: {10**12}"))
        reply_on(connection).refused(413)
    with server.socket() as connection:
        chunk = b"100000\r\n" + b" " * (1 << 20) + b"\r\n"
        connection.sendall(head(server, "Transfer-Encoding: chunked") + chunk * 5 + b"0\r\n\r\n")
        reply_on(connection).refused(413)
    one = {"user": "u1", "k": 200}
    assert len(server.post("/v1/batch", {"requests": [one] * 1000}).json["results"]) == 1000
    server.post("/v1/batch", {"requests": [one] * 1001}).refused(400)
    server.post("/v1/batch", {"requests": [one | {"k": 201}] * 1000}).refused(413)


def test_a_query_may_hold_thousands_of_parameters(server):
    best, second = server.top("u1", k=2).items
    assert server.top("u1", deny=["a"] * 3000 + [best], k=1).items == [second]
    assert server.top("u1", deny=["a"] * 5000).status == 414


def is_closed(connection):
    connection.setblocking(False)
    try:
        return connection.recv(1) == b""
    except BlockingIOError:
        return False
    except ConnectionError:
        return True


def test_a_client_that_drips_is_cut_off(serve):
    server = serve(MODEL, "--patience", PATIENCE, "--threads", 1)
    starts = [b"GET /", b"GET / HTTP/1.1\r\nX: ", head(server, "Content-Length: 100000")]
    began = time.monotonic()
    drips = [server.socket() for _ in starts]
    for connection, start in zip(drips, starts, strict=True):
        connection.sendall(start)

    def all_cut():
        assert server.top("u1").items
        for connection in drips:
            with contextlib.suppress(OSError):
                connection.send(b"a")
        return all(map(is_closed, drips))

    wait_until(all_cut, PATIENCE + 4, pause=0.1)  # before the default patience runs out
    assert time.monotonic() - began >= PATIENCE
    assert server.metric("sluice_slow_clients_total") >= 3


def test_idlers_cannot_lock_others_out(serve):
    server = serve(MODEL, "--connections", 8)
    idlers = [server.socket() for _ in range(40)]
    wait_until(lambda: sum(map(is_closed, idlers)) == 32)
    assert server.top("u1").items
    assert server.metric("sluice_crowded_out_total") >= 33


def test_sigterm_finishes_open_requests(server):
    body = b'{"user": "u1"}'
    idle = server.connect()
    expected = server.top("u1", over=idle).items
    with server.socket() as connection:
        connection.sendall(head(server, f"Content-Length: {len(body)}", "Expect: 100-continue"))
        assert connection.recv(100).startswith(b"HTTP/1.1 100 ")  # now it is open
        connection.sendall(body[:5])
        server.process.terminate()
        wait_until(lambda: is_closed(idle.sock))
        connection.sendall(body[5:])
        reply = reply_on(connection)
    assert reply.items == expected
    assert reply.headers["Connection"] == "close"
    assert server.process.wait(30) == 0


def test_metrics_and_logs_name_no_user(server):
    server.top("private-person")
    server.top("private-person", k=0)
    server.get("/private-person")
    text = server.get("/metrics").body.decode()
    assert "private-person" not in text + server.log
    assert server.key not in text + server.log
    labels = 'method="GET",route="/v1/users/{user}/recommendations"'
    assert f'sluice_requests_total{{{labels},status="400"}} 1\n' in text
    assert f'sluice_request_seconds_bucket{{{labels},le="+Inf"}} 2\n' in text
    for line in text.splitlines():
        assert re.fullmatch(r"# (HELP|TYPE) \w+ .+|\w+(\{.+\})? [\d.]+", line)


def test_what_cannot_start_says_why(sluice, server):
    assert server.address.startswith("http://127.0.0.1:")
    assert "state/api-key" in server.log
    assert "another port" in sluice("serve", MODEL, "--port", server.port, status=2).stderr
    cut = sluice.write("cut.sluice", MODEL.read_bytes()[:-20])
    (sluice.folder / "empty").mkdir()
    for path in ("missing.sluice", cut.name, "empty"):
        assert path in sluice("serve", path, "--port", 0, status=2).stderr
    sluice.write("results/run.json", "{}")
    assert "write.model" in sluice("serve", "results", "--port", 0, status=2).stderr
    assert not (sluice.folder / "sluice-state").exists()
