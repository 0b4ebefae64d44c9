"""Train a small Flax NNX language model, and stop early inside `jit` by a paired test.

Evaluation is data-parallel over all devices, on packed documents from three domains. To try that
on a CPU, set JAX_NUM_CPU_DEVICES=4. It needs Flax, optax and Orbax.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import nnx
from jax.sharding import AxisType, NamedSharding, PartitionSpec
from orbax import checkpoint

import evalcore as ec

DOMAINS = {"code": 0.1, "news": 0.3, "chat": 0.6}  # how often a token is unpredictable
WORDS, LENGTH = 12, 32  # a domain's vocabulary, and the tokens in a row
STEPS, PATIENCE, MOST_ROUNDS = 10, 3, 40
METRICS = [ec.metrics.perplexity(from_logits=True), ec.metrics.accuracy(from_logits=True)]
optimizer = optax.adam(0.01)


class LanguageModel(nnx.Module):
    def __init__(self, rngs, width=32):
        self.embed = nnx.Embed(len(DOMAINS) * WORDS, width, rngs=rngs)
        self.hidden = nnx.Linear(width, width, rngs=rngs)
        self.out = nnx.Linear(width, len(DOMAINS) * WORDS, rngs=rngs)

    def __call__(self, tokens):
        return self.out(nnx.gelu(self.hidden(self.embed(tokens))))


def packed_documents(rng, batches, mesh):
    """Arrays of shape (batches, rows, LENGTH), with each batch's rows split over the devices."""
    shape = (batches, 8 * mesh.size, LENGTH)
    starts = rng.random(np.prod(shape) + 1) < 1 / 40  # documents run on across rows and batches
    document = np.cumsum(starts)
    domain = rng.integers(len(DOMAINS), size=document[-1] + 1)[document]
    surprises = rng.random(len(starts)) < np.array([*DOMAINS.values()])[domain]
    steps = np.where(surprises, rng.integers(WORDS, size=len(starts)), 1)
    tokens = domain * WORDS + np.cumsum(steps) % WORDS
    data = {
        "inputs": tokens[:-1],
        "targets": tokens[1:],
        "mask": ~starts[1:],  # nothing predicts a document's first token
        "document": document[1:],
        "domain": domain[1:],
    }
    data = {name: x.reshape(shape) for name, x in data.items()}
    return jax.device_put(data, NamedSharding(mesh, PartitionSpec(None, "data")))


def empty_stream():
    return ec.stream.init(METRICS, slices=list(DOMAINS))


@jax.jit
def evaluate(model, data):
    def step(state, batch):
        logits = model(batch["inputs"])
        keywords = {"mask": batch["mask"], "groups": batch["document"], "by": batch["domain"]}
        return ec.stream.update(state, batch["targets"], logits, **keywords), None

    return jax.lax.scan(step, empty_stream(), data)[0]


def train_step(carry, batch):
    model, moments = carry

    def loss(model):
        logits = model(batch["inputs"])
        losses = ec.losses.log_loss(batch["targets"], logits, from_logits=True, mask=batch["mask"])
        return losses.sum() / batch["mask"].sum()

    updates, moments = optimizer.update(jax.grad(loss)(model), moments)
    return (optax.apply_updates(model, updates), moments), None


@jax.jit
def fit(model, train, validation):
    """Rounds of training, until `PATIENCE` in a row bring no clear gain on the same documents."""

    def one_round(carry):
        learner, best, waited, rounds = carry
        learner, _ = jax.lax.scan(train_step, learner, train)
        state = evaluate(learner[0], validation)
        gains = ec.stream.compare(state, best["stream"])["perplexity"].a_is_better
        current = {"model": learner[0], "stream": state}
        best = optax.tree.where(gains, current, best)
        return learner, best, jnp.where(gains, 0, waited + 1), rounds + 1

    def goes_on(carry):
        *_, waited, rounds = carry
        return (waited < PATIENCE) & (rounds < MOST_ROUNDS)

    best = {"model": model, "stream": evaluate(model, validation)}
    learner = model, optimizer.init(model)
    _, best, _, rounds = jax.lax.while_loop(goes_on, one_round, (learner, best, 0, 0))
    return best, rounds


def main():
    mesh = jax.make_mesh((jax.device_count(),), ("data",), axis_types=(AxisType.Auto,))
    rng = np.random.default_rng(0)
    train, validation, test = (packed_documents(rng, size, mesh) for size in (STEPS, 4, 8))
    model = LanguageModel(nnx.Rngs(0))
    best, rounds = fit(model, train, validation)
    print(f"stopped after {rounds} rounds")

    with TemporaryDirectory() as folder, checkpoint.StandardCheckpointer() as checkpointer:
        checkpointer.save(Path(folder) / "best", best)
        checkpointer.wait_until_finished()
        like = {"model": model, "stream": empty_stream()}
        like = jax.device_put(like, NamedSharding(mesh, PartitionSpec()))
        best = checkpointer.restore(Path(folder) / "best", like)
    logged = ec.scalars(ec.stream.estimate(best["stream"]), prefix="val/")  # for wandb.log
    print({key: round(x, 3) for key, x in logged.items() if key.endswith(("y", *DOMAINS))})

    # The validation documents chose the model, so only the test's give an honest score.
    for result in ec.stream.estimate(evaluate(best["model"], test)).values():
        print(f"test: {result}")


if __name__ == "__main__":
    main()
