"""Stages, their options and the edges between them."""

import random

import pytest
import yaml
from planning import MOVIES, set_flags


@pytest.mark.parametrize(
    ("old", "new", "place", "cause"),
    [
        ("stages:", "stage:", "4:1", "unknown key 'stage'; did you mean 'stages'?"),
        (MOVIES, "name: x", "1:1", "no stages"),
        (MOVIES, "stages: [a]", "1:9", "'stages' must be a map, not a list"),
        (MOVIES, "stages: {a: b}", "1:13", "the stage 'a' must be a map"),
        ("    filter: predict.top\n", "", "18:3", "needs a 'filter'"),
        ("predict.top", "predict.tpo", "19:13", "did you mean 'predict.top'?"),
        ("test: 0.25", "tset: 0.25", "12:5", "unknown option 'tset'; did you mean 'test'?"),
        ("from: top", "form: top", "27:5", "did you mean 'from'?"),
        ("test: 0.25", "test: 25", "12:11", "test: must be at most 1"),
        ("test: 0.25", "test: 1", "9:3", "stage 'split': a share of 1 leaves nothing"),
        ("k: 7", "k: 7.5", "21:8", "k: expected a whole number"),
        ("k: 7", "k: [7]", "21:8", "k: expected a single value"),
        ("count", "cuont", "17:15", "did you mean 'count'?"),
        ("    path: lists.csv\n", "", "25:3", "stage 'save': path: a value is required"),
        ("from: ratings", "from: rating", "11:11", "did you mean 'ratings'?"),
        ("split.train", "split.trian", "15:11", "unknown output 'trian'; did you mean 'train'?"),
        ("{model: fit", "{modle: fit", "20:12", "unknown input 'modle'; did you mean 'model'?"),
        (", truth: split.test", "", "22:3", "needs its input 'truth'"),
        ("from: top", "from: []", "25:3", "needs its input 'rows'"),
        ("model: fit", "model: split", "20:19", "'split' gives interactions, but the input"),
        ("from: top", "from: fit", "27:11", "'fit' gives model"),
        ("from: top", "from: [top, top.ranked]", "27:17", "twice"),
        ("from: top", "from: [[top]]", "27:12", "must be a single value"),
        ("from: ratings", "from: save", "11:11", "'save' (write.table) has no output"),
        ("path: ${data}", "from: split", "7:11", "ingest.table has no inputs"),
        ("from: ratings", "from: split", "11:11", "cycle: split -> split"),
        ("from: ratings", "from: [ratings, top]", "11:11", "cycle: split -> fit -> top -> split"),
    ],
)
def test_faults_have_a_place(desk, old, new, place, cause):
    desk.edit(old, new)
    message = desk.refusal()
    assert message.startswith(f"p.yaml:{place}: ")
    assert cause in message


def test_a_filter_checks_how_it_is_wired(desk):
    assert "`validation` is read" in desk.refusal("top.from.users=split.validation")
    desk.check("top.from.users=split.validation", "split.validation=0.1")


@pytest.mark.parametrize("name", ["저장", "écrire-2", "सहेजें", "007", "no", "_"])
def test_names_in_any_script(desk, name):
    desk.edit("  save:", f"  {name}:")
    assert desk.stages(f"{name}.path=x.csv")[name]["path"] == "x.csv"


@pytest.mark.parametrize("name", ["../up", "a.b", "a b", "", "a" * 65, "a\\u202eb", "a\\nb"])
def test_names_that_cannot_be_files(desk, name):
    desk.edit("  save:", f'  "{name}":')
    assert desk.refusal().startswith("p.yaml:25:3: ")


@pytest.mark.parametrize("seed", range(10))
def test_stages_follow_their_sources_and_otherwise_the_file(desk, seed):
    chance = random.Random(seed)
    sources = {"s0": []}
    for i in range(1, 12):
        sources[f"s{i}"] = chance.sample(list(sources), min(i, chance.randint(0, 3)))
    written = chance.sample(list(sources), len(sources))
    stages = {
        name: {"filter": "clean.split", "from": sources[name]}
        if sources[name]
        else {"filter": "ingest.sample"}
        for name in written
    }
    desk.write("p.yaml", yaml.safe_dump({"stages": stages}, sort_keys=False))
    expected = []
    while waiting := [name for name in written if name not in expected]:
        expected.append(next(name for name in waiting if set(sources[name]) <= set(expected)))

    planned = desk.stages()
    assert list(planned) == expected
    for name, keys in planned.items():
        given = keys.get("from", [])
        given = given if isinstance(given, list) else [given]
        assert [each.split(".")[0] for each in given] == sources[name]


@pytest.mark.parametrize(
    ("sets", "noted"),
    [
        ([], False),
        (["fit.from=split.full"], False),
        (["fit.from=ratings"], True),
        (["fit.from=[split.train, split.test]"], True),
        (["fit.from=ratings", "split.from={rows: ratings, held_out: ratings}"], False),
    ],
)
def test_a_model_that_is_judged_on_its_own_rows_is_noted(desk, sets, noted):
    said = desk.sluice("check", "p.yaml", *set_flags(sets)).stderr
    assert ("'fit' learns from the rows that 'quality' judges it on" in said) == noted
