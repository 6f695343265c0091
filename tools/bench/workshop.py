"""The data that rows run on, each set prepared once, when it is first needed."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from bench import scoring, streams
from bench.commands import PIPELINES, Options, Sluice, peer
from bench.contest import Side
from bench.processes import Command, run


class AbsentError(Exception):
    """Public data or a peer that a row needs is not there."""


@dataclass(frozen=True)
class Log:
    """Training pairs as coded columns, in each side's own format, and the held-out pairs."""

    name: str
    stream: Path
    arrays: Path
    truth: scoring.Sets


@dataclass
class Workshop:
    sluice: Sluice
    data: Path
    recbole: Path | None  # a Python that has RecBole
    torch_python: Path | None
    geometric_python: Path | None = None
    transformers_python: Path | None = None

    @property
    def torch(self) -> Path:
        """A Python that has PyTorch."""
        if not self.torch_python:
            raise AbsentError("no Python with PyTorch was named with --torch")
        return self.torch_python

    @property
    def geometric(self) -> Path:
        """A Python that has PyTorch Geometric."""
        if not self.geometric_python:
            raise AbsentError("no Python with PyTorch Geometric was named with --geometric")
        return self.geometric_python

    @property
    def transformers(self) -> Path:
        """A Python that has Transformers and ONNX Runtime."""
        if not self.transformers_python:
            raise AbsentError("no Python with Transformers was named with --transformers")
        return self.transformers_python

    def path(self, name: str) -> Path:
        return self.sluice.folder / name

    def public(self, name: str) -> Path:
        if not (self.data / name).is_file():
            raise AbsentError(f"{self.data / name} is absent; see docs/performance.md")
        return self.data / name

    def save_arrays(self, name: str, arrays: streams.Arrays) -> Path:
        np.savez(self.path(f"{name}.npz"), allow_pickle=False, **arrays)
        return self.path(f"{name}.npz")

    def read(self, file: Path, options: Options) -> Path:
        """Gives the file as a saved stream."""
        stream = self.path(f"{file.parent.name}-{file.stem}.stream")
        run(self.sluice.stage("ingest.table", {"path": file} | options, {}, rows=stream))
        return stream

    def log(self, name: str, stream: Path, truth: scoring.Sets) -> Log:
        return Log(name, stream, self.save_arrays(stream.stem, streams.read_table(stream)), truth)

    def generate(self, name: str, pipeline: str, options: Options) -> Path:
        """Gives a folder with the pipeline's files."""
        run(self.sluice.pipeline(PIPELINES / pipeline, options))
        return self.sluice.out.rename(self.path(name))

    @cached_property
    def gowalla(self) -> Log:
        stream = self.read(self.public("gowalla/train.txt"), {"format": "adjacency"})
        return self.log("Gowalla", stream, scoring.read_adjacency(self.public("gowalla/test.txt")))

    def generated_log(self, name: str, pipeline: str) -> Log:
        """From a pipeline that writes train.csv and test.csv."""
        folder = self.generate(pipeline, f"{pipeline}.yaml", {})
        truth = scoring.read_pairs(folder / "test.csv")
        return self.log(name, self.read(folder / "train.csv", {}), truth)

    @cached_property
    def million(self) -> Log:
        return self.generated_log("generated 1M", "million")

    @cached_property
    def small(self) -> Log:
        return self.generated_log("generated, 80,000 rows", "small")

    def sample(self, rows: int) -> Path:
        """A CSV file of generated users, items, ratings and times."""
        return self.generate(f"sample-{rows}", "sample.yaml", {"rows": rows}) / "log.csv"

    @property
    def lists(self) -> Path:
        """Where either side leaves the lists to score."""
        return self.path("lists.csv")

    def recall_after(self, command: Command, truth: scoring.Sets, lists: Path) -> float:
        lists.unlink(missing_ok=True)
        run(command)
        return scoring.recall(lists, truth)

    def peer_side(
        self, name: str, log: Log, module: str, arguments: Options, environment: dict[str, str]
    ) -> Side:
        """A peer that also writes lists, if it is told where."""
        listing = peer(module, arguments | {"lists": self.lists}, environment)
        timed = peer(module, arguments, environment)
        return Side(name, timed, lambda: self.recall_after(listing, log.truth, self.lists))

    def fit(self, log: Log, model: str, options: Options, seed: int = 0) -> Path:
        saved = self.path("model.sluice")
        run(self.sluice.stage(f"train.{model}", options, {"rows": log.stream}, seed, model=saved))
        return saved

    def recall_of_model(self, log: Log, model: Path) -> float:
        command = self.sluice.pipeline(PIPELINES / "lists.yaml", {"model": model, "k": scoring.K})
        return self.recall_after(command, log.truth, self.sluice.out / "lists.csv")
