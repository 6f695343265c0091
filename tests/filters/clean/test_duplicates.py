import random
import statistics
from collections import defaultdict

import pytest


def test_by_default_the_latest_row_wins_and_counts_add_up(alone):
    rows = [
        {"user": "u", "item": "a", "rating": 5, "count": 2, "time": "2020-03-01"},
        {"user": "v", "item": "a", "rating": 3, "count": 1, "time": "2020-01-01"},
        {"user": "u", "item": "a", "rating": 1, "count": 4, "time": "2020-02-01"},
    ]
    result = alone("clean.duplicates", {"rows": rows})
    assert result["rows"] == [
        {"user": "u", "item": "a", "rating": 5, "count": 6, "time": "2020-03-01T00:00:00Z"},
        {"user": "v", "item": "a", "rating": 3, "count": 1, "time": "2020-01-01T00:00:00Z"},
    ]
    assert "merged 1 row" in result.notes
    earliest = alone("clean.duplicates", {"rows": rows}, merge={"rating": "first"})
    assert earliest["rows"][0]["rating"] == 1


def test_every_rule_matches_a_reference(alone):
    rules = {
        "first": lambda values: values[0],
        "last": lambda values: values[-1],
        "sum": sum,
        "mean": statistics.mean,
        "min": min,
        "max": max,
        "mode": statistics.mode,
    }
    draw = random.Random(1)
    rows = [
        (draw.choice("abcdefg"), draw.randrange(12), draw.choice([-3, 2, 10, ""]))
        for _ in range(300)
    ]
    groups = defaultdict(list)
    for letter, number, value in rows:
        groups[letter, number] += [] if value == "" else [value]
    text = "".join(f"{a},{b}" + f",{value}" * len(rules) + "\n" for a, b, value in rows)
    source = {"text": f"a,b,{','.join(rules)}\n{text}", "as": "table", "types": {"b": "integer"}}
    merge = {name: name for name in rules}
    merged = alone("clean.duplicates", {"rows": source}, by=["a", "b"], merge=merge)["rows"]
    assert [(row["a"], row["b"]) for row in merged] == list(groups)
    for row, values in zip(merged, groups.values(), strict=True):
        for name, rule in rules.items():
            if values:
                assert float(row[name]) == pytest.approx(rule(values))
            else:
                assert row[name] is None


def test_mode_gives_each_id_its_usual_name_and_keyless_rows_stay(alone):
    rows = "code,name\n1,\n1,\n1,\n1,damaged\n1,Mug\n1,Mug\n,x\n,y\n"
    result = alone("clean.duplicates", {"rows": rows}, by="code", merge={"name": "mode"})
    assert [row["name"] for row in result["rows"]] == ["Mug", "x", "y"]
    assert "kept 2 rows unmerged" in result.notes


@pytest.mark.parametrize(
    ("merge", "message"),
    [
        ({"time": "meen"}, "did you mean 'mean'"),
        ({"item": "first"}, "part of the key"),
        ({"tme": "min"}, "did you mean 'time'"),
        ({"time": "sum"}, "times have no sum"),
    ],
)
def test_refusals(alone, merge, message):
    rows = [{"user": "u", "item": "a", "time": "2020-01-01"}]
    assert message in alone("clean.duplicates", {"rows": rows}, merge=merge, refused=True).notes


def test_columns_that_belong_together_come_from_one_row(alone):
    spots = ["1,", "1,", "1,", "1,5", "1,6", "1,7", "2,8", "3,8", "4,9", "4,9", "5,8"]
    rows = "item,north,east\n" + "".join(f"x,{spot}\n" for spot in spots) + "y,,\n"
    got = alone("clean.duplicates", {"rows": rows}, by="item", together=["north", "east"])
    assert [tuple(row.values()) for row in got["rows"]] == [("x", "4", "9"), ("y", None, None)]
    assert "passed over 4 rows without north or east" in got.notes
