"""The files that the survey's pipelines read, each made from a log."""

import json
import runpy
import sqlite3
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from bench.commands import ROOT
from bench.processes import Command, run
from bench.survey.shapes import Log

COLUMNS = ("user", "item", "rating", "time")
WORDS = [f"w{at}" for at in range(2000)]
WORDS_OF_A_TEXT = 8
WIDTH = 768
MOST_SETS = 1000


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with path.open("w") as file:
        file.writelines(f"{line}\n" for line in lines)


def write_csv(path: Path, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    write_lines(path, [",".join(header), *(",".join(map(str, row)) for row in rows)])


def rows_of(log: Log) -> Iterator[tuple[str, str, int, int]]:
    users = map(log.user_ids.__getitem__, log.user.tolist())
    items = map(log.item_ids.__getitem__, log.item.tolist())
    return zip(users, items, log.rating.tolist(), log.time.tolist(), strict=True)


def texts(count: int) -> list[str]:
    drawn = np.random.default_rng(count).integers(len(WORDS), size=(count, WORDS_OF_A_TEXT))
    return [" ".join(WORDS[at] for at in row) for row in drawn.tolist()]


def interactions(log: Log, folder: Path) -> None:
    """log.csv, and in asked.csv each asked user with three items."""
    write_csv(folder / "log.csv", COLUMNS, rows_of(log))
    pairs = ((user, (user + step) % log.items) for user in log.asked for step in range(3))
    rows = ((log.user_ids[user], log.item_ids[item], 1 + item % 5) for user, item in pairs)
    write_csv(folder / "asked.csv", COLUMNS[:3], rows)


def other_formats(log: Log, folder: Path) -> None:
    line = '{"user": "%s", "item": "%s", "rating": %d, "time": %d}'
    write_lines(folder / "log.jsonl", (line % row for row in rows_of(log)))
    with closing(sqlite3.connect(folder / "log.db")) as database, database:
        database.execute(f"CREATE TABLE log ({', '.join(COLUMNS)})")
        database.executemany("INSERT INTO log VALUES (?, ?, ?, ?)", rows_of(log))


def attributes(log: Log, folder: Path) -> None:
    """items.csv and users.csv. A tenth of the prices and ages are missing."""
    for name, number, ids in (("item", "price", log.item_ids), ("user", "age", log.user_ids)):
        spots = (np.random.default_rng(0).random((len(ids), 2)) + np.array([35, 127])).round(5)
        rows = (
            (each, text[:9], text, at % 70 if at % 10 else "", *spot)
            for at, (each, text, spot) in enumerate(
                zip(ids, texts(len(ids)), spots.tolist(), strict=True)
            )
        )
        header = name, "name", "text", number, "latitude", "longitude"
        write_csv(folder / f"{name}s.csv", header, rows)


def wide_table(log: Log, folder: Path) -> None:
    """A row of numbers for each of the log's, as of a text encoder's vectors."""
    numbers = np.random.default_rng(0).standard_normal((log.rows, WIDTH))
    header = ",".join(["id", *(f"x{at}" for at in range(WIDTH))])
    rows = np.column_stack([np.arange(log.rows), numbers])
    np.savetxt(folder / "wide.csv", rows, "%d" + ",%.6f" * WIDTH, header=header, comments="")


def requests(log: Log, folder: Path) -> None:
    """Each user is a request that their items suit, and a dialogue that shows them in turn."""
    described = zip(log.item_ids, texts(log.items), strict=True)
    items = (
        {"id": item, "type": text[:2], "text": text, "picture": f"{at}.png"}
        for at, (item, text) in enumerate(described)
    )
    write_lines(folder / "items.jsonl", map(json.dumps, items))
    lessons, tests, turns = [], [], []
    for at, (text, history) in enumerate(zip(texts(log.users), log.histories, strict=True)):
        request = {"id": log.user_ids[at], "text": text}
        lessons.append(request | {"suits": history})
        if at in log.asked:
            tests.append(request | {"ranked": list({*log.item_ids[:2], *history[:MOST_SETS]})})
        shown = " ".join(f"CT-{item.rpartition('i')[2]:0>3}" for item in history)
        turns += [f"0\t<US>\t{text}", f"1\t<AC>\t{shown}", "2\t<US>\tyes\tUSER_SUCCESS"]
    write_lines(folder / "lessons.jsonl", map(json.dumps, lessons))
    write_lines(folder / "tests.jsonl", map(json.dumps, tests))
    write_lines(folder / "dialogues.txt", turns)


def pictures_and_encoder(log: Log, folder: Path) -> None:
    """By the tests' own makers. The encoder has two layers of width 32, and random weights."""
    png_bytes = runpy.run_path(str(ROOT / "tests" / "photos.py"))["png_bytes"]
    (folder / "pictures").mkdir()
    for item in range(log.items):
        pixels = np.random.default_rng(item).integers(256, size=(64, 64, 3), dtype=np.uint8)
        (folder / "pictures" / f"{item}.png").write_bytes(png_bytes(pixels))
    run(Command([sys.executable, ROOT / "tests" / "tiny_encoder.py", folder / "encoder"]))
