"""Tests of no difference between two models on the same rows, by name."""

from collections.abc import Callable
from functools import partial

import numpy as np

from evalcore import exact
from evalcore.assess import differences, methods
from evalcore.assess.evidence import Evidence
from evalcore.inputs.options import Alternative
from evalcore.metrics.means import Mean
from evalcore.metrics.ranking import RocAuc
from evalcore.results import Significance
from evalcore.results.codes import Method
from evalcore.tails import Outcome, mcnemar_p_value, outcome, p_value_of, standardized


def _mcnemar(method: Method, evidence: Evidence, alternative: Alternative) -> Outcome:
    methods.require_paired_outcomes(evidence, "McNemar's test")
    only_a, only_b = methods.disagreements(evidence)
    return outcome(mcnemar_p_value(only_a, only_b, alternative, method)[0, 0], method)


def _paired_t(evidence: Evidence, alternative: Alternative) -> Outcome:
    t = standardized(evidence.value, evidence.std_error)[0, 0]
    return outcome(p_value_of(t, alternative, evidence.study.df), Method.PAIRED_T)


def _delong(evidence: Evidence, alternative: Alternative) -> Outcome:
    if not isinstance(evidence.metric, RocAuc):
        raise ValueError(f"test='delong' is for roc_auc, not {evidence.metric.name}")
    z = standardized(evidence.value, evidence.std_error)[0, 0]
    df = None if evidence.design.uniform else evidence.study.df
    return outcome(p_value_of(z, alternative, df), Method.DELONG)


def _on_host(
    test: Callable[..., Significance], evidence: Evidence, alternative: Alternative
) -> Outcome:
    door, rows = evidence.study.door, evidence.study.rows
    if not (isinstance(rows.metric, Mean) and rows.metric.counts_by_truth) or door.traced:
        raise ValueError(f"{test.__name__} needs a value for each row, and runs outside jit")
    result = test(*(np.asarray(rows.per_unit_values(i)) for i in (0, 1)), alternative=alternative)
    return Outcome(door.fetch(result.p_value), door.home.asarray(result.method_code))


def default_test(evidence: Evidence, alternative: Alternative) -> Outcome:
    tested = differences.test(evidence, alternative)
    return Outcome(*(evidence.xp.reshape(x, ()) for x in tested))


TESTS: dict[str, Callable[[Evidence, Alternative], Outcome]] = {
    "mcnemar_exact": partial(_mcnemar, Method.MCNEMAR_EXACT),
    "mcnemar_mid_p": partial(_mcnemar, Method.MCNEMAR_MID_P),
    "mcnemar_chi2": partial(_mcnemar, Method.MCNEMAR_CHI2),
    "permutation": differences.swap_test,
    "paired_t": _paired_t,
    "delong": _delong,
    "sign": partial(_on_host, exact.sign_test),
    "wilcoxon": partial(_on_host, exact.wilcoxon),
}
