"""The compiled programs for masked logits on four virtual devices. `test_masks.py` runs this."""

import re
from dataclasses import replace
from math import prod

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding, PartitionSpec

import evalcore as ec

SHAPE = (8, 128, 32_000)
ROWS, VOCABULARY = ("d", None, None), (None, None, "d")

LOG_LOSS = ec.metrics.log_loss(from_logits=True)
PERPLEXITY = ec.metrics.perplexity(from_logits=True, ignore_index=-100)
ACCURACY = ec.metrics.accuracy(from_logits=True)


def update(y, z, mask):
    return ec.stream.update(ec.stream.init([ACCURACY, PERPLEXITY]), y, z, mask=mask)


def gradient(y, z, mask):
    return jax.grad(lambda z: ec.losses.log_loss(y, z, from_logits=True, mask=mask).sum())(z)


def values(y, z, mask):
    estimate = ec.estimate(ACCURACY, y, z, mask=mask)
    return estimate.value, ec.compare(LOG_LOSS, y, z, z, mask=mask).difference.value


def of_user(y, z, mask):
    return replace(LOG_LOSS, encode=lambda *given: LOG_LOSS.encode(*given))(y, z, mask=mask)


def compiled(call, spec, dtype):
    mesh = Mesh(np.array(jax.devices()), ("d",), axis_types=(AxisType.Auto,))

    def spread(axes, dtype):
        sharding = NamedSharding(mesh, PartitionSpec(*spec[:axes]))
        return jax.ShapeDtypeStruct(SHAPE[:axes], dtype, sharding=sharding)

    return jax.jit(call).lower(spread(2, "int32"), spread(3, dtype), spread(2, bool)).compile()


def largest_moved(program, kinds):
    """The most numbers in one array that such a collective gives."""
    results = re.findall(rf"= (.*?) (?:{kinds})(?:-start)?\(", program.as_text())
    shapes = re.findall(r"\[([\d,]+)\]", " ".join(results))
    return max((prod(map(int, shape.split(","))) for shape in shapes), default=0)


if __name__ == "__main__":
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_num_cpu_devices", 4)
    gathers = "all-gather|all-to-all|collective-permute"
    entries = prod(SHAPE[:2])
    copy = prod(SHAPE)  # the bytes of one device's logits in float32
    for call in (update, gradient, values):
        for spec in (ROWS, VOCABULARY):
            program = compiled(call, spec, "float32")
            # Over the vocabulary, each device has to tell the others its best class for each token.
            most = entries // 4 if spec == ROWS else 4 * entries
            assert largest_moved(program, gathers) <= most, (call, spec)
            assert 0 < largest_moved(program, "all-reduce") <= 4 * entries or call is gradient
            assert program.memory_analysis().temp_size_in_bytes < copy / 100, (call, spec)
    # XLA widens bfloat16 before it sums, with or without a mask.
    assert compiled(update, ROWS, "bfloat16").memory_analysis().temp_size_in_bytes < 1.01 * copy
    assert largest_moved(compiled(of_user, ROWS, "float32"), gathers) <= entries // 4
