"""The ready cross-domain pipelines, on generated catalogues and on Douban."""

import json

import numpy as np
import pytest

COLD = [str(who) for who in range(30, 90, 5)]
QUICK = {f"{stage}.epochs": 2 for stage in ("fit", "ddtcdr_fit", "no_transfer_fit")}
RATERS = ["quality", "ddtcdr", "no_transfer", "item_means", "user_bias"]


def catalogue(users, seed):
    """Each user takes mostly the items of one of three tastes. Odd users are more generous."""
    draws = np.random.default_rng(seed)
    return [
        (str(who), str(what), int(draws.integers(1, 4)) + 2 * (who % 2))
        for who in users
        for what in range(30)
        if draws.random() < (0.7 if (what + seed) % 3 == who % 3 else 0.1)
    ]


TARGET, SOURCE = catalogue(range(90), 0), catalogue(range(30, 120), 1)


def text(rows, between="\t"):
    return "".join(between.join(map(str, row)) + "\n" for row in rows)


def files(sluice, target=TARGET):
    return {
        "source": sluice.write("source.dat", text(SOURCE)),
        "target": sluice.write("target.dat", text(target)),
        "cold_users": sluice.write("cold.txt", "\n".join(COLD)),
    }


def run(sluice, name, params, command="run", status=0):
    sets = [word for key, value in params.items() for word in ("--set", f"{key}={value}")]
    path = sluice.root / "pipelines" / f"{name}.yaml"  # or a whole path
    return sluice(command, path, *sets, "--out", sluice.out, status=status)


def ndcg(gains, best):
    def gained(values):
        return sum(value / np.log2(rank + 2) for rank, value in enumerate(values[:10]))

    return gained(gains) / gained(sorted(best, reverse=True))


def test_the_metrics_follow_from_the_written_answers(sluice):
    run(sluice, "cross-domain", files(sluice) | QUICK)
    truth = {(who, what): rating for who, what, rating in TARGET if who in COLD}
    rows = sluice.rows("predictions.csv")
    assert list(rows[0]) == ["user", "item", "prediction"]
    assert [(row["user"], row["item"]) for row in rows] == list(truth)
    errors = np.array([float(row["prediction"]) for row in rows]) - list(truth.values())
    predicted = {(row["user"], row["item"]): row["prediction"] for row in rows}
    hits = [
        row for row in sluice.rows("recommendations.csv") if (row["user"], row["item"]) in truth
    ]
    assert hits
    assert all(row["prediction"] == predicted[row["user"], row["item"]] for row in hits)
    binary, graded = [], []
    for who in COLD:
        own = [rating for (user, _), rating in truth.items() if user == who]
        listed = [row["item"] for row in sluice.rows("recommendations.csv") if row["user"] == who]
        gains = [truth.get((who, what), 0) for what in listed]
        graded.append(ndcg(gains, own))
        binary.append(ndcg(np.sign(gains), np.sign(own)))
    metrics = sluice.metrics()
    expected = [abs(errors).mean(), np.sqrt((errors**2).mean()), np.mean(binary), np.mean(graded)]
    names = ["mae", "rmse", "ndcg@10", "graded_ndcg@10"]
    assert [metrics["quality"][name] for name in names] == pytest.approx(expected, rel=1e-5)
    assert metrics["user_bias"]["rmse"] < 0.8 * metrics["item_means"]["rmse"]
    assert metrics["ridge"]["ndcg@10"] > 1.5 * metrics["popular"]["ndcg@10"]


def test_the_cold_users_target_rows_reach_no_model(sluice):
    fits = ["fit", *(f"{name}_fit" for name in [*RATERS[1:], "popular", "ease", "ridge"])]
    keep = {f"keep_{fit}": {"filter": "write.model", "from": fit, "path": fit} for fit in fits}
    base = sluice.root / "pipelines" / "cross-domain.yaml"
    sluice.pipeline(keep, "keeping.yaml", extends=base)
    warm = [row for row in TARGET if row[0] not in COLD]
    other_ratings = [(who, what, 6 - r if who in COLD else r) for who, what, r in TARGET]
    other_items = [(who, what, 5) for who in COLD for what in ("0", "new")] + warm
    outcomes = []
    for target in (TARGET, other_ratings, other_items):
        run(sluice, sluice.folder / "keeping", files(sluice, target) | QUICK)
        names = [*fits, "recommendations.csv", "predictions.csv"]
        outcomes.append([(sluice.out / name).read_bytes() for name in names])
    assert outcomes[0] == outcomes[1]
    assert outcomes[0][:-1] == outcomes[2][:-1]


