"""`make test-cluster` runs these tests, as root. `make test` passes over them."""

import os
import sys

import pytest
from lab import Lab

os.environ["SLUICE_PYTHON"] = sys.executable


@pytest.fixture(scope="session")
def lasting_lab():
    with Lab() as built:
        yield built


@pytest.fixture
def lab(lasting_lab):
    """However a test's runs end, no job and no process may stay."""
    yield lasting_lab
    lasting_lab.await_quiet()


@pytest.fixture(params=["slurm", "mpi"])
def engine(request):
    return request.param


@pytest.fixture
def cluster(lab, sluice, engine):
    """As `sluice.run`, from the lab's head and on each engine. `placement` is the file's map."""
    return lab.runs(sluice, engine)
