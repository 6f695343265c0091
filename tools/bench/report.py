"""The results as one Markdown table, and as JSON."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import median

from bench.contest import Outcome, Target

HEADINGS = [
    "work",
    "Sluice",
    "peer",
    "ratio",
    "target",
    "MB, Sluice / peer",
    "accuracy, Sluice / peer",
    "verdict",
]


def duration(seconds: float, as_rate: bool) -> str:
    if as_rate:
        return f"{1 / seconds:,.0f}/s"
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.2f} s"


def target_text(target: Target) -> str:
    parts = [
        target.ratio and f"{target.ratio:g}x",
        target.seconds and f"{target.seconds:g} s",
        target.megabytes and f"{target.megabytes:g} MB",
    ]
    return ", ".join(part for part in parts if part)


def accuracy_text(metric: str, values: list[float | None]) -> str:
    words = {True: "right", False: "wrong"}
    shown = [words[it] if isinstance(it, bool) else f"{it:.4f}" for it in values if it is not None]
    return f"{metric} {' / '.join(shown)}" if shown else ""


def cells(outcome: Outcome) -> list[str]:
    ours, peer = outcome.sluice, outcome.peer
    sides = [ours, peer] if peer else [ours]
    return [
        outcome.work,
        duration(ours.seconds, outcome.as_rate),
        f"{duration(peer.seconds, outcome.as_rate)} ({peer.name})" if peer else "",
        f"{peer.seconds / ours.seconds:.2f}x" if peer else "",
        target_text(outcome.target),
        " / ".join(f"{side.megabytes:.0f}" for side in sides),
        accuracy_text(outcome.metric, [side.accuracy for side in sides]),
        f"MISSED: {', '.join(outcome.misses())}" if outcome.misses() else "met",
    ]


def table(headings: list[str], rows: list[list[str]]) -> list[str]:
    """Padded, so that it reads in a terminal too."""
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    lines = [headings, ["-" * width for width in widths], *rows]
    return [f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines]


def remarks(outcome: Outcome) -> str:
    shown = {side.name for side in (outcome.sluice, outcome.peer) if side}
    slower = [
        f"{duration(median(timings), outcome.as_rate)} ({name})"
        for name, timings in outcome.timings.items()
        if name not in shown
    ]
    also = f"also timed {', '.join(slower)}" if slower else ""
    return "; ".join(filter(None, [outcome.note, also]))


@dataclass
class Report:
    conditions: dict[str, str]
    outcomes: list[Outcome] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # by row, the reason
    failed: dict[str, str] = field(default_factory=dict)

    def markdown(self) -> str:
        notes = [f"{it.work}: {remarks(it)}" for it in self.outcomes if remarks(it)]
        notes += [f"skipped in `{row}`: {why}" for row, why in self.skipped.items()]
        notes += [f"FAILED in `{row}`: {why.splitlines()[0]}" for row, why in self.failed.items()]
        notes += [f"{name}: {value}" for name, value in self.conditions.items()]
        lines = table(HEADINGS, [cells(outcome) for outcome in self.outcomes])
        return "\n".join([*lines, "", *(f"- {note}" for note in notes)]) + "\n"

    def save(self, folder: Path) -> None:
        outcomes = [asdict(outcome) | {"misses": outcome.misses()} for outcome in self.outcomes]
        record = asdict(self) | {"outcomes": outcomes}
        (folder / "bench.md").write_text(self.markdown())
        (folder / "bench.json").write_text(json.dumps(record, indent=1) + "\n")
