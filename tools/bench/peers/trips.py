"""The place network's data in NumPy: the features, and each step's graphs and questions."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bench.peers.matrices import Array

LACKING = 0.1  # how often an example lacks its visits, its profile, a column, or its values
MOST_CATEGORIES = 100
EARTH_RADIUS = 6371.0088


@dataclass(frozen=True)
class Features:
    rows: Array  # [rows, width]
    blank: Array  # [width]: a row of missing values
    columns: Array  # [width]: the column that each feature is of


def encoded(cells: Array) -> Array:
    """[rows + 1, width], whose last row is that of a missing cell."""
    if cells.dtype == np.int32:
        commonest = np.argsort(-np.bincount(cells[cells >= 0]))[:MOST_CATEGORIES]
        marks: Array = np.append(cells, -1)[:, None] == commonest
        return marks
    all_cells = np.append(cells, np.nan)
    gaps = np.isnan(all_cells)
    scaled = (np.where(gaps, np.nanmedian(cells), all_cells) - np.nanmean(cells)) / np.nanstd(cells)
    return np.column_stack([scaled, gaps] if gaps[:-1].any() else [scaled])


def features_of(columns: list[Array]) -> Features:
    blocks = [encoded(cells) for cells in columns]
    rows = np.hstack(blocks).astype(np.float32)
    owners = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
    return Features(rows[:-1], rows[-1], owners)


def rows_in(table: Any, log: Any, key: str) -> Array:
    """The row of the table that describes each of the log's users, or items."""
    rows = {name: row for row, name in enumerate(table[f"{key}_ids"][table[key]])}
    found: Array = np.array([rows[name] for name in log[f"{key}_ids"]])[log[key]]
    return found


def described(table: Any, key: str) -> Features:
    return features_of([table[name] for name in table if name != key and name[-4:] != "_ids"])


def spots_of(places: dict[str, Array]) -> Array:
    """[places, 3], in kilometres; NaN without coordinates."""
    north, east = np.radians(places["latitude"]), np.radians(places["longitude"])
    axes = np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)
    spots: Array = (EARTH_RADIUS * np.column_stack(axes)).astype(np.float32)
    return spots


def runs(starts: Array, counts: Array) -> Array:
    """The numbers from each start on, one run after another."""
    found: Array = np.repeat(starts - counts.cumsum() + counts, counts) + np.arange(counts.sum())
    return found


@dataclass(frozen=True)
class Shown:
    """Some travellers as the network sees them. Their visits are in order of `owners`."""

    profiles: Array  # [travellers, width]
    owners: Array  # [visits]
    items: Array  # [visits]
    values: Array  # [visits, width]
    weights: Array  # [visits]


@dataclass(frozen=True)
class Exercise:
    shown: Shown
    askers: Array  # [hidden visits]
    hidden: Array  # [hidden visits]: their items
    drawn: Array  # [negatives]
    log_expected: Array  # [negatives]
    hits: Array  # [travellers, negatives]: whether the traveller has been there


class Trips:
    """Each traveller's distinct places, with the mean values of their visits."""

    def __init__(self, log: Any, users: Any, items: Any, options: dict[str, Any]) -> None:
        self.user_ids, self.item_ids = (
            users["user_ids"][users["user"]],
            items["item_ids"][items["item"]],
        )
        count = len(self.item_ids)
        keys = rows_in(users, log, "user") * count + rows_in(items, log, "item")
        pairs, pair_of = np.unique(keys, return_inverse=True)
        self.users, self.items = np.divmod(pairs, count)
        self.counts = np.bincount(self.users, minlength=len(self.user_ids))
        self.starts = self.counts.cumsum() - self.counts
        self.visitors = np.bincount(self.items, minlength=count)
        self.learned = self.visitors >= 2

        def means(name: str) -> Array:
            return np.bincount(pair_of, log[name]) / np.bincount(pair_of)

        self.values = features_of([means(name) for name in options["values"]])
        weights = means(options["weight"])
        self.weights = (weights / np.median(weights)).astype(np.float32)
        self.profiles = described(users, "user")
        self.attributes = described(items, "item").rows
        self.spots = spots_of(items)

    def visits_of(self, users: Array) -> tuple[Array, Array]:
        """Each visit's place among `users`, and among all visits."""
        counts = self.counts[users]
        return np.repeat(np.arange(len(users)), counts), runs(self.starts[users], counts)

    def show(self, users: Array, owners: Array, visits: Array) -> Shown:
        own = self.items[visits], self.values.rows[visits], self.weights[visits]
        return Shown(self.profiles.rows[users], owners, *own)

    def withhold(self, shown: Shown, draws: np.random.Generator) -> None:
        count, columns = len(shown.profiles), self.profiles.columns
        anonymous = (np.bincount(shown.owners, minlength=count) > 0) & (
            draws.random(count) < LACKING
        )
        lacking = anonymous[:, None] | (draws.random((count, columns[-1] + 1)) < LACKING)
        np.copyto(shown.profiles, self.profiles.blank, where=lacking[:, columns])
        bare = (draws.random(count) < LACKING)[shown.owners]
        shown.values[bare], shown.weights[bare] = self.values.blank, 1

    def negatives(self, count: int, draws: np.random.Generator) -> tuple[Array, Array]:
        """Half are even and half go by popularity. Also gives the log of their expected counts."""
        even = draws.integers(len(self.visitors), size=count)
        drawn = np.where(draws.random(count) < 0.5, even, draws.choice(self.items, count))
        chances = (1 / len(self.visitors) + self.visitors[drawn] / len(self.items)) / 2
        return drawn, np.log(count * chances).astype(np.float32)

    def exercise(
        self, users: Array, options: dict[str, Any], draws: np.random.Generator
    ) -> Exercise:
        """Hides at least one visit of each traveller who has been where someone else has."""
        owners, visits = self.visits_of(users)
        choices = np.bincount(owners, self.learned[self.items[visits]], len(users)).astype(np.int64)
        users, choices = users[choices > 0], choices[choices > 0]
        owners, visits = self.visits_of(users)
        items = self.items[visits]
        learned = self.learned[items]
        everything = (draws.random(len(users)) < LACKING)[owners]
        hidden = learned & (everything | (draws.random(len(visits)) < options["hide"]))
        hidden[np.flatnonzero(learned)[choices.cumsum() - 1 - draws.integers(choices)]] = True
        kept = ~hidden & ~everything
        shown = self.show(users, owners[kept], visits[kept])
        self.withhold(shown, draws)
        drawn, log_expected = self.negatives(options["negatives"], draws)
        hits = np.logical_or.reduceat(
            items[:, None] == drawn, np.searchsorted(owners, np.arange(len(users)))
        )
        return Exercise(shown, owners[hidden], items[hidden], drawn, log_expected, hits)
