"""The stated limits, each tried at its figure and one beyond, and inputs made to be slow.

`make test-robustness` runs this. Whatever reads a file gets 1.5 GB and 5 s of processor time.
"""

import gzip
import json
import os
import shutil
import struct
import subprocess
import sys

import pytest
from filters.serve.serving import SAVED, Server
from filters.streams import frames_in, saved

MIB = 1 << 20
CAPS = ["prlimit", f"--as={1536 * MIB}", "--cpu=5"]
SAMPLE = "stages: {log: {filter: ingest.sample}}\n"


def capped(sluice, *words):
    return subprocess.run(
        [*CAPS, sluice.binary, *map(str, words)],
        cwd=sluice.folder,
        env=os.environ | {"SLUICE_PYTHON": sys.executable},
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )


def check(sluice, text):
    return "check", sluice.write("input.yaml", text).name


def read(sluice, content, name="ingest.table", **options):
    """A stage by hand, whose output goes nowhere."""
    path = sluice.write("input", content).name
    return "stage", name, "--options", sluice.write("o.json", json.dumps({"path": path, **options}))


def repeated(form, count, between=","):
    return between.join(form.format(at) for at in range(count))


def chain_of_bases(sluice, count):
    for at in range(count):
        sluice.write(f"{at}.yaml", f"extends: {at - 1}.yaml" if at else SAMPLE)
    return check(sluice, f"extends: {count - 1}.yaml")


def chain_of_params(sluice, count):
    links = "".join(f"  p{at + 1}: ${{p{at}}}\n" for at in range(count - 1))
    return check(sluice, f"{SAMPLE}name: ${{p{count - 1}}}\nparams:\n  p0: x\n{links}")


def sweep_of(sluice, points):
    stages = {
        "log": {"filter": "ingest.sample"},
        "split": {"filter": "clean.split", "from": "log"},
        "fit": {"filter": "train.item_knn", "from": "split.train"},
        "top": {"filter": "predict.top", "from": {"model": "fit", "users": "split.test"}},
        "quality": {"filter": "evaluate.ranking", "from": {"ranked": "top", "truth": "split.test"}},
    }
    space = {"fit.neighbors": list(range(1, points + 1))}
    return check(sluice, json.dumps({"stages": stages, "sweep": {"space": space}}))


def row_of(sluice, size):
    """A second row of so many bytes with its line end, in cells of at most 1 MiB."""
    row = ",".join(["x" * (MIB - 1)] * 15 + ["x" * (size - 15 * MIB - 1)])
    return read(sluice, f"user,item,{repeated('c{}', 14)}\n{row}\n" + ("a," * 15 + "a\n") * 999)


def stream_of(sluice, kind, *frames):
    opening = [
        {"frame": "hello", "protocol": 1, "type": kind},
        {"frame": "round", "key": "", "role": "scored"},
    ]
    content = saved([*opening, *frames, {"frame": "close"}])
    return read(sluice, content, "ingest.model" if kind == "model" else "ingest.stream")


def columns(count=1, **more):
    listed = [{"name": f"c{at}", "type": "text"} for at in range(count)]
    return {"frame": "columns", "columns": listed, **more}


def word_of(sluice, size):
    word = {"frame": "words", "column": 0, "lengths": struct.pack("<i", size), "text": bytes(size)}
    return stream_of(sluice, "table", columns(), word)


def frame_of(sluice, size):
    around = len(saved([columns(padding=bytes(MIB))])) - len(saved([])) - MIB - 4 - 4
    return stream_of(sluice, "table", columns(padding=bytes(size - around)))


def tensors(sluice, count=1, axes=1):
    each = {"frame": "tensor", "type": "u1", "shape": [0] * axes}
    return stream_of(sluice, "model", *({**each, "name": str(at)} for at in range(count)))


def request(sluice, **fields):
    return read(sluice, json.dumps({"id": "a", **fields}), "ingest.requests")


def described(sluice, key, count, **fields):
    shutil.copy(sluice.root / "tests/filters/external/bare_wire.py", sluice.folder)
    listed = [{"name": f"n{at}", **fields} for at in range(count)]
    sluice.write("input.py", f"from bare_wire import *\nlist(rounds({key}={listed}))")
    return "filters", "./input.py"


