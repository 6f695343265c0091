"""Makes convolutions.json with PyTorch:

    PYTHONPATH=tests/filters/nn python tests/filters/models/convolutions.py

The models are written with dense matrices. The data is that of test_convolutions.c."""

import torch
from reference import case, weights, write
from torch.nn import functional as f

STRENGTHS = torch.tensor(
    [[5, 0, 3, 0, 0], [4, 4, 0, 0, 2], [0, 5, 0, 0, 0], [3, 0, 0, 5, 0]], dtype=torch.float64
)
NEWCOMER = torch.tensor([0, 2, 0, 1, 0], dtype=torch.float64)
USERS, ITEMS = STRENGTHS.shape
# Three liked pairs, and two rounds of negatives, as nodes.
ASKING = torch.tensor([1, 0, 1])
LIKED, *OTHERS = USERS + torch.tensor([[0, 0, 4], [2, 4, 3], [3, 1, 2]])
LAYERS, FACTORS, L2, TEMPERATURE = 3, 3, 0.1, 0.4
PRIORS = 0.5 * (STRENGTHS > 0).sum(0).double().log1p()

EDGES = torch.block_diag(STRENGTHS, STRENGTHS.T).roll(USERS, 1)
DEGREES = EDGES.sum(1)


def next_layer(given, depth, own, received):
    if len(given) == 1:
        return received
    of_sums, of_products = given[f"layer{depth}/weights"].split(FACTORS)
    messages = received @ of_sums + (received * own) @ of_products
    return f.leaky_relu(own @ of_sums + messages + given[f"layer{depth}/bias"], 0.2)


def combined(given, layers):
    if len(given) == 1:
        return torch.stack(layers).mean(0)
    return torch.cat([layers[0], *map(f.normalize, layers[1:])], 1)


def newcomer(given, layers, power):
    edges = NEWCOMER / NEWCOMER.sum() ** power / (DEGREES[USERS:] + 1) ** (1 - power)
    first = (normalized(power) @ layers[0])[:USERS]
    ridge = first.square().sum() / USERS * torch.eye(FACTORS)
    own_map = torch.linalg.solve(first.T @ first + ridge, first.T @ layers[0][:USERS])
    own = [edges[None] @ layers[0][USERS:] @ own_map]
    for depth in range(LAYERS):
        own.append(next_layer(given, depth + 1, own[-1], edges[None] @ layers[depth][USERS:]))
    return combined(given, own)


def normalized(power):
    return EDGES / DEGREES[:, None] ** power / DEGREES ** (1 - power)


def softmax(users, items):
    """Each pair against every item, its own among them."""
    scores = f.normalize(users) @ f.normalize(items).T / TEMPERATURE + PRIORS
    logits = torch.column_stack([scores[ASKING, LIKED - USERS], scores[ASKING]])
    return TEMPERATURE * scores, f.cross_entropy(logits, torch.zeros_like(LIKED)), [ASKING, LIKED]


def bpr(users, items):
    scores = users @ items.T
    gaps = [scores[ASKING, LIKED - USERS] - scores[ASKING, each - USERS] for each in OTHERS]
    return scores, -f.logsigmoid(torch.stack(gaps)).mean(), [ASKING, LIKED, *OTHERS]


def model(transforms, objective, power):
    shapes = {"table": (USERS + ITEMS, FACTORS)}
    for depth in range(1, 1 + transforms):
        shapes[f"layer{depth}__weights"] = 2 * FACTORS, FACTORS
        shapes[f"layer{depth}__bias"] = 1, FACTORS
    given = weights(5, **shapes)
    layers = [given["table"]]
    for depth in range(LAYERS):
        layers.append(next_layer(given, depth + 1, layers[-1], normalized(power) @ layers[-1]))
    users, items = combined(given, layers).split([USERS, ITEMS])
    scores, loss, used = objective(torch.cat([users, newcomer(given, layers, power)]), items)
    loss = loss + L2 / 2 * given["table"][torch.cat(used)].square().sum() / len(LIKED)
    return case(given, loss, scores=scores.flatten(), value=loss)


write(
    __file__,
    {
        f"{name} {objective.__name__} {normalization}": model(transforms, objective, power)
        for name, transforms in (("lightgcn", 0), ("ngcf", LAYERS))
        for objective, normalization, power in ((softmax, "mean", 1), (bpr, "symmetric", 0.5))
    },
)
