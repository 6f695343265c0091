import pytest

ROWS = """id,Unit Price,Invoice,when,logged in,big
1,4,C536,2011-11-30,yes,9007199254740993
2,4.0,536,2011-12-01,no,9007199254740992
3,10,"a,b",2011-12-02 08:00,yes,1
4,,,,,
"""
TYPES = {"Unit Price": "number", "when": "time", "big": "integer"}


def ids(result):
    return "".join(row["id"] for row in result["rows"])


@pytest.mark.parametrize("types", [{}, TYPES], ids=["text", "typed"])
@pytest.mark.parametrize(
    ("condition", "kept"),
    [
        ("Unit Price = 4", "12"),
        ("Unit Price!=4", "3"),
        ("Unit Price > 4", "3"),
        ("Unit Price <= 4", "12"),
        ("Unit Price in 10, 5", "3"),
        ("Unit Price starts_with 1", "3"),
        ("Unit Price is missing", "4"),
        ("when < 2011-12-01", "1"),
        ("when >= 1322697600", "23"),
        ("big > 9007199254740992", "1"),
    ],
)
def test_conditions_mean_the_same_for_text_and_typed_columns(alone, types, condition, kept):
    rows = {"text": ROWS, "as": "table", "types": types}
    assert ids(alone("clean.keep", {"rows": rows}, where=condition)) == kept


@pytest.mark.parametrize(
    ("condition", "kept"),
    [
        ("Invoice starts_with C", "1"),
        ("Invoice not starts_with C", "23"),
        ("Invoice ends_with 36", "12"),
        ("Invoice contains ,", "3"),
        ('Invoice in C536, "a,b"', "13"),
        ("Invoice not in C536, 536", "3"),
        ("Invoice matches ^[0-9]{3}$", "2"),
        ("Invoice is not missing", "123"),
        ('Unit Price = "4.0"', "2"),
        ("'logged in' = yes", "13"),
    ],
)
def test_conditions_on_text(alone, condition, kept):
    assert ids(alone("clean.keep", {"rows": ROWS}, where=condition)) == kept


def test_ids_are_compared_as_written(alone):
    rows = [{"user": "u", "item": "007"}, {"user": "u", "item": "7"}]
    assert alone("clean.keep", {"rows": rows}, where="item = 7")["rows"] == rows[1:]


@pytest.mark.parametrize(
    ("name", "match", "kept", "note"),
    [
        ("clean.keep", None, "1", "dropped 2 rows failing `Unit Price = 4`"),
        ("clean.keep", "any", "123", "dropped 1 row failing `Unit Price = 4` and `id in 1, 3`"),
        ("clean.drop", None, "4", "dropped 1 row where `id in 1, 3`"),
        ("clean.drop", "all", "234", "dropped 1 row where `Unit Price = 4` and `id in 1, 3`"),
    ],
)
def test_several_conditions(alone, name, match, kept, note):
    result = alone(name, {"rows": ROWS}, where=["Unit Price = 4", "id in 1, 3"], match=match)
    assert ids(result) == kept
    assert note in result.notes


def test_an_earlier_condition_guards_a_later_one(alone):
    where = ["Invoice matches ^[0-9]+$", "Invoice > 500"]
    assert ids(alone("clean.keep", {"rows": ROWS}, where=where)) == "2"


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("", "expected a column"),
        ("id", "expected a column"),
        ("id >=", "a value is missing"),
        ("id => 4", "the comparisons are"),
        ("id > four", "neither a number nor a date"),
        ("id in [1, 2]", "without brackets"),
        ("id matches (", "not a regular expression"),
        ("id is missing today", "unexpected 'today'"),
        ("id = 1 and big = 2", "a condition of its own"),
        ("Invoise = 1", "did you mean 'Invoice'"),
        ("Invoice > 5", "holds 'C536', which is not a number"),
    ],
)
def test_refusals(alone, condition, message):
    assert message in alone("clean.keep", {"rows": ROWS}, where=[condition], refused=True).notes


@pytest.mark.parametrize(
    ("name", "where", "match", "left"),
    [
        ("keep", ["price > 0", "n > 1"], "all", "2"),
        ("keep", ["price > 0", "n > 1"], "any", "2"),
        ("keep", ["price > 0"], "any", "12"),
        ("drop", ["price > 0"], "all", "12"),
        ("drop", ["price > 0", "n > 1"], "all", "1"),
    ],
)
def test_a_condition_on_an_absent_optional_column_is_left_out(alone, name, where, match, left):
    options = {"where": where, "match": match, "optional": ["price", "n"]}
    got = alone(f"clean.{name}", {"rows": "n\n1\n2\n"}, **options)
    assert "".join(row["n"] for row in got["rows"]) == left
    assert "left out `price > 0`" in got.notes
