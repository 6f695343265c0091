"""Each kind of fault once, in mid-stream. `make test-faults` has many, at random moments."""

import random
import signal

import pytest
from faults import FAULTS, PATIENCE, PLACEMENT, Blow, await_end, inject, judge, strike_briefly
from samples import ONE, await_file, holdout, local_results, paced, results, start_held
from waiting import halting, send, wait_until

GRAVE = [fault for fault, (_, limit) in FAULTS.items() if limit]


@pytest.mark.parametrize(
    ("fault", "engine"), [(fault, ("mpi", "slurm")[at % 2]) for at, fault in enumerate(GRAVE)]
)
def test_a_grave_fault_ends_the_run_in_time_and_is_named(cluster, sluice, lab, fault):
    run = start_held(cluster, sluice, placement=PLACEMENT)
    after = inject(lab, run, fault, random.Random(0))
    assert after.status == 1
    judge(after, fault, sluice, None)


def test_brief_faults_are_survived(cluster, sluice, lab):
    expected = local_results(sluice, paced(sluice))
    run = start_held(cluster, sluice, placement={"patience": 20})
    chance = random.Random(0)
    for fault in FAULTS:
        if fault not in GRAVE:
            strike_briefly(lab, fault, chance, patience=20)
    (sluice.folder / "hold").unlink()
    said = run.communicate(timeout=60)[1]
    assert run.returncode == 0, said
    assert results(sluice) == expected


def test_a_link_that_was_never_there_is_named(cluster, lab):
    stages = {"log": {"hosts": "node1"}, "split": {"hosts": "node2"}}
    placement = {"patience": PATIENCE, "defaults": {"hosts": "node3"}, "stages": stages}
    with lab.cut("node1", "node2"):
        said = cluster.run(holdout(), placement=placement, status=1).stderr.splitlines()[-1]
    assert said.startswith("sluice: stage 'log' (ingest.sample) on node1")
    assert "cannot reach stage 'split' (clean.split) on node2" in said


def test_a_cut_that_only_mpi_crosses_is_named(cluster, sluice, lab):
    fit = {"ranks": 2, "hosts": ["node1", "node2"]}
    placement = {"patience": PATIENCE, "defaults": {"hosts": "node3"}, "stages": {"fit": fit}}
    run = start_held(cluster, sluice, placement=placement)
    with lab.cut("node1", "node2"):
        (sluice.folder / "hold").unlink()
        after = await_end(run, Blow(("node1", "node2"), "fit"))
    assert after.status == 1
    judge(after, "long cut between nodes", sluice, None)


@pytest.mark.parametrize("engine", ["mpi"])
def test_a_host_that_does_not_answer_is_named(cluster, lab):
    placement = {"join_patience": 8, "defaults": {"here": True}}
    placement["stages"] = {"fit": {"here": False, "hosts": "node2"}}
    with lab.cut("node2"):
        said = cluster.run(holdout(), placement=placement, status=1).stderr
    assert "stage 'fit' (train.ials) on node2: it did not join within 8 s" in said


def test_a_rerun_resumes_from_the_cache_and_a_checkpoint(cluster, sluice, lab):
    stages = holdout(filter="train.neumf", hidden=[4], epochs=25, batch=256, patience=0)
    expected = local_results(sluice, stages)
    run = cluster.start(stages, *ONE, placement={"environment": halting(sluice, 25)}, cache=True)
    await_file(run, sluice.folder / "halted")
    wait_until(lambda: len(list(sluice.folder.glob(".cache/stages/*.json"))) == 2)  # log and split
    send([lab.members("fit")[0][2]], signal.SIGKILL)
    assert "stage 'fit' (train.neumf) on node" in run.communicate()[1]

    assert "resumed from a checkpoint" in cluster.run(stages, *ONE, cache=True).stderr
    assert sluice.record()["stages"]["split"]["cached"]
    assert results(sluice) == expected
