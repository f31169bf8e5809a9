from functools import partial
from itertools import product

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import itemkey as ik
from tests import plain
from tests.builders.test_weighter import table
from tests.plain_selection import select_shrunk, staged_length
from tests.plain_weights import shrunk_weights
from tests.samples import (
    assert_close,
    awkward_choices,
    awkward_ratings,
    choices,
    n_varying,
    ratings,
)


def weights_of(selector):
    weights = np.zeros(selector.n_features_in_)
    weights[selector.key_.items] = [rule.weight for rule in selector.key_.rules.values()]
    return weights


@given(
    awkward_ratings(),
    st.one_of(st.just("auto"), st.integers(1, 25)),
    st.sampled_from(["unit", "optimal", "whole"]),
    st.booleans(),
    st.booleans(),
)
def test_selection_matches_the_definition(sample, n_items, weights, standardize, forced):
    X, y = sample
    forcing = {"include": [0], "exclude": [3]} if forced else {}
    assume(n_varying(X) > (1 if n_items == "auto" else n_items) and n_varying(X[:, :1]))
    fitted = ik.ItemSelector(n_items, weights=weights, standardize=standardize, **forcing).fit(X, y)
    assert_close(
        weights_of(fitted), select_shrunk(X, y, n_items, weights, standardize, **forcing).signs
    )
    assert n_items in ("auto", len(fitted.key_.items))


@pytest.mark.parametrize(("n_people", "n_items"), [(40, 2500), (1010, 1100), (4100, 260)])
def test_a_large_pool_matches_the_definition(n_people, n_items):
    X, y = ratings(n_people, n_items)
    X = np.where(np.random.default_rng(0).random(X.shape) < 0.03, np.nan, X)
    fitted = ik.ItemSelector(12, weights="optimal").fit(X, y)
    assert_close(weights_of(fitted), select_shrunk(X, y, 12, "optimal").signs)


@given(awkward_ratings(), st.integers(1, 3), st.booleans())
def test_the_automatic_length_of_staged_keys_matches_the_definition(sample, n_stages, standardize):
    X, y = sample
    fitted = ik.ItemSelector("auto", "staged", n_stages=n_stages, standardize=standardize).fit(X, y)
    length = staged_length(X.astype(float), y, n_stages, standardize)
    assert_close(weights_of(fitted), plain.select_items(X, y, length, n_stages, standardize).signs)


@pytest.mark.parametrize("n_items", [8, 45])
@pytest.mark.parametrize("blanks", [0, 0.1])
@pytest.mark.parametrize(("length", "weights"), [(5, "unit"), ("auto", "optimal")])
def test_estimates_match_refitting(n_items, blanks, length, weights):
    X, y = ratings(30, n_items)
    X, parts = (
        np.where(np.random.default_rng(0).random(X.shape) < blanks, np.nan, X),
        np.arange(30)[None] % 3,
    )
    estimate = partial(ik.estimate_validity, ik.ItemSelector(length, weights=weights), X, y)
    build = partial(select_shrunk, n_items=length, weights=weights)
    assert_close(estimate("loo").estimate, plain.leave_one_out(build, X, y)[0])
    assert_close(estimate("darlington", parts=parts).estimate, plain.darlington(build, X, y, parts))


@pytest.mark.parametrize("blanks", [0, 0.1])
def test_folds_that_are_subtracted_from_the_whole_match_refitting(blanks):
    X, y = ratings(90, 12)
    X = np.where(np.random.default_rng(0).random(X.shape) < blanks, np.nan, X)
    ours, literal = (
        ik.estimate_validity(builder, X, y, "kfold", n_repeats=2, random_state=0).estimate
        for builder in (
            ik.ItemSelector(5, weights="optimal"),
            lambda X, y: select_shrunk(X, y, n_items=5, weights="optimal"),
        )
    )
    assert_close(ours, literal)


def test_a_wide_pool_of_numbers_with_blanks_matches_the_definition():
    # So many people are scored in several runs, and then summed all at once.
    (X, y), rng = ratings(150, 400), np.random.default_rng(0)
    X = np.where(rng.random(X.shape) < 0.1, np.nan, X + rng.normal(size=X.shape))
    fitted = ik.ItemSelector(20, weights="optimal", standardize=False).fit(X, y)
    assert_close(weights_of(fitted), select_shrunk(X, y, n_items=20, weights="optimal").signs)


