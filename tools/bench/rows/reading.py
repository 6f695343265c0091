"""From a CSV file to coded columns."""

import csv
import json
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from pathlib import Path

from bench import streams
from bench.commands import PIPELINES, peer
from bench.contest import Contest, Side, Target
from bench.peers.read import READERS, summarize
from bench.processes import run
from bench.workshop import Workshop

ROWS = 5_000_000
MICROSECONDS = 1_000_000


def summary_by_csv_module(path: Path) -> list[int]:
    """The figures of `summarize`, from a reader that neither side uses."""
    users, items = set(), set()
    rows = ratings = times = 0
    with path.open(newline="") as file:
        file.readline()
        for user, item, rating, time in csv.reader(file):
            users.add(user)
            items.add(item)
            rows += 1
            ratings += int(rating)
            times += int(datetime.fromisoformat(time.replace("Z", "+00:00")).timestamp())
    return [rows, len(users), len(items), ratings, times]


def read(shop: Workshop) -> Iterator[Contest]:
    path = shop.sample(ROWS)
    expected = summary_by_csv_module(path)

    def sluice_is_right() -> bool:
        columns = streams.read_table(shop.read(path, {}))
        return summarize(columns | {"time": columns["time"] // MICROSECONDS}) == expected

    def peer_is_right(library: str) -> bool:
        output = run(peer("read", {"library": library, "path": path, "summary": True}))
        return bool(json.loads(output.splitlines()[-1]) == expected)

    command = shop.sluice.pipeline(PIPELINES / "read.yaml", {"data": path})
    peers = [
        Side(name, peer("read", {"library": name, "path": path}), partial(peer_is_right, name))
        for name in READERS
    ]
    work = f"read a generated CSV, 5M rows, {path.stat().st_size / 1e6:.0f} MB"
    alone = shop.sluice.stage("ingest.table", {"path": path}, {})
    yield Contest(
        f"{work}: the stage",
        Target(ratio=2),
        Side("Sluice", alone, sluice_is_right),
        peers,
        metric="totals",
        note="Sluice makes the columns in batches, while a peer holds them all",
    )
    yield Contest(
        f"{work}: a whole run",
        Target(ratio=2),
        Side("Sluice", command, sluice_is_right),
        peers,
        metric="totals",
    )
