from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import itemkey as ik
from tests import plain, plain_reliability
from tests.samples import ParallelExams, ParallelRatings, assert_close, choices, ratings

X, ANSWERS, _ = choices(700, 10)
BISERIAL = ik.OptionWeighter("biserial", answers=ANSWERS, blank=0)
KEY = ik.OptionWeighter("biserial", answers=ANSWERS, blank=0).fit(X).key_
SCORES = KEY.item_scores(X).to_numpy()


def stepped_up(first):
    r = plain.pearson(SCORES[:, first].sum(axis=1), np.delete(SCORES, first, axis=1).sum(axis=1))
    return 2 * r / (1 + r)


def test_a_fixed_key_matches_the_definitions():
    fit = ik.reliability(KEY, X)
    assert_close([fit.split_half, fit.alpha], [plain.split_half(SCORES), plain.alpha(SCORES)])
    assert_close(fit.sem, SCORES.sum(axis=1).std(ddof=1) * np.sqrt(1 - fit.alpha))


def test_halves_can_be_odd_and_even_or_balanced_by_content():
    assert_close(ik.reliability(KEY, X, split="odd-even").split_half, stepped_up([0, 2, 4, 6, 8]))
    # The plain pattern would put all of area "a" in one half.
    assert_close(
        ik.reliability(KEY, X, content=list("abbaabbacc")).split_half, stepped_up([0, 7, 1, 6, 8])
    )


def test_effective_length_matches_the_definition():
    assert_close(ik.effective_length(0.81, baseline=0.74), plain.effective_length(0.81, 0.74))
    with pytest.raises(ValueError, match="a baseline between 0 and 1"):
        ik.effective_length(0.8, baseline=0)


def test_the_estimate_pools_held_out_folds():
    folds, first = np.arange(700) % 4, np.isin(np.arange(10) % 4, (0, 3))

    def pooled(weigh):
        scores = [plain.item_scores(weigh(X[folds != k]), X[folds == k]) for k in range(4)]
        return plain.split_half(np.vstack([fold - fold.mean(axis=0) for fold in scores]))

    result = ik.estimate_reliability(BISERIAL, X, parts=folds)
    estimate = pooled(lambda X: plain.option_weights(X, ANSWERS, 4, "biserial"))
    baseline = pooled(lambda X: plain.number_right(ANSWERS, 4))
    assert_close([result.estimate, result.baseline], [estimate, baseline])
    assert_close(result.apparent, stepped_up(np.flatnonzero(first)))
    assert_close(result.effective_length, plain.effective_length(estimate, baseline))


@pytest.mark.parametrize("builder", [ik.ItemSelector(4), ik.OptionWeighter(), lambda X, y: np.copy])
def test_a_reliability_needs_a_split(builder):
    with pytest.raises(ValueError, match="split must be one of"):
        ik.estimate_reliability(builder, *ratings(), split=None)


def test_equal_scores_have_no_reliability():
    with pytest.raises(ValueError, match="everyone has the same score"):
        ik.reliability(KEY, X[[0] * 5])


def test_blank_rating_sheets_are_left_out():
    X, y = ratings()
    key = ik.ItemSelector(6, "staged").fit(X, y).key_
    found = ik.reliability(key, np.vstack([X, X * np.nan]))
    assert found == replace(ik.reliability(key, X), n_left_out=len(X))


def test_a_criterion_that_the_weights_ignore_costs_no_people():
    y = np.where(np.arange(700) < 30, np.arange(700), np.nan)
    assert ik.estimate_reliability(BISERIAL, X, y, groups=np.arange(700) % 5).n_people == 700


@pytest.mark.parametrize("n_people", [90, 2600])
@pytest.mark.parametrize("areas", [None, "aaabbbbccc"])
def test_the_default_estimate_matches_its_definition(n_people, areas):
    """The shares come from the fold, and enough of those before it to make 2,000 people."""
    (X,), folds = ParallelRatings(10).sit(n_people), np.arange(n_people) % 2
    X[:, 4] = 6 - X[:, 4]
    selector = ik.ItemSelector(10 if areas else 5, against="rest")
    error = total = 0
    for fold in range(2):
        key, is_held = selector.fit(X[folds != fold]).key_, np.arange(n_people) >= n_people // 2
        scores = key.item_scores(np.vstack([X[folds != fold], X[folds == fold]])).to_numpy()
        total += scores[is_held].sum(axis=1).var()
        for stratum in np.split(scores, [3, 7] if areas else [], axis=1):
            concentration = plain_reliability.concentration(stratum[-2000:])
            error += plain_reliability.error_variance(stratum[is_held], concentration)
    found = ik.estimate_reliability(selector, X, parts=folds, content=areas and list(areas))
    assert_close(found.estimate, 1 - error / total)


@pytest.mark.parametrize(
    ("model", "builder"),
    [
        (ParallelRatings(12), ik.ItemSelector(3, against="rest")),
        (ParallelRatings(6), ik.OptionWeighter()),
        (ParallelExams([4, 4, 4] + [1] * 8), ik.OptionWeighter(answers=[1] * 20)),
    ],
)
def test_it_is_near_a_parallel_tests_figure_and_covers_it(model, builder):
    sittings, errors, covered = model.sit(10_000, 2), [], []
    for seed in range(100):
        (X,) = model.sit(250)
        found = ik.estimate_reliability(builder, X, random_state=seed)
        truth = plain.pearson(*map(builder.fit(X).key_.score, sittings))
        low, high = found.confidence_interval()
        errors.append(found.estimate - truth)
        covered.append(low <= truth <= high)
    assert abs(np.mean(errors)) < 0.02
    assert np.mean(covered) >= 0.93


@pytest.mark.parametrize("has_forms", [False, True])
def test_the_columns_order_does_not_matter(has_forms):
    gappy, order = X.copy(), np.random.default_rng(0).permutation(10)
    if has_forms:
        gappy[::2, :2] = gappy[1::2, 8:] = 9
    found = [
        ik.estimate_reliability(
            ik.OptionWeighter(answers=ANSWERS[items], blank=0, not_shown=9 if has_forms else None),
            gappy[:, items],
            random_state=0,
        )
        for items in (np.arange(10), order)
    ]
    assert found[0].is_split_half == has_forms
    assert_close(*([one.estimate, one.baseline] for one in found), 1e-6)


def test_your_own_parts_give_the_same_interval_as_drawn_ones():
    """Two families, each a fold, are the same split however it is asked for."""
    X = ParallelRatings(6).sit(400)[0]
    selector, folds = ik.ItemSelector(6, against="rest"), np.arange(400) % 2
    given = ik.estimate_reliability(selector, X, parts=folds, groups=folds)
    drawn = ik.estimate_reliability(selector, X, groups=folds, random_state=0)
    assert_close(given.confidence_interval(), drawn.confidence_interval())


def test_omega_matches_its_definition():
    assert_close(ik.reliability(KEY, X).omega, plain_reliability.omega(SCORES), 1e-7)
    (ratings,) = ParallelRatings(6).sit(2500)
    miskeyed = ik.Key.from_signs(dict(enumerate([1, 1, 1, 1, -1, 1])), scale=(1, 5))
    found = ik.reliability(miskeyed, pd.DataFrame(ratings))
    assert_close(found.omega, plain_reliability.omega(ratings * [1, 1, 1, 1, -1, 1]), 1e-7)
    assert np.isnan(
        ik.reliability(ik.Key.from_signs([0, 1], scale=(1, 5)), pd.DataFrame(ratings)).omega
    )
