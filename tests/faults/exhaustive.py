"""Every job of writing.py, with the disk full at every size, and broken off at every system call.

`make test-robustness` runs this in a mount namespace of its own, where tests mount small disks.
"""

import contextlib
import itertools
import os
import shutil
import subprocess
import time

import pytest
from filters.serve.serving import SAVED, Server
from waiting import wait_until
from writing import AS_ORDINARY_USER, JOBS, Job

PAGE = 4096
# Of a command that makes several runs, only the end differs from the job "run".
LAST_CALLS = {"sweep": 8, "compare": 2}


@pytest.fixture
def small_disk(sluice):
    """Mounts `disk`. Gives a function that leaves so many bytes of it free."""
    assert os.environ.get("SLUICE_OWN_MOUNTS"), "run this by `make test-robustness`"
    disk = sluice.folder / "disk"
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "sluice-test", disk], check=True)

    def leave(free):
        (disk / "ballast").unlink(missing_ok=True)
        about = os.statvfs(disk)
        (disk / "ballast").write_bytes(bytes(max(0, about.f_bavail * about.f_frsize - free)))

    yield leave
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.parametrize("name", JOBS)
def test_a_full_disk(sluice, small_disk, name):
    job = Job(sluice, name)
    free = 0
    while True:
        small_disk(free)
        done = job.attempt()
        job.check_nothing_is_damaged()
        if done.returncode == 0:
            break
        job.check_failure(done, "No space left")
        small_disk(1 << 30)
        job.check_next_run_works()
        job.reset()
        free += PAGE * (1 + free // (2 * PAGE))
    assert job.is_done()
    assert free > 0 or name == "prune"


def faults_in(job, call, fault):
    """Runs the job with a fault at the command's first such call, at its second, and so on."""
    trace = job.sluice.folder / "trace"
    watch = ["strace", "-o", trace, "-e", f"trace={call}"]
    job.attempt(*watch)
    job.reset()
    turns = range(1, trace.read_text().count(f"{call}(") + 1)
    for turn in turns[-LAST_CALLS.get(job.name, 0) :]:
        yield job.attempt(*watch, "-e", f"inject={call}:{fault}:when={turn}")
        job.check_next_run_works()
        job.reset()


def wait_for_janitor(job):
    deadline = time.monotonic() + 10
    while time.monotonic() < deadline:
        with contextlib.suppress(FileNotFoundError):
            if not [path for path in job.litter() if path.is_dir()]:
                return
        time.sleep(0.01)
    pytest.fail(f"left behind: {job.litter()}")


@pytest.mark.parametrize("name", JOBS)
def test_kill_9_before_each_change(sluice, name):
    job = Job(sluice, name)
    kills = 0
    for call in ("rename", "unlink" if name in ("run", "prune") else "fsync"):
        for done in faults_in(job, call, "signal=KILL"):
            assert done.returncode == -9
            wait_for_janitor(job)
            job.check_nothing_is_damaged()
            kills += 1
    assert kills > 0


@pytest.mark.parametrize("name", JOBS)
def test_a_disk_that_fails_to_rename_or_flush(sluice, name):
    job = Job(sluice, name)
    for call in ("rename", "fsync"):
        for done in faults_in(job, call, "error=EIO"):
            job.check_nothing_is_damaged()
            if done.returncode == 0:  # it was the cache
                assert job.is_done()
            else:
                job.check_failure(done, "Input/output error")


@pytest.mark.parametrize("name", ["run", "checkpoints", "publish"])
def test_kill_9_of_stages_as_they_write(sluice, name):
    job = Job(sluice, name)
    for call in ("pwrite64", "rename"):
        for step in itertools.count():
            turn = 2**step
            inject = f"inject={call}:signal=KILL:when={turn}"
            follow = ["strace", "-f", "-o", os.devnull, "-e", f"trace={call}", "-e", inject]
            done = job.attempt(*follow)
            wait_for_janitor(job)
            job.check_nothing_is_damaged()
            assert done.returncode in (0, -9) or "killed by signal 9" in done.stderr
            job.check_next_run_works()
            job.reset()
            if done.returncode == 0:
                assert step > 0
                break


@pytest.mark.parametrize("name", JOBS)
def test_a_read_only_folder(sluice, name):
    job = Job(sluice, name)
    folder = job.disk / {"stage": "."}.get(name, "models" if "models/1" in str(job.old) else "out")
    folder.chmod(0o555)
    done = job.attempt(*AS_ORDINARY_USER)
    folder.chmod(0o755)
    job.check_failure(done, "Permission denied", status=2)
    assert job.results() == job.old
    job.check_next_run_works()


def test_a_spool_on_a_full_disk(sluice, small_disk):
    """The rows wait there for the other side of the join, which needs them all."""
    stages = {
        "log": {"filter": "ingest.sample", "rows": 100_000},
        "users": {"filter": "clean.duplicates", "from": "log", "by": "user"},
        "ids": {"filter": "clean.select", "from": "users", "columns": "user"},
        "joined": {"filter": "clean.join", "from": {"rows": "log", "with": "ids"}, "on": "user"},
        "save": {"filter": "write.table", "from": "joined", "path": "rows.csv"},
    }
    small_disk(PAGE)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMPDIR", "disk")
        assert "a spool in disk: No space left" in sluice.run(stages, status=1).stderr
    assert not sluice.out.exists()


@contextlib.contextmanager
def served(sluice):
    words = ["serve", SAVED / "ease.sluice", "--port", 0, "--state", "disk/state", "--threads", 1]
    server = Server(sluice, words, sluice.folder / "server.log")
    server.state = sluice.folder / "disk/state"
    try:
        yield server
    finally:
        server.process.kill()
        server.process.wait()


def record(server, name):
    return server.post("/v1/users/ana/events", {"events": [{"item": "i1", "id": name}]})


def recorded(server):
    return {event["id"] for event in server.get("/v1/users/ana/events").json["events"]}


def test_a_server_whose_disk_fills_keeps_answering_and_loses_nothing(sluice, small_disk):
    with served(sluice) as server:
        server.wait_until_up()
        small_disk(10 * PAGE)
        replies = {str(at): record(server, str(at)).status for at in range(30)}
        kept = {name for name, status in replies.items() if status == 201}
        assert kept and set(replies.values()) == {201, 500}
        assert "disk is full" in server.log
        assert server.top("ana").items and recorded(server) == kept
        small_disk(1 << 30)
        assert record(server, "later").status == 201
    with served(sluice) as server:
        assert recorded(server.wait_until_up()) == kept | {"later"}


def test_a_first_start_on_a_full_disk_spoils_no_later_one(sluice, small_disk):
    for free in itertools.count(0, 2 * PAGE):
        shutil.rmtree(sluice.folder / "disk/state", ignore_errors=True)
        small_disk(free)
        with served(sluice) as server:
            wait_until(lambda: server.process.poll() is not None or "serving ease" in server.log)
            if server.process.poll() is None:
                break
            said = server.log.splitlines()[-1]
            assert server.process.returncode == 1 and "disk/state" in said, said
            assert "No space left" in said or "disk is full" in said, said
        small_disk(1 << 30)
        with served(sluice) as server:
            assert record(server.wait_until_up(), "first").status == 201
    assert free > 0


def test_kill_9_during_a_first_start_spoils_no_later_one(sluice):
    words = ["serve", SAVED / "ease.sluice", "--port", "0", "--state", "disk/state"]
    for call in ("rename", "fsync", "fdatasync", "pwrite64", "unlink"):
        for turn in range(1, 4):
            shutil.rmtree(sluice.folder / "disk", ignore_errors=True)
            # It comes to epoll_create1 only once it has written all.
            faults = [f"{call}:signal=KILL:when={turn}", "epoll_create1:signal=KILL"]
            inject = [word for fault in faults for word in ("-e", f"inject={fault}")]
            command = ["strace", "-o", os.devnull, *inject, sluice.binary, *words]
            assert subprocess.run(command, cwd=sluice.folder, timeout=60, check=False).returncode
            with served(sluice) as server:
                assert record(server.wait_until_up(), "first").status == 201
