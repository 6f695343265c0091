"""The graph models on Gowalla. Their peers are slow, so each run serves every measure."""

from collections.abc import Iterator

from bench.commands import Options, peer
from bench.contest import Contest, Side, Target
from bench.processes import Command
from bench.rows.jobs import gowalla_job
from bench.rows.settings import EXACT, GRAPH_FILTER, LIGHTGCN, NGCF, SEEDED, Settings
from bench.scoring import K, recall
from bench.workshop import Workshop


def listing_peer(shop: Workshop, name: str, command: Command) -> Side:
    return Side(name, command, lambda: recall(shop.lists, shop.gowalla.truth))


def files(shop: Workshop) -> Options:
    return {"arrays": shop.gowalla.arrays, "lists": shop.lists}


def graph_filter(shop: Workshop) -> Iterator[Contest]:
    job = gowalla_job(shop, cache=False, settings=GRAPH_FILTER)
    lists = shop.sluice.out / "recommendations.csv"
    yield Contest(
        f"graph filter, Gowalla: fit and top {K}",
        Target(ratio=5, tolerance=EXACT),
        Side("Sluice", job, lambda: recall(lists, shop.gowalla.truth)),
        [listing_peer(shop, "SciPy", peer("graph_filter", GRAPH_FILTER.peer | files(shop)))],
        long_turns=3,
    )


def epoch(shop: Workshop, name: str, settings: Settings, ratio: float) -> Iterator[Contest]:
    log, saved = shop.gowalla, shop.path("model.sluice")
    given = files(shop) | {"model": settings.model, "options": settings.peer}
    fit = shop.sluice.stage(
        f"train.{settings.model}", settings.sluice, {"rows": log.stream}, model=saved
    )
    yield Contest(
        f"{name} epoch, {log.name}",
        Target(ratio=ratio, tolerance=SEEDED),
        Side("Sluice", fit, lambda: shop.recall_of_model(log, saved)),
        [listing_peer(shop, "PyTorch", peer("graph_networks", given, python=shop.torch))],
        long_turns=2,
    )


def lightgcn(shop: Workshop) -> Iterator[Contest]:
    return epoch(shop, "LightGCN", LIGHTGCN, ratio=2.5)


def ngcf(shop: Workshop) -> Iterator[Contest]:
    return epoch(shop, "NGCF", NGCF, ratio=3)
