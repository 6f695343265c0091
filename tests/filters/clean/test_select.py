import pytest

ROWS = "a,b,stars\nx,y,4.5\n"


def test_columns_are_chosen_ordered_and_renamed(alone):
    result = alone("clean.select", {"rows": ROWS}, columns=["b", "a"], rename={"a": "b", "b": "a"})
    assert [list(row.items()) for row in result["rows"]] == [[("a", "y"), ("b", "x")]]


def test_a_column_renamed_to_rating_becomes_numbers(alone):
    result = alone("clean.select", {"rows": ROWS}, drop="b", rename={"stars": "rating"})
    assert result["rows"] == [{"a": "x", "rating": 4.5}]


def test_an_optional_column_is_kept_if_it_is_there(alone):
    result = alone("clean.select", {"rows": ROWS}, columns=["c", "b", "a"], optional=["b", "c"])
    assert result["rows"] == [{"b": "y", "a": "x"}]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": "a", "drop": "b"}, "not both"),
        ({"columns": "a", "optional": "b"}, "not among `columns`"),
        ({"drop": "starz"}, "did you mean 'stars'"),
        ({"rename": {"starz": "c"}}, "did you mean 'stars'"),
        ({"drop": ["a", "b", "stars"]}, "every column is dropped"),
        ({"rename": {"a": "b"}}, "two columns would be named 'b'"),
        ({"columns": "c", "rename": {"a": "c"}}, "renamed but not kept"),
        ({"rename": {"a": "count"}}, "'x', which is not a number"),
    ],
)
def test_refusals(alone, options, message):
    assert message in alone("clean.select", {"rows": ROWS}, refused=True, **options).notes
