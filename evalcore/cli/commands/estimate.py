"""The command `evalcore estimate`."""

from dataclasses import replace

import evalcore as ec
from evalcore.cli.arguments.data import PairedData
from evalcore.cli.commands.load import load
from evalcore.cli.commands.options import SharedOptions
from evalcore.cli.commands.run import CommonKeywords, run
from evalcore.cli.output import perplexity
from evalcore.cli.output.answer import ModelEstimates


def estimate(options: SharedOptions) -> None:
    """How good is each model?"""

    def analyse(data: PairedData, keywords: CommonKeywords) -> ModelEstimates:
        by_model = {}
        for name, x in data.models.items():
            result = ec.estimate(
                data.metric, *data.shared, x, method=options.interval_name, **keywords
            )
            if data.exponential_name:
                result = perplexity.exp_estimate(result, data.exponential_name)
            by_model[name] = result
        return ModelEstimates(by_model)

    # Each model is estimated alone, so it does not matter how their rows pair.
    run(options, load(replace(options, row_order=True)), analyse)
