"""One line of the table: who takes part, how they are measured, and what counts as a miss."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from statistics import median

from bench.processes import LIGHT_WATCH, BenchError, Command, megabytes_of, seconds_of, watch

MOST_MEMORY_SHARE = 0.5
# A peer this many times slower than another in both of the first rounds is not timed again.
OUTCLASSED = 1.5
TRIAL_ROUNDS = 2


@dataclass(frozen=True)
class Side:
    """Its time is that of `command`, less that of `baseline`, divided by `units`."""

    name: str
    command: Command
    # Does the work again, untimed, and gives a score, or whether the result is right.
    accuracy: Callable[[], float | bool] | None = None
    baseline: Command | None = None
    units: int = 1


@dataclass(frozen=True)
class Target:
    ratio: float | None = None  # the least of the fastest peer's time over Sluice's
    seconds: float | None = None
    megabytes: float | None = None
    memory_share: float | None = MOST_MEMORY_SHARE  # of the peer's; None if that is Sluice too
    tolerance: float = 0  # the share of the peer's accuracy that Sluice may fall short by
    lower_is_better: bool = False  # accuracy is an error


@dataclass(frozen=True)
class Contest:
    work: str
    target: Target
    sluice: Side
    peers: list[Side] = field(default_factory=list)
    metric: str = "recall@20"
    note: str = ""
    # For a peer that takes minutes: the most timed runs of each side, which then give its memory
    # too. There is one peer, no baseline, and `accuracy` judges what the last run left.
    long_turns: int | None = None


@dataclass(frozen=True)
class Comparison:
    """Lines that share sides. Each side is measured once for all, as with `long_turns`."""

    work: str
    lines: list[tuple[Side, Side, Target]]  # Sluice's side, and the peer's
    turns: int
    metric: str
    # Gives a note on what the last runs of all sides left, or raises BenchError.
    check: Callable[[list[Side]], str] | None = None


@dataclass(frozen=True)
class Result:
    name: str
    seconds: float
    megabytes: float
    accuracy: float | bool | None


@dataclass(frozen=True)
class Outcome:
    work: str
    target: Target
    metric: str
    note: str
    sluice: Result
    peer: Result | None  # the fastest
    timings: dict[str, list[float]]  # every run of every side
    as_rate: bool = False  # a time is that of one request, and is shown as so many a second
    faults: dict[str, bool] = field(default_factory=dict)  # whether further targets were missed

    def misses(self) -> list[str]:
        target, ours, peer = self.target, self.sluice, self.peer
        slow = target.seconds is not None and ours.seconds > target.seconds
        large = target.megabytes is not None and ours.megabytes > target.megabytes
        worse = ours.accuracy is False
        if peer:
            slow |= target.ratio is not None and peer.seconds < target.ratio * ours.seconds
            if target.memory_share is not None:
                large |= ours.megabytes > target.memory_share * peer.megabytes
            if ours.accuracy is not None and peer.accuracy is not None:
                gap = ours.accuracy - peer.accuracy
                shortfall = gap if target.lower_is_better else -gap
                worse |= shortfall > target.tolerance * peer.accuracy
        faults = {"time": slow, "memory": large, "accuracy": worse} | self.faults
        return [name for name, missed in faults.items() if missed]


def time_once(side: Side) -> float:
    fixed = seconds_of(side.baseline) if side.baseline else 0
    return (seconds_of(side.command) - fixed) / side.units


def time_in_turns(contest: Contest, repeats: int) -> dict[str, list[float]]:
    peers = contest.peers
    timings: dict[str, list[float]] = {side.name: [] for side in [contest.sluice, *peers]}
    for turn in range(repeats):
        if turn == TRIAL_ROUNDS and peers:
            bar = OUTCLASSED * min(max(timings[peer.name]) for peer in peers)
            peers = [peer for peer in peers if min(timings[peer.name]) <= bar]
        for side in [contest.sluice, *peers]:
            timings[side.name].append(time_once(side))
    return timings


def result_of(side: Side, timings: list[float]) -> Result:
    if median(timings) <= 0:
        raise BenchError(f"{side.name} took no longer than its baseline; is the machine busy?")
    accuracy = side.accuracy() if side.accuracy else None
    return Result(side.name, median(timings), megabytes_of(side.command), accuracy)


def measure_long(sides: list[Side], turns: int) -> tuple[list[Result], dict[str, list[float]]]:
    runs = [[watch(side.command, LIGHT_WATCH) for side in sides] for _ in range(turns)]
    timings, results = {}, []
    for side, own in zip(sides, zip(*runs, strict=True), strict=True):
        timings[side.name] = [seconds / side.units for seconds, _ in own]
        peak = max(megabytes for _, megabytes in own)
        accuracy = side.accuracy() if side.accuracy else None
        results.append(Result(side.name, median(timings[side.name]), peak, accuracy))
    return results, timings


def with_turns(note: str, turns: int) -> str:
    return "; ".join(filter(None, [note, f"timed runs of each side: {turns}"]))


def hold_long(contest: Contest, turns: int) -> Outcome:
    (ours, theirs), timings = measure_long([contest.sluice, *contest.peers], turns)
    note = with_turns(contest.note, turns)
    return Outcome(contest.work, contest.target, contest.metric, note, ours, theirs, timings)


def compare(comparison: Comparison, repeats: int) -> Iterator[Outcome]:
    sides = list({side.name: side for line in comparison.lines for side in line[:2]}.values())
    turns = min(repeats, comparison.turns)
    measured, timings = measure_long(sides, turns)
    results = {result.name: result for result in measured}
    note = with_turns(comparison.check(sides) if comparison.check else "", turns)
    for ours, theirs, target in comparison.lines:
        work = f"{comparison.work} ({ours.name})"
        own = {side.name: timings[side.name] for side in (ours, theirs)}
        pair = results[ours.name], results[theirs.name]
        yield Outcome(work, target, comparison.metric, note, *pair, own)
        note = ""


def hold(contest: Contest, repeats: int) -> Outcome:
    if contest.long_turns:
        return hold_long(contest, min(repeats, contest.long_turns))
    timings = time_in_turns(contest, repeats)
    fastest = min(contest.peers, key=lambda peer: median(timings[peer.name]), default=None)
    ours = result_of(contest.sluice, timings[contest.sluice.name])
    theirs = result_of(fastest, timings[fastest.name]) if fastest else None
    return Outcome(
        contest.work, contest.target, contest.metric, contest.note, ours, theirs, timings
    )
