"""From coded columns to a fitted model in memory."""

from collections.abc import Iterator
from dataclasses import replace

from bench.commands import ONE_BLAS_THREAD, Options, peer
from bench.contest import Contest, Side, Target
from bench.rows.settings import BPR, EASE, EXACT, IALS, ITEM_KNN, SEEDED, Settings
from bench.workshop import Log, Workshop

FEW_EPOCHS = 2
MANY_EPOCHS = 12
JUDGED_EPOCHS = 40


def both_logs(shop: Workshop) -> Iterator[Log]:
    """One at a time, so that the generated log is measured even if Gowalla is absent."""
    yield shop.million
    yield shop.gowalla


def sluice_side(shop: Workshop, log: Log, settings: Settings) -> Side:
    command = shop.sluice.stage(f"train.{settings.model}", settings.sluice, {"rows": log.stream})
    return Side(
        "Sluice",
        command,
        lambda: shop.recall_of_model(log, shop.fit(log, settings.model, settings.sluice)),
    )


def peer_side(
    shop: Workshop, log: Log, name: str, module: str, given: Options, environment: dict[str, str]
) -> Side:
    arguments = given | {"arrays": log.arrays}
    listing = peer(module, arguments | {"lists": shop.lists}, environment)
    return Side(
        name,
        peer(module, arguments, environment),
        lambda: shop.recall_after(listing, log.truth, shop.lists),
    )


def implicit_side(shop: Workshop, log: Log, settings: Settings) -> Side:
    given: Options = {"model": settings.model, "options": settings.peer}
    return peer_side(shop, log, "implicit", "fit", given, ONE_BLAS_THREAD)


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


def bpr(shop: Workshop) -> Iterator[Contest]:
    for log in both_logs(shop):
        sides = []
        for side_for in (sluice_side, implicit_side):
            few, many, judged = (
                side_for(shop, log, BPR.with_epochs(epochs))
                for epochs in (FEW_EPOCHS, MANY_EPOCHS, JUDGED_EPOCHS)
            )
            units = MANY_EPOCHS - FEW_EPOCHS
            sides.append(replace(many, baseline=few.command, units=units, accuracy=judged.accuracy))
        target = Target(ratio=2, tolerance=SEEDED)
        yield Contest(f"BPR epoch, {log.name}", target, sides[0], sides[1:])


def ease(shop: Workshop) -> Iterator[Contest]:
    log = shop.million
    peers = [
        peer_side(shop, log, f"SciPy, {gram} Gram", "ease", EASE.peer | {"gram": gram}, {})
        for gram in ("dense", "sparse")
    ]
    target = Target(ratio=2, tolerance=EXACT)
    yield Contest(f"EASE, {log.name}", target, sluice_side(shop, log, EASE), peers)
