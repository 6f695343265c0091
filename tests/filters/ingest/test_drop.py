"""ingest.table: rows dropped as they are read, and files found and decoded one by one."""

import pytest

LOG = "user,item,age,consent\n7,x,30,yes\n007,y,NA,yes\nb,SECRET,SECRET,no\nc,z,12,yes\nd,w,40,\n"


def read(sluice, status=0, **options):
    stages = {
        "log": {"filter": "ingest.table", "path": "log.csv", **options},
        "save": {"filter": "write.table", "from": "log", "path": "rows.csv"},
    }
    return sluice.run(stages, status=status).stderr


def test_conditions_name_emitted_columns_or_the_files_own(sluice):
    sluice.write("log.csv", LOG)
    drop = ["consent != yes", "years < 18", "user = 7"]
    notes = read(sluice, columns={"years": "age"}, types={"years": "number"}, drop=drop)
    assert [row["user"] for row in sluice.rows("rows.csv")] == ["007", "d"]
    assert all(f"dropped 1 row where `{condition}`" in notes for condition in drop)


@pytest.mark.parametrize(
    ("more", "condition", "message"),
    [
        ("", "age < 18", "log.csv:4: condition 'age < 18': the cell is not a plain number"),
        ("SECRET;x;1;no\n", "consent = no", "log.csv:7: the row has 1 cell"),
        ("", "colour = red", "the header has no column 'colour'"),
        ("", "consent", "expected a column, then"),
        ("", "user is not missing", "meets a condition of 'drop'"),
    ],
)
def test_a_refusal_quotes_no_row(sluice, more, condition, message):
    sluice.write("log.csv", LOG + more)
    notes = read(sluice, status=2, drop=condition)
    assert message in notes
    assert "SECRET" not in notes


def test_files_at_any_depth_each_have_their_encoding(sluice):
    for name, encoding in [("b/c/old.csv", "cp949"), ("top.csv", "utf-8"), ("b/new.csv", "utf-8")]:
        sluice.write(f"logs [1]/{name}", f"user,item\n{name},똠방\n".encode(encoding))
    assert "'encodings'" in read(sluice, status=2, path="logs [1]/**/*.csv")
    read(sluice, path="logs [1]/**/*.csv", encodings={"c/*.csv": "CP949"})
    assert sluice.rows("rows.csv") == [
        {"user": name, "item": "똠방"} for name in ["top.csv", "b/new.csv", "b/c/old.csv"]
    ]
