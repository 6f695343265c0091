"""One try at each way that a write can fail. exhaustive.py has the many."""

import os
import signal
import subprocess

import pytest
from writing import AS_ORDINARY_USER, JUDGING, Job


def test_a_run_that_cannot_write_leaves_the_last_one_alone(sluice):
    job = Job(sluice, "run")
    for size in (2000, 30_000):  # a stage fails, and then the runner does
        job.check_failure(job.attempt("prlimit", f"--fsize={size}"), "File too large")
        assert job.results() == job.old

    for folder in ("out", "tmp"):
        (job.disk / folder).chmod(0o555)
        job.check_failure(job.attempt(*AS_ORDINARY_USER), "Permission denied", status=2)
        assert job.results() == job.old
        (job.disk / folder).chmod(0o755)

    (job.disk / "cache/stages").chmod(0o555)
    assert "going on without the cache" in job.attempt(*AS_ORDINARY_USER).stderr
    assert job.is_done()
    (job.disk / "cache/stages").chmod(0o755)


def test_the_cache_is_rid_of_what_a_power_cut_left(sluice):
    left = sluice.write(".cache/stages/.sluice-ABCDEF/half", "")
    sluice.run({"log": JUDGING["log"]}, cache=True)
    assert not left.parent.exists()


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("filters", -signal.SIGPIPE),
        ("tap pipeline.yaml log", 0),
        ("run pipeline.yaml --out out", -signal.SIGPIPE),
    ],
)
def test_a_closed_pipe_ends_it_quietly(sluice, words, status):
    write = {"filter": "write.table", "from": "log", "path": "-"}
    sluice.pipeline({"log": JUDGING["log"], "show": write})
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(
        [sluice.binary, *words.split()],
        cwd=sluice.folder,
        env=os.environ | {"TMPDIR": str(sluice.folder)},
        stdout=writing,
        stderr=subprocess.PIPE,
        check=False,
    )
    os.close(writing)
    assert done.returncode == status and b"sluice:" not in done.stderr
    assert not list(sluice.folder.rglob(".sluice-*"))
