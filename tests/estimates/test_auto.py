import pickle
from functools import partial

import numpy as np
import pytest
from scipy.stats import t as student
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
    overlap = max(result.correlations.iloc[3:].mean(), 0)
    gap = lambda r: (r - crossed) / (1 - min(r**2, crossed**2))  # noqa: E731
    steady, weight = formula, n * gap(formula) ** 2 / (1 + n * gap(formula) ** 2)
    if method == "posterior":
        appraise = fit_pool(X, y)[0].validity
        keys = [[BUILD(X[part == k], y[part == k]) for k in range(3)] for part in thirds]
        summed = [appraise(sum(key.signs / key(X).std() for key in three)) for three in keys]
        steady += appraise(BUILD(X, y).signs) - np.mean(summed)
        weight = overlap**2
    estimate = steady + weight * (crossed - steady)
    left_out = np.arctanh((h @ z - h * z) / np.sqrt((n - h**2) * (n - z**2)))
    squares = (left_out - left_out.mean()) ** 2
    variance = max(squares.sum() * (n - 1) / n, 1 / (n - 3))
    variance = 1.2 * variance + max(gap(estimate) ** 2 - 1 / n, 0)
    df = min(2 * n * squares.mean() ** 2 / squares.var(), n - 1)
    centre, half = np.arctanh(estimate), student.ppf(0.975, df) * np.sqrt(variance)
    assert_close(result.estimate, estimate)
    assert_close(result.scores, h)
    # Student's quantile is approximated.
    limits = np.tanh([centre - half, max(centre, 0) + half])
    assert_close(result.confidence_interval(), limits, 1e-3)


def test_splits_are_added_until_their_monte_carlo_error_is_slight():
    X, y = ratings(100, 40)
    results = [ik.estimate_validity(STAGED, X, y, random_state=seed) for seed in range(60)]
    assert 6 < np.mean([result.n_repeats for result in results]) < 100
    error = (1 - results[0].estimate ** 2) / np.sqrt(100)
    assert np.std([result.estimate for result in results]) < 0.2 * error
    again = ik.estimate_validity(STAGED, X, y, n_repeats=results[0].n_repeats, random_state=0)
    assert again == results[0]


def test_held_out_scores_skip_people_without_a_criterion():
    X, y = ratings()
    y[::7] = np.nan
    auto, other = (ik.estimate_validity(STAGED, X, y, m, random_state=0) for m in ("auto", "loo"))
    assert (np.isnan(auto.scores) == np.isnan(y)).all()
    assert_close(other.scores, auto.scores)


def test_a_worthless_key_seldom_looks_valid():
    X, y = ik.synthetic.interests(30_000, 60).X, np.random.default_rng(0).normal(size=30_000)
    plan = {"sample_sizes": [84], "n_replications": 1000, "random_state": 0}
    records = ik.simulate_validity(ik.ItemSelector(20), X, y, intervals=True, **plan).records
    assert (records["low"] > 0).mean() < 0.035
    assert abs(records["estimate"].mean()) < 0.01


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
    widths = []
    for _ in range(300):
        rows = rng.choice(len(y), 120, replace=False)
        result = ik.estimate_validity(STAGED, X[rows], y[rows], n_repeats=20, random_state=rng)
        true, (low, high) = STAGED.fit(X[rows], y[rows]).score(X, y), result.confidence_interval()
        held.append(low <= true <= high)
        errors.append(result.estimate - true)
        widths.append(high - low)
    # No upper limit is below 0, so on noise an interval can miss on one side only.
    least, most = (0.97, 1) if noise else (0.92, 0.99)
    assert least <= np.mean(held) <= most
    assert np.mean(widths) < 1.5 * (2 * 1.96 / 120**0.5)
    assert abs(np.mean(errors)) < 0.03


def test_the_default_key_s_estimate_is_unbiased_and_its_interval_covers():
    plan = {"sample_sizes": [120], "n_replications": 1000, "random_state": 0}
    people = ik.synthetic.interests(20_000, 60)
    study = ik.simulate_validity(ik.ItemSelector(10), people, intervals=True, **plan)
    found = study.summary().iloc[0]
    assert abs(found["bias"]) < 0.012
    assert 0.94 <= found["coverage"] <= 0.975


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


@pytest.mark.parametrize("kind", ["easy exam", "symptoms"])
def test_reliability_intervals_cover_on_skewed_scores(kind):
    rng = np.random.default_rng(0)
    latent = 0.7 * rng.normal(size=(20_000, 1)) + 0.7 * rng.normal(size=(20_000, 16))
    X = np.where(latent > 1.5, rng.integers(2, 5, latent.shape), 1)
    weighter = ik.OptionWeighter(answers=[1] * 16)
    if kind == "symptoms":
        X, weighter = np.digitize(latent, [1.2, 1.8, 2.3]), ik.OptionWeighter()
    plan = {"sample_sizes": [200], "n_replications": 500, "random_state": 0}
    study = ik.simulate_reliability(weighter, X, intervals=True, **plan)
    assert 0.92 <= study.summary()["coverage"].item() <= 0.98


def test_reliability_intervals_cover():
    X, answers, _ = choices(40_000, 12)
    weighter, held = ik.OptionWeighter(answers=answers, blank=0, options=[1, 2, 3, 4]), []
    for seed, sample in enumerate(np.split(X, 200)):
        low, high = ik.estimate_reliability(
            weighter, sample, random_state=seed
        ).confidence_interval()
        held.append(low <= ik.reliability(weighter.fit(sample).key_, X).split_half <= high)
    assert 0.9 <= np.mean(held) <= 0.99
