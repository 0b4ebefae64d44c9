"""The compiled programs for masked logits on four devices."""

from dataclasses import replace
from math import prod

import jax
import pytest
from jax.sharding import NamedSharding, PartitionSpec

import evalcore as ec
from tests.shell.meshes import AUTOMATIC, GATHERS, largest_moved

SHAPE = (8, 128, 32_000)
ROWS, TOKENS, VOCABULARY = ("d", None, None), (None, "d", None), (None, None, "d")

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
    def spread(axes, dtype):
        sharding = NamedSharding(AUTOMATIC, PartitionSpec(*spec[:axes]))
        return jax.ShapeDtypeStruct(SHAPE[:axes], dtype, sharding=sharding)

    return jax.jit(call).lower(spread(2, "int32"), spread(3, dtype), spread(2, bool)).compile()


ENTRIES = prod(SHAPE[:2])
COPY = prod(SHAPE)  # the bytes of one device's logits in float32


@pytest.mark.parametrize("spec", [ROWS, TOKENS, VOCABULARY], ids=["rows", "tokens", "vocabulary"])
@pytest.mark.parametrize("call", [update, gradient, values])
def test_sharded_logits_stay_where_they_are(call, spec):
    program = compiled(call, spec, "float32")
    # Unless they hold whole rows, the devices have to tell each other a number for each token.
    assert largest_moved(program, GATHERS) <= (ENTRIES // 4 if spec == ROWS else 4 * ENTRIES)
    assert 0 < largest_moved(program) <= 4 * ENTRIES or call is gradient
    assert program.memory_analysis().temp_size_in_bytes < COPY / 100


def test_bfloat16_logits_are_not_copied_to_be_widened():
    assert compiled(update, ROWS, "bfloat16").memory_analysis().temp_size_in_bytes < COPY / 100


def test_a_users_metric_gathers_none_either():
    assert largest_moved(compiled(of_user, ROWS, "float32"), GATHERS) <= ENTRIES // 4
