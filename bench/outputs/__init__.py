"""Records what the public API returns, to show later that a change has not moved it.

    python -m bench.outputs record FILE [--only REGEX]
    python -m bench.outputs check FILE [--only REGEX]

A case's name starts with its area and ends with its mode: `numpy`, `jax` (eager) or `jit`.
Record and check on one machine, with the same versions of the dependencies.
"""
