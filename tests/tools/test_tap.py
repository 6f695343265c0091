"""sluice tap: the rows on an edge, or in a saved stream."""

import csv
import json
import os
import subprocess

import pytest

LOG = 'user,item,rating\nann,"tea, green",4.5\nann,jam,2\nbob,jam,5\nbob,rye,\ncy,rye,4\n'

STAGES = {
    "other": {"filter": "ingest.table", "path": "broken.csv"},
    "log": {"filter": "ingest.table", "path": "log.csv"},
    "liked": {"filter": "clean.keep", "from": "log", "where": "rating >= 4"},
    "split": {"filter": "clean.split", "from": "log", "by": "folds", "folds": 2},
    "fit": {"filter": "train.ials", "from": "log", "factors": 16},
    "save": {"filter": "write.table", "from": "liked", "path": "liked.csv"},
}


@pytest.fixture
def tap(sluice):
    sluice.write("log.csv", LOG)
    sluice.write("broken.csv", "")
    pipeline = sluice.pipeline(STAGES)
    return lambda *words, **how: sluice("tap", pipeline, *words, **how)


@pytest.fixture
def saved(sluice):
    sluice.write("log.csv", LOG)
    sluice("stage", "ingest.table", "--set", "path=log.csv", "--output", "rows=file:rows.sluice")
    return sluice.folder / "rows.sluice"


def test_runs_only_what_the_edge_needs_and_writes_nothing(sluice, tap):
    before = set(sluice.folder.iterdir())
    expected = 'user,item,rating\nann,"tea, green",4.5\nbob,jam,5\ncy,rye,4\n'
    assert tap("liked", "--no-cache").stdout == expected
    assert set(sluice.folder.iterdir()) == before


def test_shares_the_cache_and_sees_changes(sluice, tap):
    assert tap("log").stdout == tap("log.rows").stdout == LOG
    assert "cached" in sluice("run", "pipeline.yaml", "--dry-run").stdout.splitlines()[1]
    sluice.write("log.csv", LOG + "dee,tea,1\n")
    assert tap("log").stdout == LOG + "dee,tea,1\n"
    assert tap("liked", "--set", "liked.where=rating < 2").stdout.endswith("rating\ndee,tea,1\n")


def test_json_lines(tap):
    rows = list(map(json.loads, tap("log", "--format", "jsonl").stdout.splitlines()))
    assert rows[0] == {"user": "ann", "item": "tea, green", "rating": 4.5}
    assert rows[3] == {"user": "bob", "item": "rye", "rating": None}


def test_rounds_are_as_write_table_gives_them_and_the_limit_spans_them(sluice, tap):
    whole = tap("split.test", "--seed", 3).stdout
    for flag, rows in [("-n", 0), ("-n", 1), ("--rows", 4), ("-n", 99)]:
        shown = tap("split.test", "--seed", 3, flag, rows).stdout
        assert shown.splitlines() == whole.splitlines()[: rows + 1]
    save = {"filter": "write.table", "from": "split.test", "path": "-"}
    stages = {"log": STAGES["log"], "split": STAGES["split"], "save": save}
    assert whole.startswith("round,")
    assert whole == sluice.run(stages, "--seed", 3).stdout


def test_an_empty_edge_gives_its_header(tap):
    assert tap("liked", "--set", "liked.where=rating > 9").stdout == "user,item,rating\n"


def test_a_model_is_listed_by_its_parts(sluice, tap):
    listing = tap("fit").stdout
    parts = [
        (row["type"], row["shape"], row["bytes"]) for row in csv.DictReader(listing.splitlines())
    ]
    assert ("float32", "3 x 16", "192") in parts
    save = {"filter": "write.model", "from": "fit"}
    sluice.run({"log": STAGES["log"], "fit": STAGES["fit"], "save": save})
    assert sluice("tap", sluice.out / "model.sluice").stdout == listing


def test_a_saved_stream(sluice, saved):
    assert sluice("tap", saved).stdout == LOG


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-40], lambda data: data.replace(b"jam", b"ham"), lambda _: b""]
)
def test_a_damaged_file_is_refused_before_any_row(sluice, saved, damage):
    saved.write_bytes(damage(saved.read_bytes()))
    done = sluice("tap", saved, status=2)
    assert (done.stdout, saved.name in done.stderr) == ("", True)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["likd"], "did you mean 'liked'?"),
        (["split.tset"], "did you mean 'test'?"),
        (["split.validation"], "its share is 0"),
        (["save"], "has no output"),
        (["other"], "stage 'other'"),
        (["log", "-n", "-1"], "at least 0"),
        ([], "name the stage to tap"),
    ],
)
def test_refusals(tap, words, message):
    assert message in tap(*words, status=2).stderr


def tap_into(sluice, output, *words):
    command = [sluice.binary, "tap", *words]
    done = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True, check=False)
    return done.returncode, done.stderr


@pytest.mark.parametrize("rows", [10, 50_000])
def test_a_reader_that_leaves_is_no_fault(sluice, rows):
    sluice("stage", "ingest.sample", "--set", f"rows={rows}", "--output", "rows=file:rows.sluice")
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        assert tap_into(sluice, pipe, sluice.folder / "rows.sluice") == (0, "")


def test_a_full_disk_is_one(sluice, saved):
    with open("/dev/full", "wb") as full:
        status, message = tap_into(sluice, full, saved)
    assert (status, "No space left" in message) == (1, True)
