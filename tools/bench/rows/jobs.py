"""Whole processes, from start to exit."""

from collections.abc import Iterator
from pathlib import Path

from bench.commands import PIPELINES, ROOT, Options, peer
from bench.contest import Contest, Side, Target
from bench.processes import THREADS, Command, run
from bench.rows.settings import IALS, SEEDED, Settings
from bench.scoring import K
from bench.workshop import Workshop

BENCHMARK = ROOT / "pipelines" / "benchmark.yaml"
TINY_ROWS = 1000


def gowalla_files(shop: Workshop) -> Options:
    return {part: shop.public(f"gowalla/{part}.txt") for part in ("train", "test")}


def gowalla_job(shop: Workshop, cache: bool, settings: Settings = IALS) -> Command:
    params = gowalla_files(shop) | {"format": "adjacency", "model": settings.model, "k": K}
    options = {f"fit.{name}": value for name, value in settings.sluice.items()}
    return shop.sluice.pipeline(BENCHMARK, params | options, cache)


def whole_job(shop: Workshop) -> Iterator[Contest]:
    def side(name: str, command: Command, lists: Path) -> Side:
        return Side(name, command, lambda: shop.recall_after(command, shop.gowalla.truth, lists))

    def implicit(name: str, blas_threads: int) -> Side:
        given = {"options": IALS.peer, "lists": shop.lists, "blas_threads": blas_threads}
        return side(name, peer("job", gowalla_files(shop) | given, whole=True), shop.lists)

    yield Contest(
        f"whole job, Gowalla: files, iALS, top {K}, metrics",
        Target(ratio=4, megabytes=300, tolerance=SEEDED),
        side("Sluice", gowalla_job(shop, cache=False), shop.sluice.out / "recommendations.csv"),
        [implicit("implicit, threaded BLAS", THREADS), implicit("implicit, serial BLAS", 1)],
    )


def rerun(shop: Workshop) -> Iterator[Contest]:
    command = gowalla_job(shop, cache=True)
    run(command)
    yield Contest("unchanged rerun of the whole job", Target(seconds=0.3), Side("Sluice", command))


def recommend(shop: Workshop) -> Iterator[Contest]:
    ratings = shop.public("ml-latest-small/ratings.csv")
    ours = Side("Sluice", shop.sluice.command("recommend", ratings))
    work = "sluice recommend, ml-latest-small"
    if not shop.recbole:
        note = "RecBole was not run (RECBOLE=1 runs it): the 10 s is a stated bound, not measured"
        yield Contest(work, Target(seconds=10, megabytes=500), ours, note=note)
        return
    arguments: Options = {"ratings": ratings, "folder": shop.path("recbole")}
    theirs = Side("RecBole EASE", peer("recbole_ease", arguments, whole=True, python=shop.recbole))
    note = "the jobs differ, so accuracy is not compared"
    yield Contest(work, Target(ratio=1, seconds=10, megabytes=500), ours, [theirs], note=note)


def tiny(shop: Workshop) -> Iterator[Contest]:
    command = shop.sluice.pipeline(PIPELINES / "tiny.yaml", {"data": shop.sample(TINY_ROWS)})
    work = f"six stages on {TINY_ROWS:,} generated rows"
    yield Contest(work, Target(seconds=0.1), Side("Sluice", command))
