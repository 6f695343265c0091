"""Each target's first inputs, made from what the other tests hold.

A function is named for its target, leaves what else that needs in the scratch folder, and yields
the inputs. The target's source says how one is laid out.
"""

import ast
import gzip
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from faults.writing import JUDGING
from filters.streams import CHECKSUM_BYTES, MAGIC, rated_rounds
from tiny_encoder import write_encoder

TESTS = Path(__file__).resolve().parent.parent
MODELS = TESTS / "filters/models/saved"
FITS = TESTS / "filters/features/saved"


def texts_in(*patterns):
    """Every text or bytes that these tests spell out."""
    for path in sorted(path for pattern in patterns for path in TESTS.glob(pattern)):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Constant) and isinstance(node.value, str | bytes):
                text = node.value
                yield text if isinstance(text, bytes) else text.encode(errors="ignore")


def files_in(*patterns):
    return [text for text in texts_in(*patterns) if b"\n" in text]


def frames_of(path):
    return path.read_bytes()[len(MAGIC) : -CHECKSUM_BYTES]


def with_options(options, content):
    return json.dumps(options).encode() + b"\n" + content


def save_rows(sluice, path, name, /, **options):
    settings = [word for key, value in options.items() for word in ("--set", f"{key}={value}")]
    sluice("stage", name, *settings, "--output", f"rows=file:{path}")
    return sluice.folder / path


def stream(sluice):
    rounds = [("a", "warm-up", "ax5 by1"), ("b", "scored", "ax5 ay2"), ("c", "final", "cz3")]
    yield frames_of(sluice.write("rounds", rated_rounds(rounds)))
    yield frames_of(save_rows(sluice, "sample", "ingest.sample", users=3, items=4, rows=8))
    log = sluice.write("log.csv", "user,item,count,time\na,x,2,2020-01-05\nb,x,,2022-03-01\n")
    yield frames_of(save_rows(sluice, "counted", "ingest.table", path=log))
    yield frames_of(MODELS / "popular.sluice")


def with_catalog(sluice, name):
    """A saved model, with its items' names, places and attributes."""
    rows = "".join(f"i{at},Café {at},{37 + at / 50},127,{'ab'[at % 2]}\n" for at in range(30))
    items = sluice.write("items.csv", "item,name,latitude,longitude,kind\n" + rows)
    stages = {
        "fit": {"filter": "ingest.model", "path": MODELS / f"{name}.sluice"},
        "items": {"filter": "ingest.table", "path": items, "as": "items"},
        "save": {"filter": "write.model", "from": {"model": "fit", "items": "items"}},
    }
    sluice.run(stages)
    return sluice.out / "model.sluice"


def model(_):
    yield from map(frames_of, sorted(MODELS.rglob("*.sluice")))


def fitted(sluice):
    for path in sorted(FITS.glob("*.sluice")):
        if "-" not in path.stem:
            rows = path.with_suffix(".input.csv")
            save_rows(sluice, f"{path.stem}.rows", "ingest.table", path=rows, **{"as": "table"})
        yield frames_of(path)


def checkpoint(sluice):
    save_rows(sluice, "training.rows", "ingest.sample", users=30, items=12, rows=200)
    options = {"factors": 2, "hidden": [2], "epochs": 2, "batch": 256, "negatives": 1}
    sluice.write("training.json", json.dumps(options))
    train = ["stage", "train.neumf", "--options", "training.json"]
    train += ["--input", "rows=file:training.rows"]
    os.environ["SLUICE_CHECKPOINT_SECONDS"] = "0"
    # The first checkpoint stays as the draft when its folder is missing.
    sluice(*train, "--checkpoints", "missing/kept", "--draft", "begun")
    sluice(*train, "--checkpoints", "kept")
    os.environ["SLUICE_CHECKPOINT_SECONDS"] = "1e9"
    yield frames_of(sluice.folder / "begun")
    for path in sorted(sluice.folder.glob("kept.*")):
        yield frames_of(path)
        path.unlink()
        if ".1." in path.name:
            path.symlink_to("checkpoint")


