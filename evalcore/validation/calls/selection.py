"""The result of `select`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Generic

from evalcore.base.types import ArrayLike, HostArray, Seed
from evalcore.learners.protocol import ModelT_co
from evalcore.results import Estimate
from evalcore.results.base import Result, plain
from evalcore.results.text import Row
from evalcore.splits.rows import Features
from evalcore.validation.scoring.out_of_fold import OutOfFold
from evalcore.validation.tuning.rule import SelectionRule
from evalcore.validation.tuning.search import Search
from evalcore.validation.uncertainty.winners_curse import corrected_for_selection


@dataclass(frozen=True, repr=False)
class Selection(Result, Generic[ModelT_co]):
    """The setting that a search picked, its model, and a score that allows for the picking.

    It is also the learner that makes this choice, so `cross_validate` of it is nested.

    Attributes:
        settings: Every setting that was tried.
        best_params: The chosen one.
        model: The model of that setting, fitted on all training rows.
        level: The confidence level of `estimate`.

    Example:
        >>> import numpy as np
        >>> import evalcore as ec
        >>> x = np.arange(20.0)[:, None]
        >>> choice = ec.select(ec.learners.Ridge(), {"l2": [0.001, 1e3]}, x, 3 * x, metric="mae")
        >>> choice.scores.shape, choice.model.predict([[100]]).round()
        ((2, 10), array([300.]))
    """

    settings: list[dict[str, Any]]
    best_params: dict[str, Any]
    model: ModelT_co
    level: float
    _search: Search[ModelT_co]
    _candidates: OutOfFold
    _winner: OutOfFold
    _rule: SelectionRule
    _test_estimate: Estimate | None

    on_host: ClassVar[bool] = True

    @property
    def scores(self) -> HostArray:
        """The metric for each setting on each split, of shape (settings, splits)."""
        return self._candidates.scores

    @property
    def mean_scores(self) -> HostArray:
        """Each setting's mean, weighted by test rows. The best flatters; see `estimate`."""
        return self._candidates.means

    @cached_property
    def estimate(self) -> Estimate:
        """The score on the test rows if there are any, else one corrected for the selection."""
        if self._test_estimate is not None:
            return self._test_estimate
        return corrected_for_selection(self._candidates, self._winner, self._rule, self.level)

    @property
    def pairwise(self) -> bool:
        """Whether `x` is a precomputed kernel or distance matrix."""
        return self._search.pairwise

    def fit(
        self,
        key: Seed,
        x: Features,
        y: ArrayLike,
        weights: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> ModelT_co:
        """Search again, on other rows.

        Args:
            key: The seed of the inner splits and of the learner.
            x: The features.
            y: The targets.
            weights: Each row's importance, in the inner fits, the inner scores and the refit.
            groups: Ids of rows that stay on one side of every inner split.

        Returns:
            The model of the setting that is chosen on these rows.

        Raises:
            FitError: If the learner fails on a split.
            ValueError: If the data is not valid, or does not suit the splits.
        """
        return self._search.fit(key, x, y, weights, groups)

    def to_dict(self) -> dict[str, Any]:
        """The choice, its estimate and every setting's mean as Python numbers, text and lists."""
        names = ("best_params", "estimate", "settings", "mean_scores")
        return {name: plain(getattr(self, name)) for name in names}

    def rows(self) -> list[Row]:
        """A row for each setting, with its mean score and whether it was chosen."""
        return [
            setting | {"mean_score": score, "chosen": setting is self.best_params}
            for setting, score in zip(self.settings, self.mean_scores, strict=True)
        ]

    def findings(self) -> list[str]:
        """Two lines, with the chosen setting and its estimate."""
        return [f"best of {len(self.settings)} settings: {self.best_params}", str(self.estimate)]

    def __str__(self) -> str:
        return "\n".join(self.findings())
