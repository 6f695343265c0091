"""NumPy: the built-in features of train.stack, for one window. The tests use it as a reference."""

from dataclasses import dataclass
from typing import Any

import numpy as np

Array = Any
Columns = dict[str, Array]

LATELY = 14
SEASON_WINDOW = 351


def in_season(ages: Array) -> Array:
    return (ages >= 336) & (ages <= 365)


def starts_of(keys: Array) -> Array:
    """Marks the first of each run of equal keys."""
    return np.r_[True, keys[1:] != keys[:-1]]


@dataclass
class Window:
    """An entry for each user, item and day, in that order. An age is days before the cut-off."""

    user: Array
    item: Array
    age: Array
    amount: Array
    users: int
    items: int

    def __post_init__(self) -> None:
        self.oldest = int(self.age.max())
        cell = self.user * (self.oldest + 1) + self.age
        sizes = np.bincount(cell, minlength=self.users * (self.oldest + 1))
        cells = np.flatnonzero(sizes)
        self.basket = (np.cumsum(sizes > 0) - 1)[cell]
        self.basket_size = sizes[cells]
        self.basket_user, self.basket_age = np.divmod(cells, self.oldest + 1)
        # How many of the user's baskets came later.
        self.basket_back = np.arange(len(cells)) - self.basket_user.searchsorted(self.basket_user)
        keys = self.user * self.items + self.item
        opens = starts_of(keys)
        self.pair = np.cumsum(opens) - 1
        self.first = np.flatnonzero(opens)
        self.last = np.r_[self.first[1:], len(keys)] - 1
        self.pair_key = keys[self.first]
        self.pair_user, self.pair_item = self.user[self.first], self.item[self.first]
        self.log_amount = np.log1p(self.amount)

    def per_item(self, values: Array = None) -> Array:
        return np.bincount(self.item, values, self.items)

    def per_user(self, values: Array = None) -> Array:
        return np.bincount(self.user, values, self.users)

    def per_pair(self, values: Array = None) -> Array:
        return np.bincount(self.pair, values)

    def over_baskets(self, values: Array = None) -> Array:
        return np.bincount(self.basket_user, values, self.users)

    def over_buyers(self, values: Array) -> Array:
        return np.bincount(self.pair_item, values, self.items)

    def fading(self, half_life: float) -> Array:
        return np.exp2(-np.arange(self.oldest + 1) / half_life)


def loyalty(log: Window) -> Array:
    back = log.basket_back[log.basket]
    followed = np.r_[(np.diff(log.pair) == 0) & (np.diff(back) == -1), False]
    rate = log.per_user(followed) / np.maximum(log.per_user(back > 0), 1)
    return (log.per_item(followed) + 5) / (log.per_item((back > 0) * rate[log.user]) + 5)


def returns(log: Window) -> Array:
    earlier = log.per_pair(log.age > LATELY)
    pace = log.over_baskets(log.basket_age <= LATELY)
    pace /= log.over_baskets(log.basket_age > LATELY) + 2
    expected = log.over_buyers(earlier * pace[log.pair_user])
    made = log.over_buyers((log.last + 1 - log.first - earlier) * (earlier > 0))
    return (made + 3) / (expected * made.sum() / max(expected.sum(), 1e-30) + 3)


def item_features(log: Window) -> tuple[Columns, Array]:
    """Also gives the order in which items are proposed to everyone."""
    sales = log.per_item()
    size = len(log.user) / len(log.basket_user)
    floor = size / np.count_nonzero(sales) / 4
    ages = log.age[log.last]
    user_ages = log.basket_age[log.basket_back == 0]
    days, weeks, months = (
        log.per_item(fading[log.age]) / fading[log.basket_age].sum() + floor
        for fading in map(log.fading, (4, 14, 60))
    )
    new_buyers, old_buyers = (
        log.over_buyers(fading[ages]) / fading[user_ages].sum() + 2 * floor
        for fading in map(log.fading, (14, 60))
    )
    latest, earliest = np.full(log.items, log.oldest), np.zeros(log.items, int)
    np.minimum.at(latest, log.pair_item, ages)
    np.maximum.at(earliest, log.pair_item, log.age[log.first])
    season = log.per_item(in_season(log.age)) / max(in_season(log.basket_age).sum(), 1)
    has_season = (log.oldest >= SEASON_WINDOW) & (earliest >= 336)
    columns = {
        "item demand": weeks,
        "item rise": weeks / months,
        "item spurt": days / weeks,
        "item reach": new_buyers / old_buyers,
        "item season": np.where(has_season, (season + floor) / weeks, np.nan),
        "item silence": np.where(sales > 0, latest * (months - floor), np.nan),
        "item age": np.where((sales > 0) & (earliest <= log.oldest - LATELY), earliest, np.nan),
        "item loyalty": loyalty(log),
        "item return": returns(log),
        "item focus": (log.per_item(1 / log.basket_size[log.basket]) + 5 / size) / (sales + 5),
    }
    return columns, np.argsort(-(days + weeks + season) * (sales > 0), kind="stable")


