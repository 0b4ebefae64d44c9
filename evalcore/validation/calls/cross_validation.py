"""The result of `cross_validate`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeAlias

import numpy as np
from typing_extensions import TypeVar

from evalcore.base.types import HostArray
from evalcore.results import Estimate
from evalcore.results.base import Result, plain
from evalcore.results.text import Row
from evalcore.validation.scoring import point632
from evalcore.validation.scoring.out_of_fold import OutOfFold
from evalcore.validation.uncertainty.interval import cross_validated_estimate
from evalcore.validation.uncertainty.nested import InnerScores, nested_estimate

# With one metric each of these is its default. With several it is a dict of that, by name.
EstimateT = TypeVar("EstimateT", covariant=True, default=Estimate)
ArrayT = TypeVar("ArrayT", covariant=True, default=HostArray)
OptionalArrayT = TypeVar("OptionalArrayT", covariant=True, default=HostArray | None)
FloatT = TypeVar("FloatT", covariant=True, default=float)


@dataclass(frozen=True)
class MetricRun:
    """All that a cross-validation keeps for one metric."""

    out_of_fold: OutOfFold
    fitted: HostArray | None
    """For bootstrap splits, the outputs of the model of all rows on those same rows."""
    inner: InnerScores | None
    """For nested cross-validation, the inner scores."""
    level: float

    @cached_property
    def estimate(self) -> Estimate:
        if self.inner is None:
            return cross_validated_estimate(self.out_of_fold, self.level)
        return nested_estimate(self.out_of_fold, self.inner, self.level)

    @property
    def scores(self) -> HostArray:
        return self.out_of_fold.scores[0, :]

    @property
    def train_scores(self) -> HostArray | None:
        scores = self.out_of_fold.train_scores
        return None if scores is None else scores[0, :]

    @property
    def predictions(self) -> HostArray:
        out_of_fold = self.out_of_fold
        folds = out_of_fold.folds
        outputs = out_of_fold.outputs[0]
        by_round = np.ma.masked_all((folds.rounds, folds.n, *outputs.shape[1:]), outputs.dtype)
        by_round[folds.round[out_of_fold.split], out_of_fold.rows] = outputs
        predictions: HostArray = by_round if np.ma.is_masked(by_round) else by_round.data
        return predictions[0, ...] if folds.rounds == 1 else predictions

    def blended(self, rule: Callable[[OutOfFold, HostArray], float]) -> float:
        if self.fitted is None:
            raise ValueError("the .632 estimates need splits=ec.splits.Bootstrap()")
        return rule(self.out_of_fold, self.fitted)


@dataclass(frozen=True, repr=False)
class CrossValidation(Result, Generic[EstimateT, ArrayT, OptionalArrayT, FloatT]):
    """A learner's scores on each split, and its expected score with an interval.

    With several metrics, each field but `level` is a dict by their names.

    Attributes:
        level: The confidence level of `estimate`.

    Example:
        >>> import numpy as np
        >>> import evalcore as ec
        >>> x = np.arange(40.0)[:, None]
        >>> y = x[:, 0] >= 10
        >>> result = ec.cross_validate(ec.learners.Majority(), x, y, metric=["accuracy", "brier"])
        >>> float(result.estimate["accuracy"].value), result.predictions["brier"].shape
        (0.75, (40, 2))
    """

    _runs: Mapping[str, MetricRun]
    _several: bool
    level: float

    def _per_metric(self, field: Callable[[MetricRun], object]) -> Any:
        """One metric's `field`, or a dict of several. `cross_validate`'s overloads tell which."""
        values = {name: field(run) for name, run in self._runs.items()}
        return values if self._several else next(iter(values.values()))

    @property
    def scores(self) -> ArrayT:
        """The metric on each split's test rows."""
        scores: ArrayT = self._per_metric(lambda run: run.scores)
        return scores

    @property
    def train_scores(self) -> OptionalArrayT:
        """The metric on each split's training rows, or None if it was not asked for."""
        scores: OptionalArrayT = self._per_metric(lambda run: run.train_scores)
        return scores

    @property
    def estimate(self) -> EstimateT:
        """The mean score, with an interval that allows for overlapping training sets.

        Each split counts by the weight of its test rows. With `method="nested"` it is the score
        of the model of all rows instead.
        """
        estimate: EstimateT = self._per_metric(lambda run: run.estimate)
        return estimate

    @property
    def predictions(self) -> ArrayT:
        """What the metric was given for each row, from a model that did not see that row.

        With several rounds they make the first axis. Rows that no split tests on are masked.
        """
        predictions: ArrayT = self._per_metric(lambda run: run.predictions)
        return predictions

    @cached_property
    def point632(self) -> FloatT:
        """Efron's (1983) blend of the out-of-bag and the training score, for `Bootstrap` splits."""
        value: FloatT = self._per_metric(lambda run: run.blended(point632.point632))
        return value

    @cached_property
    def point632_plus(self) -> FloatT:
        """Efron and Tibshirani's (1997) form, which trusts training less the more it overfits."""
        value: FloatT = self._per_metric(lambda run: run.blended(point632.point632_plus))
        return value

    def to_dict(self) -> dict[str, Any]:
        """The estimate and the scores as Python numbers, text and lists."""
        return {name: plain(getattr(self, name)) for name in ("estimate", "scores", "train_scores")}

    def rows(self) -> list[Row]:
        """A row for each split, with its test and training scores."""
        columns = {name: run.scores for name, run in self._runs.items()}
        for name, run in self._runs.items():
            if run.train_scores is not None:
                columns[f"train_{name}"] = run.train_scores
        rows = []
        for split in range(max(map(len, columns.values()))):
            # A metric that pools its splits has only one score.
            cells = {name: scores[split] for name, scores in columns.items() if split < len(scores)}
            rows.append({"split": split + 1} | cells)
        return rows

    def findings(self) -> list[str]:
        """A line for each metric, with its estimate and its mean training score."""
        lines = []
        for name, run in self._runs.items():
            line = f"{name} = {run.estimate.numbers()} over {len(run.out_of_fold.folds)} splits"
            if run.train_scores is not None:
                line += f"; {run.out_of_fold.train_means[0]:.4g} in training"
            lines.append(line)
        return lines

    def __str__(self) -> str:
        return "\n".join(self.findings())


CrossValidationByName: TypeAlias = CrossValidation[
    dict[str, Estimate], dict[str, HostArray], dict[str, HostArray | None], dict[str, float]
]
"""The result for several metrics."""
