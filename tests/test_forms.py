"""Tests that were given in several forms."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone

import itemkey as ik

from . import plain_groups
from .test_scales import stored_copies

LEARNED = ["shrunk", "guttman", "biserial", "brogden", "proportion", "point_biserial"]


def sitting(n=4000, spans=((0, 26), (14, 40))):
    """A synthetic exam, with the answers that each group would have given and those that it saw.

    The last form has the hardest items and the ablest group, by about half an SD.
    """
    exam, rng = ik.synthetic.exam(n, 40), np.random.default_rng(40)
    order = np.argsort(-(exam.answers == exam.X).mean(axis=0), kind="stable")
    full = pd.DataFrame(exam.X[:, order], columns=[f"q{item}" for item in range(40)], dtype=float)
    answers = dict(zip(full, exam.answers[order].tolist(), strict=True))
    right = full.eq(pd.Series(answers)).sum(axis=1)
    leaning = (right - right.mean()) / right.std() + 3 * rng.normal(size=n)
    group = pd.qcut(leaning, len(spans), labels=False).to_numpy()
    shown = np.array([[start <= item < stop for item in range(40)] for start, stop in spans])[group]
    return full, full.where(shown), answers, group


def weighter(answers, method="shrunk", **settings):
    settings = {"blank": 0, "not_shown": np.nan} | settings
    return ik.OptionWeighter(method, answers=answers, **settings)


def gap(scores, group):
    return (scores[group == group.max()].mean() - scores[group == 0].mean()) / scores.std()


@pytest.mark.parametrize("spans", [((0, 26), (14, 40)), ((0, 18), (10, 30), (22, 40))])
@pytest.mark.parametrize("method", ["number_right", "formula", "shrunk", "guttman", "biserial"])
def test_the_gap_between_groups_is_recovered(method, spans):
    full, X, answers, group = sitting(20_000, spans)
    truth = gap(weighter(answers, method, not_shown=None).fit(full).key_.score(full), group)
    assert 0.4 < truth < 0.8
    key = weighter(answers, method).fit(X).key_
    # In SDs of the whole exam: a short form's own SD holds more error.
    found = gap(key.score(X), group) * key.score(X).std() / key.score(full).std()
    assert found == pytest.approx(truth, abs=0.1)


@pytest.mark.parametrize("method", ["number_right", *LEARNED, "vertical_percent"])
@pytest.mark.parametrize("omit", ["wrong", "own"])
def test_one_whole_form_gives_the_ordinary_key(method, omit):
    full, _, answers, _ = sitting(300)
    settings = {} if method == "number_right" else {"against": "rest", "omit": omit}
    plain = weighter(answers, method, not_shown=None, **settings)
    formed = weighter(answers, method, **settings)
    np.testing.assert_allclose(*(w.fit_transform(full) for w in (plain, formed)), atol=1e-9)
    first, second = (ik.estimate_reliability(w, full, random_state=0) for w in (plain, formed))
    assert (first.estimate, first.baseline) == pytest.approx((second.estimate, second.baseline))


def test_naming_a_form_is_not_answering_it():
    full, X, answers, group = sitting(600)
    X, y = X.assign(form=group), full.eq(answers).sum(axis=1)
    fitted = weighter(answers, not_shown=None, form="form").fit(X, y)
    X.iloc[:10, :-1] = np.nan
    assert fitted.score(X, y) == pytest.approx(fitted.score(X[10:], y[10:]))


def test_scores_and_weights_follow_their_definitions():
    _, X, answers, _ = sitting(600)
    key = weighter(answers, "number_right").fit(X).key_
    right = X.eq(pd.Series(answers)).astype(float).where(X.notna()).to_numpy()
    (means, loadings, errors), shown = (
        np.transpose(key.scale_set.layout.links),
        X.notna().to_numpy(),
    )
    lead, reach = np.nansum(right - means, axis=1), shown @ loadings
    np.testing.assert_allclose(key.score(X), means.sum() + loadings.sum() * lead / reach)
    sem = key.with_norms(X).score_frame(X)["sem"]
    np.testing.assert_allclose(sem, np.sqrt(shown @ errors) * loadings.sum() / reach)

    rest = pd.Series((lead - (right - means)[:, 3]) / (reach - loadings[3])).dropna()
    standard = ((rest - rest.mean()) / rest.std(ddof=0)).groupby(X["q3"]).mean()
    rule = weighter(answers, "guttman", n_iter=1, omit="own").fit(X).key_.rules["q3"]
    np.testing.assert_allclose(rule.weights, standard[list(rule.options)])
    item = ik.analyze_items(X, answers, blank=0, not_shown=np.nan).items.loc["q3"]
    expected = np.nanmean(right[:, 3]), rest.corr(pd.Series(right[:, 3])), len(rest)
    assert tuple(item[["difficulty", "item_rest_r", "n_people"]]) == pytest.approx(expected)
    assert item["blank_rate"] == (X["q3"] == 0).sum() / len(rest)


@pytest.mark.parametrize("method", ["number_right", "formula", "shrunk"])
@pytest.mark.parametrize("equivalent", [False, True])
@pytest.mark.parametrize("share_shown", [1, 0.5])
def test_links_match_their_twin(method, equivalent, share_shown):
    _, X, answers, _ = sitting(300, ((0, 18), (10, 30), (22, 40)))
    X = X.where(np.random.default_rng(0).uniform(size=X.shape) < share_shown)
    answers["q3"] = answers["q3"] % 4 + 1
    key = weighter(answers, method, options=[1, 2, 3, 4], equivalent_groups=equivalent).fit(X).key_
    expected = plain_groups.links(key.item_scores(X).to_numpy(), equivalent)
    np.testing.assert_allclose(key.scale_set.layout.links, expected, atol=1e-7)


def unlike_groups(design, rng):
    """A synthetic exam whose second group is about an SD abler, and 1.3 times as spread."""
    second, fifth = np.arange(3000) >= 1500, np.arange(60) // 12
    ability = np.where(second, 0.6 + 1.3 * rng.normal(size=3000), rng.normal(size=3000) - 0.6)
    right = rng.logistic(size=(3000, 60)) < ability[:, None] - rng.normal(size=60)
    full = np.where(right, 1.0, rng.integers(2, 5, right.shape))
    booklet = 2 * second[:, None] + rng.integers(0, 2, (3000, 1))
    two = np.where(second[:, None], np.arange(60) >= 20, np.arange(60) < 40)
    shown = {
        "two": two,
        "chain": (fifth == booklet) | (fifth == booklet + 1),
        "drawn": two & (rng.uniform(size=right.shape) < 0.7),
    }
    return full, np.where(shown[design], full, np.nan), second


@pytest.mark.parametrize("design", ["two", "chain", "drawn"])
@pytest.mark.parametrize("method", ["number_right", "shrunk", "biserial"])
def test_groups_keep_their_gap_and_their_spreads(design, method):
    rng, errors = np.random.default_rng(0), []
    for _ in range(16):
        full, X, second = unlike_groups(design, rng)
        key = weighter([1] * 60, method).fit(X).key_
        whole, equated = key.score(full), key.score(X)
        unit = np.sqrt((whole[second].var() + whole[~second].var()) / 2)
        gaps = [(s[second].mean() - s[~second].mean()) / unit for s in (whole, equated)]
        ratios = [s[second].std() / s[~second].std() for s in (whole, equated)]
        errors.append([gaps[1] - gaps[0], ratios[1] / ratios[0] - 1])
    assert (np.abs(np.mean(errors, axis=0)) < [0.03, 0.06]).all()


@pytest.mark.parametrize("method", ["number_right", "shrunk"])
def test_two_forms_are_equated_by_levines_method(method):
    _, X, second = unlike_groups("two", np.random.default_rng(1))
    key = weighter([1] * 60, method).fit(X).key_
    expected = plain_groups.levine(key.item_scores(X).to_numpy(), second)
    np.testing.assert_allclose(key.score(X), expected, atol=0.02 * expected.std())


def test_every_way_of_marking_and_storing_gives_the_same_scores(tmp_path):
    _, X, answers, group = sitting(400)
    expected = weighter(answers).fit(X).key_.with_norms(X).score_frame(X)
    alike = pd.concat([pd.Series(np.array(["A", "7"])[group], name="form"), X.where(X > 0)], axis=1)
    for data, settings in [
        (X, {}),
        (X.fillna(7).replace(0, np.nan), {"not_shown": 7, "blank": None}),
        (X.astype(object).fillna("skip"), {"not_shown": "skip"}),
        (alike, {"form": "form", "not_shown": None, "blank": None}),
    ]:
        fitted = weighter(answers, **settings).fit(data)
        assert list(data.columns[fitted.get_support()]) == list(X)
        key = fitted.key_.with_norms(data)
        for copy in stored_copies(key, tmp_path):
            assert copy.scale_set.layout == key.scale_set.layout
            pd.testing.assert_frame_equal(copy.score_frame(data), expected)
        assert key.score(data.iloc[5]).tolist() == [key.score(data)[5]]
    polars = pl.from_pandas(alike)
    np.testing.assert_allclose(clone(fitted).fit(polars).key_.score(polars), expected["score"])
    with pytest.raises(ik.InputError, match="no column 'form'"):
        key.score(alike.drop(columns="form"))
    with pytest.raises(ik.InputError, match="not on it"):
        key.score(alike.assign(form="A"))
    with pytest.raises(ik.InputError, match="'C' for a form"):
        key.score(alike.assign(form="C"))
    with pytest.raises(ValueError, match="build the key again"):
        ik.Key.from_frame(key.to_frame().assign(weight=lambda table: table["weight"].round(1)))


def test_an_item_that_no_form_showed_has_no_figures():
    _, X, answers, _ = sitting(200)
    found = ik.analyze_items(X.assign(q0=np.nan), answers, blank=0, not_shown=np.nan)
    assert found.items.loc["q0"].dropna().to_dict() == {"n_people": 0}
    assert found.plot("q0").axes[0].get_legend() is None


def test_each_form_has_its_reliability():
    _, X, answers, group = sitting(2000)
    found = ik.reliability(weighter(answers, "number_right").fit(X).key_, X)
    for form, taken in zip((1, 2), pd.unique(group), strict=True):
        part = X[group == taken].dropna(axis=1)
        plain = weighter({q: answers[q] for q in part}, "number_right", not_shown=None).fit(part)
        expected = len(part), 26, ik.reliability(plain.key_, part).alpha
        assert tuple(found.forms.loc[form, ["n_people", "n_items", "alpha"]]) == pytest.approx(
            expected
        )
    estimate = ik.estimate_reliability(weighter(answers), X, random_state=0)
    assert [found.alpha, estimate.baseline] == pytest.approx(
        [found.forms["alpha"].mean()] * 2, abs=0.04
    )


def test_estimates_and_studies_refit_the_links():
    full, X, answers, _ = sitting(150)
    y = full.eq(pd.Series(answers)).sum(axis=1) + 4 * np.random.default_rng(1).normal(size=150)
    for method in "number_right", "shrunk":
        builder = weighter(answers, method)

        def literal(X, y, builder=builder):
            return clone(builder).set_params(options=[1, 2, 3, 4], check=False).fit(X).key_.score

        for how in "kfold", "loo":
            found = [ik.estimate_validity(b, X, y, how, random_state=0) for b in (builder, literal)]
            assert found[0].estimate == pytest.approx(found[1].estimate, abs=1e-6)
    # In samples this small, some items are seen by nobody.
    X = X.where(np.random.default_rng(2).uniform(size=X.shape) < 0.4)
    builders = {method: weighter(answers, method, against="rest") for method in LEARNED}
    study = ik.simulate_reliability(builders, X, sample_sizes=[8], n_replications=3, random_state=0)
    assert np.isfinite(study.records.select_dtypes("number")).all(axis=None)


@pytest.mark.parametrize("as_words", [False, True])
def test_a_version_in_another_order_is_refused_by_name(as_words):
    full, _, answers, _ = sitting(300)
    rng, versions = np.random.default_rng(0), np.resize(["one", "two", "three"], 300)
    if as_words:
        words = dict(enumerate([None, "red", "green", "blue", "black"]))
        full, answers = full.map(words.get), {item: words[a] for item, a in answers.items()}
    named = weighter(answers, not_shown=None, form="version")
    named.fit(full.assign(version=versions))
    full.iloc[1::3] = full.to_numpy()[1::3, rng.permutation(40)]
    with pytest.raises(ik.InputError, match="form 'two' score at chance") as caught:
        named.fit(full.assign(version=versions))
    assert caught.value.kind == "form_at_chance"
    named.set_params(check=False).fit(full.assign(version=versions))


def test_an_unnamed_form_in_another_order_is_known_by_its_first_person():
    _, X, answers, group = sitting(300)
    order = np.random.default_rng(0).permutation(26)
    X.iloc[group == 0, :26] = X.to_numpy()[group == 0][:, order]
    with pytest.raises(ik.InputError, match=f"form of person {group.argmin()} score at chance"):
        weighter(answers).fit(X)


@pytest.mark.parametrize("n_people", [90, 300, 3000])
def test_a_hard_form_is_cleared_by_its_common_items(n_people):
    _, X, answers, _ = sitting(n_people, ((0, 18), (10, 30), (22, 40)))
    weighter(answers).fit(X)


@pytest.mark.parametrize("size", [5, 30, 300])
def test_a_weak_group_is_not_taken_for_a_version_in_another_order(size):
    rng, weak = np.random.default_rng(size), np.arange(2 * size) < size
    for _ in range(30):
        logits = rng.normal(size=(2 * size, 1)) + 1 - weak[:, None] - rng.normal(size=30)
        right = rng.logistic(size=logits.shape) < logits
        answers = rng.integers(4, size=30)
        X = pd.DataFrame((answers + ~right * rng.integers(1, 4, right.shape)) % 4).add_prefix("q")
        data = ik.Dataset(X.assign(form=weak), answers=answers.tolist(), form="form")
        assert "form_at_chance" not in [found.kind for found in data.findings]


def test_forms_without_common_items_need_equivalent_groups():
    full, X, answers, group = sitting(600, ((0, 20), (20, 40)))
    for data in X, pd.concat([X, full[:1]]):
        with pytest.raises(ik.InputError, match="equivalent_groups=True"):
            weighter(answers).fit(data)
    scores = weighter(answers, equivalent_groups=True).fit(X).key_.score(X)
    assert gap(scores, group) == pytest.approx(0, abs=1e-9)


def test_each_person_may_have_their_own_draw_of_items():
    full, _, answers, _ = sitting(2000)
    X = full.where(np.random.default_rng(1).uniform(size=full.shape).argsort(axis=1) < 20)
    key = weighter(answers, "number_right").fit(X).key_
    whole = full.eq(pd.Series(answers)).sum(axis=1)
    assert key.score(full).tolist() == whole.tolist()
    assert key.score(X).mean() == pytest.approx(whole.mean(), abs=0.2)
    assert ik.reliability(key, X).forms.empty
    with pytest.warns(UserWarning, match="score NaN"):
        assert np.isnan(key.score(X[:1] * np.nan)[0])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"not_shown": None}, "not_shown="),
        ({"not_shown": 0, "blank": None}, "booklet design"),
        ({"against": "criterion"}, "against a criterion"),
        ({"not_shown": None, "blanks_are_omits": True, "equivalent_groups": True}, "no meaning"),
    ],
)
def test_mistakes_are_named(settings, message):
    _, X, answers, group = sitting(300)
    with pytest.raises(ik.InputError, match=message):
        weighter(answers, **settings).fit(X, group)


def test_the_forms_may_be_the_subgroups_of_a_validation():
    full, taken, answers, group = sitting(400)
    builder, y = weighter(answers, not_shown=None, form="form"), full.eq(answers).sum(axis=1)
    found = ik.validate(builder, taken.assign(form=group), y, subgroups="form")
    assert found.subgroups["n"].tolist() == np.bincount(group).tolist()


@pytest.mark.parametrize("n_moved", [8, 15, 24])
def test_a_version_with_one_section_in_another_order_is_refused(n_moved):
    exam = ik.synthetic.exam(600, 30)
    X = pd.DataFrame(exam.X).add_prefix("q")
    weighter = ik.OptionWeighter(answers=exam.answers, blank=0, form="version")
    weighter.fit(X.assign(version=["a", "b"] * 300))
    X.iloc[1::2, :n_moved] = np.roll(X.iloc[1::2, :n_moved], 1, axis=1)
    with pytest.raises(ik.InputError, match="form 'b' score at chance"):
        weighter.fit(X.assign(version=["a", "b"] * 300))


@pytest.mark.parametrize("n_common", [0, 40])
def test_forms_of_very_many_items_need_no_table_of_items_by_items(n_common):
    rng, n_items = np.random.default_rng(0), 30_000
    X = 1 + (rng.normal(size=(60, 1)) + rng.normal(size=(60, n_items)) > 0).astype("u1")
    X[:30, : n_items // 2] = X[30:, n_items // 2 + n_common :] = 9
    weighter = ik.OptionWeighter(answers=[2] * n_items, not_shown=9)
    if n_common:
        assert len(weighter.fit(X).key_.items) == n_items
    else:
        with pytest.raises(ik.InputError, match="no item in common"):
            weighter.fit(X)


def test_the_reliability_of_a_very_long_key_is_refused():
    X = np.random.default_rng(0).integers(1, 3, (10, 20_001))
    key = ik.OptionWeighter("number_right", answers=[2] * X.shape[1]).fit(X).key_
    with pytest.raises(ValueError, match="limited to 20000 items"):
        ik.reliability(key, X)
