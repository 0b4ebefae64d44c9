"""The command `evalcore leaderboard`."""

from dataclasses import replace

import evalcore as ec
from evalcore.cli.arguments.data import PairedData
from evalcore.cli.arguments.direction import settle_direction
from evalcore.cli.commands.load import load
from evalcore.cli.commands.options import SharedOptions
from evalcore.cli.commands.run import CommonKeywords, run
from evalcore.cli.output import perplexity
from evalcore.readers.sheets.wide import check_no_truth_among


def leaderboard(options: SharedOptions) -> None:
    """Which of many models is best, and which cannot be told from it?"""
    data = load(options)
    if not (options.models or options.truth or options.score):
        check_no_truth_among(data.models)
    data, higher_is_better = settle_direction(data, options.lower_is_better)

    def analyse(data: PairedData, keywords: CommonKeywords) -> ec.Leaderboard:
        board = ec.leaderboard(
            data.metric,
            *data.shared,
            data.models,
            higher_is_better=higher_is_better,
            method=options.interval_name,
            **keywords,
        )
        if not data.exponential_name:
            return board
        estimates = perplexity.exp_estimate(board.estimates, data.exponential_name)
        return replace(board, estimates=estimates)

    run(options, data, analyse)
