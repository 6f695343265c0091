"""The rows of the table, by the names that choose them."""

from collections.abc import Callable, Iterator

from bench.contest import Comparison, Contest, Outcome
from bench.rows import (
    clusters,
    edges,
    electra,
    fits,
    graphs,
    jobs,
    places,
    python_filter,
    reading,
    retail,
    scale,
    serving,
    serving_places,
    top,
    transfer,
)
from bench.workshop import Workshop

# A row gives contests to hold, or outcomes that it has measured itself.
ROWS: dict[str, Callable[[Workshop], Iterator[Contest | Comparison | Outcome]]] = {
    "job": jobs.whole_job,
    "read": reading.read,
    "ials": fits.ials,
    "knn": fits.item_knn,
    "userknn": fits.user_knn,
    "bpr": fits.bpr,
    "top": top.top,
    "ease": fits.ease,
    "kmeans": clusters.kmeans,
    "kmeans_shapes": clusters.other_shapes,
    "dmf": fits.dmf,
    "neumf": fits.neumf,
    "graph_filter": graphs.graph_filter,
    "lightgcn": graphs.lightgcn,
    "ngcf": graphs.ngcf,
    "gnn": places.gnn,
    "ddtcdr": transfer.ddtcdr,
    "ktcdr": transfer.ktcdr,
    "electra_tuning": electra.tuning,
    "electra_scoring": electra.scoring,
    "retail": retail.whole_job,
    "http": serving.top_ten,
    "http-places": serving_places.top_ten,
    "rerun": jobs.rerun,
    "python": python_filter.pass_through,
    "edge": edges.throughput,
    "recommend": jobs.recommend,
    "tiny": jobs.tiny,
    "replicas": scale.two_replicas,
    "ranks": scale.two_ranks,
    "long": scale.long_job,
}
