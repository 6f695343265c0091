"""clean.split by users, with a list of test users or another log to draw among."""

import gzip

import pytest

ROWS = [{"user": who, "item": what} for who in ["007", "7", "a b", "é", *"cdefgh"] for what in "xy"]
OUTPUTS = ("train", "test", "validation")


def users(rows):
    return {row["user"] for row in rows}


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("007\na b\né", {}),
        ('\ufeff007 \r\n\r\n"a b"\r\né\r\n007\r\nuser\r\n', {}),
        (gzip.compress("007\ra b\ré\r".encode()), {}),
        ("007\na b\né\n".encode("cp1252"), {"encoding": "CP1252"}),
    ],
)
def test_the_listed_users_are_the_test_users(sluice, alone, content, options):
    listing = {"by": "users", "test_users": sluice.write("cold", content), "validation": 0.5}
    among = [{"user": who, "item": "z"} for who in ["007", "stranger", *"cdef"]]
    got = alone("clean.split", {"rows": ROWS, "among": among}, OUTPUTS, **listing, **options)
    assert got["test"] == [row for row in ROWS if row["user"] in ("007", "a b", "é")]
    assert len(got["validation"]) == 4
    assert users(got["validation"]) < set("cdef")
    assert users(got["train"]) == users(ROWS) - users(got["test"]) - users(got["validation"])


@pytest.mark.parametrize(
    ("content", "by", "cause"),
    [
        ("\n", "users", "lists no user"),
        ("7,c,d\n", "users", "such as '7,c,d', has any rows"),
        ("\n".join(sorted(users(ROWS))), "users", "lists every user"),
        (b"7\n\xff\n", "users", "cold:2"),
        ("7\n", "random", "`test_users` needs `by: users`"),
    ],
)
def test_a_list_that_cannot_work_is_refused(sluice, alone, content, by, cause):
    listing = {"by": by, "test_users": sluice.write("cold", content)}
    assert cause in alone("clean.split", {"rows": ROWS}, OUTPUTS[:2], refused=True, **listing).notes


def test_without_shared_users_any_may_be_drawn(alone):
    inputs = {"rows": ROWS, "among": [{"user": "stranger", "item": "z"}]}
    got = alone("clean.split", inputs, ("test",), by="users")
    assert len(users(got["test"])) == 2
    assert "too few to draw from" in got.notes
