from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import ExtraTreeRegressor

import itemkey as ik
from itemkey.estimates.plans import UNSPLIT
from tests import plain
from tests.samples import (
    assert_close,
    awkward_choices,
    awkward_ratings,
    choices,
    n_varying,
    ratings,
)

METHODS = ["auto", "darlington", "mosier", "holdout", "kfold", "loo", "tukey", "apparent"]
STAGED = ik.ItemSelector(6, method="staged")


def check_every_estimate(builder, build, X, y, plain_X):
    """Each estimate against its definition, which refits literally."""
    rng = np.random.default_rng(0)
    ours = lambda method, **more: ik.estimate_validity(builder, X, y, method, **more).estimate  # noqa: E731
    parts = {k: np.array([rng.permutation(len(y)) % k for _ in range(2)]) for k in (2, 3, 4)}
    assert_close(ours("darlington", parts=parts[3]), plain.darlington(build, plain_X, y, parts[3]))
    assert_close(ours("mosier", parts=parts[2]), plain.kfold(build, plain_X, y, parts[2]))
    assert_close(ours("kfold", parts=parts[4]), plain.kfold(build, plain_X, y, parts[4]))
    held = parts[2][0] == 1
    if np.ptp(y[held]):
        key = build(plain_X[~held], y[~held])
        assert_close(ours("holdout", parts=parts[2][0]), plain.pearson(key(plain_X[held]), y[held]))
    loo, tukey = plain.leave_one_out(build, plain_X, y)
    assert_close([ours("loo"), ours("tukey") ** 2], [loo, tukey**2])
    assert_close(ours("apparent"), plain.pearson(build(plain_X, y)(plain_X), y))


@given(awkward_ratings(most_people=40), st.integers(1, 20), st.integers(1, 3), st.booleans())
def test_estimates_for_selection_match_the_definitions(sample, n_items, n_stages, standardize):
    X, y = sample
    assume(n_items <= n_varying(X))
    settings = {"n_items": n_items, "n_stages": n_stages, "standardize": standardize}
    builder = ik.ItemSelector(method="staged", **settings)
    check_every_estimate(builder, partial(plain.select_items, **settings), X, y, X.astype(float))


@given(
    awkward_choices(most_people=24),
    st.sampled_from(["guttman", "biserial", "brogden", "proportion"]),
    st.sampled_from(["rest", "criterion"]),
    st.sampled_from(["wrong", "own"]),
)
def test_estimates_for_weights_match_the_definitions(sample, method, against, omit):
    X, answers, n_options, y = sample
    assume(X.any())

    def build(X, y):
        criterion = y if against == "criterion" else None
        weights = plain.option_weights(
            X, answers, n_options, method, omit=omit, criterion=criterion
        )
        return lambda X: plain.item_scores(weights, X).sum(axis=1) + X.shape[1]

    options = range(1, n_options + 1)
    builder = ik.OptionWeighter(
        method, answers=answers, options=options, blank=0, against=against, omit=omit
    )
    check_every_estimate(builder, build, X, y, X.astype(int))


def test_estimates_for_a_pipeline_match_the_definitions():
    X, y = ratings(30, 8)
    pipeline = lambda: make_pipeline(StandardScaler(), Ridge())  # noqa: E731
    check_every_estimate(
        pipeline(), lambda X, y: pipeline().fit(X, y).predict, pd.DataFrame(X), y, X
    )


@pytest.mark.parametrize("blanks", [0, 0.1])
def test_leave_one_out_in_a_wide_pool_matches_refitting(blanks):
    X, y = ratings(25, 1500)
    X = np.where(np.random.default_rng(0).random(X.shape) < blanks, np.nan, X)
    expected = plain.leave_one_out(partial(plain.select_items, n_items=6, n_stages=3), X, y)
    assert_close(ik.estimate_validity(STAGED, X, y, "loo").estimate, expected[0])


