"""Per-example losses. Each returns an array of the truth's shape, and nothing is averaged.

They differentiate under `jax.grad` wherever the mathematics does. An entry that `mask=` or
`ignore_index=` leaves out may hold anything, and has a loss and a gradient of 0.

With `layout="one_hot"` the truth's last axis is the classes, and there is one loss for each row. A
truth that looks one-hot needs that, or else "multilabel" or "tokens" for one loss for each entry.
"""

from evalcore.losses.classification import brier, cost, hinge, log_loss, zero_one
from evalcore.losses.regression import absolute, huber, squared

__all__ = ["absolute", "brier", "cost", "hinge", "huber", "log_loss", "squared", "zero_one"]
