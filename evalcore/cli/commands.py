"""The commands and their options."""

import json
from enum import StrEnum
from math import isfinite
from pathlib import Path
from typing import Annotated, Any

import typer

import evalcore as ec
from evalcore.backend import Array
from evalcore.cli import values
from evalcore.cli.tables import Column, read_columns
from evalcore.inputs.options import check_choice

JSON_FORMAT_VERSION = 1

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


@app.callback()
def evalcore() -> None:
    """Intervals and tests for models' predictions."""


@app.command()
def compare(
    file: Annotated[Path, typer.Argument(help="A CSV or TSV file with a row for each example.")],
    truth: Annotated[str, typer.Option(help="The column of true labels or values.")],
    models: Annotated[str, typer.Option(help="The two columns of predictions, as A,B.")],
    metric: Annotated[str, typer.Option(help="Such as macro_f1, roc_auc or mse.")] = "accuracy",
    positive: Annotated[str | None, typer.Option(help="The positive class's label.")] = None,
    backend: Annotated[str, typer.Option(help="numpy or jax.")] = "numpy",
    format: Annotated[Format, typer.Option(help="How to print the result.")] = Format.TEXT,
) -> None:
    """Say whether one of two models is better on the same examples."""
    names = [name.strip() for name in models.split(",")]
    if len(names) != 2:
        raise ValueError(f"--models needs two columns, as A,B; got {models!r}")
    check_choice(metric, "--metric", FROM_TWO_COLUMNS)
    definition, data = _arrays(metric, read_columns(file, [truth, *names]), positive)
    result = ec.compare(definition, *data, names=(names[0], names[1]), backend=backend)
    if format == Format.TEXT:
        print(result)
    else:
        fields = {"format_version": JSON_FORMAT_VERSION, **result.to_dict()}
        print(json.dumps(_strict_json(fields), indent=2))


FROM_TWO_COLUMNS = [
    name
    for name, metric in ec.metrics.NAMED.items()
    if metric.arguments == ("truth", "prediction") and name != "top_k_accuracy"
]


def _arrays(
    name: str, columns: list[Column], positive: str | None
) -> tuple[ec.Metric, list[Array]]:
    metric = ec.metrics.NAMED[name]
    if metric.needs == "values":
        if positive is not None:
            raise ValueError(f"--positive does not apply to {name}")
        return metric, [values.numbers(column) for column in columns]
    labelled = len(columns) if metric.needs == "labels" else 1
    data, code = values.labels(columns[:labelled], positive)
    data += [values.numbers(column) for column in columns[labelled:]]
    binary = metric.needs != "labels" or name in ("precision", "recall", "specificity", "npv", "f1")
    if binary and code is None and max(x.max() for x in data[:labelled]) > 1:
        raise ValueError(f"{name} needs --positive LABEL, as the labels are not 0/1, ±1 or Boolean")
    return getattr(ec.metrics, name)(positive=code), data


def _strict_json(value: Any) -> Any:
    """JSON has no infinity, so an unbounded end is null."""
    if isinstance(value, dict):
        return {key: _strict_json(item) for key, item in value.items()}
    return None if isinstance(value, float) and not isfinite(value) else value
