"""The time of one epoch: that of a longer fit less that of a shorter, so that set-up cancels."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from bench.contest import Side


@dataclass(frozen=True)
class Epochs:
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
