"""Rows through a Python filter and back."""

import sys
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bench import streams
from bench.commands import PIPELINES, ROOT
from bench.contest import Contest, Side, Target
from bench.processes import run
from bench.workshop import Workshop

ROWS = 10_000_000
LEAST_ROWS_PER_SECOND = 10_000_000


def pass_through(shop: Workshop) -> Iterator[Contest]:
    source, copy = shop.path("source.stream"), shop.path("copy.stream")
    run(shop.sluice.stage("ingest.sample", {"rows": ROWS}, {}, rows=source))
    stage = shop.sluice.stage(str(PIPELINES / "pass_through.py"), {}, {"rows": source}, rows=copy)
    python = {"SLUICE_PYTHON": sys.executable, "PYTHONPATH": str(ROOT / "tools" / "python")}
    command = replace(stage, environment=stage.environment | python)

    def unchanged() -> bool:
        run(command)
        before, after = streams.read_table(source), streams.read_table(copy)
        return all(np.array_equal(column, after.get(name, [])) for name, column in before.items())

    yield Contest(
        f"pass-through Python filter, {ROWS // 10**6}M generated rows",
        Target(seconds=ROWS / LEAST_ROWS_PER_SECOND),
        Side("Sluice", command, unchanged),
        metric="copy",
    )
