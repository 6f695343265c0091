"""Warm-up, scored and final rounds, through stages that are run by hand on saved streams."""

import csv

import pytest
from streams import rated_rounds

TRAIN = [
    ("jan", "warm-up", "ax5 bx4 by3"),
    ("feb", "scored", "ax5 bx4 by3 cy4 cz2"),
    ("all", "final", "ax5 bx4 by3 cy4 cz2 dz1 ez1"),
]
TEST = [("jan", "warm-up", "ay4"), ("feb", "scored", "az2"), ("all", "final", "")]


@pytest.fixture
def stage(sluice):
    """Runs a filter between files. `to` is its output and the file for it."""
    sluice.write("train", rated_rounds(TRAIN))
    sluice.write("test", rated_rounds(TEST))

    def run(name, *options, to=None, status=0, **inputs):
        words = [f"--set={option}" for option in options]
        words += [f"--input={port}=file:{path}" for port, path in inputs.items()]
        words += [f"--output={to}=file:{to}"] if to else []
        return sluice("stage", name, *words, status=status).stderr

    return run


@pytest.fixture
def shown(sluice, stage):
    def rows(path, *columns):
        stage("write.table", "path=shown.csv", rows=path)
        with (sluice.folder / "shown.csv").open() as file:
            return [" ".join(row[name] for name in columns) for row in csv.DictReader(file)]

    return rows


def test_a_final_round_answers_everyone_and_a_warm_up_nobody(stage, shown):
    stage("train.popular", rows="train", to="model")
    stage("predict.top", "k=1", model="model", users="test", to="ranked")
    final = ["all a z", "all b z", "all c x", "all d x", "all e x"]
    assert shown("ranked", "round", "user", "item") == ["feb a y", *final]


def test_lists_are_judged_in_scored_rounds_only(stage, shown):
    stage("train.popular", rows="train", to="model")
    stage("predict.top", "k=2", model="model", users="test", to="ranked")
    inputs = {"ranked": "ranked", "truth": "test", "train": "train"}
    assert "mrr@2 0.5" in stage("evaluate.ranking", **inputs, to="users")
    assert shown("users", "round", "user", "mrr@2") == ["feb a 0.5"]
    said = stage("evaluate.ranking", "k=2", **inputs, to="users")
    assert [line for line in said.splitlines() if "mrr" in line] == ["mrr@2 0.500000"]
    assert shown("users", "round", "user", "mrr@2") == ["feb a 0.5"]


def test_k_is_settled_by_the_first_scored_round(sluice, stage):
    for name, rounds in {"train": TRAIN, "test": TEST}.items():
        sluice.write(name, rated_rounds([(key, "scored", rows) for key, _, rows in rounds[:2]]))
    stage("train.popular", rows="train", to="model")
    stage("predict.top", "k=2", model="model", users="test", to="ranked")
    said = stage("evaluate.ranking", ranked="ranked", truth="test")
    assert "k is 1, from the first round" in said


def test_ratings_are_judged_in_scored_rounds_only(stage, shown):
    stage("train.als", rows="train", to="model")
    stage("predict.pairs", model="model", pairs="test", to="scores")
    said = stage("evaluate.rating", scores="scores", truth="test", to="users")
    (prediction,) = map(float, shown("scores", "prediction"))
    (error,) = [float(line.split()[1]) for line in said.splitlines() if line.startswith("mae")]
    assert error == pytest.approx(abs(prediction - 2), abs=1e-5)
    assert shown("users", "round", "user") == ["feb a"]


def test_candidates_are_drawn_in_every_round_that_has_a_truth(stage, shown):
    stage("clean.candidates", truth="test", train="train", to="rows")
    assert shown("rows", "round", "item") == ["jan y", "feb y", "feb z"]


def test_the_final_model_is_the_one_saved(sluice, stage):
    stage("train.popular", rows="train", to="model")
    stage("write.model", "path=of_rounds", model="model")
    sluice.write("train", rated_rounds([("", "scored", TRAIN[-1][2])]))
    stage("train.popular", rows="train", to="model")
    stage("write.model", "path=of_all", model="model")
    assert (sluice.folder / "of_rounds").read_bytes() == (sluice.folder / "of_all").read_bytes()


def test_without_a_final_round_no_model_is_saved(sluice, stage):
    sluice.write("train", rated_rounds(TRAIN[:2]))
    stage("train.popular", rows="train", to="model")
    assert "none of these rounds is final" in stage("write.model", model="model", status=2)
    assert not (sluice.folder / "model.sluice").exists()


def test_a_writer_can_keep_to_the_scored_rounds_or_the_final_one(sluice, stage):
    written = sluice.folder / "some.csv"
    stage("write.table", "path=some.csv", "rounds=scored", rows="test")
    assert written.read_text() == "round,user,item,rating\nfeb,a,z,2\n"
    stage("write.table", "path=some.csv", "rounds=final", rows="test")
    assert written.read_text() == "user,item,rating\n"
    sluice.write("early", rated_rounds(TEST[:2]))
    refusal = stage("write.table", "path=some.csv", "rounds=final", rows="early", status=2)
    assert "no round is final" in refusal
