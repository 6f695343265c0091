"""A small log and a pipeline over it, for the tests of sweeps and comparisons."""

import copy
import random

HEADER = "user,item,rating,time\n"
CUTOFF = "2021-01-01"


def rows(seed, year, each, users=40):
    """Each user mostly keeps to one of four tastes; each year has its own half of the items."""
    draws = random.Random(seed)
    lines = []
    for user in range(users):
        items = [item for item in range(80) if (item + user // 4) % 2 == year % 2]
        items.sort(key=lambda item: draws.random() - 0.7 * (item // 20 == user % 4))
        chosen = draws.sample(items[: each + 2], each - user % 3)
        for day, item in enumerate(chosen, 1):
            rating = draws.randint(3, 5) if item // 20 == user % 4 else draws.randint(1, 3)
            lines.append(f"u{user},i{item},{rating},{year}-03-{day:02}\n")
    return "".join(lines)


PAST = rows(1, 2020, 14)
FUTURE = rows(2, 2021, 6)

STAGES = {
    "log": {"filter": "ingest.table", "path": "log.csv"},
    "split": {"filter": "clean.split", "from": "log", "by": "cutoff", "cutoff": CUTOFF},
    "fit": {"filter": "train.item_knn", "from": "split.train"},
    "top": {"filter": "predict.top", "from": {"model": "fit", "users": "split.test"}, "k": 5},
    "quality": {"filter": "evaluate.ranking", "from": {"ranked": "top", "truth": "split.test"}},
    "save": {"filter": "write.table", "from": "top", "path": "lists.csv"},
}
RANDOM_SPLIT = {"by": "random", "cutoff": None}
RATINGS = {
    "fit": {"filter": "train.als", "factors": 2, "epochs": 3},
    "top": {"filter": "predict.pairs", "from": {"model": "fit", "pairs": "split.test"}, "k": None},
    "quality": {"filter": "evaluate.rating", "from": {"scores": "top", "truth": "split.test"}},
}


def stages(**changes):
    """STAGES with some keys changed; None removes a key or a stage."""
    result = copy.deepcopy(STAGES)
    for name, keys in changes.items():
        merged = {**result.get(name, {}), **(keys or {})}
        result[name] = keys and {key: value for key, value in merged.items() if value is not None}
    return {name: keys for name, keys in result.items() if keys}
