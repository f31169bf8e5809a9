import numpy as np
from sklearn.linear_model import Ridge

import itemkey as ik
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
