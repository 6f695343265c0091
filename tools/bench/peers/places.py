"""The place network in PyTorch Geometric. Batches are made ready while the clock is stopped."""

import json
import time
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.adamw import adamw
from torch_geometric.nn import GATConv, GCNConv, GraphConv, global_mean_pool
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import add_self_loops, scatter

from bench.peers import call
from bench.peers.matrices import Array, pairs_matrix, write_lists
from bench.peers.towers import linear
from bench.peers.training import best_unseen, prepare
from bench.peers.trips import Exercise, Shown, Trips, runs

Batch = dict[str, Tensor]

SQUARED_RANGES = [0.0625 * 16**power for power in range(6)]
FAR_AWAY = 1e7  # a coordinate that nothing is near
PLACE_DEVIATION = 0.03
BLOCK = 64  # users ranked at once; few, so that training sets the peak of memory


def star_edges(shown: Shown) -> tuple[Array, Array, Array, Array]:
    """The nodes are the visits, and then the travellers. Gives their own features, the edges'
    ends, weights and features."""
    visits = np.arange(len(shown.owners))
    centres = len(visits) + shown.owners
    own = np.pad(shown.profiles, ((len(visits), 0), (0, 0)))
    ends = np.block([[centres, visits], [visits, centres]])
    return own, ends, np.tile(shown.weights, 2), np.tile(shown.values, (2, 1))


def clique_edges(shown: Shown) -> tuple[Array, Array, Array, Array]:
    sizes = np.bincount(shown.owners)[shown.owners]
    sources = runs(np.searchsorted(shown.owners, shown.owners), sizes)
    ends = np.stack([sources, np.repeat(np.arange(len(sizes)), sizes)])
    ends = np.ascontiguousarray(ends[:, ends[0] != ends[1]])
    return shown.values, ends, shown.weights[ends].mean(0), np.zeros((ends.shape[1], 0), np.float32)


def graphs_of(trips: Trips, shown: Shown, star: bool) -> Batch:
    """One graph of many, with all that the layers would otherwise normalise at each step."""
    own, edges, weights, features = map(
        torch.from_numpy, (star_edges if star else clique_edges)(shown)
    )
    count = len(own)
    places = np.pad(trips.attributes[shown.items], ((0, 0), (0, 1)), constant_values=1)
    places = np.pad(places, ((0, count - len(places)), (0, 0)))
    shares = weights / scatter(weights, edges[1], dim_size=count)[edges[1]]
    looped, symmetric = gcn_norm(edges, weights, count)
    _, attributes = add_self_loops(edges, torch.cat([features, weights[:, None]], 1), "mean", count)
    return {
        "nodes": torch.cat([own, torch.from_numpy(places)], 1),
        "edges": edges,
        "shares": shares,
        "edge_means": scatter(shares[:, None] * features, edges[1], dim_size=count),
        "looped": looped,
        "symmetric": symmetric,
        "attributes": attributes,
        "owners": torch.from_numpy(shown.owners),
        "profiles": torch.from_numpy(shown.profiles),
        "visited": torch.from_numpy(np.nan_to_num(trips.spots[shown.items], nan=-FAR_AWAY)),
    }


def sights_of(trips: Trips, items: Array, name: str, hidden: bool = False) -> Batch:
    arrays = {
        "attributes": trips.attributes[items],
        "popularity": np.log(trips.visitors[items] - hidden + 0.5, dtype=np.float32),
        "spots": np.nan_to_num(trips.spots[items], nan=FAR_AWAY).T.copy(),
    }
    return {f"{name}_{key}": torch.from_numpy(array) for key, array in arrays.items()}


