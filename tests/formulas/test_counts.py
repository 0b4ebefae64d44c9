import numpy as np
import pytest
from scipy import stats

import evalcore as ec

ALTERNATIVES = ["two-sided", "less", "greater"]


@pytest.mark.parametrize("alternative", ALTERNATIVES)
@pytest.mark.parametrize("scale", [2, 6, 50, 3000, 10**6])
def test_fishers_test_at_every_size(rng, scale, alternative):
    """Beyond a margin of about 1600, only the counts near the mean are added up."""
    for _ in range(25):
        table = rng.poisson(
            scale * np.outer(rng.random(2), rng.random(2)) * rng.uniform(1, 1.01, (2, 2))
        )
        found = ec.exact.fisher(table, alternative=alternative)
        odds, p_value = stats.fisher_exact(table, alternative)
        np.testing.assert_allclose([found.effect_size, found.p_value], [odds, p_value], rtol=1e-7)


@pytest.mark.parametrize("table", [[[3000, 2000], [2000, 3000]], [[5000, 10], [10, 5000]]])
@pytest.mark.parametrize("alternative", ALTERNATIVES)
def test_fishers_test_far_in_the_tail(table, alternative):
    found = ec.exact.fisher(table, alternative=alternative).p_value
    np.testing.assert_allclose(found, stats.fisher_exact(table, alternative).pvalue, rtol=1e-8)


def test_a_table_too_large_for_fishers_test_is_refused_at_once():
    with pytest.raises(ValueError, match="use chi2_test"):
        ec.exact.fisher(np.full((2, 2), 10**12))
