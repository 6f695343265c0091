"""sluice sweep."""

import json
import re
import sys

import jsonschema
import pytest
import yaml
from experiments import FUTURE, HEADER, PAST, RANDOM_SPLIT, RATINGS, rows, stages

NEIGHBORS = {"space": {"fit.neighbors": [1, 3, 20]}}
FILES = {
    "log": {"path": "train.csv"},
    "split": None,
    "held": {"filter": "ingest.table", "path": "test.csv"},
    "fit": {"from": "log"},
    "top": {"from": {"model": "fit", "users": "held"}},
    "quality": {"from": {"ranked": "top", "truth": "held"}},
}
ONE_FILE = {
    **FILES,
    "log": {"path": "log.csv"},
    "known": {"filter": "clean.keep", "from": "log", "where": "time < 2021-01-01"},
    "held": {"filter": "clean.keep", "from": "log", "where": "time >= 2021-01-01"},
    "fit": {"from": "known"},
}
SAMPLED = {
    "drawn": {
        "filter": "clean.candidates",
        "from": {"truth": "split.test", "train": "log"},
        "negatives": 20,
    },
    "top": {"filter": "predict.pairs", "from": {"model": "fit", "pairs": "drawn"}, "k": None},
}


def write_data(sluice, future=FUTURE):
    sluice.write("log.csv", HEADER + future + PAST)
    sluice.write("train.csv", HEADER + PAST)
    sluice.write("test.csv", HEADER + future)


@pytest.fixture(autouse=True)
def logs(sluice):
    write_data(sluice)


def sweep(sluice, block, changes=None, *words, params=None, **how):
    path = sluice.pipeline(stages(**changes or {}), sweep=block, params=params)
    return sluice("sweep", path.name, "--out", sluice.out, *words, **how)


def found(sluice):
    return json.loads((sluice.out / "sweep.json").read_text())


def scores(sluice):
    return [(trial["settings"], trial["score"]) for trial in found(sluice)["trials"]]


def test_trials_equal_runs_on_validation_rows_and_the_winner_is_refit(sluice):
    printed = sweep(sluice, NEIGHBORS, {"split": {"validation": 0.3}}).stdout
    result, lists = found(sluice), sluice.rows("lists.csv")
    best = max(result["trials"], key=lambda trial: trial["score"])
    assert result["best"]["settings"] == best["settings"]
    assert result["metric"] == {"stage": "quality", "name": "ndcg@5", "goal": "max"}
    assert printed.splitlines()[1].split()[:2] == ["1", str(best["number"])]
    assert "validation" in (sluice.out / "report.html").read_text()

    sluice("run", sluice.out / "best.yaml", "--out", "again", "--no-cache")
    assert json.loads((sluice.folder / "again/metrics.json").read_text()) == sluice.metrics()
    sluice.run(stages(fit={"neighbors": best["settings"]["fit.neighbors"]}))
    assert sluice.metrics()["quality"]["ndcg@5"] == result["best"]["test"]
    assert sluice.rows("lists.csv") == lists
    for trial in result["trials"]:
        by_hand = stages(
            split={"validation": 0.3},
            fit={"neighbors": trial["settings"]["fit.neighbors"]},
            top={"from": {"model": "fit", "users": "split.validation"}},
            quality={"from": {"ranked": "top", "truth": "split.validation"}},
        )
        sluice.run(by_hand)
        assert sluice.metrics()["quality"] == trial["metrics"]


@pytest.mark.parametrize(
    "changes", [{}, FILES, ONE_FILE, SAMPLED], ids=["split", "files", "one file", "sampled"]
)
def test_the_test_rows_change_no_score_and_no_winner(sluice, changes):
    sweep(sluice, NEIGHBORS, changes)
    before, best = scores(sluice), found(sluice)["best"]
    assert len({score for _, score in before}) == 3
    write_data(sluice, rows(3, 2021, 9, users=50) + "u1,unheard of,5,2021-05-05\n")
    sweep(sluice, NEIGHBORS, changes)
    assert scores(sluice) == before
    assert found(sluice)["best"]["settings"] == best["settings"]
    assert found(sluice)["best"]["test"] != best["test"]


