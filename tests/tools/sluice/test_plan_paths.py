"""Which file a path names."""

import os

import pytest
from planning import MOVIES

SECOND_READER = "  more: {filter: ingest.table, path: '%s'}\n  split:"


def paths(desk, *sets, **how):
    found = desk.stages(*sets, **how)["ratings"]["path"]
    return [path.removeprefix(f"{desk.folder}/") for path in found]


def test_a_path_is_relative_to_whoever_wrote_it(desk):
    for folder in ("base", "child"):
        desk.write(f"{folder}/ratings.csv")
    desk.write("base/p.yaml", MOVIES)
    for text, wanted in [
        ("", "base/ratings.csv"),
        ("params: {data: ./ratings.csv}", "child/ratings.csv"),
        ("stages: {ratings: {path: ../ratings.csv}}", "ratings.csv"),
        ("stages: {ratings: {path: '${data}'}}", "base/ratings.csv"),
    ]:
        desk.write("child/p.yaml", f"extends: ../base/p.yaml\n{text}")
        assert paths(desk, file="child/p.yaml") == [wanted]
    assert paths(desk, "data=ratings.csv", file="child/p.yaml") == ["ratings.csv"]
    assert paths(desk, "ratings.path=ratings.csv", file="child/p.yaml") == ["ratings.csv"]


def test_the_start_of_a_path_decides_its_folder(desk):
    desk.write("base/p.yaml", MOVIES.replace("${data}", "['${data}/a.csv', 'in/${data}.csv']"))
    desk.write("logs/a.csv")
    desk.write("base/in/logs.csv")
    assert paths(desk, "data=logs", file="base/p.yaml") == ["logs/a.csv", "base/in/logs.csv"]


def test_climbing_out_of_a_linked_folder_follows_the_link(desk):
    desk.write("real/deep/p.yaml", MOVIES.replace("ratings.csv", "../ratings.csv"))
    desk.write("real/ratings.csv")
    (desk.folder / "link").symlink_to("real/deep")
    assert paths(desk, file="link/p.yaml") == ["real/ratings.csv"]


def test_home(desk):
    desk.write("home/a.csv")
    assert paths(desk, "data=~/a.csv", env={"HOME": f"{desk.folder}/home"}) == ["home/a.csv"]


def test_patterns_expand_in_order_even_in_a_folder_with_brackets(desk):
    desk.write("x [1]/p.yaml", MOVIES.replace("ratings.csv", "part-*.csv"))
    for name in "cab":
        desk.write(f"x [1]/part-{name}.csv")
    assert paths(desk, file="x [1]/p.yaml") == [f"x [1]/part-{name}.csv" for name in "abc"]


@pytest.mark.parametrize("name", ["[r]atings.csv", "r*.csv", "a: b, #c.csv", "평점.csv"])
def test_a_file_with_that_very_name_wins(desk, name):
    desk.write(name)
    assert paths(desk, f"data={name}") == [name]


def test_streams_keep_their_names(desk):
    assert paths(desk, "data=-") == ["-"]
    assert paths(desk, "data=/dev/stdin") == ["/dev/stdin"]
    ends = os.pipe()
    assert paths(desk, f"data=/dev/fd/{ends[0]}", pass_fds=ends) == [f"/dev/fd/{ends[0]}"]
    for end in ends:
        os.close(end)


@pytest.mark.parametrize("file", ["-", "/dev/stdin"])
def test_a_piped_pipeline_starts_from_the_current_folder(desk, file):
    assert paths(desk, file=file, input=MOVIES) == ["ratings.csv"]
    assert "standard input can be read only once" in desk.refusal("data=-", file=file, input=MOVIES)


@pytest.mark.parametrize(("first", "second"), [("-", "-"), ("-", "/dev/stdin"), ("fifo", "fifo")])
def test_a_stream_has_one_reader(desk, first, second):
    os.mkfifo(desk.folder / "fifo")
    desk.edit("  split:", SECOND_READER % second)
    assert "can be read only once" in desk.refusal(f"data={first}")


def test_a_file_may_have_many_readers(desk):
    desk.edit("  split:", SECOND_READER % "ratings.csv")
    assert desk.stages()["more"]["path"] == [f"{desk.folder}/ratings.csv"]


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("absent.csv", "absent.csv: No such file"),
        ("absent-*.csv", "no file matches"),
        (".", "is a folder"),
        ("''", "expected the path of a file"),
        ("[]", "expected the path of a file"),
    ],
)
def test_unreadable_inputs(desk, value, cause):
    desk.edit("ratings.csv", value)
    message = desk.refusal()
    assert message.startswith("p.yaml:2:9: ")
    assert cause in message


def test_outputs_stay_as_written_and_have_one_writer(desk):
    desk.edit("  save:", "  also: {filter: write.table, from: top, path: a/b.csv}\n  save:")
    assert desk.stages()["also"]["path"] == "a/b.csv"
    assert desk.refusal("save.path=./a//b.csv") == (
        "--set save.path=./a//b.csv: a/b.csv can be written only once, "
        "and p.yaml:25:48 names it too"
    )


def test_an_empty_when_leaves_out_a_stage_and_its_wires(desk):
    desk.edit("params:", "params:\n  more: ''")
    desk.edit(
        "  split:", "  more: {filter: ingest.table, path: '${more}', when: '${more}'}\n  split:"
    )
    desk.edit("from: ratings", "from: {rows: ratings, held_out: more.rows}")
    for sets in ([], ["more=false"]):
        stages = desk.stages(*sets)
        assert "more" not in stages
        assert stages["split"]["from"] == "ratings"
    assert "held_out" in desk.stages("more=ratings.csv")["split"]["from"]
    refusal = desk.sluice("check", "p.yaml", "--set", "ratings.when=", status=2)
    assert "needs its input 'rows'" in str(refusal)
