"""Which of a call's arrays all models share, and which are each model's own."""

from collections.abc import Sequence
from typing import Any

from evalcore.metrics.definition import Definition


def own_arrays(metric: Definition, model: Any, shared: int) -> tuple[Any, ...]:
    """One model's arrays: those of a tuple of arrays, or else the one that it is.

    A tuple of numbers, of text or of tuples is a vector or a matrix, as it is to NumPy.
    """
    if not isinstance(model, tuple) or not model or not all(map(_is_array, model)):
        return (model,)
    if metric.arguments is None:
        return (model,) if all(isinstance(item, tuple) for item in model) else model
    return model if shared + len(model) == len(metric.arguments) else (model,)


def _is_array(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or len(getattr(value, "shape", ())) > 0


def flattened(data: Sequence[Any]) -> tuple[Any, ...]:
    """The arrays that decide a call's backend, with those inside tuples and lists of runs."""
    found: list[Any] = []
    for value in data:
        if isinstance(value, list | tuple) and value and _is_array(value[0]):
            found += flattened(value if isinstance(value, tuple) else value[:1])
        else:
            found.append(value)
    return tuple(found)


def split_models(metric: Definition, data: Sequence[Any], count: int) -> Sequence[Any]:
    """The arrays before the last `count`, which are the models'."""
    if len(data) < count:
        raise wrong_count(metric, count, len(data))
    return data[: len(data) - count]


def wrong_count(metric: Definition, models: int, given: int) -> TypeError:
    *first, last = metric.arguments or ("...", "values")
    own = [last] if models == 1 else [f"{last} A", f"{last} B"]
    return TypeError(f"{metric.name} takes ({', '.join(first + own)}); got {given} arrays")


def by_name(
    metric: Definition, shared: Sequence[Any], models: dict[str, Any]
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The shared arrays and each model's, by the names that messages call them."""
    own = {name: own_arrays(metric, model, len(shared)) for name, model in models.items()}
    counts = {len(arrays) for arrays in own.values()}
    if len(counts) > 1:
        sizes = ", ".join(f"{name} has {len(arrays)}" for name, arrays in own.items())
        raise ValueError(f"every model needs the same number of arrays, but {sizes:.200}")
    count = len(shared) + counts.pop()
    names = metric.arguments or [f"array {i + 1}" for i in range(count)]
    if count != len(names):
        shown = 2 if [*models] == ["A", "B"] else 1
        raise wrong_count(metric, shown, len(shared) + shown)
    each = [
        {f"{name} {model}".strip(): x for name, x in zip(names[len(shared) :], arrays, strict=True)}
        for model, arrays in own.items()
    ]
    return dict(zip(names, shared, strict=False)), each
