"""Whole groups make parts that are even in size and class."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from sklearn import model_selection as sk

import evalcore as ec
from evalcore import splits as s


def uneven(seed, count):
    rng = np.random.default_rng(seed)
    return rng, np.repeat(np.arange(count), np.ceil(rng.lognormal(2.3, 1, count)).astype(int))


def rare_positives(seed):
    """30 groups, of which 5 hold positives, and in those they are the minority."""
    rng, groups = uneven(seed, 30)
    is_first = np.diff(groups, prepend=-1) > 0
    return groups, (groups < 5) & (is_first | (rng.random(len(groups)) < 0.3))


def class_counts(splitter, y, groups):
    with warnings.catch_warnings(action="ignore"):
        tests = [test for _, test in splitter.split(groups, y, groups)]
    return np.array([np.bincount(y[test], minlength=y.max() + 1) for test in tests])


@pytest.mark.parametrize(
    "splitter",
    [
        lambda rng: s.KFold(5, stratify=True, rng=rng),
        lambda rng: s.KFold(5, stratify=True, shuffle=False),
        lambda rng: s.FiveByTwo(stratify=True, rng=rng),
        lambda rng: s.Holdout(0.1, stratify=True, rng=rng),
        lambda rng: s.TrainValidationTest(stratify=True, rng=rng),
        lambda rng: s.DisjointSamples(2, stratify=True, rng=rng),
        lambda rng: s.Subsampling(10, repeats=3, stratify=True, rng=rng),
    ],
)
def test_no_side_lacks_a_class_that_enough_groups_hold(splitter):
    for seed in range(25):
        groups, y = rare_positives(seed)
        for train, test in splitter(seed).split(groups, y, groups):
            assert (y[train].any(), y[test].any()) == (True, True)
            assert not set(groups[train]) & set(groups[test])


@pytest.mark.parametrize(("count", "k"), [(10, 3), (30, 5), (60, 10)])
def test_sizes_are_as_even_as_scikit_learns(count, k):
    for seed in range(15):
        _, groups = uneven(seed, count)
        ours, theirs = (
            class_counts(splitter, 0 * groups, groups).std()
            for splitter in (s.KFold(k, rng=seed), sk.GroupKFold(k))
        )
        assert ours <= theirs + 1e-9


@pytest.mark.parametrize("count", [30, 200])
def test_classes_and_sizes_are_more_even_than_scikit_learns_on_average(count):
    found = []
    for seed in range(8):
        rng, groups = uneven(seed, count)
        y = (rng.random(len(groups)) < rng.beta(1, 3, count)[groups]).astype(int)
        for splitter in s.KFold(5, stratify=True, rng=seed), sk.StratifiedGroupKFold(5):
            counts = class_counts(splitter, y, groups)
            found.append([(counts / counts.sum(axis=0)).std(axis=0).mean(), counts.sum(1).std()])
    ours, theirs = np.reshape(found, (-1, 2, 2)).mean(axis=0)
    assert np.all(ours < theirs)


def test_each_repeat_and_each_seed_has_other_folds():
    _, groups = uneven(0, 30)
    tests = [
        tuple(test)
        for rng in (0, 1)
        for _, test in s.KFold(2, repeats=10, rng=rng).split(groups, None, groups)
    ]
    assert len(set(tests)) == 40


@pytest.mark.parametrize("count", [40, 500])
def test_a_fraction_is_one_of_the_rows(count):
    _, groups = uneven(1, count)
    n = len(groups)
    parts = s.TrainValidationTest(0.1, 0.3).parts(n, groups=groups)
    assert [len(part) / n for part in parts] == pytest.approx([0.6, 0.1, 0.3], abs=0.005)
    train, test = s.DisjointSamples(2).plan(n, groups=groups).sizes()
    assert np.r_[train, test] / n == pytest.approx([0.35, 0.35, 0.15, 0.15], abs=0.01)


def test_subsampling_tests_a_large_group_as_often_as_a_small_one():
    groups = np.repeat(np.arange(10), [910] + [10] * 9)
    tests = [test for _, test in s.Subsampling(5, repeats=200).split(groups, None, groups)]
    assert np.mean([0 in test for test in tests]) == pytest.approx(0.2, abs=0.08)


@pytest.mark.parametrize("splitter", [s.Holdout(0.4), s.DisjointSamples(3), s.Subsampling(4)])
def test_a_group_that_fills_a_part_still_leaves_an_interval(splitter):
    groups = np.repeat(np.arange(8), [40, 30, 5, 5, 5, 5, 5, 5])
    x = np.random.default_rng(0).normal(size=(100, 2))
    for rng in range(10):
        options = {"metric": "mse", "groups": groups, "splits": replace(splitter, rng=rng)}
        estimate = ec.cross_validate(ec.learners.Ridge(), x[:, :1], x[:, 1], **options).estimate
        assert estimate.low < estimate.value < estimate.high


def test_unshuffled_folds_are_runs_with_even_rows():
    groups = np.repeat(np.arange(8), [12, 2, 2, 2, 6, 3, 3, 6])
    tests = [test.tolist() for _, test in s.KFold(3, shuffle=False).split(groups, None, groups)]
    assert tests == [[*range(start, start + 12)] for start in (0, 12, 24)]
    giant = np.repeat(np.arange(5), [1, 1, 1, 100, 1])
    assert s.KFold(4, shuffle=False).plan(104, groups=giant).sizes()[1].tolist() == [2, 1, 100, 1]


def test_a_hundred_thousand_groups_are_even_to_a_few_rows():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(100_000), rng.integers(1, 6, 100_000))
    y = (rng.random(len(groups)) < 0.1).astype(int)
    assert np.ptp(class_counts(s.KFold(10, stratify=True), y, groups), axis=0).max() <= 3


@pytest.mark.parametrize(
    "splitter", [s.KFold(4), s.Holdout(), s.DisjointSamples(2), s.Subsampling()]
)
def test_too_few_groups_are_refused(splitter):
    groups = np.repeat(np.arange(1), 5)
    with pytest.raises(ValueError, match="1 groups are too few"):
        splitter.plan(5, np.arange(5) % 2, groups)
    with pytest.raises(ValueError, match="1 groups are too few"):
        type(splitter)(stratify=True).plan(5, np.arange(5) % 2, groups)