def test_k_is_chosen_on_other_cold_users(sluice):
    changed = [(who, what, 6 - r if who in COLD else r) for who, what, r in TARGET]
    sweeps = []
    for target in (TARGET, changed):
        run(sluice, "cross-domain", files(sluice, target) | QUICK, "sweep")
        sweeps.append(json.loads((sluice.out / "sweep.json").read_text()))
    scores = [{it["settings"]["fit.clusters"]: it["score"] for it in s["trials"]} for s in sweeps]
    assert sorted(map(int, scores[0])) == list(range(3, 11))
    assert scores[0] == scores[1]
    assert sweeps[0]["best"]["test"] != sweeps[1]["best"]["test"]


def test_cold_users_are_drawn_from_those_in_both_of_peoples_own_files(sluice):
    source = text([("독자", "책"), *(row[:2] for row in SOURCE)], ";")
    target = text([("앨범", "청취자"), *((what, who) for who, what, _ in TARGET)], ",")
    params = {
        "source": sluice.write("books.csv", source.encode("cp949")),
        "target": sluice.write("albums.csv", target.encode("cp949")),
        "encoding": "CP949",
        "user_column": "청취자",
        "item_column": "앨범",
        "source_user_column": "독자",
        "source_item_column": "책",
    }
    run(sluice, "cross-domain-top", params)
    drawn = {int(row["user"]) for row in sluice.rows("recommendations.csv")}
    assert len(drawn) == 12
    assert drawn <= set(range(30, 90))


def test_the_movies_are_described_without_the_cold_users_tags(sluice):
    genres = {"s": ["Action|Comedy", "Horror", "Crime"], "t": ["Drama", "Comedy", "Romance"]}
    films = [(f"{side}{n}", f"Film {n}", genres[side][n % 3]) for side in "st" for n in range(30)]
    sides = (("s", SOURCE), ("t", TARGET))
    log = [(who, side + what, rating) for side, rows in sides for who, what, rating in rows]
    sluice.write("ml/ratings.csv", text([("userId", "movieId", "rating"), *log], ","))
    sluice.write("ml/movies.csv", text([("movieId", "title", "genres"), *films], ","))
    params = {"data": sluice.folder / "ml", "cold_users": files(sluice)["cold_users"]}
    predictions = []
    for more in ([], [(COLD[0], "t2", "sad")], [("1", "t2", "sad")]):
        tags = [("userId", "movieId", "tag"), ("1", "t1", "sad"), ("2", "t4", "sad"), *more]
        sluice.write("ml/tags.csv", text(tags, ","))
        done = run(sluice, "cross-domain-movies", params | QUICK | {"no_text_fit.epochs": 1})
        assert "changing the filter" not in done.stderr
        predictions.append(sluice.rows("predictions.csv"))
    assert predictions[0] == predictions[1] != predictions[2]
    assert {row["item"][0] for row in predictions[0]} == {"t"}


@pytest.mark.parametrize(
    ("source", "target", "popular", "least"),
    [("book", "music", 0.072, 0.083), ("music", "book", 0.155, 0.16)],
)
def test_lists_on_douban(sluice, data, source, target, popular, least):
    paths = [data / "douban" / f"{name}.ratings.dat" for name in (source, target)]
    if not paths[0].exists():
        pytest.skip("the Douban files are not in SLUICE_DATA")
    one, other = ({line.split()[0] for line in path.read_text().splitlines()} for path in paths)
    cold = sluice.write("cold.txt", "\n".join(who for who in one & other if int(who) % 5 == 0))
    run(sluice, "cross-domain-top", {"source": paths[0], "target": paths[1], "cold_users": cold})
    assert sluice.metrics()["popular"]["ndcg@10"] == pytest.approx(popular, abs=0.0005)
    assert sluice.metrics()["quality"]["ndcg@10"] > least
