"""Rows from one stage to another, on this machine and over an encrypted connection."""

import filecmp
import shlex
import socket
from collections.abc import Iterator
from dataclasses import replace

from bench.contest import Contest, Outcome, Side, Target, hold
from bench.processes import Command, run
from bench.workshop import Workshop

ROWS = 40_000_000
TURNS = 3
LEAST_BYTES_PER_SECOND = 1e9


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def across(shop: Workshop, address: str, *flags: str) -> Side:
    """Both stages pass every row on. The first reads a saved stream, and checks its checksum."""
    source, copy = shop.path("source.stream"), shop.path("copy.stream")
    stage = [str(shop.sluice.binary), "stage", "clean.select", *flags]
    sender = shlex.join([*stage, f"--input=rows=file:{source}", f"--output=rows={address}"])
    receiver = shlex.join([*stage, f"--input=rows={address}"])
    command = Command(["sh", "-c", f'{receiver} "$@" & {sender} && wait $!', "sh"])

    def unchanged() -> bool:
        run(replace(command, words=[*command.words, f"--output=rows=file:{copy}"]))
        return filecmp.cmp(source, copy, shallow=False)

    return Side("Sluice", command, unchanged)


def throughput(shop: Workshop) -> Iterator[Outcome]:
    made, source, key = shop.path("copy.stream"), shop.path("source.stream"), shop.path("edge.key")
    run(shop.sluice.stage("ingest.sample", {"rows": ROWS}, {}, rows=made))
    run(shop.sluice.stage("clean.select", {}, {"rows": made}, rows=source))
    run(Command([shop.sluice.binary, "key", key]))
    size = source.stat().st_size
    local = across(shop, f"ipc://@{shop.sluice.folder.name}")
    encrypted = across(shop, f"tcp://127.0.0.1:{free_port()}", "--key", str(key))
    for name, side, seconds in [
        ("a local", local, size / LEAST_BYTES_PER_SECOND),
        ("an encrypted", encrypted, None),
    ]:
        work = f"{size / 1e9:.2f} GB of generated rows over {name} edge"
        outcome = hold(Contest(work, Target(seconds=seconds), side, metric="copy"), TURNS)
        rate = size / outcome.sluice.seconds / 1e9
        yield replace(outcome, note=f"{rate:.2f} GB/s, at {size / ROWS:.1f} bytes a row")
    for path in (made, source, key):
        path.unlink()
