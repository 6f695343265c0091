import json
import sqlite3
import subprocess
import sys
import time
from datetime import date, timedelta

import pytest

PROGRAM = """import sluice
def fit(data):
    liked = data.liked.toarray()
    return sluice.item_weights(liked.T @ liked)
sluice.train(fit)
"""


def review(shelf, number):
    return shelf.entries()[number]["review"]


def holdout_score(sluice, *sets):
    """What an ordinary run makes of a recipe, on the same split."""
    words = [word for change in ("data=log.csv", *sets) for word in ("--set", change)]
    sluice("run", sluice.root / "pipelines/holdout.yaml", "--out", sluice.out, *words)
    return pytest.approx(sluice.metrics()["quality"]["ndcg@10"])


def variant(sluice, **stages):
    return sluice.pipeline(stages, "mine.yaml", extends=sluice.root / "pipelines/nightly.yaml")


def test_the_first_night_promotes_a_model_of_all_the_data(sluice, shelf):
    assert "and promoted it" in shelf.night()
    assert shelf.entries()[1]["data"]["rows"] == 1200
    assert review(shelf, 1)["value"] == holdout_score(sluice, "model=item_knn")
    parts = sluice("tap", "models/1/model.sluice").stdout
    assert "seen/indices,int32,1200," in parts
    assert b"Item 17" in (shelf.folder / "1/model.sluice").read_bytes()


def test_an_unchanged_recipe_is_not_fitted_again(sluice, shelf):
    shelf.night()
    shelf.write_log(days=21)
    assert "fitting the recipe" not in shelf.night()
    shelf.night(flags=("--out", sluice.out))
    assert sluice.record()["stages"]["fit"]["cached"]
    assert (shelf.current(), review(shelf, 3)["verdict"]) == (3, "same recipe")


def test_the_old_recipe_is_judged_on_tonight_s_split(sluice, shelf):
    shelf.night("fit.neighbors=7", "k=3", "split.test=0.5")
    shelf.write_log(days=24)
    said = shelf.night("model=popular")
    assert "published version 2" in said
    assert "did not promote it: its recipe is worse than that of version 1" in said
    assert shelf.current() == 1
    assert review(shelf, 2)["value"] == holdout_score(sluice, "model=popular")
    expected = holdout_score(sluice, "model=item_knn", "fit.neighbors=7")
    assert review(shelf, 2)["current_value"] == expected


def test_a_better_recipe_is_promoted_though_the_old_log_is_gone(sluice, shelf):
    sluice.write("old.csv", (sluice.folder / "log.csv").read_bytes())
    shelf.night("model=popular", "data=old.csv")
    (sluice.folder / "old.csv").unlink()
    piped = (sluice.folder / "log.csv").read_bytes()
    assert "no worse than" in shelf.night("data=-", stdin=piped)
    assert shelf.current() == 2


def test_a_version_without_a_split_is_refitted_on_the_training_rows(sluice, shelf):
    shelf.publish("ease")
    shelf.night()
    assert review(shelf, 2)["current_value"] == holdout_score(sluice, "model=ease")


def test_a_recipe_takes_in_the_stages_after_the_split(sluice, shelf):
    busy = {"filter": "clean.keep", "from": "split.train", "where": "user starts_with u1"}
    shelf.night(pipeline=variant(sluice, few=busy, fit={"from": "few"}))
    shelf.night()
    judged = review(shelf, 2)
    assert judged["current_value"] == pytest.approx(review(shelf, 1)["value"])
    assert judged["current_value"] < judged["value"]


def test_a_stack_is_refitted_with_its_base_model_on_the_same_windows(sluice, shelf):
    windows = {"filter": "clean.windows", "from": "log", "train": 2, "scored": 1, "warm_up": 2}
    sources = {"rows": "split.train", "models": "base", "items": "log.items"}
    stages = {
        "log": {"filter": "ingest.sample", "rows": 4000},
        "split": {**windows, "final": True},
        "base": {"filter": "train.popular", "from": "split.train"},
        "fit": {"filter": "train.stack", "from": sources, "trees": 5},
        "top": {"filter": "predict.top", "from": {"model": "fit", "users": "split.test"}},
        "quality": {"filter": "evaluate.ranking", "from": {"ranked": "top", "truth": "split.test"}},
        "publish": {**shelf.stages()["publish"], "promote": "no_worse"},
    }
    sluice.run(stages, "--threads", 1)
    sluice.run(stages, "--threads", 1, "--set", "fit.trees=1")
    judged = review(shelf, 2)
    assert judged["current_value"] == pytest.approx(review(shelf, 1)["value"])
    assert judged["current_value"] != pytest.approx(judged["value"])


def test_a_loss_must_be_both_small_and_within_chance(shelf):
    shelf.night("fit.neighbors=30")
    assert "is worse" in shelf.night("model=popular", "publish.tolerance=1")
    assert "is worse" in shelf.night("fit.neighbors=5", "publish.tolerance=0")
    assert "within chance" in shelf.night("fit.neighbors=5", "publish.tolerance=0.2")
    assert shelf.current() == 4


