"""People who answered nothing, were not shown some items, or are in the data twice."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

import itemkey as ik
from tests.samples import assert_close

from .data import exam, refusal, scale, some


def test_people_who_answered_nothing_change_no_figure():
    (X, answers), (ratings, y) = exam(150), scale(150)
    weighter, selector = ik.OptionWeighter(answers=answers), ik.ItemSelector(4)

    def figures(n):
        sheets, rated, known = X.reindex(range(n)), ratings.reindex(range(n)), np.resize(y, n)
        key = weighter.fit(sheets).key_
        results = [
            ik.analyze_items(sheets, answers),
            ik.reliability(key, sheets),
            ik.estimate_reliability(weighter, sheets, random_state=0),
            ik.estimate_validity(selector, rated, known, random_state=0),
        ]
        counts = [weighter.n_left_out_, selector.fit(rated, known).n_left_out_]
        assert {*counts, *(result.n_left_out for result in results)} == {n - 150}
        study = ik.simulate_reliability(
            weighter, sheets, sample_sizes=[70], n_replications=3, random_state=0
        )
        return [
            *key.score(X),
            *(result.alpha for result in results[:2]),
            *(result.estimate for result in results[2:]),
            selector.score(rated, known),
            *study.records["cross_validation"],
        ]

    assert_close(figures(180), figures(150))
    key = weighter.key_
    assert_close(key.score(X.reindex([999])), sum(rule.blank for rule in key.rules.values()))


N, K = 600, 30
PEOPLE, ITEMS = np.arange(N)[:, None], np.arange(K)
RNG = np.random.default_rng(0)
UNSHOWN = {
    "nested": ITEMS // 10 > PEOPLE % 3,
    "rotated": ITEMS // 5 == PEOPLE % 6,
    "interleaved": (ITEMS > 9) & (ITEMS % 2 == PEOPLE % 2),
    "a short form for a few": (ITEMS > 23) & (PEOPLE > 539),
    "a random two thirds": RNG.random((N, K)).argsort(axis=1) < 10,
}
OMITTED = {
    "speeded": RNG.integers(12, 40, (N, 1)) <= ITEMS,
    "very speeded": RNG.normal(18, 6, (N, 1)).clip(8) <= ITEMS,
    "many omit a lot": RNG.random((N, K)) < RNG.beta(1, 1.5, (N, 1)),
    "all omit over half": RNG.random((N, K)) < 0.55,
    "hard items": RNG.random((N, K)) < np.linspace(0, 0.8, K),
}


@pytest.mark.parametrize("design", UNSHOWN)
@pytest.mark.parametrize("omits", [0, 0.05])
def test_unshown_items_are_refused_on_every_path(design, omits):
    X, answers = exam(N, K)
    key = ik.OptionWeighter(answers=answers).fit(X).key_
    X = X.mask(UNSHOWN[design] | some(X.shape, omits))
    for call in [
        lambda **said: ik.OptionWeighter(answers=answers, **said).fit(X),
        lambda **said: ik.analyze_items(X, answers, **said),
        lambda **said: ik.Codebook.infer(X, answers=answers, **said),
        lambda **said: ik.reliability(key, X, **said),
        lambda **said: key.with_norms(X, **said),
    ]:
        error = refusal(call)
        assert (error.kind, error.parameter) == ("booklets", "not_shown")
        call(blanks_are_omits=True)
    with pytest.warns(ik.InputWarning, match="booklet"):
        assert_close(key.score(ik.Dataset(X)), key.score(X))


@pytest.mark.parametrize("habit", OMITTED)
@pytest.mark.parametrize("n_people", [60, N])
def test_omits_are_no_booklets(habit, n_people):
    X, answers = exam(N, K)
    X = X.mask(OMITTED[habit])[:n_people]
    key = ik.OptionWeighter("number_right", answers=answers).fit(X).key_
    assert_close(key.score(X), (answers == X).sum(axis=1))


def test_a_few_people_who_skip_one_page_are_no_form():
    X, answers = exam(150, K)
    weighter, page = ik.OptionWeighter("number_right", answers=answers), (ITEMS // 6 == 2)
    few = X.mask(page & (PEOPLE[:150] % 10 == 0))
    assert_close(weighter.fit(few).key_.score(few), (answers == few).sum(axis=1))
    assert refusal(weighter.fit, X.mask(page & (PEOPLE[:150] % 5 == 0))).kind == "booklets"


@pytest.mark.parametrize("builder", [ik.ItemSelector(5), Ridge()])
@pytest.mark.parametrize("binary", [False, True])
def test_people_entered_twice_stay_together(builder, binary):
    rng = np.random.default_rng(0)
    X, y = rng.integers(1, 6, (100, 40)), rng.normal(size=100)
    rows = np.r_[0:100, 0:40]
    X, y = X[rows], (y > 0)[rows] if binary else y[rows]
    with pytest.warns(ik.InputWarning, match="40 rows repeat"):
        found = ik.estimate_validity(builder, X, y, "loo")
    assert_close(found.estimate, ik.estimate_validity(builder, X, y, "loo", groups=rows).estimate)
    with pytest.warns(ik.InputWarning, match="true validity will flatter"):
        ik.simulate_validity(ik.ItemSelector(5), X, y, sample_sizes=[30], n_replications=2)


@pytest.mark.parametrize(("k", "points"), [(4, 5), (8, 5), (12, 2), (30, 2)])
def test_rows_that_match_by_chance_are_left_alone(k, points):
    X, y = scale(2000, k, points=points)
    X[:60] = 1
    assert ik.estimate_validity(ik.ItemSelector(3), X, y > 0, random_state=0).method != "blend"


@pytest.mark.parametrize("equal", [True, False])
def test_a_permutation_test_holds_its_level_in_clusters(equal):
    rng, p_values = np.random.default_rng(0), []
    for seed in range(40):
        groups = np.repeat(np.arange(24), 6 if equal else rng.integers(2, 12, 24))
        X = rng.normal(size=(24, 15))[groups] + 0.5 * rng.normal(size=(len(groups), 15))
        y = rng.normal(size=24)[groups] + 0.5 * rng.normal(size=len(groups))
        settings = {"n_permutations": 19, "n_repeats": 1, "random_state": seed}
        builder = ik.ItemSelector(5, "staged")
        p_values += [
            [
                ik.permutation_test(builder, X, known, groups=together, **settings).p_value
                for known, together in [(y, groups), (y, None), (y + 4 * X[:, 0], groups)]
            ]
        ]
    null, ignored, real = (np.array(p_values) <= 0.05).sum(axis=0)
    assert null <= 5 < 20 <= min(ignored, real)
