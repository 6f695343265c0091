"""Models written with the Python helper, against the built-in ones that they imitate."""

import shutil

import pytest
from hosting import helped, this_python  # noqa: F401

POPULAR = """
def counts(data):
    return np.bincount(data.liked.indices, minlength=len(data.items))
"""
SCORES_ITSELF = (
    POPULAR
    + """
def score(weights, asked, *, scale: float = 1):
    from late import SIGN
    return np.tile(SIGN * scale * weights["counts"], (len(asked.users), 1))
sluice.train(lambda data: {"counts": counts(data)}, score)
"""
)


def listing(name, **options):
    return {
        f"fit_{name}": {"from": "log", **options},
        f"top_{name}": {"filter": "predict.top", "from": {"model": f"fit_{name}", "users": "who"}},
        f"save_{name}": {"filter": "write.table", "from": f"top_{name}", "path": f"{name}.csv"},
    }


@pytest.fixture
def sources(sluice):
    """Ratings, and everyone who gave one with a stranger besides."""
    rows = [f"u{n % 300},i{n * n % 41},{n % 5 + 1}" for n in range(2000)]
    sluice.write("log.csv", "\n".join(["user,item,rating", *rows]))
    sluice.write("who.csv", "\n".join(["user", "stranger", *(f"u{n}" for n in range(300))]))
    sluice.write("late.py", "SIGN = 1")
    return {
        "log": {"filter": "ingest.table", "path": "log.csv"},
        "who": {"filter": "ingest.table", "path": "who.csv", "as": "users"},
    }


def saving(name):
    return {"keep": {"filter": "write.model", "from": f"fit_{name}", "path": "my.model"}}


def loading(sluice, sources, **options):
    if (sluice.out / "my.model").exists():
        shutil.copy(sluice.out / "my.model", sluice.folder)
    stages = sources | listing("own")
    stages["fit_own"] = {"filter": "ingest.model", "path": "my.model", **options}
    return stages


def test_factors_are_masked_and_saved_like_a_built_in(sluice, sources, monkeypatch):
    fit = "lambda data: sluice.factors(np.ones((len(data.users), 1)), counts(data)[:, None])"
    helped(sluice, f"{POPULAR}sluice.train({fit})")
    meaning = {"feedback": "rating", "relevant_from": 2}
    stages = listing("own", filter="./it.py", **meaning) | saving("own")
    sluice.run(sources | stages | listing("known", filter="train.popular", **meaning))
    expected = sluice.rows("known.csv")
    assert sluice.rows("own.csv") == expected
    monkeypatch.setenv("SLUICE_PYTHON", "no-such-python")
    sluice.run(loading(sluice, sources))
    assert sluice.rows("own.csv") == expected


def test_a_model_that_scores_for_itself(sluice, sources):
    helped(sluice, SCORES_ITSELF)
    stages = sources | listing("own", filter="./it.py") | listing("known", filter="train.popular")
    sluice.run(stages | saving("own"), cache=True)
    expected = sluice.rows("known.csv")
    assert sluice.rows("own.csv") == expected
    assert {row["fallback"] for row in expected} == {"0", "1"}

    refused = sluice.run(loading(sluice, sources), status=2).stderr
    assert "the program 'it.py', which Sluice runs only if you name it" in refused
    sluice.run(loading(sluice, sources, program="it.py"))
    assert sluice.rows("own.csv") == expected

    sluice.write("late.py", "SIGN = -1")
    sluice.run(stages, cache=True)
    record = sluice.record()["stages"]
    assert record["fit_own"]["cached"] and not record["top_own"]["cached"]
    assert sluice.rows("own.csv") != expected

    sluice.write("late.py", "SIGN = float('nan')")
    said = sluice.run(stages, cache=True, status=1).stderr
    assert "stage 'top_own'" in said and "it.py: a score is NaN or infinite" in said


def test_sparse_item_weights_and_a_filter_that_edits_a_model(sluice, sources):
    helped(
        sluice,
        """
        def fit(data):
            items = len(data.items)
            following = (np.arange(items) + 1) % items
            matrix = sluice.Sparse((items, items), np.arange(items + 1), following, np.ones(items))
            return sluice.item_weights(matrix)
        sluice.train(fit)
        """,
    )
    helped(
        sluice,
        """
        def triple(stage):
            model = stage.read_tensors()
            model["weights/sparse/values"] *= 3
            stage.emit_tensors(model)
        sluice.run(triple, inputs={"model": "model"}, outputs={"model": "model"})
        """,
        "triple.py",
    )
    sluice.write("log.csv", "user,item\nu0,a\nu1,b\nu2,c\n")
    stages = sources | {"fit": {"filter": "./it.py", "from": "log"}} | listing("own")
    stages["fit_own"] = {"filter": "./triple.py", "from": "fit"}
    sluice.run(stages)
    answers = [row for row in sluice.rows("own.csv") if row["fallback"] == "0"]
    assert [(row["user"], row["item"], row["score"]) for row in answers] == [
        ("u0", "b", "3"),
        ("u1", "c", "3"),
        ("u2", "a", "3"),
    ]


def test_a_model_of_ratings(sluice, sources):
    helped(
        sluice,
        """
        def fit(data):
            totals = np.bincount(data.seen.rows, data.seen.data)
            return {"means": totals / np.diff(data.seen.indptr)}
        def score(weights, asked):
            return np.outer(weights["means"][asked.users], np.ones(asked.seen.shape[1]))
        sluice.train(fit, score, ratings=True)
        """,
    )
    sluice.write("log.csv", "user,item,rating\nu,a,1\nu,b,4\nv,a,5\n")
    sluice.run(
        {
            "log": sources["log"],
            "fit": {"filter": "./it.py", "from": "log"},
            "guess": {"filter": "predict.pairs", "from": {"model": "fit", "pairs": "log"}},
            "quality": {"filter": "evaluate.rating", "from": {"scores": "guess", "truth": "log"}},
        }
    )
    assert sluice.metrics()["quality"]["mae"] == pytest.approx((1.5 + 1.5 + 0) / 3)


def test_weights_of_the_wrong_shape_are_blamed_on_the_model(sluice, sources):
    helped(sluice, "sluice.train(lambda data: sluice.item_weights(np.eye(3)))")
    said = sluice.run(sources | listing("own", filter="./it.py"), status=2).stderr
    assert "stage 'fit_own'" in said and "should have length 21 on axis 0, not 3" in said


def ndcg(sluice, *sets):
    words = [word for each in sets for word in ("--set", each)]
    sluice("run", sluice.root / "examples/examples.yaml", "--out", sluice.out, *words)
    return sluice.metrics()["quality"]["ndcg@10"]


def test_the_numpy_example_equals_the_built_in_ease(sluice):
    own = ndcg(sluice)
    assert own == pytest.approx(ndcg(sluice, "fit.filter=train.ease", "fit.l2=300"), abs=1e-3)
    cleaning = sluice.record()["stages"]["humans"]
    assert 0 < cleaning["outputs"]["rows"]["rows"] < cleaning["inputs"]["rows"]["rows"]


def test_the_pytorch_example_beats_popularity(sluice):
    pytest.importorskip("torch")
    own = ndcg(sluice, f"fit.filter={sluice.root}/examples/torch_autoencoder.py")
    assert own > 1.2 * ndcg(sluice, "fit.filter=train.popular")
