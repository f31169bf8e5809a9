"""Short forms, held to a search of every subset and to people who were not used."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import itemkey as ik
from tests.samples import assert_close

SIGNS = {trait: {f"{trait}{n}": (-1) ** n for n in range(12)} for trait in "ab"}
KEY = ik.Key.from_signs(SIGNS, scale=(1, 5))


def inventory(n_people, seed):
    """Each scale has four facets of three items, and its first facet's are near copies."""
    rng, columns = np.random.default_rng(seed), {}
    for signs in SIGNS.values():
        facets = rng.normal(size=(n_people, 1)) * 0.7 + rng.normal(size=(n_people, 4)) * 0.7
        for n, (item, sign) in enumerate(signs.items()):
            noise = rng.normal(size=n_people) * (0.3 if n < 3 else 0.8)
            columns[item] = (3 + sign * (facets[:, n // 3] + noise)).round().clip(1, 5)
    return pd.DataFrame(columns)


X, OTHERS = inventory(400, 0), inventory(20_000, 1)


def figures(people, items):
    """Alpha, and the correlation with the long scale."""
    points = people[list(SIGNS["a"])] * pd.Series(SIGNS["a"])
    short, k = points[list(items)], len(items)
    alpha = k / (k - 1) * (1 - short.var().sum() / short.sum(axis=1).var())
    return alpha, short.sum(axis=1).corr(points.sum(axis=1))


@pytest.mark.parametrize(
    ("goal", "powers"), [("balanced", (0.5, 1)), ("alpha", (1, 0)), ("correlation", (0, 1))]
)
def test_the_items_are_the_best_of_all_subsets(goal, powers):
    best = max(combinations(SIGNS["a"], 3), key=lambda s: np.prod(np.power(figures(X, s), powers)))
    short = ik.shorten(KEY, X, n_items=3, goal=goal).key
    assert short["a"] == ik.Key.from_signs({item: SIGNS["a"][item] for item in best}, scale=(1, 5))


def test_the_default_keeps_what_choosing_for_alpha_loses():
    balanced, narrow = (ik.shorten(KEY, X, n_items=4, goal=g).key for g in ("balanced", "alpha"))
    assert figures(OTHERS, balanced["a"].items)[1] > figures(OTHERS, narrow["a"].items)[1] + 0.03


def test_the_figures_are_those_of_new_people():
    errors = []
    for seed in range(2, 32):
        sample = inventory(40, seed)
        short = ik.shorten(KEY["a"], sample, n_items=4, random_state=seed)
        truth, apparent = figures(OTHERS, short.key.items), figures(sample, short.key.items)
        errors.append([short.table["r_with_long"].item() - truth[1], apparent[1] - truth[1]])
    held_out, apparent = np.mean(errors, axis=0)
    assert abs(held_out) < 0.015 < apparent


def test_with_no_choice_the_figures_are_the_plain_ones():
    items, y = ["a1", "a4", "a9"], (X["a0"] + X["b0"]).mask(X.index < 30)
    short = ik.shorten(SIGNS, X, y, n_items={"a": 3, "b": 99}, include=items, scale=(1, 5))
    row, scores = short.table.loc["a"], pd.DataFrame(short.key.score(X))
    assert_close(row[["alpha", "r_with_long"]], figures(X, items))
    assert_close(short.table["long_alpha"], ik.reliability(KEY, X).alpha)
    assert_close(short.table["validity"], scores.corrwith(y))
    assert_close(short.correlations, scores.corr())
    assert_close(short.long_correlations, ik.reliability(KEY, X).correlations)
    assert short.key["b"] == KEY["b"]


def test_blanks_codes_and_other_columns_change_nothing_else():
    holes = np.random.default_rng(0).random(X.shape) < 0.1
    holes[:5] = True
    plain = ik.shorten(KEY, X.mask(holes), n_items=4, exclude="a0", random_state=0)
    messy = X.mask(holes, 9).assign(note="late", a5=lambda X: X["a5"].astype(str)).iloc[:, ::-1]
    coded = ik.shorten(KEY.with_blank(9), messy, n_items=4, exclude="a0", random_state=0)
    assert coded.key == plain.key.with_blank(9)
    assert_close(coded.table, plain.table)
    assert plain.table["n_people"].max() == len(X) - 5
    assert "a0" not in plain.key.items


def test_a_forgotten_minus_is_named():
    with pytest.warns(ik.InputWarning, match="signs of 'a1', which run against the rest of 'a'"):
        ik.shorten({"a": SIGNS["a"] | {"a1": 1}}, X, n_items=3, scale=(1, 5))


def test_an_exam_on_an_array_is_shortened_too():
    exam = ik.synthetic.exam(300, 20)
    long = ik.OptionWeighter("number_right", answers=exam.answers, blank=0).fit(exam.X).key_
    short = ik.shorten(long, exam.X, n_items=8).key
    assert_close(short.score(exam.X), (exam.answers == exam.X)[:, short.items].sum(axis=1))
    booklets = exam.X.copy()
    booklets[:150, :8] = booklets[150:, 12:] = 0
    with pytest.raises(ik.InputError, match="booklet"):
        ik.shorten(long, booklets, n_items=8)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_items": {"a": 3}}, "one for each of the scales"),
        ({"n_items": 0}, "n_items must be"),
        ({"include": "z"}, "does not have: 'z'"),
        ({"include": ["a0", "a1", "a2"]}, "names 3 items of 'a'"),
        ({"include": "a0", "exclude": "a0"}, "both"),
        ({"exclude": list(SIGNS["b"])}, "'b' has no item"),
        ({"scale": (1, 5)}, "a Key holds its own"),
        ({"groups": [1] * len(X)}, "2 or more groups"),
    ],
)
def test_impossible_settings_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        ik.shorten(KEY, X, **{"n_items": 2} | settings)