def test_cleaning_of_the_training_rows_can_be_swept(sluice):
    core = {"filter": "clean.min_count", "from": "log", "per_user": 1}
    sweep(
        sluice,
        {"space": {"core.per_item": [1, 7]}},
        {**FILES, "core": core, "fit": {"from": "core"}},
    )
    assert len({score for _, score in scores(sluice)}) == 2


def test_alternative_spaces_params_and_grid_ranges(sluice):
    space = [
        {"model": "popular"},
        {"model": "ease", "fit.l2": {"min": 1, "max": 100, "log": True, "steps": 3}},
        {"fit.neighbors": {"min": 1, "max": 2, "integer": True}},
    ]
    fit = {"filter": "train.${model}", "neighbors": 9}
    sweep(sluice, {"space": space}, {"fit": fit}, params={"model": "item_knn"})
    assert found(sluice)["axes"] == {"model": "choice", "fit.l2": "log", "fit.neighbors": "linear"}
    assert [settings for settings, _ in scores(sluice)] == [
        {"model": "popular"},
        *({"model": "ease", "fit.l2": l2} for l2 in (1, 10, 100)),
        *({"fit.neighbors": neighbors} for neighbors in (1, 2)),
    ]


def test_random_points_follow_the_seed_and_do_not_repeat(sluice):
    def drawn(seed, axis):
        block = {"method": "random", "trials": 4, "space": {"fit.neighbors": axis}}
        sweep(sluice, block, {}, "--seed", seed)
        return [settings["fit.neighbors"] for settings, _ in scores(sluice)]

    wide = {"min": 2, "max": 5000, "log": True, "integer": True}
    first = drawn(1, wide)
    assert len(set(first)) == 4
    assert all(isinstance(value, int) and 2 <= value <= 5000 for value in first)
    assert drawn(1, wide) == first != drawn(2, wide)
    assert sorted(drawn(1, {"min": 1, "max": 3, "integer": True})) == [1, 2, 3]


def test_halving_gives_the_best_more_budget(sluice):
    block = {
        "method": "halving",
        "budget": {"option": "fit.epochs", "min": 1, "max": 4, "factor": 2},
        "space": [
            {"fit.filter": "train.ials", "fit.factors": [1, 2, 4, 16], "fit.l2": 1},
            {"fit.filter": "train.popular"},
        ],
    }
    sweep(sluice, block)
    rungs = [[t for t in found(sluice)["trials"] if t["rung"] == rung] for rung in range(3)]
    assert [len(rung) for rung in rungs] == [5, 3, 2]
    assert [trial["settings"].get("fit.epochs") for trial in rungs[0]] == [1, 1, 1, 1, None]
    for earlier, later, epochs in (rungs[0], rungs[1], 2), (rungs[1], rungs[2], 4):
        best = sorted(earlier, key=lambda trial: -trial["score"])[: len(later)]
        for was, now in zip(best, later, strict=True):
            assert now["settings"].get("fit.factors") == was["settings"].get("fit.factors")
            assert now["settings"].get("fit.epochs", epochs) == epochs
    assert found(sluice)["best"]["score"] == max(trial["score"] for trial in rungs[2])


def test_errors_are_minimised(sluice):
    sweep(sluice, {"space": {"fit.l2": [0.01, 1, 1000]}}, {**RATINGS, "split": RANDOM_SPLIT})
    values = [score for _, score in scores(sluice)]
    assert found(sluice)["metric"]["name"] == "rmse"
    assert found(sluice)["best"]["score"] == min(values) < max(values)


def test_shared_stages_run_once_without_the_cache_and_from_a_pipe(sluice, monkeypatch):
    sweep(sluice, NEIGHBORS, {}, "--no-cache")
    expected = scores(sluice)
    assert sluice.record()["stages"]["log"]["cached"]
    temporaries = sluice.folder / "t"
    temporaries.mkdir()
    monkeypatch.setenv("TMPDIR", str(temporaries))
    sweep(sluice, NEIGHBORS, {"log": {"path": "-"}}, stdin=HEADER + FUTURE + PAST)
    assert scores(sluice) == expected
    assert sluice.record()["stages"]["log"]["cached"]
    best = yaml.safe_load((sluice.out / "best.yaml").read_text())
    assert best["stages"]["log"]["path"] == ["-"]
    assert not (sluice.folder / ".cache").exists()
    assert not list(temporaries.iterdir())


