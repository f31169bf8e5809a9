import pickle
from functools import partial

import numpy as np
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge

import itemkey as ik
from tests import plain
from tests.plain_selection import fit_pool
from tests.samples import assert_close, choices, ratings

STAGED = ik.ItemSelector(6, "staged")
BUILD = partial(plain.select_items, n_items=6, n_stages=3)


def splits(n):
    """The thirds and folds of three repeats with seed 0, seen from who builds each key."""
    built = []

    class Spy(DummyRegressor):
        def fit(self, X, y):
            built.append(np.isin(np.arange(n), X))
            return super().fit(X, y)

    ik.estimate_validity(Spy(), np.arange(n)[:, None], np.arange(n), n_repeats=3, random_state=0)
    return np.reshape(built[:9], (3, 3, n)).argmax(axis=1), np.argmin(built[9:19], axis=0)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("method", ["posterior", "blend"])
def test_the_estimate_and_interval_follow_their_formulas(method, seed):
    (X, y), n = ratings(60, 20 + 15 * seed, seed), 60
    y = y + seed * np.random.default_rng(seed).normal(size=n)
    thirds, folds = splits(n)
    formula = plain.darlington(BUILD, X, y, thirds)
    held = [plain.standardise(BUILD(X[folds != k], y[folds != k])(X)) for k in range(10)]
    h, z = plain.standardise(np.choose(folds, held)), plain.standardise(y)
    crossed = plain.pearson(h, z)
    result = ik.estimate_validity(STAGED, X, y, method, n_repeats=3, random_state=0)
    free, width = (formula + crossed) / 2, 1.15
    if method == "posterior":
        appraise = fit_pool(X, y, False, (), (), 1000)[0].validity
        keys = [[BUILD(X[part == k], y[part == k]) for k in range(3)] for part in thirds]
        summed = np.mean(
            [appraise(sum(key.signs / key(X).std() for key in three)) for three in keys]
        )
        final = appraise(BUILD(X, y).signs)
        moved, gate = (
            formula + final - summed,
            np.clip(result.correlations.iloc[3:].mean() / 0.05, 0, 1),
        )
        softness = 0.5 * (1 - formula**2) / np.sqrt(n)
        free, width = moved + gate * (final - moved + np.hypot(final - moved, softness)) / 2, 1
    reach = 1.5 * (1 - crossed**2) / np.sqrt(n)
    estimate = np.clip(free, crossed - reach, crossed + reach)
    pulls = (h * z - crossed * (h**2 + z**2) / 2) / (1 - crossed**2)
    variance, centre = width**2 * max(np.mean(pulls**2), 1) / (n - 3), np.arctanh(estimate)
    half = 1.959963984540054 * np.sqrt(variance + (centre - np.arctanh(crossed)) ** 2)
    assert_close(result.estimate, estimate)
    assert_close(result.confidence_interval(), np.tanh([centre - half, max(centre, 0) + half]))


def test_auto_names_the_best_method_that_applies():
    X, y = ratings()
    named = lambda builder, **more: ik.estimate_validity(builder, X, y, n_repeats=1, **more).method  # noqa: E731
    assert named(STAGED) == "posterior"
    assert (
        named(Ridge())
        == named(ik.OptionWeighter())
        == named(STAGED, groups=np.arange(90) // 2)
        == "blend"
    )
    assert named(STAGED, parts=np.arange(90) % 3) == "darlington"
    with pytest.raises(ValueError, match="needs an ItemSelector"):
        named(Ridge(), method="posterior")


@pytest.mark.parametrize("noise", [False, True])
def test_intervals_cover_the_final_keys_true_validity(noise):
    population, rng, held, errors = (
        ik.synthetic.interests(20_000, 60),
        np.random.default_rng(0),
        [],
        [],
    )
    X, y = population.X, rng.permutation(population.y) if noise else population.y
    for _ in range(300):
        rows = rng.choice(len(y), 120, replace=False)
        result = ik.estimate_validity(STAGED, X[rows], y[rows], n_repeats=20, random_state=rng)
        true, (low, high) = STAGED.fit(X[rows], y[rows]).score(X, y), result.confidence_interval()
        held.append(low <= true <= high)
        errors.append(result.estimate - true)
    assert 0.92 <= np.mean(held) <= 0.99
    assert abs(np.mean(errors)) < 0.03


@pytest.mark.parametrize("method", ["darlington", "holdout", "loo", "tukey"])
def test_every_method_has_the_keys_interval(method):
    auto, other = (
        ik.estimate_validity(STAGED, *ratings(), m, random_state=0) for m in ("auto", method)
    )
    low, high = auto.confidence_interval(0.9)
    assert other.confidence_interval(0.9) == (min(low, other.estimate), max(high, other.estimate))
    assert pickle.loads(pickle.dumps(other)).confidence_interval(0.9) == other.confidence_interval(
        0.9
    )


def test_reliability_intervals_cover():
    X, answers, _ = choices(40_000, 12)
    weighter, held = ik.OptionWeighter(answers=answers, blank=0, options=[1, 2, 3, 4]), []
    for seed, sample in enumerate(np.split(X, 200)):
        low, high = ik.estimate_reliability(
            weighter, sample, random_state=seed
        ).confidence_interval()
        held.append(low <= ik.reliability(weighter.fit(sample).key_, X).split_half <= high)
    assert 0.9 <= np.mean(held) <= 0.99
