"""Makes geometric.json with PyTorch Geometric: python tests/filters/nn/geometric.py

The graphs are those of awkward.h, and the cases those of test_graphs.c."""

import torch
import torch_geometric.nn as g
from reference import case, weights, write
from torch.func import functional_call
from torch.nn import functional as f

torch.set_default_dtype(torch.float64)
MEMBERS = torch.tensor([0, 0, 0, 0, 2, 3, 3, 3])
EDGES = torch.tensor([[0, 5, 1, 0, 2, 2, 6, 3, 7, 5, 1], [1, 6, 0, 1, 2, 1, 5, 0, 7, 7, 2]])
WEIGHTS = torch.tensor([2, 1, 0.5, 3, 4, 1.5, 0, 1, 0.25, 2, 5])
FEATURES = (torch.arange(22.0) + 1).cos().reshape(11, 2)


class WeightedSAGEConv(g.SAGEConv):
    """SAGEConv takes no weights. Each is scaled so that its plain mean is the weighted one."""

    def message(self, x_j):
        return x_j * (shares() * torch.bincount(EDGES[1])[EDGES[1]])[:, None]


def shares():
    sums = torch.zeros(8).index_add(0, EDGES[1], WEIGHTS)
    return (WEIGHTS / sums[EDGES[1]]).nan_to_num()


def edge_term(matrix, rich):
    means = torch.zeros(8, 2).index_add(0, EDGES[1], shares()[:, None] * FEATURES)
    return means @ matrix[-2:] if rich else 0


def gcn(w, name, x, rich):
    matrix, size = w[f"{name}/weights"], x.shape[1]
    own = {"lin.weight": matrix[:size].T, "bias": w[f"{name}/bias"][0]}
    given = x, EDGES, WEIGHTS if rich else None
    return functional_call(g.GCNConv(size, matrix.shape[1]), own, given) + edge_term(matrix, rich)


def sage(w, name, x, rich):
    matrix, size = w[f"{name}/weights"], x.shape[1]
    layer = (WeightedSAGEConv if rich else g.SAGEConv)(size, matrix.shape[1])
    own = {
        "lin_r.weight": matrix[:size].T,
        "lin_l.weight": matrix[size : 2 * size].T,
        "lin_l.bias": w[f"{name}/bias"][0],
    }
    return functional_call(layer, own, (x, EDGES)) + edge_term(matrix, rich)


def chebyshev(w, name, x, rich, terms):
    matrix, size = w[f"{name}/weights"], x.shape[1]
    own = {f"lins.{k}.weight": matrix[k * size : (k + 1) * size].T for k in range(terms)}
    layer = g.ChebConv(size, matrix.shape[1], terms)
    given = x, EDGES, WEIGHTS if rich else None
    found = functional_call(layer, {**own, "bias": w[f"{name}/bias"][0]}, given)
    return found + edge_term(matrix, rich)


def gat(w, name, x, rich, concat=True):
    attributes = torch.cat([FEATURES, WEIGHTS[:, None]], 1) if rich else torch.ones(11, 1)
    heads, size = w[f"{name}/source"].shape
    own = {
        "lin.weight": w[f"{name}/weights"].T,
        "att_src": w[f"{name}/source"][None],
        "att_dst": w[f"{name}/target"][None],
        "att_edge": w[f"{name}/edge"][None],
        "lin_edge.weight": w[f"{name}/edge_weights"].T,
        "bias": w[f"{name}/bias"][0],
    }
    layer = g.GATConv(x.shape[1], size, heads, concat, edge_dim=attributes.shape[1])
    return functional_call(layer, own, (x, EDGES, attributes))


def self_attention(w, name, x):
    inner = [f"{name}/{each}" for each in ("queries", "keys", "values")]
    own = {
        "in_proj_weight": torch.cat([w[f"{each}/weights"].T for each in inner]),
        "in_proj_bias": torch.cat([w.get(f"{each}/bias", torch.ones(1, 4))[0] for each in inner]),
        "out_proj.weight": w[f"{name}/output/weights"].T,
        "out_proj.bias": w[f"{name}/output/bias"][0],
    }
    apart = {"attn_mask": MEMBERS[:, None] != MEMBERS}
    return functional_call(torch.nn.MultiheadAttention(4, 2), own, (x, x, x), apart)[0]


