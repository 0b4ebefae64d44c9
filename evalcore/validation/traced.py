"""Folds, seeds and real-valued settings as one compiled program.

A weight of zero does not hide a row from BatchNorm or from standardisation. So each fit gets
its training rows only, gathered by index and padded with training rows.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import is_dataclass
from typing import Any

import numpy as np

from evalcore.arrays import as_float, is_text, split_evenly
from evalcore.backend import Array, Key, Record, backend_of, load, static
from evalcore.inputs.convert import to_numpy
from evalcore.inputs.samples import host_door
from evalcore.learners.protocol import with_settings
from evalcore.validation.fitting import FitError, Fits, Outputs
from evalcore.validation.task import Output, Task, read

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
    classes: int = static()
    mesh: Any = static()


def _fit_batch(batch: Batch) -> tuple[Outputs, Array]:
    backend, rows = backend_of(batch.x), batch.train.shape[1]
    xp = backend.xp

    def one(index: Array) -> tuple[Outputs, Array]:
        split, setting = index // batch.count, index % batch.count
        numbers = {name: values[setting] for name, values in batch.numbers.items()}
        train = batch.train[split, :]
        weights = as_float(xp.arange(rows) < batch.sizes[split])
        x, y, probe = (
            xp.take(values, at, axis=0)
            for values, at in (
                (batch.x, train),
                (batch.y, train),
                (batch.probe, batch.asked[split, :]),
            )
        )
        key = backend.fold(batch.key, batch.splits[split])
        model = with_settings(batch.held.learner, numbers).fit(key, x, y, weights)
        found = {kind: read(model, kind, probe, range(batch.classes)) for kind in batch.outputs}
        # A diverged classifier still predicts classes; its scores give it away.
        scores = model.decision_function(probe) if hasattr(model, "decision_function") else 0.0
        sound = [~xp.any(xp.isnan(x)) for x in (scores, *found.values())]
        return found, xp.all(xp.stack(sound))

    return backend.map(one, batch.train.shape[0] * batch.count, batch.x.size // 4, batch.mesh)


def numeric(task: Task) -> tuple[Array, Array]:
    """The features, and the labels with text as class numbers."""
    y = np.searchsorted(task.classes, task.y) if is_text(task.y) else task.y
    return features(task.x), y.astype(int) if y.dtype == bool else y


def features(x: Any) -> Array:
    x = to_numpy(x.toarray() if hasattr(x, "toarray") else x, "x")
    host_door().numbers(x, "x")
    return x


def _padded(rows: list[Array], length: int, count: int) -> Array:
    return np.array(
        [np.resize(rows[min(i, len(rows) - 1)], length) for i in range(count)], np.int32
    )


def traced(fits: Fits) -> Iterator[Outputs]:
    task, plan, engine = fits.task, fits.plan, load("jax")
    x, y = map(engine.asarray, numeric(task))
    probe = x if fits.probe is task.x else engine.asarray(features(fits.probe))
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
        results: dict[int, Outputs] = {}
        for key, members in alike.items():
            learner, names = held[key]
            numbers = {name: np.array([fits.settings[i][name] for i in members]) for name in names}
            batch = Batch(
                engine.key(task.rng), x, y, probe, splits, *rows, numbers, len(members), learner,
                fits.outputs, len(task.classes), task.mesh,
            )  # fmt: skip
            found = _run(fits, batch, splits[0], members)
            for place, setting in enumerate(members):
                results[setting] = {
                    k: np.asarray(v)[place :: len(members)] for k, v in found.items()
                }
        for i in range(min(chunk, len(plan) - start)):
            yield {
                kind: _labelled(
                    np.stack([results[j][kind][i, : len(asked[i])] for j in sorted(results)]),
                    kind,
                    task,
                )
                for kind in fits.outputs
            }


def _run(fits: Fits, batch: Batch, first: int, members: list[int]) -> Outputs:
    try:
        found, sound = load("jax").compile(_fit_batch)(batch)
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise FitError(f"the fit failed on {fits.where(first, members[0])}: {cause}") from error
    if not np.all(sound):
        split, place = divmod(int(np.argmin(np.asarray(sound))), len(members))
        raise FitError(
            f"the fit failed on {fits.where(first + split, members[place])}: it gives NaN"
        )
    return dict(found)


def _labelled(values: Array, kind: Output, task: Task) -> Array:
    return task.classes[values] if kind == "predictions" and is_text(task.y) else values


class Relabelled:
    """A model that was fitted on class numbers."""

    def __init__(self, model: Any, classes: Array) -> None:
        self.model, self.classes_ = model, classes

    def predict(self, x: Any) -> Array:
        return self.classes_[np.asarray(self.model.predict(x))]

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__dict__.get("model"), name)


def fit_all(learner: Any, task: Task) -> Any:
    engine = load("jax")
    x, y = map(engine.asarray, numeric(task))
    model = learner.fit(engine.key(task.rng), x, y, engine.xp.ones(task.n))
    return Relabelled(model, task.classes) if is_text(task.y) else model
