"""The one scorer of both sides' lists. It shares no code with either."""

import csv
from collections import defaultdict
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
