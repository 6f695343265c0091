"""The filter `command`."""

import pytest
from hosting import alone, between, this_python  # noqa: F401


def as_json_lines(sluice, stages):
    stages["save"]["path"] = "out.jsonl"
    sluice.run(stages)
    return (sluice.out / "out.jsonl").read_text()


def test_cat_changes_no_value_and_no_type(sluice):
    sluice.write(
        "log.csv",
        'user,item,rating,time,n,note\n007,=1+1,0.1,2024-01-02,-5," a,""b""\nc "\n'
        "#7,NA,1e300,1969-12-31T23:59:59.5,,1.50\n7,user,,,9007199254740993,\n",
    )
    direct, through = between("clean.keep", where="user != x"), between("command", run=["cat"])
    for stages in (direct, through):
        stages["log"] |= {"keep": "all", "types": {"n": "integer"}}
    expected = as_json_lines(sluice, direct)
    assert len(expected.splitlines()) == 3
    assert as_json_lines(sluice, through) == expected


@pytest.mark.parametrize("columns", [["note"], ["note", "more"]])
def test_no_row_is_lost_for_being_empty_or_like_the_header(sluice, columns):
    sluice.write("log.csv", "note,more,id\nnote,more,1\n,,2\nx,y,3\n")
    stages = between("command", run=["sed", r"s/$/\r/"])
    stages["log"] |= {"as": "table", "header": True}
    stages["few"] = {"filter": "clean.select", "from": "log", "columns": columns}
    stages["it"]["from"] = "few"
    sluice.run(stages)
    assert [row["note"] for row in sluice.rows("out.csv")] == ["note", "", "x"]


def test_ids_keep_their_space(sluice):
    stages = between("command", run=["cat"])
    stages["log"]["catalogue"] = "book"
    stages["save"]["from"] = ["log", "it"]
    sluice.run(stages)
    assert len(sluice.rows("out.csv")) == 6


@pytest.mark.parametrize(
    ("run", "count"), [(["cat"], 200_000), (["head", "-3"], 2), (["head", "-1"], 0), (["true"], 0)]
)
def test_any_size_and_any_appetite(sluice, run, count):
    stages = between("command", run=run)
    stages["log"] = {"filter": "ingest.sample", "rows": 200_000}
    sluice.run(stages)
    lines = (sluice.out / "out.csv").read_text().splitlines()
    assert lines[0].startswith("user,item") and len(lines) == 1 + count


def test_a_source_finds_its_roles_and_is_never_cached(sluice):
    for who in ("ann", "bob"):
        sluice.write("export", f"product_id;customer_id;quantity\n$(x);{who};2\n")
        sluice.run(alone("command", run=["cat", "export"]), cache=True)
        assert sluice.rows("out.csv") == [{"user": who, "item": "$(x)", "count": "2"}]


def test_no_shell_reads_the_arguments(sluice):
    sluice.run(alone("command", run=["printf", r"user,item\n%s,x\n", "$HOME > y"], separator=","))
    assert sluice.rows("out.csv") == [{"user": "$HOME > y", "item": "x"}]


@pytest.mark.parametrize(
    ("run", "status", "messages"),
    [
        ("sort -u", 2, ["a list of arguments, not a line for a shell"]),
        (["no-such-program"], 2, ["cannot start no-such-program"]),
        (["sh", "-c", "cat; echo clue >&2; exit 3"], 1, ["it | clue", "exit status 3"]),
        (["sed", "s/4.5/many/"], 2, ["the output of sed:2", "'many' in 'rating' is not a number"]),
    ],
)
def test_faults(sluice, run, status, messages):
    said = sluice.run(between("command", run=run), status=status).stderr
    assert all(message in said for message in messages), said
    assert not (sluice.out / "out.csv").exists()


def test_an_empty_param_leaves_a_reading_option_unset(sluice):
    sluice.run(alone("command", run=["cat", "log.csv"], encoding="", columns={"time": ""}))
    assert [row["item"] for row in sluice.rows("out.csv")] == ["a", "é", "b"]
