"""An epoch of each cross-domain model, from Douban's books to its music."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bench import streams
from bench.commands import PIPELINES, Options, peer
from bench.contest import Contest, Side, Target
from bench.processes import run
from bench.rows.epochs import Epochs
from bench.rows.settings import DDTCDR, KTCDR, SEEDED_ERROR, Settings
from bench.scoring import rmse
from bench.workshop import Workshop

EPOCHS = Epochs(few=1, many=21, judged=5)
# Not the cold users whose results the docs report, who leave no remainder.
COLD_REMAINDER = 1


def douban_files(shop: Workshop) -> list[Path]:
    """The target without the cold users, the source, and the cold users' ratings of known items."""
    book, music = (np.loadtxt(shop.public(f"douban/{it}.ratings.dat")) for it in ("book", "music"))
    cold = np.isin(music[:, 0], book[:, 0]) & (music[:, 0] % 5 == COLD_REMAINDER)
    asked = cold & np.isin(music[:, 1], music[~cold, 1])
    paths = [shop.path(f"{name}.csv") for name in ("music", "book", "cold")]
    for path, rows in zip(paths, (music[~cold], book, music[asked]), strict=True):
        np.savetxt(path, rows, "%d", ",", header="user,item,rating", comments="")
    return paths


def contest(shop: Workshop, name: str, settings: Settings) -> Contest:
    files = douban_files(shop)
    coded = [shop.read(file, {}) for file in files]
    arrays = [shop.save_arrays(each.stem, streams.read_table(each)) for each in coded]
    saved, predictions = shop.path("model.sluice"), shop.path("predictions.csv")

    def ours(epochs: int) -> Side:
        options, inputs = (
            settings.sluice | {"epochs": epochs},
            {"rows": coded[0], "source": coded[1]},
        )
        fit = shop.sluice.stage(f"train.{settings.model}", options, inputs, model=saved)

        def error() -> float:
            run(fit)
            run(shop.sluice.pipeline(PIPELINES / "pairs.yaml", {"model": saved, "pairs": files[2]}))
            return rmse(shop.sluice.out / "predictions.csv", files[2])

        return Side("Sluice", fit, error)

    given: Options = {"model": settings.model, "arrays": arrays, "predictions": predictions}
    given["options"] = settings.peer | {"epochs": EPOCHS.judged}
    fit = peer("dual", given, python=shop.torch)
    # It times its epochs alone, and its last timed run leaves the predictions.
    theirs = Side("PyTorch", fit, lambda: rmse(predictions, files[2]), units=EPOCHS.judged)
    target = Target(ratio=3, tolerance=SEEDED_ERROR, lower_is_better=True)
    return Contest(f"{name} epoch, Douban", target, EPOCHS.side(ours), [theirs], metric="RMSE")


def ddtcdr(shop: Workshop) -> Iterator[Contest]:
    yield contest(shop, "DDTCDR", DDTCDR)


def ktcdr(shop: Workshop) -> Iterator[Contest]:
    yield contest(shop, "K-TCDR", KTCDR)
