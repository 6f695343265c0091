"""Two generated catalogues, in which a user has one taste and one bias."""

import numpy as np
from modelling import item, source, user

RATED = "user,item,rating"
TASTES, ITEMS = 3, 45


def catalogue(users, seed):
    """Item ids are alike in both, and unrelated: the taste of item n depends on the seed."""
    draws = np.random.default_rng(seed)
    rows = []
    for who in users:
        for what in range(ITEMS):
            likes = taste_of(item(what), seed) == who % TASTES
            if draws.random() < (0.6 if likes else 0.1):
                rating = (3.8 if likes else 2) + 0.8 * (who % 2) + draws.normal(0, 0.3)
                rows.append((user(who), item(what), int(np.clip(round(rating), 1, 5))))
    return rows


def taste_of(what, seed=0):
    return (int(what[1:]) + seed) % TASTES


TARGET = catalogue(range(120), 0)
SOURCE = catalogue(range(30, 150), 1)  # 120 and up are known only here


def fitted(sluice, kind, target=TARGET, other=SOURCE, **options):
    return {
        "rows": source(sluice, "rows", target, RATED),
        "other": source(sluice, "other", other, RATED),
        "fit": {"filter": f"train.{kind}", "from": {"rows": "rows", "source": "other"}, **options},
    }
