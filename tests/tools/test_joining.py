"""`sluice join`, by hand and over loopback. tests/cluster has it on other hosts and by engines."""

import json
import os
import re
import shlex
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import zmq
from test_run import LOG, children_of, holdout, sample, table
from waiting import PATIENCE, await_deaths, stalled, wait_until


class Run:
    """A run whose stages `by_hand` wait for the test to start them."""

    def __init__(self, sluice):
        self.sluice = sluice
        self.processes = []

    def spawn(self, *words, **how):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.processes.append(subprocess.Popen(words, text=True, **pipes, **how))
        return self.processes[-1]

    def words(self, stages, *by_hand, **settings):
        places = {name: {"by_hand": True} for name in by_hand}
        placement = json.dumps({"address": "127.0.0.1", "stages": places, **settings})
        flags = ["--placement", self.sluice.write("placement.yaml", placement), "--threads", "1"]
        return "run", self.sluice.pipeline(stages), "--out", "out", *flags

    def start(self, stages, *by_hand, **settings):
        words = self.words(stages, *by_hand, **settings)
        self.runner = self.spawn(self.sluice.binary, *words, cwd=self.sluice.folder)
        self.said = "".join(self.runner.stderr.readline() for _ in range(3 * len(by_hand)))
        paths = re.findall(r"scp -p '?127\.0\.0\.\d:([^']+?)'? \.\n", self.said)
        self.tickets = {Path(path).stem: Path(path) for path in paths}
        assert set(self.tickets) == set(by_hand), self.said

    def join(self, stage, ticket=None, binary=None):
        ticket = ticket or self.tickets[stage]
        return self.spawn(binary or self.sluice.binary, "join", ticket, stage, cwd="/")

    def start_reading(self, **settings):
        """Gives the joiner and its stage's id. That waits for the log on the joiner's input."""
        self.start(holdout(table("-")), "log", **settings)
        joiner = self.join("log")

        def all_have_started():
            assert joiner.poll() is None, joiner.stderr.read()
            return stages_of(joiner) and len(stages_of(self.runner)) == 5

        wait_until(all_have_started)
        return joiner, stages_of(joiner)[0]

    def forge(self, stage, **changes):
        content = {**json.loads(self.tickets[stage].read_text()), **changes}
        path = self.sluice.write("forged.ticket", json.dumps(content))
        path.chmod(0o600)
        return path

    def end(self, status=0):
        self.runner.wait(timeout=30)
        self.said += self.runner.stderr.read()
        assert self.runner.returncode == status, self.said
        return self.said


def stages_of(process):
    return [pid for pid, words in children_of(process).items() if "\0stage\0" in words]


def ending(process, status, stdin=""):
    said = process.communicate(stdin, timeout=30)[1]
    assert process.returncode == status, said
    return said


@pytest.fixture
def run(sluice):
    made = Run(sluice)
    yield made
    for process in made.processes:
        process.kill()
        with suppress(ValueError):
            process.communicate()


def test_joined_stages_give_what_a_local_run_does(sluice, run):
    stages = holdout(table(str(sluice.folder / "far.csv")))
    run.start(stages, "log", "fit", "top")
    log = sluice.write("far.csv", LOG)  # only now, so the runner has not looked for it
    for joiner in [run.join(name) for name in run.tickets]:
        ending(joiner, 0)
    assert "fit: read every row as one interaction" in run.end()
    lists, metrics, record = sluice.rows("lists.csv"), sluice.metrics(), sluice.record()
    host = socket.gethostname()
    assert all(stage["members"][0]["host"] == host for stage in record["stages"].values())
    assert record["stages"]["fit"]["memory"] > 0 < record["stages"]["fit"]["cpu_seconds"]
    sluice.run(stages, "--threads", 1)
    assert (lists, metrics) == (sluice.rows("lists.csv"), sluice.metrics())
    assert record["inputs"] == {f"{host}:{log}": sluice.record()["inputs"][str(log)]}


def test_the_commands_to_type_keep_an_odd_folder_and_stage_name_as_they_are(run, monkeypatch):
    with tempfile.TemporaryDirectory(prefix="a $b;", dir="/tmp") as folder:
        monkeypatch.setenv("TMPDIR", folder)
        run.start({"-h": sample(500)}, "-h")
        copy, join = map(shlex.split, run.said.splitlines()[1:])
        assert copy == ["scp", "-p", f"127.0.0.1:{run.tickets['-h']}", "."]
        ending(run.spawn(run.sluice.binary, *join[1:], cwd=run.tickets["-h"].parent), 0)
        run.end()


def test_a_joiner_beside_the_runner_is_reached_at_the_runner_s_address(sluice, run):
    """Debian gives a host's own name such an address; the joiner's is then 127.0.0.1."""
    sluice.write("log.csv", LOG)
    run.start(holdout(table()), "fit", address="127.0.0.2")
    ending(run.join("fit"), 0)
    run.end()


