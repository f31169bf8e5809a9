import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given

import itemkey as ik
from tests import plain
from tests.samples import assert_close, awkward_ratings, ratings


@given(awkward_ratings())
def test_it_matches_the_definition(sample):
    X, _ = sample
    with warnings.catch_warnings(action="ignore"):
        expected = plain.correlation_matrix(X.astype(float))
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert_close(ik.correlation_matrix(X), expected)
    assert len(caught) == np.isnan(expected).any()


@pytest.mark.parametrize("kind", ["ratings", "blanks", "continuous", "continuous blanks"])
def test_a_matrix_of_many_panels_matches_pandas(kind):
    X, rng = ratings(5003, 131)[0].astype(float), np.random.default_rng(0)
    X += rng.normal(size=X.shape) * ("continuous" in kind)
    X[rng.random(X.shape) < 0.1 * ("blanks" in kind)] = np.nan
    found = ik.correlation_matrix(X)
    assert_close(found, pd.DataFrame(X).corr(), 1e-12)
    assert np.array_equal(found, found.T)


@pytest.mark.parametrize("top", [2, 12, 100])
def test_items_with_few_blanks_and_with_many_match_pandas(top):
    rng = np.random.default_rng(0)
    X = rng.integers(0, top + 1, (9001, 70)).astype(float)
    X[rng.random(X.shape) < np.linspace(0, 0.9, 70)] = np.nan
    assert_close(ik.correlation_matrix(X), pd.DataFrame(X).corr(), 1e-12)


def test_an_outlier_costs_no_digits_where_it_is_left_out():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(700, 40))
    X[rng.random(X.shape) < 0.05] = np.nan
    X[600, :3] = 1e12, np.nan, 1
    expected = pd.DataFrame(np.delete(X, 600, axis=0)).corr().loc[0, 1]
    assert_close(ik.correlation_matrix(X, check=False)[0, 1], expected, 1e-13)


def test_numbers_that_are_constant_among_an_items_people_have_no_correlation():
    X = np.random.default_rng(0).normal(size=(700, 3))
    X[:, 0], X[:30, 0], X[:30, 1] = 0.7, X[:30, 2] / 9, np.nan
    with pytest.warns(UserWarning, match="are NaN"):
        found = ik.correlation_matrix(X, check=False)
    assert np.isnan(found[0, 1])
    assert np.isfinite(found[0, 2])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_keeps_its_names(frame):
    found = ik.correlation_matrix(frame({"a": [1, 2, 3, None], "b": [1, 3, 2, 5]}))
    assert list(found) == list(found.index) == ["a", "b"]
    assert found.loc["a", "b"] == pytest.approx(0.5)


def test_an_undefined_correlation_names_its_item():
    with pytest.warns(UserWarning, match="items 'flat' are NaN"):
        found = ik.correlation_matrix(pd.DataFrame({"a": [1, 2, 3], "flat": [2, 2, 2]}))
    assert np.isnan(found.loc["a", "flat"])


def test_sums_of_the_largest_codes_do_not_overflow():
    X = np.full((600_000, 2), 126, np.uint8)
    X[:1000, 0] = X[500:1500, 1] = 0
    assert_close(ik.correlation_matrix(X), np.corrcoef(X, rowvar=False), 1e-12)
