"""Folds, seeds and real-valued settings as one compiled program.

A weight of zero does not hide a row from BatchNorm or from standardisation. So each fit gets
its training rows only, gathered by index and padded with training rows.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import is_dataclass
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np

from evalcore.arrays import as_float, is_text, split_evenly
from evalcore.backend import Array, Key, Record, backend_of, load, static
from evalcore.inputs.convert import to_numpy
from evalcore.inputs.door import Door
from evalcore.inputs.samples import host_door
from evalcore.learners.protocol import normalized, with_settings
from evalcore.learners.tables import map_arrays
from evalcore.validation.fitting import FitError, Fits, Outputs
from evalcore.validation.outputs import PREDICT, Output, OutputError, Response, arranged, respond
from evalcore.validation.task import Task

MOST_OUTPUTS = 2**22


class Held:
    """A learner as a key to compiled programs, which only one that cannot change may share."""

    def __init__(self, learner: Any) -> None:
        self.learner = learner
        frozen = is_dataclass(learner) and learner.__dataclass_params__.frozen  # type: ignore[union-attr]
        try:
            self.key = (hash(learner), learner) if frozen else object()
        except TypeError:
            self.key = object()

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Held) and self.key == other.key


class Batch(Record):
    key: Key
    x: Array
    y: Array
    weights: Array
    probe: Array
    splits: Array
    train: Array
    """Of shape (splits, rows), like `asked`."""
    sizes: Array
    asked: Array
    numbers: dict[str, Array]
    count: int = static()
    held: Held = static()
    outputs: tuple[Output, ...] = static()
    size: int = static()
    """About how many numbers the features hold."""
    mesh: Any = static()


def _fit_batch(batch: Batch) -> tuple[list[Response], Array]:
    backend, rows = backend_of(batch.y), batch.train.shape[1]
    xp = backend.xp

    def one(index: Array) -> tuple[list[Response], Array]:
        split, setting = index // batch.count, index % batch.count
        numbers = {name: values[setting] for name, values in batch.numbers.items()}
        train = batch.train[split, :]
        weights = normalized(
            xp.take(batch.weights, train), as_float(xp.arange(rows) < batch.sizes[split])
        )
        x, y, probe = (
            map_arrays(partial(xp.take, indices=at, axis=0), values)
            for values, at in (
                (batch.x, train),
                (batch.y, train),
                (batch.probe, batch.asked[split, :]),
            )
        )
        key = backend.fold(batch.key, batch.splits[split])
        model = with_settings(batch.held.learner, numbers).fit(key, x, y, weights)
        found = [_mapped(xp.asarray, respond(model, output, probe)) for output in batch.outputs]
        # A diverged classifier still predicts classes; its scores give it away.
        scores = model.decision_function(probe) if hasattr(model, "decision_function") else 0.0
        values = [scores, *(x for response in found for x in response.values())]
        return found, xp.all(xp.stack([~xp.any(xp.isnan(x)) for x in values]))

    return backend.map(one, batch.train.shape[0] * batch.count, batch.size // 4, batch.mesh)


def _mapped(function: Callable[[Any], Array], response: Response) -> Response:
    return {name: function(x) for name, x in response.items() if x is not None}


def _leaves(x: Any) -> list[Array]:
    return [leaf for part in x.values() for leaf in _leaves(part)] if isinstance(x, dict) else [x]


def on_device(task: Task) -> tuple[Any, Array, Array]:
    """The features, the labels with text as class numbers, and the weights."""
    truth = task.truth
    y = np.searchsorted(task.classes, truth.y) if is_text(truth.y) else truth.y
    y = (y.astype(int) if y.dtype == bool else y).reshape(task.targets.shape)
    weights = np.ones(task.n) if truth.weights is None else normalized(truth.weights)
    return map_arrays(features, task.x), _moved(y, "y"), _moved(weights, "weights")


def features(x: Any) -> Array:
    x = to_numpy(x, "x")
    host_door().numbers(x, "x")
    return _moved(x, "x")


def _moved(values: Array, name: str) -> Array:
    """On the device, unless they are integers that would wrap around there."""
    if values.dtype.kind in "iu":
        return Door(values, backend="jax", on_engine=True).array(values, name)
    return load("jax").asarray(values)


def _padded(rows: list[Array], length: int, count: int) -> Array:
    return np.array(
        [np.resize(rows[min(i, len(rows) - 1)], length) for i in range(count)], np.int32
    )


def traced(fits: Fits) -> Iterator[Outputs]:
    task, plan, engine = fits.task, fits.plan, load("jax")
    x, y, weights = on_device(task)
    probe = x if fits.probe is task.x else map_arrays(features, fits.probe)
    size = sum(part.size for part in _leaves(x))
    alike = defaultdict(list)
    for index, settings in enumerate(fits.settings):
        alike[repr({k: None if isinstance(v, float) else v for k, v in settings.items()})].append(
            index
        )
    longest = plan.sizes()[0].max()
    most = max(len(fits.rows_of(i)) for i in range(len(plan)))
    _, chunk = split_evenly(len(plan), MOST_OUTPUTS // max(longest, most * len(fits.settings)))
    held = {}
    for key, members in alike.items():
        fixed = {k: v for k, v in fits.settings[members[0]].items() if not isinstance(v, float)}
        held[key] = (
            Held(with_settings(fits.learner, fixed)),
            fits.settings[members[0]].keys() - fixed,
        )

    for start in range(0, len(plan), chunk):
        splits = np.minimum(np.arange(start, start + chunk), len(plan) - 1)
        train = [plan.train(i) for i in splits]
        asked = [fits.rows_of(i) for i in splits]
        rows = (
            _padded(train, longest, chunk),
            np.array(list(map(len, train))),
            _padded(asked, most, chunk),
        )
        results: dict[int, list[Response]] = {}
        for key, members in alike.items():
            learner, names = held[key]
            numbers = {name: np.array([fits.settings[i][name] for i in members]) for name in names}
            batch = Batch(
                engine.key(task.rng), x, y, weights, probe, splits, *rows, numbers, len(members),
                learner, fits.outputs, size, task.mesh,
            )  # fmt: skip
            found = _run(fits, batch, splits[0], members)
            for place, setting in enumerate(members):
                own = itemgetter(slice(place, None, len(members)))
                results[setting] = [_mapped(own, response) for response in found]
        for i in range(min(chunk, len(plan) - start)):
            yield {
                output: np.stack(
                    [
                        _read(_mapped(itemgetter(i), results[j][k]), output, task)[: len(asked[i])]
                        for j in sorted(results)
                    ]
                )
                for k, output in enumerate(fits.outputs)
            }


def _run(fits: Fits, batch: Batch, first: int, members: list[int]) -> list[Response]:
    try:
        found, sound = load("jax").compile(_fit_batch)(batch)
    except OutputError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise FitError(f"the fit failed on {fits.where(first, members[0])}: {cause}") from error
    if not np.all(sound):
        split, place = divmod(int(np.argmin(np.asarray(sound))), len(members))
        raise FitError(
            f"the fit failed on {fits.where(first + split, members[place])}: it gives NaN"
        )
    return [_mapped(np.asarray, response) for response in found]


def _read(response: Response, output: Output, task: Task) -> Array:
    """One fit's output, with the text put back for its class numbers."""
    if not is_text(task.truth.y):
        return arranged(response, output)
    if output.methods == PREDICT:
        return _labels(arranged(response, output), task.classes)
    numbers = response.get("classes_", np.arange(len(task.classes)))
    return arranged(response | {"classes_": _labels(numbers, task.classes)}, output)


def _labels(numbers: Array, classes: Array) -> Array:
    numbers = np.asarray(numbers)
    if not np.isin(numbers, np.arange(len(classes))).all():
        raise OutputError(
            f"the model was fitted on class numbers from 0 to {len(classes) - 1}, but gives others"
        )
    return classes[numbers.astype(int)]


class Relabelled:
    """A model that was fitted on class numbers."""

    def __init__(self, model: Any, labels: Array) -> None:
        self.model = model
        self.labels = labels
        own = getattr(model, "classes_", None)
        self.classes_ = labels if own is None else _labels(own, labels)

    def predict(self, x: Any) -> Array:
        return _labels(self.model.predict(x), self.labels)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__dict__.get("model"), name)


def fit_all(learner: Any, task: Task) -> Any:
    # On a CPU, JAX may view NumPy's memory, and the model may keep what it is given.
    x, y, weights = on_device(task.take(np.arange(task.n), learner))
    model = learner.fit(load("jax").key(task.rng), x, y, weights)
    return Relabelled(model, task.classes) if is_text(task.truth.y) else model