def pair_features(log: Window, items: Columns) -> Columns:
    lateness = (log.basket_back + 1.0) ** -0.3
    weights = lateness / np.sqrt(log.over_baskets(lateness)[log.basket_user])
    weights *= log.basket_size**-0.25
    appeal = np.sqrt(items["item loyalty"]) * items["item rise"] * items["item demand"] ** 0.15
    promise = log.per_pair(weights[log.basket]) * appeal[log.pair_item]
    highest = np.zeros(log.users)
    np.maximum.at(highest, log.pair_user, promise)
    count, recency = log.last + 1 - log.first, log.age[log.last]
    lapse = np.where(count > 1, log.age[log.first] - recency, np.nan)
    usual = log.per_pair(log.log_amount) / count
    bulk = usual - (log.per_item(log.log_amount) / np.maximum(log.per_item(), 1))[log.pair_item]
    mean_bulk = np.bincount(log.pair_user, bulk) / np.maximum(np.bincount(log.pair_user), 1)
    return {
        "repeat promise": promise,
        "repeat standing": promise / highest[log.pair_user],
        "repeat purchases": count,
        "repeat recency": recency,
        "repeat due": (recency + 15) * (count - 1) / lapse,
        "repeat season": log.per_pair(in_season(log.age)),
        "amount bulk": bulk,
        "amount favour": bulk - mean_bulk[log.pair_user],
        "amount stocked": log.log_amount[log.last] - usual,
        "amount portion": log.per_pair(log.amount) / log.per_user(log.amount)[log.pair_user],
    }


def user_features(log: Window) -> Columns:
    entries = log.per_user()
    entries = np.where(entries > 0, entries, np.nan)
    recency = np.full(log.users, np.nan)
    latest = log.basket_back == 0
    recency[log.basket_user[latest]] = log.basket_age[latest]
    return {
        "user baskets": log.over_baskets(log.fading(60)[log.basket_age]),
        "user recency": recency,
        "user basket size": entries / log.over_baskets(),
        "user repeats": 1 - np.bincount(log.pair_user, minlength=log.users) / entries,
    }


class Habits:
    def __init__(self, log: Window) -> None:
        self.log = log
        self.items, self.by_outlook = item_features(log)
        self.pairs = pair_features(log, self.items)
        self.users = user_features(log)

    def propose(self, users: Array, own: int, popular: int) -> Array:
        """Pairs, as user * items + item; one may come twice."""
        log = self.log
        pairs = np.flatnonzero(np.isin(log.pair_user, users))
        owners = log.pair_user[pairs]
        order = np.argsort(owners - self.pairs["repeat standing"][pairs] / 2, kind="stable")
        best = pairs[order[np.arange(len(pairs)) - owners.searchsorted(owners) < own]]
        common = users[:, None] * log.items + self.by_outlook[:popular]
        return np.r_[log.pair_key[best], common.ravel()]

    def describe(self, users: Array, items: Array) -> Columns:
        log = self.log
        keys = users * log.items + items
        pair = np.minimum(log.pair_key.searchsorted(keys), len(log.pair_key) - 1)
        bought = log.pair_key[pair] == keys
        zeros = {"repeat promise", "repeat standing", "repeat purchases", "repeat season"}
        columns = {
            name: np.where(bought, values[pair], 0 if name in zeros else np.nan)
            for name, values in self.pairs.items()
        }
        if log.oldest < SEASON_WINDOW:
            columns["repeat season"][:] = np.nan
        columns |= {name: values[items] for name, values in self.items.items()}
        return columns | {name: values[users] for name, values in self.users.items()}
