import threading

import pytest
from evalcore_numpy import threads


@pytest.mark.parametrize(
    ("count", "size", "spreads"), [(64, 2**17, True), (4, 2**17, False), (10_000, 2**10, False)]
)
def test_threads_are_chosen_by_the_size_of_the_work_alone(monkeypatch, count, size, spreads):
    monkeypatch.setattr(threads, "_threads", lambda: 2)
    found = list(threads.each(lambda i: (i, threading.current_thread()), count, size))
    assert [i for i, _ in found] == list(range(count))
    assert any(thread is not threading.current_thread() for _, thread in found) == spreads
