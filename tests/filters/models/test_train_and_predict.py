"""How rows are read, and the last step of prediction, worked by hand on `popular`."""

import json

import pytest
from modelling import answers, lists, predict, scores, source, train

# w has four fans, x three, and y and z one each.
SHOP = [tuple(pair) for pair in ["aw", "bw", "cw", "dw", "ax", "bx", "cx", "ay", "bz"]]


def shop(sluice, model="popular", **options):
    return {"rows": source(sluice, "rows", SHOP), "fit": train(model, **options)}


def popularity(sluice, rows, header, **options):
    """How many users like each item, and the notes of the run."""
    stages = {
        "rows": source(sluice, "rows", rows, header),
        "fit": train("popular", repeats=True, **options),
        "top": predict("top"),
    }
    got = answers(sluice, stages)
    own = [row for row in got["top"] if row["fallback"] == "0"]
    return {row["item"]: float(row["score"]) for row in own}, got["notes"]


@pytest.mark.parametrize(
    ("options", "expected", "note"),
    [
        ({}, {"x": 2, "y": 2}, "every row as one interaction"),
        ({"feedback": "auto"}, {"x": 2, "y": 1}, "1 or more is liked"),
        ({"feedback": "rating", "relevant_from": 2}, {"x": 1, "y": 0}, "2 or more is liked"),
    ],
)
def test_ratings_are_read_as_stated(sluice, options, expected, note):
    rows = [("a", "x", 2), ("a", "y", 0), ("b", "x", 1), ("b", "y", 1)]
    found, notes = popularity(sluice, rows, "user,item,rating", **options)
    assert found == expected
    assert note in notes


def test_a_log_of_only_high_ratings_is_all_liked(sluice):
    rows = [("a", "x", 5), ("a", "y", 4), ("b", "y", 4)]
    found, notes = popularity(sluice, rows, "user,item,rating", feedback="auto")
    assert found == {"x": 1, "y": 2}
    assert "3 or more is liked" in notes


def test_a_row_number_taken_for_the_user_is_pointed_out(sluice):
    rows = [(0, "a"), (1, "a"), (2, "b")]
    assert "no user has a second item" in popularity(sluice, rows, "user,item")[1]
    assert "second item" not in popularity(sluice, [*rows, (2, "a")], "user,item")[1]


def test_the_latest_rating_stands_and_no_rating_is_liked(sluice):
    rows = [("a", "x", 1, 978300761), ("a", "x", 5, 978300760), ("a", "z", "", 978300760)]
    rows += [("a", "y", 1, 978300760), ("a", "y", 5, 978300761), ("a", "x", "", 978300769)]
    found, notes = popularity(sluice, rows, "user,item,rating,time", feedback="rating")
    assert found == {"x": 0, "y": 1, "z": 1}
    assert "merged 3 rows" in notes


def test_counts_add_up_and_returns_are_skipped(sluice):
    rows = [("a", "x", 2), ("a", "x", 4), ("a", "x", ""), ("a", "y", 1), ("a", "z", -1)]
    stages = {
        "rows": source(sluice, "rows", rows, "user,item,count", returns="keep"),
        "fit": train("item_knn", feedback="auto", repeats=True),
        "top": predict("top"),
    }
    got = answers(sluice, stages)
    assert scores(got["top"]) == {("a", "y"): 3, ("a", "x"): 1}  # log2(1 + 7), log2(1 + 1)
    assert "skipped 1 row with a count of 0 or less" in got["notes"]


def test_one_basket_is_not_a_repeat(sluice):
    days = [("x", 1), ("x", 1), ("y", 1), ("y", 2), ("z", 1), ("w", 1)]
    popularity(sluice, [("a", what, f"2020-01-0{day}") for what, day in days], "user,item,time")
    assert '"repeat_share": "0.250"' in json.dumps(sluice.record())


@pytest.mark.parametrize(
    ("header", "value", "fit", "cause"),
    [
        ("count", 1, train("popular", feedback="rating"), "needs a rating column"),
        ("count", 1, train("als"), "als needs a rating column"),
        ("count", 0, train("popular", feedback="count"), "no usable rows"),
        ("rating", 1e300, train("popular", feedback="rating"), "too large"),
        ("rating", 1, train("popular", feedback="rating", relevant_from=4), "no rating reaches"),
        ("rating", 1, train("popular", relevant_from=4), "set feedback: rating"),
        ("rating", 1, train("als", feedback="binary"), "als predicts ratings"),
    ],
)
def test_training_refuses(sluice, header, value, fit, cause):
    rows = source(sluice, "rows", [("a", "x", value)], f"user,item,{header}", returns="keep")
    assert cause in sluice.run({"rows": rows, "fit": fit}, status=2).stderr


def test_a_user_who_has_seen_everything_is_accounted_for(sluice):
    rows = source(sluice, "rows", [("a", "x"), ("a", "y"), ("b", "x")])
    got = answers(sluice, {"rows": rows, "fit": train("popular"), "top": predict("top")})
    assert [row["user"] for row in got["top"]] == ["b"]
    assert "no list for 1 of 2 users: every item on offer is seen" in got["notes"]


