"""A source.

sluice run examples/examples.yaml --set log.filter=examples/read_parquet.py --set log.path=FILE
"""

from pathlib import Path

import pyarrow.parquet

import sluice

SLUICE_TRUSTS = ["pyarrow"]  # it reads no file but `path`, so the result may be cached


def read(stage: sluice.Stage, *, path: Path, user: str = "user", item: str = "item") -> None:
    """Read a Parquet file. Text and ids become text; numbers and times stay as they are."""
    table = pyarrow.parquet.ParquetFile(path).read()
    columns = {}
    for name, values in zip(table.column_names, table.columns, strict=True):
        if name in (user, item) or not pyarrow.types.is_primitive(values.type):
            text = values.cast("large_string").combine_chunks().dictionary_encode()
            column = sluice.Text(text.indices.fill_null(-1), text.dictionary.to_pylist())
        else:
            column = (values.cast("float64") if name in ("rating", "count") else values).to_numpy()
        columns[{user: "user", item: "item"}.get(name, name)] = column
    stage.emit(columns)


sluice.run(read, inputs={})
