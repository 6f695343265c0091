"""PyTorch: LightGCN (He et al. 2020) and NGCF (Wang et al. 2019), trained with BPR.

The graph is one symmetric CSR matrix, so a product's backward pass is the same product.
"""

from collections.abc import Callable
from functools import partial
from timeit import repeat
from typing import Any

import numpy as np
import torch
from scipy.sparse import block_array, diags_array
from torch import Tensor, nn
from torch.nn import functional

from bench.peers import call, timed
from bench.peers.matrices import pairs_matrix, write_lists
from bench.peers.training import best_unseen, prepare, train

BLOCK = 512
SLOPE = 0.2

Product = Callable[[Tensor], Tensor]


def normalized_graph(seen: Any) -> Any:
    """[nodes, nodes], users first."""
    edges = block_array([[None, seen], [seen.T, None]], format="csr")
    scales = diags_array(edges.sum(1) ** -0.5)
    return (scales @ edges @ scales).tocsr().sorted_indices()


def product_by(way: str, graph: Any) -> Product:
    starts, columns, values = map(torch.from_numpy, (graph.indptr, graph.indices, graph.data))
    if way == "embedding_bag":
        return lambda vectors: functional.embedding_bag(
            columns, vectors.detach(), starts[:-1], mode="sum", per_sample_weights=values
        )
    matrix = torch.sparse_csr_tensor(starts, columns, values, graph.shape, check_invariants=True)
    if way == "sparse.mm":
        return lambda vectors: torch.sparse.mm(matrix, vectors.detach(), "sum")
    return lambda vectors: matrix @ vectors


def fastest_way(graph: Any, width: int) -> str:
    """They differ several times over, and which one wins depends on the processor."""
    vectors = torch.ones(graph.shape[0], width)

    def seconds(way: str) -> float:
        return min(repeat(partial(product_by(way, graph), vectors), number=1, repeat=5))

    return min(("matmul", "sparse.mm", "embedding_bag"), key=seconds)


class Spread(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, product: Product, vectors: Tensor) -> Tensor:
        context.product = product
        return product(vectors)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor]:
        return None, context.product(gradients[0].contiguous())


class LightGcn(nn.Module):
    def __init__(self, seen: Any, options: dict[str, Any], way: str) -> None:
        super().__init__()
        self.product = product_by(way, normalized_graph(seen))
        self.options = options
        self.table = nn.Parameter(0.1 * torch.randn(sum(seen.shape), options["factors"]))

    def step(self, layer: int, vectors: Tensor) -> Tensor:
        return Spread.apply(self.product, vectors)

    def combine(self, layers: list[Tensor]) -> Tensor:
        return torch.stack(layers).mean(0)

    def forward(self, nodes: Tensor) -> tuple[Tensor, Tensor]:
        """These nodes' own and final vectors. Only their rows of the layers are combined."""
        layers: list[Tensor] = [self.table]
        for layer in range(self.options["layers"]):
            layers.append(self.step(layer, layers[-1]))
        rows = [functional.embedding(nodes, it) for it in layers]
        return rows[0], self.combine(rows)


class Ngcf(LightGcn):
    def __init__(self, seen: Any, options: dict[str, Any], way: str) -> None:
        super().__init__(seen, options, way)
        width, layers = options["factors"], options["layers"]
        self.of_sums, self.of_products = (
            nn.Parameter(torch.randn(layers, width, width) / width**0.5) for _ in range(2)
        )
        self.biases = nn.Parameter(torch.zeros(layers, width))

    def step(self, layer: int, vectors: Tensor) -> Tensor:
        around = super().step(layer, vectors)
        mixed = torch.addmm(self.biases[layer], around + vectors, self.of_sums[layer])
        mixed = functional.leaky_relu_(
            mixed.addmm_(around * vectors, self.of_products[layer]), SLOPE
        )
        return functional.dropout(mixed, self.options["message_dropout"], self.training)

    def combine(self, layers: list[Tensor]) -> Tensor:
        return torch.cat([layers[0], *(functional.normalize(it, dim=-1) for it in layers[1:])], -1)


def main(
    model: str,
    options: dict[str, Any],
    arrays: str,
    lists: str,
    seed: int = 0,
    way: str | None = None,
) -> None:
    log = np.load(arrays)
    pairs = log["user"], log["item"]
    prepare(seed)
    way = way or fastest_way(normalized_graph(pairs_matrix(*pairs)), options["factors"])

    def loss(users: Tensor, items: Tensor) -> Tensor:
        own, final = net(torch.column_stack([users, seen.shape[0] + items]))
        user, liked, other = final.unbind(1)
        margins = (user * (other - liked)).sum(1)
        penalty = options["l2"] / 2 * own.square().sum() / len(users)
        return functional.softplus(margins).mean() + penalty

    with timed():
        seen = pairs_matrix(*pairs)
        net = {"lightgcn": LightGcn, "ngcf": Ngcf}[model](seen, options, way)
        train(net, loss, seen, options, seed)
    with torch.no_grad():
        users, items = net(torch.arange(sum(seen.shape)))[1].split(seen.shape)
    top, best = best_unseen(lambda block: users[block] @ items.T, seen, BLOCK)
    write_lists(lists, log["user_ids"], log["item_ids"], top, best)


if __name__ == "__main__":
    call(main)
