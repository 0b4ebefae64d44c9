"""Train an Equinox network on digits, with an interval each epoch and a paired stopping rule."""

import equinox as eqx
import jax
import numpy as np
import optax
from sklearn.datasets import load_digits

import evalcore as ec

BATCH, PATIENCE = 64, 5
METRICS = [ec.metrics.log_loss(from_logits=True), ec.metrics.accuracy(from_logits=True)]
optimizer = optax.adam(0.01)


def batches(x, y, rows):
    """Of one shape, with a mask that marks the padding."""
    count = -(-len(rows) // BATCH)
    padded = np.resize(rows, (count, BATCH))
    return x[padded], y[padded], np.arange(count * BATCH).reshape(count, BATCH) < len(rows)


@eqx.filter_jit
def train_step(model, moments, x, y):
    def loss(model):
        return ec.losses.log_loss(y, jax.vmap(model)(x), from_logits=True).mean()

    updates, moments = optimizer.update(eqx.filter_grad(loss)(model), moments)
    return eqx.apply_updates(model, updates), moments


@eqx.filter_jit
def evaluate(model, data):
    def step(state, batch):
        x, y, mask = batch
        return ec.stream.update(state, y, jax.vmap(model)(x), mask=mask), None

    return jax.lax.scan(step, ec.stream.init(METRICS), data)[0]


def main():
    x, y = load_digits(return_X_y=True)
    x, shuffler = x / 16, np.random.default_rng(0)
    train, validation, test = ec.splits.TrainValidationTest(stratify=True).parts(len(y), y)
    model = eqx.nn.MLP(64, 10, 64, 1, key=jax.random.key(0))
    moments = optimizer.init(eqx.filter(model, eqx.is_array))
    best_model, best_state, waited = None, None, 0

    for epoch in range(1, 61):
        for inputs, labels, _ in zip(*batches(x, y, shuffler.permutation(train)), strict=True):
            model, moments = train_step(model, moments, inputs, labels)
        state = evaluate(model, batches(x, y, validation))
        print(f"epoch {epoch}: {ec.stream.estimate(state)['accuracy']}")
        # Only a gain that is clear on the same rows replaces the best checkpoint.
        if best_state is None or ec.stream.compare(state, best_state)["log_loss"].better == "a":
            best_model, best_state, waited = model, state, 0
        elif (waited := waited + 1) == PATIENCE:
            print(f"stopping: no clear gain in {PATIENCE} epochs")
            break

    # The validation rows chose the model, so only the test rows give an honest score.
    print(f"test: {ec.stream.estimate(evaluate(best_model, batches(x, y, test)))['accuracy']}")


if __name__ == "__main__":
    main()
