import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import itemkey as ik
from tests import plain
from tests.samples import assert_close, awkward_choices, choices, ratings

CLAUDY = ["guttman", "biserial", "brogden", "proportion"]


def table(weighter):
    """Items by options, the blank first, as the definitions lay it out."""
    return np.array([[rule.blank, *rule.weights] for rule in weighter.key_.rules.values()])


@given(
    awkward_choices(),
    st.sampled_from(CLAUDY),
    st.integers(1, 4),
    st.sampled_from(["wrong", "own"]),
    st.sampled_from([0.1, 0.25, 0.5]),
    st.booleans(),
)
def test_weights_match_the_definition(sample, method, n_iter, omit, upper, outside):
    X, answers, n_options, y = sample
    assume(X.any())
    more = {"omit": omit, **({"upper": upper} if method == "proportion" else {})}
    ours = {"against": "criterion"} if outside else {"n_iter": n_iter}
    options = range(1, n_options + 1)
    fitted = ik.OptionWeighter(
        method, answers=answers, blank=0, options=options, check=False, **more, **ours
    ).fit(X, y)
    expected = plain.option_weights(
        X.astype(int),
        answers,
        n_options,
        method,
        n_iter=n_iter,
        criterion=y if outside else None,
        **more,
    )
    assert_close(table(fitted), expected)
    assert_close(fitted.key_.score(X), plain.item_scores(expected, X.astype(int)).sum(axis=1))


@pytest.mark.parametrize("method", CLAUDY)
def test_a_large_sample_matches_the_definition(method):
    X, answers, _ = choices(30_000, 40)
    fitted = ik.OptionWeighter(method, answers=answers, blank=0).fit(X)
    assert_close(table(fitted), plain.option_weights(X, answers, 4, method))


def test_fixed_weights_match_the_definition():
    X, answers, _ = choices()
    X[:, 0], answers[0] = X[:, 0].clip(max=3), 1
    fit = lambda method, **more: ik.OptionWeighter(method, answers=answers, blank=0, **more).fit(X)  # noqa: E731
    assert_close(table(fit("number_right")), plain.number_right(answers, 4))
    with pytest.raises(
        ValueError, match="items 0 show fewer than the others: declare them with options="
    ):
        fit("formula")
    sizes = np.array([3] + [4] * 7)
    expected = plain.item_scores(plain.formula_scoring(answers, sizes), X)
    assert_close(
        fit("formula", options=[range(1, n + 1) for n in sizes]).key_.item_scores(X), expected
    )


def test_the_reliability_after_each_iteration_is_kept():
    X, answers, _ = choices()
    tables = [plain.option_weights(X, answers, 4, "biserial", n_iter=n) for n in (1, 2, 3)]
    expected = [plain.split_half(plain.item_scores(weights, X)) for weights in tables]
    assert_close(
        ik.OptionWeighter("biserial", answers=answers, blank=0).fit(X).reliabilities_, expected
    )


def test_a_set_holds_several_answers_while_a_string_is_one():
    X = np.array([["B", "BD"], ["D", "B"], ["A", "BD"]])
    key = ik.OptionWeighter("number_right", answers=[{"B", "D"}, "BD"]).fit(X).key_
    assert list(key.score(X)) == [2, 1, 1]


def test_answers_are_matched_by_name():
    X, answers, _ = choices()
    frame = pd.DataFrame(X).add_prefix("q")
    named = pd.Series(answers, frame.columns)[::-1]
    keys = [
        ik.OptionWeighter(answers=given, blank=0).fit(frame).key_
        for given in (answers, named, dict(named))
    ]
    assert keys[0] == keys[1] == keys[2]


@pytest.mark.parametrize("method", [*CLAUDY, "shrunk"])
def test_an_option_that_nobody_chose_is_a_typical_wrong_answer(method):
    X, answers, _ = choices()
    unchosen = answers[0] % 4 + 1
    X[X[:, 0] == unchosen, 0] = answers[0]
    weights = table(ik.OptionWeighter(method, answers=answers, blank=0).fit(X))[0]
    assert weights[unchosen] == weights[0] <= weights[answers[0]]


