"""What the end-to-end tests share: the built command, run in a private folder and cache."""

import csv
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("SLUICE_BINARY", ROOT / "build" / "sluice")).resolve()

# NumPy reads this when it loads. Its spinning threads make small solves crawl on a busy machine.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
# A shell starts a background job with Ctrl-C ignored, which every command here would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


class Sluice:
    """Runs the command in `folder`. Pipelines write under `out`."""

    def __init__(self, folder):
        self.folder = folder
        self.out = folder / "out"
        self.binary = BINARY
        self.root = ROOT

    def __call__(self, *words, status=0, stdin=None, timeout=600):
        """Gives the finished process, after checking its exit status unless that is None."""
        feed = stdin.encode() if isinstance(stdin, str) else stdin or b""
        done = subprocess.run(
            [BINARY, *map(str, words)],
            cwd=self.folder,
            input=feed,
            capture_output=True,
            timeout=timeout,
            check=False,
        )
        done.stdout = done.stdout.decode(errors="replace")
        done.stderr = done.stderr.decode(errors="replace")
        assert status in (None, done.returncode), f"exit {done.returncode}\n{done.stderr}"
        return done

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def pipeline(self, stages, name="pipeline.yaml", **rest):
        return self.write(name, json.dumps({"stages": stages, **rest}, default=str, indent=1))

    def run(self, stages, *words, cache=False, **how):
        """Runs a map of stages as a pipeline."""
        flags = [] if cache else ["--no-cache"]
        return self("run", self.pipeline(stages), "--out", self.out, *flags, *words, **how)

    def rows(self, name):
        """A CSV file of the last run, as a list of dictionaries."""
        with (self.out / name).open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    def metrics(self):
        return json.loads((self.out / "metrics.json").read_text())

    def record(self):
        return json.loads((self.out / "run.json").read_text())


@pytest.fixture
def sluice(tmp_path, monkeypatch):
    monkeypatch.setenv("SLUICE_CACHE", str(tmp_path / ".cache"))
    return Sluice(tmp_path)


@pytest.fixture
def data():
    """The folder of public data sets that docs/data.md describes."""
    folder = Path(os.environ.get("SLUICE_DATA", ROOT / "data"))
    if not (folder / "ml-latest-small").is_dir():
        pytest.skip("set SLUICE_DATA to run the tests on real data")
    return folder.resolve()


def pytest_make_parametrize_id(val, argname):
    """A file's contents make a poor name, and gzip's differ between the processes of one run."""
    is_file = isinstance(val, bytes) or (isinstance(val, str) and "\n" in val)
    return argname if is_file else None