def test_later_stages_are_cached_by_the_far_file_s_contents(sluice, run):
    def cached(content):
        run.start(holdout(table(str(sluice.write("far.csv", content)))), "log")
        ending(run.join("log"), 0)
        run.end()
        return {name for name, stage in sluice.record()["stages"].items() if stage["cached"]}

    assert cached(LOG) == set()
    assert cached(LOG) == {"split", "fit", "top", "quality"}
    assert cached(LOG + "u1,i0\n") == set()


def test_a_far_file_that_changes_while_it_is_read_keeps_all_out_of_the_cache(sluice, run):
    os.mkfifo(sluice.folder / "names")
    log = sluice.write("far.csv", LOG)
    stages = {**holdout(table(str(log))), "late": {**table("names"), "as": "table"}}
    run.start(stages, "log", "late")
    joiner = run.join("log")
    assert "log: joined from" in run.runner.stderr.readline()
    log.write_text(LOG + "u1,i0\n")
    run.join("late")
    sluice.write("names", "a,b\n1,2\n")
    ending(joiner, 0)
    run.end()
    assert list((sluice.folder / ".cache" / "stages").glob("*.json")) == []


def test_a_program_s_lines_and_failure_come_to_the_runner(sluice, run):
    sluice.write("log.csv", LOG)
    command = ["sh", "-c", "echo far away >&2; exit 3"]
    run.start({"log": table(), "odd": {"filter": "command", "from": "log", "run": command}}, "odd")
    assert "status 3" in ending(run.join("odd"), 1)
    said = run.end(1)
    assert "odd | far away" in said
    assert f"stage 'odd' (command) on {socket.gethostname()}: " in said


def test_a_missing_file_is_refused_with_its_host(run):
    run.start(holdout(table("/no/such.csv")), "log")
    assert "cannot read /no/such.csv" in ending(run.join("log"), 2)
    assert f"on {socket.gethostname()}: cannot read /no/such.csv" in run.end(2)


@pytest.mark.parametrize("name", ["save", "quality"])
def test_a_stage_that_leaves_files_cannot_be_started_by_hand(sluice, run, name):
    sluice.write("log.csv", LOG)
    said = sluice(*run.words(holdout(table()), name), status=2).stderr
    assert re.search(f"'{name}'.*by hand", said)


def test_the_wait_has_an_end(run):
    run.start(holdout(table("-")), "log", join_patience=1)
    assert "stage 'log' (ingest.table): it did not join within 1 s" in run.end(1)
    assert not run.tickets["log"].exists()


def test_strangers_and_second_comers_are_refused_and_the_run_goes_on(sluice, run):
    joiner, _ = run.start_reading()
    ticket = json.loads(run.tickets["log"].read_text())
    with socket.create_connection(("127.0.0.1", ticket["port"])) as stranger:
        stranger.sendall(bytes(range(255, -1, -1)) * 9)
    with zmq.Context() as context, context.socket(zmq.DEALER) as plain:
        plain.linger = 0
        plain.connect(f"tcp://127.0.0.1:{ticket['port']}")
        plain.send(b'j{"stage": "log"}')
        assert not plain.poll(100)
    forged = run.forge("log", key=zmq.curve_keypair()[1].decode())
    assert "does not accept this ticket" in ending(run.join("log", forged), 2)
    assert "for the stage 'log' only" in ending(run.join("fit", run.tickets["log"]), 2)
    assert "has joined already" in ending(run.join("log"), 2)
    ending(joiner, 0, LOG)
    run.end()
    assert len(sluice.rows("lists.csv")) == 60


def exchange(line, word, answer):
    line.send_string(word)
    while line.recv_string()[0] != answer:
        pass


@contextmanager
def stand_in(sluice, run, **settings):
    """The line of a joiner that is asked to check its files. The cache tells it the build."""
    stages = {"log": sample(500)}
    sluice("run", sluice.pipeline(stages), "--out", "first")
    recipe = json.loads(next(sluice.folder.glob(".cache/**/*.last")).read_text())[1]
    hello = {"stage": "log", "host": "far", "processors": 1, "platform": recipe["platform"]}
    hello |= {"address": "127.0.0.1", "runner_address": "127.0.0.1"}
    hello["version"] = sluice("--version").stdout.split()[1]
    run.start(stages, "log", **settings)
    ticket = json.loads(run.tickets["log"].read_text())
    with zmq.Context() as context, context.socket(zmq.DEALER) as line:
        line.linger, line.rcvtimeo = 0, 30_000
        line.curve_serverkey = ticket["runner"].encode()
        line.curve_secretkey = ticket["key"].encode()
        line.curve_publickey = zmq.curve_public(ticket["key"].encode())
        line.connect(f"tcp://127.0.0.1:{ticket['port']}")
        exchange(line, "j" + json.dumps(hello), "c")
        yield line


