"""sluice compare."""

import csv
import json
import math
import sys
from collections import defaultdict

import numpy as np
import pytest
from experiments import FUTURE, HEADER, PAST, RANDOM_SPLIT, RATINGS, rows, stages

POPULAR = {"filter": "train.popular"}
USERS = {"filter": "write.table", "from": "quality", "path": "users.csv"}


@pytest.fixture(autouse=True)
def logs(sluice):
    sluice.write("log.csv", HEADER + PAST + FUTURE)


def run(sluice, name, *words, **changes):
    path = sluice.pipeline(stages(**changes), name=f"{name}.yaml")
    sluice("run", path, "--out", name, *words)


def compare(sluice, *words, **how):
    done = sluice("compare", *words, "--out", sluice.out, **how)
    if done.returncode:
        assert not sluice.out.exists()
        return done.stderr
    return json.loads((sluice.out / "comparison.json").read_text())


def user_rows(sluice, name):
    with (sluice.folder / name / "users.csv").open() as file:
        return list(csv.DictReader(file))


def two_sided(t, freedom):
    """Integrates Student's density, with x = sqrt(freedom) * tan(angle)."""
    edges = np.linspace(math.atan(abs(t) / math.sqrt(freedom)), math.pi / 2, 20001)
    area = np.sum(np.cos((edges[1:] + edges[:-1]) / 2) ** (freedom - 1) * np.diff(edges))
    scale = math.exp(math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2))
    return 2 * area * scale / math.sqrt(math.pi)


def paired_p(differences):
    error = np.std(differences, ddof=1) / math.sqrt(len(differences))
    return two_sided(np.mean(differences) / error, len(differences) - 1)


def resampled(count):
    return np.random.default_rng(0).integers(count, size=(20000, count))


def require_interval(found, samples):
    assert found == pytest.approx(np.percentile(samples, [2.5, 97.5]), abs=0.25 * np.std(samples))


def test_the_figures_match_numpy(sluice):
    run(sluice, "a", split=RANDOM_SPLIT, fit=POPULAR, users=USERS)
    run(sluice, "b", split=RANDOM_SPLIT, fit={"neighbors": 20}, users=USERS)
    result = compare(sluice, "a", "b", "a", "--metric", "ndcg@5", "--metric", "hit@5")
    assert result["metrics"] == ["ndcg@5", "hit@5"]
    assert result["differences"][:2] == ["fit.filter", "fit.neighbors"]
    assert [each["settings"]["fit.neighbors"] for each in result["runs"]] == [None, 20, None]
    first, second, third = (each["metrics"] for each in result["runs"])
    for metric in result["metrics"]:
        a, b = (np.array([float(row[metric]) for row in user_rows(sluice, name)]) for name in "ab")
        drawn = resampled(len(a))
        assert result["users"] == len(a)
        assert second[metric]["value"] == pytest.approx(b.mean())
        assert second[metric]["difference"] == pytest.approx((b - a).mean())
        assert second[metric]["p"] == pytest.approx(paired_p(b - a), rel=1e-4)
        assert "p" not in first[metric]
        assert (third[metric]["p"], third[metric]["verdict"]) == (1, "unclear")
        assert third[metric]["difference_interval"] == [0, 0]
        if metric == "ndcg@5":
            require_interval(first[metric]["interval"], a[drawn].mean(axis=1))
            require_interval(second[metric]["difference_interval"], (b - a)[drawn].mean(axis=1))
    low, high = sorted(second.values(), key=lambda cell: cell["p"])
    assert low["p_adjusted"] == pytest.approx(4 * low["p"])
    assert high["p_adjusted"] == pytest.approx(max(4 * low["p"], 3 * high["p"]))
    assert second["ndcg@5"]["verdict"] == "better"
    assert compare(sluice, "b", "a")["runs"][1]["metrics"]["ndcg@5"]["verdict"] == "worse"


def test_one_command_swaps_a_filter_and_always_says_the_same(sluice):
    sluice.pipeline(stages(split=RANDOM_SPLIT, quality={"k": 5}), name="base.yaml")
    words = ["compare", "base.yaml", "--try", "fit.filter=train.ease fit.l2=7"]
    words += ["--try", "quality.k=[3, 5] top.k=6"]
    table = sluice(*words, "--threads", "1").stdout
    assert sluice(*words, "--threads", "2", "--no-cache").stdout == table
    lines = [line.split() for line in table.splitlines()]
    assert ["fit.filter", "train.item_knn", "train.ease", "train.item_knn"] in lines
    assert ["fit.l2", "-", "7", "-"] in lines
    assert ["top.k", "5", "5", "6"] in lines
    assert "ndcg@5" in table
    assert "ndcg@3" not in table
    for folder in sluice.folder.glob("runs/*"):
        assert sorted(path.name for path in folder.iterdir()) == ["comparison.json", "report.html"]
    assert len(list(sluice.folder.glob("runs/*"))) == 2


