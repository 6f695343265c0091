"""The cache: what is skipped, and above all what is not."""

import fcntl
import os
import random
import subprocess

import pytest

LOG = "user,item\n" + "".join(f"u{u},i{(u * s) % 11}\n" for u in range(1, 30) for s in range(6))
AFTER_LOG = {"split", "fit", "top", "quality", "save"}


@pytest.fixture
def stages(sluice):
    sluice.write("log.csv", LOG)
    return {
        "log": {"filter": "ingest.table", "path": "log.csv"},
        "split": {"filter": "clean.split", "from": "log"},
        "fit": {"filter": "train.ease", "from": "split.train"},
        "top": {"filter": "predict.top", "from": {"model": "fit", "users": "split.test"}},
        "quality": {"filter": "evaluate.ranking", "from": {"ranked": "top", "truth": "split.test"}},
        "save": {"filter": "write.table", "from": "top", "path": "lists.csv"},
    }


def results(sluice):
    return sluice.rows("lists.csv"), sluice.metrics()


def rerun(sluice, stages, *words, **how):
    """Gives the stages that ran, after checking the results against a run without the cache."""
    sluice.run(stages, *words, **how)
    truth = results(sluice)
    sluice.run(stages, *words, cache=True, **how)
    assert results(sluice) == truth
    return {name for name, stage in sluice.record()["stages"].items() if not stage["cached"]}


def entries(sluice):
    return sorted(path for path in sluice.folder.glob(".cache/stages/*") if path.name != ".lock")


def test_an_unchanged_run_only_writes_and_still_gives_its_notes(sluice, stages):
    assert rerun(sluice, stages) == set(stages)
    assert rerun(sluice, stages) == {"save"}
    assert "held out" in sluice.run(stages, cache=True).stderr


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (["--set", "fit.l2=3"], AFTER_LOG - {"split"}),
        (["--set", "fit.filter=train.popular"], AFTER_LOG - {"split"}),
        (["--set", "top.k=2"], {"top", "quality", "save"}),
        (["--set", "quality.from.truth=split.train"], {"quality", "save"}),
        (["--seed", "1"], AFTER_LOG | {"log"}),
        (["--threads", "37"], AFTER_LOG | {"log"}),
    ],
)
def test_a_change_reruns_just_what_follows_from_it(sluice, stages, change, expected):
    sluice.run(stages, cache=True)
    assert rerun(sluice, stages, *change) == expected


