"""Tests of no difference between two models on the same rows, by name."""

from collections.abc import Callable
from functools import partial

from evalcore.assess import methods
from evalcore.assess.evidence import Evidence
from evalcore.assess.fit import choose
from evalcore.inputs.options import Alternative
from evalcore.metrics.ranking import RocAuc
from evalcore.results.codes import Method
from evalcore.significance import swaps
from evalcore.significance.tails import Outcome, outcome, p_value_of, sign_p_value, standardized


def _mcnemar(method: Method, evidence: Evidence, alternative: Alternative) -> Outcome:
    only_a, only_b = methods.disagreements(evidence.study)
    if method == Method.MCNEMAR_CHI2:
        z = standardized(only_a - only_b, evidence.xp.sqrt(only_a + only_b))
        return outcome(p_value_of(z, alternative), method)
    return outcome(
        sign_p_value(only_a, only_b, alternative, method == Method.MCNEMAR_MID_P), method
    )


def _checked_mcnemar(method: Method, evidence: Evidence, alternative: Alternative) -> Outcome:
    methods.require_paired_outcomes(evidence, "McNemar's test")
    return _mcnemar(method, evidence, alternative)


def _permutation(evidence: Evidence, alternative: Alternative) -> Outcome:
    study = evidence.study
    return swaps.permutation(study.door, study.rows, study.request, alternative)


def _paired_t(evidence: Evidence, alternative: Alternative) -> Outcome:
    t = standardized(evidence.value, evidence.std_error)[0, 0]
    return outcome(p_value_of(t, alternative, evidence.study.df), Method.PAIRED_T)


def _delong(evidence: Evidence, alternative: Alternative) -> Outcome:
    if not isinstance(evidence.metric, RocAuc):
        raise ValueError(f"test='delong' is for roc_auc, not {evidence.metric.name}")
    z = standardized(evidence.value, evidence.std_error)[0, 0]
    df = None if evidence.design.uniform else evidence.study.df
    return outcome(p_value_of(z, alternative, df), Method.DELONG)


def default_test(evidence: Evidence, alternative: Alternative) -> Outcome:
    if isinstance(evidence.metric, RocAuc):
        return _delong(evidence, alternative)
    return choose(
        methods.has_paired_outcomes(evidence),
        lambda: _mcnemar(Method.MCNEMAR_MID_P, evidence, alternative),
        lambda: _permutation(evidence, alternative),
    )


TESTS: dict[str, Callable[[Evidence, Alternative], Outcome]] = {
    "mcnemar_exact": partial(_checked_mcnemar, Method.MCNEMAR_EXACT),
    "mcnemar_mid_p": partial(_checked_mcnemar, Method.MCNEMAR_MID_P),
    "mcnemar_chi2": partial(_checked_mcnemar, Method.MCNEMAR_CHI2),
    "permutation": _permutation,
    "paired_t": _paired_t,
    "delong": _delong,
}