def test_a_variant_of_a_finished_run_that_changes_nothing_shows_nothing(sluice):
    run(sluice, "a", split=RANDOM_SPLIT)
    result = compare(sluice, "a", "--try", "fit.neighbors=100")
    assert result["differences"] == []
    assert {cell["difference"] for cell in result["runs"][1]["metrics"].values()} == {0}


def test_a_user_is_one_unit_over_all_rounds(sluice):
    folds = {"by": "folds", "folds": 3, "cutoff": None}
    run(sluice, "a", split=folds, fit={"neighbors": 3}, users=USERS)
    run(sluice, "b", split=folds, fit={"neighbors": 5}, users=USERS)
    result = compare(sluice, "a", "b")
    differences = defaultdict(float)
    for a, b in zip(user_rows(sluice, "a"), user_rows(sluice, "b"), strict=True):
        differences[a["user"]] += (float(b["ndcg@5"]) - float(a["ndcg@5"])) / 3
    assert (len(user_rows(sluice, "a")), result["users"]) == (120, 40)
    cell = result["runs"][1]["metrics"]["ndcg@5"]
    assert cell["p"] == pytest.approx(paired_p(list(differences.values())), rel=1e-4)


def test_errors_weigh_users_by_their_ratings_and_less_is_better(sluice):
    for name, l2 in ("a", 0.01), ("b", 3):
        fit = {**RATINGS["fit"], "l2": l2}
        run(sluice, name, **{**RATINGS, "fit": fit}, split=RANDOM_SPLIT, users=USERS)
    cell = compare(sluice, "a", "b")["runs"][1]["metrics"]["rmse"]
    weights = np.array([float(row["weight"]) for row in user_rows(sluice, "a")])
    a, b = (weights * [float(row["rmse"]) ** 2 for row in user_rows(sluice, name)] for name in "ab")
    drawn = resampled(len(b))
    assert cell["value"] == pytest.approx(math.sqrt(b.sum() / weights.sum()))
    require_interval(cell["interval"], np.sqrt(b[drawn].sum(axis=1) / weights[drawn].sum(axis=1)))
    ratio = (b - a).sum() / weights.sum()
    assert cell["p"] == pytest.approx(
        paired_p(b - a - ratio * (weights - weights.mean())), rel=1e-4
    )
    assert cell["difference"] < 0
    assert cell["verdict"] == "better"


def test_the_order_of_the_rows_and_a_missing_input_do_not_matter(sluice):
    run(sluice, "a")
    sluice.write("log.csv", HEADER + "".join(reversed((PAST + FUTURE).splitlines(True))))
    run(sluice, "b")
    (sluice.folder / "log.csv").unlink()
    result = compare(sluice, "a", "b")
    assert result["differences"] == [f"contents of {sluice.folder / 'log.csv'}"]
    assert result["runs"][1]["metrics"]["ndcg@5"]["difference_interval"] == [0, 0]


def sampled(negatives):
    sources = {"truth": "split.test", "train": "split.train"}
    return {
        "drawn": {"filter": "clean.candidates", "from": sources, "negatives": negatives},
        "top": {"filter": "predict.pairs", "from": {"model": "fit", "pairs": "drawn"}, "k": None},
    }


def listing(**more):
    return {"top": {"from": {"model": "fit", "users": "split.test", **more}}}


@pytest.mark.parametrize(
    ("first", "second", "subject"),
    [
        ({}, {"split": {"cutoff": "2021-03-02"}}, "test data"),
        ({}, {"quality": {"relevant_from": 4}}, "test data"),
        ({}, sampled(9), "candidates"),
        (sampled(9), sampled(10), "candidates"),
        ({}, listing(candidates="split.test"), "candidates"),
        ({}, listing(deny="split.test"), "candidates"),
        ({}, {"fit": {"repeats": True}}, "masking"),
    ],
)
def test_runs_on_different_terms_are_refused(sluice, first, second, subject):
    run(sluice, "a", **first)
    run(sluice, "b", **second)
    error = compare(sluice, "a", "b", status=2)
    assert f"'a' and 'b' are not comparable, as they differ in their {subject}" in error


