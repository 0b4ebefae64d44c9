"""The figure of `--plot`."""

from pathlib import Path
from typing import Any

import evalcore as ec
from evalcore.report import plots


def save(path: Path, overall: Any, slices: dict[str, Any]) -> None:
    import matplotlib  # importing the plots has shown that it is there

    matplotlib.use("agg")
    if isinstance(overall, ec.Comparison):
        axes = plots.differences({"(all)": overall, **slices} if slices else overall)
    else:
        axes = plots.intervals(overall)
    figure: Any = axes.figure
    figure.savefig(path, dpi=150, bbox_inches="tight")
