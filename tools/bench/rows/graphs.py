"""The graph models on Gowalla. Their peers are slow, so each run serves every measure."""

from collections.abc import Iterator

from bench.commands import Options, peer
from bench.contest import Contest, Side, Target
from bench.rows.epochs import against_pytorch, judged_apart
from bench.rows.jobs import gowalla_job
from bench.rows.settings import EXACT, GRAPH_FILTER, LIGHTGCN, NGCF, NGCF_TRAINED
from bench.scoring import K, recall
from bench.workshop import Workshop


def graph_filter(shop: Workshop) -> Iterator[Contest]:
    job = gowalla_job(shop, cache=False, settings=GRAPH_FILTER)
    lists = shop.sluice.out / "recommendations.csv"
    files: Options = {"arrays": shop.gowalla.arrays, "lists": shop.lists}
    scipy = peer("graph_filter", GRAPH_FILTER.peer | files)
    yield Contest(
        f"graph filter, Gowalla: fit and top {K}",
        Target(ratio=5, tolerance=EXACT),
        Side("Sluice", job, lambda: recall(lists, shop.gowalla.truth)),
        [Side("SciPy", scipy, lambda: recall(shop.lists, shop.gowalla.truth))],
        long_turns=3,
    )


def lightgcn(shop: Workshop) -> Iterator[Contest]:
    yield against_pytorch(shop, shop.gowalla, "LightGCN", LIGHTGCN, "graph_networks", ratio=2.5)


def ngcf(shop: Workshop) -> Iterator[Contest]:
    timed = against_pytorch(shop, shop.gowalla, "NGCF", NGCF, "graph_networks", ratio=3)
    yield judged_apart(timed, shop, NGCF_TRAINED, "graph_networks")