def test_a_joiner_that_is_stuck_on_its_files_ends_the_run(sluice, run):
    with stand_in(sluice, run, join_patience=PATIENCE):
        assert f"on far: it did not check its files within {PATIENCE} s" in run.end(1)


DONE = {"event": "done", "inputs": {}, "outputs": {}, "seconds": 1}


@pytest.mark.parametrize(
    ("events", "status"),
    [
        ([DONE, '{"event": "progr'], 0),  # a process may end in mid-line
        (['{"event": "no', DONE], 1),
        ([{"event": "metric", "name": "ndcg", "value": "high"}, DONE], 1),
        ([DONE | {"filter": 7}], 1),
        ([DONE | {"sample": {"type": "ranked"}}], 1),
        ([{"event": "uses", "uses": {}, "notes": [1]}, DONE], 1),
    ],
    ids=["sound", "torn", "metric", "record", "sample", "uses"],
)
def test_a_report_of_the_wrong_shape_fails_the_run(sluice, run, events, status):
    with stand_in(sluice, run) as line:
        exchange(line, "r{}", "s")
        for event in events:
            line.send_string("e" + (event if isinstance(event, str) else json.dumps(event)))
        line.send_string('x{"status": 0}')
        said = run.end(status)
    assert said.endswith("on far: it sent a report that cannot be read\n") == bool(status)


def test_keys_are_only_in_the_ticket(sluice, run):
    joiner, stage = run.start_reading()
    assert run.tickets["log"].stat().st_mode & 0o777 == 0o600
    ticket = json.loads(run.tickets["log"].read_text())
    seen = [
        Path(f"/proc/{pid}/{part}").read_bytes()
        for pid in (joiner.pid, stage, *children_of(run.runner))
        for part in ("cmdline", "environ")
    ]
    seen += [ending(joiner, 0, LOG).encode(), run.end().encode()]
    seen += [path.read_bytes() for path in sluice.folder.rglob("*") if path.is_file()]
    assert not any(ticket[key].encode() in text for key in ("key", "runner") for text in seen)
    assert not run.tickets["log"].parent.exists()


@pytest.mark.parametrize(
    ("content", "message"), [("[]", "damaged"), ("{}", "not a ticket"), ("\0\xff", "damaged")]
)
def test_a_wrong_ticket_is_refused(sluice, content, message):
    sluice.write("ticket", content).chmod(0o600)
    assert message in sluice("join", "ticket", "log", status=2).stderr


def test_another_version_is_named(sluice, run):
    version = sluice("--version").stdout.split()[1]
    other = "9" * len(version)
    changed = sluice.binary.read_bytes().replace(f"{version}\0".encode(), f"{other}\0".encode())
    binary = sluice.write("other", changed)
    binary.chmod(0o755)
    run.start(holdout(table("-")), "log")
    host = socket.gethostname()
    for said in (ending(run.join("log", binary=binary), 2), run.end(2)):
        assert f"{host} has Sluice {other} (build " in said
        assert f"the runner's host, {host}, has {version} (build " in said
    binary.unlink()


@pytest.mark.parametrize(
    ("victim", "how", "message"),
    [
        ("stage", signal.SIGKILL, "killed by signal 9"),
        ("joiner", signal.SIGKILL, "lost contact"),
        ("joiner", signal.SIGSTOP, f" {PATIENCE} s"),
        ("runner", signal.SIGKILL, None),
        ("runner", signal.SIGSTOP, None),
    ],
)
def test_a_fault_ends_the_run_and_leaves_nothing(sluice, run, victim, how, message):
    joiner, stage = run.start_reading(patience=PATIENCE if how == signal.SIGSTOP else 60)
    everyone = [*children_of(joiner), *children_of(run.runner)]
    pid = {"stage": stage, "joiner": joiner.pid, "runner": run.runner.pid}[victim]
    os.kill(pid, how)
    if message:
        said = run.end(1).splitlines()[-1]
        assert f"stage 'log' (ingest.table) on {socket.gethostname()}: " in said
        assert message in said
    else:
        assert joiner.wait(timeout=20) == 1
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGCONT)
    assert joiner.wait(timeout=20) != 0 != run.runner.wait(timeout=20)
    await_deaths(everyone)
    assert not sluice.out.exists()
    assert not run.tickets["log"].parent.exists()


def test_a_short_stall_is_survived(sluice, run):
    joiner, stage = run.start_reading(patience=8)
    with stalled((stage, joiner.pid, run.runner.pid)):
        joiner.stdin.write(LOG)
        joiner.stdin.close()
        time.sleep(8 / 4)
    run.end()
    assert len(sluice.rows("lists.csv")) == 60
