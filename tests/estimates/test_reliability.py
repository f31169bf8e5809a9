from dataclasses import replace

import numpy as np
import pytest

import itemkey as ik
from tests import plain
from tests.samples import assert_close, choices, ratings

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
