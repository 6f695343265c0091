"""What the survey runs. Each step is a stage, and says how its job grows with the log."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from bench.commands import PIPELINES, Options
from bench.survey import files
from bench.survey.shapes import (
    SHAPES,
    USUAL,
    Log,
    Need,
    each_candidate,
    each_id,
    each_letter,
    each_score,
    fewer_cubed,
    fewer_squared,
    items_squared,
    items_that_meet,
    users_that_meet,
)


@dataclass(frozen=True)
class Step:
    name: str
    stage: Options
    needs: tuple[Need, ...] = ()  # besides a look at each row


@dataclass(frozen=True)
class Part:
    rows: int  # of the smaller log
    files: list[Callable[[Log, Path], None]]
    steps: list[Step] = field(default_factory=list)  # one pipeline, which writes to out/
    then: list[Step] = field(default_factory=list)  # a second, which may read out/ and log.stream
    served: list[str] = field(default_factory=list)  # models in out/, to ask over HTTP
    recommended: list[str] = field(default_factory=list)  # models for `sluice recommend`
    shapes: tuple[str, ...] = tuple(SHAPES)


def step(name: str, kind: str, source: object = None, *needs: Need, **options: object) -> Step:
    return Step(name, {"filter": kind} | ({"from": source} if source else {}) | options, needs)


def table(name: str, kind: str, **types: str) -> Step:
    options: Options = {"as": kind, "types": types}
    return Step(name, {"filter": "ingest.table", "path": f"{name}.csv"} | options)


LOG, ASKED = table("log", "interactions"), table("asked", "interactions")
ITEMS = table("items", "items", price="number", latitude="number", longitude="number")
USERS = table("users", "users", age="number", latitude="number", longitude="number")

FITTING: dict[str, tuple[Need, ...]] = {
    "item_knn": (items_that_meet,),
    "user_knn": (users_that_meet,),
    "ease": (fewer_cubed,),
}
ONE_EPOCH: Options = {"epochs": 1, "validation": 0}
PLAIN: dict[str, Options] = {"popular": {}, "item_knn": {}, "user_knn": {}, "graph_filter": {}}
PLAIN |= {"ials": {"epochs": 3}, "als": {"epochs": 3}, "bpr": {"epochs": 3}}
NETWORKS = ["dmf", "neumf", "lightgcn", "ngcf"]


def size_of(model: str) -> tuple[Need, ...]:
    return (each_id, fewer_squared) if model == "ease" else (each_id,)


def model(name: str, source: object, options: Options) -> list[Step]:
    """Its fit, its lists and scores for the asked users, and its file."""
    holding = size_of(name)
    fit = Step(name, {"filter": f"train.{name}", "from": source} | options, FITTING.get(name, ()))
    return [
        fit,
        step(f"{name}_top", "predict.top", {"model": name, "users": "asked"}, each_score, *holding),
        step(f"{name}_pairs", "predict.pairs", {"model": name, "pairs": "asked"}, *holding),
        step(f"{name}_save", "write.model", name, *holding, path=f"{name}.sluice"),
    ]


def joined(groups: Iterable[list[Step]]) -> list[Step]:
    return [each for group in groups for each in group]


ROWS = [
    *(LOG, ITEMS),
    step("jsonl", "ingest.table", None, each_letter, path="log.jsonl"),
    step("sqlite", "ingest.sqlite", path="log.db", table="log"),
    *(step(f"split_{by}", "clean.split", "log", by=by) for by in ("random", "time", "last")),
    *(step(f"split_{by}", "clean.split", "log", by=by) for by in ("users", "folds")),
    step("select", "clean.select", "log", columns=["user", "item"]),
    step("recode", "clean.recode", "log", column="user", pattern="u([0-9]+)$", into="number"),
    step("keep", "clean.keep", "log", where=["rating >= 3", "item matches [0-8]$"]),
    step("drop", "clean.drop", "log", where="rating < 3"),
    step("duplicates", "clean.duplicates", "log", by=["user", "item"]),
    step("sample", "clean.sample", "log", share=0.5),
    step("min_count", "clean.min_count", "log", per_user=3),
    step("join", "clean.join", {"rows": "log", "with": "items"}, on="item"),
    step("names", "clean.names", "join"),
    step("impute", "clean.impute", "join", columns="price"),
    step("scale", "clean.scale", "join", columns="price", method="robust"),
    step("bipartite", "graph.bipartite", "log"),
    step("star", "graph.star", "log"),
    step("csv", "write.table", "log", each_letter, path="log.csv"),
    step("lines", "write.table", "log", each_letter, path="log.jsonl"),
    step("command", "command", "log", each_letter, run=["cat"]),
    step("python", str(PIPELINES / "pass_through.py"), "log"),
    step("after_python", "clean.select", "python"),
]

VECTORS = [
    *(LOG, ITEMS),
    step("words", "features.words", "items", columns="text"),
    step("tastes", "features.tastes", "log"),
    step("word_tastes", "features.tastes", {"rows": "log", "vectors": "words"}),
    step("columns", "features.columns", "items", columns=["latitude", "longitude"]),
    step("scale", "features.scale", "columns"),
    step("kmeans", "cluster.kmeans", "tastes", k=8, rounds=10),
    step("centres", "write.fitted", "kmeans.fitted", path="centres.sluice"),
    step("clique", "graph.clique", "log", most_visits=10),
    step("bipartite", "graph.bipartite", "log"),
    step("graphml", "write.graphml", "bipartite"),
]

WIDE = [
    table("wide", "table", **{"*": "number"}),
    step("columns", "features.columns", "wide"),
    step("scale", "features.scale", "columns"),
    step("kmeans", "cluster.kmeans", "scale", k=8, rounds=10),
    step("csv", "write.table", "scale", path="wide.csv"),
]

PYTHON_MODELS = joined(
    model(name, "log", {"filter": str(PIPELINES / f"{name}.py")})[:2]
    for name in ("python_vectors", "python_scores")
)

JUDGING = [
    step("split", "clean.split", "log", by="last", ties="row"),
    step("candidates", "clean.candidates", {"truth": "split.test", "train": "split.full"}),
    step("fit", "train.als", "split.train", epochs=1, factors=8),
    step("scores", "predict.pairs", {"model": "fit", "pairs": "candidates"}, each_candidate),
    step(
        "ranking",
        "evaluate.ranking",
        {"ranked": "scores", "truth": "split.test"},
        each_candidate,
        k=10,
    ),
    step("rated", "predict.pairs", {"model": "fit", "pairs": "log"}),
    step("rating", "evaluate.rating", {"scores": "rated", "truth": "log"}, k=10),
    step("similar", "predict.similar", "fit", items_squared),
]

PLACES = {"rows": "log", "users": "users", "items": "items"}
CROSSING = {"rows": "target", "source": "source"}
CROSS: dict[str, Options] = {"cross_means": {}, "cross_ridge": {}}
CROSS |= {"ktcdr": ONE_EPOCH, "ddtcdr": ONE_EPOCH}
DOMAINS = [
    step("source", "ingest.table", path="log.csv", catalogue="source"),
    step("target", "clean.keep", "log", where="item matches [0-4]$"),
]

STACK = [
    *(LOG, ITEMS),
    step("windows", "clean.windows", "log", scored=1, warm_up=2, final=True),
    step("popular", "train.popular", "windows.train"),
    step(
        "stack",
        "train.stack",
        {"rows": "windows.train", "models": "popular", "items": "items"},
        learners=["boosted", "tree", "network"],
        trees=10,
        examples=10_000,
        variety=0.5,
    ),
    step("stack_top", "predict.top", {"model": "stack", "users": "windows.test"}),
    step("stack_save", "write.model", "stack", path="stack.sluice"),
]

REQUESTS = [
    step("items", "ingest.items", path="items.jsonl"),
    step("lessons", "ingest.requests", None, each_letter, path="lessons.jsonl"),
    step("tests", "ingest.requests", path="tests.jsonl"),
    step("negatives", "clean.negatives", {"rows": "lessons.judged", "items": "items"}, ratio=1),
]


def text_model(name: str, options: Options) -> list[Step]:
    source = {"rows": "negatives", "users": "lessons.requests", "items": "items"}
    sets = {"model": name, "sets": "tests.sets", "profiles": "tests.requests"}
    return [
        Step(name, {"filter": f"train.{name}", "from": source} | options),
        step("sets", "predict.sets", sets),
        step("tau", "evaluate.sets", {"ranked": "sets", "truth": "tests.sets"}),
        step("save", "write.model", name, path=f"{name}.sluice"),
    ]


PARTS = {
    "rows": Part(
        30_000,
        [files.interactions, files.other_formats, files.attributes],
        ROWS,
        then=[step("stream", "ingest.stream", path="log.stream")],
    ),
    "vectors": Part(
        20_000,
        [files.interactions, files.attributes],
        VECTORS,
        then=[step("fitted", "ingest.fitted", path="out/centres.sluice")],
    ),
    "wide": Part(1000, [files.wide_table], WIDE, shapes=(USUAL,)),
    "judging": Part(20_000, [files.interactions], [LOG, *JUDGING]),
    "models": Part(
        30_000,
        [files.interactions],
        [
            *(LOG, ASKED),
            *joined(model(name, "log", options) for name, options in PLAIN.items()),
            *model("blend", {"rows": "log", "models": ["ials", "item_knn"]}, {}),
            *PYTHON_MODELS,
        ],
        then=[step("load", "ingest.model", path="out/ials.sluice")],
        served=[*PLAIN, "blend"],
    ),
    "ease": Part(
        10_000, [files.interactions], [LOG, ASKED, *model("ease", "log", {})], [], ["ease"]
    ),
    "networks": Part(
        5000,
        [files.interactions],
        [LOG, ASKED, *joined(model(name, "log", ONE_EPOCH) for name in NETWORKS)],
        served=NETWORKS,
    ),
    "places": Part(
        10_000,
        [files.interactions, files.attributes],
        [
            LOG,
            ASKED,
            ITEMS,
            USERS,
            *model("distance", PLACES, {}),
            *model("gnn", PLACES, ONE_EPOCH),
        ],
        served=["distance", "gnn"],
    ),
    "domains": Part(
        10_000,
        [files.interactions],
        [LOG, ASKED, *DOMAINS, *joined(model(name, CROSSING, CROSS[name]) for name in CROSS)],
        served=list(CROSS),
    ),
    "stack": Part(20_000, [files.interactions, files.attributes], STACK, served=["stack"]),
    "texts": Part(
        10_000,
        [files.requests],
        [
            *REQUESTS,
            step("turns", "ingest.dialogues", path="dialogues.txt"),
            step("dialogues", "clean.dialogues", "turns"),
            step("grades", "clean.grades", "tests.sets"),
            step("generated", "clean.requests", "items"),
            *text_model("word_match", {}),
        ],
        served=["word_match"],
    ),
    "encoder": Part(
        400,
        [files.requests, files.pictures_and_encoder],
        [
            *REQUESTS,
            step("pictures", "ingest.pictures", "items", folder="pictures"),
            step("after_pictures", "clean.select", "pictures"),
            *text_model("cross_encoder", ONE_EPOCH | {"encoder": "encoder"}),
        ],
        served=["cross_encoder"],
    ),
    "sample": Part(100_000, [], [step("sample", "ingest.sample", rows="${rows}")], shapes=(USUAL,)),
    "recommend": Part(5000, [files.interactions], recommended=["auto", "ease", *PLAIN]),
    "recommend-networks": Part(200, [files.interactions], recommended=NETWORKS),
}


def filters_covered() -> set[str]:
    stages = (each.stage for part in PARTS.values() for each in part.steps + part.then)
    return {str(stage["filter"]) for stage in stages} | {"serve"}
