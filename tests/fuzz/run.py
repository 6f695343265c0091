"""Runs libFuzzer on each target in turn, and says what it covered and found.

What earlier runs learned stays in FOLDER/corpus. A finding is kept in FOLDER/findings, and is run
again first, until it passes.
"""

import argparse
import hashlib
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import seeds
from conftest import Sluice

TARGETS = re.findall(r"^ +X\((\w+)\)", (Path(__file__).parent / "fuzz.c").read_text(), re.MULTILINE)
SANITIZERS = {
    "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1",
    "ASAN_OPTIONS": "quarantine_size_mb=32:malloc_context_size=8",
}
# The product's own messages are silenced. An input may take 10 s and 2 GB.
FLAGS = ["-close_fd_mask=3", "-timeout=10", "-rss_limit_mb=2048", "-print_final_stats=1"]


def sow(target, scratch):
    """Gives the folder of first inputs, and the size that inputs may grow to."""
    sluice = Sluice(scratch)
    inputs = list(getattr(seeds, target)(sluice))
    for content in inputs:
        sluice.write(f"seeds/{hashlib.sha1(content).hexdigest()}", content)
    return scratch / "seeds", 2 * max(map(len, inputs)) + 256


def fuzz(folder, target, seconds, more):
    """Gives what libFuzzer printed, and whether it found nothing."""
    corpus, findings = folder / "corpus" / target, folder / "findings" / target
    for each in (corpus, findings):
        each.mkdir(parents=True, exist_ok=True)
    # In memory, where the servers' databases wait for no disk.
    with tempfile.TemporaryDirectory(prefix="sluice-fuzz-", dir="/dev/shm") as scratch:
        sown, longest = sow(target, Path(scratch))
        flags = [*FLAGS, f"-max_total_time={seconds}", f"-max_len={longest}", *more]
        done = subprocess.run(
            [folder / "fuzzer", *flags, f"-artifact_prefix={findings}/", corpus, findings, sown],
            cwd=scratch,
            env=SANITIZERS | os.environ | {"SLUICE_FUZZ_TARGET": target},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
    return done.stderr.decode(errors="replace"), done.returncode == 0


def last(pattern, log):
    return f"{int([0, *re.findall(pattern, log)][-1]):,}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda name: Path(name).resolve(), help="holds the fuzzer")
    parser.add_argument("--targets", default=",".join(TARGETS), help="default: %(default)s")
    parser.add_argument("--seconds", type=int, default=30, help="for each; default: 30")
    given, for_libfuzzer = parser.parse_known_args()
    if unknown := set(given.targets.split(",")) - set(TARGETS):
        parser.error(f"unknown target {unknown.pop()}; choose from {', '.join(TARGETS)}")
    os.environ["OMP_NUM_THREADS"] = "1"
    print(f"{'target':12}{'executions':>12}{'edges':>9}")
    failed = False
    for target in given.targets.split(","):
        log, passed = fuzz(given.folder, target, given.seconds, for_libfuzzer)
        kept = given.folder / f"{target}.log"
        kept.write_text(log)
        executions, edges = last(r"executed_units: (\d+)", log), last(r" cov: (\d+)", log)
        causes = re.findall(r"SUMMARY: (.*)", log) or ["it failed"]
        verdict = "ok" if passed else f"{causes[0]}; see {kept}"
        print(f"{target:12}{executions:>12}{edges:>9}  {verdict}", flush=True)
        failed |= not passed
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
