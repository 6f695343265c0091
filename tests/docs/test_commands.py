"""Types each page's commands into a shell, in order, in a folder with a reader's files."""

import json
import re
import signal
import subprocess
from contextlib import ExitStack, contextmanager

import pytest
from manual import PAGES, ROOT, blocks, commands, files

# These build, install or reach other machines, and are left to test-install and test-cluster.
NOT_TYPED = re.compile(r"\b(make|cc|apt|git|ssh|scp|salloc|sbatch|srun|mpirun|join) |--on |tcp://")
TUTORIAL = ROOT / "docs/tutorial.md"
# What a page takes as done already.
BEFORE = {
    "neural.md": "! sluice run my.yaml --set fit.optimizer=sgd --set fit.learning_rate=0.01"
    " --set fit.l2=210 --set fit.epochs=100",
    "security.md": "sluice serve models",
}
PROLOGUE = (
    'set -eo pipefail; curl() { command curl --silent --show-error --fail-with-body "$@"; }\n'
)


@contextmanager
def serving(command):
    """Gives the address. It takes a free port, so that several pages can be tried at once."""
    line = f"exec {command.partition('#')[0]} --port 0"
    with subprocess.Popen(["bash", "-c", line], stderr=subprocess.PIPE, text=True) as server:
        try:
            said = ""
            while not (found := re.search(r"^serving .* at http://(\S+)$", said, re.MULTILINE)):
                said += (more := server.stderr.readline())
                assert more, f"{command}\n{said}"
            yield found[1]
        finally:
            server.send_signal(signal.SIGTERM)
    assert server.returncode == 0


def follow(page, sluice):
    """Gives each command's finished process."""
    for name, content in files(page).items():
        sluice.write(name, content)
    address = ""
    with ExitStack() as servers:
        for command in [BEFORE.get(page.name, ":"), *commands(page)]:
            command = command.replace("ipc:///tmp/", f"ipc://{sluice.folder}/")
            if NOT_TYPED.search(command.partition(" #")[0]):
                continue
            if re.match(r"(build/)?sluice serve ", command):
                servers.close()
                address = servers.enter_context(serving(command))
            elif command.endswith("&"):
                waiting = subprocess.Popen(["bash", "-c", command.removesuffix("&")])
                servers.enter_context(waiting)
            else:
                assert "curl" not in command or (address and "//127.0.0.1:8080/" in command)
                script = PROLOGUE + command.replace("127.0.0.1:8080", address)
                done = subprocess.run(
                    ["bash", "-c", script], capture_output=True, text=True, timeout=300
                )
                assert done.returncode == 0, f"{command}\n{done.stderr}{done.stdout[-500:]}"
                yield done


@pytest.mark.parametrize(
    "page", [page for page in PAGES if commands(page) and page != TUTORIAL], ids=lambda it: it.name
)
def test_the_commands_succeed(reader, page):
    list(follow(page, reader))


def test_the_tutorial_does_what_it_says_from_an_empty_folder(shell):
    typed = list(follow(TUTORIAL, shell))
    seen = (shell.folder / "ratings.csv").read_text() + "".join(each.stderr for each in typed)
    for shown in blocks(TUTORIAL, ""):
        assert shown in seen
    before, _, after, stranger = (json.loads(each.stdout) for each in typed[-4:])
    assert before["items"][0]["item"] == "i71"
    assert "i71" not in [each["item"] for each in after["items"]]
    assert [each["fallback"] for each in stranger["items"]] == [False] * 3
