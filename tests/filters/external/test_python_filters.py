"""Filters written with the Python helper."""

import json

import pytest
from hosting import alone, between, helped, this_python  # noqa: F401


def test_batches_pass_through_unchanged_in_every_round(sluice):
    helped(
        sluice,
        """
        def copy(stage):
            batches = 0
            for rows in stage.batches():
                stage.emit(rows)
                batches += 1
            sluice.metric("batches", batches)
        sluice.run(copy)
        """,
    )
    stages = between()
    stages["log"] = {"filter": "ingest.sample", "rows": 200_000}
    stages["folds"] = {"filter": "clean.split", "from": "log", "by": "folds", "folds": 2}
    stages["it"]["from"] = "folds.test"
    stages["direct"] = {"filter": "write.table", "from": "folds.test", "path": "direct.csv"}
    sluice.run(stages)
    assert (sluice.out / "out.csv").read_bytes() == (sluice.out / "direct.csv").read_bytes()
    assert sluice.metrics()["it"]["batches"] > 1
    assert len(sluice.record()["stages"]["it"]["rounds"]) == 2


@pytest.mark.parametrize("rows", [100, 300_000])
@pytest.mark.parametrize("rest", ["[stage.read()]", "stage.batches()", "[]"])
def test_a_filter_may_stop_after_one_batch_and_read_on_either_way(sluice, rows, rest):
    helped(
        sluice,
        f"""
        def count(stage):
            first = next(stage.batches())
            stage.emit(first)
            sluice.metric("first", len(first))
            sluice.metric("rest", sum(map(len, {rest})))
        sluice.run(count)
        """,
    )
    sluice.run({**between(), "log": {"filter": "ingest.sample", "rows": rows}})
    counts = sluice.metrics()["it"]
    assert counts["first"] == len(sluice.rows("out.csv"))
    assert counts["rest"] == (0 if rest == "[]" else rows - counts["first"])


def test_columns_ports_rounds_and_options(sluice):
    helped(
        sluice,
        """
        from pathlib import Path
        from typing import Literal

        def work(stage, *, words: Path, copy: sluice.OutputPath, tags: list[str] = ["a", "b"],
                 mode: Literal["x", "y"] = "x", limit: int | None = None, loud=False):
            copy.write_text(repr((words.read_text(), tags, mode, limit, loud, stage.inputs)))
            rows = stage.read()
            assert rows["user"].words.tolist() == ["007", "7"]
            assert np.isnan(rows["rating"][1]) and np.isnat(rows["time"][2])
            assert rows["item"][1] == "é" and list(np.unique(rows["user"])) == ["007", "7"]
            del rows["time"]
            rows["user"] = rows["user"].map(lambda id: id.lstrip("0"))
            rows["third"] = np.float32([1, 2, 3]) / 3
            rows["n"] = [1, sluice.MISSING, 3]
            rows["label"] = ["", None, b"x"]
            for key, chosen in {"a": rows["item"] == "a", "rest": rows["item"] != "a"}.items():
                stage.begin_round(key)
                for row in np.flatnonzero(chosen):
                    one = rows[row : row + 1]
                    one["item"] = one["item"].strings()  # a new list of words for every batch
                    stage.emit(one)
                    stage.emit(rows[:0], "none")

        sluice.run(work, inputs={"rows": "interactions", "more": "table"}, optional=["more"],
                   outputs={"rows": "interactions", "none": "table"})
        """,
    )
    sluice.write("words.txt", "hello")
    stages = between(words="words.txt", copy="deep/copy.txt", mode="y")
    stages["save"]["path"] = "out.jsonl"
    stages["empty"] = {"filter": "write.table", "from": "it.none", "path": "none.csv"}
    sluice.run(stages)
    rows = [json.loads(line) for line in (sluice.out / "out.jsonl").read_text().splitlines()]
    assert [list(row.values()) for row in rows] == [
        ["a", "7", "a", 4.5, 0.33333334, 1, ""],
        ["rest", "7", "é", None, 0.6666667, None, None],
        ["rest", "7", "b", 2, 1, 3, "x"],
    ]
    assert sluice.rows("none.csv") == []
    copy = (sluice.out / "deep/copy.txt").read_text()
    assert copy == "('hello', ['a', 'b'], 'y', None, False, ['rows'])"


@pytest.mark.parametrize(
    ("work", "status", "messages"),
    [
        ("stage.read()['ratign']", 1, ['it.py", line 3', "KeyError", "among: user, item"]),
        ("raise sluice.Refusal('too few rows')", 2, ["it.py): too few rows"]),
        ("stage.emit({'user': [1], 'item': ['a']})", 2, ["'user' is of type integer, not text"]),
    ],
)
def test_faults(sluice, work, status, messages):
    helped(sluice, f"def work(stage): {work}\nsluice.run(work, outputs=dict(rows='interactions'))")
    said = sluice.run(between(), status=status).stderr
    assert all(message in said for message in messages), said


def test_the_parquet_example(sluice):
    parquet = pytest.importorskip("pyarrow.parquet")
    import pyarrow as pa

    columns = {
        "who": [7, None, 2**60 + 1],
        "item": ["007", "é", "007"],
        "rating": [5, None, 3],
        "time": pa.array([1, 2, None], pa.timestamp("s")),
    }
    parquet.write_table(pa.table(columns), sluice.folder / "log.parquet", row_group_size=2)
    stages = alone(sluice.root / "examples/read_parquet.py", path="log.parquet", user="who")
    for cached in (False, True):
        sluice.run(stages, cache=True)
        assert sluice.record()["stages"]["it"]["cached"] == cached
    assert [[cell[:19] for cell in row.values()] for row in sluice.rows("out.csv")] == [
        ["7", "007", "5", "1970-01-01T00:00:01"],
        ["", "é", "", "1970-01-01T00:00:02"],
        [str(2**60 + 1), "007", "3", ""],
    ]


def test_a_program_keeps_its_options_however_its_path_is_spelled(sluice):
    body = "sluice.run(lambda stage, *, k=1: stage.emit({'k': [k]}), inputs={})"
    helped(sluice, body)
    helped(sluice, body, name="other.py")
    (sluice.folder / "here").symlink_to(".")
    for path, k in ("it.py", "2"), (sluice.folder / "here/it.py", "2"), ("other.py", "1"):
        sluice.run(alone(k=2), "--set", f"it.filter={path}")
        assert sluice.rows("out.csv") == [{"k": k}]


def test_the_columns_of_pandas_keep_their_values(sluice):
    pytest.importorskip("pandas")
    helped(
        sluice,
        """
        import pandas as pd
        frame = pd.DataFrame({
            "text": pd.array(["x", None], "string"),
            "whole": pd.array([2**60 + 1, None], "Int64"),
            "real": pd.array([0.5, None], "Float64"),
            "time": pd.to_datetime(["2020-01-01T03:00:07+02:00", None]),
        })
        sluice.run(lambda stage: stage.emit(frame), inputs={})
        """,
    )
    sluice.run(alone())
    assert [[cell[:19] for cell in row.values()] for row in sluice.rows("out.csv")] == [
        ["x", str(2**60 + 1), "0.5", "2020-01-01T01:00:07"],
        ["", "", "", ""],
    ]
