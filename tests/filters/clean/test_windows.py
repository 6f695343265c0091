import random
import sys
from datetime import UTC, date, datetime, timedelta

import pytest
from streams import frames_in


def days(first, last, closed=lambda day: False):
    first, last = date.fromisoformat(first), date.fromisoformat(last)
    every = (first + timedelta(step) for step in range((last - first).days + 1))
    return [f"{day}T12:00:00Z" for day in every if not closed(day)]


def log(times):
    return [{"user": "a", "item": f"i{at}", "time": time} for at, time in enumerate(times)]


@pytest.fixture
def windows(sluice):
    """Runs the filter by hand. Gives each round's label, with dates, and keeps the notes."""

    def run(times, status=0, **options):
        path = sluice.write("log.csv", "user,item,time\n" + "".join(f"a,x,{t}\n" for t in times))
        sluice("stage", "ingest.table", f"--set=path={path}", "--output=rows=file:log")
        words = [f"--set={name}={value}" for name, value in options.items()]
        ports = "--input=rows=file:log", "--output=train=file:train"
        run.notes = sluice("stage", "clean.windows", *words, *ports, status=status).stderr
        frames = [] if status else frames_in((sluice.folder / "train").read_bytes())
        return {frame["key"]: described(frame) for frame in frames if frame["frame"] == "round"}

    return run


def described(label):
    times = (datetime.fromtimestamp(label[at] / 1e6, UTC) for at in ("since", "cutoff", "until"))
    return " ".join(
        [label["role"], *(f"{time:%Y-%m-%d %X}".removesuffix(" 00:00:00") for time in times)]
    )


def roles(rounds):
    return {key: label.split()[0] for key, label in rounds.items()}


def test_a_year_is_followed_by_a_month_and_the_final_window_ends_with_the_log(windows):
    assert windows(days("2022-12-15", "2024-03-09"), final=True) == {
        "2023-12": "scored 2022-12-01 2023-12-01 2024-01-01",
        "2024-01": "scored 2023-01-01 2024-01-01 2024-02-01",
        "2024-02": "scored 2023-02-01 2024-02-01 2024-03-01",
        "final": "final 2023-03-10 2024-03-10 2024-04-10",
    }
    assert "2024-03 is incomplete" in windows.notes


@pytest.mark.parametrize(("train", "test", "step"), [(1, 1, 1), (3, 2, 1), (2, 1, 3)])
def test_each_round_holds_exactly_the_rows_of_its_months(alone, train, test, step):
    edges = [f"1969-{month:02}-01T00:00:00Z" for month in range(7, 13)]
    edges += ["1969-12-31T23:59:59.999999Z", "1970-01-01T00:00:00Z", "1970-03-31T23:59:59Z"]
    times = days("1969-07-01", "1970-03-31") + edges
    random.Random(0).shuffle(times)
    rows = log(times)
    got = alone(
        "clean.windows", {"rows": rows}, ["train", "test"], train=train, test=test, step=step
    )
    months = sorted({time[:7] for time in times})
    cutoffs = range(len(months) - test, train - 1, -step)[::-1]
    for port, (start, end) in {"train": (-train, 0), "test": (0, test)}.items():
        assert got[port] == [
            {"round": months[cutoff], **row}
            for cutoff in cutoffs
            for row in rows
            if row["time"][:7] in months[cutoff + start : cutoff + end]
        ]


@pytest.mark.parametrize(
    ("last", "closed", "complete"),
    [
        ("2023-12-31", lambda day: False, True),
        ("2023-12-30", lambda day: False, False),
        ("2023-12-29", lambda day: day.weekday() > 4, True),
        ("2023-12-28", lambda day: day.weekday() > 4, False),
        ("2023-12-28", lambda day: day.day > 28, True),
        ("2023-12-01", lambda day: day.day > 1, True),
        ("2023-12-20", lambda day: day.month == 8 and day.day > 5, False),
    ],
)
def test_the_last_month_is_tested_if_only_a_usual_pause_is_missing(windows, last, closed, complete):
    rounds = windows(days("2023-01-01", last, closed), train=2, final=True)
    assert ("2023-12" in rounds) == complete
    assert (rounds["final"] == "final 2023-11-01 2024-01-01 2024-02-01") == complete


