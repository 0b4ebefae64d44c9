"""How a test set goes into streams: sorted, in batches, in two shards, perhaps packed or sliced."""

from dataclasses import dataclass

import numpy as np

import evalcore as ec


@dataclass(frozen=True)
class Feeding:
    slice_fraction: float | None = None
    """If set, the question is about a random slice with this fraction of the rows."""
    tokens: int | None = None
    """If set, the rows are tokens, packed so many to a row with their groups as documents."""
    text_ids: bool = False

    def with_slices(self, rng, sample):
        """The sample with a mask for the slice, which is how a single call is told of it."""
        if self.slice_fraction is None:
            return sample
        mask = rng.random(len(sample.outputs[0])) < self.slice_fraction
        return sample._replace(keywords=sample.keywords | {"mask": mask})

    def _batches(self, sample):
        """Dicts of arrays. Sorted by A's output, as that is the hardest order for buckets."""
        arrays = dict(enumerate((*sample.shared, *sample.outputs)))
        arrays |= {name: x for name, x in sample.keywords.items() if name != "over"}
        if "mask" in arrays:
            arrays["by"] = arrays.pop("mask")
        if self.text_ids:
            arrays["groups"] = np.char.add("id ", arrays["groups"].astype(str))
        first = sample.outputs[0]
        order = np.argsort(first.reshape(len(first), -1).sum(axis=1), kind="stable")
        if self.tokens:
            places = np.arange(-(-len(first) // self.tokens) * self.tokens).reshape(-1, self.tokens)
            arrays = {name: x[places % len(first)] for name, x in arrays.items()}
            arrays["mask"] = places < len(first)
            order = np.arange(len(places))
        return [{k: x[rows] for k, x in arrays.items()} for rows in np.array_split(order, 3)]

    def answer(self, metric, sample, **options):
        """The estimate for one model, or the comparison of two."""
        shared = len(sample.shared)
        slices = 2 if self.slice_fraction else None
        empty = ec.stream.init(
            metric, slices=slices, capacity=len(sample.outputs[0]), backend="numpy"
        )
        batches = self._batches(sample)

        def state_of(model):
            shards = [empty, empty]
            for index, batch in enumerate(batches):
                data = (batch[i] for i in (*range(shared), shared + model))
                keywords = {name: x for name, x in batch.items() if isinstance(name, str)}
                shards[index % 2] = ec.stream.update(shards[index % 2], *data, **keywords)
            return ec.stream.merge(*shards)

        states = [state_of(model) for model in range(len(sample.outputs))]
        result = (ec.stream.estimate, ec.stream.compare)[len(states) - 1](*states, **options)
        result = result.slices[1] if slices else result
        if any("slice has too few" in note for note in result.notes):
            raise ValueError("the metric is undefined on the slice")
        return result
