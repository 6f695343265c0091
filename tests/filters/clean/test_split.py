import math
import random
from collections import Counter, defaultdict

import pytest

PARTS = ["train", "test", "validation", "full"]


def log(*rows):
    """Rows of user, item and a time in seconds from an arbitrary start."""
    return [{"user": u, "item": i, "time": t if t == "" else 978300000 + t} for u, i, t in rows]


def random_log(seed=0, size=1500):
    draw = random.Random(seed)
    rows = [
        (f"u{int(draw.expovariate(0.06))}", f"i{draw.randrange(120)}", draw.randrange(25))
        for _ in range(size)
    ]
    return [row | {"line": line} for line, row in enumerate(log(*rows))]


def pairs(rows):
    return {(row["user"], row["item"]) for row in rows}


def lines(rows):
    return [int(row["line"]) for row in rows]


def items(rows):
    return "".join(row["item"] for row in rows)


@pytest.fixture
def split(alone):
    def run(rows, outputs=("train", "test"), **options):
        return alone("clean.split", {"rows": rows}, outputs, **options)

    return run


@pytest.mark.parametrize("ties", ["row", "together"])
def test_time_split_matches_a_reference(split, ties):
    rows = random_log()
    by_user = defaultdict(list)
    for row in sorted(rows, key=lambda row: row["time"]):
        by_user[row["user"]].append(row)
    expected = []
    for own in by_user.values():
        held = own[max(1, len(own) - math.ceil(len(own) / 5)) :]
        if held and ties == "together":
            held = [row for row in own if held[0]["time"] <= row["time"] > own[0]["time"]]
        expected += lines(held)
    result = split(rows, by="time", ties=ties, repeats=True)
    assert lines(result["test"]) == sorted(expected)
    assert sorted(lines(result["train"]) + expected) == lines(rows)


def test_a_share_is_rounded_up_exactly(split):
    rows = log(*[("u", f"i{n}", n) for n in range(25)])
    assert len(split(rows, test=0.28)["test"]) == 7
    assert len(split(rows, test=0.281)["test"]) == 8


def test_times_one_second_apart_keep_their_order(split):
    rows = log(("u", "a", 761), ("u", "b", 760))
    assert items(split(rows, by="last")["test"]) == "a"


def test_a_basket_stays_whole_unless_ties_go_by_row(split):
    rows = log(("u", "a", 1), ("u", "b", 2), ("u", "c", 2), ("v", "d", 1), ("v", "e", 1))
    assert items(split(rows, by="last")["test"]) == "bc"
    assert items(split(rows, by="last", ties="row")["test"]) == "ce"


def test_last_validates_on_the_row_before(split):
    rows = log(*[("u", item, n) for n, item in enumerate("abcd")], ("v", "x", 1), ("v", "y", 2))
    result = split(rows, PARTS, by="last", validation=0.1)
    assert [items(result[part]) for part in PARTS] == ["abx", "dy", "c", "abcx"]


@pytest.mark.parametrize("by", ["random", "time", "cutoff", "last", "users"])
def test_parts_share_no_pair_and_validation_leaves_the_test_alone(split, by):
    rows = random_log()
    plain = split(rows, by=by)
    result = split(rows, PARTS, by=by, validation=0.25)
    assert result["test"] == plain["test"]
    assert result["full"] == plain["train"]
    assert not pairs(result["full"]) & pairs(result["test"])
    assert not pairs(result["train"]) & pairs(result["validation"])
    assert pairs(result["train"]) | pairs(result["validation"]) == pairs(result["full"])
    assert pairs(result["full"]) | pairs(result["test"]) == pairs(rows)
    if by not in ("cutoff", "users"):
        assert {row["user"] for row in result["train"]} == {row["user"] for row in rows}


def test_a_later_repeat_is_dropped_and_counted(split):
    rows = log(("u", "a", 1), ("u", "b", 2), ("u", "a", 3), ("u", "c", 4))
    result = split(rows, test=0.5)
    assert (items(result["train"]), items(result["test"])) == ("ab", "c")
    assert "dropped 1 row from test" in result.notes
    assert items(split(rows, test=0.5, repeats=True)["test"]) == "ac"


