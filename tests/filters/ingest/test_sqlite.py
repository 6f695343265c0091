"""ingest.sqlite on tables and queries. tests/filters/serve/test_events.py has it on events."""

import sqlite3
from contextlib import closing

import pytest


@pytest.fixture
def shop(sluice):
    path = sluice.folder / "shop.db"
    with closing(sqlite3.connect(path)) as link:
        link.executescript("""
            CREATE TABLE "my ""orders" (user, item, count, time, price);
            INSERT INTO "my ""orders" VALUES (7, '007', 0.1 + 0.2, '2024-01-31 10:00:00', '3'),
                                             ('é', 'b', NULL, 86400, 4.5);
            CREATE VIEW orders AS SELECT * FROM "my ""orders";
        """)
    return path


def test_a_table_takes_its_roles_by_name(alone, shop):
    read = alone("ingest.sqlite", {}, path=shop, table='my "orders', types={"price": "number"})
    assert [list(row.values()) for row in read["rows"]] == [
        ["7", "007", 0.1 + 0.2, "2024-01-31T10:00:00Z", 3],
        ["é", "b", None, "1970-01-02T00:00:00Z", 4.5],
    ]


def test_a_query_follows_the_log_in_its_columns(alone, shop):
    query = """WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 32768)
               SELECT i AS item, 'u' AS user, 0 AS unwanted FROM n; -- two whole batches"""
    log = [{"user": "a", "item": "x", "rating": 5}]
    rows = alone("ingest.sqlite", {"log": log}, path=shop, query=query)["rows"]
    assert rows == log + [{"user": "u", "item": str(i + 1), "rating": None} for i in range(32768)]


def test_a_query_shares_a_port_with_a_file(sluice, shop):
    sluice.run(
        {
            "log": {"filter": "ingest.table", "path": sluice.write("log.csv", "user,item\na,x\n")},
            "more": {
                "filter": "ingest.sqlite",
                "path": shop,
                "query": "SELECT item, user FROM orders",
            },
            "save": {"filter": "write.table", "from": ["log", "more"], "path": "rows.csv"},
        }
    )
    assert [row["user"] for row in sluice.rows("rows.csv")] == ["a", "7", "é"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "without `table` or `query`, it must hold events"),
        ({"table": "missing"}, "no such table: missing"),
        ({"table": "orders", "query": "SELECT 1"}, "not both"),
        ({"query": 'DELETE FROM "my ""orders" RETURNING user'}, "only reads"),
        ({"query": "SELECT 1; SELECT 2"}, "one statement"),
        ({"query": "VACUUM INTO 'copy.db'"}, "only reads"),
        ({"query": "-- nothing"}, "one statement"),
        ({"query": "SELECT 1 AS a, 2 AS a"}, "two columns are named 'a'"),
        ({"query": "SELECT item AS rating FROM orders"}, "row 2: column 'rating' holds 'b'"),
        ({"query": "SELECT 1700000000000 AS time"}, "which is no time"),
        ({"query": "SELECT x'ff' AS user"}, "blob"),
        ({"query": "SELECT CAST(x'ff' AS TEXT) AS user"}, "UTF-8"),
        ({"table": "orders", "types": {"prise": "number"}}, "did you mean 'price'"),
    ],
)
def test_faults_are_refused_and_change_nothing(alone, shop, options, words):
    before = shop.read_bytes()
    assert words in alone("ingest.sqlite", {}, path=shop, refused=True, **options).notes
    assert shop.read_bytes() == before
    assert not (shop.parent / "copy.db").exists()
