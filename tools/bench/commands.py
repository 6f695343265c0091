"""The command lines of both sides."""

import json
import sys
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from bench.machine import sluice_kernel_setting
from bench.processes import THREADS, Command
from bench.traffic import Server, serving

Options = dict[str, object]

ROOT = Path(__file__).parents[2]
PIPELINES = Path(__file__).parent / "pipelines"
ONE_BLAS_THREAD = {"OPENBLAS_NUM_THREADS": "1"}


def repeated(flag: str, options: Options) -> list[str]:
    return [word for name, value in options.items() for word in (flag, f"{name}={value}")]


def saved(streams: dict[str, Path]) -> Options:
    return {port: f"file:{path}" for port, path in streams.items()}


@dataclass(frozen=True)
class Sluice:
    binary: Path
    folder: Path  # for data, streams and outputs

    @property
    def out(self) -> Path:
        return self.folder / "out"

    @property
    def key(self) -> Path:
        return self.folder / "state" / "api-key"

    def serving(self, model: Path) -> AbstractContextManager[Server]:
        words: list[str | Path] = [self.binary, "serve", model, "--port", "0"]
        words += ["--threads", str(THREADS), "--state", self.key.parent]
        return serving("Sluice", Command(words), self.key)

    def command(self, *words: str | Path, cache: bool = False) -> Command:
        flags = ["--threads", str(THREADS), *([] if cache else ["--no-cache"])]
        return Command([self.binary, *words, *flags], {"SLUICE_CACHE": str(self.folder / "cache")})

    def pipeline(
        self, path: Path, options: Options, cache: bool = False, out: Path | None = None
    ) -> Command:
        sets = repeated("--set", options)
        return self.command("run", path, *sets, "--out", out or self.out, cache=cache)

    def stage(
        self, name: str, options: Options, inputs: dict[str, Path], seed: int = 0, **outputs: Path
    ) -> Command:
        """One filter between saved streams, in the environment that the runner would give it."""
        # The stage reports its seconds on descriptor 3.
        words: list[str | Path] = ["sh", "-c", 'exec "$@" --events 3 3>&1', "sh"]
        words += [self.binary, "stage", name, "--seed", str(seed), *repeated("--set", options)]
        words += repeated("--input", saved(inputs)) + repeated("--output", saved(outputs))
        environment = {"OMP_WAIT_POLICY": "passive", "GOMP_SPINCOUNT": "3000"}
        environment |= {"OPENBLAS_THREAD_TIMEOUT": "20"} | sluice_kernel_setting(self.binary)
        return Command(words, environment, times_itself=True)


def peer(
    module: str,
    arguments: Options,
    environment: dict[str, str] | None = None,
    *,
    whole: bool = False,
    python: str | Path = sys.executable,
) -> Command:
    """Calls `main` of a module in peers/. With `whole`, its time is that of the process."""
    words = [python, "-m", f"bench.peers.{module}", json.dumps(arguments, default=str)]
    return Command(words, environment or {}, times_itself=not whole)
