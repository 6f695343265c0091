"""Reading YAML: its ordinary forms, its faults and its limits."""

import json
import random

import pytest
import yaml
from planning import MOVIES

FORMS = {
    "bom": "\ufeff" + MOVIES,
    "utf-16": MOVIES.encode("utf-16"),
    "crlf": MOVIES.replace("\n", "\r\n"),
    "comments": "# about\n" + MOVIES.replace("\n", "  # why\n"),
    "markers": f"---\n{MOVIES}...\n---\n",
    "json": json.dumps(yaml.safe_load(MOVIES), separators=(",", ":")),
    "json with tabs": json.dumps(yaml.safe_load(MOVIES), indent="\t"),
    "exponent": MOVIES.replace("321", "3.21e2").replace("k: 7", "k: 7e0"),
    "underscore": MOVIES.replace("321", "3_21"),
    "quoted number": MOVIES.replace("321", "'321'"),
    "no": MOVIES.replace("test: 0.25", "test: .25\n    repeats: no"),
    "null option": MOVIES.replace("test: 0.25", "test: 0.25\n    ties: ~"),
    "alias": MOVIES.replace("users: split", "users: &held split").replace(
        "truth: split.test", "truth: *held"
    ),
    "merge": MOVIES.replace(
        "  model: ease", "  model: ease\n  a: &a {k: 7, from: x}\n  b: &b {k: 9}"
    ).replace("    k: 7", "    <<: [*a, *b]"),
}


@pytest.mark.parametrize("form", FORMS)
def test_ordinary_forms_read_alike(desk, form):
    desk.write("form.yaml", FORMS[form])
    assert desk.stages(file="form.yaml") == desk.stages()


@pytest.mark.parametrize("word", ["007", "1e3", "no", "2024-01-01", "'null'", "!!str null"])
def test_text_stays_text(desk, word):
    desk.edit("userId", word)
    assert desk.stages()["ratings"]["columns"]["user"] == word.split()[-1].strip("'")


def test_null_in_a_list_is_a_word(desk):
    desk.edit("path: lists.csv", "path: lists.csv\n    columns: [user, null]")
    assert desk.stages()["save"]["columns"] == ["user", "null"]


@pytest.mark.parametrize(
    ("old", "new", "place", "cause"),
    [
        ("k: 7", "k: 7\n    k: 8", "22:5", "duplicate key 'k', first given at p.yaml:21:5"),
        ("  top:", "  fit:", "18:3", "duplicate key 'fit'"),
        ("    k: 7", "\tk: 7", "21:1", "spaces, not tabs"),
        ("k: 7", "k:\u00a07", "22:3", "no-break space"),
        ("userId", "${model}", "8:22", 'write "${param}" in quotes'),
        ("lists.csv", "'lists.csv", "29:1", "starts on line 28"),
        ("lists.csv", "*lists", "28:11", "no anchor &lists"),
        ("k: 7", "k: &k [*k]", "21:12", "inside its own anchor"),
        ("k: 7", "<<: 7", "21:9", "what << merges must be a map"),
        ("k: 7", "[k]: 7", "21:5", "a key must be a single value"),
        ("lists.csv", '"a\\0b"', "28:11", "zero byte"),
        ("lists.csv", "!include x", "28:11", "unknown tag '!include'"),
        ("stages:", "---\nstages:", "5:1", "second YAML document"),
        (MOVIES, "# nothing\n", "1:1", "the file is empty"),
        (MOVIES, "user,item\n1,2\n", "1:1", "not a pipeline"),
    ],
)
def test_faults_have_a_place(desk, old, new, place, cause):
    desk.edit(old, new)
    message = desk.refusal()
    assert message.startswith(f"p.yaml:{place}: ")
    assert cause in message


def test_other_encodings_are_refused_with_the_line(desk):
    desk.write("p.yaml", MOVIES.replace("userId", "clé").encode("latin-1"))
    assert desk.refusal().startswith("p.yaml:8:")
    assert "UTF-8" in desk.refusal()


def doubling(first, next_from, count=30):
    lines = [f"  p0: {first}"] + [f"  p{i}: {next_from(i)}" for i in range(1, count)]
    return "params:\n" + "\n".join(lines) + f"\nname: ${{p{count - 1}}}\n" + ONE_STAGE


ONE_STAGE = "stages: {s: {filter: ingest.sample}}\n"
LIMITS = {
    "at most 1 MiB": "#" * 2**20 + "\n" + MOVIES,
    "values nest more than 32": "params: " + "[" * 100_000,
    "pipeline expands to more": doubling("&p0 x", lambda i: f"&p{i} [*p{i - 1}, *p{i - 1}]"),
    "params expand to more": doubling("x", lambda i: f"${{p{i - 1}}}" * 2),
    "params nest more than 32": doubling("x", lambda i: f"${{p{i - 1}}}", count=40),
    "at most 4096 keys": "params:\n" + "".join(f"  p{i}: 1\n" for i in range(5000)),
    "at most 256 stages": "stages:\n" + "".join(f"  s{i}: {{filter: x}}\n" for i in range(257)),
}


@pytest.mark.parametrize("limit", LIMITS)
def test_limits(desk, limit):
    desk.write("p.yaml", LIMITS[limit])
    assert limit in desk.refusal()


def test_a_log_in_place_of_a_pipeline_points_to_init(sluice):
    sluice.write("ratings.csv", "user,item\n" * 200_000)
    assert "'sluice init'" in sluice("run", "ratings.csv", status=2).stderr


def test_any_text_survives_printing_and_reading_back(desk):
    pieces = ["${data}", "$", "$${", "null", "~", "007", "yes", ": ", " #", "'", '"', "\\", "\n"]
    pieces += ["[", "{", ",", "*", "&", "!", "-", " ", "é", "한", "😀", "\t", "%", "1:30", "="]
    chance = random.Random(1)
    texts = pieces + ["".join(chance.choices(pieces, k=3)) for _ in range(200)]
    sets = [f"ratings.columns.c{i}={text}" for i, text in enumerate(texts)]
    printed = desk.check(*sets).stdout
    columns = yaml.safe_load(printed)["stages"]["ratings"]["columns"]
    assert [columns[f"c{i}"].replace("$${", "${") for i in range(len(texts))] == texts
    desk.write("printed.yaml", printed)
    assert desk.check(file="printed.yaml").stdout == printed
