"""The one scorer of both sides' lists. It shares no code with either."""

import csv
import gzip
import math
from collections import defaultdict
from itertools import islice
from pathlib import Path

K = 20

Sets = dict[str, set[str]]


def read_adjacency(path: Path) -> Sets:
    lines = map(str.split, path.read_text().splitlines())
    return {words[0]: set(words[1:]) for words in lines if words[1:]}


def read_pairs(path: Path) -> Sets:
    """The items of each user in a CSV file, down to rank K if it has ranks."""
    items: Sets = defaultdict(set)
    with path.open(newline="") as file:
        for row in csv.DictReader(file):
            if int(row.get("rank", 1)) <= K:
                items[row["user"]].add(row["item"])
    return dict(items)


def recall(lists: Path, truth: Sets) -> float:
    """The mean over every user in the truth; one without a list scores 0."""
    listed = read_pairs(lists)
    shares = [len(items & listed.get(user, set())) / len(items) for user, items in truth.items()]
    return sum(shares) / len(shares)


def read_values(path: Path, name: str) -> dict[tuple[str, str], float]:
    with path.open(newline="") as file:
        return {(row["user"], row["item"]): float(row[name]) for row in csv.DictReader(file)}


def rmse(predictions: Path, truth: Path) -> float:
    found, ratings = read_values(predictions, "prediction"), read_values(truth, "rating")
    return math.sqrt(sum((found[pair] - ratings[pair]) ** 2 for pair in ratings) / len(ratings))


def auc(scores: dict[tuple[str, str], float], truth: dict[tuple[str, str], float]) -> float:
    """How often a pair rated 1 scores above one rated 0, with a half for a tie."""
    ones, zeros = ([scores[pair] for pair in truth if truth[pair] == it] for it in (1, 0))
    wins = sum((one > zero) + (one == zero) / 2 for one in ones for zero in zeros)
    return wins / len(ones) / len(zeros)


def read_retail_months(path: Path) -> dict[str, Sets]:
    """For each of Online Retail II's last ten whole months, what was bought by each customer who
    also bought in the twelve months before."""
    months: dict[str, Sets] = defaultdict(lambda: defaultdict(set))
    with gzip.open(path, "rt", newline="", encoding="utf-8") as file:
        for invoice, item, _, quantity, date, price, user, _ in islice(csv.reader(file), 1, None):
            is_sale = float(quantity) > 0 and float(price) > 0 and not invoice.startswith("C")
            if user and is_sale and item[0].isdigit():
                months[date[:7]][user].add(item)
    names = sorted(months)
    truth = {}
    for at in range(len(names) - 11, len(names) - 1):
        known = {user for name in names[at - 12 : at] for user in months[name]}
        truth[names[at]] = {user: got for user, got in months[names[at]].items() if user in known}
    return truth


def monthly_hit_rate(lists: Path, truth: dict[str, Sets]) -> float:
    """The mean over the months of the share of customers with a hit in their first three."""
    hit: Sets = defaultdict(set)
    with lists.open(newline="") as file:
        for row in csv.DictReader(file):
            if int(row["rank"]) <= 3 and row["item"] in truth[row["round"]].get(row["user"], ()):
                hit[row["round"]].add(row["user"])
    return sum(len(hit[month]) / len(users) for month, users in truth.items()) / len(truth)