def pipeline(sluice):
    shutil.copytree(TESTS.parent / "pipelines", sluice.folder / "pipelines")
    log = sluice.write("log.csv", "user,item\na,x\n")
    for path in sorted(sluice.folder.glob("pipelines/*.yaml")):
        yield re.sub(rb"(?m)^ *#.*\n", b"", path.read_bytes())
        yield f"extends: {path.name}\fdata={log}\ffit.filter=train.bpr".encode()
    yield from files_in("tools/sluice/*.py")


def placement(sluice):
    sluice.pipeline(JUDGING | {"fit": {"filter": "train.ials", "from": "split.train"}})
    hosts = b"\fone slots=4\nme@two max_slots=8 # far\none\n"
    yield from (text + hosts for text in texts_in("tools/test_placement.py") if b":" in text)
    stages = {
        "fit": {"ranks": 3, "threads": 2, "hosts": ["one"], "mpirun_flags": ["-x"]},
        "top": {"replicas": 2, "memory": "2GB"},
        "log": {"by_hand": "far"},
        "lists": {"here": True},
    }
    rest = {"patience": 5, "environment": {"A": "b"}, "slurm": {"nodes": 2}, "defaults": {}}
    yield json.dumps({"stages": stages, **rest}).encode() + hosts


def ticket(_):
    keys = {"key": "0" * 40, "runner": "1" * 40}
    yield json.dumps({"address": "a", "port": 1, "patience": 1, "by_hand": True, **keys}).encode()


TABLE_OPTIONS = [
    {"as": "table", "header": "true", "types": {"a": "number", "b": "time", "c": "integer"}},
    {"as": "items", "encoding": "UTF-16", "separator": ";", "quotes": False},
    {"format": "adjacency", "encoding": "CP949"},
    {"columns": {"user": 1, "item": 2}, "keep": "all", "decimal": ",", "date_order": "dmy"},
    {"optional": {"name": "auto"}, "time_unit": "spreadsheet", "missing": ["x"]},
    {"drop": ["user = a", "rating < 3", "item is missing"], "returns": "keep"},
]


def table(_):
    for at, text in enumerate(files_in("filters/test_ingest_*.py", "filters/ingest/test_drop.py")):
        yield with_options({}, text)
        yield with_options(TABLE_OPTIONS[at % len(TABLE_OPTIONS)], text)
    lines = b'{"user": "a", "item": 1, "rating": 4.5, "time": "2024-01-31", "more": [1]}\n' * 2
    packed = subprocess.run(["zstd"], input=lines, capture_output=True, check=True).stdout
    for content in (lines, gzip.compress(lines), packed):
        yield with_options({"keep": "all"}, content)


def date(_):
    yield from re.findall(
        rb'"([^"\n]*\d[^"\n]*)"', (TESTS / "filters/math/test_dates.c").read_bytes()
    )


def condition(_):
    for text in texts_in("filters/clean/test_keep.py", "filters/ingest/test_drop.py"):
        yield text + b"\n4.5"


def dialogue(_):
    for text in files_in("filters/ingest/test_talk.py"):
        yield with_options({"encoding": "UTF-8"}, text)
        yield with_options({"encoding": "UTF-8", "format": "fascode"}, text)
        yield with_options(
            {"format": "fascode"}, text.decode(errors="ignore").encode("cp949", "ignore")
        )
    turns = ["hello", {"speaker": "user", "text": "a coat"}]
    for line in [
        {"id": "a", "text": ["red", "coat"], "type": "top", "picture": "a.png", "name": "A"},
        {"id": 1, "turns": turns, "sets": ["a", ["b", "c"]], "suits": ["a"], "unsuited": ["b"]},
        {"user": "r", "text": "a hat", "ranked": [["a"], ["b", 2]]},
    ]:
        yield with_options({}, json.dumps(line).encode() + b"\n")


