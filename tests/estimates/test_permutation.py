import numpy as np
import pytest
from sklearn.linear_model import Ridge

import itemkey as ik
from tests import plain
from tests.samples import assert_close, ratings

SELECTOR = ik.ItemSelector(5, "staged")


def test_a_real_relation_is_found_on_any_number_of_threads():
    one, two = (
        ik.permutation_test(SELECTOR, *ratings(200), random_state=0, n_jobs=n) for n in (1, 2)
    )
    assert one.p_value == 1 / 1000
    assert np.array_equal(one.null_distribution, two.null_distribution)


def test_noise_gives_uniform_p_values_even_for_the_apparent_validity():
    X, rng = ratings(40, 60)[0], np.random.default_rng(0)
    tests = [
        ik.permutation_test(
            SELECTOR, X, rng.normal(size=40), "apparent", n_permutations=19, random_state=rng
        )
        for _ in range(600)
    ]
    assert min(test.statistic for test in tests) > 0.3
    p_values = np.array([test.p_value for test in tests])
    assert_close([np.mean(p_values <= level) for level in (0.1, 0.5)], [0.1, 0.5], 0.05)


def test_a_regressor_is_refitted_to_each_shuffled_criterion():
    test = ik.permutation_test(Ridge(), *ratings(40), "apparent", n_permutations=9, random_state=0)
    assert test.null_distribution.min() > 0.4


@pytest.mark.parametrize("kind", ["ratings", "blanks", "offset"])
@pytest.mark.parametrize("n_stages", [1, 3])
def test_shuffles_that_share_their_splits_match_building_afresh(kind, n_stages):
    X, y = ratings(60, 12)
    rng, X = np.random.default_rng(0), X.astype(float)
    if kind == "blanks":
        X[rng.random(X.shape) < 0.1] = np.nan
    elif kind == "offset":
        X += 1e6 + rng.normal(size=X.shape)

    def build(X, y):
        return plain.select_items(X, y, 4, n_stages)

    selector = ik.ItemSelector(4, "staged", n_stages=n_stages, standardize=False)
    found, expected = (
        ik.permutation_test(builder, X, y, n_permutations=20, random_state=0).null_distribution
        for builder in (selector, build)
    )
    assert_close(found, expected)
