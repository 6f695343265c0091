"""What the tests of external filters share."""

import shutil
import sys
import textwrap
from pathlib import Path

import pytest

LOG = "user,item,rating,time\n007,a,4.5,2024-01-02\n7,é,,2024-01-03T04:05:06.000007\n007,b,2,\n"


@pytest.fixture(autouse=True)
def this_python(sluice, monkeypatch):
    monkeypatch.setenv("SLUICE_PYTHON", sys.executable)
    shutil.copy(Path(__file__).with_name("bare_wire.py"), sluice.folder)
    sluice.write("log.csv", LOG)


def bare(sluice, body, name="it.py"):
    """Writes a filter that uses no helper."""
    return sluice.write(name, "from bare_wire import *\n" + textwrap.dedent(body))


def helped(sluice, body, name="it.py"):
    return sluice.write(name, "import numpy as np\nimport sluice\n" + textwrap.dedent(body))


def alone(name="./it.py", **options):
    """A source, and a writer of out.csv."""
    save = {"filter": "write.table", "from": "it", "path": "out.csv"}
    return {"it": {"filter": name, **options}, "save": save}


def between(name="./it.py", **options):
    """The same, fed from log.csv."""
    log = {"filter": "ingest.table", "path": "log.csv"}
    return {"log": log, **alone(name, **{"from": "log"}, **options)}
