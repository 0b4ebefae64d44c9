"""The splitter that replaces an estimator's own `cv`, so that its inner splits keep groups whole.

This module imports scikit-learn, so it is imported only for an estimator of that library.
"""

from collections.abc import Iterator, Sized
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from sklearn.model_selection import StratifiedGroupKFold
from sklearn.utils.metadata_routing import MetadataRequest
from sklearn.utils.multiclass import type_of_target

from evalcore.base.types import ArrayLike, HostArray
from evalcore.splits import Holdout, KFold, plan_of
from evalcore.splits.pairs import CrossValidator, IndexPairs
from evalcore.splits.rows import Features, count_rows


@dataclass(frozen=True, eq=False)
class GroupedSplits:
    """An estimator's `cv`, together with the groups of the rows that it is being fitted on."""

    cv: Any
    """As the estimator had it: a number of folds, a fraction to hold out, a splitter or pairs."""
    stratify: bool
    seed: int
    owner: str
    """The estimator's name, for messages."""
    groups: HostArray | None = None

    def split(
        self,
        X: Features,  # noqa: N803
        y: ArrayLike | None = None,
        groups: object = None,
    ) -> Iterator[tuple[HostArray, HostArray]]:
        """Each inner split's training and test rows. The stored groups are used."""
        if self.groups is None or len(self.groups) != count_rows(X):
            raise cannot_route_groups(self.owner)
        folds = plan_of(self._splitter(y), X, y, self.groups)
        return ((folds.train(i), folds.test(i)) for i in range(len(folds)))

    def _splitter(self, y: ArrayLike | None) -> CrossValidator | IndexPairs:
        if not isinstance(self.cv, Real):
            given: CrossValidator | IndexPairs = self.cv
            return given
        stratify = self.stratify and type_of_target(y) in ("binary", "multiclass")
        if not isinstance(self.cv, Integral):
            return Holdout(float(self.cv), stratify=stratify, rng=self.seed)
        if not stratify:
            return KFold(int(self.cv), rng=self.seed)
        stratified: CrossValidator = StratifiedGroupKFold(self.cv)
        return stratified

    def get_n_splits(
        self,
        X: Features | None = None,  # noqa: N803
        y: ArrayLike | None = None,
        groups: object = None,
    ) -> int:
        """The number of inner splits."""
        if isinstance(self.cv, Real):
            return int(self.cv) if isinstance(self.cv, Integral) else 1
        if hasattr(self.cv, "get_n_splits"):
            return int(self.cv.get_n_splits(X, y, self.groups))
        pairs: Sized = self.cv
        return len(pairs)

    def get_metadata_routing(self) -> MetadataRequest:
        """Ask for the groups, since under routing some estimators count on their splitter to."""
        request = MetadataRequest(owner=type(self).__name__)
        request.split.add_request(param="groups", alias=True)
        return request


def cannot_route_groups(owner: str) -> ValueError:
    """The error for an estimator whose inner splits cannot be given their groups."""
    return ValueError(
        f"scikit-learn cannot pass the groups on to the inner splits of this {owner}. Move it out "
        "of the estimator around it, or search with ec.Search"
    )
