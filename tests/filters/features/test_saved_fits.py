"""Fits that earlier releases saved must open, and change new rows as they did then.

Each FILTER.sluice in saved/ is from write.fitted. It was applied to FILTER.input.csv, and gave
FILTER.csv. Add such files for a new filter or stored form, as FILTER-FORM. Never write an old
one again.
"""

import csv
import json
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent / "saved"
NAMES = sorted(path.stem for path in FOLDER.glob("*.sluice"))


def apply(name):
    return {
        "fit": {"filter": "ingest.fitted", "path": FOLDER / f"{name}.sluice"},
        "new": {"filter": "ingest.table", "path": FOLDER / f"{name}.input.csv", "as": "table"},
        "use": {"filter": name.partition("-")[0], "from": {"rows": "new", "fitted": "fit"}},
        "save": {"filter": "write.table", "from": "use", "path": "changed.csv"},
    }


def test_every_filter_that_fits_has_a_saved_fit(sluice):
    listing = json.loads(sluice("filters", "--format", "json").stdout)
    fitting = {
        each["name"]
        for each in listing
        if each["inputs"] and any(port["type"] == "fitted" for port in each["outputs"])
    }
    assert fitting == {name.partition("-")[0] for name in NAMES}


def cells(rows):
    def cell(text):
        try:
            return float(text)
        except ValueError:
            return text

    return [cell(text) for row in rows for text in row.values()]


@pytest.mark.parametrize("name", NAMES)
def test_a_saved_fit_changes_rows_as_it_did(sluice, name):
    sluice.run(apply(name))
    with (FOLDER / f"{name}.csv").open() as file:
        assert cells(sluice.rows("changed.csv")) == pytest.approx(cells(csv.DictReader(file)))
