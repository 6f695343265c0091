"""tools/packages.sh, on a made-up machine that lacks libzmq."""

import subprocess

import pytest

MACHINE = {
    "sh": "",
    "make": "",
    "pkg-config": '[ "$2" != libzmq ]',
    "id": "echo 1000",
    "sudo": 'echo "sudo $*"; [ "$2" != update ]',
    "apt-get": "",
}


@pytest.mark.parametrize(
    ("action", "lacking", "said", "installs"),
    [
        ("check", None, "sudo apt-get install libzmq3-dev", False),
        ("install", None, "libzmq3-dev", True),
        ("install", "sudo", "As root, run: apt-get install libzmq3-dev", False),
        ("install", "apt-get", "Install their equivalents", False),
    ],
)
def test_a_missing_package_is_named_and_installed_only_on_request(
    sluice, action, lacking, said, installs
):
    for name in MACHINE.keys() - {lacking}:
        sluice.write(name, f"#!/bin/sh\n{MACHINE[name]}\n").chmod(0o755)
    done = subprocess.run(
        [sluice.root / "tools" / "packages.sh", action, "build"],
        env={"PATH": str(sluice.folder)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert said in done.stderr
    assert (done.returncode == 0) == installs
    assert done.stdout.endswith(" libzmq3-dev\n") == installs
