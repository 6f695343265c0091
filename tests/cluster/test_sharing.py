"""Stages started by hand on a host of their own, and what must be shared with the others."""

import json
import re

import pytest
from faults import PATIENCE
from samples import await_file, holdout, local_results, paced, results

LOG = "user,item,time\n" + "".join(
    f"u{user},i{(user * step) % 17},{step}\n" for user in range(1, 40) for step in range(9)
)


def put(lab, host, path, content):
    lab.run("sh", "-c", 'umask 077; cat > "$0"', path, host=host, stdin=content)


def table(path):
    return {"filter": "ingest.table", "path": str(path)}


def join_by_hand(lab, sluice, runner, host):
    """Does as the runner says, with a copy of the ticket in the host's own folder."""
    next(line for line in runner.stderr if "for you to start this stage" in line)
    copy, join = runner.stderr.readline(), runner.stderr.readline()
    ticket = re.fullmatch(r" +scp -p head:(\S+) \.\n", copy)[1]
    lab.run("test", "!", "-e", ticket, host=host)
    put(lab, host, lab.local / ticket.rpartition("/")[2], lab.run("cat", ticket).stdout)
    return lab.start(sluice.binary, *join.split()[1:], host=host, cwd=lab.local)


def start(lab, sluice, pipeline, *flags, **placement):
    path = sluice.write("placement.yaml", json.dumps({"join_patience": 60, **placement}))
    words = "run", sluice.pipeline(pipeline), "--out", "out", "--threads", 1, "--placement", path
    return lab.start(sluice.binary, *words, *flags, cwd=sluice.folder)


def ending(process, status):
    said = process.communicate(timeout=60)[1]
    assert process.returncode == status, said
    return said


@pytest.mark.parametrize("on", [None, "slurm", "mpi"])
def test_a_stage_reads_what_only_its_own_host_has(lab, sluice, on):
    expected = local_results(sluice, holdout(table(sluice.write("log.csv", LOG))))
    put(lab, "node3", lab.local / "far.csv", LOG)
    stages = holdout(table(lab.local / "far.csv"))
    flags = lab.flags(on) if on else ()
    runner = start(lab, sluice, stages, *flags, stages={"log": {"by_hand": "node3"}})
    joiner = join_by_hand(lab, sluice, runner, "node3")
    ending(runner, 0)
    ending(joiner, 0)
    assert results(sluice) == expected
    assert list(sluice.record()["inputs"]) == [f"node3:{lab.local}/far.csv"]


def test_both_ends_give_up_on_a_cut_link_to_a_stage_started_by_hand(lab, sluice):
    sluice.write("hold", "")
    stages = paced(sluice)
    runner = start(lab, sluice, stages, patience=PATIENCE, stages={"split": {"by_hand": True}})
    joiner = join_by_hand(lab, sluice, runner, "node2")
    await_file(runner, sluice.folder / "holding")
    with lab.cut("node2"):
        assert "stage 'split' (clean.split) on node2" in ending(runner, 1).splitlines()[-1]
        assert "lost contact with the runner at head" in ending(joiner, 1)
    assert not sluice.out.exists()


@pytest.mark.parametrize("what", ["current folder", "results", "cache", "output", "binary"])
def test_what_is_not_shared_is_named_though_it_exists_everywhere(lab, sluice, monkeypatch, what):
    stages, binary, folder, out = holdout(), sluice.binary, sluice.folder, sluice.out
    if what == "current folder":
        folder = lab.local
    elif what == "results":
        out = lab.local
    elif what == "cache":
        monkeypatch.setenv("SLUICE_CACHE", str(lab.local))
    elif what == "output":
        stages["save"]["path"] = lab.local / "top.csv"
    else:
        binary = lab.local / "sluice"
        lab.run("cp", sluice.binary, binary)
    words = "run", sluice.pipeline(stages), "--out", out, "--threads", 1, *lab.flags("mpi")
    said = lab.run(binary, *words, cwd=folder, status=1 if what == "binary" else 2).stderr
    assert re.search(r"node\d", said.splitlines()[-1])
    assert str(lab.local) in said.splitlines()[-1]
    assert "done in" not in said


def test_copies_of_an_input_on_local_disks_will_do_if_they_are_equal(lab, sluice):
    path = lab.local / "copy.csv"
    cluster, placement = lab.runs(sluice, "slurm"), {"stages": {"log": {"hosts": "node1"}}}
    put(lab, "head", path, LOG)
    put(lab, "node1", path, LOG.replace("u1,", "u2,"))
    said = cluster.run(holdout(table(path)), placement=placement, status=2).stderr
    assert f"on node1: {path} is not shared with the runner's host: its contents differ" in said
    put(lab, "node1", path, LOG)
    cluster.run(holdout(table(path)), "--threads", 1, placement=placement)


FIRST = '''
import os

import sluice


def first(stage: sluice.Stage, *, table: str = "") -> None:
    """Keep as many rows as the file `table` says."""
    print("in", os.environ.get("ONLY_AT_THE_RUNNER"))
    with open(table) as file:
        stage.emit(stage.read()[: int(file.read())])


sluice.run(first, inputs={"rows": "interactions"}, outputs={"rows": "interactions"})
'''


def test_a_program_is_cached_by_what_its_own_host_has(lab, sluice, cluster, monkeypatch):
    monkeypatch.setenv("ONLY_AT_THE_RUNNER", "1")  # ssh does not pass it on
    sluice.write("first.py", FIRST)
    count = lab.local / "count"
    stages = {
        "log": {"filter": "ingest.sample", "rows": 500},
        "first": {"filter": "./first.py", "from": "log", "table": str(count)},
        "save": {"filter": "write.table", "from": "first", "path": "first.csv"},
    }

    def run_with(rows):
        cluster.run(stages, cache=True, placement={"stages": {"first": {"hosts": "node2"}}})
        assert len(sluice.rows("first.csv")) == rows
        return sluice.record()["stages"]["first"]["cached"]

    put(lab, "head", count, "5")
    put(lab, "node2", count, "5")
    assert not run_with(5)
    put(lab, "node2", count, "7")
    assert not run_with(7)
    assert run_with(7)
