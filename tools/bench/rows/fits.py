"""From coded columns to a fitted model in memory."""

from collections.abc import Callable, Iterator
from statistics import mean

from bench.commands import ONE_BLAS_THREAD, Options, peer
from bench.contest import Contest, Side, Target
from bench.rows.epochs import Epochs, against_pytorch
from bench.rows.settings import (
    BPR,
    DMF,
    EASE,
    EXACT,
    IALS,
    ITEM_KNN,
    NEUMF,
    SEEDED,
    USER_KNN,
    Settings,
)
from bench.workshop import Log, Workshop

BPR_EPOCHS = Epochs(few=2, many=12, judged=40)


def both_logs(shop: Workshop) -> Iterator[Log]:
    """One at a time, so that the generated log is measured even if Gowalla is absent."""
    yield shop.million
    yield shop.gowalla


def sluice_side(shop: Workshop, log: Log, settings: Settings) -> Side:
    def recall(seed: int) -> float:
        return shop.recall_of_model(log, shop.fit(log, settings.model, settings.sluice, seed))

    command = shop.sluice.stage(f"train.{settings.model}", settings.sluice, {"rows": log.stream})
    return Side("Sluice", command, lambda: mean(map(recall, range(settings.seeds))))


def implicit_side(shop: Workshop, log: Log, settings: Settings) -> Side:
    given: Options = {"model": settings.model, "options": settings.peer, "arrays": log.arrays}

    def recall(seed: int) -> float:
        listing = peer("fit", given | {"seed": seed, "lists": shop.lists}, ONE_BLAS_THREAD)
        return shop.recall_after(listing, log.truth, shop.lists)

    command = peer("fit", given, ONE_BLAS_THREAD)
    return Side("implicit", command, lambda: mean(map(recall, range(settings.seeds))))


def against_implicit(
    shop: Workshop, work: str, settings: Settings, target: Target
) -> Iterator[Contest]:
    for log in both_logs(shop):
        ours, theirs = sluice_side(shop, log, settings), implicit_side(shop, log, settings)
        yield Contest(f"{work}, {log.name}", target, ours, [theirs])


def ials(shop: Workshop) -> Iterator[Contest]:
    return against_implicit(shop, "iALS", IALS, Target(ratio=5, tolerance=SEEDED))


def item_knn(shop: Workshop) -> Iterator[Contest]:
    return against_implicit(shop, "item-kNN", ITEM_KNN, Target(ratio=3, tolerance=EXACT))


def user_knn(shop: Workshop) -> Iterator[Contest]:
    log = shop.generated_log("generated 19,383 x 4,386", "dense")
    given = USER_KNN.peer | {"arrays": log.arrays}
    peers = [
        shop.peer_side(f"NumPy, {way} product", log, "user_knn", given | {"product": way}, {})
        for way in ("whole", "blocked")
    ]
    target = Target(ratio=3, tolerance=EXACT)
    yield Contest(f"user-kNN, {log.name}", target, sluice_side(shop, log, USER_KNN), peers)


def bpr(shop: Workshop) -> Iterator[Contest]:
    def epoch(side_for: Callable[[Workshop, Log, Settings], Side], log: Log) -> Side:
        return BPR_EPOCHS.side(lambda epochs: side_for(shop, log, BPR.with_epochs(epochs)))

    target = Target(ratio=2, tolerance=SEEDED)
    for log in both_logs(shop):
        ours, theirs = epoch(sluice_side, log), epoch(implicit_side, log)
        yield Contest(f"BPR epoch, {log.name}", target, ours, [theirs])


def ease(shop: Workshop) -> Iterator[Contest]:
    log = shop.million
    given = EASE.peer | {"arrays": log.arrays}
    peers = [
        shop.peer_side(f"SciPy, {gram} Gram", log, "ease", given | {"gram": gram}, {})
        for gram in ("dense", "sparse")
    ]
    target = Target(ratio=2, tolerance=EXACT)
    yield Contest(f"EASE, {log.name}", target, sluice_side(shop, log, EASE), peers)


def dmf(shop: Workshop) -> Iterator[Contest]:
    yield against_pytorch(shop, shop.million, "DMF", DMF, "towers", ratio=5)


def neumf(shop: Workshop) -> Iterator[Contest]:
    yield against_pytorch(shop, shop.million, "NeuMF", NEUMF, "towers", ratio=3)
