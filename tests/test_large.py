"""An array of bytes or doubles this large is read where it lies. In column order, it is copied."""

import numpy as np
import pytest

import itemkey as ik
from tests.samples import assert_close, ratings

STAGED = ik.ItemSelector(20, "staged")


@pytest.fixture(scope="module")
def large():
    X, y = ratings(2000, 333)
    rng, n = np.random.default_rng(0), 2**26 // 333 + 1
    rows = rng.integers(2000, size=n)
    X = X.astype("u1")[rows]
    X[:, 50:70] = rng.integers(1, 6, (n, 20))
    return X, y[rows] + rng.normal(size=n)


@pytest.mark.parametrize(("odd", "blank"), [(3, None), (0, 0), (0, None), (9, 9)])
def test_results_are_those_of_a_copy(large, odd, blank):
    X, y = large[0].copy(), large[1].copy()
    X[::7, 1::5] = odd
    # The last rows are read in a way of their own, so let them count.
    y[1000:-100] = np.nan

    def figures(X):
        selector = ik.ItemSelector(20, "staged", blank=blank, scale=(int(blank is not None), 5))
        weighter = ik.OptionWeighter(
            "guttman", answers=[5] * 333, blank=blank, against="criterion", blanks_are_omits=True
        )
        return [
            *selector.fit(X, y).predict(X[-5:]),
            *weighter.fit(X, y).predict(X[-5:]),
            ik.estimate_validity(selector, X, y, "loo").estimate,
        ]

    assert_close(figures(X), figures(np.asfortranarray(X)))


def test_an_interval_is_never_taken_from_data_that_have_changed(large):
    X, y = large[0].copy(), np.where(np.arange(len(large[1])) < 200, large[1], np.nan)
    first, second = (ik.estimate_validity(STAGED, X, y, "mosier", random_state=0) for _ in "ab")
    limits = first.confidence_interval()
    X[:100] = 6 - X[:100]
    assert first.confidence_interval() == limits
    assert second.confidence_interval() == limits


def test_bytes_from_zero_are_checked_and_fitted_as_a_copy_is(large):
    X, y = large[0][:4000] // 3, large[1][:4000]
    X[:, 5] = 0

    def figures(X):
        fitted = ik.ItemSelector(20).fit(X, y), ik.OptionWeighter().fit(X[:, 6:])
        return [*fitted[0].predict(X), *fitted[1].key_.score(X[:, 6:])]

    assert_close(figures(X), figures(np.asfortranarray(X)))
    X[::9, 7] = 9
    for values in (X, np.asfortranarray(X)):
        with pytest.raises(ik.InputError, match="9"):
            ik.ItemSelector(20).fit(values, y)
    X[:, 7] = y > np.median(y)
    with pytest.raises(ik.InputError, match="criterion"):
        ik.ItemSelector(20).fit(X, X[:, 7].astype(float))


def test_a_smaller_array_may_change_once_it_has_been_fitted_or_estimated(large):
    X, y = large[0][:4000].copy(), large[1][:4000]
    kept = np.asfortranarray(X)
    fitted, expected = (ik.ItemSelector(20).fit(values, y) for values in (X, kept))
    late, early = (ik.estimate_validity(STAGED, X, y, "mosier", random_state=0) for _ in "ab")
    limits = early.confidence_interval()
    X[:] = 3
    assert_close(fitted.predict(kept), expected.predict(kept))
    assert late.confidence_interval() == limits


@pytest.mark.parametrize("odd", [0.5, np.nan, 1e-200, "far"])
def test_continuous_results_are_those_of_a_copy(odd):
    rng = np.random.default_rng(0)
    X = rng.normal(3, 2, (2**22 // 61 + 1, 61))
    y = X[:, :9].sum(axis=1) + X[:, -1] + rng.normal(0, 3, len(X))
    if odd == "far":
        X[:, 2] += 1e9
    else:
        X[-1, -1] = odd

    def figures(X):
        fitted = [STAGED.fit(X, y), ik.ItemSelector(12, weights="optimal").fit(X, y)]
        weights = [rule.weight for fit in fitted for rule in fit.key_.rules.values()]
        return [*weights, *(fit.apparent_validity_ for fit in fitted), *ik.correlation_matrix(X)[2]]

    assert_close(figures(X), figures(np.asfortranarray(X)))
    X[-1, -1] = np.inf
    with pytest.raises(ValueError, match="infinite"):
        STAGED.fit(X, y)
