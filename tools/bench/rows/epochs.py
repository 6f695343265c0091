"""Two ways to time one epoch of training."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import mean

from bench.commands import Options, peer
from bench.contest import Contest, Side, Target
from bench.processes import Command
from bench.rows.settings import SEEDED, Settings
from bench.scoring import recall
from bench.workshop import Log, Workshop


@dataclass(frozen=True)
class Epochs:
    """A longer fit less a shorter, so that set-up cancels."""

    few: int
    many: int
    judged: int  # accuracy is measured after this many

    def side(self, fitting: Callable[[int], Side]) -> Side:
        """`fitting` gives the side that fits for so many epochs."""
        return replace(
            fitting(self.many),
            baseline=fitting(self.few).command,
            units=self.many - self.few,
            accuracy=fitting(self.judged).accuracy,
        )


def pytorch(shop: Workshop, log: Log, settings: Settings, module: str, seed: int = 0) -> Command:
    given: Options = {"model": settings.model, "options": settings.peer, "seed": seed}
    return peer(module, given | {"arrays": log.arrays, "lists": shop.lists}, python=shop.torch)


def judged_apart(contest: Contest, shop: Workshop, settings: Settings, module: str) -> Contest:
    """For a model whose accuracy after one epoch is mostly its seed's: both sides train to the
    end on a small log, with several seeds."""
    log, seeds = shop.small, range(settings.seeds)

    def ours(seed: int) -> float:
        return shop.recall_of_model(log, shop.fit(log, settings.model, settings.sluice, seed))

    def theirs(seed: int) -> float:
        return shop.recall_after(pytorch(shop, log, settings, module, seed), log.truth, shop.lists)

    return replace(
        contest,
        sluice=replace(contest.sluice, accuracy=lambda: mean(map(ours, seeds))),
        peers=[replace(contest.peers[0], accuracy=lambda: mean(map(theirs, seeds)))],
        note=f"accuracy is the mean of {len(seeds)} full trainings on another log ({log.name})",
    )


def against_pytorch(
    shop: Workshop, log: Log, name: str, settings: Settings, module: str, *, ratio: float
) -> Contest:
    """A whole fit of one epoch, for a peer so slow that set-up hardly counts."""
    saved = shop.path("model.sluice")
    fit = shop.sluice.stage(
        f"train.{settings.model}", settings.sluice, {"rows": log.stream}, model=saved
    )
    theirs = pytorch(shop, log, settings, module)
    return Contest(
        f"{name} epoch, {log.name}",
        Target(ratio=ratio, tolerance=SEEDED),
        Side("Sluice", fit, lambda: shop.recall_of_model(log, saved)),
        [Side("PyTorch", theirs, lambda: recall(shop.lists, log.truth))],
        long_turns=2,
    )
