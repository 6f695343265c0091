"""ingest.table on files of many chunks, and on real ones."""

import csv
import gzip
import io
import json
import random
from functools import partial

import pytest
from ingesting import Reading

FILLER_ROWS = 30_000
LONG_ID = "u" * 20


@pytest.fixture
def ingest(sluice):
    return partial(Reading, sluice)


@pytest.mark.parametrize(("separator", "line_end"), [(",", "\r\n"), (";", "\n"), ("\t", "\r")])
def test_awkward_cells_come_back_as_python_wrote_them(ingest, separator, line_end):
    draws = random.Random(separator)
    pieces = ["a", "bb", "é", '"', '""', ",", ";", "\t", "\n", "\r\n", " ", "x" * 20]
    rows = [
        {name: "".join(draws.choices(pieces, k=draws.randint(1, 6))) for name in ("user", "item")}
        for _ in range(FILLER_ROWS)
    ]
    text = io.StringIO(newline="")
    writer = csv.DictWriter(
        text, ["user", "item"], delimiter=separator, lineterminator=line_end, quoting=csv.QUOTE_ALL
    )
    writer.writeheader()
    writer.writerows(rows)
    assert ingest(text.getvalue(), threads=4).rows == rows


def test_a_quote_inside_a_cell_is_plain_text(ingest):
    rows = ingest("user,item\n" + f'{LONG_ID},7" single\n' * FILLER_ROWS).rows
    assert rows == [{"user": LONG_ID, "item": '7" single'}] * FILLER_ROWS


@pytest.mark.parametrize("piped", [False, True])
def test_the_last_row_can_settle_dates_and_decimals(ingest, piped):
    text = "user;item;qty;date\n" + f"{LONG_ID};x;1.234;01/02/2024\n" * FILLER_ROWS
    rows = ingest(gzip.compress(f"{text}a;x;0,5;01/13/2024\n".encode(), 0), piped=piped).rows
    assert len(rows) == FILLER_ROWS + 1
    assert (rows[0]["count"], rows[0]["time"]) == (1234, "2024-01-02T00:00:00Z")


def test_the_first_fault_is_reported_with_its_line(ingest):
    filler = f'"{LONG_ID}\r\n",x,1\r\n' * FILLER_ROWS
    text = f"user,item,rating\r\n{filler}a,b,first\r\n{filler}a,b\r\n"
    assert f":{2 * FILLER_ROWS + 2}: 'first'" in ingest(text, threads=4).refusal


def test_characters_may_straddle_buffers(ingest):
    text = "user,item\n" + "가나다라마,방각하\n" * FILLER_ROWS
    rows = ingest(text.encode("CP949"), encoding="CP949").rows
    assert rows == [{"user": "가나다라마", "item": "방각하"}] * FILLER_ROWS


def test_a_spreadsheets_totals_are_no_user(ingest):
    log = "user,item,count\n" + "a,1,2\n" * FILLER_ROWS
    read = ingest(log + "Grand Total:,3,1234\n,,\n")
    assert {row["user"] for row in read.rows} == {"a"}
    assert "dropped 1 row of totals" in read.notes
    for ending in ("Total,hat,3\n", "total,1,3\ntotal,2,3\n", "Total,1,3\nb,1,1\n"):
        assert len(ingest("user,item,count\na,1,2\n" + ending).rows) == 1 + ending.count("\n")


def test_wide_json_lines_are_read_a_few_at_a_time(ingest):
    first = json.dumps({"user": "a", "item": "b"} | dict.fromkeys(range(4000)))
    lines = [first, *(f'{{"user": "{at}", "item": "b"}}' for at in range(600))]
    assert [row["user"] for row in ingest("\r\n".join(lines)).rows] == ["a", *map(str, range(600))]
    assert ":602: " in ingest("\r\n".join([*lines, '{"user": "c", "item": "b"'])).refusal


def test_limits(ingest):
    longest = "x" * 2**20
    assert ingest(f"user,item\na,{longest}\n").rows == [{"user": "a", "item": longest}]
    assert ":2: a cell in 'item' is longer" in ingest(f"user,item\na,{longest}x\n").refusal
    assert ":3: the row is longer" in ingest(f'user,item\na,b\nc,"{longest * 17}').refusal
    assert "limit is 4096" in ingest("user,item" + ",c" * 4095 + "\n1,2\n").refusal


@pytest.mark.parametrize(
    ("name", "count", "columns"),
    [
        ("gowalla/test.txt", 217_242, "user item"),
        ("douban/music.ratings.dat", 69_709, "user item rating"),
        ("uci-restaurant/rating_final.csv", 1_161, "user item rating"),
        ("ml-latest-small/ratings.csv", 100_836, "user item rating time"),
    ],
)
def test_real_files_need_no_options(ingest, data, name, count, columns):
    rows = ingest((data / name).read_bytes()).rows
    assert (len(rows), list(rows[0])) == (count, columns.split())
