"""pyarrow, duckdb and polars: a CSV file into typed columns, with one dictionary for each id.

Each is told the types, and gives its table in a form that converts to Arrow.
"""

import json
import os
from typing import Any

from bench.peers import call, timed


def by_pyarrow(path: str) -> Any:
    import pyarrow
    from pyarrow import csv

    coded = pyarrow.dictionary(pyarrow.int32(), pyarrow.string())
    time = pyarrow.timestamp("s", "UTC")
    types = {"user": coded, "item": coded, "rating": pyarrow.int8(), "time": time}
    blocks = csv.ReadOptions(block_size=4 << 20)  # each block has a dictionary to unify
    with timed():
        table = csv.read_csv(path, blocks, convert_options=csv.ConvertOptions(column_types=types))
        return table.unify_dictionaries()


def by_polars(path: str) -> Any:
    import polars

    # Converting text afterwards is several times quicker than naming these types in the schema.
    text = polars.String()
    schema = {"user": text, "item": text, "rating": polars.Int8(), "time": text}
    coded = [polars.col(name).cast(polars.Categorical(name)) for name in ("user", "item")]
    time = polars.col("time").str.to_datetime("%Y-%m-%dT%H:%M:%SZ", time_unit="ms", cache=False)
    with timed():
        plan = polars.scan_csv(path, schema=schema).with_columns(*coded, time)
        return plan.collect(engine="streaming")


def by_duckdb(path: str) -> Any:
    import duckdb

    database = duckdb.connect(
        config={"threads": os.environ["OMP_NUM_THREADS"], "preserve_insertion_order": False}
    )
    types = {"user": "VARCHAR", "item": "VARCHAR", "rating": "TINYINT", "time": "TIMESTAMP"}
    with timed():
        database.read_csv(path, header=True, auto_detect=False, columns=types).create("plain")
        database.execute("""
            CREATE TYPE users AS ENUM (SELECT DISTINCT "user" FROM plain);
            CREATE TYPE items AS ENUM (SELECT DISTINCT item FROM plain);
            CREATE TABLE coded AS
                SELECT "user"::users AS "user", item::items AS item, rating, time FROM plain
        """)
    return database.table("coded")


READERS = {"pyarrow": by_pyarrow, "duckdb": by_duckdb, "polars": by_polars}


def summarize(columns: dict[str, Any]) -> list[int]:
    """Rows, distinct codes of users and of items, and the sums of ratings and of seconds."""
    import numpy as np

    distinct = [len(np.unique(columns[name])) for name in ("user", "item")]
    sums = [int(columns[name].astype(np.int64).sum()) for name in ("rating", "time")]
    return [len(columns["user"]), *distinct, *sums]


def as_arrays(read: Any) -> dict[str, Any]:
    import pyarrow

    table = pyarrow.table(read)
    codes = {name: table[name].combine_chunks().indices.to_numpy() for name in ("user", "item")}
    seconds = table["time"].to_numpy().astype("datetime64[s]")
    return codes | {"rating": table["rating"].to_numpy(), "time": seconds}


def main(library: str, path: str, summary: bool = False) -> None:
    table = READERS[library](path)
    if summary:
        print(json.dumps(summarize(as_arrays(table))))


if __name__ == "__main__":
    call(main)