def dense(w, name, x):
    return x @ w[f"{name}/weights"] + w[f"{name}/bias"]


def stack(w, x):
    down = dense(w, "first", x).relu()
    low = f.batch_norm(
        gcn(w, "gcn", down, True), None, None, w["norm/gain"][0], w["norm/bias"][0], True
    )
    low = low.relu()
    low = low + sage(w, "sage", low, True).relu()
    up = chebyshev(w, "chebyshev", torch.cat([low, down], 1), True, 2).tanh()
    return g.global_mean_pool(f.elu(gat(w, "gat", up, True)), MEMBERS)


def layer(name, inputs, outputs):
    return {f"{name}__weights": (inputs, outputs), f"{name}__bias": (1, outputs)}


def gat_layer(name, heads, size, attributes, width):
    vectors = {f"{name}__{each}": (heads, size) for each in ("source", "target", "edge")}
    return {
        **layer(name, 4, heads * size),
        **vectors,
        f"{name}__edge_weights": (attributes, heads * size),
        f"{name}__bias": (1, width),
    }


def judged(forward, shapes):
    w = weights(1, x=(8, 4), **shapes)
    result = forward(w, w["x"])
    return case(
        w, (result.flatten() * (torch.arange(result.numel()) + 1.0).sin()).sum(), result=result
    )


def convolutions(rich):
    more = 2 * rich
    return {
        "gcn": judged(lambda w, x: gcn(w, "a", x, rich), layer("a", 4 + more, 3)),
        "sage": judged(lambda w, x: sage(w, "a", x, rich), layer("a", 8 + more, 3)),
        "chebyshev_1": judged(lambda w, x: chebyshev(w, "a", x, rich, 1), layer("a", 4 + more, 3)),
        "chebyshev_9": judged(lambda w, x: chebyshev(w, "a", x, rich, 9), layer("a", 36 + more, 3)),
        "gat": judged(lambda w, x: f.elu(gat(w, "a", x, rich)), gat_layer("a", 2, 3, 1 + more, 6)),
        "gat_averaged": judged(
            lambda w, x: f.elu(gat(w, "a", x, rich, False)), gat_layer("a", 3, 3, 1 + more, 3)
        ),
    }


def pools(_, x):
    ways = g.global_mean_pool, g.global_add_pool, g.global_max_pool
    return torch.cat([way(x[[0, 1, 1, 3, 4, 5, 6, 7]], MEMBERS) for way in ways], 1)


def sampled_softmax(w, _):
    """Queries 0 and 2 like the items 7 and 9, and 4; query 2 also knows item 1."""
    drawn = w["drawn"] - torch.tensor([0.5, -1, 0.5, 0, 2])  # the items 7, 1, 7, 4, 3
    pairs = (0, 0, [1, 3, 4]), (2, 1, [0, 2, 4]), (0, 2, [1, 3, 4])
    losses = [
        f.cross_entropy(torch.cat([w["liked"][pair], drawn[query, kept]]), torch.tensor(0))
        for query, pair, kept in pairs
    ]
    return torch.stack(losses).mean()


ATTENTION = (
    layer("a__queries", 4, 4)
    | {"a__keys__weights": (4, 4)}
    | layer("a__values", 4, 4)
    | layer("a__output", 4, 4)
)
STACK = (
    layer("first", 4, 4)
    | layer("gcn", 6, 3)
    | {"norm__gain": (1, 3), "norm__bias": (1, 3)}
    | layer("sage", 8, 3)
    | layer("chebyshev", 16, 4)
    | gat_layer("gat", 2, 3, 3, 6)
)
CASES = {
    **{f"plain/{name}": each for name, each in convolutions(False).items()},
    **{f"rich/{name}": each for name, each in convolutions(True).items()},
    "rich/self_attention": judged(
        lambda w, x: self_attention(w, "a", x),
        ATTENTION,
    ),
    "rich/pools": judged(pools, {}),
    "rich/stack": judged(stack, STACK),
    "rich/sampled_softmax": judged(sampled_softmax, {"liked": (3, 1), "drawn": (3, 5)}),
}
CASES["rich/stack"] |= {
    "weights/norm/mean": torch.zeros(1, 3),
    "weights/norm/variance": torch.ones(1, 3),
}
write(__file__, CASES)
