"""ingest.table on small files: formats, columns, values and refusals."""

import gzip
import json
from functools import partial

import pytest
from ingesting import Reading

CLEAN = (
    "userId,movieId,rating,timestamp\n007,10,4.5,978300761\n7,11,3,978300760\n7,NA,0,978300759\n"
)
BODY = CLEAN.split("\n", 1)[1]
ROWS = [
    {"user": "007", "item": "10", "rating": 4.5, "time": "2000-12-31T22:12:41Z"},
    {"user": "7", "item": "11", "rating": 3, "time": "2000-12-31T22:12:40Z"},
    {"user": "7", "item": "NA", "rating": 0, "time": "2000-12-31T22:12:39Z"},
]


@pytest.fixture
def ingest(sluice):
    return partial(Reading, sluice)


def each_cell(change, separator=","):
    return "".join(separator.join(map(change, line.split(","))) + "\n" for line in CLEAN.split())


def zstd(text):
    """One frame of one stored block, for up to 255 bytes."""
    data = text.encode()
    block = (len(data) << 3 | 1).to_bytes(3, "little")
    return b"\x28\xb5\x2f\xfd\x20" + bytes([len(data)]) + block + data


SAVED_AS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": each_cell("{:>12}".format, ""),
    "decimal comma": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal comma": CLEAN.replace("4.5", '"4,5"'),
    "byte order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN[:-1],
    "empty rows": "\n" + CLEAN.replace("\n", "\n  \n,,,\n"),
    "title": "Ratings by user,,,\n,,,\nDate,2024-01-01,,\n" + CLEAN,
    "comments": "# Exported: today\n# Source: a, b\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "spaces": CLEAN.replace(",", " , "),
    "quoted": each_cell('"{}"'.format, ", "),
    "units and totals": CLEAN.replace("\n", "\n,,stars,s\n", 1) + "Total,,7.5,\n",
    "header twice": CLEAN.replace("7,11", "\ufeffuserId,movieId,rating,timestamp\n7,11"),
    "other names": "Customer ID,STOCKCODE,Stars,invoice_date\n" + BODY,
    "a scale in the name": "user,item,My Rating (0-5),Date Rated\n" + BODY,
    "recbole": "user_id:token,item_id:token,rating:float,timestamp:float\n" + BODY,
    "no header": BODY,
    "no header, colons": BODY.replace(",", "::"),
    "no header, spaces": BODY.replace(",", " "),
    "no header, semicolons": BODY.replace(",", ";").replace(".", ","),
    "gzip members": gzip.compress(CLEAN[:40].encode()) + gzip.compress(CLEAN[40:].encode()),
    "zstd frames": zstd(CLEAN[:40]) + zstd(CLEAN[40:]),
    "json lines": "\n".join(json.dumps(row) for row in ROWS),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_same_rows(ingest, form):
    assert ingest(SAVED_AS[form]).rows == ROWS


def test_it_says_how_it_read_the_file(ingest):
    notes = ingest("Title\nsku;Buyer;qty;date\na;b;1,5;13.01.2024\n").notes
    for phrase in ["semicolon", "decimal comma", "day-first", "user from 'Buyer'", "1 line above"]:
        assert phrase in notes


@pytest.mark.parametrize(
    ("names", "cells", "ratings"),
    [
        ("clicked", "0 1", [0, 1]),
        ("is_recommended", "true FALSE", [1, 0]),
        ("rating", "No Yes", [0, 1]),
        ("label", "EMI Decca", [None, None]),
        ("liked,plays", "no,3 yes,1", [None, None]),
        ("liked,stars", "no,3 yes,5", [3, 5]),
    ],
)
def test_a_yes_or_no_is_the_rating_where_there_is_no_other_value(ingest, names, cells, ratings):
    text = f"user,item,{names}\n" + "".join(f"a,b,{each}\n" for each in cells.split())
    assert [row.get("rating") for row in ingest(text).rows] == ratings


def test_a_no_among_numbers_is_not_a_rating_of_0(ingest):
    assert "'no' in 'rating'" in ingest("user,item,rating\na,b,4\na,c,no\n").refusal