@pytest.mark.parametrize("shape", [(200, 600), (3000, 60), (1100, 1030)])
@pytest.mark.parametrize("method", ["shrunk", "staged"])
def test_ratings_and_the_same_as_numbers_give_one_estimate(shape, method):
    X, y = ratings(*shape)
    X = np.where(np.random.default_rng(0).random(shape) < 0.1, np.nan, X)
    codes, numbers = (
        ik.estimate_validity(ik.ItemSelector(12, method), values, y, n_repeats=1, random_state=0)
        for values in (X, 1.37 * X)
    )
    assert_close(codes.estimate, numbers.estimate)


def held_out_validity(selector, X, y, size):
    plan = {"methods": ["apparent"], "n_replications": 100, "random_state": 0}
    study = ik.simulate_validity(selector, X, y, sample_sizes=[size], **plan)
    return study.summary()["true_validity"].item()


def test_whole_weights_lie_between_unit_and_optimal_ones_where_items_differ():
    X, _ = ratings(4000, 40)
    y = X[:, :10] @ np.arange(1, 11) + np.random.default_rng(1).normal(0, 15, 4000)
    selectors = [ik.ItemSelector(10, weights=weights) for weights in ("unit", "whole", "optimal")]
    unit, whole, optimal = (held_out_validity(selector, X, y, 500) for selector in selectors)
    assert unit + (optimal - unit) / 2 < whole < optimal
    assert set(np.abs(weights_of(selectors[1].fit(X, y)))) == {0, 1, 2, 3}


def test_an_automatic_length_drops_items_whose_whole_weights_would_drown_the_rest():
    X, _ = ratings(150, 12)
    selector = ik.ItemSelector(weights="whole").fit(X, X[:, 0] - X[:, 1])
    assert weights_of(selector).tolist() == [1, -1] + [0] * 10


def test_two_items_that_carry_the_criterion_are_found():
    X, _ = ratings(4000, 100)
    y = X[:, 3] - X[:, 50] + np.random.default_rng(1).normal(0, 2.5, 4000)
    selectors = ik.ItemSelector(2), ik.ItemSelector(2, "staged", n_stages=1)
    shrunk, most_valid = (held_out_validity(selector, X, y, 168) for selector in selectors)
    assert shrunk > most_valid + 0.02


def test_an_automatic_length_recovers_a_scale_s_own_total():
    X, _ = ratings(300, 40)
    signs = np.sign(np.corrcoef(X.T)[0]) * (np.arange(40) < 14)
    assert_close(weights_of(ik.ItemSelector().fit(X, X @ signs)), signs)


def test_shrunk_keys_beat_the_most_valid_items():
    builders = {
        "most valid": ik.ItemSelector(20, "staged", n_stages=1),
        "shrunk": ik.ItemSelector(20),
    }
    study = ik.simulate_validity(
        builders,
        ik.synthetic.interests(),
        methods=["apparent"],
        sample_sizes=[300],
        n_replications=50,
        random_state=0,
    )
    most_valid, shrunk = study.summary()["true_validity"]
    assert shrunk > most_valid + 0.01


@given(
    awkward_choices(),
    st.integers(1, 3),
    st.sampled_from(["wrong", "own"]),
    st.booleans(),
    st.sampled_from([None, False]),
)
def test_option_weights_match_the_definition(sample, n_iter, omit, keyed, monotone):
    X, answers, n_options, y = sample
    assume(X.any())
    answers = answers if keyed else None
    weighter = ik.OptionWeighter(
        answers=answers,
        blank=0,
        options=range(1, n_options + 1),
        omit=omit,
        monotone=monotone,
        n_iter=n_iter,
        check=False,
    )
    expected = shrunk_weights(X.astype(int), answers, n_options, n_iter, omit, monotone is None)
    # Beside a criterion, ratings take their direction from one item, which the twin does not do.
    assert_close(table(weighter.fit(X, y + 0.5 if keyed else None)), expected)


def test_a_criterion_reverses_no_item_of_a_scale_that_has_no_clear_direction():
    patterns = np.array(list(product([1, 2], repeat=3)))
    X = patterns.repeat([4, 6, 5, 5, 5, 5, 6, 4], axis=0)
    weighter = ik.OptionWeighter(check=False)
    alone = table(weighter.fit(X))
    assert_close(table(weighter.fit(X, np.arange(40.0))), alone)
    assert not weighter.reversed_


def test_shrunk_weights_beat_biserial_ones_in_small_samples():
    X, answers, _ = choices(3000, 20)
    builders = {m: ik.OptionWeighter(m, answers=answers, blank=0) for m in ("biserial", "shrunk")}
    study = ik.simulate_reliability(
        builders, X, sample_sizes=[60], n_replications=300, random_state=0
    )
    biserial, shrunk = study.summary()["cross_validation"]
    assert shrunk > biserial
