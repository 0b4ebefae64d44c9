"""A million resamples of how well 16 components rebuild digits, on a GPU if there is one."""

import time

import jax
import jax.numpy as jnp
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA

import evalcore as ec

images = load_digits().data
components = PCA(16).fit(images)
pixels = jnp.asarray(images)
rebuilt = jnp.asarray(components.inverse_transform(components.transform(images)))


@jax.jit
def interval(pixels, rebuilt):
    # Axis 0 is the unit, so whole images are resampled and not their pixels.
    return ec.bootstrap("mse", pixels, rebuilt, resamples=1_000_000).interval()


for call in ("first", "warm"):
    start = time.perf_counter()
    result = jax.block_until_ready(interval(pixels, rebuilt))
    print(f"{call} call on {jax.devices()[0].device_kind}: {time.perf_counter() - start:.3f} s")
print(result)
