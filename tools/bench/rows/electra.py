"""Fine-tuning and scoring with ELECTRA-small, on random weights and invented text."""

import csv
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from bench import streams
from bench.commands import PIPELINES, Options, peer
from bench.contest import Comparison, Side, Target
from bench.processes import THREADS, BenchError, Command, run
from bench.scoring import auc, read_values
from bench.workshop import Workshop

MARKS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
WORDS = [f"w{at}" for at in range(35_000 - len(MARKS))]
ITEMS_ASKED = 4  # by each request
LESSONS = 64  # requests to learn from
TELLING = 8  # words mark an item that suits, and as many one that does not
TUNING: Options = {"batch": 16, "learning_rate": 0.0002, "l2": 0.01}
SCORING_BATCHES = {"electra": 4, "electra_onnx": 1}  # each peer's quickest of 1, 4 and 16
TURNS = 2
MOST_DIFFERENCE = 1e-4  # between the float32 scores of both sides


def write_texts(folder: Path, questions: int) -> dict[str, int]:
    """Words follow Zipf's law, and each is one token. Gives the tokens of each file of pairs."""
    draws = np.random.default_rng(0)
    chances = 1 / np.arange(1, len(WORDS) + 1)
    chances[: 2 * TELLING] = 0
    tables: dict[str, list[tuple[object, ...]]] = {"requests": [("user", "text")]}
    tables |= {"items": [("item", "text")]}
    tables |= {name: [("user", "item", "rating")] for name in ("rows", "asked")}
    tokens = {"rows": 0, "asked": 0}

    def words(count: int) -> list[str]:
        return [WORDS[at] for at in draws.choice(len(WORDS), count, p=chances / chances.sum())]

    for user in range(LESSONS + questions):
        request = words(int(draws.integers(10, 380)))
        name = "rows" if user < LESSONS else "asked"
        tables["requests"].append((user, " ".join(request)))
        for item in range(user * ITEMS_ASKED, (user + 1) * ITEMS_ASKED):
            signs = draws.integers(TELLING, size=draws.integers(10, 60)) + item % 2 * TELLING
            description = words(len(signs)) + [WORDS[at] for at in signs]
            tables["items"].append((item, " ".join(draws.permutation(description))))
            tables[name].append((user, item, item % 2))
            tokens[name] += len(request) + len(description) + 3
    for name, rows in tables.items():
        with (folder / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    (folder / "vocab.txt").write_text("".join(f"{word}\n" for word in MARKS + WORDS))
    return tokens


@dataclass
class Study:
    shop: Workshop
    folder: Path
    questions: int  # unseen requests to score

    def __post_init__(self) -> None:
        self.folder.mkdir()
        self.tokens = write_texts(self.folder, self.questions)
        self.files = {it.stem: it for it in self.folder.glob("*.csv")}

    def checkpoint(self, name: str, weights: Path | None = None) -> Path:
        made, words = self.folder / name, self.folder / "vocab.txt"
        given: Options = {"folder": made, "words": words, "weights": weights}
        run(peer("electra_folders", given, python=self.shop.transformers))
        shutil.copy(words, made)
        return made

    @cached_property
    def random(self) -> Path:
        return self.checkpoint("random")

    def out(self, name: str) -> Path:
        """Each side has a folder of its own, so that all can be judged after the last has run."""
        (self.folder / "out" / name).mkdir(parents=True, exist_ok=True)
        return self.folder / "out" / name

    def sluice(self, pipeline: str, options: Options, out: Path) -> Command:
        return self.shop.sluice.pipeline(PIPELINES / pipeline, options, out=out)

    def tuning(self, name: str, **options: object) -> Command:
        options |= TUNING | {"encoder": self.random, "epochs": 1, "validation": 0}
        given: Options = {it: self.files[it] for it in ("requests", "items", "rows")}
        given |= {f"fit.{key}": value for key, value in options.items()}
        return self.sluice("tune.yaml", given, self.out(name))

    def scoring(self, name: str, model: Path) -> Command:
        given: Options = {"model": model, "pairs": self.files["asked"]}
        return self.sluice("pairs.yaml", given, self.out(name))

    def scores(self, name: str) -> dict[tuple[str, str], float]:
        return read_values(self.out(name) / "predictions.csv", "score")

    def side(self, name: str, command: Command) -> Side:
        truth = read_values(self.files["asked"], "rating")
        return Side(name, command, lambda: auc(self.scores(name), truth))

    def peer(self, name: str, module: str, **given: object) -> Side:
        files = self.files | {"scores": self.out(name) / "predictions.csv"}
        given |= {"files": files, "batch": SCORING_BATCHES[module]}
        return self.side(name, peer(module, given, python=self.shop.transformers))

    def transformers(self, folder: Path, tuning: Options | None) -> list[Side]:
        return [
            self.peer(
                f"Transformers, {name}", "electra", folder=folder, halves=halves, tuning=tuning
            )
            for name, halves in (("float32", False), ("bfloat16", True))
        ]


def tuning(shop: Workshop) -> Iterator[Comparison]:
    study = Study(shop, shop.path("electra-tuning"), questions=32)

    def ours(precision: str) -> Side:
        name = f"Sluice, {precision}"

        def accuracy() -> float:
            scoring = study.scoring("judged", study.out(name) / "model.sluice")
            run(scoring)
            return auc(study.scores("judged"), read_values(study.files["asked"], "rating"))

        return Side(name, study.tuning(name, precision=precision), accuracy)

    halves, exact = ours("bfloat16"), ours("float32")
    theirs, their_halves = study.transformers(study.random, TUNING)
    further = Target(tolerance=0.02)
    lines = [
        (halves, theirs, replace(further, ratio=2)),
        (exact, theirs, further),
        (halves, their_halves, further),
    ]
    work = f"ELECTRA-small fine-tuning, {study.tokens['rows']:,} tokens"
    yield Comparison(work, lines, TURNS, metric="AUC")


def scoring(shop: Workshop) -> Iterator[Comparison]:
    study = Study(shop, shop.path("electra-scoring"), questions=128)
    run(study.tuning("tuned", precision="bfloat16"))
    saved = streams.read_tensors(study.out("tuned") / "model.sluice")
    named = {key.removeprefix("weights/network/"): it for key, it in saved.items()}
    folder = study.checkpoint("tuned", shop.save_arrays("electra", named))

    def ours(precision: str) -> Side:
        given: Options = {it: study.files[it] for it in ("requests", "items", "rows")}
        given |= {"model": study.out("tuned") / "model.sluice", "precision": precision}
        run(study.sluice("precision.yaml", given, study.out(precision)))
        name = f"Sluice, {precision}"
        return study.side(name, study.scoring(name, study.out(precision) / "model.sluice"))

    def onnx(name: str) -> Side:
        given: Options = {"folder": folder, "model": f"{name}.onnx", "threads": THREADS}
        return study.peer(f"ONNX Runtime, {name}", "electra_onnx", **given)

    rounded, halves, exact = ours("int8"), ours("bfloat16"), ours("float32")
    theirs, their_halves = study.transformers(folder, None)
    further = Target(tolerance=0.01)
    lines = [
        (rounded, theirs, replace(further, ratio=2)),
        (halves, theirs, replace(further, ratio=2)),
        (exact, theirs, further),
        (rounded, their_halves, further),
        (exact, onnx("float32"), further),
        (rounded, onnx("int8"), further),
    ]

    def check(sides: list[Side]) -> str:
        wanted = study.scores(theirs.name)
        gaps = {
            side.name: max(abs(it - wanted[pair]) for pair, it in study.scores(side.name).items())
            for side in sides
            if side is not theirs
        }
        if not gaps[exact.name] < MOST_DIFFERENCE:
            raise BenchError(f"the float32 scores differ by {gaps[exact.name]:.2g}")
        listed = ", ".join(f"{gap:.1g} ({name})" for name, gap in gaps.items())
        return f"scores differ from those of {theirs.name} by at most {listed}"

    work = f"ELECTRA-small scoring, {study.tokens['asked']:,} tokens"
    yield Comparison(work, lines, TURNS, metric="AUC", check=check)
