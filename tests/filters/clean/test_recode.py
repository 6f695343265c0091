"""clean.recode."""

import pytest

ROWS = "trip,kind\na_a01,1\nb_b02,2.0\nx,9\n,3\n한글,1\n"


def recoded(alone, **options):
    source = {"text": ROWS, "as": "table", "types": {"kind": "integer"}}
    return alone("clean.recode", {"rows": source}, **options)


@pytest.mark.parametrize(
    ("pattern", "users"),
    [("^..(.+)", ["a01", "b02", None, None, None]), ("[0-9]+", ["01", "02", None, None, None])],
)
def test_a_pattern_cuts_a_new_column(alone, pattern, users):
    got = recoded(alone, column="trip", into="user", pattern=pattern)
    assert [row["user"] for row in got["rows"]] == users
    assert got["rows"][0]["trip"] == "a_a01"
    assert "kept 2 rows with a missing value, for their trip does not match" in got.notes


def test_labels_replace_values_in_place(alone):
    got = recoded(alone, column="kind", labels={1: "park", 2: "shop"})
    assert [row["kind"] for row in got["rows"]] == ["park", "shop", None, None, "park"]
    assert "kept 2 rows with a missing value, for their kind has no label" in got.notes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either `pattern` or `labels`"),
        ({"pattern": "("}, "not a regular expression"),
        ({"pattern": ".", "into": "kind"}, "already have a column 'kind'"),
    ],
)
def test_what_cannot_work_is_refused(alone, options, message):
    assert message in recoded(alone, column="trip", refused=True, **options).notes
