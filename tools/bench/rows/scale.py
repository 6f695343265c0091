"""Work over two replicas or ranks, and the memory that a very long log takes."""

import filecmp
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from bench import long_log, streams
from bench.commands import PIPELINES, Options
from bench.contest import Contest, Outcome, Result, Side, Target
from bench.processes import LIGHT_WATCH, run, watch
from bench.rows.settings import GRAPH_FILTER, IALS
from bench.scoring import K
from bench.workshop import AbsentError, Workshop

# A factor model that takes seconds to score: these settings, on so many copies of Gowalla.
WIDE_IALS: Options = {"factors": 256, "epochs": 5}
COPIES = 4
RANKED_ROWS = 20_000_000
LONG_ROWS = 100_000_000
SAMPLED = 1000  # users, and items, whose scores are compared
SAME_SCORE = 0.001  # of the scores' root mean square
AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


def generated(shop: Workshop, rows: int) -> Path:
    long_log.write(shop.path("long.csv"), rows)
    return shop.path("long.csv")


def scores_agree(models: list[Path]) -> bool:
    one, other = (
        each["weights/users"][:SAMPLED] @ each["weights/items"][:SAMPLED].T
        for each in map(streams.read_tensors, models)
    )
    return bool(np.linalg.norm(one - other) < SAME_SCORE * np.linalg.norm(one))


def lists_by_replicas(shop: Workshop, model: Path, work: str, ratio: float | None) -> Contest:
    folders = {count: shop.path(f"replicas-{count}") for count in (1, 2)}
    one, two = (
        shop.sluice.pipeline(
            PIPELINES / "lists.yaml", {"model": model, "k": K, "top.replicas": count}, out=out
        )
        for count, out in folders.items()
    )
    lists = [out / "lists.csv" for out in folders.values()]
    return Contest(
        f"top {K} on two replicas, one thread each, {work}",
        Target(ratio=ratio, memory_share=None),
        Side(
            "two replicas",
            replace(two, words=[*two.words, "--threads", "1"]),
            lambda: filecmp.cmp(lists[0], lists[1], shallow=False),
        ),
        [Side("one process", replace(one, words=[*one.words, "--threads", "1"]))],
        metric="bytes",
        note="the whole run, from a saved model to a CSV file of every user's list",
        long_turns=3,
    )


def gowalla_many_times(shop: Workshop) -> Path:
    """Each copy has users and items of its own.

    `long_log` will not do: most of its items are so rare that scoring passes over them.
    """
    lines = [line.split() for line in shop.public("gowalla/train.txt").read_text().splitlines()]
    with shop.path("copies.txt").open("w") as file:
        for copy in range(COPIES):
            file.writelines(" ".join(f"{each}{copy}" for each in line) + "\n" for line in lines)
    return shop.read(shop.path("copies.txt"), {"format": "adjacency"})


def two_replicas(shop: Workshop) -> Iterator[Contest]:
    """Gowalla's own factors are scored in under half a second, so that line has no target."""
    for settings, ratio in (GRAPH_FILTER, 1.7), (IALS, None):
        model = shop.fit(shop.gowalla, settings.model, settings.sluice)
        yield lists_by_replicas(shop, model, f"{settings.model}, Gowalla", ratio)
    model = shop.path("copies.sluice")
    rows = {"rows": gowalla_many_times(shop)}
    run(shop.sluice.stage("train.ials", WIDE_IALS, rows, model=model))
    work = f"ials, {WIDE_IALS['factors']} factors, {COPIES} generated copies of Gowalla"
    yield lists_by_replicas(shop, model, work, 1.7)


def two_ranks(shop: Workshop) -> Iterator[Contest]:
    if not shutil.which("mpirun"):
        raise AbsentError("mpirun is not installed (openmpi-bin)")
    inputs = {"rows": shop.read(generated(shop, RANKED_ROWS), {})}
    models = [shop.path("alone.sluice"), shop.path("ranked.sluice")]
    alone, ranked = (
        replace(it, environment=it.environment | AS_ROOT | {"OMP_NUM_THREADS": "1"})
        for it in (shop.sluice.stage("train.ials", {}, inputs, model=model) for model in models)
    )
    launch = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", "2"]
    ranked = replace(ranked, words=[*launch, *ranked.words, "--ranked", "--members", "2"])
    yield Contest(
        f"iALS on two ranks, one thread each, {RANKED_ROWS:,} generated rows",
        Target(ratio=1.7, memory_share=None),
        Side("two ranks", replace(ranked, times_itself=False), lambda: scores_agree(models)),
        [Side("one process", replace(alone, times_itself=False))],
        metric="scores",
        note="whole processes, from a saved stream to a saved model, with the start of MPI",
        long_turns=3,
    )


def long_job(shop: Workshop) -> Iterator[Outcome]:
    log = generated(shop, LONG_ROWS)
    command = shop.sluice.pipeline(PIPELINES / "long.yaml", {"data": log}, cache=True)
    seconds, megabytes = watch(command, LIGHT_WATCH)
    log.unlink()
    run(replace(command, words=[shop.sluice.binary, "cache", "clear"]))
    with (shop.sluice.out / "lists.csv").open("rb") as lists:
        listed = sum(line.split(b",")[1] == b"%d" % K for line in lists)
    users = LONG_ROWS // long_log.ROWS_PER_USER
    yield Outcome(
        f"file, iALS, top {K}, {LONG_ROWS:,} generated rows",
        Target(megabytes=4000),
        "lists",
        f"one run, with the cache on; {listed:,} users got a whole list",
        Result("Sluice", seconds, megabytes, listed > 0.99 * users),  # a few draw no row
        None,
        {"Sluice": [seconds]},
    )
