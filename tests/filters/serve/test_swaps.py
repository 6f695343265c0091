"""New versions under load, and serving at the end of a pipeline."""

import contextlib
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from serving import SAVED
from waiting import wait_until


def publish(sluice, kind):
    sluice.run(
        {
            "fit": {"filter": "ingest.model", "path": SAVED / f"{kind}.sluice"},
            "save": {"filter": "write.model", "from": "fit", "folder": "models"},
        }
    )


def replace(path, content):
    path.with_suffix(".new").write_bytes(content)
    path.with_suffix(".new").rename(path)


def version(server):
    return server.get("/ready").json["version"]


@contextlib.contextmanager
def load_on(server):
    """Keeps clients busy, and gives every distinct reply that they got."""
    replies = set()
    going = True

    def client():
        with contextlib.closing(server.connect()) as kept:
            while going:
                reply = server.top("u1", over=kept)
                replies.add((reply.status, reply.body))

    with ThreadPoolExecutor() as pool:
        clients = [pool.submit(client) for _ in range(3)]
        try:
            yield replies
        finally:
            going = False
        for each in clients:
            each.result()


def test_a_promoted_version_takes_over_under_load(sluice, serve):
    publish(sluice, "ease")
    server = serve("models")
    first = server.top("u1", k=2)
    expected = {server.top("u1").body}
    with load_on(server) as replies:
        publish(sluice, "ials")
        for number in "2121":
            sluice("models", "models", "promote", number, status=None)
            wait_until(lambda number=number: version(server) == number)
            expected.add(body := server.top("u1").body)
            wait_until(lambda body=body: (200, body) in replies)
            rest = [each for each in server.top("u1", k=100).items if each not in first.items]
            assert server.top("u1", k=100, cursor=first.json["next"]).items == rest
    assert len(expected) == 2
    assert replies == {(200, body) for body in expected}
    wait_until(lambda: server.log.count("now serving") >= 4)
    assert server.metric("sluice_swaps_total") == 4


def test_a_damaged_version_is_refused_once_and_the_old_one_serves(sluice, serve):
    publish(sluice, "ease")
    publish(sluice, "ials")
    chooses_second = (sluice.folder / "models/current.json").read_bytes()
    sluice("models", "models", "rollback")
    server = serve("models")
    before = server.top("u1").body
    second = max((sluice.folder / "models").glob("*/model.sluice"))
    second.parent.chmod(0o755)
    sound = second.read_bytes()
    replace(second, sound[:200] + b"?" + sound[201:])
    with load_on(server) as replies:
        wait_until(lambda: replies)
        replace(sluice.folder / "models/current.json", chooses_second)
        wait_until(lambda: "still serving version 1" in server.log)
        replace(sluice.folder / "models/current.json", b"{")
        wait_until(lambda: "current.json" in server.log)
    assert replies == {(200, before)}
    assert server.metric("sluice_refused_versions_total") == 2
    replace(second, sound)
    replace(sluice.folder / "models/current.json", chooses_second)
    wait_until(lambda: version(server) == "2")


def test_memory_stays_flat_over_swaps_and_requests(sluice, serve):
    sluice.run(
        {
            "log": {"filter": "ingest.sample", "users": 20000, "items": 5000, "rows": 500000},
            "fit": {"filter": "train.popular", "from": "log"},
            "save": {"filter": "write.model", "from": "fit"},
        }
    )
    model = sluice.out / "model.sluice"
    server = serve(model, "--threads", 1)
    if "libasan" in Path(f"/proc/{server.process.pid}/maps").read_text():
        pytest.skip("the sanitizer holds on to freed memory, and finds leaks itself")
    batch = {"requests": [{"history": [{"item": "i1"}], "deny": ["i2"]}] * 1000}
    used = []
    for swaps in range(1, 7):
        assert server.post("/v1/batch", batch).status == 200
        replace(model, model.read_bytes())
        wait_until(lambda swaps=swaps: server.metric("sluice_swaps_total") == swaps)
        used.append(server.metric("process_resident_memory_bytes"))
    assert used[-1] - used[1] < model.stat().st_size


def test_a_pipeline_writes_its_results_and_then_serves_the_final_round(sluice, serve):
    stages = {
        "log": {"filter": "ingest.sample", "users": 50, "items": 30, "rows": 700},
        "windows": {"filter": "clean.windows", "from": "log", "train": 2, "final": True},
        "fit": {"filter": "train.item_knn", "from": "windows", "repeats": True},
        "top": {"filter": "predict.top", "from": "fit", "k": 3},
        "write": {"filter": "write.table", "from": "top", "path": "top.csv", "rounds": "final"},
        "http": {"filter": "serve", "from": "fit", "port": 0, "state": "state"},
    }
    for _ in ("afresh", "with the cache"):
        server = serve(None, words=["run", sluice.pipeline(stages), "--out", sluice.out])
        assert "finished in" in server.log
        rows = sluice.rows("top.csv")[:3]
        listed = server.top(rows[0]["user"], k=3).json["items"]
        assert [each["score"] for each in listed] == [float(row["score"]) for row in rows]
        server.stop()
    assert sluice.record()["stages"]["fit"]["cached"]
    twice = stages | {"again": stages["http"] | {"path": "other.sluice"}}
    assert "one server" in sluice.run(twice, status=2).stderr
    assert "one server" in sluice("check", sluice.pipeline(twice), status=2).stderr
    stages["http"]["hosts"] = "https://recs.example"
    assert "is not a name" in sluice("check", sluice.pipeline(stages), status=2).stderr


def test_a_program_that_scores_can_end_its_own_helpers(sluice, serve, monkeypatch):
    monkeypatch.setenv("SLUICE_PYTHON", sys.executable)
    sluice.write(
        "mine.py",
        "import subprocess, numpy, sluice\n"
        "def score(state, queries):\n"
        "    helper = subprocess.Popen(['sleep', '30'])\n"
        "    helper.terminate()\n"
        "    return numpy.full(queries.liked.shape, -helper.wait())\n"
        "sluice.train(lambda data: {}, score)\n",
    )
    stages = {
        "log": {"filter": "ingest.sample", "users": 5, "items": 20, "rows": 30},
        "fit": {"filter": "./mine.py", "from": "log"},
        "http": {"filter": "serve", "from": "fit", "port": 0, "state": "state"},
    }
    server = serve(None, words=["run", sluice.pipeline(stages), "--out", sluice.out])
    assert server.top("u1").json["items"][0]["score"] == signal.SIGTERM