@pytest.mark.parametrize(
    "method", ["number_right", "shrunk", "vertical_percent", "horizontal_percent", "point_biserial"]
)
@pytest.mark.parametrize("binary", [False, True])
def test_downdated_weights_match_refitting(method, binary):
    X, answers, y = choices(40)
    y = (y > 0) * 1.0 if binary else y
    against = "rest" if method == "number_right" else "criterion"
    builder = ik.OptionWeighter(method, answers=answers, blank=0, against=against)
    # Groups of one are refitted literally.
    found = [
        ik.estimate_validity(builder, X, y, "loo", groups=g).estimate for g in (None, range(40))
    ]
    assert_close(*found)


def test_the_six_correlations_give_formula_1():
    result = ik.estimate_validity(STAGED, *ratings(), "darlington", random_state=0)
    r = result.correlations
    assert result.n_repeats == 100
    assert_close(result.estimate, r.iloc[:3].sum() / np.sqrt(3 + 2 * r.iloc[3:].sum()))


def test_a_printed_estimate_says_what_its_columns_are():
    X, y = ratings()
    for criteria in y, np.column_stack([y, -y]):
        result = ik.estimate_validity(ik.ItemSelector(6), X, criteria, random_state=0)
        for shown in repr(result), result._repr_html_():
            assert "estimate: among new people" in shown
            assert "r_y1 is key 1 with the criterion" in shown
    assert "r_y1" not in repr(ik.estimate_validity(STAGED, X, y, "kfold"))
    assert "new people" not in repr(ik.estimate_validity(STAGED, X, y, "apparent"))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", ["staged", "shrunk", "weights"])
def test_one_seed_gives_the_same_bits_on_any_number_of_threads(method, kind):
    X, y = ratings(400, 24 if kind != "staged" else 700)
    builder = ik.OptionWeighter("guttman") if kind == "weights" else ik.ItemSelector(6, kind)
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    settings = {"n_repeats": None if method in UNSPLIT else 9, "random_state": 3}
    found = {
        ik.estimate_validity(builder, X, y, method, n_jobs=n, **settings).estimate
        for n in (1, 2, 5)
    }
    assert len(found) == 1
    assert np.array_equal(np.random.get_state()[1], state)  # noqa: NPY002


def test_an_unseeded_result_records_its_seed():
    first, second = (ik.estimate_validity(STAGED, *ratings()) for _ in range(2))
    assert first.estimate != second.estimate
    assert (
        ik.estimate_validity(STAGED, *ratings(), random_state=first.seed).estimate == first.estimate
    )


