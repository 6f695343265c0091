"""Two ways to time one epoch of training."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from bench.commands import Options, peer
from bench.contest import Contest, Side, Target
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


def against_pytorch(
    shop: Workshop, log: Log, name: str, settings: Settings, module: str, *, ratio: float
) -> Contest:
    """A whole fit of one epoch, for a peer so slow that set-up hardly counts."""
    saved = shop.path("model.sluice")
    fit = shop.sluice.stage(
        f"train.{settings.model}", settings.sluice, {"rows": log.stream}, model=saved
    )
    given: Options = {"model": settings.model, "options": settings.peer}
    theirs = peer(module, given | {"arrays": log.arrays, "lists": shop.lists}, python=shop.torch)
    return Contest(
        f"{name} epoch, {log.name}",
        Target(ratio=ratio, tolerance=SEEDED),
        Side("Sluice", fit, lambda: shop.recall_of_model(log, saved)),
        [Side("PyTorch", theirs, lambda: recall(shop.lists, log.truth))],
        long_turns=2,
    )
