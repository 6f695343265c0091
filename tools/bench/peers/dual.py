"""K-TCDR and DDTCDR in PyTorch: the epochs are timed, and then the cold users are predicted.

A step is bound by the number of operations, so the two domains' networks run as one batch of
matrix products, and attention over two tokens is a sigmoid. Axis 0 is the target, then the source.
"""

import csv
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from bench.peers import call, timed
from bench.peers.dual_inputs import FOLDS, Domain, domain_of
from bench.peers.towers import linear
from bench.peers.training import prepare

AUTOENCODER_STEPS, AUTOENCODER_BATCH, AUTOENCODER_RATE = 1280, 64, 0.02


class Dense(nn.Module):
    """From [2, rows, inputs] to [2, rows, outputs]."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(
            torch.randn(2, inputs, outputs) * (2 / (inputs + outputs)) ** 0.5
        )
        self.bias = nn.Parameter(torch.zeros(2, 1, outputs))

    def forward(self, rows: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, rows, self.weight)


class Norm(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.gain = nn.Parameter(torch.ones(2, 1, width))
        self.bias = nn.Parameter(torch.zeros(2, 1, width))

    def forward(self, rows: Tensor) -> Tensor:
        return torch.addcmul(self.bias, functional.layer_norm(rows, rows.shape[2:]), self.gain)


class Block(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.size = heads, width // heads
        self.tokens = nn.Sequential(Norm(width), Dense(width, 3 * width))
        self.attended = Dense(width, width)
        wide = Dense(width, 2 * width), nn.ReLU(inplace=True), Dense(2 * width, width)
        self.rest = nn.Sequential(Norm(width), *wide)

    def forward(self, tokens: Tensor) -> Tensor:
        queries, keys, values = self.tokens(tokens).view(-1, 2, 3, self.heads, self.size).unbind(2)
        (key, other_key), (value, other_value) = keys.split(1, 1), values.split(1, 1)
        scores = (queries * (key - other_key)).sum(3, keepdim=True) * self.size**-0.5
        mixed = torch.addcmul(other_value, scores.sigmoid(), value - other_value)
        tokens = tokens + self.attended(mixed.view_as(tokens))
        return tokens + self.rest.forward(tokens)


class Dual(nn.Module):
    def __init__(self, inputs: int, options: dict[str, Any], autoencoded: bool) -> None:
        super().__init__()
        width, self.alpha = options["factors"], options["alpha"]
        self.embed = None if autoencoded else nn.ModuleList(Dense(inputs, width) for _ in range(2))
        self.free = nn.Parameter(torch.zeros(width, width))
        self.unit = torch.eye(width)
        blocks = (Block(width, options["heads"]) for _ in range(options.get("layers", 0)))
        self.blocks = nn.Sequential(*blocks)
        self.head = nn.Sequential()
        for sizes in pairwise([2 * width, *options["hidden"]]):
            self.head.extend([Dense(*sizes), nn.ReLU(inplace=True)])
        self.head.append(Dense(options["hidden"][-1], 1))

    def forward(self, users: Tensor, items: Tensor, user_side: Tensor, item_side: Tensor) -> Tensor:
        """A side is [batch, 1], and true for the source."""
        skew = self.free - self.free.T
        x = torch.linalg.solve(self.unit - skew, self.unit + skew)
        if self.embed:
            own, users = self.embed[0](users.expand(2, -1, -1)).unbind()
            items = torch.where(~item_side, *self.embed[1](items.expand(2, -1, -1)).unbind())
        else:
            own = users
        users = torch.where(user_side, users @ x.T, own)
        both = torch.cat([torch.stack([users, users @ x]), items.expand(2, -1, -1)], 2)
        both = self.blocks(both.view(2, -1, len(x))).view_as(both)
        target, source = self.head(both).sigmoid().unbind()
        return torch.lerp(target, source, torch.where(item_side, 1 - self.alpha, self.alpha))


def autoencoded(inputs: Tensor, width: int) -> Tensor:
    encoder = nn.Sequential(linear(inputs.shape[2], width), nn.Tanh())
    whole = nn.Sequential(encoder, linear(width, inputs.shape[2]))
    adam = torch.optim.Adam(whole.parameters(), fused=True)
    for step in range(AUTOENCODER_STEPS):
        adam.param_groups[0]["lr"] = AUTOENCODER_RATE * (1 - step / AUTOENCODER_STEPS)
        rows = inputs[0, torch.randint(inputs.shape[1], [AUTOENCODER_BATCH])]
        adam.zero_grad()
        torch.autograd.backward(functional.mse_loss(whole(rows), rows))
        adam.step()
    return encoder.forward(inputs).detach()


def places_in(ids: Any, wanted: Any) -> Any:
    places = {name: at for at, name in enumerate(ids.tolist())}
    return np.array([places.get(name, -1) for name in wanted.tolist()])


def examples_of(domains: list[Domain], ids: list[Any]) -> list[Tensor]:
    """Each one's fold, user, item, sides and rating. The source's rows follow the target's."""
    users_before, items_before = (0, len(ids[0])), (0, domains[0].item_inputs.shape[1])
    runs = []
    for side, own in enumerate(domains):
        ratings = ((own.ratings - own.ratings.min()) / np.ptp(own.ratings)).astype(np.float32)
        for known_in in range(2):
            users = places_in(ids[known_in], ids[side])[own.users]
            rows = own.folds, users + users_before[known_in], own.items + items_before[side]
            sides = (np.full(len(users), bool(each)) for each in (known_in, side))
            runs.append([column[users >= 0] for column in (*rows, *sides, ratings)])
    return [torch.from_numpy(np.concatenate(column)) for column in zip(*runs, strict=True)]


