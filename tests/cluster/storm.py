"""Injects faults at random moments, in several labs at once, and prints what came of them.

usage: storm.py BINARY FAULTS SEED
"""

import os
import random
import runpy
import shutil
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice, product
from pathlib import Path

from faults import FAULTS, PLACEMENT, inject, judge
from lab import Lab
from samples import ONE, paced, results
from waiting import wait_until

LABS = 5
PACE = 2.0  # seconds that the slow stage takes
COLUMNS = ("injected", "ended the run", "right bytes", "right rerun", "broken promises")


def pipeline(sluice, late):
    """With `late`, the model is fitted at once, and it is the predictions that wait."""
    stages = paced(sluice)
    del stages["quality"]
    if late:
        stages["split"]["from"] = "log"
        stages["slow"]["from"] = "split.test"
        stages["top"]["from"]["users"] = "slow"
    return stages


class Storm:
    def __init__(self, count, seed):
        self.Sluice = runpy.run_path(Path(__file__).parent.parent / "conftest.py")["Sluice"]
        self.seed = seed
        self.trials = enumerate(islice(cycle(product(FAULTS, ("slurm", "mpi"))), count))
        self.expected = None
        self.log = []

    def cluster(self, lab, engine):
        sluice = self.Sluice(Path(tempfile.mkdtemp(dir=lab.folder)))
        lab.variables["SLUICE_CACHE"] = str(sluice.folder / "cache")
        return lab.runs(sluice, engine)

    def run_unharmed(self, cluster, late):
        cluster.run(pipeline(cluster.sluice, late), *ONE, placement=PLACEMENT, cache=True)
        return results(cluster.sluice)

    def strike(self, cluster, fault, chance, counts):
        lab, sluice, late = cluster.lab, cluster.sluice, chance.random() < 0.3
        pace = sluice.write("pace", str(PACE))
        run = cluster.start(pipeline(sluice, late), *ONE, placement=PLACEMENT, cache=True)
        wait_until(lambda: run.poll() is not None or lab.members(), 120, "a stage", 0.05)
        time.sleep(chance.uniform(0, PACE + 1))
        after = inject(lab, run, fault, chance)
        counts["injected"] += after.blow is not None
        judge(after, fault, sluice, self.expected)
        lab.await_quiet(120)
        if after.status == 0:
            counts["right bytes"] += after.blow is not None
            return
        counts["ended the run"] += 1
        counts["slowest"] = after.seconds
        pace.unlink()
        assert self.run_unharmed(cluster, late) == self.expected, "the rerun gave other bytes"
        counts["right rerun"] += 1

    def trial(self, lab, number, fault, engine):
        """Says whether the lab can be used again."""
        counts = Counter()
        self.log.append((fault, counts))
        cluster = self.cluster(lab, engine)
        chance = random.Random(f"{self.seed} {number}")
        try:
            while not counts["injected"]:  # its victim had finished
                shutil.rmtree(cluster.sluice.folder)
                cluster.sluice.folder.mkdir()
                self.strike(cluster, fault, chance, counts)
        except AssertionError as broken:
            counts["broken promises"] += 1
            print(f"\nfault {number}, {fault} on {engine}: {broken}\n", flush=True)
            return False
        print(f"fault {number}, {fault} on {engine}: as promised", file=sys.stderr, flush=True)
        return True

    def work(self):
        while True:
            with Lab() as lab:
                if all(self.trial(lab, number, *case) for number, case in self.trials):
                    return

    def blow(self):
        with Lab() as lab:
            self.expected = self.run_unharmed(self.cluster(lab, "mpi"), late=False)
        with ThreadPoolExecutor(LABS) as pool:
            for worker in [pool.submit(self.work) for _ in range(LABS)]:
                worker.result()

    def report(self):
        rows = defaultdict(list)
        for fault, counts in self.log:
            rows[fault].append(counts)
        rows["all"] = [counts for _, counts in self.log]
        print(f"| fault | {' | '.join(COLUMNS)} | slowest end |\n|---|" + "--:|" * 6)
        for fault, own in rows.items():
            cells = [str(sum(counts[column] for counts in own)) for column in COLUMNS]
            slowest = max(counts["slowest"] for counts in own)
            print(f"| {fault} | {' | '.join(cells)} | {f'{slowest:.1f} s' if slowest else ''} |")
        return not any(counts["broken promises"] for counts in rows["all"])


if __name__ == "__main__":
    os.environ |= {"SLUICE_BINARY": sys.argv[1], "SLUICE_PYTHON": sys.executable}
    storm = Storm(int(sys.argv[2]), sys.argv[3])
    storm.blow()
    sys.exit(not storm.report())
