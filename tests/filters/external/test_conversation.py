"""A program written from docs/wire.md alone, and every way in which one can go wrong."""

import subprocess

import pytest
from hosting import alone, bare, between, this_python  # noqa: F401
from waiting import PATIENCE, await_deaths, wait_until

STARTS_SLEEPER = """
import subprocess, sys, time
def start_sleeper():
    with open("pids.tmp", "w") as file:
        print(os.getpid(), subprocess.Popen(["sleep", "100"]).pid, file=file)
    os.rename("pids.tmp", "pids")
"""


def assert_nothing_stays(sluice):
    await_deaths((sluice.folder / "pids").read_text().split())


def test_rows_options_and_reports(sluice):
    bare(
        sluice,
        """
        scale = {"name": "scale", "kind": "real", "default": 1, "above": 0, "help": "a factor"}
        for order in rounds(inputs=ROWS, outputs=ROWS, options=[scale], summary="Scale ratings"):
            columns, rows = read()
            for row in rows:
                row[2] *= order["options"]["scale"]
            print("printing is harmless")
            send("note", text="100%s done")
            send("tally", verb="scaled", count=len(rows), why="by request")
            send("point", curve="loss", step=1, value=0.5)
            send("metric", name="seed", value=order["seed"])
            write(columns, rows[::-1])
        """,
    )
    said = sluice.run(between(scale=2), "--seed", 9).stderr
    rows = sluice.rows("out.csv")
    assert [(row["user"], row["item"], row["rating"]) for row in rows] == [
        ("007", "b", "4"),
        ("7", "é", ""),
        ("007", "a", "9"),
    ]
    assert rows[1]["time"].startswith("2024-01-03T04:05:06.000007")
    for line in ("it | printing is harmless", "it: 100%s done", "it: scaled 3 rows by request"):
        assert line in said
    assert sluice.metrics() == {"it": {"seed": 9}}
    assert sluice.record()["stages"]["it"]["rounds"][""]["curves"] == {"loss": [[1, 0.5]]}

    assert "scale: must be above 0" in sluice.run(between(scale=0), status=2).stderr
    assert "did you mean 'scale'" in sluice.run(between(scael=1), status=2).stderr
    shown = sluice("filters", "./it.py").stdout
    assert "Scale ratings" in shown and "a factor (above 0; default: 1)" in shown


def test_a_path_is_relative_to_where_it_is_written(sluice):
    for folder in (".", "deep"):
        bare(sluice, f"for _ in rounds(outputs=ROWS): say('{folder}')", f"{folder}/it.py")
    (sluice.folder / "deep/bare_wire.py").symlink_to("../bare_wire.py")
    pipeline = sluice.pipeline(alone("it.py"), "deep/p.yaml")
    for sets, expected in [((), "deep"), (("--set", "it.filter=./it.py"), ".")]:
        sluice("run", pipeline, "--out", sluice.out, *sets)
        assert sluice.rows("out.csv") == [{"value": expected}]


