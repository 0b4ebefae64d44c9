"""How many programs a call compiles and runs, and how often it reads from the device."""

from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import jax

COMPILATION = "/jax/core/compile/backend_compile_duration"


@dataclass
class Work:
    compiled: int = 0
    run: int = 0
    read: int = 0


def _programs_run(folder):
    (path,) = Path(folder).rglob("*.xplane.pb")
    planes = jax.profiler.ProfileData.from_file(str(path)).planes
    events = (event for plane in planes for line in plane.lines for event in line.events)
    spans = sorted((x.start_ns, -x.end_ns) for x in events if x.name.startswith("PjitFunction("))
    # Each call of a compiled function leaves such events, one within another.
    return len(set(accumulate((end for _, end in spans), min)))


@contextmanager
def counted():
    """Counts the work within the block, where any transfer that is not explicit is an error."""
    work = Work()

    def listen(event, duration, **details):
        work.compiled += event == COMPILATION

    options = jax.profiler.ProfileOptions()
    options.python_tracer_level = 0
    jax.monitoring.register_event_duration_secs_listener(listen)
    try:
        with TemporaryDirectory() as folder:
            with (
                jax.profiler.trace(folder, profiler_options=options),
                jax.transfer_guard("disallow"),
                mock.patch("jax.device_get", wraps=jax.device_get) as read,
            ):
                yield work
            work.run = _programs_run(folder)
            work.read = read.call_count
    finally:
        jax.monitoring.unregister_event_duration_listener(listen)