def batch_of(trips: Trips, asked: Exercise, star: bool) -> Batch:
    """`rows` lists the learned places that the step reads. The rest point into it, or just past."""
    batch = graphs_of(trips, asked.shown, star)
    batch |= sights_of(trips, asked.hidden, "liked", True) | sights_of(trips, asked.drawn, "drawn")
    parts = {"node": asked.shown.items, "liked": asked.hidden, "drawn": asked.drawn}
    rows = np.unique(np.concatenate(list(parts.values())))
    rows = rows[trips.learned[rows]]
    arrays = {
        f"{name}_rows": np.where(trips.learned[items], np.searchsorted(rows, items), len(rows))
        for name, items in parts.items()
    }
    lacking = len(batch["nodes"]) - len(asked.shown.items)
    arrays["node_rows"] = np.pad(arrays["node_rows"], (0, lacking), constant_values=len(rows))
    pairs, visits = np.nonzero(asked.askers[:, None] == asked.shown.owners)
    arrays |= {"rows": rows, "askers": asked.askers, "pairs": pairs, "pair_visits": visits}
    arrays |= {"hits": asked.hits, "log_expected": asked.log_expected}
    return batch | {name: torch.from_numpy(array) for name, array in arrays.items()}


class Layer(nn.Module):
    """From a line in Sluice's notation, of which it knows what the benchmark uses."""

    def __init__(self, line: str, inputs: int, edge_width: int, factors: int) -> None:
        super().__init__()
        self.kind, *self.words = line.split()
        options = dict(word.split("=") for word in self.words if "=" in word)
        self.dropout, heads = float(options.get("dropout", 0)), int(options.get("heads", 1))
        size = factors if self.kind == "embed" else int(self.words[0])
        self.width = size * heads
        self.own = {
            "embed": lambda: linear(inputs, size),
            "gcn": lambda: GCNConv(inputs, size, normalize=False),
            "sage": lambda: GraphConv(inputs, size),  # SAGEConv, with weights that add up to 1
            "gat": lambda: GATConv(
                inputs, size, heads, add_self_loops=False, edge_dim=edge_width + 1
            ),
        }[self.kind]()
        reads_means = edge_width > 0 and self.kind in ("gcn", "sage")
        self.edge = linear(edge_width, size, bias=False) if reads_means else None
        if self.kind == "embed":
            nn.init.xavier_normal_(self.own.weight, gain=0.3)
        elif self.kind == "sage":
            matrices = [self.own.lin_rel, self.own.lin_root, *filter(None, [self.edge])]
            for each in matrices:
                nn.init.normal_(each.weight, std=(2 / (2 * inputs + edge_width + size)) ** 0.5)
            nn.init.zeros_(self.own.lin_rel.bias)
        projects = "residual" in self.words and inputs != self.width
        self.skip = linear(inputs, self.width) if projects else nn.Identity()

    def forward(self, rows: Tensor, batch: Batch, table: Tensor) -> Tensor:
        if self.kind == "embed":
            vectors = table.index_select(0, batch["node_rows"])
            out: Tensor = self.own(rows).add(vectors, alpha=self.width**0.5)
        elif self.kind == "sage":
            out = self.own(rows, batch["edges"], batch["shares"])
        else:
            out = self.own(
                rows, batch["looped"], batch["symmetric" if self.kind == "gcn" else "attributes"]
            )
        if self.edge:
            out = out + self.edge(batch["edge_means"])
        if "relu" in self.words:
            out = out.relu()
        if "residual" in self.words:
            out = out + self.skip(rows)
        return functional.dropout(out, self.dropout, self.training)


def least_squares(points: Tensor, spots: Tensor, owners: Tensor, count: int) -> Tensor:
    """Each owner's least squared distance from their points [n, 3, ...] to spots [3, ...]."""
    squares = (points[:, 0] - spots[0]).square_()
    for axis in (1, 2):
        gaps = points[:, axis] - spots[axis]
        squares.addcmul_(gaps, gaps)
    least = squares.new_full((count, *squares.shape[1:]), FAR_AWAY**2)
    index = owners.view(-1, *[1] * (squares.dim() - 1)).expand_as(squares)
    return least.scatter_reduce_(0, index, squares, "amin")


