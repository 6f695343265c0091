"""clean.dialogues, clean.negatives, and folds of whole users."""

import random
from collections import Counter

import pytest

TURNS = """\
dialogue,speaker,text,tags
a,system,hello,INTRO
a,user,a coat please,
a,system,one moment,WAIT
a,shown,coat1 shoe1,
a,system,like it?,ASK_TYPE;CONFIRM_SHOW
a,user,too dark,USER_FAIL
a,shown,coat2,
a,user,is it warm?,
a,user,only the colour,USER_SUCCESS_PART
a,shown,coat3,
a,user,show more,
a,shown,coat4,
a,shown,shoe2 shoe2,
a,user,lovely,USER_SUCCESS
a,system,bye,CLOSING
b,user,a hat,
b,shown,hat1,
"""
FIRST = "hello\na coat please"
LAST = FIRST + "\ntoo dark\nis it warm?\nonly the colour\nshow more"


def cut(alone, **options):
    found = alone("clean.dialogues", {"turns": TURNS}, ["rows", "requests"], **options)
    texts = {row["user"]: row["text"] for row in found["requests"]}
    return [(r["user"], r["item"], r["rating"]) for r in found["rows"]], texts, found.notes


def test_a_dialogue_is_cut_at_each_showing(alone):
    rows, texts, notes = cut(alone)
    assert rows == [
        ("a/1", "coat1", 0),
        ("a/1", "shoe1", 0),
        ("a/4", "coat4", 1),
        ("a/5", "shoe2", 1),
    ]
    assert texts == {"a/1": FIRST, "a/4": LAST, "a/5": LAST}
    assert "skipped 2 rows of shown items that got no verdict" in notes
    assert "skipped 1 row of shown items that the user liked in part" in notes


def test_the_options_of_cutting(alone):
    rows, texts, _ = cut(alone, verdict="text", partial="suits", speakers="user")
    assert ("a/2", "coat2", 1) in rows
    assert texts["a/1"] == "a coat please\ntoo dark"
    rows, texts, _ = cut(alone, partial="unsuited", drop=[])
    assert ("a/2", "coat2", 0) in rows
    assert texts["a/1"] == FIRST + "\none moment"


@pytest.mark.parametrize(
    ("turns", "message"),
    [
        (TURNS.replace("b,user", "b,usre"), "dialogue 'b': unknown speaker 'usre'"),
        (TURNS.replace("USER_", ""), "no shown item is followed"),
        (TURNS + "c,user,x,\n" * 1001, "dialogue 'c': it has 1,001 turns"),
    ],
    ids=["speaker", "verdicts", "length"],
)
def test_refusals_of_cutting(alone, turns, message):
    assert message in alone("clean.dialogues", {"turns": turns}, [], refused=True).notes


STOCK = [f"coat{at},coat" for at in range(20)] + [f"hat{at},hat" for at in range(3)]


def sampled(alone, rows, stock=STOCK, **options):
    given = [dict(zip(("user", "item", "rating", "dialogue"), r, strict=True)) for r in rows]
    items = {"text": "\n".join(["item,type", *stock]), "as": "items"}
    found = alone("clean.negatives", {"rows": given, "items": items}, **options)
    assert found["rows"][: len(given)] == given
    added = found["rows"][len(given) :]
    assert all(row["rating"] == 0 for row in added)
    return sorted((row["user"], row["item"]) for row in added), found.notes


def test_false_items_are_even_of_one_type_and_never_true_in_the_dialogue(alone):
    rows = [
        (f"{at}/{cut}", item, rating, f"d{at}")
        for at in range(200)
        for cut, item, rating in [(1, "coat0", 1), (1, "coat1", 0), (2, "coat2", 1)]
    ]
    added, _ = sampled(alone, rows, ratio=5)
    assert len(set(added)) == len(added)
    assert Counter(user for user, _ in added) == {row[0]: 5 for row in rows}
    assert {item for _, item in added} == {f"coat{at}" for at in range(20)} - {"coat0", "coat2"}
    counts = Counter(item for user, item in added if user.endswith("/1"))
    assert "coat1" not in counts
    assert min(counts.values()) > 35 and max(counts.values()) < 85  # 59 +- 6.4

    random.Random(0).shuffle(rows)
    assert sampled(alone, rows, STOCK[::-1], ratio=5)[0] == added
    assert sampled(alone, rows, ratio=5, seed=1)[0] != added


def test_a_small_type_gives_what_it_has(alone):
    rows = [("u", "hat0", 1, "d"), ("u", "unheard", 1, "d")]
    added, notes = sampled(alone, rows)
    assert added == [("u", "hat1"), ("u", "hat2")]
    assert "left 1 row with fewer false items" in notes
    assert "left 1 row without false items" in notes
    assert len(sampled(alone, rows, type="none")[0]) == 4


def test_user_folds_test_each_whole_user_once(alone):
    rows = [{"user": f"u{user}", "item": item} for user in range(23) for item in "aab"]
    found = alone("clean.split", {"rows": rows}, ["train", "test"], by="user_folds")
    tested = Counter((row["round"], row["user"]) for row in found["test"])
    assert len(tested) == 23 and set(tested.values()) == {3}
    assert sorted(Counter(fold for fold, _ in tested).values()) == [4, 4, 5, 5, 5]
    assert len(found["train"]) == 4 * len(rows)
    assert not any((row["round"], row["user"]) in tested for row in found["train"])
