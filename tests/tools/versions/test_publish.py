import contextlib
import json
import resource
import shutil
import subprocess
import time
from pathlib import Path

import pytest

STORED = Path(__file__).parent / "stored"


def start(sluice, pipeline, **how):
    words = [sluice.binary, "run", pipeline, "--threads", "1"]
    return subprocess.Popen(words, cwd=sluice.folder, stderr=subprocess.DEVNULL, **how)


def lists(sluice, status=0, **source):
    stages = {
        "saved": {"filter": "ingest.model", "path": "models", **source},
        "top": {"filter": "predict.top", "from": "saved", "k": 2},
        "save": {"filter": "write.table", "from": "top", "path": "lists.csv"},
    }
    done = sluice.run(stages, cache=True, status=status)
    return done.stderr if status else sluice.rows("lists.csv")


def test_a_version_holds_the_model_and_how_it_was_made(sluice, shelf):
    assert "published version 1" in shelf.publish()
    run = sluice.record()
    assert "model.sluice" not in run["files"]
    record = json.loads(shelf("show", "--json").stdout)
    assert record["data"] == {
        **{"rows": 1200, "recorded": 0, "users": 60, "items": 120},
        **{"first": "2020-03-01", "last": "2020-03-20", "reach": "2020-03-20"},
    }
    assert all(record[key] == run[key] for key in ("pipeline", "inputs", "seed"))
    assert not any(path.stat().st_mode & 0o222 for path in (shelf.folder / "1").iterdir())
    sluice.run(shelf.stages(folder=None))
    single = (sluice.out / "model.sluice").read_bytes()
    assert (shelf.folder / "1/model.sluice").read_bytes() == single


def test_the_folder_is_relative_to_the_pipeline(sluice, shelf):
    stages = shelf.stages(folder="deep/models")
    stages["log"]["path"] = "../log.csv"
    sluice("run", sluice.pipeline(stages, "job/pipeline.yaml"))
    assert (sluice.folder / "job/deep/models/1/model.sluice").exists()


def test_nothing_appears_unless_the_whole_run_succeeds(sluice, shelf):
    stages = shelf.stages()
    stages["top"] = {"filter": "predict.top", "from": "fit"}
    stages["save"] = {"filter": "write.table", "from": "top", "path": "/dev/full"}
    sluice.run(stages, status=1)
    stages["save"] |= {"path": "lists.csv", "columns": ["nothing"]}
    sluice.run(stages, status=2)
    sluice.run(shelf.stages(), "--dry-run")
    assert not shelf.folder.exists()
    assert not list(sluice.folder.glob(".sluice-*"))


def test_runs_at_once_get_different_numbers(sluice, shelf):
    pipeline = sluice.pipeline(shelf.stages())
    assert [run.wait() for run in [start(sluice, pipeline) for _ in range(5)]] == [0] * 5
    assert shelf.names() == ["1", "2", "3", "4", "5", "current.json"]
    assert json.loads((shelf.folder / "current.json").read_text())["served"] == [1, 2, 3, 4, 5]


def test_a_killed_run_damages_nothing(sluice, shelf):
    began = time.monotonic()
    shelf.publish()
    whole = time.monotonic() - began
    for step in range(1, 11):
        run = start(sluice, "pipeline.yaml")
        with contextlib.suppress(subprocess.TimeoutExpired):
            run.wait(whole * step / 10)
        run.kill()
        run.wait()
    shelf.publish()
    numbers = list(shelf.entries())
    assert numbers == list(range(1, shelf.current() + 1))
    for number in numbers:
        shelf("show", number)


def test_a_full_disk_changes_nothing(sluice, shelf):
    shelf.publish()
    shelf.publish()
    before = shelf.names()
    small = start(
        sluice,
        "pipeline.yaml",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000)),
    )
    assert small.wait() != 0
    for change in (lambda: shelf.publish(status=1), lambda: shelf("rollback", status=1).stderr):
        (shelf.folder / ".next.json").symlink_to("/dev/full")
        assert "No space left" in change()
        assert (shelf.names(), shelf.current()) == (before, 2)


def test_rollbacks_walk_back_through_what_was_served(shelf):
    for promote in ("always", "never", "always", "always"):
        shelf.publish(promote=promote)
    states = [entry["state"] for entry in shelf.entries().values()]
    assert states == ["earlier", "published", "earlier", "current"]
    assert shelf("rollback").stdout == "version 3 is current\n"
    shelf("promote", 2)
    shelf("promote", 2)
    for expected in (3, 1):
        shelf("rollback")
        assert shelf.current() == expected
    assert "so it stays" in shelf("rollback", status=2).stderr
    assert shelf.current() == 1


