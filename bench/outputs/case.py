"""A case is a call and its arguments, which runs in one of three modes."""

import sys
import warnings
import zlib
from collections.abc import Callable
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np

from bench.outputs.encoding import encode

NUMPY = ("numpy",)
EAGER = ("numpy", "jax")
JIT = ("numpy", "jit")
ALL = ("numpy", "jax", "jit")


def is_numeric(leaf):
    return type(leaf) is np.ndarray and leaf.dtype.kind in "biuf"


def public_type(error):
    """The name of its class, or of the nearest base if that class is internal to the library."""
    exported = vars(sys.modules["evalcore"]) if "evalcore" in sys.modules else {}
    return next(
        kind.__name__
        for kind in type(error).__mro__
        if not kind.__module__.startswith("evalcore")
        or kind.__name__ in exported
        or issubclass(kind, Warning)
    )


@dataclass(frozen=True)
class Case:
    name: str
    mode: str
    function: Callable
    args: tuple
    options: dict

    def call(self):
        """On JAX every numeric array among the arguments is converted, and under jit traced."""
        if self.mode == "numpy":
            return self.function(*self.args, **self.options)
        leaves, tree = jax.tree.flatten((self.args, self.options))
        arrays = {i: jnp.asarray(leaf) for i, leaf in enumerate(leaves) if is_numeric(leaf)}

        def applied(arrays):
            args, options = tree.unflatten([arrays.get(i, x) for i, x in enumerate(leaves)])
            return self.function(*args, **options)

        return (jax.jit(applied) if self.mode == "jit" else applied)(arrays)

    def run(self):
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            try:
                return {"result": encode(self.call())}
            except Exception as error:
                message = str(error)
                if type(error).__module__.startswith("jax"):
                    message = message.splitlines()[0]  # the rest names lines of source code
                return {"raises": public_type(error), "message": message}


def sampled(name, one_in):
    """NumPy, and each JAX mode for one name in so many. New cases do not change the choice."""
    return NUMPY + tuple(
        mode for mode in ALL[1:] if zlib.crc32(f"{mode}:{name}".encode()) % 9973 % one_in == 0
    )


class Later:
    """A name in the library, or a call of one, that is looked up only when its case runs."""

    def __init__(self, find):
        self._find = find

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        return Later(lambda: getattr(self._find(), name))

    def __call__(self, *args, **options):
        return Later(lambda: now(self)(*now(args), **now(options)))


def now(value):
    if isinstance(value, Later):
        return value._find()
    if type(value) in (list, tuple):
        return type(value)(map(now, value))
    if type(value) is dict:
        return {key: now(item) for key, item in value.items()}
    return value


def case(name, modes, function, /, *args, **options):
    """The call in each of `modes`, or in those `sampled` at that rate. Any part may be `Later`."""

    def call(*args, **options):
        return now(function)(*now(args), **now(options))

    if isinstance(modes, int):
        modes = sampled(name, modes)
    return [Case(f"{name}/{mode}", mode, call, args, options) for mode in modes]


lib = Later(lambda: __import__("evalcore"))
