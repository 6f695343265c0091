"""Times Sluice against its peers. Exits with 1 if a row cannot be measured."""

import argparse
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from bench import machine
from bench.commands import Sluice
from bench.contest import Comparison, Outcome, compare, hold
from bench.processes import BenchError, confine
from bench.report import Report
from bench.rows import ROWS
from bench.workshop import AbsentError, Workshop


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("build", type=Path, help="the folder with sluice, and for the results")
    parser.add_argument("--rows", default=",".join(ROWS), help="some of %(default)s")
    parser.add_argument("--repeats", type=int, default=5, help="timed runs of each side")
    parser.add_argument("--torch", type=Path, help="a Python that has PyTorch")
    parser.add_argument("--geometric", type=Path, help="a Python that has PyTorch Geometric")
    parser.add_argument("--transformers", type=Path, help="a Python that has Transformers")
    parser.add_argument("--recbole", type=Path, help="a Python that has RecBole")
    parser.add_argument("--avx2", action="store_true", help="leave AVX-512 unused on both sides")
    arguments = parser.parse_args()
    arguments.rows = list(dict.fromkeys(arguments.rows.split(",")))
    if unknown := [row for row in arguments.rows if row not in ROWS]:
        parser.error(f"no row is called '{unknown[0]}'; the rows are {', '.join(ROWS)}")
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    return arguments


def measure(row: str, shop: Workshop, repeats: int, report: Report) -> None:
    try:
        for contest in ROWS[row](shop):
            print(f"{row}: {contest.work}", file=sys.stderr)
            if isinstance(contest, Comparison):
                report.outcomes += compare(contest, repeats)
                continue
            outcome = contest if isinstance(contest, Outcome) else hold(contest, repeats)
            report.outcomes.append(outcome)
    except AbsentError as reason:
        print(f"{row}: skipped, as {reason}", file=sys.stderr)
        report.skipped[row] = str(reason)
    except BenchError as reason:
        print(f"{row}: {reason}", file=sys.stderr)
        report.failed[row] = str(reason)


def main() -> int:
    arguments = read_arguments()
    confine()
    if arguments.avx2:
        machine.keep_to_avx2()
    build = arguments.build.resolve()
    data = Path(os.environ.get("SLUICE_DATA", "data")).resolve()
    timing = {"timed runs of each side": str(arguments.repeats)}
    report = Report(timing | machine.describe(build / "sluice"))
    with TemporaryDirectory(prefix="bench-", dir=build) as folder:
        sluice = Sluice(build / "sluice", Path(folder))
        pythons = arguments.recbole, arguments.torch, arguments.geometric, arguments.transformers
        shop = Workshop(sluice, data, *pythons)
        for row in arguments.rows:
            measure(row, shop, arguments.repeats, report)
    report.save(build)
    print(report.markdown(), end="")
    print(f"The results are in {arguments.build}/bench.md and bench.json.", file=sys.stderr)
    return int(bool(report.failed))


if __name__ == "__main__":
    sys.exit(main())
