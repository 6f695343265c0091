"""graph.bipartite, on logs small enough to work by hand."""

import pytest

LOG = [
    {"user": "a", "item": "x", "rating": 1, "time": "2024-01-01"},
    {"user": "b", "item": "x", "rating": 1, "time": "2024-01-11"},
    {"user": "a", "item": "x", "rating": 6, "time": "2024-01-21"},
    {"user": "a", "item": "y", "rating": 3, "time": "2024-01-31"},
    {"user": "c", "item": "z", "rating": 7, "time": ""},
]


def edges(alone, rows=LOG, **options):
    return alone("graph.bipartite", {"rows": rows}, ["graph"], **options)


def test_each_pair_is_one_edge_with_the_degrees_of_its_ends(alone):
    got = edges(alone)
    assert [tuple(row.values()) for row in got["graph"]] == [
        ("a", "x", 1, 2, 2),
        ("a", "y", 1, 2, 1),
        ("b", "x", 1, 1, 2),
        ("c", "z", 1, 1, 1),
    ]
    assert "joined 3 users and 3 items by 4 edges" in got.notes
    assert "merged 1 row" in got.notes


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"feedback": "count"}, {"ax": 3, "ay": 2, "bx": 1, "cz": 3}),
        ({"feedback": "rows"}, {"ax": pytest.approx(1.5849625), "ay": 1, "bx": 1, "cz": 1}),
        ({"feedback": "rating", "relevant_from": 4}, {"ax": 1, "cz": 1}),
        ({"feedback": "rating", "relevant_from": 9}, {}),
        ({"feedback": "count", "half_life": 10}, {"ax": 1.5, "ay": 2, "bx": 0.25, "cz": 0.375}),
    ],
)
def test_weights(alone, options, expected):
    got = edges(alone, **options)["graph"]
    assert {row["user"] + row["item"]: row["weight"] for row in got} == expected


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"half_life": 1}, "needs a time column"),
        ({"feedback": "rating"}, "needs a rating column"),
        ({"relevant_from": 3}, "set feedback: rating"),
    ],
)
def test_refusals(alone, options, cause):
    assert cause in edges(alone, [{"user": "a", "item": "x"}], refused=True, **options).notes
