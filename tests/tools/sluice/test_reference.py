"""sluice filters, and the files that it generates."""

import json
import re

import jsonschema
import pytest
import yaml
from planning import MOVIES, ROOT


@pytest.fixture
def described(desk):
    return json.loads(desk.sluice("filters", "--format", "json").stdout)


@pytest.fixture
def validator(desk):
    return jsonschema.Draft7Validator(json.loads(desk.sluice("filters", "--format=schema").stdout))


def listed(text):
    return re.findall(r"^  (\S+)", text, re.MULTILINE)


def test_the_list_and_a_family(desk, described):
    names = [each["name"] for each in described]
    assert len(set(names)) == len(names)
    assert listed(desk.sluice("filters").stdout) == names
    family = listed(desk.sluice("filters", "train").stdout)
    assert "train.ease" in family
    assert family == [name for name in names if name.startswith("train.")]


def test_one_filter(desk):
    text = " ".join(desk.sluice("filters", "clean.split").stdout.split())
    assert "Inputs: rows interactions" in text
    assert "Outputs: train interactions" in text
    assert "(2 to 1000; default: 5)" in text
    assert "(together or row; default: together)" in text


@pytest.mark.parametrize(("typed", "meant"), [("ease", "train.ease"), ("trian", "train")])
def test_an_unknown_name(desk, typed, meant):
    assert f"did you mean '{meant}'?" in desk.sluice("filters", typed, status=2).stderr


def test_descriptors_are_complete(described):
    types = json.loads((ROOT / "schemas/streams.json").read_text())
    for each in described:
        assert not each["summary"].endswith("."), each["name"]
        assert {port["type"] for port in each["inputs"] + each["outputs"]} <= set(types)
        names = [option["name"] for option in each["options"]] + ["filter", "from"]
        assert len(set(names)) == len(names), each["name"]
        assert all(option.get("help") for option in each["options"]), each["name"]


@pytest.mark.parametrize(
    ("form", "path"), [("markdown", "docs/filters.md"), ("schema", "schemas/pipeline.json")]
)
def test_generated_files_are_current(desk, form, path):
    current = desk.sluice("filters", "--format", form).stdout == (ROOT / path).read_text()
    assert current, f"{path} is stale: run `make docs`"


def test_the_schema_accepts_ready_pipelines_and_every_default(validator, described):
    validator.check_schema(validator.schema)
    for path in ROOT.glob("pipelines/*.yaml"):
        validator.validate(yaml.safe_load(path.read_text()))
    for each in described:
        defaults = {option["name"]: option.get("default") for option in each["options"]}
        validator.validate({"stages": {"s": {"filter": each["name"], **defaults}}})


@pytest.mark.parametrize(
    ("old", "new", "valid"),
    [
        ("k: 7", "k: 1e3", True),
        ("k: 7", "k: ${k}", True),
        ("k: 7", "k:", True),
        ("test: 0.25", "repeats: yes", True),
        ("userId", "007", True),
        ("from: top", "from: [top, split.test]", True),
        ("truth: split.test}", "truth: split.test}\n    k: [5, 10]", True),
        (MOVIES, "extends: base.yaml\nstages: {fit: {l2: 1}, save: null}", True),
        ("k: 7", "k: 0", False),
        ("k: 7", "k: 7.5", False),
        ("k: 7", "k: many", False),
        ("k: 7", "kk: 7", False),
        ("test: 0.25", "test: 2", False),
        ("test: 0.25", "ties: apart", False),
        ("test: 0.25", "repeats: maybe", False),
        ("predict.top", "predict.tpo", False),
        ("{model: fit", "{modle: fit", False),
        ("path: ${data}", "from: split", False),
        ("params:", "param:", False),
    ],
)
def test_the_schema_agrees_with_check(desk, validator, old, new, valid):
    text = MOVIES.replace("params:", "params:\n  k: 3").replace(old, new)
    if old == MOVIES:
        text = new
        desk.write("base.yaml", MOVIES)
    assert validator.is_valid(yaml.safe_load(text)) == valid
    desk.write("p.yaml", text)
    desk.check(status=0 if valid else 2)


def test_the_manuals_examples_are_sound(desk):
    page = (ROOT / "docs/pipelines.md").read_text()
    base, child, *_ = re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)
    desk.write("movies.yaml", base)
    desk.write("child.yaml", child)
    desk.write("ratings-2024.csv")
    assert desk.stages(file="child.yaml")["fit"]["factors"] == 128
    desk.write("movies.yaml", base.replace("split.train", "split.trian"))
    assert f"sluice: {desk.refusal(file='movies.yaml')}\n" in page
