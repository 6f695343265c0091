"""The socket to the host, the loop that serves its orders, and reports to the user."""

import functools
import os
import random
import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any, SupportsFloat, SupportsInt

import msgpack
import numpy as np
import zmq

PROTOCOL = 1
QUEUED_FRAMES = 8
KEPT_HEAP = 16 << 20

Frame = dict[str, Any]

_sending = threading.Lock()
_packer = msgpack.Packer(autoreset=False, unicode_errors="surrogateescape")


class Refusal(Exception):
    """The input or the options are at fault: the run ends with this message and exit status 2."""


@functools.cache
def _socket() -> Any:
    if "SLUICE_SOCKET" not in os.environ:
        sys.exit(f"{sys.argv[0]} is a Sluice filter; try: sluice filters {sys.argv[0]}")
    # Once malloc has freed a block this large, it keeps smaller ones, and frames need no new pages.
    np.empty(KEPT_HEAP, np.uint8)
    socket: Any = zmq.Context.instance().socket(zmq.DEALER)
    socket.sndhwm = QUEUED_FRAMES
    socket.rcvhwm = 0  # only what was asked for comes, and the host must never wait to send it
    socket.connect(os.environ["SLUICE_SOCKET"])
    return socket


def send(frame: str, **fields: object) -> None:
    with _sending:
        _packer.reset()
        _packer.pack({"frame": frame, **fields})
        with _packer.getbuffer() as packed:
            _socket().send(packed)


def receive() -> Frame:
    message = _socket().recv(copy=False)
    frame: Frame = msgpack.unpackb(message.buffer, unicode_errors="surrogateescape")
    return frame


def seed_libraries(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)


def serve(description: Frame, take_order: Callable[[], bool]) -> None:
    """Describes the program, then takes orders until `take_order` says that it was the last."""
    send("describe", protocol=PROTOCOL, **description)
    try:
        while take_order():
            pass
        _socket().close(linger=0)
        return
    except Refusal as refusal:
        send("error", text=str(refusal), refused=True)
    except Exception as error:
        traceback.print_exc()
        send("error", text=f"{type(error).__name__}: {error}")
    while True:  # the host ends the process once it has the message
        receive()


def note(text: str) -> None:
    """A sentence worth reading. It is kept in the run's record, and repeated from the cache."""
    send("note", text=str(text))


def tally(verb: str, count: SupportsInt, why: str) -> None:
    """`tally("dropped", 12, "without a user")` reads "dropped 12 rows without a user"."""
    send("tally", verb=verb, count=int(count), why=why)


def progress(done: SupportsInt, total: SupportsInt) -> None:
    send("progress", done=int(done), total=int(total))


def point(curve: str, step: SupportsFloat, value: SupportsFloat) -> None:
    """One point of a learning curve, such as ("loss", epoch, value)."""
    send("point", curve=curve, step=float(step), value=float(value))


def metric(name: str, value: SupportsFloat) -> None:
    """A result of this round. metrics.json holds the mean over rounds."""
    send("metric", name=name, value=float(value))
