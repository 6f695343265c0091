"""popular, item_knn and ease against their formulas in NumPy, and on real data."""

import numpy as np
import pytest
from modelling import COUNTED, all_scores, random_counts, rows_of, source, strengths, train


def ease_weights(liked, l2):
    inverse = np.linalg.inv(liked.T @ liked + l2 * np.eye(liked.shape[1]))
    return np.eye(len(inverse)) - inverse / np.diag(inverse)


def knn_weights(liked, neighbors, user_discount, item_discount):
    squares = liked**2
    weights = liked.T @ (liked / squares.sum(1, keepdims=True) ** user_discount)
    weights /= squares.sum(0) ** item_discount
    np.fill_diagonal(weights, 0)
    np.put_along_axis(weights, np.argsort(-weights, kind="stable")[:, neighbors:], 0, axis=1)
    return weights / np.maximum(weights.sum(1, keepdims=True), 1e-300)


@pytest.mark.parametrize("feedback", ["binary", "count"])
@pytest.mark.parametrize("shape", [(270, 210), (200, 230), (7, 5), (5, 7)])
def test_ease_on_either_side_is_the_closed_form(sluice, shape, feedback):
    counts = random_counts(*shape, 0.2, seed=1)
    histories = random_counts(3, shape[1], 0.1, seed=2)
    found = all_scores(sluice, counts, histories, "ease", l2=20, feedback=feedback)
    weights = ease_weights(strengths(counts, feedback), 20)
    expected = strengths(np.vstack([counts, histories]), feedback) @ weights
    np.testing.assert_allclose(found, expected, atol=2e-4)


@pytest.mark.parametrize(
    ("feedback", "density", "neighbors", "discounts"),
    [("count", 0.3, 20, (0.7, 0.4)), ("binary", 0.02, 10**9, (1, 0.5)), ("binary", 0.4, 3, (0, 0))],
)
def test_item_knn_is_its_formula(sluice, feedback, density, neighbors, discounts):
    counts = random_counts(80, 150, density, seed=3)
    histories = random_counts(30, 150, 0.01, seed=4)
    options = {"neighbors": neighbors, "user_discount": discounts[0], "item_discount": discounts[1]}
    found = all_scores(sluice, counts, histories, "item_knn", feedback=feedback, **options)
    weights = knn_weights(strengths(counts, feedback), **options)
    expected = strengths(np.vstack([counts, histories]), feedback) @ weights
    np.testing.assert_allclose(found, np.where(expected > 0, expected, np.nan), rtol=1e-5)


@pytest.mark.parametrize("feedback", ["binary", "count"])
def test_item_knn_is_its_formula_beside_a_huge_user(sluice, feedback):
    counts = random_counts(60, 300, 0.02, seed=7)
    counts[0, :280] = 1 + np.arange(280) % 5
    counts[1, 280:] = 1
    options = {"neighbors": 4, "user_discount": 0.1, "item_discount": 0.4}
    histories = np.eye(300, dtype=counts.dtype)[::3]
    found = all_scores(sluice, counts, histories, "item_knn", feedback=feedback, **options)
    weights = knn_weights(strengths(counts, feedback), **options)
    expected = strengths(histories, feedback) @ weights
    # Sorted, since rounding decides between neighbours that tie.
    found = np.sort(np.nan_to_num(found[len(counts) :]))
    np.testing.assert_allclose(found, np.sort(expected), rtol=1e-5)


def test_popular_counts_users_and_not_rows(sluice):
    counts = random_counts(20, 9, 0.4, seed=5)
    found = all_scores(sluice, counts, counts[:1], "popular", feedback="count")
    assert (found == (counts > 0).sum(0)).all()


@pytest.mark.parametrize("shape", [(30, 20), (20, 30)])
def test_ease_refuses_a_penalty_that_rounding_would_lose(sluice, shape):
    rows = source(sluice, "rows", rows_of(random_counts(*shape, 0.3, seed=6)), COUNTED)
    done = sluice.run({"rows": rows, "fit": train("ease", l2=1e-9)}, status=2)
    assert "too small" in done.stderr


def test_a_model_too_large_for_memory_names_one_that_fits(sluice):
    rows = source(sluice, "rows", [(at, at) for at in range(500_000)])
    done = sluice.run({"rows": rows, "fit": train("ease")}, status=2)
    assert "ease on 500,000 users and 500,000 items needs" in done.stderr
    assert "item_knn would fit" in done.stderr
