import pytest
from planning import Desk


@pytest.fixture
def desk(sluice):
    return Desk(sluice)