def picture(_):
    for path in sorted(TESTS.glob("filters/ingest/pictures/*")):
        if path.suffix not in (".py", ".json"):
            yield path.read_bytes()


def encoder(sluice):
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "a", "##b", "Cafe", "中", "."]
    sizes = dict(hidden=4, embedding=2, layers=1, heads=2, feed_forward=3, positions=9)
    whole = {
        "model": {"type": "WordPiece", "vocab": {token: at for at, token in enumerate(tokens)}},
        "added_tokens": [{"content": "[UNK]"}],
    }
    for kind in ("electra", "bert"):
        write_encoder(sluice.folder, kind=kind, tokens=tokens, **sizes)
        config, rules, vocabulary, weights = (
            (sluice.folder / name).read_bytes()
            for name in ("config.json", "tokenizer_config.json", "vocab.txt", "model.safetensors")
        )
        end = 8 + int.from_bytes(weights[:8], "little")
        text = "abb Café [SEP] 中. İ한\u0301".encode()
        for files in (
            [rules, b"", vocabulary, weights[8:end], weights[end:]],
            [b'{"do_lower_case": true}', json.dumps(whole).encode(), b"", weights],
        ):
            yield b"\n\f\f\n".join([text, config, *files])


HISTORY = [{"item": "i1", "value": 4, "time": "2020-01-02T03:04:05Z", "details": {"stay": 3}}]
NEAR = {"latitude": 37.1, "longitude": 127, "radius_km": 50}
PAGE = {"k": 3, "allow": ["i2", "i3"], "deny": ["i4"], "where": ["kind = a"], "attributes": True}
PERSON = {"profile": {"age": 30, "text": "a red coat"}, "companions": 2, "signal": "score"}
BODIES = {
    "recommendations": [{"k": 2, "reasons": True}, PAGE | NEAR, PERSON],
    "ranking": [{"candidates": ["i1", "g1", "x"], "source_history": HISTORY}],
    "batch": [{"requests": [{"user": "u1", "history": HISTORY}, {"candidates": ["i2"]}]}],
    "sets": [{"text": "a hat", "sets": [["g1", "i2"], "g3"]}, {"turns": ["hi"], "sets": ["g1"]}],
    "events": [{"events": [{"item": "i1", "value": 2, "time": 1700000000, "id": "one"}]}],
    "accounts": [{"name": "ana", "password": "a test's own"}],
    "session": [{"name": "ana", "password": "a test's own"}],
}
QUERIES = [
    "",
    "?k=2&where=kind+in+a,b&deny=i1&cursor=AAAAAAAA",
    "?q=caf%C3%A9&latitude=37&longitude=127",
]


def calls():
    """One or more for each call that the OpenAPI file lists."""
    paths = json.loads((TESTS.parent / "schemas/openapi.json").read_text())["paths"]
    for pattern, methods in paths.items():
        path = pattern.format(user="u1", item="i1", event="one")
        for method in sorted(set(methods) & {"get", "delete"}):
            yield from (f"{method.upper()} {path}{query}" for query in QUERIES)
        for body in BODIES[path.split("/")[-1]] if "post" in methods else []:
            yield f"POST {path}\n\n{json.dumps(body)}"
    yield f"POST /v1/recommendations\n\n{json.dumps({'history': HISTORY})}"
    yield "GET /v1/users/-/history?user=u1\nX-Forwarded-For: 2001:db8::1\r\nOrigin: http://localhost"


def request(sluice):
    served = ["ials", "forms/stack_attributes", "gnn", "ktcdr", "word_match"]
    for at, name in enumerate(served):
        sluice.write(f"served/{at}", with_catalog(sluice, name).read_bytes())
        yield from (f"{at}{call}".encode() for call in calls())
