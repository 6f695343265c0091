"""Compares the costs of one step between sizes and between shapes."""

from collections.abc import Iterator
from dataclasses import dataclass

from bench.report import table
from bench.survey.shapes import USUAL
from bench.survey.trial import Cost

# A larger job falls out of the processor's caches, so it may take this many times its share.
SLACK = 2.5
CLIFF = 8  # times the usual shape's cost, beyond what the job explains
# Less than these is lost in a process's start and in noise.
LEAST_SECONDS = 0.02
LEAST_MEGABYTES = 25


def job_ratio(one: Cost, other: Cost) -> float:
    """However the job's time is divided between its needs, it grows by at most this."""
    return max(mine / theirs for mine, theirs in zip(one.needs, other.needs, strict=True))


@dataclass(frozen=True)
class Growth:
    small: Cost
    large: Cost

    def cell(self) -> str:
        large, growth = self.large, self.large.seconds / self.small.seconds
        needed = job_ratio(large, self.small)
        return f"{large.seconds:.2f} s, {large.megabytes:.0f} MB, {growth:.0f}x/{needed:.0f}x"


def excesses(one: Cost, other: Cost, slack: float) -> Iterator[str]:
    job = job_ratio(one, other)
    if one.seconds > slack * job * max(other.seconds, LEAST_SECONDS):
        yield f"{one.seconds:.2f} s against {other.seconds:.2f} s, for {job:.0f}x the job"
    if one.megabytes > slack * job * max(other.megabytes, LEAST_MEGABYTES):
        yield f"{one.megabytes:.0f} MB against {other.megabytes:.0f} MB, for {job:.0f}x the job"


Results = dict[str, dict[str, Growth]]  # of one part: by step, then by shape


def findings(results: Results) -> Iterator[str]:
    for name, shapes in results.items():
        for shape, each in shapes.items():
            for excess in excesses(each.large, each.small, SLACK):
                yield f"{name}, {shape}, grows too fast: {excess}"
            if USUAL in shapes:
                for excess in excesses(each.large, shapes[USUAL].large, CLIFF):
                    yield f"{name}, {shape}, is far above the usual shape: {excess}"


def markdown(title: str, results: Results) -> str:
    shapes = list(dict.fromkeys(shape for each in results.values() for shape in each))
    rows = [
        [name, *(each[shape].cell() if shape in each else "" for shape in shapes)]
        for name, each in results.items()
    ]
    return "\n".join(table([title, *shapes], rows)) + "\n"
