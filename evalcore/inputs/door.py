"""Where a call's arrays live, and what happens when one of their values is bad."""

from math import nan
from typing import Any

import numpy as np
from array_api_compat import is_jax_array

from evalcore.arrays import as_float, is_text
from evalcore.backend import Array, Shape, backend_of, load
from evalcore.inputs.convert import to_numpy

FLOAT32_EPSILON = float(np.finfo(np.float32).eps)


class Door:
    """The way into and out of one public call.

    `engine` draws the resamples and owns the results. `home` does the rest: it is NumPy, in
    float64, whenever the data is in host memory and can be read, and the engine otherwise.
    """

    def __init__(
        self,
        *data: Any,
        others: tuple[Any, ...] = (),
        backend: str | None = None,
        on_engine: bool = False,
        partial: bool = False,
    ) -> None:
        owner = backend_of(*data, *others)
        self.engine = owner if backend is None else load(backend)
        self.traced = self.engine.is_traced(*data, *others)
        if not self.traced and owner.is_traced(*data, *others):
            raise TypeError(f"backend={backend!r} cannot run inside a JAX transformation")
        away = (backend_of(x) is self.engine and not self.engine.on_host(x) for x in data)
        self.home = self.engine if self.traced or on_engine or all(away) else load("numpy")
        self.xp, self.partial = self.home.xp, partial
        self._epsilons = {"": float(self.xp.finfo(self.home.floating).eps)}
        self.engine_epsilon = float(self.engine.xp.finfo(self.engine.floating).eps)
        self._passed: list[Array] = []
        self._entries: tuple[Shape, Array | None] | None = None

    @property
    def hands_over(self) -> bool:
        """Whether host data goes to an engine that compiles a program for each shape."""
        return self.home is not self.engine and self.engine.fuses

    @property
    def epsilon(self) -> float:
        """Of the coarsest input."""
        return max(self._epsilons.values())

    def epsilon_of(self, *names: str) -> float:
        """Of the coarsest of the inputs with these names."""
        return max(self._epsilons.get(name, 0.0) for name in ("", *names))

    @property
    def narrows(self) -> bool:
        """Whether results are worked out in float64, and leave in float32."""
        return self.home is not self.engine and self.engine_epsilon > 1e-10

    def array(self, value: Any, name: str) -> Array:
        """`value` at home, with Boolean, integer and text dtypes kept."""
        if self.home is load("numpy") or backend_of(value) is not self.home:
            value = self._move_home(to_numpy(value, name), name)
        elif is_jax_array(value):
            value = self.home.asarray(value)
        if is_text(value) or not self.xp.isdtype(value.dtype, "real floating"):
            return value
        own = min(float(self.xp.finfo(value.dtype).eps), FLOAT32_EPSILON)
        self._epsilons[name] = max(own, self._epsilons.get(name, 0.0))
        return as_float(value)

    def fetch(self, x: Array) -> Array:
        """Real numbers that the engine computed, at home."""
        return as_float(self.home.asarray(x))

    def _move_home(self, value: Array, name: str) -> Array:
        if self.home is load("numpy"):
            return value
        if is_text(value):
            raise TypeError(f"{name} holds text, which JAX cannot trace; encode it as integers")
        moved = self.home.asarray(value)
        if value.dtype.kind in "iu" and value.size:
            limits = self.xp.iinfo(moved.dtype)
            if int(value.min()) < limits.min or int(value.max()) > limits.max:
                raise ValueError(f"{name} holds integers beyond {moved.dtype}; renumber them")
        if value.dtype == np.float64 and moved.dtype != np.float64 and not self.partial:
            _require_float32_resolution(value, name)
        return moved

    def numbers(self, x: Array, name: str, *, infinite: bool = False) -> Array:
        """`x`, already at home, as finite real numbers."""
        if is_text(x):
            raise TypeError(f"{name} must hold numbers, got text such as {str(x.flat[0])!r:.80}")
        if self.xp.isdtype(x.dtype, "real floating") and not _is_ordinary(x):
            ok = ~self.xp.isnan(x) if infinite else self.xp.isfinite(x)
            self.require(ok, f"{name} must be {'a number' if infinite else 'finite'}", x)
            if self.narrows and not infinite:
                _require_float32_range(x, name)
        return as_float(x)

    def locate(self, shape: Shape, kept: Array | None) -> None:
        """From now on, arrays are the `kept` entries of flattened ones of this `shape`."""
        self._entries = shape, kept

    def require(self, ok: Array, rule: str, values: Array | None = None) -> None:
        """Raise, naming the first row that breaks `rule`. Under `jit`, remember it instead."""
        if backend_of(ok).is_traced(ok):
            self._passed.append(ok)
        elif not backend_of(ok).xp.all(ok):
            raise ValueError(rule + self._first_fault(np.asarray(ok), values))

    def require_overall(self, ok: Array, rule: str) -> None:
        """For a rule about all of the data, which a `partial` batch of it need not keep."""
        if not self.partial:
            self.require(ok, rule)

    def _first_fault(self, ok: Array, values: Array | None) -> str:
        if ok.ndim == 0:
            return "" if values is None else f", got {np.asarray(values).tolist()!r}"
        at = np.unravel_index(np.argmin(ok), ok.shape)
        row = at[0]
        if self._entries is not None:
            shape, kept = self._entries
            entry = row if kept is None else np.flatnonzero(np.asarray(kept))[row]
            row = np.unravel_index(entry, shape)[0]
        found = "is the first at fault"
        if values is not None:
            found = f"has {np.asarray(values).item(at)!r:.80}"
        return f": row {row} {found} ({ok.size - np.count_nonzero(ok)} of {ok.size} values)"

    @property
    def valid(self) -> Array | None:
        """Whether all that could not be read was in order; None if everything could be read."""
        if not self._passed:
            return None
        return self.xp.all(self.xp.stack([self.xp.all(ok) for ok in self._passed]))

    def whole(self, x: Array) -> Array:
        """A result that rests on all of the inputs, and is NaN if any entry is bad."""
        return self.engine.export(x if self.valid is None else self.xp.where(self.valid, x, nan))

    def leave(self, x: Array) -> Array:
        """A result that is elementwise in the inputs, with NaN for each bad entry."""
        for ok in self._passed:
            x = self.xp.where(self.xp.all(ok, axis=tuple(range(x.ndim, ok.ndim))), x, nan)
        return self.engine.export(x)


