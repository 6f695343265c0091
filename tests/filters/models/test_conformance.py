"""What every model must do. The models are whichever train filters the command lists."""

import json
import os
import subprocess
from collections import Counter

import modelling
import numpy as np
import pytest
from modelling import item, lists, predict, scores, source, train, user

RATED = "user,item,rating"
USERS, ITEMS, TASTES = 300, 90, 3
CROSSING = ("cross_means", "cross_ridge", "ktcdr", "ddtcdr")
# They need a text and candidates, so test_text_models.py holds them to the rules that apply.
READING = ("cross_encoder", "word_match")


def pytest_generate_tests(metafunc):
    binary = os.environ.get("SLUICE_BINARY", metafunc.config.rootpath / "build" / "sluice")
    listing = subprocess.check_output([binary, "filters", "train", "--format", "json"])
    names = [each["name"].removeprefix("train.") for each in json.loads(listing)]
    assert "popular" in names
    metafunc.parametrize("model", [name for name in names if name not in READING])


def ratings():
    """Each user rates a third of the items of their own taste high, and a few others low."""
    draws = np.random.default_rng(0)
    return [
        (user(who), item(what), 5 if who % TASTES == what % TASTES else 1)
        for who in range(USERS)
        for what in range(ITEMS)
        if draws.random() < (0.35 if who % TASTES == what % TASTES else 0.1)
    ]


ROWS = ratings()
SEEN = {(who, what) for who, what, _ in ROWS}


def stacked(sluice, rows, to_save, **options):
    """A stack needs months: it learns on two made of ROWS, and then answers from `rows`."""
    log = [(*row, "2024-01-31" if at % 3 else "2024-02-29") for at, row in enumerate(ROWS)]
    days = ("03-01", "03-13", "03-25", "04-06", "04-18", "04-30")  # or a tiny log would be strays
    log += [(*row, f"2024-{day}") for row in rows for day in days]
    months = {"train": 1, "scored": 1, "warm_up": 2, "final": to_save}
    wiring = {"from": {"rows": "rows", "models": "base"}, "learners": "tree", "repeats": False}
    return {
        "log": source(sluice, "log", log, f"{RATED},time"),
        "rows": {"filter": "clean.windows", "from": "log", **months},
        "base": train("ease", feedback="rating"),
        "fit": train("stack", feedback="rating", **(wiring | options)),
    }


def blended(sluice, rows, **options):
    wiring = {"from": {"rows": "rows", "models": ["ease", "knn"]}}
    return {
        "rows": source(sluice, "rows", rows, RATED),
        "ease": train("ease", feedback="rating"),
        "knn": train("item_knn", feedback="rating"),
        "fit": train("blend", **(wiring | options)),
    }


def located(sluice, rows, **options):
    """Each taste has a town of its own."""
    numbers = {what: int("0" + what.strip("ixyz")) for _, what, _ in rows}
    places = [(what, 10 + at % TASTES, 20 + at / 1000) for what, at in numbers.items()]
    wiring = {"from": {"rows": "rows", "items": "places"}}
    return {
        "rows": source(sluice, "rows", rows, RATED),
        "places": source(sluice, "places", places, "item,latitude,longitude", **{"as": "items"}),
        "fit": train("distance", feedback="rating", **(wiring | options)),
    }


def crossing(sluice, model, rows, **options):
    """The source holds the users' ratings of every other item, under ids of its own."""
    first = min(rows)[1]
    kept = [row for row in rows if row[1] == first or ord(row[1][-1]) % 2]
    other = [(who, f"s{what}", rating) for who, what, rating in kept]
    wiring = {"from": {"rows": "rows", "source": "other"}}
    return {
        "rows": source(sluice, "rows", rows, RATED),
        "other": source(sluice, "other", other, RATED),
        "fit": train(model, feedback="rating", **(wiring | options)),
    }


def answers(sluice, stages, *words):
    """Of lists that come in rounds, the last round's."""
    got = modelling.answers(sluice, stages, *words)
    for name in got.keys() - {"notes"}:
        keys = [row.pop("round", "") for row in got[name]]
        got[name] = [row for row, key in zip(got[name], keys, strict=True) if key == keys[-1]]
    return got


def fitted(sluice, model, rows=ROWS, to_save=False, **options):
    if model == "stack":
        return stacked(sluice, rows, to_save, **options)
    if model in ("blend", "distance"):
        return (blended if model == "blend" else located)(sluice, rows, **options)
    if model in CROSSING:
        return crossing(sluice, model, rows, **options)
    return {
        "rows": source(sluice, "rows", rows, RATED),
        "fit": train(model, feedback="rating", **options),
    }


def share_of_taste(items, taste):
    return np.mean([int(each[1:]) % TASTES == taste for each in items])


