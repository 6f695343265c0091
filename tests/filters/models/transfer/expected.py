"""Writes expected.json: both kinds of dual transfer in PyTorch, one pair at a time, by the paper's
equations 3 and 4 and with PyTorch's own transformer layer.

    PYTHONPATH=tests/filters/nn python tests/filters/models/transfer/expected.py
"""

import reference
import torch
from torch.nn import functional

WIDTH, HEADS, HIDDEN, ALPHA = 4, 2, 3, 0.3
INPUTS = {"target": (3, 2), "source": (2, 4)}
OTHER = {"target": "source", "source": "target"}
# Where each pair's user and item come from; test_network.c has the same.
PAIRS = [("target", "target")] * 2 + [("target", "source"), ("source", "target")]
PAIRS += [("source", "source")] * 2
BLOCK = {
    "before_attention/gain": "norm1.weight",
    "before_attention/bias": "norm1.bias",
    "tokens/weights": "self_attn.in_proj_weight",
    "tokens/bias": "self_attn.in_proj_bias",
    "attended/weights": "self_attn.out_proj.weight",
    "attended/bias": "self_attn.out_proj.bias",
    "before_widening/gain": "norm2.weight",
    "before_widening/bias": "norm2.bias",
    "widen/weights": "linear1.weight",
    "widen/bias": "linear1.bias",
    "narrow/weights": "linear2.weight",
    "narrow/bias": "linear2.bias",
}
LAYER = torch.nn.TransformerEncoderLayer(WIDTH, HEADS, 2 * WIDTH, 0, norm_first=True).double()


def shapes(layers):
    found = {"rotation": (WIDTH, WIDTH)}
    for side, (user, item) in INPUTS.items():
        dense = {"user": (user, WIDTH), "item": (item, WIDTH)}
        for name, shape in (dense | {"head/0": (2 * WIDTH, HIDDEN), "head/1": (HIDDEN, 1)}).items():
            found |= {f"{side}/{name}/weights": shape, f"{side}/{name}/bias": (1, shape[1])}
        for at in range(layers):
            for ours, theirs in BLOCK.items():
                shape = torch.atleast_2d(LAYER.get_parameter(theirs).t()).shape
                found[f"{side}/blocks/{at}/{ours}"] = tuple(shape)
    return found


def case(layers, autoencoded, loss):
    given = reference.weights(layers, users=(len(PAIRS), 3), items=(len(PAIRS), 4))
    weights = reference.weights(3, **shapes(layers))
    for each in weights.values():
        each.data /= 2  # or the sigmoids would be flat
    skew, unit = weights["rotation"] - weights["rotation"].T, torch.eye(WIDTH)
    x = torch.linalg.solve(unit - skew, unit + skew)

    def dense(name, inputs):
        matrix = weights[f"{name}/weights"]
        return inputs[: len(matrix)] @ matrix + weights[f"{name}/bias"][0]

    def recommender(side, user, item):
        tokens = torch.stack([user, item])
        for at in range(layers):
            own = {
                theirs: weights[f"{side}/blocks/{at}/{ours}"].T.squeeze()
                for ours, theirs in BLOCK.items()
            }
            tokens = torch.func.functional_call(LAYER, own, tokens)
        return dense(f"{side}/head/1", dense(f"{side}/head/0", tokens.flatten()).relu()).sigmoid()

    def rating(at, known_in, side):
        user = dense(f"{known_in}/user", given["users"][at])
        item = dense(f"{side}/item", given["items"][at])
        if autoencoded:
            user, item = user.tanh(), item.tanh()
        into = {"target": x, "source": x.T}
        if known_in != side:
            user = into[side] @ user
        other = recommender(OTHER[side], into[OTHER[side]] @ user, item)
        return (1 - ALPHA) * recommender(side, user, item) + ALPHA * other

    predicted = torch.cat([rating(at, *pair) for at, pair in enumerate(PAIRS)])
    ratings = torch.arange(len(PAIRS)).double() / (len(PAIRS) - 1)
    return reference.case(weights, loss(predicted, ratings), predicted=predicted, x=x, **given)


reference.write(
    __file__,
    {
        "ktcdr": case(2, False, functional.binary_cross_entropy),
        "ddtcdr": case(0, True, functional.mse_loss),
    },
)
