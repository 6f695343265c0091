"""Writes a generated log of any length, quickly: its lines are all as long as each other."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

ROWS_PER_USER = 100
ROWS_PER_ITEM = 1000
TASTES = 50
CHUNK = 1 << 17
SLOTS_PER_ID = 32
START, DURATION = 1_600_000_000, 2 * 365 * 86_400
LINE = np.dtype([("user", "S9"), ("item", "S9"), ("high", "S5"), ("low", "S6")])


def texts(pattern: str, numbers: NDArray[np.int64]) -> NDArray[np.bytes_]:
    return np.array([pattern % number for number in numbers.tolist()], np.bytes_)


def slots(weights: NDArray[np.float64]) -> NDArray[np.int32]:
    """Each position, about as often as it weighs: a uniform choice among them is a weighted one."""
    counts = np.ceil(weights / weights.mean() * SLOTS_PER_ID).astype(np.int64)
    return np.repeat(np.arange(len(weights), dtype=np.int32), counts)


def write(path: Path, rows: int) -> None:
    """In order of time. Users' activity is log-normal, and items' popularity a power law.

    Half the rows follow the popularity among all users, and half that among users of one taste.
    """
    draws = np.random.default_rng(0)
    users, items = rows // ROWS_PER_USER, rows // ROWS_PER_ITEM
    user_slots = slots(draws.lognormal(0, 1, users))
    item_slots = slots((np.arange(items) + 20.0) ** -0.9)
    user_ids = texts("u%07d,", draws.permutation(users))
    item_ids = texts("i%07d,", draws.permutation(items))
    highs, lows = texts("%05d", np.arange(10**5)), texts("%05d\n", np.arange(10**5))
    with path.open("wb") as file:
        file.write(b"user,item,time\n")
        for first in range(0, rows, CHUNK):
            count = min(CHUNK, rows - first)
            who = user_slots[draws.integers(len(user_slots), size=count)]
            what = item_slots[draws.integers(len(item_slots), size=count)]
            what[::2] += who[::2] % TASTES * (items // TASTES)
            when = START + np.arange(first, first + count) * DURATION // rows
            lines = np.empty(count, LINE)
            lines["user"], lines["item"] = user_ids[who], item_ids[what % items]
            lines["high"], lines["low"] = highs[when // 10**5], lows[when % 10**5]
            file.write(lines.data)