def test_a_file_counts_by_its_bytes_and_not_its_date(sluice, stages):
    sluice.run(stages, cache=True)
    log = sluice.write("log.csv", LOG)
    assert rerun(sluice, stages) == {"save"}
    before = log.stat()
    log.write_text(LOG.replace("u7,", "v7,"))
    os.utime(log, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert rerun(sluice, stages) == set(stages)


def test_standard_input_is_never_cached(sluice, stages):
    stages["log"]["path"] = "-"
    sluice.run(stages, cache=True, stdin=LOG)
    assert rerun(sluice, stages, stdin=LOG.replace("u7,", "v7,")) == set(stages)
    assert entries(sluice) == []


def test_an_output_that_was_not_kept_is_made_without_redoing_the_rest(sluice, stages):
    sluice.run(stages, cache=True)
    more = {**stages, "all": {"filter": "write.table", "from": "split.full", "path": "all.csv"}}
    assert rerun(sluice, more) == {"split", "save", "all"}
    assert rerun(sluice, stages) == rerun(sluice, more) - {"all"} == {"save"}


def test_a_failed_run_resumes_after_its_finished_stages(sluice, stages):
    late = {"filter": "clean.select", "from": "quality", "columns": "nothing"}
    sluice.run({**stages, "late": late}, cache=True, status=2)
    assert not rerun(sluice, stages) & {"log", "split", "fit"}


def test_damage_to_any_file_is_recomputed(sluice, stages):
    sluice.run(stages, cache=True)
    truth = results(sluice)
    chance = random.Random(1)
    for path in entries(sluice):
        content = bytearray(path.read_bytes())
        content[chance.randrange(len(content))] ^= 1
        path.write_bytes(content[: chance.choice([len(content), len(content) // 2])])
        sluice.run(stages, cache=True)
        assert results(sluice) == truth
        ran = [stage for stage in sluice.record()["stages"].values() if not stage["cached"]]
        assert len(ran) == (1 if path.suffix == ".last" else 2)


def test_a_dry_run_says_why_and_runs_nothing(sluice, stages):
    def reasons(*words):
        lines = sluice.run(stages, "--dry-run", *words, cache=True).stdout.splitlines()
        return {line.split()[0]: line.split(maxsplit=2)[2] for line in lines}

    assert reasons()["fit"] == "runs: it has not run yet"
    assert not sluice.out.exists()
    sluice.run(stages, cache=True)
    assert reasons("--set", "fit.l2=5") == {
        "log": "cached",
        "split": "cached",
        "fit": "runs: the option 'l2' changed",
        "top": "runs: its input from 'fit' changes",
        "quality": "runs: its input from 'top' changes",
        "save": "runs: writers always run",
    }
    assert reasons("--seed", 3)["log"] == "runs: the seed changed"
    log = sluice.write("log.csv", LOG + "u1,i12\n")
    assert reasons()["log"] == f"runs: {log} changed"


def test_the_limit_removes_what_was_used_longest_ago(sluice, stages, monkeypatch):
    sluice.run(stages, cache=True)
    one_run = sum(path.stat().st_size for path in entries(sluice))
    monkeypatch.setenv("SLUICE_CACHE_LIMIT", str(int(1.3 * one_run)))
    sluice.run(stages, "--seed", 1, cache=True)
    assert sum(path.stat().st_size for path in entries(sluice)) <= 1.3 * one_run
    assert rerun(sluice, stages, "--seed", 1) == {"save"}
    assert "log" in rerun(sluice, stages)
    monkeypatch.setenv("SLUICE_CACHE_LIMIT", "plenty")
    assert "SLUICE_CACHE_LIMIT" in sluice.run(stages, cache=True, status=2).stderr


def test_concurrent_runs_are_safe_while_each_empties_the_cache(sluice, stages, monkeypatch):
    sluice.run(stages, cache=True)
    truth = (sluice.out / "lists.csv").read_bytes()
    monkeypatch.setenv("SLUICE_CACHE_LIMIT", "0")
    command = [sluice.binary, "run", "pipeline.yaml", "--out"]
    runs = [subprocess.Popen([*command, f"out{at}"], cwd=sluice.folder) for at in range(6)]
    assert [run.wait(timeout=100) for run in runs] == [0] * 6
    assert {(sluice.folder / f"out{at}" / "lists.csv").read_bytes() for at in range(6)} == {truth}


def test_the_cache_is_shown_and_cleared(sluice, stages):
    assert sluice("cache").stdout.startswith("0 entries")
    sluice.run(stages, cache=True)
    shown = sluice("cache").stdout
    assert "train.ease" in shown
    assert "5 entries" in shown
    own = sluice.write(".cache/mine.txt", "not the cache's")
    assert sluice("cache", "clear").stdout.startswith("0 entries")
    assert entries(sluice) == []
    assert own.exists()


def test_a_run_on_another_host_keeps_its_files(sluice, stages):
    """NFS shows other hosts only the locks on files."""
    sluice.run(stages, cache=True)
    theirs = sluice.write(".cache/stages/.sluice-ABCDEF/half", "")
    with (sluice.folder / ".cache/stages/.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
        sluice.run(stages, cache=True)
        assert "a run is using the cache" in sluice("cache", "clear", status=1).stderr
    assert theirs.exists()


def test_a_cache_that_cannot_be_made_does_not_stop_a_run(sluice, stages, monkeypatch):
    monkeypatch.setenv("SLUICE_CACHE", str(sluice.folder / "log.csv"))
    assert "going on without the cache" in sluice.run(stages, cache=True).stderr
    assert sluice.rows("lists.csv")
