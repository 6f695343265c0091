import subprocess

import pytest


@pytest.fixture
def make(sluice):
    """Runs make on what is built, and never builds: other tests are using the binary."""
    build = sluice.binary.parent
    if build.is_relative_to(sluice.root):
        build = build.relative_to(sluice.root)
    built = [f"--assume-old={build}/{name}" for name in ("sluice", "libsluice.a")]

    def run(*words):
        done = subprocess.run(
            ["make", "-C", sluice.root, f"BUILD={build}", *built, *map(str, words)],
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stdout + done.stderr

    return run