@pytest.mark.parametrize("method", METHODS[:-1])
def test_groups_keep_a_persons_copies_from_leaking(method):
    X, _ = ratings(120, 200)
    X, y = X.repeat(4, axis=0), np.random.default_rng(1).normal(size=120).repeat(4)
    builder = ik.ItemSelector(40, "staged")
    estimate = partial(
        ik.estimate_validity,
        builder,
        X,
        y,
        method,
        n_repeats=None if method in UNSPLIT else 10,
        random_state=0,
    )
    found = [estimate(groups=np.arange(480) // size).estimate for size in (4, 1)]
    assert found[0] < 0.3 < found[1]


def test_people_without_a_criterion_are_left_out_and_counted():
    X, y = ratings()
    parts, some = np.arange(90) % 3, np.where(np.arange(90) < 9, np.nan, y)
    result = ik.estimate_validity(STAGED, X, some, "darlington", parts=parts)
    assert (result.n_people, result.n_left_out) == (81, 9)
    assert_close(
        result.estimate,
        ik.estimate_validity(STAGED, X[9:], y[9:], "darlington", parts=parts[9:]).estimate,
    )


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("jackknife", {}, "method must be one of"),
        ("darlington", {"n_folds": 5}, "n_folds has no meaning"),
        ("darlington", {"n_repeats": 0}, "n_repeats must be"),
        ("darlington", {"parts": np.arange(90) % 2}, "part 2 in row 0 of parts has 0 people"),
        ("darlington", {"parts": np.arange(90) % 4}, "parts numbered 0 to 2"),
        ("darlington", {"parts": np.arange(80) % 3}, "a column for each of X's 90 people"),
        ("darlington", {"groups": np.arange(90) % 2}, "at least 3 groups"),
        ("darlington", {"groups": np.arange(90).clip(max=2)}, "leave only 1 of 90"),
        ("mosier", {"parts": np.arange(90) % 2, "groups": np.arange(90) // 2}, "parts divides"),
        ("kfold", {"n_folds": 46}, "at least 92 people"),
        ("holdout", {"test_size": 0.01}, "leaves under 3"),
        ("loo", {"parts": np.arange(90) % 2}, "parts has no meaning"),
        ("loo", {"n_jobs": 0}, "n_jobs cannot be 0"),
        ("loo", {"random_state": -1}, "random_state must be"),
    ],
)
def test_bad_arguments_are_named(method, arguments, message):
    with pytest.raises(ValueError, match=message):
        ik.estimate_validity(STAGED, *ratings(), method, **arguments)


def test_a_classifier_is_no_builder():
    with pytest.raises(ValueError, match="not LogisticRegression"):
        ik.estimate_validity(LogisticRegression(), *ratings())


def test_pandas_parts_are_matched_by_index():
    X, y = ratings()
    parts = pd.DataFrame([np.random.default_rng(seed).permutation(90) % 3 for seed in (0, 1)])
    forms = (
        parts.to_numpy(),
        parts.iloc[:, ::-1],
        [row.sort_values() for _, row in parts.iterrows()],
    )
    assert (
        len(
            {
                ik.estimate_validity(STAGED, pd.DataFrame(X), y, parts=form).estimate
                for form in forms
            }
        )
        == 1
    )


def test_an_unseeded_regressor_repeats_and_leaves_global_state_alone():
    forest, state = make_pipeline(ExtraTreeRegressor()), np.random.get_state()  # noqa: NPY002
    assert (
        len(
            {
                ik.estimate_validity(forest, *ratings(), "mosier", random_state=0).estimate
                for _ in range(3)
            }
        )
        == 1
    )
    assert np.random.get_state()[2] == state[2]  # noqa: NPY002


def test_a_selector_in_a_pipeline_fills_a_blank_sheet_as_it_does_alone():
    X, y = ratings()
    X = np.where(np.arange(90)[:, None] == 0, np.nan, X)
    found = [
        ik.estimate_validity(b, X, y, "mosier", random_state=0).estimate
        for b in (STAGED, make_pipeline(STAGED))
    ]
    assert_close(*found)


def test_leave_one_out_with_a_few_groups_matches_refitting():
    (X, y), groups = ratings(), np.r_[np.arange(12) // 3, 12:90]
    standard = np.zeros(90)
    for group in set(groups):
        held = groups == group
        scores = plain.select_items(X[~held], y[~held], 6, 3)(X)
        standard[held] = (scores[held] - scores[~held].mean()) / scores[~held].std()
    found = ik.estimate_validity(ik.ItemSelector(6, "staged"), X, y, "loo", groups=groups)
    assert_close(found.estimate, plain.pearson(standard, y))


@pytest.mark.parametrize("kind", ["ratings", "blanks", "ties", "outlier", "offset"])
@pytest.mark.parametrize("standardize", [False, True])
def test_leaving_out_only_the_contenders_matches_refitting(kind, standardize):
    """With many people, most of a pool cannot be chosen whoever is left out."""
    X, y = ratings(300, 60)
    rng, X = np.random.default_rng(0), X.astype(float)
    if kind == "blanks":
        X[rng.random(X.shape) < 0.04] = np.nan
    elif kind == "ties":
        X[:, 30:] = X[:, :30]
    elif kind == "outlier":
        X += rng.normal(size=X.shape)
        X[7, ::6], y[7] = -25, 6
    elif kind == "offset":
        X += 1e6 + rng.normal(size=X.shape)
    settings = {"n_items": 5, "n_stages": 1, "standardize": standardize}
    builder = ik.ItemSelector(method="staged", check=False, **settings)
    loo, tukey = plain.leave_one_out(partial(plain.select_items, **settings), X, y)
    found = [ik.estimate_validity(builder, X, y, method).estimate for method in ("loo", "tukey")]
    assert_close(found, [loo, tukey])