def test_a_command_is_asked_once_for_each_sweep(sluice):
    log = {"filter": "command", "path": None, "run": ["sh", "-c", "echo >> calls; cat log.csv"]}
    for calls in 1, 2:
        sweep(sluice, NEIGHBORS, {"log": log})
        assert len((sluice.folder / "calls").read_text()) == calls


def test_writers_run_only_for_the_winner(sluice):
    done = sweep(sluice, NEIGHBORS, {"save": {"path": "-"}})
    assert done.stdout.startswith("user,rank,item")
    assert done.stdout.count("user,rank,item") == 1


def test_a_failed_trial_is_recorded_unless_all_fail(sluice):
    changes = {
        "core": {"filter": "clean.min_count", "from": "split.train"},
        "fit": {"from": "core"},
    }
    done = sweep(sluice, {"space": {"core.per_user": [999, 998]}}, changes, status=2)
    assert "every trial failed; the first: stage 'core'" in done.stderr
    assert not sluice.out.exists()
    sweep(sluice, {"space": {"core.per_user": [999, 1]}}, changes)
    failed, good = found(sluice)["trials"]
    assert "stage 'core'" in failed["error"]
    assert "score" not in failed
    assert (good["rank"], found(sluice)["best"]["number"]) == (1, 2)


def test_an_unknown_metric_stops_the_sweep_at_once(sluice):
    done = sweep(sluice, {**NEIGHBORS, "metric": "quality.ndgc@5"}, status=2)
    assert re.search(r"pipeline.yaml:\d+:\d+: unknown metric .* 'ndcg@5'", done.stderr)
    assert "trial 2" not in done.stderr


@pytest.mark.parametrize(
    ("changes", "space", "message"),
    [
        ({}, {"split.repeats": [True, False]}, "differ in the stage 'split'"),
        ({}, {"quality.relevant_from": [1, 4]}, "differ in the stage 'quality'"),
        ({}, {"log.path": ["log.csv", "train.csv"]}, "differ in the stage 'log'"),
        (FILES, {"held.path": ["log.csv", "test.csv"]}, "'held' has no part"),
        (SAMPLED, {"drawn.negatives": [5, 50]}, "differ in the stage 'drawn'"),
        ({}, {"save.path": ["a.csv", "b.csv"]}, "'save' has no part in the validation score"),
        ({"split": {"by": "folds", "cutoff": None}}, None, "every row is a test row"),
        ({"fit": {"from": "log"}}, None, "'fit' learns from held-out rows"),
        ({"fit": {"from": ["split.train", "split.test"]}}, None, "learns from held-out rows"),
        ({**ONE_FILE, "fit": {"from": "log"}}, None, "not kept apart"),
        (
            {**FILES, "held": {"filter": "ingest.table", "path": "train.csv"}},
            None,
            "holds the test",
        ),
        (
            {"again": {"filter": "ingest.table", "path": "log.csv"}, "fit": {"from": "again"}},
            None,
            "'again' reads",
        ),
        (
            {**SAMPLED, "drawn": {"filter": "ingest.table", "path": "test.csv"}},
            None,
            "the pairs of 'top' come from 'drawn'",
        ),
        (
            {
                "held": FILES["held"],
                "quality": {"from": {"ranked": "top", "truth": ["split.test", "held"]}},
            },
            None,
            "the test rows also come from 'held'",
        ),
        (
            {
                "split": {"validation": 0.2},
                "quality": {"from": {"ranked": "top", "truth": "split.validation"}},
            },
            None,
            "not judged on the output `test`",
        ),
        ({"quality": None}, None, "no stage gives metrics"),
        ({"save": {"path": "best.yaml"}}, None, "best.yaml would be written twice"),
    ],
)
def test_what_cannot_be_made_safe_is_refused_before_any_trial(sluice, changes, space, message):
    done = sweep(sluice, {"space": space} if space else NEIGHBORS, changes, status=2)
    assert message in done.stderr
    assert "trial 1" not in done.stderr


