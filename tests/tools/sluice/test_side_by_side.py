"""Trials and entrants that run side by side give what they give one at a time."""

import json
import signal
import subprocess

import pytest
from experiments import FUTURE, HEADER, PAST, stages
from waiting import await_deaths, wait_until

HALVING = {
    "method": "halving",
    "budget": {"option": "fit.epochs", "min": 1, "max": 2, "factor": 2},
    "space": [{"fit.filter": "train.ials", "fit.factors": [2, 3]}, {"fit.filter": "train.popular"}],
}


def passing(script):
    """A pipeline whose training rows go through a shell, which is given `$0` by the sweep."""
    step = {"filter": "command", "from": "split.train", "run": ["sh", "-c", script, "${word}"]}
    return stages(step=step, fit={"from": "step"})


def without_times(value):
    if isinstance(value, dict):
        return {key: without_times(each) for key, each in value.items() if key != "seconds"}
    return list(map(without_times, value)) if isinstance(value, list) else value


@pytest.fixture(autouse=True)
def log(sluice):
    sluice.write("log.csv", HEADER + PAST + FUTURE)


@pytest.mark.parametrize(
    ("words", "name"),
    [
        (("sweep",), "sweep.json"),
        (("compare", "--try", "fit.filter=train.bpr", "--seeds", 2), "comparison.json"),
    ],
    ids=["sweep", "compare"],
)
def test_results_and_their_order_are_those_of_one_at_a_time(sluice, words, name):
    path = sluice.pipeline(stages(), sweep=HALVING)
    found = []
    for count in 1, 3:
        sluice(*words, path, "--no-cache", "--replicas", count, "--out", count)
        found.append(without_times(json.loads((sluice.folder / str(count) / name).read_text())))
    assert found[0] == found[1]


def test_trials_overlap_and_compute_what_they_share_once(sluice):
    """Trial a can end only after c has begun, and b fails."""
    script = """touch $0; [ $0 = b ] && exit 3
        while [ $0 = a ] && [ ! -e c ]; do sleep 0.01; done; cat"""
    source = {"filter": "command", "run": ["sh", "-c", "echo >> reads; cat log.csv"]}
    path = sluice.pipeline(
        passing(script) | {"log": source},
        params={"word": "a"},
        sweep={"replicas": 2, "space": {"word": ["a", "b", "c"]}},
    )
    sluice("sweep", path, "--out", sluice.out, timeout=60)
    trials = json.loads((sluice.out / "sweep.json").read_text())["trials"]
    assert [(each["settings"]["word"], "error" in each) for each in trials] == [
        ("a", False),
        ("b", True),
        ("c", False),
    ]
    assert "exit status 3" in trials[1]["error"]
    assert (sluice.folder / "reads").read_text() == "\n"


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_no_trial_outlives_the_sweep(sluice, monkeypatch, how):
    temporaries = sluice.folder / "tmp"
    temporaries.mkdir()
    monkeypatch.setenv("TMPDIR", str(temporaries))
    path = sluice.pipeline(
        passing("echo $$ > $0.new; mv $0.new $0.pid; exec sleep 60"),
        params={"word": "a"},
        sweep={"replicas": 2, "space": {"word": ["a", "b"]}},
    )

    with subprocess.Popen([sluice.binary, "sweep", path], cwd=sluice.folder) as sweep:
        wait_until(lambda: len(list(sluice.folder.glob("*.pid"))) == 2)
        sweep.send_signal(how)
        assert sweep.wait(30) == -how
    await_deaths(int(file.read_text()) for file in sluice.folder.glob("*.pid"))
    wait_until(lambda: not any(temporaries.iterdir()))