def with_cues(scores: Tensor, weights: Tensor, popularity: Tensor, squares: Tensor) -> Tensor:
    """scores, squares: [rows, places]; weights: [rows, cues]"""
    ranges = torch.tensor(SQUARED_RANGES)
    nearness = (squares[:, None] + ranges[:, None]).reciprocal_()
    near = (weights[:, None, 1:] * ranges) @ nearness
    return torch.addcmul(scores, weights[:, :1], popularity) + near[:, 0]


class Network(nn.Module):
    def __init__(self, trips: Trips, options: dict[str, Any]) -> None:
        super().__init__()
        self.star, factors = options["graph"] == "star", options["factors"]
        profile, values = trips.profiles.rows.shape[1], trips.values.rows.shape[1]
        width = (profile if self.star else values) + trips.attributes.shape[1] + 1
        layers = []
        for line in options["layers"]:
            layers.append(Layer(line, width, values * self.star, factors))
            width = layers[-1].width
        self.layers = nn.ModuleList(layers)
        self.attributes = linear(trips.attributes.shape[1], factors)
        self.query = linear(width * (1 + self.star) + profile, factors)
        self.cues = linear(self.query.in_features, 1 + len(SQUARED_RANGES))
        with torch.no_grad():
            for layer, factor in (self.attributes, 0.1), (self.query, 0.3), (self.cues, 0):
                layer.weight *= factor
            self.cues.bias.fill_(1)[0] = 0.5

    def summaries(self, batch: Batch, table: Tensor) -> Tensor:
        rows, visits = batch["nodes"], len(batch["owners"])
        for layer in self.layers:
            rows = layer(rows, batch, table)
        count = batch["profiles"].size(0)
        if not self.star:
            return torch.cat([global_mean_pool(rows, batch["owners"], count), batch["profiles"]], 1)
        places, centres = rows.split([visits, count])
        return torch.cat(
            [global_mean_pool(places, batch["owners"], count), centres, batch["profiles"]], 1
        )

    def vectors(self, batch: Batch, table: Tensor, name: str) -> Tensor:
        described: Tensor = self.attributes(batch[f"{name}_attributes"])
        return described + table.index_select(0, batch[f"{name}_rows"])

    def drawn_scores(self, batch: Batch, table: Tensor, queries: Tensor, weights: Tensor) -> Tensor:
        squares = least_squares(
            batch["visited"][:, :, None], batch["drawn_spots"], batch["owners"], queries.size(0)
        )
        products = queries @ self.vectors(batch, table, "drawn").T
        return with_cues(products, weights, batch["drawn_popularity"], squares)

    def forward(self, batch: Batch, rows: Tensor) -> Tensor:
        table, askers = functional.pad(rows, (0, 0, 0, 1)), batch["askers"]
        summaries = self.summaries(batch, table)
        queries, weights = self.query(summaries), self.cues(summaries)
        drawn = self.drawn_scores(batch, table, queries, weights) - batch["log_expected"]
        sums = drawn.masked_fill(batch["hits"], -1e30).logsumexp(1, keepdim=True)
        points, spots = (
            batch["visited"][batch["pair_visits"]],
            batch["liked_spots"][:, batch["pairs"]],
        )
        squares = least_squares(points, spots, batch["pairs"], askers.size(0))
        products = (queries.index_select(0, askers) * self.vectors(batch, table, "liked")).sum(
            1, keepdim=True
        )
        liked = with_cues(
            products,
            weights.index_select(0, askers),
            batch["liked_popularity"][:, None],
            squares[:, None],
        )
        return functional.softplus(sums.index_select(0, askers) - liked).mean()


