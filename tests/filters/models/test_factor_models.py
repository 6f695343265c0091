"""ials, als and bpr against NumPy.

With as many factors as items, both least-squares objectives have one best matrix of scores, so
exact solves from any start must agree with Sluice.
"""

import numpy as np
import pytest

USERS, ITEMS = 30, 18


def table(path):
    return {"filter": "ingest.table", "path": path}


def write_pairs(sluice, name, values, column="count", prefix="u"):
    """Writes the entries of a matrix that are not NaN."""
    pairs = np.argwhere(~np.isnan(values))
    lines = [f"{prefix}{user:03},i{item:03},{values[user, item]}\n" for user, item in pairs]
    return sluice.write(name, f"user,item,{column}\n" + "".join(lines))


def predict(sluice, model, values, column="count", history=None, **options):
    """Every pair's row from predict.pairs: for the training users, or for those of `history`."""
    asked = values if history is None else history
    prefix = "u" if history is None else "new"
    stages = {
        "rows": table(write_pairs(sluice, "rows.csv", values, column)),
        "fit": {"filter": f"train.{model}", "from": "rows", **options},
        "pairs": table(write_pairs(sluice, "pairs.csv", np.ones(asked.shape), prefix=prefix)),
        "score": {"filter": "predict.pairs", "from": {"model": "fit", "pairs": "pairs"}},
        "save": {"filter": "write.table", "from": "score", "path": "scores.csv"},
    }
    if history is not None:
        stages["history"] = table(write_pairs(sluice, "history.csv", history, column, prefix))
        stages["score"]["from"]["history"] = "history"
    sluice.run(stages)
    return sluice.rows("scores.csv")


def as_matrix(rows, column="score", width=ITEMS):
    return np.array([float(row[column]) for row in rows]).reshape(-1, width)


def losses(sluice):
    return np.array(sluice.record()["stages"]["fit"]["rounds"][""]["curves"]["loss"])[:, 1]


def solve_rows(known, weights, targets, penalties):
    """Per row: the x that minimises sum of weights * (known x - targets)^2 + penalty * |x|^2."""
    systems = np.einsum("rj,jf,jg->rfg", weights, known, known, optimize=True)
    systems += penalties[:, None, None] * np.eye(known.shape[1])
    return np.linalg.solve(systems, ((weights * targets) @ known)[..., None])[..., 0]


def random_counts(seed, users=USERS):
    draws = np.random.default_rng(seed)
    counts = draws.integers(1, 9, (users, ITEMS)).astype(float)
    return np.where(draws.random(counts.shape) < 0.35, counts, np.nan)


@pytest.mark.parametrize(("feedback", "exponent"), [("binary", 0), ("count", 0.5)])
def test_ials_reaches_the_exact_minimum(sluice, feedback, exponent):
    alpha, l2 = 4, 3

    def problem(counts):
        liked = ~np.isnan(counts)
        strength = np.log2(1 + np.nan_to_num(counts)) if feedback == "count" else liked
        return 1 + alpha * strength, liked, l2 * np.maximum(liked.sum(1), 1) ** exponent

    counts, fresh = random_counts(1), random_counts(2, users=5)
    weights, liked, user_penalties = problem(counts)
    item_penalties = problem(counts.T)[2]
    items = np.random.default_rng(0).normal(size=(ITEMS, ITEMS))
    for _ in range(300):
        users = solve_rows(items, weights, liked, user_penalties)
        items = solve_rows(users, weights.T, liked.T, item_penalties)
    loss = (weights * (users @ items.T - liked) ** 2).sum()
    loss += user_penalties @ (users**2).sum(1) + item_penalties @ (items**2).sum(1)

    options = {"factors": ITEMS, "epochs": 300, "alpha": alpha, "l2": l2}
    options |= {"l2_exponent": exponent, "feedback": feedback}
    scores = as_matrix(predict(sluice, "ials", counts, **options))
    assert scores == pytest.approx(users @ items.T, abs=2e-3)
    assert losses(sluice)[-1] == pytest.approx(loss / weights[liked].sum(), rel=1e-4)
    assert np.diff(losses(sluice)).max() < 1e-5

    scores = as_matrix(predict(sluice, "ials", counts, history=fresh, **options))
    assert scores == pytest.approx(solve_rows(items, *problem(fresh)) @ items.T, abs=2e-3)


def test_ials_says_when_the_penalty_leaves_nothing(sluice):
    predict(sluice, "ials", random_counts(1), l2=10000)
    assert any("lower l2" in note for note in sluice.record()["stages"]["fit"]["notes"])


def random_ratings(seed, users=USERS):
    draws = np.random.default_rng(seed)
    tastes = draws.normal(size=(users, 2)) @ np.random.default_rng(0).normal(size=(2, ITEMS))
    ratings = np.clip(np.round(3 + 2 * tastes + draws.normal(size=(users, 1))), 0, 5)
    return np.where(draws.random(ratings.shape) < 0.6, ratings, np.nan)


def solve_with_biases(vectors, biases, scaled, l2):
    """A bias bears a quarter of the penalty, as a factor whose partner is 2 does."""
    known = np.column_stack([vectors, np.full(len(vectors), 2)])
    targets = np.nan_to_num(scaled - biases)
    solved = solve_rows(known, 1.0 - np.isnan(scaled), targets, np.full(len(scaled), l2))
    return solved[:, :-1], 2 * solved[:, -1]


