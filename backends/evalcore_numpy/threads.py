"""Independent calls on several cores. NumPy releases the interpreter's lock while it computes."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

T = TypeVar("T")

MOST_THREADS = 8

SMALLEST_CALL = 2**15
"""In a call on fewer numbers, most of the time goes to Python, which holds the lock."""

SMALLEST_LOOP = 2**21
"""A loop over fewer numbers ends in a few milliseconds, too soon to repay starting threads."""


class _ThreadState(threading.local):
    is_worker = False
    user_calls = 0
    """How often this thread has run a user's function."""


state = _ThreadState()


def _threads() -> int:
    """joblib and Dask set OMP_NUM_THREADS in their workers, to the cores that each may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    allowed = os.environ.get("OMP_NUM_THREADS", "")
    return min(cores or 1, int(allowed) if allowed.isdigit() else MOST_THREADS, MOST_THREADS)


def each(function: Callable[[int], T], count: int, size: int) -> Iterator[T]:
    """`function(i)` for `i < count`, in order, where one call holds about `size` numbers.

    A user's function may not be safe on other threads. The first call shows whether there is one,
    and if so the rest stay on the caller's thread too.
    """
    user_calls = state.user_calls
    yield function(0)
    is_small = count < 3 or size < SMALLEST_CALL or size * count < SMALLEST_LOOP
    if is_small or state.is_worker or state.user_calls > user_calls or _threads() < 2:
        yield from map(function, range(1, count))
        return
    context = copy_context()  # which holds the caller's `np.errstate`
    pool = ThreadPoolExecutor(_threads(), initializer=setattr, initargs=(state, "is_worker", True))
    try:
        yield from pool.map(lambda i: context.copy().run(function, i), range(1, count))
    finally:
        pool.shutdown(cancel_futures=True)
