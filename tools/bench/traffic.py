"""Starts a server on a free loopback port, and loads it with wrk."""

import http.client
import json
import os
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import psutil

from bench.processes import BenchError, Command, proportional_bytes, run

CONNECTIONS = 16
HOST = "127.0.0.1"
SCRIPT = Path(__file__).with_suffix(".lua")
PATIENCE = 60  # seconds


@dataclass(frozen=True)
class Burst:
    """One run of wrk. Times are in seconds."""

    requests: int
    seconds: float
    median: float
    p99: float
    failed: int


@dataclass(frozen=True)
class Server:
    name: str
    process: psutil.Process
    port: int
    authorization: str

    def get(self, path: str) -> Any:
        connection = http.client.HTTPConnection(HOST, self.port, timeout=PATIENCE)
        connection.request("GET", path, headers={"Authorization": self.authorization})
        with connection.getresponse() as response:
            if response.status != http.HTTPStatus.OK:
                raise BenchError(f"{self.name} answered {path} with status {response.status}")
            return json.load(response)

    def burst(self, requests: Path, seconds: int, seed: int = 0) -> Burst:
        words: list[str | Path] = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "-s", SCRIPT]
        words += ["--timeout", f"{PATIENCE}s", "-H", f"Authorization: {self.authorization}"]
        words += [f"http://{HOST}:{self.port}", "--", requests, str(seed)]
        result = Burst(**json.loads(run(Command(words)).splitlines()[-1]))
        if result.failed or not result.requests:
            raise BenchError(f"{self.name} failed {result.failed} of {result.requests} requests")
        return result

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait(PATIENCE)

    def own_megabytes(self) -> float:
        """Without libraries, whose share of PSS moves as other programs come and go."""
        held = self.process.memory_info()
        return float(held.rss - held.shared) / 1e6

    def megabytes(self) -> float:
        family = [self.process, *self.process.children(recursive=True)]
        return sum(map(proportional_bytes, family)) / 1e6


def port_when_ready(process: subprocess.Popen[bytes], log: Path, workers: int) -> int:
    deadline = time.monotonic() + PATIENCE
    while process.poll() is None and time.monotonic() < deadline:
        said = log.read_text()
        found = re.search(rf"http://{re.escape(HOST)}:(\d+)\s", said)
        if found and said.count("startup complete") >= workers:
            return int(found[1])
        time.sleep(0.05)
    raise BenchError(f"a server did not start:\n{log.read_text()[-2000:]}")


@contextmanager
def serving(name: str, command: Command, key: Path, workers: int = 0) -> Iterator[Server]:
    """The server prints its address, and each of uvicorn's `workers` says when it is ready."""
    environment = os.environ | command.environment
    with (
        NamedTemporaryFile() as log,
        subprocess.Popen(command.words, env=environment, stdout=log, stderr=log) as process,
    ):
        try:
            port = port_when_ready(process, Path(log.name), workers)
            authorization = f"Bearer {key.read_text().strip()}"
            yield Server(name, psutil.Process(process.pid), port, authorization)
        finally:
            process.terminate()
