"""Generated logs of a given number of rows, in shapes that nothing was tuned to."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.int64]

FEW = 200
ROWS_OF_A_USER = 40
LETTERS_OF_AN_ID = 10  # about, with what separates it from the next
ASKED_EVERY = 40  # lists are made for one user in so many, and user 0 is among them
FIRST_SECOND, TWO_YEARS = 1_672_531_200, 731 * 86_400


@dataclass(frozen=True)
class Shape:
    users: Callable[[int], float] = lambda rows: rows / ROWS_OF_A_USER
    items: Callable[[int], float] = lambda rows: 3 * rows**0.5
    huge_share: float = 0  # of the rows are user 0's, each with another item
    prefix: str = ""  # of every id


USUAL = "usual"
SHAPES = {
    USUAL: Shape(),
    "many-users": Shape(users=lambda rows: rows / 4, items=lambda _: FEW),
    "many-items": Shape(users=lambda _: FEW, items=lambda rows: rows / 4),
    "huge-user": Shape(huge_share=0.1),
    "long-ids": Shape(prefix="urn:example:" + "a-long-path:" * 16),
}


def long_tailed(draws: np.random.Generator, kinds: float, count: int) -> Codes:
    return (kinds * draws.random(count) ** 2).astype(np.int64)


class Log:
    """Rows in no order, with some repeated pairs."""

    def __init__(self, shape: Shape, rows: int) -> None:
        draws = np.random.default_rng(0)
        huge = np.arange(int(shape.huge_share * rows))
        user = np.r_[0 * huge, long_tailed(draws, shape.users(rows), rows - len(huge))]
        item = np.r_[huge, long_tailed(draws, shape.items(rows), rows - len(huge))]
        order = draws.permutation(rows)
        self.rows, self.prefix = rows, shape.prefix
        self.user: Codes = np.unique(user, return_inverse=True)[1][order]
        self.item: Codes = np.unique(item, return_inverse=True)[1][order]
        self.users, self.items = int(self.user.max()) + 1, int(self.item.max()) + 1
        self.rating: Codes = draws.integers(1, 6, rows)
        self.time: Codes = FIRST_SECOND + draws.integers(TWO_YEARS, size=rows)

    @cached_property
    def user_ids(self) -> list[str]:
        return [f"{self.prefix}u{user}" for user in range(self.users)]

    @cached_property
    def item_ids(self) -> list[str]:
        return [f"{self.prefix}i{item}" for item in range(self.items)]

    @property
    def asked(self) -> range:
        return range(0, self.users, ASKED_EVERY)

    @cached_property
    def pairs(self) -> tuple[Codes, Codes]:
        """The user and the item of each distinct pair, by user."""
        return np.divmod(np.unique(self.user * self.items + self.item), self.items)

    @cached_property
    def histories(self) -> list[list[str]]:
        user, item = self.pairs
        each = np.split(item, user.searchsorted(range(1, self.users)))
        return [[self.item_ids[at] for at in items.tolist()] for items in each]


# What a job needs. Only the ratio between two logs is used, so the units do not matter.
Need = Callable[[Log], float]


def each_row(log: Log) -> float:
    return log.rows


def each_letter(log: Log) -> float:
    """Of a file that spells out the ids in every row."""
    return log.rows * (len(log.prefix) + LETTERS_OF_AN_ID)


def each_id(log: Log) -> float:
    """A model holds something for each."""
    return log.users + log.items


def each_candidate(log: Log) -> float:
    """Every user has a fixed number of sampled items."""
    return log.users


def each_score(log: Log) -> float:
    """The asked users meet every item."""
    return len(log.asked) * log.items


def items_that_meet(log: Log) -> float:
    """Two items of one user."""
    return float(np.square(np.bincount(log.pairs[0])).sum())


def users_that_meet(log: Log) -> float:
    """Two users of one item."""
    return float(np.square(np.bincount(log.pairs[1])).sum())


def items_squared(log: Log) -> float:
    return log.items**2


def fewer_squared(log: Log) -> float:
    return min(log.users, log.items) ** 2


def fewer_cubed(log: Log) -> float:
    return min(log.users, log.items) ** 3