def test_everyone_asked_is_answered_once_in_id_order(sluice):
    who = source(sluice, "who", [["d"], ["cc"], ["c"], ["d"]], "user")
    got = answers(sluice, shop(sluice) | {"who": who, "top": predict("top", k=2, users="who")})
    assert [tuple(row.values()) for row in got["top"]] == [
        ("c", "1", "y", "1", "0"),
        ("c", "2", "z", "1", "0"),
        ("cc", "1", "w", "-0.2", "1"),
        ("cc", "2", "x", "-0.25", "1"),
        ("d", "1", "x", "3", "0"),
        ("d", "2", "y", "1", "0"),
    ]
    assert "does not know 1 of 3 users" in got["notes"]


@pytest.mark.parametrize(("repeats", "expected"), [(False, "wxyz"), (True, "wxysz")])
def test_filling_a_list_leaves_out_what_was_seen(sluice, repeats, expected):
    stages = {
        "rows": source(sluice, "rows", [*SHOP, ("e", "s"), ("f", "y")]),
        "fit": train("item_knn", repeats=repeats),
        "top": predict("top"),
    }
    alone = [row for row in answers(sluice, stages)["top"] if row["user"] == "e"]
    assert "".join(row["item"] for row in alone) == expected
    assert {row["fallback"] for row in alone} == {"1"}


def test_ease_falls_back_for_a_user_who_shares_nothing(sluice):
    stages = {
        "rows": source(sluice, "rows", [*SHOP, ("e", "s"), ("f", "r")]),
        "fit": train("ease"),
        "top": predict("top", k=2),
    }
    rows = answers(sluice, stages)["top"]
    assert lists(rows)["e"] == ["w", "x"]
    assert {row["user"] for row in rows if row["fallback"] == "1"} == {"e", "f"}


def test_a_history_replaces_the_trained_one(sluice):
    history = source(sluice, "history", [("a", "z"), ("b", "unheard-of")])
    stages = {"history": history, "top": predict("top", history="history")}
    got = answers(sluice, shop(sluice) | stages)
    assert lists(got["top"]) == {"a": [*"wxy"], "b": [*"wxyz"], "c": [*"yz"], "d": [*"xyz"]}
    assert {row["user"] for row in got["top"] if row["fallback"] == "1"} == {"b"}


def test_candidates_count_once_and_unknown_ones_come_last(sluice):
    offered = [("d", what) for what in ["new", "z", "z", "w", "x", "banned"]]
    stages = {
        "offered": source(sluice, "offered", offered),
        "deny": source(sluice, "deny", [["banned"], ["absent"]], "item"),
        "top": predict("top", candidates="offered", deny="deny"),
    }
    rows = answers(sluice, shop(sluice) | stages)["top"]
    assert [(r["item"], r["fallback"]) for r in rows] == [("x", "0"), ("z", "0"), ("new", "1")]


def test_pairs_keep_their_order_and_drop_the_truth(sluice):
    asked = [("d", "w", 5), ("who", "x", 4), ("a", "new", 3), ("d", "w", 2)]
    stages = {
        "asked": source(sluice, "asked", asked, "user,item,rating"),
        "pairs": predict("pairs", pairs="asked"),
    }
    rows = answers(sluice, shop(sluice) | stages)["pairs"]
    assert list(rows[0]) == ["user", "item", "score", "fallback"]
    assert [",".join(row.values()) for row in rows] == [
        "d,w,4,0",
        "who,x,-0.25,1",
        "a,new,-1,1",
        "d,w,4,0",
    ]


def test_a_fallback_rating_is_the_mean_with_what_is_known(sluice):
    rated = [("a", "x", 5), ("b", "x", 5), ("b", "y", 2)]
    stages = {
        "rows": source(sluice, "rows", rated, "user,item,rating"),
        "fit": train("als"),
        "asked": source(sluice, "asked", [("who", "new"), ("who", "x"), ("a", "new")]),
        "pairs": predict("pairs", pairs="asked"),
    }
    found = [float(row["prediction"]) for row in answers(sluice, stages)["pairs"]]
    assert found == pytest.approx([4, 4 + 2 / (2 + 5), 4 + 1 / (1 + 5)])


def test_similar_answers_the_known_items_asked_for(sluice):
    stages = {
        "what": source(sluice, "what", [["z"], ["new"], ["z"]], "item"),
        "like": predict("similar", items="what"),
    }
    got = answers(sluice, shop(sluice, "item_knn") | stages)
    assert lists(got["like"], "item", "similar") == {"z": ["x", "w"]}
    assert "does not know 1 of 2 items" in got["notes"]


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        ("dmf", {"hidden": []}, "1 to 8 layers"),
        ("neumf", {"hidden": [8] * 9}, "1 to 8 layers"),
        ("ddtcdr", {"hidden": []}, "1 to 8 layers"),
        ("ktcdr", {"heads": 3}, "heads (3) must divide factors (16)"),
        ("ngcf", {"factors": 512}, "2048 is more than 1024"),
    ],
)
def test_sizes_that_cannot_work_are_refused_before_anything_runs(sluice, model, options, cause):
    inputs = {"from": {"rows": "rows", "source": "rows"}} if model.endswith("cdr") else {}
    stages = {
        "rows": {"filter": "ingest.sample"},
        "fit": train(model, **options) | inputs,
        "save": {"filter": "write.model", "from": "fit", "path": "model"},
    }
    assert cause in sluice("check", sluice.pipeline(stages), status=2).stderr
