"""Lists over HTTP, for random users."""

import json
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import numpy as np

from bench import streams
from bench.commands import ONE_BLAS_THREAD, peer
from bench.contest import Outcome, Result, Target
from bench.rows.settings import IALS, SLOWEST_SERVED
from bench.traffic import Burst, Server, serving
from bench.workshop import Log, Workshop

TURNS = 3
SECONDS = 3  # of one turn
COMPARED_USERS = 300
LONG_RUN = 1_000_000  # requests
MOST_GROWTH = 1  # MB, over the long run
PEERS = {
    "FastAPI, 1 worker": (1, ONE_BLAS_THREAD),
    "FastAPI, 1 worker, threaded BLAS": (1, {}),
    "FastAPI, 2 workers": (2, ONE_BLAS_THREAD),
}


@dataclass
class Trial:
    server: Server
    bursts: list[Burst] = field(default_factory=list)

    @property
    def timings(self) -> list[float]:
        return [burst.seconds / burst.requests for burst in self.bursts]

    def latency(self, figure: str) -> float:
        """In milliseconds."""
        return 1000 * median(float(getattr(burst, figure)) for burst in self.bursts)

    def latencies(self) -> str:
        return f"median {self.latency('median'):.2f} ms, p99 {self.latency('p99'):.2f} ms"

    def result(self, right: bool | None = None) -> Result:
        return Result(self.server.name, median(self.timings), self.server.megabytes(), right)


def in_turns(servers: list[Server], requests: Path) -> list[Trial]:
    trials = [Trial(server) for server in servers]
    for server in servers:
        server.burst(requests, 1)
    for turn in range(1, TURNS + 1):
        for trial in trials:
            trial.bursts.append(trial.server.burst(requests, SECONDS, turn))
    return trials


def save_lines(shop: Workshop, lines: list[str]) -> Path:
    shop.path("requests.txt").write_text("\n".join(lines) + "\n")
    return shop.path("requests.txt")


def user_paths(log: Log) -> list[str]:
    return [f"/v1/users/{user}/recommendations?k=10" for user in np.load(log.arrays)["user_ids"]]


def history_posts(factors: streams.Arrays) -> list[str]:
    """Each user's whole history, as a stranger's."""
    each = np.split(factors["item_ids"][factors["item"]], factors["starts"][1:-1])
    bodies = [{"history": [{"item": item} for item in items.tolist()], "k": 10} for items in each]
    return [f"/v1/recommendations {json.dumps(body)}" for body in bodies]


def same_lists(one: Server, other: Server, paths: list[str]) -> bool:
    """Rounding may swap two items of nearly equal score, in at most one list of a hundred."""
    unlike = 0
    for path in np.random.default_rng(0).choice(paths, COMPARED_USERS):
        lists = [server.get(path)["items"] for server in (one, other)]
        items, scores = ([[it[key] for it in each] for each in lists] for key in ("item", "score"))
        if len(items[0]) != len(items[1]) or not np.allclose(scores[0], scores[1], atol=1e-5):
            return False
        unlike += items[0] != items[1]
    return unlike <= COMPARED_USERS / 100


def against_peers(shop: Workshop, log: Log, server: Server, arrays: Path, ratio: float) -> Outcome:
    paths = user_paths(log)
    with ExitStack() as running:
        servers = [server]
        for name, (workers, environment) in PEERS.items():
            arguments = {"arrays": arrays, "key": shop.sluice.key, "workers": workers}
            command = peer("server", arguments, environment)
            servers.append(running.enter_context(serving(name, command, shop.sluice.key, workers)))
        own, *others = trials = in_turns(servers, save_lines(shop, paths))
        best = min(others, key=lambda trial: median(trial.timings))
        right = same_lists(server, best.server, paths)
        for trial in others:  # idle peers would take a share of the best one's libraries
            if trial is not best:
                trial.server.stop()
        return Outcome(
            work=f"HTTP top 10, {log.name}",
            target=Target(ratio=ratio),
            metric="lists",
            note=f"Sluice {own.latencies()}; the peer {best.latencies()}",
            sluice=own.result(right),
            peer=best.result(),
            timings={trial.server.name: trial.timings for trial in trials},
            as_rate=True,
            faults={"p99": own.latency("p99") >= best.latency("median")},
        )


def lone_outcome(work: str, trial: Trial, note: str, faults: dict[str, bool]) -> Outcome:
    timings = {trial.server.name: trial.timings}
    return Outcome(work, Target(), "", note, trial.result(), None, timings, True, faults)


def alone(work: str, server: Server, requests: Path) -> Outcome:
    (trial,) = in_turns([server], requests)
    return lone_outcome(work, trial, trial.latencies(), {})


def long_run(log: Log, server: Server, requests: Path) -> Outcome:
    server.burst(requests, 1)
    before = server.own_megabytes()
    trial = Trial(server)
    while (answered := sum(burst.requests for burst in trial.bursts)) < LONG_RUN:
        trial.bursts.append(server.burst(requests, SECONDS, len(trial.bursts)))
    after = server.own_megabytes()
    note = f"{before:.1f} MB of its own before {answered:,} requests, and {after:.1f} MB after"
    faults = {"growth": after > before + MOST_GROWTH}
    return lone_outcome(f"HTTP, a million requests, {log.name}", trial, note, faults)


def from_vectors(shop: Workshop, log: Log, ratio: float, long: bool) -> Iterator[Outcome]:
    model = shop.fit(log, IALS.model, IALS.sluice)
    factors = streams.read_factors(model)
    with shop.sluice.serving(model) as server:
        yield against_peers(shop, log, server, shop.save_arrays("factors", factors), ratio)
        if long:
            yield long_run(log, server, save_lines(shop, user_paths(log)))
        posts = save_lines(shop, history_posts(factors))
        yield alone(f"HTTP top 10 from a supplied history, {log.name}", server, posts)


def top_ten(shop: Workshop) -> Iterator[Outcome]:
    yield from from_vectors(shop, shop.million, ratio=8, long=True)
    log = shop.gowalla
    yield from from_vectors(shop, log, ratio=4, long=False)
    with shop.sluice.serving(shop.fit(log, SLOWEST_SERVED.model, SLOWEST_SERVED.sluice)) as server:
        work = f"HTTP top 10 from {SLOWEST_SERVED.model}, {log.name}"
        yield alone(work, server, save_lines(shop, user_paths(log)))