def test_a_cleaner_of_the_training_rows_is_compared_with_a_note(sluice):
    tidy = {"filter": "clean.keep", "from": "split.train", "where": "rating >= 1"}
    path = sluice.pipeline(stages(tidy=tidy, fit={"from": "tidy"}))
    tries = ["--try", "tidy.where=rating >= 3", "--try", "fit.feedback=rating fit.relevant_from=3"]
    result = compare(sluice, path, *tries)
    assert all("verdict" in each["metrics"]["ndcg@5"] for each in result["runs"][1:])
    [note] = result["notes"]
    assert note.startswith("'tidy.where=rating >= 3' has other training rows")
    assert note in sluice("compare", path, *tries).stdout


def test_other_held_out_ratings_or_another_split_seed_are_refused(sluice):
    run(sluice, "a", **RATINGS)
    run(sluice, "c", split=RANDOM_SPLIT)
    run(sluice, "d", "--seed", "1", split=RANDOM_SPLIT)
    sluice.write("log.csv", HEADER + PAST + FUTURE.replace(",5,", ",4,", 1))
    run(sluice, "b", **RATINGS)
    assert "held-out ratings" in compare(sluice, "a", "b", status=2)
    assert "Their seeds differ" in compare(sluice, "c", "d", status=2)


def test_seeds_pair_like_with_like(sluice):
    values = {}
    for seed in 4, 5, 6:
        for name, fit in ("a", POPULAR), ("b", {"neighbors": 5}):
            run(sluice, f"{name}{seed}", "--seed", seed, split=RANDOM_SPLIT, fit=fit)
            metrics = json.loads((sluice.folder / f"{name}{seed}/metrics.json").read_text())
            values.setdefault(name, []).append(metrics["quality"]["recall@5"])
    result = compare(sluice, "a4", "b4", "--seeds", "3", "--no-cache")
    differences = np.subtract(values["b"], values["a"])
    found = result["runs"][1]["metrics"]["recall@5"]["seeds"]
    assert result["seeds"] == [4, 5, 6]
    assert found.pop("values") == pytest.approx(values["b"])
    assert found == pytest.approx(
        {
            "mean": np.mean(values["b"]),
            "deviation": np.std(values["b"], ddof=1),
            "difference": differences.mean(),
            "difference_deviation": differences.std(ddof=1),
        }
    )


def test_seeds_need_the_inputs_as_they_were(sluice):
    run(sluice, "a")
    piped = sluice.pipeline(stages(log={"path": "-"}))
    sluice("run", piped, "--out", "piped", stdin=HEADER + PAST + FUTURE)
    assert "cannot be read again" in compare(sluice, "piped", "--seeds", "2", status=2)
    sluice.write("log.csv", HEADER + PAST + rows(3, 2021, 6))
    assert "log.csv has changed" in compare(sluice, "a", "--seeds", "2", status=2)
    result = compare(sluice, piped, "--seeds", "2", stdin=HEADER + PAST + FUTURE)
    assert result["seeds"] == [0, 1]


def test_an_edit_to_a_program_s_module_is_a_difference(sluice, monkeypatch):
    monkeypatch.setenv("SLUICE_PYTHON", sys.executable)
    sluice.write("model.py", "import sluice, weights\nsluice.train(weights.fit)")
    fit = "lambda data: sluice.item_weights(data.liked.toarray().T @ data.liked.toarray())"
    for name in "ab":
        module = sluice.write("weights.py", f"import sluice\nfit = {fit}  # {name}")
        run(sluice, name, fit={"filter": "./model.py"})
    assert f"{module} has changed" in compare(sluice, "a", "--seeds", "2", status=2)
    assert compare(sluice, "a", "b")["differences"] == [f"contents of {module}"]


def test_bad_requests_and_damaged_folders(sluice):
    run(sluice, "a")
    for words, message in [
        (["nowhere"], "cannot read nowhere"),
        (["."], "has no run.json"),
        (["a", "--metric", "ndgc@5"], "did you mean 'ndcg@5'"),
        (["a", "--stage", "top"], "unknown evaluating stage"),
        (["a", "--try", "fit.neighbors"], "expected PARAM=VALUE"),
        (["a", "--try", "fit.neighbors=0"], "--try fit.neighbors=0: neighbors"),
        (["a", "--try", "top.k=3"], "no metric in common"),
        (["a", "--set", "top.k=3"], "use --try"),
    ]:
        assert message in compare(sluice, *words, status=2)
    assert "holds a run" in sluice("compare", "a", "--out", "a", status=2).stderr
    stream = sluice.folder / "a/quality.users.stream"
    stream.write_bytes(stream.read_bytes()[:-9])
    assert "cannot read the metrics for each user" in compare(sluice, "a", status=2)
    for text in "{", "[]", '{"pipeline": 1, "seed": 0, "metrics": 2, "stages": {}}':
        sluice.write("a/run.json", text)
        compare(sluice, "a", status=2)
