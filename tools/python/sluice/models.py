"""A model: it takes the place of any train filter, and deals only in matrices."""

import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from sluice import link, options
from sluice.columns import Array, Text, Words
from sluice.streams import Receiver, as_array, send_tensors


@dataclass(frozen=True)
class Sparse:
    """A matrix by rows (CSR). `scipy.sparse.csr_array((m.data, m.indices, m.indptr), m.shape)`
    is the same matrix."""

    shape: tuple[int, int]
    indptr: Array
    indices: Array
    data: Array

    @property
    def rows(self) -> Array:
        """Each entry's row, as `indices` is its column."""
        return np.repeat(np.arange(self.shape[0]), np.diff(self.indptr))

    def toarray(self) -> Array:
        dense = np.zeros(self.shape, np.float32)
        dense[self.rows, self.indices] = self.data
        return dense


@dataclass(frozen=True)
class Training:
    """Users and items are numbered from 0, in the order of their ids."""

    liked: Sparse
    """[users, items]: the pairs to learn from, each with a strength above 0."""
    seen: Sparse
    """[users, items]: every pair, with its rating or total count, or 1."""
    users: Text
    items: Text
    feedback: str
    seed: int
    threads: int


@dataclass(frozen=True)
class Queries:
    """A block of users to score every item for. The matrices have a row for each."""

    users: Array
    """Each one's number in training. With `new_users`, -1 stands for one who has none."""
    liked: Sparse
    seen: Sparse


@dataclass(frozen=True)
class Weights:
    """A fitted model of a kind that Sluice scores by itself."""

    kind: str
    tensors: Mapping[str, Array]


def _singles(values: Any) -> Array:
    return as_array(values).astype(np.float32, copy=False)


def factors(users: Any, items: Any) -> Weights:
    """score(u, i) = users[u] @ items[i], for [users, width] and [items, width]."""
    return Weights("factors", {"users": _singles(users), "items": _singles(items)})


def item_weights(weights: Any) -> Weights:
    """scores = liked @ weights, for [items, items]: an array, a Sparse, or a matrix of SciPy's."""
    if hasattr(weights, "tocsr"):
        weights = weights.tocsr(copy=True)
        weights.sum_duplicates()
    if not hasattr(weights, "indptr"):
        return Weights("item_weights", {"dense": _singles(weights)})
    parts: dict[str, Array] = {
        "sparse/starts": np.asarray(weights.indptr, np.int64),
        "sparse/indices": np.asarray(weights.indices, np.int32),
        "sparse/values": _singles(weights.data),
    }
    return Weights("item_weights", parts)


def _sparse(tensors: Mapping[str, Array], name: str, items: int) -> Sparse:
    starts, indices = tensors[f"{name}/starts"], tensors[f"{name}/indices"]
    values = tensors.get(f"{name}/values", np.ones(len(indices), np.float32))
    return Sparse((len(starts) - 1, items), starts, indices, values)


def _ids(tensors: Mapping[str, Array], name: str) -> Text:
    words = Words()
    words.extend(np.diff(tensors[f"{name}/ends"], prepend=0), tensors[f"{name}/bytes"].tobytes())
    return Text(np.arange(words.count), words)


class _Server:
    def __init__(self, fit: Callable[..., Any], score: Callable[..., Any] | None, new_users: bool):
        self.fit = fit
        self.score = score
        self.new_users = new_users
        self.description = options.describe(fit, leading=1)
        self.score_options = options.describe(score, leading=2)["options"] if score else []
        shared = {option["name"] for option in self.description["options"]}
        self.description["options"] += [
            option for option in self.score_options if option["name"] not in shared
        ]
        self.state: dict[str, Array] = {}
        self.loaded: link.Frame = {}

    def take_fit(self, order: link.Frame, tensors: dict[str, Array]) -> str:
        users, items = _ids(tensors, "users"), _ids(tensors, "items")
        liked, seen = (_sparse(tensors, name, len(items)) for name in ("liked", "seen"))
        data = Training(
            liked, seen, users, items, order["feedback"], order["seed"], order["threads"]
        )
        fitted = self.fit(data, **options.arguments(options.options_of(self.fit), order["options"]))
        if self.score and isinstance(fitted, Mapping):
            fitted = Weights("program", fitted)
        elif self.score or not isinstance(fitted, Weights):
            raise TypeError(
                "fit must return sluice.factors(...) or sluice.item_weights(...), "
                "or a dict of arrays if there is a function to score"
            )
        send_tensors(fitted.tensors)
        return str(fitted.kind)

    def take_score(self, tensors: dict[str, Array]) -> None:
        if not self.score:
            raise link.Refusal("the model needs a function to score, and this program has none")
        users, items = tensors["users"], self.loaded["items"]
        liked, seen = (_sparse(tensors, name, items) for name in ("liked", "seen"))
        # As an index, -1 would quietly stand for the last user.
        asked = Queries(users if self.new_users else np.maximum(users, 0), liked, seen)
        given = options.arguments(self.score_options, self.loaded["options"])
        # What a block draws must not depend on which blocks this process scored before it.
        block = zlib.crc32(seen.indices.tobytes(), zlib.crc32(users.tobytes()))
        link.seed_libraries(self.loaded["seed"] ^ block)
        scores = _singles(self.score(self.state, asked, **given))
        if scores.shape != liked.shape:
            raise ValueError(f"score must return the shape {liked.shape}, not {scores.shape}")
        if not self.new_users and np.any(users < 0):
            scores = np.where(users[:, None] < 0, np.float32(-np.inf), scores)
        send_tensors({"scores": scores})

    def take_order(self) -> bool:
        given = Receiver()
        order = given.gather()
        if order["frame"] == "finish":
            return False
        if "seed" in order:
            link.seed_libraries(order["seed"])
        kind = None
        if order["frame"] == "fit":
            kind = self.take_fit(order, given.tensors)
        elif order["frame"] == "load":
            self.state, self.loaded = given.tensors, order
        else:
            self.take_score(given.tensors)
        link.send("done", kind=kind)
        return True


def train(
    fit: Callable[..., Weights | Mapping[str, Any]],
    score: Callable[..., Any] | None = None,
    *,
    new_users: bool = False,
    ratings: bool = False,
    live: bool = False,
) -> None:
    """Serves `fit(training, *, options...)` as a train filter.

    Without `score`, it returns `factors(...)` or `item_weights(...)`. With one, it returns a dict
    of arrays, and `score(arrays, queries, *, options...)` later gives [queries, items], in another
    process; minus infinity means no score. Users who were not in training, or who bring a new
    history, get a fallback unless `new_users` says that `score` can answer them.

    With `ratings`, the scores are ratings, learned from `training.seen`."""
    server = _Server(fit, score, new_users)
    link.serve(
        {**server.description, "model": True, "ratings": ratings, "live": live}, server.take_order
    )
