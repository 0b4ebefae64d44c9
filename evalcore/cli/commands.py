"""The commands."""

from collections.abc import Callable
from inspect import signature
from typing import Annotated, Any

import typer
from typer import Option

from evalcore.cli import answers
from evalcore.cli.messages import GateFailedError, naming_options
from evalcore.cli.options import Format, Options, option
from evalcore.cli.planning import planned
from evalcore.report.formats import render

app = typer.Typer(
    help="Intervals and tests for models' predictions.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)


def with_shared_options(command: Callable[..., None]) -> None:
    """Register `command(options, ...)` with each field of `Options` as an option of its own."""
    shared = signature(Options).parameters
    _, *own = signature(command).parameters.values()

    def run(**given: Any) -> None:
        command(Options(**{name: given.pop(name) for name in shared}), **given)

    parameters = [*shared.values(), *own]
    run.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    app.command(command.__name__, help=command.__doc__)(run)


@with_shared_options
def estimate(options: Options) -> None:
    """How good is each model?"""
    answers.estimate(options)


@with_shared_options
def compare(
    options: Options,
    margin: Annotated[
        float | None, option("Gate", "Also ask if A is no worse than B by this much.")
    ] = None,
    fail_if_worse: Annotated[
        bool,
        option(
            "Gate",
            "Exit with 1 if A is clearly worse or, with --margin, may be worse by that.",
            "--fail-if-worse",
        ),
    ] = False,
) -> None:
    """Is model A better than model B, on the same examples?"""
    if fail_if_worse and options.models is None and len(options.files) != 2:
        raise ValueError("--fail-if-worse needs --models A,B, to say which model is on trial")
    result = answers.compare(options, margin)
    if fail_if_worse and (
        not result.margin.non_inferior if result.margin else result.better == "b"
    ):
        raise GateFailedError


@with_shared_options
def leaderboard(options: Options) -> None:
    """Which of many models is best, and which cannot be told from it?"""
    answers.leaderboard(options)


@app.command()
def plan(
    n: Annotated[int | None, Option("--n", help="The number of test rows.")] = None,
    difference: Annotated[float | None, Option(help="The true difference to find.")] = None,
    width: Annotated[float | None, Option(help="The wanted width of one model's interval.")] = None,
    rate: Annotated[float | None, Option(help="With --width, the expected accuracy.")] = None,
    disagreement: Annotated[
        float | None, Option(help="The share of rows that just one model gets right.")
    ] = None,
    std: Annotated[
        float | None,
        Option(help="For other scores, their or their differences' standard deviation."),
    ] = None,
    power: float = 0.8,
    level: float = 0.95,
    format: Format = "text",
) -> None:
    """How many rows for a --width or a --difference? Or with --n, what can they show?"""
    with naming_options():
        report = planned(n, difference, width, rate, disagreement, std, power, level)
    print(render(report, format))
