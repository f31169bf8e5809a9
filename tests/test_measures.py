"""A few measures among many ratings are kept apart from them. Nothing else may show it."""

import numpy as np
import pytest

import itemkey as ik
from tests.samples import assert_close, ratings

MEASURES = [0, 17, 39]


def mixed(n_people, blanks):
    """Ratings beside a valid measure, a tiny one and one far from 0; and the same moved off the
    codes, which makes them all floats."""
    X, y = ratings(n_people, 40)
    rng, X = np.random.default_rng(0), X.astype(float)
    X[:, MEASURES] += rng.normal(size=(n_people, 3)) + y[:, None] / 2
    X[:, 17] *= 1e-9
    X[:, 39] += 1e6
    X[rng.random(X.shape) < blanks] = np.nan
    return X, X + 0.5 * ~np.isin(range(40), MEASURES), y


@pytest.mark.parametrize("blanks", [0, 0.03, 0.3])
@pytest.mark.parametrize("n_people", [50, 300])
@pytest.mark.parametrize(
    "builder",
    [
        ik.ItemSelector(6, standardize=True),
        ik.ItemSelector(6, "staged", standardize=True),
        ik.ItemSelector(6, "staged", n_stages=1, standardize=True),
        ik.ItemSelector(6, "staged", standardize=False),
    ],
    ids=str,
)
def test_keys_and_estimates_are_those_of_floats(builder, n_people, blanks):
    *both, y = mixed(n_people, blanks)

    def figures(X):
        fitted = builder.fit(X, y)
        found = [ik.estimate_validity(builder, X, y, m, random_state=0) for m in ("loo", "kfold")]
        test = ik.permutation_test(builder, X, y, n_permutations=3, random_state=0)
        estimates = [each.estimate for each in found]
        return [*fitted.key_.items, *fitted.predict(X), *estimates, *test.null_distribution]

    assert_close(*map(figures, both), 1e-6)


@pytest.mark.parametrize("blanks", [0, 0.03, 0.7])
def test_correlations_are_those_of_floats(blanks):
    assert_close(*map(ik.correlation_matrix, mixed(300, blanks)[:2]))


def test_the_checks_see_a_measure():
    X, _, y = mixed(300, 0.03)
    X[:, 5] = -2 * X[:, 0]
    X[:, 6] = y
    X[299, 7] = 999
    found = {(finding.kind, finding.item) for finding in ik.Dataset(X, y).findings}
    assert found >= {("not_an_item", 5), ("not_an_item", 6), ("stray_code", 7)}
    X[100, 17] = np.inf
    with pytest.raises(ik.InputError, match="row 100 to item 17"):
        ik.Dataset(X, y)
