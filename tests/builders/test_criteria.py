"""Several criteria at once."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import itemkey as ik
from tests import plain_search as twin
from tests.builders.test_constraints import constraints, inventory, weights_of
from tests.samples import assert_close


def frames(n=120):
    X, Y, _ = inventory(n=n)
    Y[: n // 4, 1] = np.nan
    return pd.DataFrame(X).add_prefix("q"), pd.DataFrame(Y * [1, 100, 1], columns=[*"abc"])


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("weights", ["unit", "optimal"])
def test_scales_match_the_definition(seed, weights):
    X, Y, _ = inventory(seed, [120, 28][seed % 4 == 3], 0.05 * (seed > 4))
    Y[: seed % 3 * 5, 1] = np.nan
    (rules, settings), n_items = constraints(seed), [6, "auto"][seed > 7]
    key = ik.ItemSelector(n_items, weights=weights, **settings).fit(X, Y).key_
    found = [weights_of(key[name]) for name in key.scales]
    assert_close(found, twin.select_scales(X, Y, n_items, weights, rules))
    assert n_items in ("auto", len(key.items))


def test_each_scale_predicts_its_criterion_among_those_who_have_it():
    X, Y = frames()
    fitted = ik.ItemSelector(6).set_output(transform="pandas").fit(X, Y)
    scores, predicted = fitted.transform(X), fitted.predict(X)
    assert list(scores) == fitted.key_.scales == [*"abc"]
    assert (fitted.get_support().sum(), fitted.n_left_out_) == (6, 0)
    for place, (name, y) in enumerate(Y.items()):
        line = np.polyfit(scores[name][y.notna()], y.dropna(), 1)
        assert_close(predicted[:, place], np.polyval(line, scores[name]))
    assert_close(fitted.apparent_validity_, scores.corrwith(Y))
    assert_close(fitted.score(X, Y[[*"cab"]]), scores.corrwith(Y).mean())
    with pytest.raises(ValueError, match="each of the 3 criteria"):
        fitted.score(X, Y["a"])


def test_an_estimate_refits_all_the_scales_and_judges_each():
    X, Y = frames()
    selector, parts = ik.ItemSelector(6), np.arange(120) % 3
    found = ik.estimate_validity(selector, X, Y, "kfold", parts=parts)
    for name in Y:
        folds, known = [], Y[name].notna()
        for held in parts == np.c_[:3]:
            key = selector.fit(X[known & ~held], Y[known & ~held]).key_[name]
            folds.append(np.corrcoef(key.score(X[known & held]), Y[name][known & held])[0, 1])
        assert_close([found[name].estimate, found.estimate[name]], [np.mean(folds)] * 2)
    assert found.n_people.tolist() == [120, 90, 120]
    assert (found.confidence_interval().shape, found.scores.shape) == ((2, 3), (120, 3))
    assert repr(pickle.loads(pickle.dumps(found))) == repr(found)


def test_other_builders_take_each_criterion_alone():
    X, Y = frames()
    found = ik.estimate_validity(Ridge(), X, y=Y, method="mosier", random_state=1)
    assert found["b"] == ik.estimate_validity(Ridge(), X, Y["b"], "mosier", random_state=1)


def test_a_permutation_moves_a_persons_criteria_together():
    X, Y = frames()
    y, selector = Y["a"], ik.ItemSelector(3)
    alone, twice = (
        ik.permutation_test(selector, X, criteria, n_permutations=9, random_state=0)
        for criteria in (y, np.c_[y, y])
    )
    assert_close(twice["y1"].null_distribution, alone.null_distribution)


def test_a_study_has_a_population_for_each_criterion(tmp_path):
    X, Y = frames(600)
    plan = {"sample_sizes": [60], "n_replications": 20, "random_state": 0, "methods": ["kfold"]}
    found = ik.simulate_validity(ik.ItemSelector(6), X, Y, checkpoint=tmp_path, **plan).summary()
    assert found["population"].tolist() == [*"abc"]
    assert found["bias"].abs().max() < 0.1
    with pytest.raises(ValueError, match="data"):
        ik.simulate_validity(
            ik.ItemSelector(6), X, Y.assign(c=-Y["c"]), checkpoint=tmp_path, **plan
        )


def test_shared_items_beat_a_share_of_them_for_each():
    X, Y, _ = inventory(n=3000)
    joint = ik.ItemSelector(6).fit(X[:300], Y[:300]).score(X[300:], Y[300:])
    apart = [ik.ItemSelector(2).fit(X[:300], y[:300]).score(X[300:], y[300:]) for y in Y.T]
    assert joint > np.mean(apart)


def test_each_criterion_has_its_own_blank_codes_and_errors():
    X, Y = frames()
    coded = ik.ItemSelector(6, blank={"b": -9999}).fit(X, Y.fillna(-9999))
    assert_close(coded.predict(X), ik.ItemSelector(6).fit(X, Y).predict(X))
    with pytest.raises(ValueError, match="the criterion 'c' must vary"):
        ik.ItemSelector(6).fit(X, Y.assign(c=1))
    with pytest.raises(ValueError, match="one criterion at a time"):
        ik.validate(ik.ItemSelector(6), X, Y)
    with pytest.raises(ValueError, match="several criteria need"):
        ik.ItemSelector(6, "staged").fit(X, Y)


@pytest.mark.parametrize("call", [ik.compare_scoring, ik.make_report, ik.validate])
def test_what_takes_one_criterion_says_so(call):
    with pytest.raises(ValueError, match="one criterion at a time"):
        call(ik.OptionWeighter(), *frames())


def test_a_function_may_not_return_several_scales():
    X, Y = frames()
    key = ik.Key.from_signs({"a": ["q0"], "b": ["q1"]}, scale=(0, 9))
    with pytest.raises(ValueError, match=r"one scale, such as key\['a'\]"):
        ik.estimate_validity(lambda X, y: key, X[["q0", "q1"]], Y["a"])
