"""Splits, models and metrics together."""

import statistics

import pytest

SAMPLE = {"filter": "ingest.sample"}


def protocol(model, log=SAMPLE, **split):
    return {
        "log": log,
        "split": {"filter": "clean.split", "from": "log", **split},
        "fit": {"filter": f"train.{model}", "from": "split.train"},
        "top": {"filter": "predict.top", "from": {"model": "fit", "users": "split.test"}, "k": 10},
        "quality": {"filter": "evaluate.ranking", "from": {"ranked": "top", "truth": "split.test"}},
    }


def rating_protocol(model):
    return protocol(model, by="random") | {
        "top": {"filter": "predict.pairs", "from": {"model": "fit", "pairs": "split.test"}},
        "quality": {"filter": "evaluate.rating", "from": {"scores": "top", "truth": "split.test"}},
    }


def quality(sluice, stages):
    sluice.run(stages)
    return sluice.metrics()["quality"]


def test_generated_data_rewards_a_personal_model(sluice):
    popular, personal = (
        quality(sluice, protocol(name))["ndcg@10"] for name in ("popular", "item_knn")
    )
    assert personal > 1.5 * popular > 0


def test_training_items_that_outscore_the_test_item_are_masked(sluice):
    rows = [f"{user},seen{n},{1e9 + n:.0f}" for user in "uvw" for n in range(10)]
    rows += ["u,new,1100000000", "v,new,900000000"]
    log = {
        "filter": "ingest.table",
        "path": sluice.write("log.csv", "user,item,time\n" + "\n".join(rows)),
    }
    stages = protocol("popular", log, by="cutoff", cutoff="2003-01-01")
    assert quality(sluice, stages)["mrr@1"] == 1


def test_folds_are_judged_one_by_one_and_averaged(sluice):
    stages = protocol("popular", by="folds", folds=3)
    stages["save"] = {"filter": "write.table", "from": "quality", "path": "users.csv"}
    recall = quality(sluice, stages)["recall@10"]
    rows = sluice.rows("users.csv")
    folds = [[float(row["recall@10"]) for row in rows if row["round"] == fold] for fold in "123"]
    assert recall == pytest.approx(statistics.fmean(map(statistics.fmean, folds)))


def test_sampled_candidates_are_easier_than_all_items(sluice):
    stages = protocol("item_knn", by="last")
    against_all = quality(sluice, stages)["hit@10"]
    stages["some"] = {
        "filter": "clean.candidates",
        "from": {"truth": "split.test", "train": "split.train"},
    }
    stages["top"] = {"filter": "predict.pairs", "from": {"model": "fit", "pairs": "some"}}
    assert against_all + 0.1 < quality(sluice, stages)["hit@10"] < 1


def test_only_a_rating_model_is_judged_on_ratings(sluice):
    errors = quality(sluice, rating_protocol("als"))
    assert 0 < errors["mae"] < errors["rmse"] < 1
    assert (
        "are not ratings"
        in sluice("check", sluice.pipeline(rating_protocol("ease")), status=2).stderr
    )


def test_movielens_matches_the_numpy_reference(sluice, data):
    log = {
        "filter": "ingest.table",
        "path": data / "ml-latest-small" / "ratings.csv",
        "columns": {"rating": "none"},
    }
    stages = protocol("popular", log, by="time", ties="row")
    assert quality(sluice, stages)["ndcg@10"] == pytest.approx(0.088, abs=0.002)
