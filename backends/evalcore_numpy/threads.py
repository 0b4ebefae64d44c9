"""Independent calls on several cores. NumPy releases the interpreter's lock while it computes."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

T = TypeVar("T")

MOST_THREADS = 8
SHORTEST_CALL = 3e-4
SHORTEST_LOOP = 1e-2


class _State(threading.local):
    is_worker = False
    user_calls = 0


state = _State()


def _threads() -> int:
    """joblib and Dask set OMP_NUM_THREADS in their workers, to each one's share of the cores."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    allowed = os.environ.get("OMP_NUM_THREADS", "")
    return min(cores or 1, int(allowed) if allowed.isdigit() else MOST_THREADS, MOST_THREADS)


def each(function: Callable[[int], T], count: int) -> Iterator[T]:
    """`function(i)` for `i < count`, in order. The first call shows whether threads would pay.

    A user's function stays on the caller's thread, as it may not be safe on others.
    """
    calls, start = state.user_calls, time.perf_counter()
    yield function(0)
    seconds = time.perf_counter() - start
    short = count < 3 or seconds < SHORTEST_CALL or seconds * count < SHORTEST_LOOP
    if short or state.is_worker or state.user_calls > calls or _threads() < 2:
        yield from map(function, range(1, count))
        return
    context = copy_context()
    pool = ThreadPoolExecutor(_threads(), initializer=setattr, initargs=(state, "is_worker", True))
    try:
        yield from pool.map(lambda i: context.copy().run(function, i), range(1, count))
    finally:
        pool.shutdown(cancel_futures=True)
