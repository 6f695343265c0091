"""clean.grades and clean.requests."""

import json

import pytest


def written(sluice, stages, *outputs, words=()):
    writers = {
        f"write_{at}": {"filter": "write.table", "from": output, "path": f"{at}.csv"}
        for at, output in enumerate(outputs)
    }
    sluice.run(stages | writers, *words)
    return [sluice.rows(f"{at}.csv") for at in range(len(outputs))]


def test_an_item_gets_the_mean_grade_of_its_sets(sluice):
    sets = [
        ("a", "x", 1, "coat hat shoe"),
        ("a", "z", 7, "coat cap boot"),
        ("a", "y", 2, "coat hat boot"),
        ("a", "unplaced", "", "coat scarf"),
        ("alone", "x", 1, "coat"),
        ("tied", "x", 1, "hat"),
        ("tied", "y", 1, "cap"),
    ]
    lines = [f"{u},{s},{place},{item}\n" for u, s, place, items in sets for item in items.split()]
    path = sluice.write("sets.csv", "user,set,place,item\n" + "".join(lines))
    stages = {
        "sets": {"filter": "ingest.table", "path": path, "keep": ["set", "place"]},
        "graded": {"filter": "clean.grades", "from": "sets"},
    }
    (rows,) = written(sluice, stages, "graded")
    expected = {"coat": 0.5, "hat": 0.75, "shoe": 1, "cap": 0, "boot": 0.25}
    assert [(row["user"], row["item"], float(row["rating"])) for row in rows] == [
        *(("a", *each) for each in expected.items()),
        ("tied", "hat", 0.5),
        ("tied", "cap", 0.5),
    ]


PHRASES = {"coat": ["따뜻한", "Long", "100% wool"], "hat": ["red", "{}"], "plain": []}


def generating(sluice, order=1, **options):
    lines = [json.dumps({"item": item, "text": "\n".join(own)}) for item, own in PHRASES.items()]
    path = sluice.write("items.jsonl", "\n".join(lines[::order]) + "\n")
    return {
        "items": {"filter": "ingest.table", "path": path, "as": "items"},
        "made": {"filter": "clean.requests", "from": "items", **options},
    }


def test_requests_quote_their_item_and_follow_the_seed(sluice):
    def made(order, seed):
        stages = generating(sluice, order, count=20, templates=["want|{}|{}", "need|{}"])
        return written(sluice, stages, "made", "made.requests", words=("--seed", seed))

    rows, requests = made(1, 0)
    assert sorted(row["item"] for row in rows) == ["coat"] * 10 + ["hat"] * 10
    assert {request["text"].split("|")[0] for request in requests} == {"want", "need"}
    for row, request in zip(rows, requests, strict=True):
        form, *quoted = request["text"].split("|")
        assert row["user"] == request["user"]
        assert len(set(quoted) & set(PHRASES[row["item"]])) == (2 if form == "want" else 1)
    assert made(-1, 0) == [rows, requests] != made(1, 1)


@pytest.mark.parametrize(
    ("options", "cause"), [({"templates": "hello"}, "has no {}"), ({"columns": "txt"}, "'txt'")]
)
def test_requests_that_cannot_be_made_are_refused(sluice, options, cause):
    assert cause in sluice.run(generating(sluice, **options), status=2).stderr