def test_a_damaged_version_never_becomes_current(shelf):
    for model in ("popular", "item_knn", "popular", "popular", "popular"):
        shelf.publish(model)
    for number in (4, 5):
        shelf("promote", number)
    shelf.rewrite("2/model.sluice", lambda _: (shelf.folder / "1/model.sluice").read_bytes())
    shelf.rewrite("3/version.json", lambda old: old[:200])
    shelf.damage(4)
    for number in (2, 3, 4):
        assert "is damaged" in shelf("promote", number, status=2).stderr
        assert "is damaged" in shelf("show", number, status=2).stderr
    assert "is damaged" in shelf.entries()[3]["fault"]
    assert shelf("rollback").stderr.count("passed over") == 3
    assert shelf.current() == 1


def test_pruning_keeps_the_newest_and_the_way_back(shelf):
    for promote in ["always"] * 3 + ["never"] * 4:
        shelf.publish(promote=promote)
    (shelf.folder / ".sluice-cutoff/draft").mkdir(parents=True)
    shelf("prune", "--keep", 2)
    assert shelf.names() == ["2", "3", "6", "7", "current.json"]
    shelf("rollback")
    shelf("rollback", status=2)
    shelf("prune", "--keep", 1)
    assert "published version 8" in shelf.publish()
    assert shelf.names() == ["2", "7", "8", "current.json"]


def test_pruning_spares_a_run_under_way_and_other_folders(sluice, shelf):
    shelf.publish()
    (shelf.folder / "2").mkdir()
    shelf.publish()
    stages = shelf.stages()
    stages["log"]["path"] = "-"
    run = start(sluice, sluice.pipeline(stages), stdin=subprocess.PIPE)
    while run.poll() is None and not list(shelf.folder.glob(".sluice-*/draft")):
        time.sleep(0.01)
    assert "left 2 alone" in shelf("prune", "--keep", 1).stderr
    run.communicate((sluice.folder / "log.csv").read_bytes())
    assert shelf.names() == ["2", "3", "4", "current.json"]


def test_ingest_model_follows_the_current_version_despite_the_cache(sluice, shelf):
    shelf.publish(promote="never")
    assert "has no current version" in lists(sluice, status=2)
    first = lists(sluice, version=1)
    shelf("promote", 1)
    shelf.publish("item_knn")
    assert lists(sluice) != first
    shelf("rollback")
    assert lists(sluice) == first
    assert list(sluice.record()["inputs"]) == [str(shelf.folder / "1/model.sluice")]
    assert sluice.record()["stages"]["top"]["cached"]
    assert "has no version 9" in lists(sluice, version=9, status=2)
    assert "needs a folder" in lists(sluice, path="log.csv", version=1, status=2)
    shelf.damage(1)
    assert "is damaged" in lists(sluice, status=2)


def test_a_folder_in_the_first_format_still_serves(sluice, shelf):
    shutil.copytree(STORED, shelf.folder)
    assert [line.split()[:2] for line in shelf().stdout.splitlines()[1:]] == [
        ["1", "earlier"],
        ["2", "current"],
    ]
    shelf("rollback")
    assert [row["item"] for row in lists(sluice) if row["user"] == "cy"] == ["tea", "jam"]
    assert "no worse than that of version 1" in shelf.night()


@pytest.mark.parametrize("name", ["current.json", "2/version.json"])
def test_a_newer_format_is_refused(shelf, name):
    shutil.copytree(STORED, shelf.folder)
    shelf.rewrite(name, lambda old: old.replace(b'"format": 1', b'"format": 2'))
    assert "has format 2" in shelf("show", status=2).stderr
    assert "has format 2" in shelf.publish(status=2)


def test_slips_are_named(sluice, shelf):
    assert "cannot read the folder" in shelf(status=2).stderr
    assert "not both" in shelf.publish(path="mine.sluice", status=2)
    assert "needs a `folder`" in shelf.publish(folder=None, promote="never", status=2)
    assert "Not a directory" in shelf.publish(folder="log.csv", status=2)
    shelf.publish()
    assert "did you mean 'rollback'" in shelf("rolback", status=2).stderr
    assert "needs a version's number" in shelf("promote", status=2).stderr
    assert "not 'last'" in shelf("promote", "last", status=2).stderr
    assert "promote it" in shelf("rollback", 1, status=2).stderr
    by_hand = ("--input", "model=file:models/1/model.sluice", "--set", "folder=models")
    assert "only `sluice run`" in sluice("stage", "write.model", *by_hand, status=2).stderr
