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
LIGHT_WATCH = 0.02  # the share of the time spent on sampling a run that is also timed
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
    return seconds_in(command, output, time.perf_counter() - began)


def seconds_in(command: Command, output: str, elapsed: float) -> float:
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


def watch(command: Command, share: float) -> tuple[float, float]:
    """The seconds, and the peak of PSS in MB, summed over the command and all that it starts.

    Sampling takes no more than this share of one processor.
    """
    peak = 0
    pause = SAMPLE_EVERY
    began = time.perf_counter()
    process = start(command)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(finish, command, process)
        while not wait([running], timeout=pause).done:
            before = time.thread_time()
            family = psutil.Process().children(recursive=True)
            peak = max(peak, sum(map(proportional_bytes, family)))
            pause = max(SAMPLE_EVERY, (time.thread_time() - before) * (1 / share - 1))
        return seconds_in(command, running.result(), time.perf_counter() - began), peak / 1e6


def megabytes_of(command: Command) -> float:
    return watch(command, share=1)[1]