LISTER = """
import sluice
def lists(stage, *, sign: float = 1):
    rows = stage.read("rows")
    stage.emit({"user": rows["user"], "item": rows["item"], "score": sign * rows["rating"]})
sluice.run(lists, inputs={"rows": "table", "users": "users"})
"""


@pytest.mark.parametrize(("source", "status"), [("split.test", 2), ("log", 2), ("split.train", 0)])
def test_a_program_may_not_make_its_lists_from_held_out_rows(sluice, monkeypatch, source, status):
    monkeypatch.setenv("SLUICE_PYTHON", sys.executable)
    sluice.write("lists.py", LISTER)
    top = {"filter": "./lists.py", "from": {"rows": source, "users": "split.test"}, "k": None}
    done = sweep(sluice, {"space": {"top.sign": [1, -1]}}, {"fit": None, "top": top}, status=status)
    assert ("'top' makes its answers from held-out rows" in done.stderr) == bool(status)


def test_a_set_that_the_sweep_would_overrule_is_refused(sluice):
    done = sweep(sluice, NEIGHBORS, {}, "--set", "fit.neighbors=4", status=2)
    assert "the sweep chooses 'fit.neighbors'" in done.stderr


@pytest.mark.parametrize(
    ("block", "culprit", "message", "schema_sees"),
    [
        ("{metod: grid}", "metod", "did you mean 'method'", True),
        ("{method: best, space: {}}", "best", "method:", True),
        ("{method: grid}", "{", "needs a 'space'", True),
        ("{space: [3]}", "3", "must be a map", True),
        ("{space: {fit.neighbors: {min: 1}}}", "{min", "max: a value is required", True),
        ("{space: {fit.neighbors: []}}", "[]", "no values to try", False),
        ("{space: {fit.neighbors: [5, 0]}}", "0", "at least 1", False),
        ("{space: {fit.neighbours: [5]}}", "fit", "did you mean 'neighbors'", False),
        ("{space: {fti.neighbors: [5]}}", "fti", "unknown stage", False),
        ("{space: {fit.filter: [train.ease, train.eaze]}}", "train.eaze", "unknown filter", False),
        ("{space: {fit.l2: {min: 0, max: 1, log: yes}}}", "{min", "start above 0", False),
        ("{space: {fit.l2: {min: 2, max: 1}}}", "{min", "below its max", False),
        ("{method: random, trials: 1001, space: {}}", "1001", "at most 1000", False),
        ("{trials: 3, space: {fit.neighbors: 1}}", "3", "a grid tries every point", False),
        ("{method: halving, space: {fit.neighbors: 1}}", "halving", "needs a 'budget'", False),
        (
            "{method: halving, budget: {option: fit.epochs, min: 1, max: 3}, space: {top.k: 5}}",
            "fit.epochs",
            "unknown option 'epochs'",
            False,
        ),
        ("{space: {a: {min: 0, max: 1, steps: 999}, b: [1, 2]}}", "{a", "limit is 1000", False),
    ],
)
def test_errors_in_the_block_have_their_place(sluice, block, culprit, message, schema_sees):
    text = f"sweep: {block}\nstages: {json.dumps(stages())}\n"
    sluice.write("p.yaml", text)
    for command in "sweep", "check":
        error = sluice(command, "p.yaml", status=2).stderr
        assert error.startswith(f"sluice: p.yaml:1:{text.index(culprit) + 1}: ")
        assert message in error
    if schema_sees:
        schema = json.loads((sluice.root / "schemas/pipeline.json").read_text())
        assert not jsonschema.Draft7Validator(schema).is_valid(yaml.safe_load(text))


def test_the_ready_pipeline_and_the_manuals_block(sluice):
    ready = sluice.root / "pipelines/sweep.yaml"
    sluice("sweep", ready, "--set", "data=log.csv", "--set", "trials=3")
    (folder,) = sluice.folder.glob("runs/sweep-*")
    assert len(json.loads((folder / "sweep.json").read_text())["trials"]) == 3
    page = (sluice.root / "docs/experiments.md").read_text()
    block = re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1]
    sluice("check", sluice.write("p.yaml", f"extends: {ready}\n{block}"), "--set", "data=log.csv")
