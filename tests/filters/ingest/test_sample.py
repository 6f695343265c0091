from collections import Counter

import pytest


def pairs(rows):
    return {(row["user"], row["item"]) for row in rows}


@pytest.mark.parametrize(
    ("users", "items", "rows"),
    [(1, 1, 1), (7, 9, 63), (50, 3, 50), (3, 500, 500), (40, 30, 1100), (300, 700, 66_000)],
)
def test_sizes_are_exact_and_pairs_distinct(alone, users, items, rows):
    result = alone("ingest.sample", {}, ["rows", "items"], users=users, items=items, rows=rows)
    log = result["rows"]
    assert len(log) == len(pairs(log)) == rows
    assert len({row["user"] for row in log}) == users
    assert {row["item"] for row in log} == {row["item"] for row in result["items"]}
    assert len({row["name"] for row in result["items"]}) == items
    assert "generated data" in result.notes


def test_the_default_log_is_long_tailed(alone):
    log = alone("ingest.sample", {})["rows"]
    for side in ("user", "item"):
        counts = sorted(Counter(row[side] for row in log).values(), reverse=True)
        assert sum(counts[: len(counts) // 5]) > 0.45 * len(log)
    assert {row["rating"] for row in log} == {1, 2, 3, 4, 5}
    assert {row["time"][:4] for row in log} == {"2023", "2024"}


def test_the_seed_decides_the_rows(alone):
    first, again, other = (alone("ingest.sample", {}, rows=500, seed=s)["rows"] for s in (1, 1, 2))
    assert first == again != other


def test_repeats_take_their_share(alone):
    log = alone("ingest.sample", {}, rows=10_000, repeats=0.3)["rows"]
    assert 1 - len(pairs(log)) / len(log) == pytest.approx(0.3, abs=0.03)


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ({"users": 10, "rows": 5}, "cannot hold"),
        ({"users": 2, "items": 2, "rows": 5}, "distinct pairs"),
    ],
)
def test_impossible_sizes_are_refused(alone, sizes, message):
    assert message in alone("ingest.sample", {}, refused=True, **sizes).notes


def test_a_shop_has_baskets_and_regular_customers(alone):
    shop = {"users": 20, "rows": 8000, "repeats": 0.6, "basket": 4, "regulars": True}
    log = alone("ingest.sample", {}, **shop)["rows"]
    assert len(log) / len({(row["user"], row["time"]) for row in log}) == pytest.approx(4, rel=0.1)
    for month in ("2023-01", "2024-12"):
        assert len({row["user"] for row in log if row["time"].startswith(month)}) > 12