@pytest.mark.parametrize(
    ("work", "message"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("sys.exit(0)", "ended with exit status 0 before it was done"),
        ("os.kill(os.getpid(), 11)", "killed by signal 11"),
        ("socket.send(b'hello')", "wrong frame: a frame is not one whole MessagePack map"),
        ("send('dance')", "'dance' out of turn"),
        ("send('read', port='other')", "asked to read 'other', and described no such port"),
        ("read(); read()", "past its end"),
        ("say(1); send('rows', count=2, data=[b'1234'])", "does not hold 2 values"),
        ("say(1); send('rows', count=1, data=[b'1234'])", "before it was sent"),
        ("pass", "nothing was emitted"),
    ],
)
def test_a_fault_fails_the_run_and_leaves_nothing(sluice, work, message):
    loop = f"for _ in rounds(inputs=ROWS, outputs=ROWS): start_sleeper(); print('clue'); {work}"
    bare(sluice, STARTS_SLEEPER + loop)
    said = sluice.run(between(), status=1).stderr
    assert message in said and "it | clue" in said
    assert f"stage 'it' ({sluice.folder}/it.py)" in said
    assert_nothing_stays(sluice)
    assert not (sluice.out / "out.csv").exists()


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ("import absent", 1, "| ModuleNotFoundError: No module named 'absent'"),
        ("import absent", 1, "name another Python in SLUICE_PYTHON"),
        ("", 1, "exit status 0 before it described itself"),
        ("import sluice", 1, "must end by calling sluice.run"),
        ("send('done'); receive()", 1, "first frame is 'done'"),
        ("[*rounds(protocol=2)]", 2, "speaks protocol 2"),
        ("[*rounds(outputs=[dict(name='x', type='tabel')])]", 2, "did you mean 'table'"),
        ("[*rounds(options=[dict(name='k', kind='int', default=1, min=2)])]", 2, "default of 'k'"),
        ("[*rounds(model=True, options=[dict(name='repeats', kind='int')])]", 2, "is taken"),
        ("[*rounds(outputs=ROWS)]; exit(3)", 1, "ended with exit status 3"),
    ],
)
def test_a_fault_at_the_start(sluice, body, status, message):
    bare(sluice, body)
    said = sluice.run(alone(), status=status).stderr
    assert message in said and "it.py" in said


def test_what_cannot_be_started(sluice, monkeypatch):
    assert "cannot read" in sluice.run(alone(), status=2).stderr
    assert "must be executable" in sluice.run(alone("./log.csv"), status=2).stderr
    assert "--set it.filter=./x.py" in sluice.run(alone("train../x.py"), status=2).stderr
    monkeypatch.setenv("SLUICE_PYTHON", "no-such-python")
    assert "SLUICE_PYTHON names" in sluice.run(alone("bare_wire.py"), status=2).stderr


def test_a_hang_at_the_start(sluice, monkeypatch):
    monkeypatch.setenv("SLUICE_START_SECONDS", str(PATIENCE))
    sluice.write("it", "#!/bin/sh\necho clue >&2\nsleep 100 &\necho $$ $! >pids\nwait").chmod(0o755)
    said = sluice.run(alone("./it"), status=1).stderr
    assert f"{PATIENCE} s passed before the program described itself" in said and "| clue" in said
    assert_nothing_stays(sluice)


def test_a_hang_only_when_it_is_to_run(sluice, monkeypatch):
    monkeypatch.setenv("SLUICE_START_SECONDS", str(PATIENCE))
    hang = "if os.path.exists('pids'): start_sleeper(); time.sleep(100)\nstart_sleeper()\n"
    bare(sluice, f"{STARTS_SLEEPER}{hang}[*rounds(outputs=ROWS)]")
    said = sluice.run(alone(), status=1).stderr
    assert "stage 'it'" in said
    assert f"{PATIENCE} s passed before the program described itself" in said
    assert_nothing_stays(sluice)


def test_a_long_round_is_no_hang(sluice, monkeypatch):
    monkeypatch.setenv("SLUICE_START_SECONDS", str(PATIENCE))
    work = f"time.sleep({PATIENCE} + 0.2); say('late')"
    bare(sluice, f"import time\nfor _ in rounds(outputs=ROWS): {work}")
    sluice.run(alone())
    assert sluice.rows("out.csv") == [{"value": "late"}]


@pytest.mark.parametrize("when", ["", "for _ in rounds(outputs=ROWS): "])
def test_killing_the_runner_leaves_nothing(sluice, when):
    bare(sluice, f"{STARTS_SLEEPER}{when}start_sleeper(); time.sleep(100)")
    words = [sluice.binary, "run", sluice.pipeline(alone())]
    with subprocess.Popen(words, cwd=sluice.folder) as runner:
        wait_until(lambda: (sluice.folder / "pids").exists() or runner.poll() is not None)
        assert runner.poll() is None
        runner.kill()
    assert_nothing_stays(sluice)