def test_random_split_follows_the_seed_and_not_the_file_order(split):
    rows = random_log()
    held = pairs(split(rows, by="random")["test"])
    assert len(held) / len(pairs(rows)) == pytest.approx(0.2, abs=0.015)
    assert pairs(split(rows[::-1], by="random")["test"]) == held
    assert pairs(split(rows, by="random", seed=7)["test"]) != held


def test_cutoff_puts_all_training_before_all_testing(split):
    result = split(random_log(), by="cutoff", repeats=True)
    assert max(row["time"] for row in result["train"]) < min(row["time"] for row in result["test"])
    assert 300 <= len(result["test"]) < 400
    assert "the last 20% of all rows" in result.notes


def test_rows_at_the_cutoff_date_are_test_rows(split):
    rows = log(("u", "a", 59), ("u", "b", 60), ("v", "c", 61))
    assert items(split(rows, by="cutoff", cutoff="2000-12-31 22:01")["test"]) == "bc"


def test_cold_users_are_held_out_whole(split):
    rows = random_log()
    result = split(rows, by="users", test=0.3)
    train, test = ({row["user"] for row in result[part]} for part in ("train", "test"))
    assert not train & test
    assert len(test) == math.ceil(0.3 * len(train | test))
    assert len(result["train"]) + len(result["test"]) == len(rows)


def test_folds_test_each_pair_once(split):
    rows = random_log()
    result = split(rows, by="folds", folds=3)
    sizes = Counter(user for user, _ in pairs(rows))
    tested = []
    for fold in "123":
        train, test = ([r for r in result[part] if r["round"] == fold] for part in PARTS[:2])
        assert sorted(lines(train + test)) == lines(rows)
        assert {row["user"] for row in train} == set(sizes)
        tested.append(pairs(test))
    testable = {(user, item) for user, item in pairs(rows) if sizes[user] > 1}
    assert Counter(pair for fold in tested for pair in fold) == Counter(testable)
    assert max(map(len, tested)) - min(map(len, tested)) <= 1


def test_rows_without_a_time_are_never_held_out(split):
    result = split(log(("u", "a", 1), ("u", "b", ""), ("u", "c", "")), test=0.9, ties="row")
    assert items(result["test"]) == "a"
    assert "kept 2 rows without a time" in result.notes


def test_without_times_the_default_is_random(split):
    rows = [{"user": "u", "item": item} for item in "abcdefghij"]
    assert "a random 20%" in split(rows).notes
    assert "needs a time column" in split(rows, by="time", refused=True).notes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"outputs": PARTS}, "`validation` is read, but its share is 0"),
        ({"test": 0}, "`test` is read, but its share is 0"),
        ({"test": 1}, "nothing to train on"),
        ({"cutoff": "2001-01-01"}, "needs `by: cutoff`"),
        ({"by": "cutoff", "cutoff": "01/02/2001"}, "not a date with one meaning"),
        ({"by": "cutoff", "cutoff": "2030-01-01"}, "every row is before the cutoff"),
        ({"by": "time"}, "leaves no test rows"),
        ({"by": "folds"}, "leaves no test rows"),
    ],
)
def test_refusals(split, options, message):
    rows = log(("u", "a", 1), ("u", "b", 1))
    assert message in split(rows, refused=True, **options).notes


@pytest.mark.parametrize("by", ["time", "folds"])
def test_a_final_round_trains_on_every_row(split, by):
    rows = random_log()
    plain = split(rows, by=by)
    result = split(rows, by=by, final=True)
    assert lines(result["test"]) == lines(plain["test"])
    assert lines(result["train"]) == lines(plain["train"]) + lines(rows)
    assert result["train"][-1]["round"] == "final"


@pytest.mark.parametrize(("repeats", "trained"), [(False, "bca"), (True, "abca")])
def test_given_test_rows_replace_the_folds(alone, repeats, trained):
    inputs = {
        "rows": log(("u", "a", 1), ("u", "b", 2), ("u", "c", 3), ("v", "a", 4)),
        "held_out": log(("u", "a", 5), ("w", "d", 6)),
    }
    result = alone("clean.split", inputs, ("train", "test"), by="folds", repeats=repeats)
    assert (items(result["train"]), items(result["test"])) == (trained, "ad")
