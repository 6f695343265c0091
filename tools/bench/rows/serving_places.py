"""Places over HTTP: a traveller's whole request, anywhere and within a radius."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from bench.commands import ROOT, Options
from bench.contest import Outcome
from bench.processes import Command, run
from bench.rows.serving import alone, save_lines
from bench.workshop import Workshop

PAPER_TRAVELLERS = 16_000
MILLION = 1_000_000
REQUESTS = 1000
VISITS = 6
RADII = (10, 100)


def trip(places: list[dict[str, Any]], draws: np.random.Generator, whole: bool) -> Options:
    visited = [places[at] for at in draws.integers(len(places), size=VISITS)]
    details = {"details": {"stay": 60, "satisfaction": 5}} if whole else {}
    asked: Options = {"history": [{"item": place["item"], **details} for place in visited]}
    if whole:
        asked |= {"profile": {"gender": "여", "age": 30}, "companions": int(draws.integers(4))}
    return asked | {name: visited[0][name] for name in ("latitude", "longitude")}


def in_each_radius(shop: Workshop, name: str, model: Path) -> Iterator[Outcome]:
    draws = np.random.default_rng(0)
    with shop.sluice.serving(model) as server:
        places = [it for it in server.get("/v1/items?k=1000")["items"] if "latitude" in it]
        whole = bool(server.get("/v1/model")["profile"])
        trips = [trip(places, draws, whole) for _ in range(REQUESTS)]
        for radius in (None, *RADII):
            bodies = [json.dumps(each | {"radius_km": radius}) for each in trips]
            lines = save_lines(shop, [f"/v1/recommendations {body}" for body in bodies])
            where = f"within {radius} km" if radius else "anywhere"
            yield alone(f"HTTP top 10 {where}, {name}", server, lines)


def travellers_model(shop: Workshop) -> Path:
    log, inventor = shop.path("served-travel-log"), ROOT / "tools" / "travel_log.py"
    run(Command([sys.executable, inventor, log, "--travellers", str(PAPER_TRAVELLERS)]))
    run(shop.sluice.pipeline(ROOT / "pipelines" / "places.yaml", {"data": log, "fit.epochs": 1}))
    return shop.sluice.out / "model.sluice"


def million_model(shop: Workshop) -> Path:
    """Places spread evenly over a square of five degrees, each visited once."""
    draws = np.random.default_rng(0)
    users, spots = draws.integers(MILLION // 100, size=MILLION), draws.random((MILLION, 2))
    rows = np.column_stack([users, np.arange(MILLION), 5 * spots + (33, 125)])
    path = shop.path("million-places.csv")
    np.savetxt(path, rows, "%d,%d,%.6f,%.6f", header="user,item,latitude,longitude", comments="")
    return shop.generate("million-places", "located.yaml", {"data": path}) / "model.sluice"


def top_ten(shop: Workshop) -> Iterator[Outcome]:
    yield from in_each_radius(shop, "gnn, generated at the paper's size", travellers_model(shop))
    yield from in_each_radius(shop, "iALS, a million generated places", million_model(shop))