def test_it_points_to_unused_columns_that_could_fill_a_missing_role(ingest):
    text = "user,item,Note,Land,Datum\na,b,4,DE,13.01.2024\n"
    assert "left out 'Note', 'Datum';" in ingest(text).notes
    assert "left out 'Datum';" in ingest(text, columns={"rating": "Note"}).notes
    assert "left out" not in ingest(text, columns={"rating": "none", "time": "Datum"}).notes
    assert "Datum" not in ingest(text, drop=["Land == FR"]).notes


def test_encoding(ingest):
    text = "user,item\n똠,방각하\n"
    for encoding in ["CP949", "UTF-16"]:
        rows = ingest(text.encode(encoding), encoding=encoding).rows
        assert rows == [{"user": "똠", "item": "방각하"}]


def test_files_are_matched_by_column_name(ingest):
    rows = ingest("user,item,Shop\na,x,1\n", "shop;extra;sku;uid\n2;0;y;b\n", keep="all").rows
    assert rows == [
        {"user": "a", "item": "x", "Shop": "1"},
        {"user": "b", "item": "y", "Shop": "2"},
    ]
    assert "'rating', which the first file has" in ingest(CLEAN, "user,item\na,b\n").refusal


@pytest.mark.parametrize(
    ("text", "options", "pairs"),
    [
        ("0 1 2 3\n1 2\n2\n3 4 5\n", {}, "01 02 03 12 34 35"),
        ("0 1 2\n1\t3 4 \n", {"format": "adjacency"}, "01 02 13 14"),
        ("user,items\n0,1,2\n1,3\n", {"format": "adjacency"}, "01 02 13"),
        ("0 1 2\n1 3 4\n", {"format": "table"}, "01 13"),
        ("0 1\n1 3\n", {}, "01 13"),
        ("0,1,2\n0,3,4\n", {}, "01 03"),
        ("n1,n2\nn1,n3\n", {}, "n1n2 n1n3"),
        ("20240131,a\n", {}, "20240131a"),
        (",0,1\n0,a,x\n", {"header": True, "columns": {"user": "0", "item": "1"}}, "ax"),
        (",user,item\n0,a,x\n", {}, "ax"),
        ("Member_number,itemDescription\n1,tea\n", {}, "1tea"),
        ("u1,book\nu2,pen\n", {}, "u1book u2pen"),
        ("a,b\nc,d\n", {"header": False}, "ab cd"),
        ("a,b\nc,d\n", {"columns": {"user": "B", "item": 1}}, "dc"),
        ('user\titem\n"a\t5" b\n', {"quotes": False}, '"a5"_b'),
        ("user<>item\na<b<>c\n", {"separator": "<>"}, "a<bc"),
        ("item,item name,user\n1,pen,2\n", {}, "21"),
    ],
)
def test_pairs(ingest, text, options, pairs):
    rows = ingest(text, **options).rows
    assert " ".join((row["user"] + row["item"]).replace(" ", "_") for row in rows) == pairs


def test_rows_without_ids_and_returns_are_dropped_and_counted(ingest):
    text = "user,item,qty\na,x,2\n,x,1\n,,1\nb,?,1\nc,x,-1\nd,x,0\ne,x,n/a\n"
    result = ingest(text, missing=["?"])
    assert [(row["user"], row["count"]) for row in result.rows] == [("a", 2), ("e", None)]
    for phrase in ["2 rows without a user", "1 row without an item", "2 rows with a count"]:
        assert phrase in result.notes
    assert len(ingest(text, returns="keep").rows) == 5


def test_a_number_after_the_ids_is_a_rating_wherever_they_stand(ingest):
    rows = ingest("0,a,x,5\n", columns={"user": 2, "item": 3}).rows
    assert rows == [{"user": "a", "item": "x", "rating": 5}]


@pytest.mark.parametrize("ending", ["csv", "tsv", "jsonl"])
def test_odd_ids_come_back_from_a_written_table(sluice, ingest, ending):
    ids = [" a", "a ", "a", '"a', 'a"', '"a"', "\ta", "a\r\nb", "a,b", "a;b", "NA", "007", "12.0"]
    ids += ["12", "1e5", "#", "% a", "\u00a0a", "\ufeffa", " ", "'a", "-1", "\\N", "item"]
    rows = [{"user": one, "item": other} for one, other in zip(ids, ids[::-1], strict=True)]
    path = sluice.write("given.jsonl", "\n".join(map(json.dumps, rows)))
    save = {"filter": "write.table", "from": "read", "path": f"ids.{ending}"}
    sluice.run({"read": {"filter": "ingest.table", "path": path}, "save": save})
    assert ingest((sluice.out / save["path"]).read_bytes()).rows == rows


