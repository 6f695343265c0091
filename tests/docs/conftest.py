import shutil
import sys
from pathlib import Path

import pytest
from belongings import write_files, write_work


@pytest.fixture(scope="session")
def belongings():
    """Filled by the first test that needs it."""
    return []


@pytest.fixture
def shell(sluice, monkeypatch):
    """`sluice`, with its folder current and the command on the path."""
    monkeypatch.chdir(sluice.folder)
    for programs in (Path(sys.executable).parent, sluice.binary.parent, sluice.folder / "bin"):
        monkeypatch.setenv("PATH", str(programs), prepend=":")
    return sluice


@pytest.fixture
def reader(sluice, shell, belongings, tmp_path_factory):
    """`sluice`, in a folder with all the files that the manual speaks of."""
    if not belongings:
        first = type(sluice)(tmp_path_factory.mktemp("belongings"))
        write_files(first)
        write_work(first)
        belongings.append(first.folder)
    shutil.copytree(belongings[0], sluice.folder, symlinks=True, dirs_exist_ok=True)
    (sluice.folder / "build").symlink_to(sluice.binary.parent)
    return sluice
