"""What only Slurm has: asking for an allocation, living in one, and batch scripts."""

import json
import select
import signal

import pytest
from lab import ADDRESSES, words_of
from samples import ONE, holdout, local_results, results, start_held
from waiting import stalled

ODD = 'it\'s "$(touch hacked)" `touch hacked` \\ # %j'


@pytest.fixture
def engine():
    return "slurm"


def test_settings_reach_slurm(cluster, sluice, lab):
    slurm = {
        "partition": "small",
        "account": "shop",
        "time": 7,
        "gpus": 1,
        "flags": "--comment=a b",
    }
    placement = {"slurm": slurm, "stages": {"fit": {"threads": 2, "memory": "1GB"}}}
    run = start_held(cluster, sluice, placement=placement)
    job = lab.run("squeue", "--noheader", "--format=%P %a %l %b %k %N %C %m").stdout
    (sluice.folder / "hold").unlink()
    run.communicate()
    assert job == "small shop 7:00 gres:gpu:1 a b node3 2 1978M\n"
    assert run.returncode == 0


def test_a_run_stays_within_the_allocation_that_it_is_in(cluster, sluice, lab):
    inside = ("salloc", "--nodelist=node[2-3]", "--ntasks-per-node=2", "--mem=500M")
    lab.run(*inside, *cluster.command(holdout()), cwd=sluice.folder)
    stages = sluice.record()["stages"].values()
    assert {each["host"] for stage in stages for each in stage["members"]} == {"node2", "node3"}
    for wish, complaint in [
        ({"memory": "600MB"}, "'fit' needs 600 MB\n  node2 has 2 processors and 524 MB"),
        ({"threads": 3}, "stage 'fit' does not fit in the allocation"),
        ({"hosts": "node1"}, "must run in the allocation: unknown host 'node1'"),
    ]:
        command = cluster.command(holdout(), placement={"stages": {"fit": wish}})
        assert complaint in lab.run(*inside, *command, cwd=sluice.folder, status=2).stderr


def test_a_batch_script_runs_with_text_kept_as_text(sluice, lab):
    stages = holdout()
    expected = local_results(sluice, stages)
    pipeline = sluice.pipeline(stages, name=f"{ODD}.yaml")
    pipeline.write_text(json.dumps({"name": "two\n#SBATCH --nodes=9", "stages": stages}))
    placement = {"slurm": {"flags": [f"--comment={ODD}"]}, "defaults": {"threads": 1}}
    sluice.write("placement.yaml", json.dumps(placement))
    sluice.out = sluice.folder / f"{ODD}\r\n#PBS -l nodes=9"
    words = ("run", pipeline, "--on=slurm", "--sbatch", "--placement", "placement.yaml")
    with (sluice.folder / "job.sh").open("w") as script:
        lab.run(sluice.binary, *words, "--out", sluice.out, cwd=sluice.folder, stdout=script)
    assert lab.jobs() == []

    log = sluice.folder / "job.log"
    submit = ("sbatch", "--parsable", "--wait", "--output", log, script.name)
    job = lab.run(*submit).stdout.strip()
    assert results(sluice) == expected
    assert "finished" in log.read_text()
    shown = lab.run("scontrol", "show", "job", job).stdout
    assert f"Comment={ODD}" in shown
    assert "JobName=two #SBATCH --nodes=9" in shown
    assert not (sluice.folder / "hacked").exists()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_a_request_that_still_waits_is_withdrawn(cluster, lab, how):
    run = cluster.start(holdout(), *ONE, placement={"slurm": {"flags": "--begin=now+1hour"}})
    next(line for line in run.stderr if "queued and waiting" in line)
    assert lab.jobs()
    run.send_signal(how)
    run.communicate()
    lab.await_quiet(20)


@pytest.mark.parametrize(
    ("placement", "status", "complaint"),
    [
        ({"slurm": {"partition": "vast"}}, 2, "no nodes in the partition 'vast'"),
        ({"slurm": {"nodes": 4}}, 2, "4 nodes are asked for"),
        ({"slurm": {"time": "soon"}}, 2, "Invalid --time"),
        ({"defaults": {"srun_flags": "--bogus"}}, 1, "unrecognized option '--bogus'"),
    ],
    ids=["partition", "nodes", "time", "flag"],
)
def test_what_slurm_refuses_is_told(cluster, placement, status, complaint):
    assert complaint in cluster.run(holdout(), placement=placement, status=status).stderr


@pytest.mark.parametrize("engine", ["mpi"])
def test_mpirun_keeps_to_ssh_inside_a_job_and_leaves_no_folder(cluster, sluice, lab):
    own = {"ranks": 2, "mpirun_flags": ["--mca", "routed", "radix"]}
    command = cluster.command(holdout(), *ONE, placement={"stages": {"fit": own}})

    def folders():
        return {
            name
            for host in ADDRESSES
            for name in lab.run("ls", "/dev/shm", host=host).stdout.split()
        }

    before = folders()
    lab.run("salloc", "--nodes=1", *command, cwd=sluice.folder)
    assert len(sluice.record()["stages"]["fit"]["members"]) == 2
    lab.await_quiet()
    assert folders() == before


def test_a_cancelled_job_ends_the_run(cluster, sluice, lab):
    run = start_held(cluster, sluice)
    (salloc,) = (each for each in lab.processes("head") if words_of(each)[:1] == ["salloc"])
    # Slurm tells salloc and the nodes in no set order, and the runner can quote only what was said.
    with open(f"/proc/{salloc}/fd/2") as words, stalled([run.pid]):
        lab.run("scancel", lab.jobs()[0].split()[0])
        assert select.select([words], [], [], 60)[0]
    said = run.communicate(timeout=30)[1]
    assert run.returncode == 1
    assert "revoked" in said
    assert said.splitlines()[-1].startswith("sluice: stage '")


# In the place of the system's control groups, only for this command.
IN_GROUP = """
set -e
mount -t tmpfs none /sys/fs/cgroup
mkdir -p "$1/job/task"
echo 1000000 > "$1/job/$2"
echo "$3:/job/task" > /sys/fs/cgroup/own
mount --bind /sys/fs/cgroup/own /proc/$$/cgroup
shift 3
exec "$@"
"""


@pytest.mark.parametrize(
    "group",
    [
        ("/sys/fs/cgroup", "memory.max", "0:"),
        ("/sys/fs/cgroup/memory", "memory.limit_in_bytes", "4:memory"),
    ],
    ids=["v2", "v1"],
)
def test_a_job_s_limit_on_memory_is_known_to_its_stages(lab, sluice, group):
    rows = sluice.folder / "rows"
    sluice("stage", "ingest.sample", "--set", "items=2000", "--output", f"rows=file:{rows}")
    words = sluice.binary, "stage", "train.ease", "--input", f"rows=file:{rows}"
    said = lab.run("unshare", "--mount", "sh", "-c", IN_GROUP, "sh", *group, *words, status=2)
    assert "and 1.0 MB is free" in said.stderr
