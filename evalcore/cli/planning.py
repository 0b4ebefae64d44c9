"""The answer of `evalcore plan`."""

from evalcore import planning
from evalcore.report.formats import Report
from evalcore.results.text import percent


def planned(
    n: int | None,
    difference: float | None,
    width: float | None,
    rate: float | None,
    disagreement: float | None,
    std: float | None,
    power: float,
    level: float,
) -> Report:
    if (width is None) == (n is None and difference is None):
        raise ValueError("give --width alone, or one or both of --difference and --n")
    if width is not None:
        n = planning.size_for_width(width, rate=rate, std=std, level=level)
        row = {"n": n, "width": width, "level": level}
        return Report(
            "", [row], [f"{n:,} rows give a {percent(level)} interval {width:g} wide."], row
        )
    if (disagreement is None) == (std is None):
        raise ValueError(
            "give either --disagreement for right-or-wrong outcomes, or --std for other scores"
        )
    if n is None:
        n = planning.sample_size(
            difference or 0, disagreement=disagreement, std=std, power=power, level=level
        )
    elif difference is None:
        difference = planning.detectable_difference(
            n, disagreement=disagreement, std=std, power=power, level=level
        )
    else:
        power = planning.power(n, difference, disagreement=disagreement, std=std, level=level)
    paired = {"n": n, "difference": difference, "power": power, "level": level}
    finding = f"{n:,} rows show a true difference of {difference:.3g} with probability {power:.1%}."
    return Report("", [paired], [finding], paired)
