"""Each kind of write as a job that can be made to fail, again and again, from the same start.

All that a job writes lies in `disk`: results, the cache and temporary files.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path

LOG = {"filter": "ingest.sample", "users": 60, "items": 40, "rows": 900}
TRAINING = {"log": LOG, "fit": {"filter": "train.item_knn", "from": "log"}}
JUDGING = {
    "log": LOG,
    "split": {"filter": "clean.split", "from": "log", "by": "random"},
    "fit": {"filter": "train.item_knn", "from": "split.train"},
    "top": {"filter": "predict.top", "from": {"model": "fit", "users": "split.test"}},
    "quality": {"filter": "evaluate.ranking", "from": {"ranked": "top", "truth": "split.test"}},
    "lists": {"filter": "write.table", "from": "top", "path": "lists.csv"},
}
SMALL_NETWORK = {"factors": 4, "hidden": [4], "epochs": 2, "batch": 2048, "validation": 0}
PIPELINES = {
    "judge": {"stages": JUDGING | {"model": {"filter": "write.model", "from": "fit"}}},
    "tune": {"stages": JUDGING, "sweep": {"space": {"fit.neighbors": [3, 30]}}},
    "publish": {
        "stages": TRAINING
        | {
            "to": {
                "filter": "write.model",
                "from": "fit",
                "folder": "disk/models",
                "accept_data": True,
            }
        }
    },
    "learn": {
        "stages": {
            "log": LOG,
            "fit": {"filter": "train.neumf", "from": "log", **SMALL_NETWORK},
            "model": {"filter": "write.model", "from": "fit"},
        }
    },
}

RUN = "--out disk/out --threads 1 --seed"
VERSIONS = [f"run publish.yaml {RUN} {seed}" for seed in (1, 2, 3)]
BY_HAND = "stage ingest.sample --set rows=2000 --output rows=file:disk/rows.stream --seed"
# The commands that save something earlier, and last the one that is made to fail.
JOBS = {
    "run": [f"run judge.yaml {RUN} {seed}" for seed in (1, 2)],
    "checkpoints": [f"run learn.yaml {RUN} {seed}" for seed in (1, 2)],
    "sweep": [f"sweep tune.yaml {RUN} {seed}" for seed in (1, 2)],
    "compare": [f"compare tune.yaml --try fit.neighbors=3 {RUN} {seed}" for seed in (1, 2)],
    "stage": [f"{BY_HAND} {seed}" for seed in (1, 2)],
    "publish": VERSIONS[:2],
    "promote": [*VERSIONS, "models disk/models promote 1"],
    "rollback": [*VERSIONS, "models disk/models rollback"],
    "prune": [*VERSIONS, "models disk/models prune --keep 1"],
}
# These hold times, so they differ from run to run.
DATED = {"run.json", "version.json", "sweep.json", "comparison.json", "report.html"}
# These are removed before a run's files are replaced, so that they never describe others.
RECORDS = {"run.json", "metrics.json", "report.html"}

# Root would write in a read-only folder.
AS_ORDINARY_USER = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


def is_whole(path, content):
    return b"</html>" in content[-20:] if path.suffix == ".html" else json.loads(content)


class Job:
    def __init__(self, sluice, name):
        self.sluice, self.name = sluice, name
        self.disk = sluice.folder / "disk"
        (self.disk / "tmp").mkdir(parents=True)
        for title, pipeline in PIPELINES.items():
            sluice.write(f"{title}.yaml", json.dumps(pipeline))
        *earlier, self.command = JOBS[name]
        for command in earlier:
            self.succeed(command)
        shutil.copytree(self.disk, sluice.folder / "start")
        self.old = self.results()
        self.succeed()
        self.new = self.results()
        self.reset()

    def reset(self):
        for each in self.disk.iterdir():
            shutil.rmtree(each) if each.is_dir() else each.unlink()
        shutil.copytree(self.sluice.folder / "start", self.disk, dirs_exist_ok=True)

    def attempt(self, *wrapper, command=None):
        places = {"SLUICE_CACHE": "disk/cache", "TMPDIR": "disk/tmp"}
        return subprocess.run(
            [*wrapper, self.sluice.binary, *(command or self.command).split()],
            cwd=self.sluice.folder,
            env=os.environ | places | {"SLUICE_CHECKPOINT_SECONDS": "0"},
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )

    def succeed(self, command=None):
        done = self.attempt(command=command)
        assert done.returncode == 0, done.stderr

    def results(self):
        """The files that a user would look at."""
        paths = (path.relative_to(self.disk) for path in self.disk.rglob("*") if path.is_file())
        return {
            path: (self.disk / path).read_bytes()
            for path in paths
            if path.parts[0] not in ("cache", "tmp", "ballast") and "/." not in f"/{path}"
        }

    def litter(self):
        return sorted(self.disk.rglob(".sluice-*"))

    def is_done(self):
        now = self.results()
        return now.keys() >= self.new.keys() and all(
            now[path] == content for path, content in self.new.items() if path.name not in DATED
        )

    def check_nothing_is_damaged(self):
        """Each file is the old one or the new one, and a record is only beside its own."""
        now = self.results()
        assert {path.name for path in (self.old.keys() & self.new.keys()) - now.keys()} <= RECORDS
        for path, content in now.items():
            known = content in (self.old.get(path), self.new.get(path))
            assert known or (path.name in DATED and is_whole(path, content)), path
            if path.name == "run.json":
                expected = self.old if content == self.old[path] else self.new
                beside = [each for each in now if each.parent == path.parent]
                assert all(now[each] == expected[each] for each in beside if each.name not in DATED)
        for version in self.disk.glob("models/[0-9]*"):
            self.succeed(f"models disk/models show {version.name}")

    def check_failure(self, done, cause, status=1):
        """The last line names the cause, and a place that the user knows."""
        said = done.stderr.splitlines()[-1]
        assert done.returncode == status and cause in said, done.stderr
        assert "disk" in said and ".sluice-" not in said, said
        assert not self.litter()

    def check_next_run_works(self):
        if not self.is_done() or self.results().keys() != self.new.keys():
            self.succeed()
        assert self.is_done() or Path("models/3/version.json") in self.results()
