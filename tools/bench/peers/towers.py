"""DMF, with dense input, and NeuMF in PyTorch: from coded columns to a fitted model."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from bench.peers import call, timed
from bench.peers.matrices import pairs_matrix, write_lists
from bench.peers.training import best_unseen, prepare, train

LEAST_COSINE = 1e-6
TABLE_DEVIATION = 0.01
BLOCK = 4  # users ranked at once; few, so that training sets the peak of memory

# From users [block] to their scores [block, items].
Scorer = Callable[[Tensor], Tensor]


def linear(inputs: int, outputs: int, bias: bool = True) -> nn.Linear:
    layer = nn.Linear(inputs, outputs, bias)
    nn.init.xavier_normal_(layer.weight)
    if bias:
        nn.init.zeros_(layer.bias)
    return layer


def pair_targets(items: Tensor) -> Tensor:
    targets = torch.zeros(items.shape)
    targets[:, 0] = 1
    return targets


class Tower(nn.Module):
    def __init__(self, rows: Any, widths: list[int]) -> None:
        super().__init__()
        self.rows = torch.from_numpy(rows.toarray(order="C"))
        self.first = linear(rows.shape[1], widths[0])
        self.rest = nn.ModuleList(linear(*sizes) for sizes in pairwise(widths))

    def climb(self, sums: Tensor) -> Tensor:
        for layer in self.rest:
            sums = layer(sums.relu())
        return functional.normalize(sums.relu(), dim=-1)

    def blind(self, rows: Tensor, partners: Tensor) -> Tensor:
        """From rows [batch, n] to [batch, n, factors]. Column 0 does not see its partners."""
        distinct, places = rows.unique(return_inverse=True)
        sums = functional.embedding(places, self.first(self.rows.index_select(0, distinct)))
        sums[:, 0] -= self.first.weight.index_select(1, partners).T
        return self.climb(sums)


class Dmf(nn.Module):
    def __init__(self, seen: Any, options: dict[str, Any]) -> None:
        super().__init__()
        widths = [*options["hidden"], options["factors"]]
        self.user, self.item = Tower(seen, widths), Tower(seen.T, widths)

    def forward(self, users: Tensor, items: Tensor) -> Tensor:
        products = self.user.blind(users[:, None], items[:, 0]) * self.item.blind(items, users)
        cosines = products.sum(2).clamp(LEAST_COSINE, 1 - LEAST_COSINE)
        return functional.binary_cross_entropy(cosines, pair_targets(items))

    def scorer(self) -> Scorer:
        users, items = (side.climb(side.first(side.rows)) for side in (self.user, self.item))
        return lambda asked: users[asked] @ items.T


class NeuMf(nn.Module):
    """The first layer is in two halves, so that a user's is found once for all their items."""

    def __init__(self, seen: Any, options: dict[str, Any]) -> None:
        super().__init__()
        factors, hidden = options["factors"], options["hidden"]
        self.users, self.items = (nn.Embedding(count, 2 * factors) for count in seen.shape)
        for table in (self.users, self.items):
            nn.init.normal_(table.weight, std=TABLE_DEVIATION)
        self.gmf = nn.Parameter(torch.ones(factors))
        self.user_layer = linear(factors, hidden[0])
        self.item_layer = linear(factors, hidden[0], bias=False)
        self.layers = nn.ModuleList(linear(*sizes) for sizes in pairwise([*hidden, 1]))

    def logits(self, users: Tensor, items: Tensor) -> Tensor:
        user_gmf, user_mlp = self.users(users[:, None]).chunk(2, dim=2)
        item_gmf, item_mlp = self.items(items).chunk(2, dim=2)
        level = self.user_layer(user_mlp) + self.item_layer(item_mlp)
        for layer in self.layers:
            level = layer(level.relu_())
        return (user_gmf * self.gmf * item_gmf).sum(2) + level.squeeze(2)

    def forward(self, users: Tensor, items: Tensor) -> Tensor:
        logits = self.logits(users, items)
        return functional.binary_cross_entropy_with_logits(logits, pair_targets(items))

    def scorer(self) -> Scorer:
        return lambda asked: self.logits(asked, torch.arange(self.items.num_embeddings)[None])


def main(model: str, options: dict[str, Any], arrays: str, lists: str, seed: int = 0) -> None:
    log = np.load(arrays)
    pairs = log["user"], log["item"]
    prepare(seed)
    with timed():
        seen = pairs_matrix(*pairs)
        net = Dmf(seen, options) if model == "dmf" else NeuMf(seen, options)
        train(net, net, seen, options, seed)
    with torch.no_grad():
        top, best = best_unseen(net.scorer(), seen, BLOCK)
    write_lists(lists, log["user_ids"], log["item_ids"], top, best)


if __name__ == "__main__":
    call(main)
