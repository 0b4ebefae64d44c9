"""Build the metric that the options describe."""

from collections.abc import Collection
from typing import Unpack

import evalcore as ec
from evalcore.cli.errors import naming_options
from evalcore.metrics.encoding import OptionChanges
from evalcore.readers.table import Role


def _does_not_apply(option: str, metric: ec.Metric) -> ValueError:
    return ValueError(f"--{option.replace('_', '-')} does not apply to {metric.name}")


def metric_named(name: str | None, has_truth: bool, **options: object) -> ec.Metric:
    """Build a metric, or the default one, with those of the `options` that are not None."""
    try:
        constructor = ec.metrics.constructor_of(name or ("accuracy" if has_truth else "mean"))
    except ValueError as error:
        raise ValueError(f"--metric: {error}") from error
    metric = constructor()
    if metric.arguments is None:
        raise ValueError(f"--metric {name} is not offered for files; see ec.metrics")
    if has_truth != (metric.arguments == ("truth", "prediction")):
        raise ValueError(f"{metric.name} {'takes no' if has_truth else 'needs'} --truth")
    given = {option: value for option, value in options.items() if value is not None}
    # Each option is tried alone, so that the message can name the one that does not apply.
    for option, value in given.items():
        try:
            constructor(**{option: value})
        except TypeError as error:
            raise _does_not_apply(option, metric) from error
        except ValueError:  # It may be valid together with the others.
            continue
    with naming_options():
        return constructor(**given)


def with_label_options(metric: ec.Metric, **options: Unpack[OptionChanges]) -> ec.Metric:
    """Set the options that name labels, whose codes are known only once the files are read."""
    changed = metric.with_options(**options)
    for option, value in options.items():
        is_used = metric.needs != "values" and getattr(changed.options, option) == value
        if value is not None and not is_used:
            raise _does_not_apply(option, metric)
    return changed


def numeric_roles(metric: ec.Metric, roles: Collection[Role]) -> frozenset[Role]:
    """Say which columns hold numbers. The others are labels or names, and stay as typed."""
    if metric.needs == "values":
        return frozenset(("truth", "prediction", "score"))
    if "prediction" in roles and "score" in roles:
        return frozenset(("score",))
    if metric.needs == "labels":
        return frozenset()
    return frozenset(("prediction", "score"))