def check_shapes(arrays: dict[str, Array], class_axis: bool = False) -> None:
    """Require the first array's shape of the others, and allow the classes as one more axis."""
    (first_name, first), *others = arrays.items()
    for name, x in others:
        with_classes = class_axis and x.ndim > 0 and x.shape[:-1] == first.shape and x.shape[-1] > 1
        if x.shape != first.shape and not with_classes:
            also = ", or that and one axis of 2 or more classes" if class_axis else ""
            raise ValueError(
                f"{name} has shape {x.shape} but {first_name} has shape {first.shape}; "
                f"give {name} the same shape{also}"
            )


def _is_ordinary(x: Array) -> bool:
    """One quick pass that vouches for most arrays: finite, and of a size that float32 holds."""
    if not isinstance(x, np.ndarray) or not x.flags.c_contiguous:
        return False
    with np.errstate(all="ignore"):
        return bool(1e-40 < float(np.vdot(x, x)) < 1e40)


def _require_float32_resolution(x: Array, name: str) -> None:
    """For data that has to be narrowed as it is, such as a plain function's."""
    finite = x[np.isfinite(x)]
    largest = np.abs(finite).max(initial=0)
    span = np.ptp(finite) if finite.size else 0
    if 1e-12 * largest < span < 100 * FLOAT32_EPSILON * largest:
        raise ValueError(
            f"{name} varies by {span:.3g} around {largest:.3g}, which float32 cannot resolve; "
            'subtract the offset, or pass backend="numpy"'
        )


def _require_float32_range(x: Array, name: str) -> None:
    largest = max(x.max(initial=0), -x.min(initial=0))
    if largest and not 1e-30 < largest < 1e30:
        raise ValueError(
            f"{name} reaches {largest:.3g}, a size that float32 cannot work with; rescale it, or "
            'pass backend="numpy"'
        )
