"""The options that the commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Option

Format = Literal["text", "json", "markdown", "latex", "csv"]
Text = str | None


def option(panel: str, help: str, *names: str) -> Any:
    return Option(*names, help=help, rich_help_panel=panel, show_default=False)


@dataclass(frozen=True)
class Options:
    """What `estimate`, `compare` and `leaderboard` all take."""

    files: Annotated[
        list[str],
        typer.Argument(
            help="CSV, TSV, Parquet, JSON Lines or .npy files, harness logs or their "
            "folders, or - for standard input."
        ),
    ]
    truth: Annotated[
        Text,
        option(
            "Columns",
            "True labels or values. Without it, the models' columns are per-example scores.",
        ),
    ] = None
    models: Annotated[Text, option("Columns", "The models, as A,B,... By default all.")] = None
    prediction: Annotated[Text, option("Columns", "Predictions, with a file for each model.")] = (
        None
    )
    score: Annotated[
        Text, option("Columns", "Scores, with a file for each model or one long file.")
    ] = None
    id: Annotated[Text, option("Columns", "Pairs the models' rows.")] = None
    model_column: Annotated[
        Text, option("Columns", "Names each row's model, in one long file.")
    ] = None
    group: Annotated[Text, option("Columns", "Marks rows that are not independent.")] = None
    by: Annotated[Text, option("Columns", "Also report each slice, adjusted for their number.")] = (
        None
    )
    filter: Annotated[Text, option("Columns", "Which filter of a harness log.")] = None
    repeats: Annotated[
        Literal["mean", "last"] | None, option("Columns", "What to do with a repeated id.")
    ] = None
    missing: Annotated[
        Literal["intersect"] | None,
        option("Columns", "What to do with an id that some model lacks."),
    ] = None
    metric: Annotated[
        Text,
        option(
            "Statistics",
            "Such as macro_f1, roc_auc or mse. By default accuracy, or the mean of scores.",
        ),
    ] = None
    positive: Annotated[Text, option("Statistics", "The positive class's label.")] = None
    lower_is_better: Annotated[
        bool, option("Statistics", "For scores that are losses.", "--lower-is-better")
    ] = False
    method: Annotated[Text, option("Statistics", "An interval by name.")] = None
    level: Annotated[float, Option(rich_help_panel="Statistics")] = 0.95
    resamples: Annotated[int, Option(rich_help_panel="Statistics")] = 10_000
    seed: Annotated[int, Option(rich_help_panel="Statistics")] = 0
    backend: Annotated[str, Option(help="numpy or jax.", rich_help_panel="Statistics")] = "numpy"
    format: Annotated[Format, Option(rich_help_panel="Output")] = "text"
    plot: Annotated[
        Path | None, option("Output", "Also save a figure, such as out.png or out.pdf.")
    ] = None
