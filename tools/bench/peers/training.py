"""What the PyTorch peers share: batches with negatives, the epoch loop, and the lists."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from bench.peers.matrices import Array
from bench.scoring import K

# From users [batch] and their items [batch, 1 + negatives], the liked one first.
Loss = Callable[[Tensor, Tensor], Tensor]


def with_negatives(seen: Any, negatives: int, draws: np.random.Generator) -> tuple[Array, Array]:
    """Each pair's user, and its item followed by some that the user lacks.

    The pairs are still in order here, which keeps the searches within the cache.
    """
    count = seen.shape[1]
    users = np.repeat(np.arange(seen.shape[0]), np.diff(seen.indptr))
    taken = users * count + seen.indices
    rows = np.repeat(users * count, negatives)
    drawn = np.empty(len(rows), np.int64)
    pending = np.arange(len(rows))
    while len(pending):
        drawn[pending] = draws.integers(count, size=len(pending))
        keys = rows[pending] + drawn[pending]
        pending = pending[taken.take(np.searchsorted(taken, keys), mode="clip") == keys]
    return users, np.column_stack([seen.indices, drawn.reshape(-1, negatives)])


def batches(
    seen: Any, batch: int, negatives: int, draws: np.random.Generator
) -> Iterator[tuple[Tensor, Tensor]]:
    users, items = with_negatives(seen, negatives, draws)
    order = draws.permutation(len(users))
    return zip(*(torch.from_numpy(it[order]).split(batch) for it in (users, items)), strict=True)


def prepare(seed: int) -> None:
    """Call it before the clock starts."""
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)
    torch.optim.AdamW([torch.zeros(1)])  # the first one imports a second's worth of modules


def train(net: torch.nn.Module, loss: Loss, seen: Any, options: dict[str, Any], seed: int) -> None:
    """Reads the options epochs, batch, negatives, learning_rate and, if given, weight_decay."""
    draws = np.random.default_rng(seed)
    decay = options.get("weight_decay", 0)
    adam = torch.optim.AdamW(
        net.parameters(), options["learning_rate"], weight_decay=decay, fused=True
    )
    for _ in range(options["epochs"]):
        for users, items in batches(seen, options["batch"], options["negatives"], draws):
            adam.zero_grad()
            torch.autograd.backward(loss(users, items))
            adam.step()
    net.eval()


def best_unseen(score: Callable[[Tensor], Tensor], seen: Any, block: int) -> tuple[Array, Array]:
    """Each user's best items and their scores, each [users, K], from [block, items] at a time."""
    tops = []
    with torch.no_grad():
        for users in torch.arange(seen.shape[0]).split(block):
            scores = score(users)
            scores[seen[users.numpy()].nonzero()] = -torch.inf
            tops.append(scores.topk(K))
    items, values = (torch.cat([top[side] for top in tops]).numpy() for side in (1, 0))
    return items, values
