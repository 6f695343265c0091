"""Rows through a Python filter, and on to another stage."""

import shlex
import sys
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bench import streams
from bench.commands import PIPELINES
from bench.contest import Contest, Side, Target
from bench.processes import Command, run
from bench.workshop import Workshop

# Python's start is a large part of the smaller run, and a small part of the larger.
SIZES = (10_000_000, 50_000_000)
LEAST_ROWS_PER_SECOND = 10_000_000


def contest_of(shop: Workshop, rows: int) -> Contest:
    source, copy = shop.path("source.stream"), shop.path("copy.stream")
    run(shop.sluice.stage("ingest.sample", {"rows": rows}, {}, rows=source))
    edge = f"rows=ipc://@{shop.sluice.folder.name}"
    stage = shop.sluice.stage(str(PIPELINES / "pass_through.py"), {}, {"rows": source})
    sender = shlex.join(map(str, [*stage.words, "--output", edge]))
    receiver = shlex.join([str(shop.sluice.binary), "stage", "clean.select", "--input", edge])
    script = f'{receiver} "$@" & {sender} && wait $!'
    command = Command(
        ["sh", "-c", script, "sh"], stage.environment | {"SLUICE_PYTHON": sys.executable}
    )

    def unchanged() -> bool:
        run(replace(command, words=[*command.words, "--output", f"rows=file:{copy}"]))
        before, after = streams.read_table(source), streams.read_table(copy)
        return all(np.array_equal(column, after.get(name, [])) for name, column in before.items())

    return Contest(
        f"pass-through Python filter, {rows // 10**6}M generated rows",
        Target(seconds=rows / LEAST_ROWS_PER_SECOND),
        Side("Sluice", command, unchanged),
        metric="copy",
    )


def pass_through(shop: Workshop) -> Iterator[Contest]:
    for rows in SIZES:
        yield contest_of(shop, rows)
