"""pandas, SciPy and LightGBM: the whole job of pipelines/retail-next-month.yaml."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from scipy import sparse

from bench.peers import call
from bench.peers.habits import Array, Habits, Window, starts_of
from bench.processes import THREADS

K = 3
MONTHS = 12
SCORED = 10
BLOCK = 512
COMPANIONS = 20
LARGEST_BASKET = 60


class Log:
    """The purchases, merged into an entry for each user, item and day."""

    def __init__(self, path: str) -> None:
        texts = dict.fromkeys(["Invoice", "StockCode", "Description", "InvoiceDate"], "category")
        numbers = {"Quantity": "int32", "Price": "float32", "Customer ID": "float32"}
        rows = pd.read_csv(path, usecols=[*texts, *numbers], dtype=texts | numbers)
        rows = rows[
            rows["Customer ID"].notna()
            & (rows["Quantity"] > 0)
            & (rows["Price"] > 0)
            & ~rows["Invoice"].str.startswith("C")
            & rows["StockCode"].str.match("[0-9]")
        ]
        users, user_ids = pd.factorize(rows["Customer ID"].astype(int), sort=True)
        items, item_ids = pd.factorize(rows["StockCode"], sort=True)
        self.user_ids, self.item_ids = np.asarray(user_ids), np.asarray(item_ids)
        self.names = rows["Description"].groupby(items).last().to_numpy()
        dates = rows["InvoiceDate"].cat
        days = pd.to_datetime(dates.categories).to_numpy("datetime64[D]").astype(int)[dates.codes]
        merged = rows["Quantity"].groupby([users, items, days]).agg(["sum", "size"])
        self.user, self.item, self.day = (
            merged.index.get_level_values(level).to_numpy() for level in range(3)
        )
        self.amount, self.lines = merged["sum"].to_numpy(float), merged["size"].to_numpy()

    def between(self, start: int, end: int) -> Array:
        return np.flatnonzero((self.day >= start) & (self.day < end))


def day_number(date: Any) -> int:
    return int(np.datetime64(date, "D").astype(int))


def largest_in_rows(values: Array, count: int) -> tuple[Array, Array]:
    """Selecting from the other end would be ten times slower, among so many zeros."""
    columns = np.argpartition(-values, count)[:, :count]
    return columns, np.take_along_axis(values, columns, 1)


def rating_matrix(log: Window, lines: Array) -> Any:
    counts = log.per_pair(lines)
    opens = starts_of(log.pair_user)
    starts, owner = np.flatnonzero(opens), np.cumsum(opens) - 1
    least = np.minimum.reduceat(counts, starts)[owner]
    spread = np.maximum.reduceat(counts, starts)[owner] - least
    ratings = np.where(spread > 0, 1 + 4 * (counts - least) / np.maximum(spread, 1), 3)
    cells = (log.pair_user, log.pair_item)
    return sparse.csr_array((ratings.astype(np.float32), cells), (log.users, log.items))


def neighbor_scores(ratings: Any, users: Array, neighbors: int) -> Array:
    """[users, items]. Only the users who are asked about get neighbours."""
    lengths = np.sqrt(np.maximum(ratings.power(2).sum(axis=1), 1e-9))
    units = sparse.diags_array(1 / lengths) @ ratings
    scores = np.empty((len(users), ratings.shape[1]), np.float32)
    for start in range(0, len(users), BLOCK):
        block = users[start : start + BLOCK]
        alike = np.ascontiguousarray((units @ units[block].T.toarray(order="C")).T)
        alike[np.arange(len(block)), block] = 0
        nearest, weights = largest_in_rows(alike, neighbors)
        weights /= np.maximum(weights.sum(1, keepdims=True), 1e-9)
        starts = np.arange(len(block) + 1) * neighbors
        votes = sparse.csr_array((weights.ravel(), nearest.ravel(), starts), alike.shape)
        scores[start : start + BLOCK] = (votes @ ratings).toarray()
    return scores


@dataclass
class Round:
    """Every candidate of every user who is asked about, ordered by user."""

    window: Window
    user: Array
    item: Array
    inputs: Array
    names: list[str]
    bought: Array


def make_round(
    log: Log, start: int, cutoff: int, until: int | None, given: dict[str, Any]
) -> Round:
    rows = log.between(start, cutoff)
    shape = len(log.user_ids), len(log.item_ids)
    window = Window(
        log.user[rows], log.item[rows], cutoff - log.day[rows], log.amount[rows], *shape
    )
    later = log.between(cutoff, until or cutoff)
    asked = window.per_user() > 0
    if until:
        asked &= np.bincount(log.user[later], minlength=window.users) > 0
    users = np.flatnonzero(asked)
    habits = Habits(window)
    scores = neighbor_scores(rating_matrix(window, log.lines[rows]), users, given["neighbors"])
    best, _ = largest_in_rows(scores, given["from_models"])
    proposed = habits.propose(users, given["own"], given["popular"])
    keys = np.unique(np.r_[proposed, (users[:, None] * window.items + best).ravel()])
    user, item = np.divmod(keys, window.items)
    columns = {"neighbors": scores[users.searchsorted(user), item]} | habits.describe(user, item)
    bought = np.isin(keys, log.user[later] * window.items + log.item[later])
    inputs = np.stack(list(columns.values()), axis=1, dtype=np.float32)
    return Round(window, user, item, inputs, list(columns), bought)


def companions(log: Window, items: Array) -> Array:
    """[items, all items]: the cosine of each with those that most often share its baskets."""
    small = log.basket_size[log.basket] <= LARGEST_BASKET
    cells = log.item[small], log.basket[small]
    scales = 1 / np.sqrt(np.bincount(cells[0], minlength=log.items) + 5, dtype=np.float32)
    held = sparse.csr_array((scales[cells[0]], cells), (log.items, len(log.basket_size)))
    alike = (held[items] @ held.T).toarray()
    alike[np.arange(len(items)), items] = 0
    return alike * (alike >= -np.partition(-alike, COMPANIONS - 1)[:, [COMPANIONS - 1]])


def best_lists(one: Round, chances: Array, variety: float) -> pd.DataFrame:
    first = one.user.searchsorted(one.user)
    place = np.arange(len(first)) - first
    order = np.lexsort((-chances, one.user))
    item, scores = one.item[order], chances[order]
    leaders = np.unique(item[place < K])
    alike = companions(one.window, leaders)
    for leader in range(K):
        behind = np.flatnonzero(place > leader)
        rows = leaders.searchsorted(item[first[behind] + leader])
        scores[behind] *= 1 - variety * alike[rows, item[behind]]
    kept = np.lexsort((-scores, one.user))[place < K]
    lists = {"user": one.user[kept], "rank": place[place < K] + 1}
    return pd.DataFrame(lists | {"item": item[kept], "hit": one.bought[order][kept]})


def fit(examples: list[tuple[Array, Array]], given: dict[str, Any]) -> Any:
    settings = {
        "objective": "binary",
        "max_depth": given["depth"],
        "num_leaves": 2 ** given["depth"],
        "max_bin": given["bins"],
        "learning_rate": given["learning_rate"],
        "feature_fraction": given["input_share"],
        "min_sum_hessian_in_leaf": given["leaf_weight"],
        "lambda_l2": given["l2"],
        "force_col_wise": True,
        "num_threads": THREADS,
        "verbose": -1,
    }
    inputs, labels = map(np.concatenate, zip(*examples, strict=True))
    return lightgbm.train(settings, lightgbm.Dataset(inputs, labels), given["trees"])


def main(data: str, given: dict[str, Any], out: str) -> None:
    log = Log(data)
    folder = Path(out)
    folder.mkdir(parents=True, exist_ok=True)
    end = np.datetime64(int(log.day.max()) + 1, "D")
    months = np.arange(np.datetime64(int(log.day.min()), "D"), end, dtype="datetime64[M]")
    months = months[given["shortest"] :][-SCORED - given["warm_up"] :]
    examples: list[tuple[Array, Array]] = []
    tested = []
    for position, month in enumerate(months, SCORED - len(months)):
        start, cutoff, until = (day_number(month + shift) for shift in (-MONTHS, 0, 1))
        one = make_round(log, start, cutoff, until, given)
        if position >= 0:
            if position % given["refit"] == 0:
                learner = fit(examples[-given["rounds"] :], given)
            lists = best_lists(one, learner.predict(one.inputs), given["variety"])
            tested.append(lists.assign(round=str(month)))
        examples.append((one.inputs, one.bought))

    def with_ids(lists: pd.DataFrame) -> pd.DataFrame:
        return lists.assign(user=log.user_ids[lists["user"]], item=log.item_ids[lists["item"]])

    backtest = with_ids(pd.concat(tested))
    backtest[["round", "user", "rank", "item"]].to_csv(folder / "backtest.csv", index=False)
    start = day_number(pd.Timestamp(end) - pd.DateOffset(months=MONTHS))
    final = make_round(log, start, day_number(end), None, given)
    learner = fit(examples[-given["rounds"] :], given)
    lists = best_lists(final, learner.predict(final.inputs), given["variety"]).drop(columns="hit")
    named = with_ids(lists.assign(name=log.names[lists["item"]]))
    named.to_csv(folder / "recommendations.csv", index=False)
    learner.save_model(folder / "model.txt")
    pd.Series(learner.feature_importance("gain"), final.names).to_csv(folder / "importance.csv")
    hits = backtest.groupby(["round", "user"])["hit"].any().groupby("round").mean()
    print(json.dumps({f"hit@{K}": hits.mean()}))


if __name__ == "__main__":
    call(main)
