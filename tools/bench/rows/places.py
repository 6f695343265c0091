"""An epoch of the place network, on an invented travel log of the paper's size."""

import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from bench import scoring, streams
from bench.commands import ROOT, Options, peer
from bench.contest import Contest, Side, Target
from bench.processes import Command, run
from bench.rows.epochs import Epochs
from bench.rows.settings import PLACE_NETWORKS, SEEDED
from bench.workshop import Log, Workshop

TRAVELLERS = 16_000
EPOCHS = Epochs(few=1, many=5, judged=5)
SEEDS = range(5)  # accuracy is their mean


@dataclass(frozen=True)
class TravelLog:
    visits: Log
    inputs: dict[str, Path]  # of train.gnn
    arrays: list[Path]  # the same three tables


def read_tables(shop: Workshop, folder: Path) -> TravelLog:
    def read(name: str, kind: str, *numbers: str) -> Path:
        types = json.dumps(dict.fromkeys(numbers, "number"))
        return shop.read(folder / f"{name}.csv", {"as": kind, "keep": "all", "types": types})

    inputs = {
        "rows": read("visits", "interactions", "stay", "revisit", "recommend", "satisfaction"),
        "users": read("users", "users", "age", "household", "companions"),
        "items": read("items", "items", "latitude", "longitude"),
    }
    arrays = [shop.save_arrays(name, streams.read_table(it)) for name, it in inputs.items()]
    truth = scoring.read_pairs(folder / "test.csv")
    return TravelLog(Log("generated places", inputs["rows"], arrays[0], truth), inputs, arrays)


def travel_log(shop: Workshop) -> TravelLog:
    raw = shop.path("travel-log")
    run(Command([sys.executable, ROOT / "tools/travel_log.py", raw, f"--travellers={TRAVELLERS}"]))
    return read_tables(shop, shop.generate("places", "places.yaml", {"data": raw}))


def sluice_side(shop: Workshop, log: TravelLog, options: Options) -> Side:
    saved = shop.path("model.sluice")
    own: Options = {name: json.dumps(options[name]) for name in ("layers", "values")}
    own = options | own | {"validation": 0}

    def fit(epochs: int, seed: int = 0) -> Command:
        given = own | {"epochs": epochs}
        return shop.sluice.stage("train.gnn", given, log.inputs, seed, model=saved)

    def recall(epochs: int, seed: int) -> float:
        run(fit(epochs, seed))
        return shop.recall_of_model(log.visits, saved)

    def fitting(epochs: int) -> Side:
        return Side("Sluice", fit(epochs), lambda: mean(recall(epochs, seed) for seed in SEEDS))

    return EPOCHS.side(fitting)


def peer_side(shop: Workshop, log: TravelLog, options: Options, compiled: bool) -> Side:
    """It times the epochs after the first itself."""
    given = {
        "options": options | {"epochs": EPOCHS.many},
        "arrays": log.arrays,
        "compiled": compiled,
    }
    cache = {"TORCHINDUCTOR_CACHE_DIR": str(shop.path("compiled"))}

    def recall(seed: int) -> float:
        listing = given | {"lists": shop.lists, "seed": seed, "compiled": False}
        command = peer("places", listing, python=shop.geometric)
        return shop.recall_after(command, log.visits.truth, shop.lists)

    return Side(
        "PyTorch Geometric" + compiled * ", compiled",
        peer("places", given, cache, python=shop.geometric),
        lambda: mean(map(recall, SEEDS)),
        units=EPOCHS.many - EPOCHS.few,
    )


def gnn(shop: Workshop) -> Iterator[Contest]:
    log = travel_log(shop)
    for name, options in PLACE_NETWORKS.items():
        yield Contest(
            f"{name} epoch, {log.visits.name}",
            Target(ratio=3, tolerance=SEEDED),
            sluice_side(shop, log, options),
            [peer_side(shop, log, options, compiled) for compiled in (False, True)],
        )
