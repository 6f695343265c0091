"""The peers' programs, each run as a process whose one argument is a JSON object.

A library is imported only by the runs that use it, so that no peer pays for another's.
"""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def call(main: Callable[..., None]) -> None:
    main(**json.loads(sys.argv[1]))


@contextmanager
def timed() -> Iterator[None]:
    """Marks the part of a program that counts."""
    began = time.perf_counter()
    yield
    print(json.dumps({"seconds": time.perf_counter() - began}))
