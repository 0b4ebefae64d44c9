"""What a learner is, and what the models that it fits are."""

from typing import Any, Protocol, TypeAlias

from typing_extensions import TypeVar

from evalcore.base.types import ArrayLike

# The arguments in these protocols are `Any` because each learner chooses the containers that it
# takes. With any narrower type, a learner of data frames or of JAX arrays would not count as one.


class Model(Protocol):
    """What a learner fits.

    It may also have `predict_proba` and `decision_function`, with the classes of their columns in
    `classes_`.

    Example:
        >>> import evalcore as ec
        >>> model: Model = ec.learners.Majority().fit(0, [[1], [2], [3]], ["a", "b", "b"])
        >>> model.predict([[9]])
        array(['b'], dtype='<U1')
    """

    def predict(self, x: Any, /) -> ArrayLike:
        """Predict from features.

        Args:
            x: New rows, in the container that the training rows came in.

        Returns:
            A label or a value for each row.
        """


ModelT = TypeVar("ModelT", bound=Model, default=Model)
ModelT_co = TypeVar("ModelT_co", bound=Model, covariant=True, default=Model)


class Learner(Protocol[ModelT_co]):
    """A learning algorithm with its settings.

    It is a frozen dataclass of settings, or has a method `with_settings(**settings)`.

    On the JAX backend `fit` is traced and mapped over folds and settings, unless the learner
    has `on_host = True`. One that splits its rows again should take `groups=` too. One whose `x`
    has a column for each training row, as a kernel has, should have `pairwise = True`.

    Example:
        >>> from dataclasses import dataclass
        >>> import numpy as np
        >>> import evalcore as ec
        >>> @dataclass(frozen=True)
        ... class MeanOfTargets:
        ...     mean: float = 0.0
        ...     def fit(self, key, x, y, weights):
        ...         return MeanOfTargets(np.average(y, weights=weights))
        ...     def predict(self, x):
        ...         return np.full(len(x), self.mean)
        >>> x = np.zeros((4, 1))
        >>> halves = ec.splits.KFold(2, shuffle=False)
        >>> ec.cross_validate(MeanOfTargets(), x, [0, 0, 3, 3], metric="mae", splits=halves).scores
        array([3., 3.])
    """

    def fit(self, key: Any, x: Any, y: Any, weights: Any, /) -> ModelT_co:
        """Learn from training rows alone.

        Args:
            key: A JAX key while tracing, and otherwise an integer seed.
            x: The features of the training rows.
            y: Their targets.
            weights: Their importance. Those above 0 average 1. Rows of weight 0 are padding, and
                are copies of training rows.

        Returns:
            The fitted model.
        """


class Estimator(Protocol[ModelT_co]):
    """An object with scikit-learn's interface, whose `fit` returns the estimator itself."""

    def fit(self, x: Any, y: Any, /) -> ModelT_co: ...

    def get_params(self, deep: bool = ...) -> dict[str, Any]: ...

    def set_params(self) -> object: ...


LearnerLike: TypeAlias = Learner[ModelT] | Estimator[ModelT]
"""What a user may pass as a learner."""
