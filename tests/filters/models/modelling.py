"""Builds the small pipelines that the tests of models share."""

import numpy as np

COUNTED = "user,item,count"


def source(sluice, name, rows, header="user,item", **options):
    """A stage that reads these rows."""
    lines = [header, *(",".join(map(str, row)) for row in rows)]
    path = sluice.write(f"{name}.input.csv", "\n".join(lines) + "\n")
    role = {"user": "users", "item": "items"}.get(header, "interactions")
    return {"filter": "ingest.table", "path": path, "as": role, **options}


def train(model, **options):
    return {"filter": f"train.{model}", "from": "rows", **options}


def predict(what, model="fit", k=None, **inputs):
    stage = {"filter": f"predict.{what}", "from": {"model": model, **inputs}}
    return stage if k is None else {**stage, "k": k}


def answers(sluice, stages, *words):
    """Runs the stages. Gives each predict stage's rows by its name, and the run's `notes`."""
    asked = [name for name, stage in stages.items() if stage["filter"].startswith("predict.")]
    writers = {
        f"write_{name}": {"filter": "write.table", "from": name, "path": f"{name}.csv"}
        for name in asked
    }
    done = sluice.run({**stages, **writers}, *words)
    return {"notes": done.stderr, **{name: sluice.rows(f"{name}.csv") for name in asked}}


def lists(rows, owner="user", entry="item"):
    found = {}
    for row in rows:
        found.setdefault(row[owner], []).append(row[entry])
        assert int(row["rank"]) == len(found[row[owner]])
    return found


def scores(rows):
    return {(row["user"], row["item"]): float(row["score"]) for row in rows}


def user(number):
    return f"u{number:03}"


def item(number):
    return f"i{number:03}"


def random_counts(users, items, density, seed):
    """[users, items] counts from 1 to 9, with something in every row and column."""
    draws = np.random.default_rng(seed)
    taken = draws.random((users, items)) < density
    cycle = np.arange(max(users, items))
    taken[cycle % users, cycle % items] = True
    return taken * draws.integers(1, 10, taken.shape)


def rows_of(matrix, name=user):
    return [(name(row), item(at), matrix[row, at]) for row, at in np.argwhere(matrix)]


def as_matrix(rows, shape):
    """The model's own scores for numbered users and items; NaN for fallbacks and gaps."""
    found = np.full(shape, np.nan)
    for row in rows:
        if row["fallback"] == "0":
            found[int(row["user"][1:]), int(row["item"][1:])] = float(row["score"])
    return found


def strengths(counts, feedback):
    return np.log2(1 + counts) if feedback == "count" else (counts > 0).astype(float)


def all_scores(sluice, counts, histories, model, **options):
    """The scores of the training users, and of new users with these histories."""
    stages = {
        "rows": source(sluice, "rows", rows_of(counts), COUNTED),
        "history": source(sluice, "history", rows_of(histories, "n{}".format), COUNTED),
        "fit": train(model, repeats=True, **options),
        "known": predict("top", k=1000),
        "new": predict("top", k=1000, users="history", history="history"),
    }
    got = answers(sluice, stages)
    return np.vstack(
        [as_matrix(got["known"], counts.shape), as_matrix(got["new"], histories.shape)]
    )
