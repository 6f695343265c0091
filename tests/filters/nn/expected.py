"""Makes expected.json with PyTorch: python tests/filters/nn/expected.py

The operations are those of cases.c, and the optimisers those of test_optimizer.c."""

import torch
from reference import branch, case, weights, write
from torch.nn import functional as f

TARGETS = torch.tensor([0, 1, 0.25, 1, 0.6, 0], dtype=torch.float64)
# The chosen rows of the sparse matrix.
SPARSE = torch.tensor(
    [[0.5, 0, 0, 0, 3], [1, 0, 0, 2, 0], [0, 0, 0, 0, 0], [0.5, 0, 0, -1, 3]], dtype=torch.float64
)


def picked(a):
    return torch.stack([a[3], a[0], a[3], 0 * a[0], a[1]])


def attention(*inputs):
    def sequence(first, end):
        heads = [each[first:end].reshape(-1, 2, 2).transpose(0, 1) for each in inputs]
        return f.scaled_dot_product_attention(*heads).transpose(0, 1).reshape(-1, 4)

    return torch.cat([sequence(0, 3), sequence(3, 4), sequence(4, 9)])


def block(a, b, c):
    hidden = f.gelu(a @ b + c)
    return a / 2 + f.normalize(hidden).sigmoid() * hidden


def log_partition(a, b):
    scores = 1.5 * a @ b.T + TARGETS[:5]
    return torch.cat([scores[:2, :2].logsumexp(1), scores[2:, 2:].logsumexp(1)])[:, None]


SMALL_LAYER = (3, 2), (2, 4), (1, 4)
OPERATIONS = {
    "dense": (lambda a, b, c: a @ b + c, (7, 3), (3, 19), (1, 19)),
    "dense_relu": (lambda a, b, c: f.relu(a @ b + c), *SMALL_LAYER),
    "dense_gelu": (lambda a, b, c: f.gelu(a @ b + c), *SMALL_LAYER),
    "dense_to_one": (lambda a, b, c: (a @ b + c).sigmoid(), (7, 5), (5, 1), (1, 1)),
    "dense_without_bias": (lambda a, b: f.leaky_relu(a @ b, 0.2), (3, 2), (2, 4)),
    "sparse": (lambda a, b: (SPARSE @ a + b).tanh(), (5, 3), (1, 3)),
    "sparse_by_rows": (lambda a, b: (SPARSE @ a + b).tanh(), (5, 3), (1, 3)),
    "products": (lambda a, b: a @ b.T, (3, 4), (5, 4)),
    "products_with_itself": (lambda a: a @ a.T, (3, 4)),
    "gather": (lambda a: picked(2 * a), (4, 3)),
    "embed": (picked, (4, 3)),
    "concatenate": (lambda a, b: torch.cat([a, b, a], 1), (3, 2), (3, 3)),
    "log_partition": (log_partition, (5, 3), (5, 3)),
    "bpr": (lambda a, b: -f.logsigmoid(a.repeat(2, 1) - b).mean(), (3, 1), (6, 1)),
    "relu": (f.relu, (1, 19)),
    "leaky_relu": (lambda a: f.leaky_relu(a, 0.2), (1, 19)),
    "sigmoid": (lambda a: (3 * a).sigmoid(), (1, 19)),
    "tanh": (lambda a: (2 * a).tanh(), (1, 19)),
    "gelu": (lambda a: f.gelu(2 * a), (1, 19)),
    "add": (lambda a, b: a - 2 * b, (3, 2), (3, 2)),
    "multiply": (lambda a, b: a * a * b, (3, 2), (3, 2)),
    "dot": (lambda a, b: (a * b).sum(1), (3, 4), (3, 4)),
    "cosine": (f.cosine_similarity, (3, 4), (3, 4)),
    "normalize": (f.normalize, (2, 19)),
    "layer_norm": (lambda a, b, c: f.layer_norm(a, (5,), b[0], c[0]), (3, 5), (1, 5), (1, 5)),
    "batch_norm": (
        lambda a, b, c: f.batch_norm(a, None, None, b[0], c[0], training=True),
        *((5, 3), (1, 3), (1, 3)),
    ),
    "attention": (attention, (9, 4), (9, 4), (9, 4)),
    "sum": (torch.sum, (3, 2)),
    "mean": (torch.mean, (3, 2)),
    "l2": (lambda a: 0.1 * a.square().sum(), (3, 2)),
    "squared_error": (lambda a: f.mse_loss(a.flatten(), TARGETS), (3, 2)),
    "logit_cross_entropy": (
        lambda a: f.binary_cross_entropy_with_logits(4 * a[:, 0], TARGETS),
        (6, 1),
    ),
    "cross_entropy": (
        lambda a: f.binary_cross_entropy(a[:, 0].sigmoid().clamp(0.3, 0.7), TARGETS),
        (6, 1),
    ),
    "block": (block, (3, 4), (4, 4), (1, 4)),
}


def operation(function, *shapes):
    given = weights(1, **dict(zip("abc", shapes, strict=False)))
    result = function(*given.values())
    positions = torch.arange(result.numel(), dtype=torch.float64)
    return case(given, result.flatten() @ (positions + 1).sin(), result=result)


def running_figures():
    rows = weights(2, rows=(5, 3))["rows"]
    layer = torch.nn.BatchNorm1d(3, dtype=torch.float64)
    layer(rows)
    layer(2 * rows)
    return {"rows": rows, "scored": layer.eval()(rows)}


BATCHES = [[0, 1, 1, 3], [3, 3, 1, 1], [2, 0, 3, 1]]


def steps(kind, *, lazy=False, clip=None, **settings):
    """With `lazy`, each row of the table is a parameter, which a step that misses it skips."""
    given = weights(3, table=(4, 3), layer__weights=(3, 2), layer__bias=(1, 2))
    before = branch("weights", given)
    table, layer, bias = given.values()
    rows = [row.detach().clone().requires_grad_() for row in table]
    groups = [{"params": [*rows, layer]}, {"params": [bias], "weight_decay": 0}]
    optimizer = kind(groups, lr=0.1, **settings)
    for step, batch in enumerate(BATCHES):
        optimizer.zero_grad()
        taken = torch.stack([rows[at] for at in batch]) if lazy else torch.stack(rows)[batch]
        (taken @ layer + bias).tanh().square().sum().backward()
        if clip:
            torch.nn.utils.clip_grad_norm_([*rows, layer, bias], clip)
        for state in optimizer.state.values():
            if "step" in state:  # one count of steps serves all rows
                state["step"].fill_(step)
        for row in rows:
            if kind is torch.optim.AdamW and not optimizer.state[row]:
                moments = {name: torch.zeros_like(row) for name in ("exp_avg", "exp_avg_sq")}
                optimizer.state[row] = {"step": torch.tensor(float(step)), **moments}
        optimizer.step()
    return {**before, **branch("after", {**given, "table": torch.stack(rows)})}


write(
    __file__,
    {
        **{name: operation(*row) for name, row in OPERATIONS.items()},
        "running": running_figures(),
        "adamw": steps(torch.optim.AdamW, weight_decay=0.2),
        "adamw_by_rows": steps(torch.optim.AdamW, weight_decay=0.2, lazy=True),
        "sgd": steps(torch.optim.SGD, weight_decay=0.2),
        "momentum": steps(torch.optim.SGD, momentum=0.9),
        "momentum_by_rows_clipped": steps(torch.optim.SGD, momentum=0.9, lazy=True, clip=0.5),
    },
)