# A limit's figure, how to make an input of any size, and words of the refusal.
LIMITS = {
    "bytes of a pipeline": (MIB, lambda s, n: check(s, SAMPLE.ljust(n, "#")), "at most 1 MiB"),
    "nesting in a pipeline": (
        32,
        lambda s, n: check(s, f"{SAMPLE}params: {{p: {'[' * (n - 1)}{']' * (n - 1)}}}"),
        "nest more than 32",
    ),
    "nesting of params": (32, chain_of_params, "nest more than 32"),
    "keys of a map": (
        4096,
        lambda s, n: check(s, f"{SAMPLE}params: {{{repeated('p{}: 1', n)}}}"),
        "at most 4096 keys",
    ),
    "bases": (16, chain_of_bases, "at most 16 bases"),
    "stages": (
        256,
        lambda s, n: check(s, f"stages: {{{repeated('s{}: {{filter: ingest.sample}}', n)}}}"),
        "at most 256 stages",
    ),
    "a stage's name": (64, lambda s, n: check(s, SAMPLE.replace("log", "x" * n)), "64"),
    "points of a sweep": (1000, sweep_of, "limit is 1000"),
    "bytes of a cell": (MIB, lambda s, n: read(s, f"user,item\na,{'x' * n}\n"), "longer than 1"),
    "bytes of a row": (16 * MIB, row_of, "longer than 16"),
    "columns of a file": (
        4096,
        lambda s, n: read(
            s, f"user,item,{repeated('c{}', n - 2)}\n{'a,' * (n - 1)}a\n", keep="all"
        ),
        "limit is 4096",
    ),
    "keys of JSON Lines": (
        4096,
        lambda s, n: read(s, "{" + repeated('"c{}": 1', n) + "}\n", **{"as": "table"}),
        "over 4096 keys",
    ),
    "conditions to drop": (
        64,
        lambda s, n: read(s, "user,item\na,b\n", drop=["user = z"] * n),
        "64",
    ),
    "bytes of a request": (MIB, lambda s, n: request(s, text="x" * n), "longer than 1 MiB"),
    "a request's id": (4096, lambda s, n: request(s, id="x" * n, text="a"), "4096 bytes"),
    "items of a set": (
        1000,
        lambda s, n: request(s, text="a", sets=[list(range(n))]),
        "more than 1000",
    ),
    "an id in an adjacency list": (
        4096,
        lambda s, n: read(s, "u" * n + " 1" * 100_000 + "\n", format="adjacency"),
        "4096 bytes",
    ),
    "bytes of a frame": (64 * MIB, frame_of, "larger than 64 MiB"),
    "values of a frame": (
        1 << 18,
        lambda s, n: stream_of(s, "table", columns(padding=[0] * (n - 14))),
        "at most 262144 values",
    ),
    "bytes of a word": (MIB, word_of, "1048576 bytes"),
    "columns of a stream": (4096, lambda s, n: stream_of(s, "table", columns(n)), "4096 columns"),
    "tensors": (1 << 16, tensors, "at most 65536 parts"),
    "ports": (16, lambda s, n: described(s, "outputs", n, type="table"), "more than 16"),
    "options": (256, lambda s, n: described(s, "options", n, kind="int"), "more than 256"),
    "axes": (4, lambda s, n: tensors(s, axes=n), "at most 4 axes"),
}
# The reader takes a few bytes more than it promises.
SLACK = {"bytes of a row": 1024}


@pytest.mark.parametrize("name", LIMITS)
def test_a_limit_is_reached_and_not_passed(sluice, name):
    figure, make, cause = LIMITS[name]
    done = capped(sluice, *make(sluice, figure))
    assert done.returncode == 0, done.stderr[-500:]
    done = capped(sluice, *make(sluice, figure + SLACK.get(name, 1)))
    assert done.returncode == 2 and cause in done.stderr, done.stderr[-500:]
    assert "input" in done.stderr or name in ("bases", "conditions to drop")


