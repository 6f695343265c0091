"""The fixture `alone`: one filter, run between readers and writers."""

import csv
import io
import json

import pytest

TYPES = {"rank": "integer", "score": "number", "prediction": "number"}


class Outcome(dict):
    """The rows of each output that was read, by port."""

    def __init__(self, sluice, outputs, notes):
        super().__init__({port: read_json_lines(sluice.out / f"{port}.jsonl") for port in outputs})
        self.sluice = sluice
        self.notes = notes

    @property
    def metrics(self):
        return self.sluice.metrics()["it"]

    @property
    def facts(self):
        return self.sluice.record()["stages"]["it"]["rounds"][""]["facts"]


def read_json_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def reading_of(source):
    """The options of ingest.table, and the file under "text".

    A source is those already, or the text of a plain table, or interactions as dictionaries.
    """
    if isinstance(source, dict):
        return dict(source)
    if isinstance(source, str):
        return {"text": source, "as": "table"}
    text = io.StringIO()
    writer = csv.DictWriter(text, list(source[0]))
    writer.writeheader()
    writer.writerows(source)
    types = {name: kind for name, kind in TYPES.items() if name in source[0]}
    roles = {} if "rating" in source[0] else {"rating": "none"}
    return {"text": text.getvalue(), "keep": "all", "types": types, "columns": roles}


@pytest.fixture
def alone(sluice):
    def run(name, inputs, outputs=("rows",), *, seed=0, refused=False, **options):
        stages = {"it": {"filter": name, **options}}
        for port, source in inputs.items():
            reading = reading_of(source)
            path = sluice.write(f"{port}.csv", reading.pop("text"))
            known = {"header": True, "separator": ","}
            stages[f"read_{port}"] = {"filter": "ingest.table", "path": path, **known, **reading}
            stages["it"].setdefault("from", {})[port] = f"read_{port}"
        for port in outputs:
            writing = {"from": f"it.{port}", "path": f"{port}.jsonl"}
            stages[f"write_{port}"] = {"filter": "write.table", **writing}
        done = sluice.run(stages, "--seed", seed, status=2 if refused else 0)
        return Outcome(sluice, [] if refused else outputs, done.stderr)

    return run
