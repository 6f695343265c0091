"""Makes towers.json with PyTorch: PYTHONPATH=tests/filters/nn python tests/filters/models/towers.py

The models are written as in their papers, one pair at a time. The data is that of test_towers.c."""

from itertools import pairwise

import torch
from reference import case, weights, write
from torch.nn import functional as f

RATINGS = torch.tensor(
    [[5, 0, 3, 0, 0], [4, 4, 0, 0, 2], [0, 5, 0, 0, 0], [3, 0, 0, 5, 0]], dtype=torch.float64
)
# Three liked pairs, and two rounds of negatives.
USERS = torch.tensor([1, 0, 1] * 3)
ITEMS = torch.tensor([0, 0, 4, 2, 4, 3, 3, 1, 2])
LIKED = 3
EVERY_PAIR = torch.cartesian_prod(torch.arange(4), torch.arange(5)).T


def layers(name, *widths, first=0):
    shapes = {}
    for at, sizes in enumerate(pairwise(widths), first):
        shapes |= {f"{name}__{at}__weights": sizes, f"{name}__{at}__bias": (1, sizes[1])}
    return shapes


def dense(known, name, rows):
    return rows @ known[f"{name}/weights"] + known[f"{name}/bias"]


def dmf(seed, rated):
    known = weights(seed, **layers("user", 5, 6, 5, 4), **layers("item", 4, 6, 5, 4))
    shares = RATINGS / 5

    def tower(side, rows):
        for at in range(3):
            rows = dense(known, f"{side}/{at}", rows).relu()
        return rows

    def cosine(user, item, unseen=None):
        matrix = shares.clone()
        if unseen is not None:
            matrix[user, unseen] = 0
        return f.cosine_similarity(tower("user", matrix[user]), tower("item", matrix[:, item]))

    cosines = torch.cat([cosine(USERS[at], ITEMS[at], ITEMS[at % LIKED]) for at in range(9)])
    targets = shares[USERS, ITEMS] if rated else shares[USERS, ITEMS].sign()
    loss = f.binary_cross_entropy(cosines.clamp(1e-6, 1 - 1e-6), targets)
    scores = torch.cat([cosine(*pair) for pair in EVERY_PAIR.T])
    return case(known, loss, loss_value=loss, scores=scores)


def neumf(seed, form):
    gmf = {"users__gmf": (4, 4), "items__gmf": (5, 4), "gmf__weights": (4, 1), "gmf__bias": (1, 1)}
    mlp = {"users__mlp": (4, 4), "items__mlp": (5, 4), "mlp__items__weights": (4, 6)}
    mlp |= {"mlp__users__weights": (4, 6), "mlp__users__bias": (1, 6)}
    mlp |= layers("mlp", 6, 5, 1, first=1)
    known = weights(seed, **{"gmf": gmf, "mlp": mlp, "both": gmf | mlp}[form])

    def logits(users, items):
        total = 0
        if form != "mlp":
            total += dense(known, "gmf", known["users/gmf"][users] * known["items/gmf"][items])
        if form != "gmf":
            joined = torch.cat([known["users/mlp"][users], known["items/mlp"][items]], 1)
            first = torch.cat([known["mlp/users/weights"], known["mlp/items/weights"]])
            level = (joined @ first + known["mlp/users/bias"]).relu()
            total += dense(known, "mlp/2", dense(known, "mlp/1", level).relu())
        return total[:, 0]

    loss = f.binary_cross_entropy_with_logits(logits(USERS, ITEMS), RATINGS[USERS, ITEMS].sign())
    return case(known, loss, loss_value=loss, scores=logits(*EVERY_PAIR))


def lively_dmf(rated):
    """The first seed at which no cosine is stuck at either end, so that all weights matter."""
    cases = (dmf(seed, rated) for seed in range(1000))
    return next(it for it in cases if it["scores"].min() > 0.05 and it["scores"].max() < 0.98)


write(
    __file__,
    {"rating": lively_dmf(rated=True), "binary": lively_dmf(rated=False)}
    | {form: neumf(1, form) for form in ("both", "gmf", "mlp")},
)
