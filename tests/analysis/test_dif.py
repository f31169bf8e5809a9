"""Differential item functioning, on synthetic exams."""

import numpy as np
import pytest

import itemkey as ik
from tests import plain_groups
from tests.samples import assert_close

FOCAL = np.arange(3000) >= 1600
ANSWERS = [1] * 20


def logits(bias, rng):
    """The focal group is half an SD weaker, and finds the first five items harder still."""
    ability = rng.normal(size=(3000, 1)) - 0.5 * FOCAL[:, None]
    return ability - np.linspace(-1, 1, 20)[::-1] - bias * np.outer(FOCAL, np.arange(20) < 5)


def exam(bias, seed=0):
    rng = np.random.default_rng(seed)
    return np.where(rng.logistic(size=(3000, 20)) < logits(bias, rng), 1.0, 2.0)


@pytest.mark.parametrize("bias", [0, 0.5, 1.2, 3])
@pytest.mark.parametrize("has_forms", [False, True])
def test_it_matches_its_twin(bias, has_forms):
    X, settings = exam(bias), {}
    if has_forms:
        X[::2, 2:7] = X[1::2, 15:] = settings["not_shown"] = np.nan
    key = ik.OptionWeighter("number_right", answers=ANSWERS, **settings).fit(X).key_
    scores = key.item_scores(X).to_numpy()
    expected = plain_groups.dif(scores, FOCAL, key.scale_set.layout.links or None)
    found = ik.analyze_items(X, ANSWERS, subgroups=FOCAL, **settings).dif
    assert_close(found[["delta", "chi_square"]], [row[:2] for row in expected])
    assert found["ets_class"].tolist() == [row[2] for row in expected]


@pytest.mark.parametrize("bias", [1.2, 3])
def test_biased_items_do_not_get_fair_ones_flagged(bias):
    found = ik.analyze_items(exam(bias), ANSWERS, subgroups=FOCAL).dif
    assert found["ets_class"].tolist() == [*"C" * 5, *"A" * 15]
    assert abs(found["delta"][5:].mean()) < 0.1


def test_the_total_of_ratings_is_purified_too():
    rng = np.random.default_rng(0)
    X = np.clip(np.rint(3 + logits(1.2, rng) + rng.normal(size=(3000, 20))), 1, 5)
    X[rng.uniform(size=X.shape) < 0.03] = np.nan
    key = ik.OptionWeighter().fit(X).key_
    found = ik.analyze_items(X, key=key, subgroups=FOCAL).dif
    assert found["ets_class"].tolist() == [*"C" * 5, *"A" * 15]


@pytest.mark.parametrize(("response", "delta"), [(2, -np.inf), (1, np.inf)])
def test_an_item_that_a_whole_group_answers_alike_is_class_c(response, delta):
    X = exam(0)
    X[FOCAL, 10] = response
    found = ik.analyze_items(X, ANSWERS, subgroups=FOCAL).dif
    assert found.loc[10, ["delta", "ets_class"]].tolist() == [delta, "C"]
    assert set(found["ets_class"].drop(10)) == {"A"}


def test_a_few_people_who_answer_alike_are_not_class_c():
    X = exam(0)[:1604]
    X[1600:, 0] = 2
    found = ik.analyze_items(X, ANSWERS, subgroups=FOCAL[:1604]).dif
    assert found.loc[0, ["delta", "ets_class"]].tolist() == [-np.inf, "A"]
