"""Times every filter and model. Exits with 1 if one is left out, fails or grows too fast."""

import argparse
import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from bench import machine
from bench.commands import Sluice
from bench.processes import BenchError, Command, confine, run
from bench.survey.findings import Growth, Results, findings, markdown
from bench.survey.parts import PARTS, Part, filters_covered
from bench.survey.shapes import SHAPES, Log
from bench.survey.trial import Cost, Trial

GROWTH = 10
LEGEND = (
    "A cell has the processor time and the peak memory on the larger log, then how many times the\n"
    "time grew from the smaller log, and how many times the job did. All data is generated.\n"
)


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench.survey", description=__doc__)
    parser.add_argument("build", type=Path, help="the folder with sluice, and for the results")
    parser.add_argument("--parts", default=",".join(PARTS), help="some of %(default)s")
    parser.add_argument("--shapes", default=",".join(SHAPES), help="some of %(default)s")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the rows of every log")
    parser.add_argument("--avx2", action="store_true", help="leave AVX-512 unused")
    arguments = parser.parse_args()
    for name, known in (("parts", PARTS), ("shapes", SHAPES)):
        setattr(arguments, name, getattr(arguments, name).split(","))
        if unknown := [each for each in getattr(arguments, name) if each not in known]:
            parser.error(f"'{unknown[0]}' is none of the {name}: {', '.join(known)}")
    return arguments


def uncovered(binary: Path) -> list[str]:
    registry = json.loads(run(Command([binary, "filters", "--format", "json"])))
    return sorted({each["name"] for each in registry} - filters_covered())


def costs(build: Path, part: Part, shape: str, rows: int) -> list[Cost]:
    with TemporaryDirectory(prefix="survey-", dir=build) as folder:
        sluice = Sluice(build / "sluice", Path(folder))
        return list(Trial(sluice, part, Log(SHAPES[shape], rows)).costs())


def survey(build: Path, name: str, shapes: list[str], scale: float, faults: list[str]) -> str:
    """Gives the part's table, and adds to `faults`."""
    part = PARTS[name]
    results: Results = {}
    rows = round(part.rows * scale)
    for shape in (shape for shape in shapes if shape in part.shapes):
        print(f"{name}: {shape}", file=sys.stderr)
        try:
            small, large = (costs(build, part, shape, size) for size in (rows, GROWTH * rows))
        except BenchError as reason:
            faults.append(f"{name}, {shape}, failed: {reason}")
            continue
        for growth in map(Growth, small, large):
            results.setdefault(growth.small.name, {})[shape] = growth
    faults += [f"{name}: {finding}" for finding in findings(results)]
    return markdown(f"{name}: {rows:,} and {GROWTH * rows:,} rows", results)


def main() -> int:
    arguments = read_arguments()
    confine()
    if arguments.avx2:
        machine.keep_to_avx2()
    build = arguments.build.resolve()
    if missing := uncovered(build / "sluice"):
        print(f"tools/bench/survey/parts.py has no step for {', '.join(missing)}", file=sys.stderr)
        return 1
    faults: list[str] = []
    tables = [
        survey(build, name, arguments.shapes, arguments.scale, faults) for name in arguments.parts
    ]
    verdict = "".join(f"- {fault}\n" for fault in faults) or "Nothing grows faster than its job.\n"
    text = "\n".join([*tables, LEGEND, verdict])
    (build / "survey.md").write_text(text)
    print(text, end="")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
