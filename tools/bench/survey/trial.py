"""Runs one part on one log, through each of its interfaces."""

import http.client
import json
import os
import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from bench.commands import Options, Sluice
from bench.processes import BenchError, run, watch
from bench.survey.parts import FITTING, Part, Step, size_of
from bench.survey.shapes import Log, Need, each_row, each_score
from bench.traffic import HOST, PATIENCE, Server

MOST_ASKED = 20  # histories or texts
MOST_HISTORY = 15_000  # entries: with long ids, about the largest body that the server takes
MOST_CANDIDATES = 20


@dataclass(frozen=True)
class Cost:
    name: str
    seconds: float  # of processor time
    megabytes: float  # the peak of one process, or for `recommend` of all together
    needs: list[float]  # the size of the job, by each measure that it may grow with


@dataclass(frozen=True)
class Trial:
    sluice: Sluice  # with an empty folder
    part: Part
    log: Log

    def cost(self, name: str, seconds: float, memory: float, *needs: Need) -> Cost:
        return Cost(name, seconds, memory / 1e6, [need(self.log) for need in (each_row, *needs)])

    def pipeline(self, steps: list[Step], out: Path) -> Iterator[Cost]:
        path = self.sluice.folder / f"{out.name}.yaml"
        stages = {step.name: step.stage for step in steps}
        path.write_text(json.dumps({"params": {"rows": self.log.rows}, "stages": stages}))
        command = self.sluice.pipeline(path, {}, out=out)
        run(replace(command, environment=command.environment | {"SLUICE_PYTHON": sys.executable}))
        records = json.loads((out / "run.json").read_text())["stages"]
        for step in steps:
            record = records[step.name]
            name = f"{step.name} ({Path(record['filter']).name})"
            yield self.cost(name, record["cpu_seconds"], record["memory"], *step.needs)

    def recommend(self, model: str) -> Cost:
        """The whole command. Every user gets a list."""
        folder = self.sluice.folder
        words: list[str | Path] = ["recommend", folder / "log.csv", "--output", folder / "top.csv"]
        words += ["--model", model] * (model != "auto")
        before = sum(os.times()[2:4])  # of the children that have ended
        _, megabytes = watch(self.sluice.command(*words), share=0.2)
        seconds = sum(os.times()[2:4]) - before
        fitted = FITTING if model == "auto" else [model]
        needs = [need for name in fitted for need in FITTING.get(name, ())]
        return self.cost(f"recommend {model}", seconds, 1e6 * megabytes, each_score, *needs)

    def requests(self, by_text: bool) -> dict[str, list[tuple[str, Options]]]:
        log, some = self.log, self.log.asked[:MOST_ASKED]
        if by_text:
            sets = [[item] for item in log.item_ids[:MOST_CANDIDATES]]
            return {"sets": [("/v1/sets", {"text": f"w{user} w1", "sets": sets}) for user in some]}
        histories = (log.histories[user][:MOST_HISTORY] for user in some)
        bodies: list[Options] = [{"history": [{"item": it} for it in each]} for each in histories]
        return {
            "users": [(f"/v1/users/{log.user_ids[at]}/recommendations", {}) for at in log.asked],
            "histories": [("/v1/recommendations", body) for body in bodies],
        }

    def serve(self, model: str) -> Iterator[Cost]:
        """The server's own time for each kind of request, without its start."""
        with self.sluice.serving(self.sluice.out / f"{model}.sluice") as server:
            for kind, requests in self.requests(model in ("word_match", "cross_encoder")).items():
                before = processor_seconds(server.process)
                post_all(server, requests)
                seconds = processor_seconds(server.process) - before
                memory = server.process.memory_info().rss
                yield self.cost(
                    f"{model}, HTTP {kind}", seconds, memory, each_score, *size_of(model)
                )

    def costs(self) -> Iterator[Cost]:
        folder = self.sluice.folder
        for make in self.part.files:
            make(self.log, folder)
        if self.part.steps:
            yield from self.pipeline(self.part.steps, self.sluice.out)
        if self.part.then:
            reading: Options = {"path": folder / "log.csv"}
            run(self.sluice.stage("ingest.table", reading, {}, rows=folder / "log.stream"))
            yield from self.pipeline(self.part.then, folder / "then")
        for model in self.part.served:
            yield from self.serve(model)
        yield from map(self.recommend, self.part.recommended)


def processor_seconds(process: psutil.Process) -> float:
    """To the nanosecond, where psutil counts ticks."""
    threads = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
    return sum(int(each.read_text().split()[0]) for each in threads) / 1e9


def post_all(server: Server, requests: list[tuple[str, Options]]) -> None:
    headers = {"Authorization": server.authorization, "Content-Type": "application/json"}
    with closing(http.client.HTTPConnection(HOST, server.port, timeout=PATIENCE)) as connection:
        for path, body in requests:
            connection.request("POST", path, json.dumps(body), headers)
            response = connection.getresponse()
            answer = response.read()
            if response.status != http.HTTPStatus.OK:
                raise BenchError(f"the server answered {path} with {answer.decode()}")
