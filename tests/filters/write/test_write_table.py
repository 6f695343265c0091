import csv
import json

import pytest

PLAIN = [
    "007",
    "a,b",
    'say "hi"',
    "two\nlines",
    " pad ",
    "tab\there",
    "한글\\",
    "-1",
    "@me",
    "x" * 70_000,
]
FORMULAS = ["=1+1", "+cmd|x", "-sum(1)", "@a!b", '=a,"b"']


@pytest.fixture
def write(sluice):
    def run(rows, path, types=None, status=0, **options):
        source = sluice.write("in.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
        stages = {
            "read": {"filter": "ingest.table", "path": source, "as": "table", "types": types},
            "save": {"filter": "write.table", "from": "read", "path": path, **options},
        }
        return sluice.run(stages, status=status)

    return run


@pytest.mark.parametrize(("path", "separator"), [("a.csv", ","), ("a.TSV", "\t")])
def test_text_is_unchanged_except_for_formulas(sluice, write, path, separator):
    write([{"=id": word, "n": "1"} for word in PLAIN + FORMULAS], path)
    with (sluice.out / path).open(newline="", encoding="utf-8") as file:
        cells = [row[0] for row in csv.reader(file, delimiter=separator)]
    assert cells == ["'=id", *PLAIN, *("'" + word for word in FORMULAS)]


def test_json_lines_are_exact(sluice, write):
    rows = [{'"id"': word} for word in [*PLAIN, *FORMULAS, "\x01\x1f" * 40]]
    write(rows, "a.txt", format="jsonl")
    assert [json.loads(line) for line in (sluice.out / "a.txt").read_bytes().splitlines()] == rows


def test_typed_and_missing_cells(write):
    rows = [{"x": 0.1, "n": 2**62 + 1, "t": "2001-02-03 04:05:06", "s": "a"}, {"s": "b"}]
    types = {"x": "number", "n": "integer", "t": "time"}
    assert write(rows, "-", types).stdout.startswith(
        "x,n,t,s\n0.1,4611686018427387905,2001-02-03T04:05:06Z,a\n,,,b\n"
    )
    assert write(rows, "-", types, format="jsonl", columns=["t", "x"]).stdout.startswith(
        '{"t":"2001-02-03T04:05:06Z","x":0.1}\n{"t":null,"x":null}\n'
    )
    assert write(rows, "-", types, columns="x").stdout.startswith('x\n0.1\n""\n')


def test_rounds_share_one_header_and_gain_a_column(sluice):
    sluice.run(
        {
            "log": {"filter": "ingest.sample", "users": 5, "items": 20, "rows": 50},
            "split": {"filter": "clean.split", "from": "log", "by": "folds", "folds": 2},
            "save": {
                "filter": "write.table",
                "from": "split.test",
                "path": "a.csv",
                "columns": "item",
            },
        }
    )
    rows = sluice.rows("a.csv")
    assert list(rows[0]) == ["round", "item"]
    assert [row["round"] for row in rows] == ["1"] * 25 + ["2"] * 25


@pytest.mark.parametrize(
    ("path", "columns", "message"),
    [
        ("a.csv", ["nam"], "did you mean 'name'"),
        ("a.csv", ["name", "name"], "lists 'name' twice"),
        ("a.csv.gz", None, "would hold plain text"),
    ],
)
def test_refusals(write, path, columns, message):
    assert message in write([{"name": "a"}], path, columns=columns, status=2).stderr
