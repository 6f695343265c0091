"""Pipelines for the cluster's tests, and what they give on one machine."""

from waiting import wait_until

# Slow without computing, so that faults find it at work and many labs can share a processor.
PACED = '''
import os
import time

import sluice


def paced(stage: sluice.Stage, *, pieces: int = 20) -> None:
    """Pass rows on, pausing as long as the file `pace` says; or while the file `hold` exists."""
    rows = stage.read()
    size = -(-len(rows) // pieces)
    for start in range(0, len(rows), size):
        stage.emit(rows[start : start + size])
        while os.path.exists("hold"):
            open("holding", "w").close()
            time.sleep(0.05)
        if os.path.exists("pace"):
            time.sleep(float(open("pace").read()) / pieces)


sluice.run(paced, inputs={"rows": "interactions"}, outputs={"rows": "interactions"})
'''

ONE = ("--threads", 1)


def holdout(source=None, **fit):
    return {
        "log": source or {"filter": "ingest.sample", "users": 300, "items": 120, "rows": 8000},
        "split": {"filter": "clean.split", "from": "log", "test": 0.2},
        "fit": {"filter": "train.ials", "from": "split.train", "factors": 8} | fit,
        "top": {"filter": "predict.top", "from": {"model": "fit", "users": "split.test"}},
        "quality": {"filter": "evaluate.ranking", "from": {"ranked": "top", "truth": "split.test"}},
        "save": {"filter": "write.table", "from": "top", "path": "top.csv"},
    }


def paced(sluice, source=None):
    """The same, with a Python filter after the log."""
    sluice.write("paced.py", PACED)
    stages = holdout(source)
    stages["split"]["from"] = "slow"
    return stages | {"slow": {"filter": "./paced.py", "from": "log"}}


def results(sluice):
    return [(sluice.out / name).read_bytes() for name in ("top.csv", "metrics.json")]


def local_results(sluice, stages):
    """Leaves no output behind."""
    sluice.run(stages, *ONE)
    found = results(sluice)
    sluice.out.rename(sluice.folder / "local")
    return found


def start_held(cluster, sluice, source=None, **how):
    """A run that stays in mid-stream, with all that follow the log at work, until `hold` goes."""
    sluice.write("hold", "")
    stages = paced(sluice, source)
    run = cluster.start(stages, *ONE, **how)
    placed = how.get("placement", {}).get("stages", {})

    def is_at_work(name):
        own = placed.get(name, {})
        return len(cluster.lab.members(name)) == own.get("ranks", 1) + own.get("replicas", 0)

    await_file(run, sluice.folder / "holding")
    wait_until(lambda: all(map(is_at_work, stages.keys() - {"log"})), pause=0.1)
    return run


def await_file(run, path):
    wait_until(lambda: path.exists() or run.poll() is not None, 120)
    assert run.poll() is None, run.stderr.read()
