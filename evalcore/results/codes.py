"""What depends on the data is stored as an integer, so that results cross `jit` and stack."""

from collections.abc import Callable
from enum import IntEnum, IntFlag, auto
from typing import Any

import numpy as np

from evalcore.backend import Array


class Method(IntEnum):
    """Intervals and tests. Users know each by its name in lower case."""

    NORMAL = auto()
    T = auto()
    SKEW_T = auto()
    WILSON = auto()
    MODIFIED_WILSON = auto()
    AGRESTI_COULL = auto()
    JEFFREYS = auto()
    CLOPPER_PEARSON = auto()
    KORN_GRAUBARD = auto()
    HOEFFDING = auto()
    EMPIRICAL_BERNSTEIN = auto()
    DELONG = auto()
    LOGIT_DELONG = auto()
    NEWCOMBE = auto()
    JACKKNIFE_WILSON = auto()
    LOG_JACKKNIFE = auto()
    ORDER_STATISTICS = auto()
    GAP_BOOTSTRAP = auto()
    OVER_RUNS = auto()
    TANGO = auto()
    MOVER = auto()
    PERCENTILE = auto()
    BASIC = auto()
    BCA = auto()
    WIDENED_BCA = auto()
    WILD_BOOTSTRAP = auto()
    UNSEEN_ROWS = auto()
    THIN_CLASSES = auto()
    BIAS_CORRECTED = auto()
    STUDENTIZED = auto()
    CONFIDENCE_SEQUENCE = auto()
    BIAS_CORRECTED_CV = auto()

    MCNEMAR_EXACT = auto()
    MCNEMAR_MID_P = auto()
    MCNEMAR_CHI2 = auto()
    PERMUTATION = auto()
    EXACT_PERMUTATION = auto()
    PAIRED_T = auto()
    CORRECTED_T = auto()
    CONSERVATIVE_T = auto()
    FIVE_BY_TWO_T = auto()
    FIVE_BY_TWO_F = auto()
    WELCH_T = auto()
    STUDENT_T = auto()
    SIGN = auto()
    BINOMIAL = auto()
    FISHER = auto()
    CHI2 = auto()
    WILCOXON_EXACT = auto()
    WILCOXON_NORMAL = auto()
    MANN_WHITNEY_EXACT = auto()
    MANN_WHITNEY_NORMAL = auto()
    COCHRAN_Q = auto()
    FRIEDMAN = auto()
    IMAN_DAVENPORT = auto()

    AGRESTI_MIN = auto()
    NESTED = auto()


class Note(IntFlag):
    INVALID = auto()
    NO_VARIATION = auto()
    UNSEEN_ROWS = auto()
    UNDEFINED_REPLICATES = auto()
    FEW_REPLICATES = auto()
    NOT_NORMAL = auto()
    ONE_UNIT_DECIDES = auto()
    FEW_UNITS = auto()
    WIDENED_TO_ZERO = auto()
    CUT_AT_ZERO = auto()
    TEST_DISAGREES = auto()
    THIN_CLASSES = auto()
    LINEARIZED = auto()
    BLOCKS = auto()
    APPROXIMATE = auto()
    SMALL_COUNTS = auto()
    FOLDS_OVERLAP = auto()
    ONE_SPLIT = auto()


NOTES = {
    Note.INVALID: "The input had a bad value; call outside jit to see which.",
    Note.NO_VARIATION: "The data shows no variation, so it cannot tell the uncertainty.",
    Note.UNSEEN_ROWS: "Few rows carry the variation, so the interval allows for unseen ones.",
    Note.UNDEFINED_REPLICATES: "The metric is undefined on some resamples, which are left out.",
    Note.FEW_REPLICATES: "An end is the most extreme replicate; raise resamples.",
    Note.NOT_NORMAL: "The normal approximation needs n ≥ 30, and n·e·(1−e) ≥ 5 for a rate e.",
    Note.ONE_UNIT_DECIDES: "The metric is undefined without one of the rows or groups.",
    Note.FEW_UNITS: "A few groups or heavy rows hold most of the weight.",
    Note.WIDENED_TO_ZERO: "The interval was widened to reach zero, to agree with the test.",
    Note.CUT_AT_ZERO: "The interval stops just short of zero, which the test rules out.",
    Note.TEST_DISAGREES: "The named test and the interval disagree, so there is no verdict.",
    Note.THIN_CLASSES: "Classes with one true row or none are unknown, and widen the interval.",
    Note.LINEARIZED: "The deletions are to first order, so they show no bias.",
    Note.BLOCKS: "Shuffled blocks of units were left out, not single ones.",
    Note.APPROXIMATE: "The exact distribution is too large, so the normal one took over.",
    Note.SMALL_COUNTS: "An expected count is below 5, where the χ² distribution fits poorly.",
    Note.FOLDS_OVERLAP: "The folds overlap, so this test raises false alarms too often.",
    Note.ONE_SPLIT: "One split compares these two models, not the luck of their training rows.",
}


def decode(codes: Array, meaning: Callable[[int], Any]) -> Any:
    """The meaning of one code, or nested lists of them for stacked results."""

    def each(code: Any) -> Any:
        return [each(inner) for inner in code] if isinstance(code, list) else meaning(code)

    return each(np.asarray(codes).tolist())


def method_name(code: int) -> str:
    return Method(code).name.lower().replace("five_by_two", "5x2cv")


def note_texts(bits: int) -> tuple[str, ...]:
    return tuple(text for note, text in NOTES.items() if bits & note)
