"""A folder with a small pipeline in it, for tests of the planner and its commands."""

import subprocess
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[3]

MOVIES = """\
params:
  data: ratings.csv
  model: ease
stages:
  ratings:
    filter: ingest.table
    path: ${data}
    columns: {user: userId, item: movieId}
  split:
    filter: clean.split
    from: ratings
    test: 0.25
  fit:
    filter: train.${model}
    from: split.train
    l2: 321
    feedback: count
  top:
    filter: predict.top
    from: {model: fit, users: split.test}
    k: 7
  quality:
    filter: evaluate.ranking
    from: {ranked: top, truth: split.test}
  save:
    filter: write.table
    from: top
    path: lists.csv
"""


def set_flags(sets):
    return [word for each in sets for word in ("--set", each)]


class Desk:
    """Starts with p.yaml and its ratings.csv."""

    def __init__(self, sluice):
        self.binary = sluice.binary
        self.folder = sluice.folder.resolve()
        self.write("p.yaml", MOVIES)
        self.write("ratings.csv")

    def write(self, name, text="userId,movieId\n1,2\n"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return str(path)

    def edit(self, old, new):
        text = (self.folder / "p.yaml").read_text()
        assert old in text
        self.write("p.yaml", text.replace(old, new, 1))

    def sluice(self, *words, status=0, **how):
        how = {"stdout": subprocess.PIPE, "input": "", "cwd": self.folder, **how}
        done = subprocess.run(
            [self.binary, *words],
            stderr=subprocess.PIPE,
            errors="replace",
            timeout=20,
            check=False,
            **how,
        )
        assert done.returncode == status, done.stderr
        return done

    def check(self, *sets, file="p.yaml", **how):
        return self.sluice("check", file, "--print", *set_flags(sets), **how)

    def stages(self, *sets, **how):
        """The resolved stages, as an independent YAML reader sees them."""
        return yaml.safe_load(self.check(*sets, **how).stdout)["stages"]

    def refusal(self, *sets, **how):
        done = self.check(*sets, status=2, **how)
        assert done.stdout == ""
        assert done.stderr.startswith("sluice: ")
        return done.stderr.removeprefix("sluice: ").rstrip()
