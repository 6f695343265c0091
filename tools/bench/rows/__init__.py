"""The rows of the table, by the names that choose them."""

from collections.abc import Callable, Iterator

from bench.contest import Contest
from bench.rows import fits, graphs, jobs, python_filter, reading, retail, top
from bench.workshop import Workshop

ROWS: dict[str, Callable[[Workshop], Iterator[Contest]]] = {
    "job": jobs.whole_job,
    "read": reading.read,
    "ials": fits.ials,
    "knn": fits.item_knn,
    "userknn": fits.user_knn,
    "bpr": fits.bpr,
    "top": top.top,
    "ease": fits.ease,
    "dmf": fits.dmf,
    "neumf": fits.neumf,
    "graph_filter": graphs.graph_filter,
    "lightgcn": graphs.lightgcn,
    "ngcf": graphs.ngcf,
    "retail": retail.whole_job,
    "rerun": jobs.rerun,
    "python": python_filter.pass_through,
    "recommend": jobs.recommend,
    "tiny": jobs.tiny,
}