@pytest.mark.parametrize(
    ("options", "warm_up", "scored"),
    [
        ({}, [], [4, 5, 6, 7, 8]),
        ({"scored": 2}, [], [7, 8]),
        ({"scored": 2, "warm_up": 2}, [5, 6], [7, 8]),
        ({"warm_up": 9}, [4], [5, 6, 7, 8]),
        ({"warm_up": 9, "shortest": 1}, [2, 3], [4, 5, 6, 7, 8]),
        ({"warm_up": 1, "train": 7}, [], [8]),
        ({"scored_from": "2023-05", "step": 2, "warm_up": 1, "shortest": 1}, [3], [5, 7]),
        ({"through": "2023-05"}, [], [4, 5]),
        ({"scored": 2, "warm_up": 1, "validation": True, "final": True}, [4], [5, 6]),
    ],
)
def test_options_choose_the_rounds(windows, options, warm_up, scored):
    rounds = windows(days("2023-01-01", "2023-08-31"), **{"train": 3, **options})
    expected = [(month, "warm-up") for month in warm_up] + [(month, "scored") for month in scored]
    assert list(roles(rounds).items()) == [(f"2023-{month:02}", role) for month, role in expected]


def test_strays_and_rows_without_a_time_change_no_round(windows):
    times = days("2023-01-01", "2023-06-10")
    plain = windows(times, train=3, final=True)
    strays = ["1970-01-01", "1970-01-01", "1999-05-05", "2087-01-01", "0001-01-01", ""]
    assert windows(times + strays, train=3, final=True) == plain
    assert "dropped 3 rows with a stray date, long before 2023-01-01" in windows.notes
    assert "dropped 1 row with a stray date, long after 2023-06-10" in windows.notes
    assert "dropped 2 rows without a usable time" in windows.notes


def test_one_late_row_does_not_complete_a_month(windows):
    rounds = windows([*days("2023-01-01", "2023-06-09") * 20, "2023-06-30"], train=4)
    assert list(rounds) == ["2023-05"]


def test_a_closed_season_is_skipped_and_is_no_stray(windows):
    rounds = windows(days("2023-01-01", "2023-09-30", lambda day: 4 <= day.month <= 7), train=2)
    assert list(rounds) == ["2023-03", "2023-09"]
    assert "skipped 5 of 7 rounds" in windows.notes


def test_known_users_are_those_of_the_window(alone):
    rows = "user,item,time\nold,x,2023-01-01\nb,x,2023-02-01\nb,x,2023-03-01\nold,y,2023-03-31\n"
    got = alone("clean.windows", {"rows": {"text": rows}}, ["test"], train=1, test_users="known")
    assert [(row["round"], row["user"]) for row in got["test"]] == [("2023-03", "b")]
    assert "skipped the round 2023-02" in got.notes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {},
            "13 months, 12 to train on and 1 to test on; "
            "give a log that runs to the end of 2024-01",
        ),
        (
            {"train": 3, "scored_from": "2024-01"},
            "the last round that the log completes is 2023-12",
        ),
        ({"scored_from": "01-2024"}, "write it as 2024-01"),
        ({"through": "2022-01"}, "no row is earlier than 2022-02-01"),
        ({"shortest": 13}, "cannot be more than"),
        ({"train": 3, "validation": True}, "none is left for validation"),
    ],
)
def test_what_cannot_be_cut_is_refused_with_what_is_needed(windows, options, message):
    windows(days("2023-01-01", "2024-01-20"), status=2, **options)
    assert message in windows.notes


def test_a_log_without_dates_is_refused(alone):
    rows = {"rows": [{"user": "a", "item": "x"}]}
    assert (
        "need the date of each purchase"
        in alone("clean.windows", rows, ["train"], refused=True).notes
    )


def test_a_python_filter_is_told_the_times_of_its_round(sluice, monkeypatch):
    monkeypatch.setenv("SLUICE_PYTHON", sys.executable)
    program = """
import sluice
def work(stage):
    times = stage.since, stage.cutoff, stage.until
    stage.emit({"day": [time // 86400_000_000 for time in times]})
sluice.run(work)
"""
    path = sluice.write("log.csv", "user,item,time\na,x,1970-01-01\na,x,1970-02-28\n")
    stages = {
        "log": {"filter": "ingest.table", "path": path},
        "windows": {"filter": "clean.windows", "from": "log", "train": 1},
        "times": {"filter": sluice.write("times.py", program), "from": "windows"},
        "save": {"filter": "write.table", "from": "times", "path": "times.csv"},
    }
    sluice.run(stages)
    assert [int(row["day"]) for row in sluice.rows("times.csv")] == [0, 31, 59]