@pytest.mark.parametrize(("low", "step"), [(0, 1), (-1000, 400)])
def test_als_reaches_the_exact_minimum_on_any_scale(sluice, low, step):
    l2 = 1.5
    ratings, fresh = low + step * random_ratings(1), low + step * random_ratings(2, users=5)
    mean, deviation = np.nanmean(ratings), np.nanstd(ratings)
    scaled = (ratings - mean) / deviation
    items, item_biases = np.random.default_rng(0).normal(size=(ITEMS, ITEMS)), np.zeros(ITEMS)
    for _ in range(300):
        users, user_biases = solve_with_biases(items, item_biases, scaled, l2)
        items, item_biases = solve_with_biases(users, user_biases, scaled.T, l2)

    def expected(given):
        vectors, biases = solve_with_biases(items, item_biases, (given - mean) / deviation, l2)
        return mean + deviation * (vectors @ items.T + biases[:, None] + item_biases)

    options = {"column": "rating", "factors": ITEMS, "epochs": 300, "l2": l2}
    rows = predict(sluice, "als", ratings, **options)
    clamped = np.clip(expected(ratings), low, low + 5 * step)
    assert (clamped != expected(ratings)).any()
    assert as_matrix(rows) == pytest.approx(expected(ratings), abs=5e-3 * step)
    assert as_matrix(rows, "prediction") == pytest.approx(clamped, abs=5e-3 * step)

    loss = np.nansum(((expected(ratings) - ratings) / deviation) ** 2)
    loss += l2 * sum((part**2).sum() for part in (users, items, user_biases / 2, item_biases / 2))
    assert losses(sluice)[-1] == pytest.approx(loss / (~np.isnan(ratings)).sum(), rel=1e-3)

    rows = predict(sluice, "als", ratings, history=fresh, **options)
    assert as_matrix(rows) == pytest.approx(expected(fresh), abs=5e-3 * step)


def test_als_predicts_the_one_rating_that_everyone_gave(sluice):
    rows = predict(sluice, "als", random_ratings(1) * 0 + 4, column="rating")
    assert as_matrix(rows) == pytest.approx(4)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("user,item\na,x\n", "needs a rating column"),
        ("user,item,rating\na,x,1\na,y,-1e20\n", "a rating has the magnitude 1e+20"),
    ],
)
def test_als_refuses_what_it_cannot_learn_from(sluice, text, cause):
    rows = table(sluice.write("rows.csv", text))
    done = sluice.run({"rows": rows, "fit": {"filter": "train.als", "from": "rows"}}, status=2)
    assert cause in done.stderr


def clubs(seed, users, items):
    """Which pairs lie in one of three clubs, and a random half of those."""
    inside = np.arange(users)[:, None] % 3 == np.arange(items) % 3
    taken = inside & (np.random.default_rng(seed).random(inside.shape) < 0.5)
    return inside, np.where(taken, 1.0, np.nan)


@pytest.mark.parametrize("model", ["bpr", "ials"])
@pytest.mark.parametrize("new", [False, True])
def test_defaults_rank_unseen_items_of_the_own_club_first(sluice, model, new):
    inside, taken = clubs(1, 90, 300)
    history = clubs(2, 90, 300)[1] if new else None
    scores = as_matrix(predict(sluice, model, taken, history=history), width=300)
    unseen = inside & np.isnan(history if new else taken)
    wins = [
        (row[own][:, None] > row[~club]).mean()
        for row, own, club in zip(scores, unseen, inside, strict=True)
    ]
    assert np.mean(wins) > 0.9
    assert losses(sluice)[-1] < 0.7 * losses(sluice)[0]


@pytest.mark.parametrize("model", ["als", "bpr", "ials"])
@pytest.mark.parametrize("shape", [(1, 1), (4, 3)])
def test_users_who_have_taken_everything_get_finite_scores(sluice, model, shape):
    rows = predict(sluice, model, np.ones(shape), column="rating")
    assert np.isfinite(as_matrix(rows, width=shape[1])).all()


def test_bpr_that_diverges_fails_and_names_the_option(sluice):
    stages = {
        "rows": table(write_pairs(sluice, "rows.csv", random_counts(1, users=200))),
        "fit": {"filter": "train.bpr", "from": "rows", "learning_rate": 1, "l2": 0},
    }
    assert "learning_rate 1 is too high" in sluice.run(stages, status=1).stderr


def test_similar_items_are_ranked_by_cosine(sluice):
    """With alpha 0 the minimum is an SVD: the items are the rows of V sqrt(S - l2)."""
    counts = random_counts(3)
    options = {"factors": ITEMS, "epochs": 200, "alpha": 0, "l2": 0.3, "l2_exponent": 0}
    sluice.run(
        {
            "rows": table(write_pairs(sluice, "rows.csv", counts)),
            "fit": {"filter": "train.ials", "from": "rows", **options},
            "near": {"filter": "predict.similar", "from": "fit", "k": 3},
            "save": {"filter": "write.table", "from": "near", "path": "near.csv"},
        }
    )
    _, singular, right = np.linalg.svd(1.0 - np.isnan(counts), full_matrices=False)
    vectors = right.T * np.sqrt(singular - options["l2"])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = vectors @ vectors.T - 2 * np.eye(ITEMS)
    found = as_matrix(sluice.rows("near.csv"), width=3)
    assert found == pytest.approx(-np.sort(-cosines)[:, :3], abs=2e-3)