def test_less_of_an_error_is_better(shelf):
    sets = ("quality.miss_rate=true", "publish.metric=miss@10")
    shelf.night("model=popular", *sets)
    assert "no worse" in shelf.night(*sets)
    assert "is worse" in shelf.night("model=popular", *sets)
    assert "did you mean 'ndcg@10'" in shelf.night("publish.metric=ndcg@1", status=2)


def test_a_recipe_that_cannot_be_judged_holds_the_new_version_back(shelf):
    shelf.night()
    assert "differ in their masking" in shelf.night("fit.repeats=true")
    shelf.rewrite("1/version.json", lambda old: old.replace(b"train.item_knn", b"train.retired"))
    said = shelf.night()
    assert "cannot be judged" in said
    assert "promote 3" in said
    assert (shelf.current(), review(shelf, 3)["verdict"]) == (1, "not compared")


def test_an_edited_program_is_not_the_same_recipe(sluice, shelf, monkeypatch):
    monkeypatch.setenv("SLUICE_PYTHON", sys.executable)
    program = sluice.write("mine.py", PROGRAM)
    shelf.night("fit.filter=./mine.py")
    assert "is that of version 1" in shelf.night("fit.filter=./mine.py")
    program.write_text(PROGRAM.replace("(liked.T", "(-liked.T"))
    assert "mine.py has changed" in shelf.night("fit.filter=./mine.py")
    assert shelf.current() == 2


def test_a_rollback_during_the_run_stands(sluice, shelf):
    shelf.night()
    shelf.night()
    sets = ["--set", "data=-", "--set", "models=models", "--set", "model=item_knn"]
    words = [sluice.binary, "run", sluice.root / "pipelines/nightly.yaml", *sets]
    run = subprocess.Popen(words, cwd=sluice.folder, stdin=subprocess.PIPE, stderr=subprocess.PIPE)
    while run.poll() is None and not list(shelf.folder.glob(".sluice-*/draft")):
        time.sleep(0.01)
    shelf("rollback")
    said = run.communicate((sluice.folder / "log.csv").read_bytes())[1]
    assert b"the current version changed during the run" in said
    assert shelf.current() == 1


def test_the_judged_model_must_be_the_one_that_is_refitted(sluice, shelf):
    assert "`final: true`" in shelf.night("split.final=false", status=2)
    refit = {"filter": "train.popular", "from": "log"}
    apart = variant(sluice, refit=refit, publish={"from": "refit"})
    sets = ("--set", "data=log.csv", "--set", "models=models")
    assert "`final: true`" in sluice("check", apart, *sets, status=2).stderr


@pytest.mark.parametrize(
    ("shape", "figures"),
    [
        ({"days": 10}, "it has 600 rows, and version 1 had 1,200"),
        ({"users": 40, "days": 30}, "it has 40 users, and version 1 had 60"),
        ({"days": 19}, "its last date is 2020-03-19, and version 1's was 2020-03-20"),
    ],
)
def test_data_that_looks_cut_off_is_refused(sluice, shelf, shape, figures):
    shelf.night()
    shelf.write_log(**shape)
    said = shelf.night(flags=("--out", sluice.out), status=2)
    assert figures in said
    assert "--set publish.accept_data=true" in said
    assert shelf.names() == ["1", "current.json"]
    assert not sluice.out.exists()
    shelf.night("publish.accept_data=true")
    assert shelf.current() == 2


@pytest.mark.parametrize("stray", [date(2021, 3, 1), date(2999, 1, 1)])
def test_a_stray_date_neither_blocks_nor_hides(shelf, stray):
    row = f"u1,i1,{stray},Item 1\n"
    shelf.write_log(row)
    shelf.publish()
    assert shelf.entries()[1]["data"]["last"] == str(stray)
    shelf.write_log(row, days=19)
    assert "its last date is 2020-03-19" in shelf.publish(status=2)
    shelf.write_log()
    shelf.publish()


def test_many_rows_dated_next_week_do_not_block(shelf):
    first = date.today() - timedelta(25)
    rows = "".join(f"u{user},i1,{first + timedelta(32)},Item 1\n" for user in range(60))
    shelf.write_log(rows, first=first)
    shelf.publish()
    shelf.write_log(first=first)
    shelf.publish()


def test_events_are_learned_from_and_hide_no_cut(sluice, shelf):
    link = sqlite3.connect(sluice.folder / "serving.db")
    link.executescript(
        "PRAGMA application_id = 0x536c6365; PRAGMA user_version = 1;"
        "CREATE TABLE events (user, id, item, value, time)"
    )
    later = 1_600_000_000 * 10**6
    rows = [(f"new{n % 200}", n, f"i{n % 119}", 1, later + n) for n in range(6000)]
    link.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?)", rows)
    link.commit()
    link.close()
    shelf.night("events=serving.db", "model=popular")
    data = json.loads(shelf("show", "--json").stdout)["data"]
    assert (data["rows"], data["recorded"], data["users"]) == (7200, 6000, 260)
    assert "unrecorded/" in sluice("tap", "models/1/model.sluice").stdout
    assert "than that of version 1" in shelf.night("events=serving.db")
    shelf.write_log(days=19)
    assert "its last date is 2020-03-19" in shelf.night("events=serving.db", status=2)
    shelf.write_log(users=30)
    assert "600 rows besides the recorded" in shelf.night("events=serving.db", status=2)
