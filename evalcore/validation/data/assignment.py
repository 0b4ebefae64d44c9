"""Folds that depend on labels, groups or a key on a device, and so are assigned there."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from evalcore.base.arrays import as_integer, bincount, is_real, namespace, scatter
from evalcore.base.checks import Check, Checked
from evalcore.base.records import Record, static
from evalcore.base.types import Array, HostArray
from evalcore.shell.loops import segment_min
from evalcore.shell.numbering import factorize
from evalcore.splits import Splitter
from evalcore.splits.draws import DeviceDraws, SeededDraws
from evalcore.splits.outline import FoldPlan, Outline
from evalcore.splits.shuffles import Units
from evalcore.validation.data.experiment import PLANNING, Experiment


class Assignment(Record):
    """A splitter that has yet to see the rows."""

    drawn: list[tuple[HostArray, ...]] | None
    """The permutations of its seed, or None if they come from the experiment's key."""
    splitter: Splitter = static()
    outline: Outline = static()
    seeds: int = static()

    @staticmethod
    def of(splitter: Splitter, experiment: Experiment, seeds: int, by_key: bool) -> "Assignment":
        """Try the splitter on the host, with no labels, to learn how large its splits are."""
        targets = experiment.targets
        units = "rows" if targets.groups is None else "groups"
        classes = _known_strata(splitter, experiment)
        drawn, outline = _rehearsed(splitter, targets.most_units, classes, seeds, units)
        n = experiment.n
        if targets.groups is not None:
            outline = replace(outline, n=n, most_train=n, most_test=n, is_even=False)
        elif outline.is_bootstrap:
            outline = replace(outline, most_test=n, is_even=False)
        return Assignment(None if by_key else drawn, replace(splitter, rng=0), outline, seeds)

    def plan(self, experiment: Experiment) -> Checked[FoldPlan]:
        """The folds of the experiment's rows."""
        targets = experiment.targets
        rows = yield from _strata(self.splitter, experiment)
        drawn = None if self.drawn is None else iter(self.drawn)
        draws = DeviceDraws(experiment.folded_key(PLANNING), drawn, namespace(rows.strata))
        if targets.groups is None:
            folds = self.splitter.assign_folds(rows, draws)
        else:
            units = _groups(rows, targets.groups, targets.most_units)
            folds = self.splitter.assign_folds(units, draws).on_rows(targets.groups)
        return FoldPlan(folds.repeated(self.seeds), self.outline)


@lru_cache(maxsize=2)
def _rehearsed(
    splitter: Splitter, size: int, classes: int, seeds: int, units: str
) -> tuple[list[tuple[HostArray, ...]], Outline]:
    draws = SeededDraws(np.random.default_rng(splitter.rng))
    folds = splitter.assign_folds(Units(np.zeros(size, np.int8), classes, classes, size), draws)
    return draws.drawn, Outline.of(splitter.checked(folds, units).repeated(seeds))


def _known_strata(splitter: Splitter, experiment: Experiment) -> int:
    """Under `jit`, labels that were not declared are shuffled as two classes would be."""
    return len(experiment.labels() or (0, 1)) if splitter.stratify else 1


def _strata(splitter: Splitter, experiment: Experiment) -> Checked[Units]:
    y = experiment.targets.y
    xp = namespace(y)
    n = experiment.n
    classes = _known_strata(splitter, experiment)
    if not splitter.stratify:
        return Units(xp.zeros(n, dtype=xp.int32), 1, 1, n)
    if y.ndim > 1:
        raise ValueError(f"stratify=True needs one label for each row, but y is {y.shape}")
    if is_real(y):
        yield Check(xp.all(y % 1 == 0), "stratify=True needs class labels, but y has fractions")
    labels = experiment.labels()
    if labels is None:
        return Units(factorize(y)[0], classes, max(n, classes), n)
    strata = xp.minimum(xp.searchsorted(xp.asarray(labels), y), classes - 1)
    return Units(as_integer(strata), classes, classes, n)


def _groups(rows: Units, group: Array, size: int) -> Units:
    """Each group counts as one unit, in the stratum of its rarest class."""
    xp = namespace(group)
    by_rarity = xp.argsort(bincount(rows.strata, rows.bound))
    rarity = xp.take(scatter(xp.arange(rows.bound), by_rarity), rows.strata)
    strata = segment_min(rarity, group, size, empty=rows.bound)
    return Units(strata, rows.classes, rows.bound + 1, xp.count_nonzero(strata < rows.bound))
