import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import itemkey as ik
from tests import plain
from tests.samples import assert_close, awkward_ratings, n_varying, ratings

METHODS = ["staged", "shrunk"]


def staged(n_items, n_stages=3, **more):
    return ik.ItemSelector(n_items, method="staged", n_stages=n_stages, **more)


@pytest.mark.filterwarnings("ignore:.*answered none")
@given(awkward_ratings(), st.integers(1, 30), st.integers(1, 4), st.booleans())
def test_stages_match_the_definition(sample, n_items, n_stages, standardize):
    X, y = sample
    assume(n_items <= n_varying(X))
    fitted = staged(n_items, n_stages, standardize=standardize).fit(X, y)
    expected = plain.select_items(X, y, n_items, n_stages, standardize)
    assert np.array_equal(fitted.get_support(), expected.signs != 0)
    gaps = fitted.key_.score(X) - expected(X.astype(float))
    assert_close(np.nanmax(gaps), np.nanmin(gaps))
    assert_close(fitted.score(X, y), plain.pearson(expected(X.astype(float)), y))
    assert_close(fitted.apparent_validity_, fitted.score(X, y))


def test_a_tie_goes_to_the_earlier_item():
    X, y = ratings(n_items=1)
    assert list(staged(2, 1).fit(np.hstack([X, 6 - X, X, X]), y).get_support(True)) == [0, 1]


def test_a_reversed_rating_scores_low_plus_high_less_the_rating():
    X = np.array([[1, 5], [2, 4], [4, 2], [5, 2]])
    assert list(staged(2, 1).fit(X, [1, 2, 3, 4]).key_.score(X)) == [2, 4, 8, 9]


@pytest.mark.parametrize("method", METHODS)
def test_predict_is_the_regression_on_the_scores(method):
    X, y = ratings()
    fitted = ik.ItemSelector(5, method).fit(X, y)
    scores = fitted.transform(X)[:, 0]
    assert_close(fitted.predict(X), np.polyval(np.polyfit(scores, y, 1), scores))


@pytest.mark.parametrize("method", METHODS)
def test_iq_does_not_swamp_ratings(method):
    X, y = ratings(300, 6)
    X = np.column_stack([X, np.rint(100 + 15 * plain.standardise(y + X[:, 0]))])
    weights = ik.ItemSelector(7, method).fit(X, y).key_.to_frame()["weight"]
    assert_close(weights.abs() * X.std(axis=0), 1)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("shift", "unit"), [(0, 1e-200), (0, 1e200), (1e7, 1)])
def test_neither_the_criterions_units_nor_row_order_matter(method, shift, unit):
    X, y = ratings(60, 80)
    keys = [
        ik.ItemSelector(9, method).fit(*data).key_
        for data in [(X, y), (X[::-1], shift + unit * y[::-1])]
    ]
    assert np.array_equal(keys[0].score(X), keys[1].score(X))


@pytest.mark.parametrize("method", METHODS)
def test_people_without_a_criterion_are_left_out_and_counted(method):
    X, y = ratings()
    fitted = ik.ItemSelector(5, method).fit(X, np.where(np.arange(90) < 20, np.nan, y))
    assert fitted.n_left_out_ == 20
    assert_close(fitted.predict(X), ik.ItemSelector(5, method).fit(X[20:], y[20:]).predict(X))


@pytest.mark.parametrize("method", METHODS)
def test_items_can_be_forced_in_and_out(method):
    X, y = ratings()
    frame = pd.DataFrame(X).add_prefix("q")
    usual = ik.ItemSelector(4, method).fit(frame, y).key_.items
    unwanted = next(name for name in frame if name not in usual)
    forced = (
        ik.ItemSelector(4, method, include=[unwanted], exclude=usual[:2]).fit(frame, y).key_.items
    )
    assert len(forced) == 4
    assert unwanted in forced
    assert not {*usual[:2]} & {*forced}


def test_validity_weights_are_the_standardised_items_correlations():
    X, y = ratings()
    key = staged(4, 1, weights="validity").fit(X, y).key_.to_frame()
    expected = [plain.pearson(X[:, item], y) / X[:, item].std() for item in key["item"]]
    assert_close(key["weight"], expected)


@pytest.mark.parametrize("method", METHODS)
def test_too_few_varying_items_is_an_error(method):
    X, y = ratings(n_items=5)
    X[:, 2] = 3
    with pytest.raises(ValueError, match="n_items is 5, but only 4"):
        ik.ItemSelector(5, method).fit(X, y)
    with pytest.raises(ValueError, match="n_items is 5, but only 4"):
        ik.estimate_validity(ik.ItemSelector(5, method), X, y)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_items": 0}, "n_items must be"),
        ({"n_items": 2.5}, "n_items must be"),
        ({"method": "best"}, "method must be one of"),
        ({"n_stages": 2}, "n_stages has no meaning"),
        ({"method": "staged", "weights": "optimal"}, "needs method='shrunk'"),
        ({"standardize": "yes"}, "standardize must be"),
        ({"scale": (5, 1)}, "scale must be"),
        ({"scale": (1, 4)}, r"response 5 of row \d+ to item 0 lies outside the scale 1 to 4"),
        ({"include": [99]}, "include names items that X does not have: 99"),
        ({"include": [1], "exclude": [1]}, "both include and exclude"),
        ({"n_items": 1, "include": [1, 2]}, "include names 2 items"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        ik.ItemSelector(**settings).fit(*ratings())


@pytest.mark.parametrize("n_people", [150, 5000])
@pytest.mark.parametrize("high", [5, 100, 1000])
def test_wide_scales_and_large_samples_match_the_definition(n_people, high):
    X, y = ratings(n_people, 300, high=high)
    expected = plain.select_items(X, y, 60, 3).signs
    assert staged(60).fit(X, y).key_.items == list(np.flatnonzero(expected))


def test_other_columns_do_not_change_the_items_scale():
    X, y = ratings(300)
    frame = pd.DataFrame(X.astype(float)).add_prefix("q")
    frame.loc[:4, "q3"] = 2.5
    frame = frame.assign(smoking=np.arange(300) % 9 + 1, id=np.arange(300), name="x")
    rules = staged(21, exclude=["id", "name"]).fit(frame, y).key_.rules
    assert rules.pop("smoking").scale == (1, 9)
    assert {(abs(rule.weight), rule.scale) for rule in rules.values()} == {(1, (1, 5))}


def test_an_endpoint_that_one_item_shows_is_valid_for_all():
    X, y = ratings(high=4)
    X[0, 0] = 5
    assert {rule.scale for rule in staged(20).fit(X, y).key_.rules.values()} == {(1, 5)}