def test_further_columns(ingest):
    text = 'user,item,rating,Title,n,at\na,x,1," two\n""lines"" ",9007199254740993,\n'
    columns = {"name": "title", "rating": "none", "big": 5}
    result = ingest(text, columns=columns, keep=["at"], types={"big": "integer", "at": "time"})
    name = ' two\n"lines" '
    assert result.rows == [{"user": "a", "item": "x", "name": name, "big": 2**53 + 1, "at": None}]


def test_a_star_types_the_columns_that_are_not_named(ingest):
    header = ",".join(["id", "code", *(f"x{at}" for at in range(60))])
    text = f"{header}\n007,08{',1.50' * 60}\n"
    as_text = ingest(text, **{"as": "table"})
    assert as_text.rows[0]["x59"] == "1.50" and '{"*": number}' in as_text.notes
    typed = ingest(text, types={"*": "number", "code": "text"}, **{"as": "table"})
    assert typed.rows == [{"id": "007", "code": "08"} | {f"x{at}": 1.5 for at in range(60)}]
    assert '{"*": number}' not in typed.notes


def test_json_lines_read_alike_in_any_order_of_keys(ingest):
    """Keys in the first line's order take the quick path, and others the full parser."""
    values = '"" "a\\tb" 0 -0 -12 1234567890123456789 4.50 -0.0 0.0000001 1e3 1.5e1'
    values = ['"é x"', *values.split(), "true", "false", "null", "[1]"]
    ordered = [f'{{ "a" : "{at}",\t"b":{value} }} ' for at, value in enumerate(values)]
    turned = [f'{{"b": {value}, "a": "{at}"}}' for at, value in enumerate(values)]
    first = '{"a": "a", "gap": 1, "b": "b"}'
    rows = ingest("\n".join([first, *ordered, *turned]), **{"as": "table"}).rows[1:]
    assert rows[: len(values)] == rows[len(values) :] and rows[0]["b"] == "é x"


@pytest.mark.parametrize(
    "rest", ["01}", "1.}", "-}", "tru}", "1,}", "1} x", "1", '1, "b": 2}', '"\t"}', '"x}', "1 2}"]
)
def test_a_broken_json_line_is_refused_beyond_the_sample(ingest, rest):
    good = f'{{"a": "{"x" * 1000}", "b": 1}}\n' * 1200
    assert ":1201:" in ingest(f'{good}{{"a": "x", "b": {rest}\n', **{"as": "table"}).refusal


def test_other_meanings_keep_every_column_as_text(ingest):
    text = "id,title,rating\n1,Heat,04\n"
    assert ingest(text, **{"as": "items"}).rows == [{"item": "1", "name": "Heat", "rating": "04"}]
    assert ingest(text, **{"as": "table"}).rows == [{"id": "1", "title": "Heat", "rating": "04"}]
    assert ingest("u1\nu2\n", **{"as": "users"}).rows == [{"user": "u1"}, {"user": "u2"}]


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (["1706745600000"], {}),
        (["1706745600000000"], {}),
        (["1706745600000000000"], {}),
        (["20240201"], {}),
        (["45323"], {}),
        (["01/02/2024", "13/02/2024"], {}),
        (["02/01/2024", "NULL", "02/13/2024"], {}),
        (["24/02/01"], {"date_order": "ymd"}),
        (["45323", "1"], {"time_unit": "spreadsheet"}),
    ],
)
def test_times(ingest, cells, options):
    text = "user,item,time\n" + "".join(f"a,b,{cell}\n" for cell in cells)
    assert ingest(text, **options).rows[0]["time"] == "2024-02-01T00:00:00Z"


