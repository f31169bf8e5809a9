"""Scoring's shortcuts, against adding each person's items one after another."""

import numpy as np
import pandas as pd
import pytest

import itemkey as ik
from tests.samples import ratings


def literal_scores(key, X):
    scores = np.zeros(len(X))
    for item, rule in key.rules.items():
        responses = X[:, item].astype(float)
        scores += rule.constant + rule.weight * np.where(np.isnan(responses), rule.fill, responses)
    return scores


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("scale", [(1, 5), (1, 7), (0, 10), (-3, 3), (0, 100)])
@pytest.mark.parametrize("odd", [None, np.nan, 2.5])
def test_every_way_of_scoring_gives_the_same_bits(order, standardize, scale, odd):
    X, y = ratings(4500, 70, low=scale[0], high=scale[1])
    key = ik.ItemSelector(20, "staged", standardize=standardize, scale=scale).fit(X, y).key_
    X = np.array(X, "i1" if odd is None else float, order=order)
    if odd is not None:
        X[3000, key.items[-1]] = odd
    assert np.array_equal(key.score(X), literal_scores(key, X))


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("response", [0, 6, 200])
def test_a_response_off_the_scale_is_named_among_many(order, response):
    X, y = ratings(4500, 30)
    key = ik.ItemSelector(10, "staged", standardize=False, scale=(1, 5)).fit(X, y).key_
    X = np.array(X, "u1", order=order)
    X[:, min({*range(30)} - {*key.items})] = response
    assert np.array_equal(key.score(X), literal_scores(key, X))
    X[4400, key.items[3]] = response
    with pytest.raises(ik.InputError, match=f"response {response} of row 4400"):
        key.score(X)


def test_answers_are_counted_past_a_byte():
    X = pd.DataFrame(ratings(50, 600)[0], dtype=float).add_prefix("q")
    X.iloc[1, :7] = np.nan
    found = ik.Key.from_signs(list(X), scale=(1, 5)).score_frame(X)
    assert found["answered"].tolist() == X.count(axis=1).tolist()
