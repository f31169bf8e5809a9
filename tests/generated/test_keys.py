"""What must hold of any key: built, stored, normed, shortened or equated."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import itemkey as ik

from .cases import BUILDERS, SELECTORS, Case, assert_same, cases, completed, correlation, pick

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("kind", BUILDERS)
def test_a_key_depends_on_the_data_and_not_on_their_form(kind):
    for case, fitted in completed(Case.fit, cases([kind], 10)):
        X, y, rng = case.X, case.y, case.rng
        predicted = fitted.predict(X)
        assert np.isfinite(predicted[case.used]).all()
        assert fitted.n_left_out_ == np.sum(~case.used) or kind == "short form"
        scores = fitted.key_.score(X)
        is_scored = ~np.isnan(scores)
        assert_same(predicted[is_scored], fitted.intercept_ + fitted.slope_ * scores[is_scored])
        validity = correlation(predicted[case.used], y[case.used]) * np.sign(fitted.slope_)
        assert_same(fitted.apparent_validity_, validity)

        builder = clone(case.builder)
        assert_same(builder.fit(ik.Dataset(X, y)).predict(X), predicted)
        assert_same(builder.fit(X, 3 * y + 7).predict(X), 3 * predicted + 7)
        assert_same(case.people(rng.permutation(len(X))).fit().predict(X), predicted)
        coded = X.fillna(-99)
        assert_same(builder.set_params(blank={"X": -99}).fit(coded, y).predict(coded), predicted)


def test_the_order_of_the_columns_seldom_matters():
    """It may settle which ratings are turned, if one is on the line or just half of them are."""
    are_turned_alike = []
    for case, fitted in completed(Case.fit, cases(BUILDERS, 140)):
        shuffled = case.X[case.rng.permutation(case.X.columns)]
        other = replace(case, X=shuffled).fit()
        turned, other_turned = (set(getattr(each, "reversed_", ())) for each in (fitted, other))
        are_turned_alike.append(turned == other_turned)
        if turned == other_turned:
            assert_same(other.predict(shuffled), fitted.predict(case.X))
    assert np.mean(are_turned_alike) > 0.95


def test_an_array_in_any_layout_gives_the_key_of_a_frame():
    for case, fitted in completed(Case.fit, cases(BUILDERS, 28)):
        by_name = ("include", "exclude", "direction", "content", "answers")
        given = {name: case.builder.get_params().get(name) for name in by_name}
        builder = clone(case.builder).set_params(**by_place(given))
        cells = case.X.to_numpy()
        layouts = [
            np.ascontiguousarray(cells),
            np.asfortranarray(cells),
            cells.repeat(2, 1)[:, ::2],
        ]
        if np.all(cells % 1 == 0):
            layouts += [cells.astype(np.int8), cells.astype(np.float32)]
        for X in layouts:
            assert_same(builder.fit(X, case.y).predict(X), fitted.predict(case.X))


def by_place(setting):
    """With 3 in place of "q3", as an array needs."""
    if isinstance(setting, dict):
        return {by_place(name): by_place(value) for name, value in setting.items() if value}
    if isinstance(setting, list):
        return [by_place(name) for name in setting]
    return int(setting[1:]) if str(setting).startswith("q") else setting


@pytest.mark.parametrize("kind", SELECTORS)
def test_a_selector_keeps_to_its_constraints(kind):
    for case, fitted in completed(Case.fit, cases([kind], 30)):
        items = set(fitted.key_.items)
        assert fitted.n_items in ("auto", len(items))
        assert items >= set(fitted.include or ())
        assert items.isdisjoint(fitted.exclude or ())
        if fitted.content:
            assert 1 <= len(items & set(fitted.content["a"])) <= np.max(fitted.per_content)
        if fitted.direction:
            assert all(r.weight * case.signs[item] >= 0 for item, r in fitted.key_.rules.items())


def test_a_stored_key_scores_each_person_as_before(tmp_path):
    def normed(case):
        return case.fit().key_.with_norms(case.X)

    for case, key in completed(normed, cases(BUILDERS, 42)):
        X, scores = case.X, key.score(case.X)
        key.save(tmp_path / "key.json")
        for stored in ik.Key.load(tmp_path / "key.json"), pickle.loads(pickle.dumps(key)):
            pd.testing.assert_frame_equal(stored.score_frame(X), key.score_frame(X))
        assert_same(ik.Key.from_frame(key.to_frame()).score(X), scores)
        assert_same(key.score(X.iloc[5:6, ::-1]), scores[5:6])
        normed_scores = key.score_frame(X).dropna(subset="percentile").sort_values("score")
        assert normed_scores["percentile"].between(0, 100).all()
        assert normed_scores["percentile"].is_monotonic_increasing


def rating_cases(n_cases):
    return (case for case in cases(SELECTORS, n_cases, sizes=(100, 170)) if case.scale)


def published(case, items=None):
    return ik.Key.from_signs(
        {item: case.signs[item] for item in items or case.signs}, scale=case.scale
    )


def alpha(points):
    n_items = points.shape[1]
    return n_items / (n_items - 1) * (1 - points.var().sum() / points.sum(axis=1).var())


def test_a_published_key_is_a_sum_with_the_textbook_s_alpha():
    def reliability(case):
        return ik.reliability(published(case), case.X.dropna())

    few_blanks = (case for case in rating_cases(30) if len(case.X.dropna()) > 30)
    for case, found in completed(reliability, few_blanks):
        X, is_reversed = case.X.dropna(), pd.Series(case.signs) < 0
        points = X + is_reversed * (sum(case.scale) - 2 * X)
        assert_same(published(case).score(X), points.sum(axis=1))
        assert_same(found.alpha, alpha(points))
        assert_same(found.sem, points.sum(axis=1).std() * np.sqrt(1 - found.alpha))
        assert 0 < found.omega <= 1
        assert 0 < found.split_half <= 1


@pytest.mark.parametrize("goal", ["balanced", "alpha", "correlation"])
def test_a_short_form_is_a_part_of_the_long_one(goal):
    def shorten(case, seed=0):
        how = {"goal": goal, "include": ["q1"], "exclude": ["q2"], "random_state": seed}
        return ik.shorten(published(case), case.X, case.y, n_items=3 + case.seed % 3, **how)

    for case, short in completed(shorten, rating_cases(14)):
        items, figures = list(short.key.items), short.table.iloc[0]
        assert len(items) == figures["n_items"] == 3 + case.seed % 3
        assert {"q1", "q2"} & set(items) == {"q1"}
        assert_same(short.key.score(case.X), published(case, items).score(case.X))
        assert_same(figures["long_alpha"], ik.reliability(published(case), case.X).alpha)
        assert 0 < figures["r_with_long"] < 1
        assert figures[["alpha", "validity", "long_validity"]].between(-1, 1).all()
        assert short.items["chosen"].sum() == pytest.approx(len(items))
        assert list(shorten(case.people(np.s_[::-1]), seed=1).key.items) == items


def test_equating_recovers_a_known_line(tmp_path):
    def equate(case):
        """The same people take both tests, so their scores must come out with the same mean."""
        key, base = published(case, list(case.signs)[1:]), published(case, list(case.signs)[:-1])
        X = case.X.fillna(pick(case.rng, *case.scale))
        return X, key, base, key.equated_to(base, X, X)

    for _, (X, key, base, equated) in completed(equate, rating_cases(20)):
        line, scores = equated.equating, equated.score(X)
        assert_same(scores, line.intercept + line.slope * key.score(X))
        assert_same(scores.mean(), base.score(X).mean())
        assert line.slope > 0
        assert 0 <= line.error < scores.std()
        assert_same(base.equated_to(equated, X, X).score(X), base.score(X))
        equated.save(tmp_path / "key.json")
        assert_same(ik.Key.load(tmp_path / "key.json").score(X), scores)


def test_correlations_are_those_of_pandas():
    def correlations(case):
        return ik.correlation_matrix(case.X)

    for case, found in completed(correlations, cases(SELECTORS, 20)):
        assert_same(found, case.X.corr())
