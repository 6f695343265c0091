"""Waiting for events. Any process, the test's own too, may be held up for seconds at any moment."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

# For a limit of Sluice's that a test must see run out, but only where the test means it to.
PATIENCE = 5


def wait_until(condition, seconds=60, what="it", pause=0.01):
    """Gives the condition's first true value. Its last try begins after the time is up."""
    deadline = time.monotonic() + seconds
    while True:
        is_last = time.monotonic() > deadline
        if value := condition():
            return value
        assert not is_last, f"waited {seconds} s in vain for {what}"
        time.sleep(pause)


def is_alive(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def await_deaths(processes):
    processes = list(processes)
    wait_until(lambda: not any(map(is_alive, processes)), 20, f"the end of {processes}")


def send(processes, number):
    for process in processes:
        with suppress(ProcessLookupError):
            os.kill(process, number)


@contextmanager
def stalled(processes):
    send(processes, signal.SIGSTOP)
    try:
        yield
    finally:
        send(processes, signal.SIGCONT)


HALT = """
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
int rename(const char *from, const char *to) {
    static int saved;
    int outcome = renameat(AT_FDCWD, from, AT_FDCWD, to);
    if (strstr(to, ".checkpoint") && ++saved == STEPS)
        for (creat("halted", 0600);;)
            pause();
    return outcome;
}
"""


def halting(sluice, steps):
    """Variables with which training saves a checkpoint at each step, and gets no further than
    `steps`. It then makes the file `halted`."""
    library = sluice.folder / "halt.so"
    build = ["cc", "-shared", "-fPIC", f"-DSTEPS={steps}", "-xc", "-", "-o", library]
    subprocess.run(build, input=HALT, text=True, check=True)
    return {
        "SLUICE_CHECKPOINT_SECONDS": "0",
        "LD_PRELOAD": str(library),
        "ASAN_OPTIONS": "verify_asan_link_order=0:" + os.environ.get("ASAN_OPTIONS", ""),
    }
