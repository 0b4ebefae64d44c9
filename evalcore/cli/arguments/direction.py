"""Settle whether higher or lower scores are better."""

from dataclasses import replace

from evalcore.cli.arguments.data import PairedData


def settle_direction(data: PairedData, lower_is_better: bool | None) -> tuple[PairedData, bool]:
    """Say whether higher is better: by the metric, the logs, the user, or else by default.

    The data that is returned has a note on the direction, unless it is the metric's own.
    """
    own = data.metric.higher_is_better
    known = own
    subject = data.metric.name
    if own is None and data.logs:
        known = data.logs.higher_is_better
        subject = f"{data.logs.producer}'s score"
    asked = None if lower_is_better is None else not lower_is_better

    if known is not None and asked is not None and asked != known:
        better = "higher" if known else "lower"
        option = "--higher-is-better" if asked else "--lower-is-better"
        raise ValueError(f"{option} contradicts {subject}, for which {better} is better")
    if own is not None:
        return data, own
    stated = asked if known is None else known
    if stated is not None:
        note = f"{'Higher' if stated else 'Lower'} scores count as better."
    elif data.logs:
        raise ValueError(
            "no results file says which way this score is better; "
            "pass --higher-is-better or --lower-is-better"
        )
    else:
        note = "Higher scores count as better; see --lower-is-better."
    return replace(data, notes=(*data.notes, note)), stated is not False
