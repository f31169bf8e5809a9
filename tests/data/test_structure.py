"""Scales, directions, options, and columns that are no items."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import Ridge

import itemkey as ik
from tests import plain
from tests.samples import assert_close

from .data import exam, refusal, scale, some

X, Y = scale()


@pytest.mark.parametrize("method", ["shrunk", "guttman", "biserial"])
@pytest.mark.parametrize("reverse", [[], [2], [1, 3, 5, 7, 9]])
def test_reversed_items_are_turned_first(method, reverse):
    for seed in range(5):
        X, _ = scale(reverse=reverse, seed=seed)
        fitted = ik.OptionWeighter(method).fit(X)
        assert fitted.reversed_ == list(X.columns[reverse])
        turned = X.assign(**{item: 6 - X[item] for item in fitted.reversed_})
        assert plain.pearson(fitted.key_.score(X), turned.sum(axis=1)) > 0.95
        assert_close(fitted.key_.score(X), ik.OptionWeighter(method).fit(turned).key_.score(turned))


def test_the_baseline_is_the_properly_reversed_sum():
    X, _ = scale(k=5, reverse=[0, 1])
    turned = X.assign(q0=6 - X["q0"], q1=6 - X["q1"])
    found, expected = (
        ik.estimate_reliability(ik.OptionWeighter(), each, random_state=0) for each in (X, turned)
    )
    assert_close(found.baseline, expected.baseline)
    assert 0.8 < found.effective_length < 1.3


@pytest.mark.filterwarnings("ignore:.*NaN length")
def test_finding_directions_does_not_make_noise_reliable():
    rng = np.random.default_rng(0)
    samples = [rng.integers(1, 6, (100, 30)) for _ in range(30)]
    found = [ik.estimate_reliability(ik.OptionWeighter(), X, random_state=0) for X in samples]
    assert np.mean([result.baseline for result in found]) < 0.1
    assert not any(entry.direction for entry in ik.Codebook.infer(samples[0]).values())


def test_a_declared_direction_says_which_way_is_up():
    X, _ = scale(k=5, reverse=[0, 1])
    assert [entry.direction for entry in ik.Codebook.infer(X).values()] == [-1, -1, 1, 1, 1]
    book = ik.Codebook.from_frame(pd.DataFrame({"item": ["q0"], "direction": [1]}))
    assert ik.OptionWeighter(codebook=book).fit(X).reversed_ == ["q2", "q3", "q4"]


def test_an_inventory_of_related_traits_is_given_no_directions():
    rng = np.random.default_rng(0)
    traits = rng.normal(size=(1000, 3)) + 0.6 * rng.normal(size=(1000, 1))
    X = np.rint(3 + traits.repeat(5, axis=1) + rng.normal(size=(1000, 15))).clip(1, 5)
    assert not any(entry.direction for entry in ik.Codebook.infer(X).values())
    assert all(entry.direction == 1 for entry in ik.Codebook.infer(X[:, :5]).values())


@pytest.mark.parametrize("builder", [ik.ItemSelector(6, against="rest"), ik.OptionWeighter()])
def test_every_part_of_an_estimate_takes_the_same_end_of_a_balanced_scale_as_high(builder):
    loadings = np.array([2, -8, 8, -7, 7, -6, 6, -2, 1, -7, 7, 0]) / 10
    for seed in range(8):
        rng = np.random.default_rng(seed)
        trait = rng.normal(size=(200, 1))
        X = np.rint(3 + trait * loadings + rng.normal(size=(200, 12))).clip(1, 5)
        y = trait[:, 0] + rng.normal(size=200)
        found = ik.estimate_validity(builder, X, y, random_state=0)
        assert found.estimate == pytest.approx(builder.fit(X, y).apparent_validity_, abs=0.05)


def test_a_slip_on_an_item_that_seldom_reaches_that_end_does_not_part_it_from_its_scale():
    X, y = scale(2000)
    X["q0"] = np.r_[[1] * 30, [5] * 30, X["q0"][60:].clip(2, 4)]
    high, low = X.copy(), X.copy()
    high.iloc[99, 0], low.iloc[99, 0] = 6, 0
    with pytest.warns(ik.InputWarning, match="ratings end at 5"):
        book = ik.ItemSelector(3).fit(high, y).codebook_
    assert (book["q0"].scale, book["q1"].scale) == ((1, 6), (1, 5))
    assert refusal(ik.ItemSelector(3).fit, low, y).kind == "stray_code"


@pytest.mark.parametrize(("short", "long"), [(5, 7), (4, 5), (2, 5)])
@pytest.mark.parametrize("k", [2, 6])
def test_scales_of_two_lengths_stay_apart(short, long, k):
    X, y = scale(k=k, reverse=[0], points=short)
    X = X.join(scale(k=6, points=long, stem="s")[0])
    key = ik.ItemSelector(k + 6).fit(X, y).key_
    assert [rule.scale for rule in key.rules.values()] == [(1, short)] * k + [(1, long)] * 6
    options = [len(rule.options) for rule in ik.OptionWeighter().fit(X).key_.rules.values()]
    assert options == [short] * k + [long] * 6


def test_items_that_miss_an_endpoint_keep_their_scale():
    for seed in range(10):
        rng = np.random.default_rng(seed)
        values = 1 + rng.binomial(4, rng.uniform(0.15, 0.85, 30), (60, 30))
        assert {entry.scale for entry in ik.Codebook.infer(values).values()} == {(1, 5)}


def test_one_slip_lengthens_no_other_items_scale():
    X, _ = scale(600)
    X.loc[7, "q3"] = 6
    with pytest.warns(ik.InputWarning, match="a few of 6 on items 'q3'"):
        book = ik.Codebook.infer(X)
    assert [entry.scale[1] for entry in book.values()] == [5, 5, 5, 6, *[5] * 6]


def test_a_long_scale_needs_three_items_at_its_ends():
    values = np.random.default_rng(0).integers(3, 99, (50, 4))
    for k, expected in (2, None), (3, (0, 100)):
        values[0, :k], values[1, :k] = 0, 100
        assert {entry.scale for entry in ik.Codebook.infer(values).values()} == {expected}


def test_a_double_mark_is_wrong_and_no_further_option():
    X, answers = exam()
    wrong = X.copy()
    X.loc[0, "q0"], wrong.loc[0, "q0"] = "AB", "B"
    found, expected = (
        ik.OptionWeighter("formula", answers=answers).fit_transform(x) for x in (X, wrong)
    )
    assert_close(found, expected)


def test_answers_are_not_laid_against_a_pivots_order():
    X, answers = exam(k=12)
    X = X[sorted(X)]
    assert refusal(ik.analyze_items, X, answers).kind == "order"
    assert ik.analyze_items(X, [answers[int(item[1:])] for item in X]).alpha > 0.6


def test_ticked_options_are_no_decimals():
    ticks = X.assign(q4=X["q4"].mask(some(300), 1.3).mask(some(300, seed=2), 2.45))
    assert refusal(ik.ItemSelector().fit, ticks, Y).kind == "ticks"
    assert ik.Codebook.infer(X.mask(some(X.shape), 3.4))["q4"].scale == (1, 5)


def test_an_imputed_rating_is_weighed_as_the_nearest_point():
    imputed = X.mask(some(X.shape, 0.02), np.random.default_rng(0).uniform(1, 5, X.shape))
    assert_close(*(ik.OptionWeighter().fit_transform(each) for each in (imputed, imputed.round())))


@pytest.mark.parametrize("builder", [ik.ItemSelector(4), ik.OptionWeighter()])
@pytest.mark.parametrize("order", [["never", "seldom", "some", "often", "always"], [5, 4, 3, 2, 1]])
def test_both_builders_follow_an_ordered_categorical(builder, order):
    words = X.map(lambda rank: order[int(rank) - 1]).astype(pd.CategoricalDtype(order, True))
    expected = builder.fit_transform(X, Y)
    assert_close(builder.fit_transform(words, Y), expected)
    if isinstance(order[0], str):
        assert_close(builder.fit_transform(pl.from_pandas(words).cast(pl.Enum(order)), Y), expected)


NO_ITEMS = {
    "total": X.sum(axis=1),
    "mean": X.mean(axis=1).round(2),
    "subscale": X["q0"] + X["q1"] + 6 - X["q2"],
    "row": np.arange(300),
    "shuffled ids": np.random.default_rng(0).permutation(500)[:300] + 1000,
}


@pytest.mark.parametrize("name", NO_ITEMS)
@pytest.mark.parametrize("builder", [ik.ItemSelector(3), ik.OptionWeighter()])
def test_a_column_that_is_no_item(builder, name):
    error = refusal(builder.fit, X.assign(**{name: NO_ITEMS[name]}), Y)
    assert (error.kind, error.item) == ("not_an_item", name)


@pytest.mark.parametrize(
    ("y", "copy"),
    [
        (Y, Y),
        (Y, np.exp(-Y)),
        (Y, Y.round(1)),
        (Y, Y > 0),
        (Y, Y + np.random.default_rng(1).normal(0, 0.01, 300)),
        (Y, np.where(some(300), np.nan, Y)),
        (np.sort(Y > 0), np.sort(Y > 0)),
        (X["q0"], X["q0"].mask(some(300, 0.01), 3)),
    ],
)
def test_a_copy_of_the_criterion(y, copy):
    leaky = X.iloc[:, 1:].assign(copy=copy)
    assert refusal(ik.estimate_validity, ik.ItemSelector(3), leaky, y).item == "copy"
    assert refusal(ik.estimate_validity, Ridge(), leaky, y).item == "copy"
    assert "copy" not in ik.ItemSelector(3, exclude="copy").fit(leaky, y).key_.items


def test_a_total_among_items_that_are_already_marked():
    marked = (X > 3) * 1
    assert (
        refusal(ik.analyze_items, marked.assign(total=marked.sum(axis=1)), [1] * 11).item == "total"
    )


def test_a_strong_predictor_is_no_copy():
    score = Y + np.random.default_rng(0).normal(0, 0.2, 300)
    for y in Y, score > 0:
        assert ik.ItemSelector(1).fit(X.assign(score=score), y).key_.items == ["score"]


@pytest.mark.parametrize("omit", ["wrong", "own"])
def test_right_answers_score_alike_and_highest(omit):
    X, answers = exam()
    X, answers[:2] = X.mask(some(X.shape)), [{"A", "D"}, "C"]
    fitted = ik.OptionWeighter(answers=answers, omit=omit).fit(X)
    for rule, right in zip(fitted.key_.rules.values(), answers, strict=True):
        weights = dict(zip(rule.options, rule.weights, strict=True))
        assert {weights[answer] for answer in right} == {max(*rule.weights, rule.blank)}
    assert ik.analyze_items(X, answers, key=fitted.key_).flags["q1"] == "B"
    for free in fitted.set_params(monotone=False), ik.OptionWeighter("guttman", answers=answers):
        _, true, keyed, _ = free.fit(X).key_.rules["q1"].weights
        assert true > keyed


def test_a_well_used_shorter_scale_gains_no_option():
    X, y = scale(1000, points=6)
    X["education"] = np.random.default_rng(1).choice(5, 1000, p=[0.1, 0.1, 0.5, 0.15, 0.15]) + 1
    key = ik.OptionWeighter(against="criterion").fit(X, y + X["education"] % 2).key_
    assert key.rules["education"].options == (1, 2, 3, 4, 5)
    assert key.rules["q0"].options == (1, 2, 3, 4, 5, 6)


def test_an_item_that_starts_at_two_missed_an_endpoint():
    X, _ = scale(1000)
    assert ik.Codebook.infer(X.assign(q0=X["q0"].clip(lower=2)))["q0"].scale == (1, 5)


def test_it_accepts_a_one_beside_items_whose_scale_is_declared():
    X, _ = scale(1000)
    options = dict.fromkeys(X.columns[1:], range(1, 6))
    key = ik.OptionWeighter(options=options).fit(X.assign(q0=X["q0"].clip(lower=2))).key_
    assert np.isfinite(key.score(X)).all()


@pytest.mark.parametrize(("n_longer", "is_open"), [(1, False), (2, True)])
def test_one_longer_item_does_not_open_its_neighbours_scale(n_longer, is_open):
    people = ik.synthetic.interests(400, 6, n_traits=1)
    X = people.X + (np.arange(6) < n_longer)
    assert bool(ik.Codebook.infer(X)[5].open_ended) == is_open


def test_options_may_be_declared_for_only_some_items():
    book = ik.Codebook.from_frame(pd.DataFrame({"item": ["q0", "q1"], "options": "0|1|2|3|4|5"}))
    weighter = ik.OptionWeighter(options={"q0": range(1, 8)}, codebook=book)
    rules = weighter.fit(X).key_.rules
    assert [len(rule.options) for rule in rules.values()] == [7, 6, *[5] * 8]
    assert refusal(ik.OptionWeighter(options={"q0": [1, 2, 3]}).fit, X).item == "q0"
    responses, answers = exam(k=6)
    rules = ik.OptionWeighter(answers=answers, options={"q1": "ABCDE"}).fit(responses).key_.rules
    assert [len(rule.options) for rule in rules.values()] == [4, 5, 4, 4, 4, 4]


def test_topics_have_one_spelling():
    responses, answers = exam(k=6)
    topics = ["MATCH", "match", "match.", "match", "Sums", "sums"]
    table = pd.DataFrame({"item": list(responses), "answers": answers, "content": topics})
    book = ik.Codebook.from_frame(table)
    key = ik.OptionWeighter("number_right", codebook=book).fit(responses).key_
    scores = key.score_frame(responses).filter(like="topic_")
    right = responses == answers
    assert list(scores) == ["topic_match", "topic_Sums"]
    assert scores["topic_match"].tolist() == right.iloc[:, :4].sum(axis=1).tolist()

    areas = ["warm", "WARM"] * 4 + ["calm"] * 2
    selector = ik.ItemSelector(3, content=areas, per_content={"Warm": 1})
    assert {"q8", "q9"} < {*selector.fit(X, Y).key_.items}
    selector.set_params(per_content={"Warm": 1, "warm": 2})
    assert "names an area twice" in str(refusal(selector.fit, X, Y))
