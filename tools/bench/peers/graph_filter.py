"""SciPy: GF-CF (Shen et al. 2021) in float32, and every user's list, a block of users at a time."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from scipy.sparse import diags_array
from scipy.sparse.linalg import svds
from threadpoolctl import threadpool_limits

from bench.peers import call, timed
from bench.peers.matrices import Array, pairs_matrix, write_lists
from bench.processes import THREADS
from bench.scoring import K

BLOCK = 64


def fit(seen: Any, factors: int, low_pass: float) -> tuple[Any, Array, Array]:
    """The normalised matrix, and both sides of the projection: [items, factors] and its reverse."""
    users, items = (np.sqrt(np.asarray(seen.sum(axis)).ravel()) for axis in (1, 0))
    normalized = (diags_array(1 / users) @ seen @ diags_array(1 / items)).tocsr()
    # PROPACK takes about half as long as ARPACK here, and less memory.
    _, _, vectors = svds(normalized, factors, solver="propack", return_singular_vectors="vh", rng=0)
    return normalized, np.ascontiguousarray((low_pass * vectors / items).T), vectors * items


def rank(seen: Any, normalized: Any, into: Array, out_of: Array) -> tuple[Array, Array]:
    """Each user's best unseen items and their scores, each [users, K]."""
    fans = normalized.T.tocsr()

    def rank_block(first: int) -> tuple[Array, Array]:
        histories = seen[first : first + BLOCK]
        scores = (histories @ into) @ out_of
        # A dense block is twice as quick as a sparse product, or as holding items x items.
        scores += (fans @ (histories @ fans).T.toarray(order="C")).T
        scores[histories.nonzero()] = -np.inf
        top = np.argpartition(scores, -K)[:, -K:]
        best = np.take_along_axis(scores, top, 1)
        order = np.argsort(-best)
        return np.take_along_axis(top, order, 1), np.take_along_axis(best, order, 1)

    # SciPy's sparse products and NumPy's selection use one thread each, but release the lock.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(THREADS) as pool:
        tops, bests = zip(*pool.map(rank_block, range(0, seen.shape[0], BLOCK)), strict=True)
    return np.vstack(tops), np.vstack(bests)


def main(factors: int, low_pass: float, arrays: str, lists: str) -> None:
    log = np.load(arrays)
    users, items = log["user"], log["item"]
    with timed():
        seen = pairs_matrix(users, items)
        top, best = rank(seen, *fit(seen, factors, low_pass))
    write_lists(lists, log["user_ids"], log["item_ids"], top, best)


if __name__ == "__main__":
    call(main)
