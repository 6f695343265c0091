"""The inputs of test_kmeans.py. Run it, with scikit-learn, to write kmeans.json."""

import json
from pathlib import Path

import numpy as np

# rows, width, k, rounds, tolerance
CASES = {
    "settles": (300, 5, 4, 300, 0),
    "cut short": (300, 20, 40, 3, 0),
    "tolerance": (400, 2, 6, 300, 0.02),
    "empty": (100, 3, 5, 300, 0),
}


def case(name):
    """Rows, some of whose values are 0, and the centres to start from."""
    count, width, k, _, _ = CASES[name]
    rows = np.random.RandomState(1).standard_normal((count, width))
    rows[np.arange(rows.size).reshape(rows.shape) % 7 < 2] = 0
    start = rows[:k].copy()
    start[-1] += 100 * (name == "empty")
    return rows, start


if __name__ == "__main__":
    from sklearn.cluster import KMeans

    found = {}
    for name, (_, _, k, rounds, tolerance) in CASES.items():
        rows, start = case(name)
        fit = KMeans(k, init=start, n_init=1, max_iter=rounds, tol=tolerance).fit(rows)
        found[name] = {"labels": " ".join(map(str, fit.labels_)), "inertia": fit.inertia_}
    Path(__file__).with_name("kmeans.json").write_text(json.dumps(found, indent=1) + "\n")
