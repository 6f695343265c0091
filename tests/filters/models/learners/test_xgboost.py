"""Only fitting boosted trees needs the library."""

import pytest

LOG = {"filter": "ingest.sample", "users": 60, "items": 30, "rows": 4000, "repeats": 0.5}
WINDOWS = {"filter": "clean.windows", "from": "log", "train": 3, "scored": 1, "warm_up": 1}
TOP = {"filter": "predict.top", "from": "fit"}
LISTS = {"filter": "write.table", "from": "top", "path": "lists.csv"}


def fitting(**options):
    fit = {"filter": "train.stack", "from": "windows.train", "trees": 5, **options}
    save = {"filter": "write.model", "from": "fit"}
    windows = {**WINDOWS, "final": True}
    lists = {**LISTS, "rounds": "final"}
    return {"log": LOG, "windows": windows, "fit": fit, "save": save, "top": TOP, "lists": lists}


@pytest.fixture
def hide_xgboost(sluice, monkeypatch):
    def hide():
        for name in ("libxgboost.so", "libxgboost.so.0"):
            sluice.write(f"libraries/{name}", "")
        monkeypatch.setenv("LD_LIBRARY_PATH", str(sluice.folder / "libraries"))

    return hide


def test_check_names_the_package_and_the_way_round_it(sluice, hide_xgboost):
    hide_xgboost()
    message = sluice("check", sluice.pipeline(fitting()), status=2).stderr
    assert "install libxgboost0" in message
    assert "learners: [tree, network]" in message
    sluice.run(fitting(learners=["tree", "network"]))
    assert sluice.rows("lists.csv")


def test_a_saved_model_scores_without_it(sluice, hide_xgboost):
    sluice.run(fitting())
    expected = [(row["user"], row["item"], row["score"]) for row in sluice.rows("lists.csv")]
    saved = (sluice.out / "model.sluice").rename(sluice.folder / "model.sluice")
    hide_xgboost()
    sluice.run({"fit": {"filter": "ingest.model", "path": saved}, "top": TOP, "lists": LISTS})
    assert expected
    assert [
        (row["user"], row["item"], row["score"]) for row in sluice.rows("lists.csv")
    ] == expected
