"""A filter with ports of its own."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, Literal

from sluice import link, options
from sluice.columns import MISSING, Array, Table
from sluice.streams import Receiver, TableSender, send_tensors

ROWS = {"rows": "table"}


class Stage:
    """One round of work. Where no port is named, the first is meant."""

    def __init__(
        self, order: link.Frame, inputs: Collection[str], outputs: Collection[str], dealt: bool
    ):
        self.seed: int = order["seed"]
        self.threads: int = order["threads"]
        self.key: str = order["key"]
        """Names the round, such as a fold. It is empty in a stream of one plain round."""
        self.role: str = order["role"]
        self.since: int | None = None if order["since"] == MISSING else order["since"]
        """The round trains on the times from this one up to `cutoff`, in microseconds."""
        self.cutoff: int | None = None if order["cutoff"] == MISSING else order["cutoff"]
        self.until: int | None = None if order["until"] == MISSING else order["until"]
        """The round predicts the times from `cutoff` up to this one, in microseconds."""
        self.inputs: list[str] = order["inputs"]
        """The inputs that something feeds."""
        self.outputs: list[str] = order["outputs"]
        """The outputs that something reads."""
        self._first_input = next(iter(inputs), "")
        self._dealt = self._first_input if dealt else None
        self._first_output = next(iter(outputs), "")
        self._receivers: defaultdict[str, Receiver] = defaultdict(Receiver)
        self._awaited: str | None = None  # the input whose rows are on their way
        self._answers: dict[str, bool] = {}  # for rows that came early: whether more follow
        self._senders: dict[str, TableSender] = {}
        self._writing: str | None = None

    def _ask(self, port: str, batch: bool) -> None:
        self._await_answer()
        link.send("read", port=port, batch=batch)
        self._awaited = port

    def _await_answer(self) -> None:
        if self._awaited is not None:
            self._answers[self._awaited] = self._receivers[self._awaited].gather()["more"]
            self._awaited = None

    def _gather_rest(self, port: str) -> Receiver:
        self._await_answer()
        if self._answers.pop(port, True):
            self._ask(port, batch=False)
            self._await_answer()
            del self._answers[port]
        return self._receivers[port]

    def _choose(self, port: str | None) -> str:
        port = port or self._first_output
        if port != self._writing:
            link.send("write", port=port)
        self._writing = port
        return port

    def read(self, port: str | None = None) -> Table:
        """This round's rows, whole."""
        return self._gather_rest(port or self._first_input).take_table()

    def batches(self, port: str | None = None) -> Iterator[Table]:
        """This round's rows in at least one batch. A word has the same code in all of them."""
        port = port or self._first_input
        while True:
            if port != self._awaited and port not in self._answers:
                self._ask(port, batch=True)
            self._await_answer()
            if not self._answers.pop(port, False):
                return
            # So that the host fetches it while the filter works. Of a dealt input, asking for the
            # next batch says that the last one's rows are all sent.
            if port != self._dealt:
                self._ask(port, batch=True)
            yield self._receivers[port].take_table()

    def read_tensors(self, port: str | None = None) -> dict[str, Array]:
        """The parts of a model."""
        return self._gather_rest(port or self._first_input).tensors

    def emit(self, rows: Table | Mapping[str, Any], port: str | None = None) -> None:
        """Call it with the same columns, at least once a round for each output that is read."""
        table = rows if isinstance(rows, Table) else Table(rows)
        port = self._choose(port)
        if port not in self._senders:
            self._senders[port] = TableSender(table)
        self._senders[port].send(table)

    def emit_tensors(self, tensors: Mapping[str, Any], port: str | None = None) -> None:
        self._choose(port)
        send_tensors(tensors)

    def begin_round(
        self,
        key: str,
        role: Literal["scored", "warm-up", "final"] = "scored",
        cutoff: int | None = None,
        until: int | None = None,
        since: int | None = None,
    ) -> None:
        """For a filter that makes rounds, as k-fold does. Times are in microseconds."""
        times = {"since": since, "cutoff": cutoff, "until": until}
        given = {name: int(time) for name, time in times.items() if time is not None}
        link.send("round", key=key, role=role, **given)
        self._senders = {}
        self._writing = None


def run(
    work: Callable[..., object],
    *,
    inputs: Mapping[str, str] = ROWS,
    outputs: Mapping[str, str] = ROWS,
    optional: Collection[str] = (),
    live: bool = False,
    share: Literal["round", "batch"] | None = None,
) -> None:
    """Serves `work(stage, *, options...)` as a filter, calling it once per round.

    `inputs` and `outputs` map each port's name to its stream type, and `optional` names the inputs
    that may stay unconnected. A `live` filter is never cached. `share` says how
    replicas may divide the work; see docs/replicas.md."""
    description = {
        **options.describe(work, leading=1),
        "inputs": [
            {"name": name, "type": kind, "optional": name in optional}
            for name, kind in inputs.items()
        ],
        "outputs": [{"name": name, "type": kind} for name, kind in outputs.items()],
        "live": live,
        "share": share,
    }

    def take_order() -> bool:
        order = link.receive()
        if order["frame"] == "finish":
            return False
        link.seed_libraries(order["seed"])
        given = options.arguments(description["options"], order["options"])
        stage = Stage(order, inputs, outputs, dealt=share == "batch")
        if work(stage, **given) is not None:
            raise TypeError(f"{work.__name__} must pass its rows to stage.emit, and return nothing")
        stage._await_answer()
        link.send("done")
        return True

    link.serve(description, take_order)