@pytest.mark.parametrize(
    ("content", "options", "phrases"),
    [
        ("", {}, ["is empty"]),
        (" \r\n,,\n", {}, ["is empty"]),
        ("user,item\n", {}, ["header but no rows"]),
        ("user,item\n,a\n", {}, ["no row is left"]),
        (CLEAN + "8,12\n", {}, [":5:", "2 cells", "has 4"]),
        (CLEAN + "8,12,4,5,1\n", {}, [":5:", "5 cells"]),
        ('user,item\r\n"a""\r\n",b\r\nc\r\n', {}, [":4:", "1 cell"]),
        (CLEAN + '8,"12,4,1\n9,1,1,1\n', {}, [":5:", "never closed"]),
        (CLEAN + '8,"12"x,4,1\n', {}, [":5:", "'quotes'"]),
        (CLEAN.replace("4.5", "good"), {}, [":2:", "'good'", "not a number"]),
        (BODY.replace("4.5", "good"), {}, [":1:", "'good'", "not a number"]),
        (CLEAN.replace("978300760", "978300760000"), {}, [":2:", "'time_unit'"]),
        ("user,item,date\na,b,01/02/2024\n", {}, [":2:", "'date_order'", "{time: none}"]),
        ("user,item,date\na,b,13/02/2024\na,b,02/13/2024\n", {}, [":3:", "'date_order'"]),
        ("user,item,date\na,b,2023-02-29\n", {}, [":2:", "not a date"]),
        ("user;item;qty\na;b;1.234\n", {}, [":2:", "'decimal'"]),
        ("user;item;qty\na;b;1,5\na;b;1.5\n", {}, [":3:", "'decimal'"]),
        ("user_id,customer_id,item\n1,2,3\n", {}, ["'user_id' or 'customer_id'", "'columns'"]),
        ("who,what\n1,2\n", {}, ["no user column", "who, what", "'columns'"]),
        ("1,2,3,4,5\n", {}, ["no user column", "'columns'"]),
        (CLEAN, {"columns": {"item": "moveId"}}, ["did you mean 'movieId'"]),
        (CLEAN, {"columns": {"item": 5}}, ["from 1 to 4"]),
        (CLEAN, {"types": {"price": "number"}}, ["'price'", "'keep'"]),
        (CLEAN, {"types": {"user": "integer"}}, ["always of the type text"]),
        ("ann,pear\nbob,plum\n", {}, ["'header'"]),
        ("V1,V2\nu1,i1\nu1,i2\n", {}, [":1:", "'header'"]),
        (",0,1\n0,7,8\n1,7,9\n", {}, [":1:", "'header'"]),
        ("0,1,2\na,x,5\na,y,4\n", {}, [":1:", "'header'"]),
        ("2024-01-01,u1,i1\n2024-01-02,u1,i2\n", {}, ["no user column", "'columns'"]),
        ("user,item,date\na,b,Monday\n", {}, [":2:", "'Monday'", "{time: none}"]),
        ("user,item,qty\na,b,2 pcs\n", {}, [":2:", "'2 pcs'", "{count: none}"]),
        ("0 1 2\n1 3 4\n", {}, ["'format'"]),
        ("0\t1 2 3\n1\t4\n", {}, ["'format'"]),
        ("0,1,2\n1,3\n", {}, [":2:", "'format'"]),
        (b"user,item\na,b\ncaf\xe9,b\n", {}, [":3:", "'encoding'"]),
        (CLEAN.encode("UTF-16-LE"), {}, [":1:", "'encoding'"]),
        (b"user,item\na,b\nc,\xb0", {"encoding": "CP949"}, [":3:", "'encoding'"]),
        (CLEAN, {"encoding": "klingon"}, ["unknown encoding"]),
        (gzip.compress(CLEAN.encode())[:-1], {}, ["cut off"]),
        (gzip.compress(CLEAN.encode())[:-8] + bytes(8), {}, ["damaged"]),
        (zstd(CLEAN)[:-1], {}, ["cut off"]),
        (b"PK\3\4\0", {}, ["Excel"]),
        ('{"user": 1, "item": 2}\n{"user": 1,\n', {}, [":2:", "JSON"]),
        ('{"user": 1, "item": 2}\n{"user": 1, "item": 2, "rating": "x"}', {}, [":2:", "'x'"]),
        ('[{"user": 1, "item": 2}]', {}, [":1:", "array"]),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_refusals_name_the_place_and_the_cause(ingest, content, options, phrases):
    refusal = ingest(content, **options).refusal
    for phrase in phrases:
        assert phrase in refusal


def test_a_pipe_is_copied_to_the_chosen_folder_for_temporaries(sluice, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(sluice.folder / "absent"))
    words = ["stage", "ingest.table", "--set", "path=-", "--output", "rows=file:rows"]
    assert "absent: No such file" in sluice(*words, stdin=CLEAN, status=2).stderr
    (sluice.folder / "absent").mkdir()
    sluice(*words, stdin=CLEAN)
