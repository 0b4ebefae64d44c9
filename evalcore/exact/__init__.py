"""Discrete tests with exact p-values. They run on the host, so not under `jit`.

With `alternative="greater"`, the first sample is the larger one.
"""

from evalcore.exact.counts import binomial_test, fisher, mcnemar, sign_test
from evalcore.exact.rank_sum import mann_whitney
from evalcore.exact.signed_rank import wilcoxon

__all__ = ["binomial_test", "fisher", "mann_whitney", "mcnemar", "sign_test", "wilcoxon"]
