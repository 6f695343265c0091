"""From generated vectors to k-means centres and labels."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from bench import streams
from bench.commands import PIPELINES, Options, peer
from bench.contest import Contest, Side, Target
from bench.processes import run
from bench.workshop import Workshop

ROUNDS = 20
# How far Sluice's inertia may be above the peer's: by rounding, or by the luck of the start.
SAME_START = 0.0001
OWN_START = 0.01


def noise(rows: int, width: int) -> Any:
    """It has no clusters, so the centres never settle and bounds save the least."""
    return np.random.default_rng(0).standard_normal((rows, width), np.float32)


def blobs(rows: int, width: int) -> Any:
    draws = np.random.default_rng(1)
    means = draws.standard_normal((100, width), np.float32)
    return noise(rows, width) + means[draws.integers(len(means), size=rows)]


def texts(rows: int, width: int, length: int) -> Any:
    """Unit vectors of word counts. Half a text's words are by Zipf's law, half of its topic."""
    draws = np.random.default_rng(2)
    words = (width ** draws.random((rows, length))).astype(np.int32) - 1
    words[:, ::2] += draws.integers(50, size=(rows, 1), dtype=np.int32) * (width // 50)
    starts = np.arange(rows + 1, dtype=np.int32) * length
    ones = np.ones(words.size, np.float32)
    counts = sparse.csr_array((ones, words.ravel() % width, starts), (rows, width))
    counts.sum_duplicates()
    counts.data /= np.repeat(np.sqrt(counts.power(2).sum(1)), np.diff(counts.indptr))
    return counts


@dataclass(frozen=True)
class Vectors:
    shop: Workshop
    name: str
    rows: Any
    arrays: Path

    @staticmethod
    def saved(shop: Workshop, kind: str, rows: Any) -> "Vectors":
        arrays = shop.path("vectors.npz")
        if sparse.issparse(rows):
            sparse.save_npz(arrays, rows, compressed=False)
        else:
            np.savez(arrays, dense=rows)
        self = Vectors(shop, f"{kind}, {rows.shape[0]:,} x {rows.shape[1]:,}", rows, arrays)
        self.send(rows.shape[0], "vectors.stream")
        return self

    def send(self, rows: int, name: str) -> Path:
        options: Options = {"path": self.arrays, "rows": rows}
        source = self.shop.sluice.stage(
            str(PIPELINES / "vectors.py"), options, {}, rows=self.shop.path(name)
        )
        run(replace(source, environment={"SLUICE_PYTHON": sys.executable}))
        return self.shop.path(name)

    def fit_of(self, centres: Any) -> float:
        """The inertia of one cluster over that of these centres, so that more is better."""
        rows, centres = self.rows.astype(float), centres.astype(float)
        total = (rows * rows).sum()
        halves = (centres**2).sum(1) / 2
        blocks = (rows[first : first + 4096] for first in range(0, rows.shape[0], 4096))
        inertia = total - 2 * sum((block @ centres.T - halves).max(1).sum() for block in blocks)
        return float((total - (rows.sum(0) ** 2).sum() / rows.shape[0]) / inertia)

    def sluice_side(self, k: int, same_start: bool) -> Side:
        options: Options = {"k": k, "rounds": ROUNDS, "tolerance": 0}
        inputs = {"rows": self.shop.path("vectors.stream")}
        if same_start:
            inputs["from_centres"] = self.send(k, "start.stream")

        def fit() -> float:
            file = self.shop.path("fitted.stream")
            run(self.shop.sluice.stage("cluster.kmeans", options, inputs, fitted=file))
            saved = streams.read_tensors(file)
            names = streams.split_words(saved["features/bytes"].tobytes(), saved["features/ends"])
            centres = np.zeros((k, self.rows.shape[1]))
            centres[:, list(map(int, names))] = saved["step/centres"] + saved.get("origin", 0)
            return self.fit_of(centres)

        command = self.shop.sluice.stage("cluster.kmeans", options, inputs)
        decoding = self.shop.sluice.stage(
            "clean.select", {"columns": "id"}, {"rows": inputs["rows"]}
        )
        return Side("Sluice", command, fit, baseline=decoding)

    def peer_side(self, k: int, same_start: bool, algorithm: str) -> Side:
        given: Options = {"arrays": self.arrays, "k": k, "rounds": ROUNDS, "algorithm": algorithm}
        given |= {} if same_start else {"seed": 0}

        def fit() -> float:
            file = self.shop.path("centres.npy")
            run(peer("kmeans", given | {"centres": file}))
            return self.fit_of(np.load(file))

        return Side(f"scikit-learn, {algorithm}", peer("kmeans", given), fit)

    def contest(self, k: int, same_start: bool = True) -> Contest:
        return Contest(
            f"{'k-means' if same_start else 'k-means++'}, k = {k}, {self.name}",
            Target(ratio=2, tolerance=SAME_START if same_start else OWN_START),
            self.sluice_side(k, same_start),
            [self.peer_side(k, same_start, algorithm) for algorithm in ("lloyd", "elkan")],
            metric="scatter / inertia",
        )


def kmeans(shop: Workshop) -> Iterator[Contest]:
    vectors = Vectors.saved(shop, "noise", noise(200_000, 64))
    few = vectors.contest(10)
    yield few
    whole = replace(few.sluice, baseline=None)
    yield replace(few, work=f"{few.work}, with decoding", sluice=whole)
    yield vectors.contest(256)


def other_shapes(shop: Workshop) -> Iterator[Contest]:
    vectors = Vectors.saved(shop, "blobs", blobs(200_000, 64))
    yield vectors.contest(256)
    yield vectors.contest(100, same_start=False)
    yield Vectors.saved(shop, "blobs", blobs(1_000_000, 4)).contest(50)
    yield Vectors.saved(shop, "blobs", blobs(20_000, 768)).contest(40)
    vectors = Vectors.saved(shop, "sparse texts", texts(100_000, 20_000, 60))
    yield vectors.contest(10)
    yield vectors.contest(40)