def bomb(head, filler, mebibytes):
    """Members of gzip can be joined, so only one MiB is ever packed."""
    return gzip.compress(head) + gzip.compress(filler * (MIB // len(filler))) * mebibytes


def aliases(form):
    lines = [f"  a{at + 1}: &a{at + 1} {form.format(f'*a{at}')}\n" for at in range(60)]
    return f"{SAMPLE}params:\n  a0: &a0 {{x: y}}\n{''.join(lines)}"


def with_part(sluice, name, shape):
    frames = frames_in((SAVED / "ials.sluice").read_bytes())
    changed = [
        {**frame, "shape": shape} if frame.get("name") == name else frame for frame in frames
    ]
    return read(sluice, saved(changed), "ingest.model")


LOG = b"user,item\na,b\n"
# Each is refused with these words, or with None is read.
HOSTILE = {
    "doubling aliases": (lambda s: check(s, aliases("[{0}, {0}]")), "more than 4 MiB"),
    "doubling merges": (lambda s: check(s, aliases("{{<<: [{0}, {0}]}}")), "more than 4 MiB"),
    "deep YAML": (lambda s: check(s, "[" * MIB), "nest more than"),
    "deep YAML maps": (lambda s: check(s, "{a: " * (MIB // 4)), "nest more than"),
    "many anchors": (lambda s: check(s, f"a: [{repeated('&a{} x', 90_000)}]"), "unknown key"),
    "merges of wide maps": (
        lambda s: check(s, f"a: &a {{{repeated('k{}: 1', 4000)}}}\nb: {{<<: [{'*a,' * 25}]}}"),
        "unknown key",
    ),
    "an endless pipeline": (lambda s: ("check", "/dev/zero"), "at most 1 MiB"),
    "an endless base": (lambda s: check(s, "extends: /dev/zero"), "/dev/zero"),
    "an endless table": (lambda s: ("recommend", "/dev/zero", "--model", "popular"), "/dev/zero:1"),
    "a packed line of 8 GB": (lambda s: read(s, bomb(LOG, b"x", 8000)), "longer than 16"),
    "a packed quote of 8 GB": (lambda s: read(s, bomb(LOG + b'"', b"x\n", 8000)), "longer than"),
    "packed empty lines": (lambda s: read(s, bomb(LOG, b"\n", 100)), None),
    "packed equal rows": (lambda s: read(s, bomb(LOG, b"a,b\n", 100)), None),
    "a row of separators": (lambda s: read(s, bomb(LOG + b"a,b", b",", 15)), None),
    "a header of separators": (lambda s: read(s, bomb(b"user,item", b",x", 15)), "no rows"),
    "a row of quotes": (lambda s: read(s, bomb(LOG + b"a,b", b' "', 4)), "input:3"),
    "a row of spaces": (
        lambda s: read(s, bomb(LOG + b"a,", b" ", 15) + gzip.compress(b'"b"')),
        None,
    ),
    "deep JSON": (lambda s: read(s, '{"user": ' + "[" * MIB), "depth"),
    "deep JSON in a request": (
        lambda s: read(s, '{"id": ' + "[" * MIB, "ingest.requests"),
        "depth",
    ),
    "short lines among many keys": (
        lambda s: read(
            s, '{"user":1,"item":1,' + repeated('"{}":1', 4000) + "}\n" + "{}\n" * 30_000
        ),
        None,
    ),
    "a request with many sets": (lambda s: request(s, text="a", sets=list(range(50_000))), None),
    "a tensor of 4 TB": (lambda s: with_part(s, "popularity", [1 << 40]), "of memory"),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_input_takes_little_time_and_memory(sluice, name):
    make, cause = HOSTILE[name]
    done = capped(sluice, *make(sluice))
    assert done.returncode == (2 if cause else 0), done.stderr[-500:]
    assert (cause or "") in done.stderr


def listing(**fields):
    return "/v1/ranking", {"user": "u1", "candidates": ["i1"], **fields}


def judging(**fields):
    return "/v1/sets", {"user": "u1", "sets": ["i1"], **fields}


def nested(depth):
    return [nested(depth - 1)] if depth else "a"


def items(count, first=0):
    return [f"i{at}" for at in range(first, first + count)]


def events(count=1, **fields):
    return "/v1/users/ana/events", {"events": [{"item": "i1", **fields}] * count}


NEAR = {"latitude": 0, "longitude": 0}
# A limit's figure, and how to make a request of any size: its path, and any body.
REQUEST_LIMITS = {
    "a body without a key": (64 << 10, lambda n: ("/v1/session", b"{}".ljust(n))),
    "nesting": (8, lambda n: judging(turns=nested(n - 1))),
    "k": (1000, lambda n: listing(k=n)),
    "companions": (1000, lambda n: listing(companions=n)),
    "radius": (40_000, lambda n: listing(**NEAR, radius_km=n)),
    "allow": (50_000, lambda n: listing(allow=items(n))),
    "candidates": (50_000, lambda n: listing(candidates=items(n))),
    "history": (50_000, lambda n: listing(history=[{"item": "i1"}] * n)),
    "sets": (1000, lambda n: judging(sets=items(n))),
    "items in sets": (50_000, lambda n: judging(sets=[items(25_000), items(n - 25_000, 25_000)])),
    "turns": (1000, lambda n: judging(turns=["a"] * n)),
    "text": (20_000, lambda n: judging(text="é" * n)),
    "an id": (4096, lambda n: (f"/v1/users/{'u' * n}/recommendations", None)),
    "a search": (256, lambda n: (f"/v1/items?q={'%C3%A9' * n}", None)),
    "conditions": (16, lambda n: listing(where=["item != a"] * n)),
    "values in conditions": (256, lambda n: listing(where=[f"item in {repeated('i{}', n)}"])),
    "events at once": (1000, events),
    "an event's id": (128, lambda n: events(id="x" * n)),
    "a password": (256, lambda n: ("/v1/accounts", {"name": "ana", "password": "x" * n})),
    "a name": (64, lambda n: ("/v1/accounts", {"name": "x" * n, "password": "a test's own"})),
}


def test_each_limit_of_a_request_is_reached_and_not_passed(sluice):
    """At the figure, a request may still be refused for what this model cannot do."""
    words = ["serve", SAVED / "word_match.sluice", "--port", 0, "--state", "state", "--accounts"]
    server = Server(sluice, words, sluice.folder / "server.log").wait_until_up()
    try:
        for name, (figure, make) in REQUEST_LIMITS.items():
            for size in (figure, figure + 1):
                path, body = make(size)
                reply = server.call("POST" if body else "GET", path, body)
                said = reply.json["error"]["message"] if reply.status >= 400 else ""
                assert reply.status < 500
                assert (str(figure) in said.replace(",", "")) == (size > figure), (name, said)
    finally:
        server.stop()