@pytest.mark.parametrize("method", ["guttman", "biserial", "shrunk"])
def test_without_answers_scores_agree_with_the_options_order(method):
    X = ratings(300, 8, seed=3)[0].astype(float)
    X[:10, 0] = np.nan
    fitted = ik.OptionWeighter(method).fit(X)
    key, signs = fitted.key_, np.where(np.isin(range(8), fitted.reversed_), -1, 1)
    assert plain.pearson(key.score(X), np.nansum((X - 3) * signs, axis=1)) > 0.8
    assert_close(key.rules[0].blank, key.item_scores(X)[0][10:].mean())


def test_words_need_an_order():
    order = ["Never", "Sometimes", "Always"]
    X = ratings(high=3)[0]
    words = pd.DataFrame(np.array(order)[X - 1])
    with pytest.raises(ValueError, match="give their order with options="):
        ik.OptionWeighter("guttman").fit(words)
    expected = ik.OptionWeighter("guttman").fit_transform(X)
    assert_close(ik.OptionWeighter("guttman", options=order).fit_transform(words), expected)
    ordered = words.astype(pd.CategoricalDtype(order, ordered=True))
    assert_close(ik.OptionWeighter("guttman").fit_transform(ordered), expected)


@pytest.mark.parametrize("binary", [False, True])
def test_biodata_keys_follow_their_formulas(binary):
    X, _, y = choices(200, blanks=0)
    upper, lower = (
        (y > 0, y <= 0) if binary else (y > np.quantile(y, 0.75), y < np.quantile(y, 0.25))
    )
    y = upper.astype(float) if binary else y
    chose = X[:, 0] == np.arange(1, 5)[:, None]
    high, low = (chose & upper).sum(axis=1), (chose & lower).sum(axis=1)
    expected = {
        "vertical_percent": high / upper.sum() - low / lower.sum(),
        "horizontal_percent": high / (high + low),
        "point_biserial": [plain.pearson(row, y) for row in chose],
    }
    for method, weights in expected.items():
        assert_close(table(ik.OptionWeighter(method).fit(X, y))[0, 1:], weights)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"answers": [1, 2]}, "answers has 2 entries, but X has 8 items"),
        ({"answers": "ABCDABCD"}, "has the answer 'A' and the options 1, 2, 3, 4"),
        ({"answers": {"q1": 1}}, "answers names items that X does not have: 'q1'"),
        ({"answers": {0: 1}}, "answers has nothing for items 1, 2"),
        ({"answers": [1] * 7 + [None]}, "answers is blank for items 7"),
        ({"options": [1, 2, 3]}, r"response 4 of row \d+ to item 0 is not among its options"),
        ({"options": 4}, "options must list the options"),
        ({"method": "number_right"}, "needs the right answers"),
        ({"method": "guttman", "upper": 0.5}, "upper has no meaning"),
        ({"method": "formula", "omit": "own"}, "omit has no meaning"),
        ({"monotone": True}, "monotone has no meaning"),
        ({"method": "formula", "n_iter": 5}, "n_iter has no meaning"),
        ({"method": "proportion", "upper": 25}, "upper must be"),
        ({"against": "criterion"}, "requires y"),
        ({"omit": "zero"}, "omit must be one of"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        ik.OptionWeighter(blank=0, **settings).fit(choices()[0])


def test_rest_scores_need_three_items():
    with pytest.raises(ValueError, match="at least 3 items"):
        ik.OptionWeighter("guttman").fit(choices()[0][:, :2])


def test_imputed_ratings_are_not_taken_for_options():
    X = ratings()[0] / 2
    assert_close(ik.OptionWeighter().fit_transform(X), ik.OptionWeighter().fit_transform(2 * X))
    X[0, 0] = 1.31
    with pytest.raises(ValueError, match=r"not a plain scale .*1\.31"):
        ik.OptionWeighter().fit(X)


def test_default_weights_do_a_small_class_no_harm():
    exam = ik.synthetic.exam(3000, 40)
    weighter = ik.OptionWeighter(answers=exam.answers, blank=0)
    plan = {"sample_sizes": [25], "n_replications": 300, "random_state": 0}
    means = ik.simulate_reliability(weighter, exam.X, **plan).records.mean(numeric_only=True)
    assert means["cross_validation"] > means["baseline_cross_validation"]
