"""Faults to inject into a run, and what docs/machines.md promises after each."""

import re
import signal
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import combinations

from lab import NODES, words_of
from samples import results
from waiting import send, stalled, wait_until

PATIENCE = 6
WINDING_UP = 10
LIMITS = {"kill": WINDING_UP, "silence": 1.1 * PATIENCE + WINDING_UP}


@dataclass
class Blow:
    """What was struck: the message must name one of these hosts, and the stage if there is one."""

    hosts: tuple
    stage: str | None = None


def choose_member(lab, chance, stages):
    found = [(stage, *member) for stage in stages for member in lab.members(stage)]
    return chance.choice(found) if found else None


def choose_node(lab, chance):
    return chance.choice(sorted({host for host, _, _ in lab.members()} or NODES))


def killing(*stages):
    @contextmanager
    def kill(lab, chance):
        if not (victim := choose_member(lab, chance, stages)):
            yield None
            return
        stage, host, *processes = victim
        send([chance.choice(processes)], signal.SIGKILL)
        yield Blow((host,), stage)

    return kill


@contextmanager
def lose_node(lab, chance):
    with lab.lost(node := choose_node(lab, chance)):
        yield Blow((node,))


@contextmanager
def stall_member(lab, chance):
    if not (victim := choose_member(lab, chance, ("slow", "split", "fit", "top", "save"))):
        yield None
        return
    _, host, *processes = victim
    with stalled([chance.choice(processes)]):
        yield Blow((host,))


@contextmanager
def stall_node(lab, chance):
    node = choose_node(lab, chance)
    with stalled(lab.processes(node)):
        yield Blow((node,))


@contextmanager
def cut_node(lab, chance):
    with lab.cut(node := choose_node(lab, chance)):
        yield Blow((node,))


@contextmanager
def cut_pair(lab, chance):
    with lab.cut(*(pair := chance.choice(list(combinations(NODES, 2))))):
        yield Blow(pair)


def sluices_on(lab, node):
    return [each for each in lab.processes(node) if words_of(each)[1:2] in (["join"], ["stage"])]


# Each with the limit within which it must end the run; None if it is brief, and must be survived.
FAULTS = {
    "killed stage": (killing("slow", "split", "save"), LIMITS["kill"]),
    "killed replica": (killing("top"), LIMITS["kill"]),
    "killed rank": (killing("fit"), LIMITS["kill"]),
    "lost node": (lose_node, LIMITS["silence"]),
    "long stall of a process": (stall_member, LIMITS["silence"]),
    "long stall of a node": (stall_node, LIMITS["silence"]),
    "long cut of a node": (cut_node, LIMITS["silence"]),
    "long cut between nodes": (cut_pair, LIMITS["silence"]),
    "short stall of a process": (stall_member, None),
    "short stall of a node": (stall_node, None),
    "short cut of a node": (cut_node, None),
    "short cut between nodes": (cut_pair, None),
}

PLACEMENT = {"patience": PATIENCE, "stages": {"fit": {"ranks": 2}, "top": {"replicas": 2}}}


@dataclass
class Aftermath:
    status: int
    seconds: float  # from the fault to the run's end
    said: str
    blow: Blow | None  # None if its victim had finished


def strike_briefly(lab, fault, chance, patience=PATIENCE):
    with FAULTS[fault][0](lab, chance) as blow:
        time.sleep(chance.uniform(0.2, patience / 4))
    return blow


def await_end(run, blow):
    began = time.monotonic()
    try:
        said = run.communicate(timeout=60)[1]
    except subprocess.TimeoutExpired:
        run.kill()
        raise AssertionError(f"the run hangs after {blow}\n{run.communicate()[1]}") from None
    return Aftermath(run.returncode, time.monotonic() - began, said, blow)


def inject(lab, run, fault, chance):
    """Strikes now, and waits for the run's end."""
    strike, limit = FAULTS[fault]
    if not limit:
        return await_end(run, strike_briefly(lab, fault, chance))
    with strike(lab, chance) as blow:
        after = await_end(run, blow)
        if strike is cut_node:  # they must not wait for the link to come back
            wait_until(lambda: not sluices_on(lab, *blow.hosts), limit, "stages to give up", 0.1)
    return after


def judge(after, fault, sluice, expected):
    """A grave fault may come too late, or strike a link that the run does not need."""
    limit = FAULTS[fault][1]
    if after.status == 0:
        assert results(sluice) == expected, "exit status 0 with other bytes"
        return
    assert limit and after.blow, f"it should have been survived\n{after.said}"
    assert after.status == 1, after.said
    assert after.seconds <= limit, f"it took {after.seconds:.1f} s\n{after.said}"
    assert not sluice.out.exists(), "a failed run left results"
    verdict = after.said.splitlines()[-1]
    assert re.match(f"sluice: stage '{after.blow.stage or '[a-z]+'}'", verdict), after
    assert any(f" on {host}" in verdict for host in after.blow.hosts), after
