"""From one set of vectors to every user's list."""

from collections.abc import Iterator

from bench import streams
from bench.commands import ONE_BLAS_THREAD
from bench.contest import Contest, Side, Target
from bench.machine import best_kernel_setting
from bench.rows.settings import EXACT, IALS
from bench.scoring import K
from bench.workshop import Workshop


def top(shop: Workshop) -> Iterator[Contest]:
    log = shop.gowalla
    model = shop.fit(log, IALS.model, IALS.sluice)
    arrays = shop.save_arrays("factors", streams.read_factors(model))

    def searcher(name: str, library: str, environment: dict[str, str]) -> Side:
        return shop.peer_side(name, log, "top", {"library": library, "arrays": arrays}, environment)

    command = shop.sluice.stage("predict.top", {"k": K}, {"model": model})
    ours = Side("Sluice", command, lambda: shop.recall_of_model(log, model))
    work = f"top {K} for all users, {log.name}"
    implicit = [
        searcher("implicit, threaded BLAS", "implicit", {}),
        searcher("implicit, serial BLAS", "implicit", ONE_BLAS_THREAD),
    ]
    yield Contest(work, Target(ratio=4, tolerance=EXACT), ours, implicit)

    faiss = [searcher("faiss", "faiss", {})]
    if setting := best_kernel_setting():
        faiss.append(searcher(f"faiss, {setting['OPENBLAS_CORETYPE']} kernel", "faiss", setting))
    note = "faiss does not mask seen items, which saves it work and lowers its recall"
    yield Contest(work, Target(ratio=2, tolerance=EXACT), ours, faiss, note=note)
