import random
from collections import Counter

import pytest


@pytest.mark.parametrize(("per_user", "per_item"), [(1, 1), (3, 3), (2, 5), (5, 1)])
def test_matches_repeated_filtering(alone, per_user, per_item):
    draw = random.Random(3)
    rows = [
        {"user": f"u{draw.randrange(150)}", "item": f"i{draw.randrange(130)}"} for _ in range(600)
    ]
    expected, before = rows, None
    while expected != before:
        before = expected
        users, items = (Counter(row[side] for row in before) for side in ("user", "item"))
        expected = [
            r for r in before if users[r["user"]] >= per_user and items[r["item"]] >= per_item
        ]
    result = alone("clean.min_count", {"rows": rows}, per_user=per_user, per_item=per_item)
    assert result["rows"] == expected


def test_a_long_chain_unravels_and_leaving_nothing_is_refused(alone):
    rows = [{"user": f"u{n // 2}", "item": f"i{(n + 1) // 2}"} for n in range(50_000)]
    result = alone("clean.min_count", {"rows": rows}, per_user=2, per_item=2, refused=True)
    assert "no rows are left" in result.notes