class Places:
    """The places' vectors. As in Sluice, AdamW moves only the rows that a step read."""

    def __init__(self, trips: Trips, options: dict[str, Any]) -> None:
        self.vectors = torch.randn(len(trips.learned), options["factors"]) * PLACE_DEVIATION
        self.vectors[~trips.learned] = 0
        self.moments = torch.zeros_like(self.vectors), torch.zeros_like(self.vectors)
        self.steps = torch.zeros(())
        self.rule = {"lr": options["learning_rate"], "weight_decay": options["l2"], "eps": 1e-8}
        self.rule |= {"beta1": 0.9, "beta2": 0.999, "amsgrad": False, "maximize": False}

    def step(self, rows: Tensor, used: Tensor) -> None:
        vectors = used.detach()
        means, squares = (moment.index_select(0, rows) for moment in self.moments)
        adamw([vectors], [used.grad], [means], [squares], [], [self.steps], fused=True, **self.rule)
        for whole, part in zip(
            (self.vectors, *self.moments), (vectors, means, squares), strict=True
        ):
            whole.index_copy_(0, rows, part)


def train(
    net: Network, places: Places, trips: Trips, options: dict[str, Any], compiled: bool
) -> float:
    """Gives the seconds that the steps of every epoch but the first took."""
    draws = np.random.default_rng(torch.initial_seed())
    loss = torch.compile(net, dynamic=True) if compiled else net
    named = dict(net.named_parameters())
    groups = [
        {
            "params": [it for name, it in named.items() if name.endswith("bias") == bias],
            "weight_decay": 0 if bias else options["l2"],
        }
        for bias in (False, True)
    ]
    adam = torch.optim.AdamW(groups, options["learning_rate"], fused=True)
    seconds = []
    for _ in range(options["epochs"]):
        order = draws.permutation(len(trips.counts))
        parts = np.split(order, range(options["batch"], len(order), options["batch"]))
        batches = [
            batch_of(trips, trips.exercise(users, options, draws), net.star) for users in parts
        ]
        began = time.perf_counter()
        for batch in batches:
            adam.zero_grad()
            rows = batch.pop("rows")
            vectors = places.vectors.index_select(0, rows).requires_grad_()
            loss(batch, vectors).backward()
            adam.step()
            places.step(rows, vectors)
        seconds.append(time.perf_counter() - began)
        batches.clear()
    net.eval()
    return sum(seconds[1:])


def write_best(path: str, net: Network, places: Places, trips: Trips) -> None:
    everywhere = np.arange(len(trips.learned))
    sights = sights_of(trips, everywhere, "drawn") | {"drawn_rows": torch.from_numpy(everywhere)}
    table = functional.pad(places.vectors, (0, 0, 0, 1))

    def score(users: Tensor) -> Tensor:
        shown = trips.show(users.numpy(), *trips.visits_of(users.numpy()))
        batch = graphs_of(trips, shown, net.star) | sights
        rows = np.pad(shown.items, (0, len(users) * net.star), constant_values=len(everywhere))
        summaries = net.summaries(batch | {"node_rows": torch.from_numpy(rows)}, table)
        return net.drawn_scores(batch, table, net.query(summaries), net.cues(summaries))

    seen = pairs_matrix(trips.users, trips.items)
    seen.resize(len(trips.user_ids), len(trips.item_ids))
    top, best = best_unseen(score, seen, BLOCK)
    write_lists(path, trips.user_ids, trips.item_ids, top, best)


def main(
    options: dict[str, Any],
    arrays: list[str],
    compiled: bool,
    lists: str | None = None,
    seed: int = 0,
) -> None:
    """arrays: the files of the visits, the travellers and the places"""
    log, users, items = (dict(np.load(path)) for path in arrays)
    trips = Trips(log, users, items, options)
    prepare(seed)
    net, places = Network(trips, options), Places(trips, options)
    print(json.dumps({"seconds": train(net, places, trips, options, compiled)}))
    if lists:
        write_best(lists, net, places, trips)


if __name__ == "__main__":
    call(main)