def train(net: Dual, tables: list[Tensor], examples: list[Tensor], options: dict[str, Any]) -> None:
    folds, users, items, *rest = examples
    rows = [folds * table.shape[1] + of for table, of in zip(tables, (users, items), strict=True)]
    user_table, item_table = (table.flatten(0, 1) for table in tables)
    decayed = {each for name, each in net.named_parameters() if name.endswith("weight")}
    groups: list[dict[str, Any]] = [
        {"params": [each for each in net.parameters() if (each in decayed) == decays]}
        | {"weight_decay": options["l2"] * decays}
        for decays in (True, False)
    ]
    adam = torch.optim.AdamW(groups, fused=True)
    steps = options["epochs"] * -(-len(folds) // options["batch"])
    rates = iter(np.linspace(options["learning_rate"], 0, steps, endpoint=False).tolist())
    for _ in range(options["epochs"]):
        order = torch.randperm(len(folds))
        columns = [*(each[order] for each in rows), *(each[order, None] for each in rest)]
        batches = zip(*(each.split(options["batch"]) for each in columns), strict=True)
        for user, item, user_side, item_side, ratings in batches:
            groups[0]["lr"] = groups[1]["lr"] = next(rates)
            adam.zero_grad()
            inputs = user_table.index_select(0, user), item_table.index_select(0, item)
            torch.autograd.backward(
                functional.mse_loss(net(*inputs, user_side, item_side), ratings)
            )
            adam.step()


def main(model: str, options: dict[str, Any], arrays: list[str], predictions: str) -> None:
    """The arrays are those of the target, the source and the pairs to predict."""
    target, source, asked = (np.load(path) for path in arrays)
    prepare(0)
    domains = [domain_of(log, options, 0) for log in (target, source)]
    tables = []
    for inputs in ([it.user_inputs for it in domains], [it.item_inputs for it in domains]):
        halves = [torch.from_numpy(each) for each in inputs]
        if model == "ddtcdr":
            halves = [autoencoded(each, options["factors"]) for each in halves]
        tables.append(torch.cat(halves, 1))
    net = Dual(tables[0].shape[2], options, model == "ddtcdr")
    examples = examples_of(domains, [target["user_ids"], source["user_ids"]])
    with timed():
        train(net, tables, examples, options)

    users = places_in(source["user_ids"], asked["user_ids"])[asked["user"]]
    items = places_in(target["item_ids"], asked["item_ids"])[asked["item"]]
    rows = tables[0][FOLDS, len(target["user_ids"]) + users], tables[1][FOLDS, items]
    sides = torch.tensor([[True]]), torch.tensor([[False]])
    with torch.no_grad():
        pieces = zip(*(each.split(options["batch"]) for each in rows), strict=True)
        shares = torch.cat([net(*piece, *sides) for piece in pieces])[:, 0].numpy()
    found = target["rating"].min() + np.ptp(target["rating"]) * shares
    ids = asked["user_ids"][asked["user"]], asked["item_ids"][asked["item"]]
    with Path(predictions).open("w", newline="") as file:
        csv.writer(file).writerows([("user", "item", "prediction"), *zip(*ids, found, strict=True)])


if __name__ == "__main__":
    call(main)