def test_lists_hold_every_unseen_item_in_order(sluice, model):
    stages = {"all": predict("top", k=10**12), "few": predict("top", k=5)}
    got = answers(sluice, fitted(sluice, model) | stages)
    whole = lists(got["all"])
    assert list(whole) == [user(who) for who in range(USERS)]
    unseen = {(who, item(what)) for who in whole for what in range(ITEMS)} - SEEN
    assert Counter((row["user"], row["item"]) for row in got["all"]) == Counter(unseen)
    order = [(r["user"], r["fallback"], -float(r["score"]), r["item"]) for r in got["all"]]
    assert order == sorted(order)
    assert lists(got["few"]) == {who: items[:5] for who, items in whole.items()}


def test_a_pair_has_one_score_on_every_path(sluice, model):
    pairs = [(user(who), item(what)) for what in range(ITEMS) for who in (299, 7, 150, 999)]
    stages = {
        "asked": source(sluice, "asked", pairs),
        "top": predict("top", k=ITEMS),
        "some": predict("top", k=ITEMS, users="asked"),
        "among": predict("top", k=ITEMS, candidates="asked"),
        "pairs": predict("pairs", pairs="asked"),
    }
    got = answers(sluice, fitted(sluice, model, repeats=True) | stages)
    assert [(row["user"], row["item"]) for row in got["pairs"]] == pairs
    assert scores(got["pairs"]) == scores(got["some"])
    assert got["among"] == got["some"]
    known = [row for row in got["some"] if row["user"] != user(999)]
    assert known == [row for row in got["top"] if int(row["user"][1:]) in (7, 150, 299)]


def test_known_and_new_users_get_their_own_taste(sluice, model):
    history = [(f"new{what % TASTES}", item(what), 5) for what in range(24)]
    stages = {
        "history": source(sluice, "history", [*history, ("new0", "unheard-of", 5)], RATED),
        "top": predict("top", k=5, history="history"),
    }
    got = answers(sluice, fitted(sluice, model) | stages)
    found = lists(got["top"])
    assert {row["fallback"] for row in got["top"]} == {"0"}
    assert not {(who, what) for who, what, _ in history} & set(scores(got["top"]))
    if model not in ("popular", "cross_means"):
        shares = [share_of_taste(found[user(who)], who % TASTES) for who in range(USERS)]
        assert np.mean(shares) > 0.9
        assert all(share_of_taste(found[f"new{taste}"], taste) >= 0.8 for taste in range(TASTES))


def test_a_stranger_gets_popular_items_that_are_not_denied(sluice, model):
    fans = Counter(what for _, what, rating in ROWS if rating == 5)
    by_popularity = sorted(fans, key=lambda what: (-fans[what], what))
    denied = by_popularity[::2]
    stages = {
        "who": source(sluice, "who", [[user(1)], ["stranger"]], "user"),
        "deny": source(sluice, "deny", [[what] for what in denied], "item"),
        "top": predict("top", users="who", deny="deny"),
    }
    got = answers(sluice, fitted(sluice, model) | stages)
    assert lists(got["top"])["stranger"] == by_popularity[1:20:2]
    assert [row["fallback"] for row in got["top"]] == ["1"] * 10 + ["0"] * 10
    assert not {row["item"] for row in got["top"]} & set(denied)


def test_similar_items_share_a_taste_or_are_refused_before_running(sluice, model):
    stages = fitted(sluice, model) | {"like": predict("similar", k=5)}
    checked = sluice("check", sluice.pipeline(stages), status=None)
    if checked.returncode:
        assert f"{model} does not know which items are alike" in checked.stderr
        return
    found = lists(answers(sluice, stages)["like"], "item", "similar")
    assert list(found) == [item(what) for what in range(ITEMS)]
    assert all(len(set(others) - {what}) == 5 for what, others in found.items())
    assert np.mean([share_of_taste(found[what], int(what[1:]) % TASTES) for what in found]) > 0.9


def test_saving_and_row_order_change_nothing(sluice, model):
    save = {"save": {"filter": "write.model", "from": "fit", "path": "model"}}
    top = {
        "history": source(sluice, "history", [("new", item(3), 5), ("new", item(4), 1)], RATED),
        "top": predict("top", history="history"),
    }
    first = answers(sluice, fitted(sluice, model, to_save=True) | save | top, "--threads", 2)
    saved = sluice.write("saved", (sluice.out / "model").read_bytes())
    sluice.run(fitted(sluice, model, ROWS[::-1] + ROWS[:50], to_save=True) | save, "--threads", 2)
    assert (sluice.out / "model").read_bytes() == saved.read_bytes()
    loaded = answers(sluice, {"fit": {"filter": "ingest.model", "path": saved}} | top)
    assert loaded["top"] == first["top"]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([("a", "x", 3)], {}),
        ([("a", "007", 3), ("b", "7", 3)], {"a": ["7"], "b": ["007"]}),
        ([("a", "x", 5), ("a", "y", 5), ("b", "z", 1)], {"a": ["z"], "b": ["x", "y"]}),
    ],
)
def test_tiny_logs(sluice, model, rows, expected):
    got = answers(sluice, fitted(sluice, model, rows) | {"top": predict("top")})
    assert {who: sorted(items) for who, items in lists(got["top"]).items()} == expected
