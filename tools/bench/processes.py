"""Runs one command, for its time or for its memory."""

import json
import os
import shlex
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

THREADS = 2
SAMPLE_EVERY = 0.002  # seconds
TUNING_PREFIXES = ("OPENBLAS_", "GOTO_", "MKL_", "OMP_", "GOMP_")


class BenchError(Exception):
    """A row could not be measured."""


@dataclass(frozen=True)
class Command:
    words: list[str | Path]
    environment: dict[str, str] = field(default_factory=dict)
    times_itself: bool = False  # it prints a JSON line with "seconds"


def confine() -> None:
    """Gives all later processes the same two processors, and no inherited tuning.

    A thread count alone would let the stages of a pipeline spread over a larger machine.
    """
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:THREADS])
    for name in [name for name in os.environ if name.startswith(TUNING_PREFIXES)]:
        del os.environ[name]
    for library in ("OMP_NUM", "POLARS_MAX"):
        os.environ[f"{library}_THREADS"] = str(THREADS)


def start(command: Command) -> subprocess.Popen[str]:
    return subprocess.Popen(
        command.words,
        env=os.environ | command.environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(command: Command, process: subprocess.Popen[str]) -> str:
    output, errors = process.communicate()
    if process.returncode != 0:
        line = shlex.join(map(str, command.words))
        said = (output[-500:] + errors[-2000:]).strip()
        raise BenchError(f"{line} ended with status {process.returncode}:\n{said}")
    return output


def run(command: Command) -> str:
    """Gives the standard output."""
    return finish(command, start(command))


def seconds_of(command: Command) -> float:
    began = time.perf_counter()
    output = run(command)
    elapsed = time.perf_counter() - began
    if not command.times_itself:
        return elapsed
    reports = [json.loads(line) for line in output.splitlines() if '"seconds"' in line]
    return float(reports[-1]["seconds"])


def proportional_bytes(process: psutil.Process) -> int:
    """PSS: a page that n processes share counts 1/n in each, so sums count it once."""
    with suppress(FileNotFoundError, ProcessLookupError):  # it has just ended
        for line in Path(f"/proc/{process.pid}/smaps_rollup").read_text().splitlines():
            if line.startswith("Pss:"):
                return 1024 * int(line.split()[1])
    return 0


def megabytes_of(command: Command) -> float:
    """The peak of PSS summed over the command and all that it starts."""
    peak = 0
    process = start(command)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(finish, command, process)
        while not wait([running], timeout=SAMPLE_EVERY).done:
            family = psutil.Process().children(recursive=True)
            peak = max(peak, sum(map(proportional_bytes, family)))
        running.result()
    return peak / 1e6
