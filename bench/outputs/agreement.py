"""Decides whether two encoded results agree up to rounding."""

import json
import math
import re

DOUBLE = 1e-9
SINGLE = 2e-5
SINGLE_P = 1e-4

# These are in the metric's units, so within one result they share a scale.
MEASURED = {"value", "low", "high", "std_error", "bias", "variance", "replicates", "a", "b"}
MEASURED |= {"difference", "estimate", "loss"}
# These have no units, and may be zero but for rounding.
UNITLESS = {"statistic", "effect_size", "acceleration"}
FRACTION = re.compile(r"(-?\d+\.\d+(?:e[-+]?\d+)?|-?\d+e[-+]\d+|(?<![\w.])-?0(?![\w.]))")


def size(value, keys=None):
    """The largest finite float inside `value`, under `keys` if they are given."""
    if isinstance(value, float):
        return abs(value) if math.isfinite(value) else 0.0
    if isinstance(value, dict):
        value = [item for key, item in value.items() if keys is None or key in keys]
    if isinstance(value, list):
        return max((size(item, keys) for item in value), default=0.0)
    return 0.0


def is_p_value(field):
    return field.startswith("p_")


def close(old, new, field, scale, single):
    if old == new or (math.isnan(old) and math.isnan(new)):
        return True
    if not (math.isfinite(old) and math.isfinite(new)):
        return False
    if is_p_value(field):
        # A tail's relative error grows with its logarithm.
        depth = max(1.0, -math.log(max(old, new, 1e-300)))
        return abs(old - new) <= (SINGLE_P if single else DOUBLE) * depth * max(old, new)
    return abs(old - new) <= (SINGLE if single else DOUBLE) * max(abs(old), scale)


def same_text(old, new, scale, single):
    """Printed results are equal, but for numbers that show rounding error, such as 1e-17."""
    ours = FRACTION.split(old)
    theirs = FRACTION.split(new)
    return ours[::2] == theirs[::2] and all(
        x == y
        or (float(x) != float(y) and close(float(x), float(y), "", scale, single))
        or {x, y} == {"0", "-0"}
        for x, y in zip(ours[1::2], theirs[1::2], strict=True)
    )


def scale_of(key, item, inherited, shared):
    if key in UNITLESS:
        return 1.0
    if key == "leaves":  # the low half of a pair of floats is all rounding error
        return size(item)
    if key == "data":
        return max(inherited, size(item))
    return shared if key in MEASURED or key in ("text", "to_dict") else 0.0


def walk(old, new, path, field, scale, single):
    if isinstance(old, dict) and isinstance(new, dict):
        if list(old) != list(new):
            yield f"{path}: fields were {list(old)}, are {list(new)}"
        shared = max(scale, size({k: old[k] for k in MEASURED & set(old)}, MEASURED | {"data"}))
        for key in (key for key in old if key in new):
            inner = scale_of(key, old[key], scale, shared)
            name = field if key == "data" or is_p_value(field) else key
            yield from walk(old[key], new[key], f"{path}.{key}", name, inner, single)
        return
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        scale = max(scale, size([item for item in old if isinstance(item, float)]))
        for index, (x, y) in enumerate(zip(old, new, strict=True)):
            yield from walk(x, y, f"{path}[{index}]", field, scale, single)
        return
    if type(old) is not type(new):
        same = False
    elif isinstance(old, float):
        same = close(old, new, field, scale, single)
    elif isinstance(old, str) and field == "text":
        same = same_text(old, new, scale, single)
    else:
        same = old == new
    if not same:
        yield f"{path}: was {old!r:.600}, is {new!r:.600}"


def differences(old, new, single):
    """A line for each field that differs. `single` says that the work was done in float32."""
    if ("raises" in old) != ("raises" in new):
        return [f"was {old!r:.400}", f"is {new!r:.400}"]
    single = single or " float32 (" in json.dumps(old)
    return [line.lstrip(".") for line in walk(old, new, "", "", 0.0, single)]
