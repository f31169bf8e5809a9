"""A finished key, a year later. Every figure is held to a plain computation."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx  # noqa: PT013
from scipy.stats import pearsonr
from sklearn.linear_model import Ridge

import itemkey as ik
from itemkey.validation.drift import has_drifted, lacks_low_scores

CUT = 19


def cohort(n, seed):
    """Synthetic people, among whom group "b" scores lower, and q5 is worded backwards."""
    rng = np.random.default_rng(seed)
    group = rng.choice(["a", "b"], n, p=[0.6, 0.4])
    trait = rng.normal(size=n) - 0.6 * (group == "b")
    ratings = (3 + trait[:, None] + rng.normal(size=(n, 6))).round().clip(1, 5)
    ratings[:, 5] = 6 - ratings[:, 5]
    people = pd.DataFrame(ratings).add_prefix("q")
    return people.assign(group=group, y=trait + rng.normal(size=n), old=trait + rng.normal(size=n))


ITEMS = [f"q{number}" for number in range(6)]
FIRST, POOL = cohort(800, 0), cohort(1500, 1)
KEY = ik.ItemSelector(6).fit(FIRST[ITEMS], FIRST["y"]).key_.with_norms(FIRST)
SCORES = POOL[ITEMS[:5]].sum(axis=1) + 6 - POOL["q5"]
HIRES = POOL[SCORES >= CUT]


def validate(people=HIRES, key=KEY, **given):
    return ik.validate(key, people, people["y"], **{"cut": CUT, "subgroups": "group"} | given)


def test_the_validity_is_the_plain_correlation():
    found, expected = validate(POOL, covariates="old"), pearsonr(SCORES, POOL["y"])
    assert found.key is KEY
    assert found.validity.estimate == approx(expected.statistic)
    assert found.validity.confidence_interval(0.9) == approx(
        tuple(expected.confidence_interval(0.9)), abs=2e-3
    )

    def adjusted_r_squared(*predictors):
        design = np.column_stack([np.ones(len(POOL)), *predictors])
        squares = np.linalg.lstsq(design, POOL["y"], rcond=None)[1][0]
        return 1 - squares / (len(POOL) - design.shape[1]) / POOL["y"].var()

    gain = adjusted_r_squared(POOL["old"], SCORES) - adjusted_r_squared(POOL["old"])
    assert found.incremental.estimate == approx(gain)
    assert repr(pickle.loads(pickle.dumps(found))) == repr(found)


def test_one_of_the_keys_items_can_also_divide_people():
    assert validate(POOL, subgroups="q0").subgroups["n"].sum() == len(POOL)


def test_clusters_widen_the_limits():
    twice = pd.concat([POOL, POOL]).reset_index(names="person")
    widths = [
        np.ptp(validate(people, **more).validity.confidence_interval())
        for people, more in ((POOL, {}), (twice, {"groups": "person"}))
    ]
    assert widths[1] == approx(widths[0], rel=0.1)


def test_every_cut_has_its_rates():
    found = validate(POOL, success=0.5)
    assert found.cuts.index.tolist() == sorted(set(SCORES))
    for cut, row in found.cuts.iterrows():
        passed = cut <= SCORES
        rates = passed.groupby(POOL["group"]).mean()
        assert row["n"] == passed.sum()
        assert row["pass_rate"] == approx(passed.mean())
        assert row["success_rate"] == approx((POOL["y"][passed] >= 0.5).mean())
        assert row["impact_ratio"] == approx(rates.min() / rates.max())
    assert found.pass_rate == found.cuts.loc[CUT, "pass_rate"]
    assert found.cuts.loc[CUT, "group"] == "b"


def test_impact_comes_from_the_applicants():
    found = validate(applicants=POOL)
    rates = (SCORES >= CUT).groupby(POOL["group"]).mean()
    assert found.pass_rate == approx((SCORES >= CUT).mean())
    assert found.subgroups["pass_rate"].tolist() == approx(rates.tolist())
    assert found.cuts.loc[CUT, "impact_ratio"] == approx(rates["b"] / rates["a"])
    assert found.subgroups["n_applicants"].to_dict() == POOL["group"].value_counts().to_dict()
    assert found.subgroups["n"].to_dict() == HIRES["group"].value_counts().to_dict()
    assert found.cuts["success_rate"].first_valid_index() == CUT
    assert found.sd_ratio == approx(SCORES[SCORES >= CUT].std() / SCORES.std())
    low, high = found.corrected.loc["range restriction", ["low", "high"]]
    assert found.validity.estimate < low < SCORES.corr(POOL["y"]) < high
    assert "under four fifths" in repr(found.report())
    assert "give the applicants too" in repr(validate().report())


@pytest.mark.parametrize(
    "applicants", [pl.from_pandas(POOL), ik.Dataset(POOL[ITEMS], subgroups=POOL["group"].tolist())]
)
def test_applicants_come_in_any_form(applicants):
    expected = validate(applicants=POOL).subgroups
    pd.testing.assert_frame_equal(validate(applicants=applicants).subgroups, expected)


@pytest.mark.parametrize("builder", [ik.ItemSelector(6), Ridge()])
def test_a_builders_impact_comes_from_the_applicants_too(builder):
    given = {"subgroups": FIRST["group"], "applicants": POOL, "selection_ratio": 0.4}
    found = ik.validate(builder, FIRST[ITEMS], FIRST["y"], **given)
    scores = pd.Series(builder.fit(FIRST[ITEMS], FIRST["y"]).predict(POOL[ITEMS])).round(9)
    passed = scores >= scores.nlargest(600).min()
    expected = passed.groupby(POOL["group"]).mean().tolist()
    assert found.subgroups["pass_rate"].tolist() == approx(expected)


def test_a_group_of_which_nobody_was_hired_is_shown():
    applicants = POOL.assign(group=POOL["group"].mask(SCORES < 12, "c"))
    row = validate(applicants=applicants).subgroups.loc["c"]
    assert row[["n", "n_applicants", "impact_ratio"]].tolist() == [0, (SCORES < 12).sum(), 0]


def test_hiring_only_one_group_is_no_reason_to_refuse():
    found = validate(HIRES.query("group == 'a'"), applicants=POOL, reference="b")
    assert found.subgroups["n"]["b"] == 0
    assert found.subgroups["impact_ratio"]["a"] > found.subgroups["impact_ratio"]["b"] == 1
    assert "Slopes and intercepts" in found.report().html


def test_applicants_without_subgroups_leave_the_impact_unknown():
    with pytest.warns(ik.InputWarning, match="no column with the groups of 'group'"):
        found = validate(applicants=POOL[ITEMS])
    assert found.subgroups["impact_ratio"].isna().all()
    assert found.subgroups["validity"].notna().all()
    assert "groups are not known" in found.report().html


def test_another_column_with_the_same_codes_is_not_taken_for_the_subgroups():
    with pytest.warns(ik.InputWarning, match="no column with the groups of 'group'"):
        validate(applicants=ik.Dataset(POOL[ITEMS], subgroups={"site": POOL["group"]}))


def test_sheets_that_get_no_decision_are_left_out():
    people = POOL.copy()
    people.loc[:49, ITEMS] = people.loc[50:99, ITEMS[:4]] = np.nan
    found, expected = validate(people, applicants=people), validate(POOL[100:])
    assert found.validity.n_left_out == 100
    assert found.validity.estimate == approx(expected.validity.estimate)
    assert found.pass_rate == expected.pass_rate


def test_a_cut_on_fractional_scores_passes_whom_the_key_does():
    weighter = ik.OptionWeighter(against="criterion").fit(FIRST[ITEMS], FIRST["y"])
    key = weighter.key_.with_norms(FIRST)
    found = validate(POOL, key, cut=round(key.score(POOL)[0], 6))
    assert found.cut in found.cuts.index
    assert 30 < len(found.cuts) < 200
    for cut, rate in found.cuts["pass_rate"].items():
        assert rate == approx((key.score_frame(POOL, cut=cut)["decision"] == "pass").mean())


@pytest.mark.parametrize("builder", [ik.ItemSelector(6), ik.OptionWeighter(against="criterion")])
def test_drift_shows_in_the_scores_and_in_the_item_that_moved(builder):
    key = builder.fit(FIRST[ITEMS], FIRST["y"]).key_.with_norms(FIRST)
    coached = POOL.assign(q2=(POOL["q2"] + 1).clip(1, 5), q3=POOL["q3"].mask(POOL.index < 300))
    found = validate(coached, key, cut=None)
    then, now = key.score(FIRST), key.score(coached)
    assert found.drift["shift"].iloc[-1] == approx((now.mean() - then.mean()) / then.std(ddof=1))
    earlier = key.item_scores(FIRST).mean()
    points = key.item_scores(coached).mask(coached[ITEMS].isna())
    items = found.item_drift
    assert items["shift"].tolist() == approx(((points.mean() - earlier) / points.std()).tolist())
    assert items["blank_rate"].tolist() == [0, 0, 0, 0.2, 0, 0]
    assert items.index[has_drifted(items)].tolist() == ["q2"]


def test_a_key_that_holds_no_means_claims_no_drift():
    found = validate(POOL, ik.Key.from_signs([*ITEMS[:5], "-q5"], scale=(1, 5)))
    assert found.drift is None
    assert found.item_drift["shift"].isna().all()
    assert found.validity.estimate == approx(SCORES.corr(POOL["y"]))


def test_the_page_says_only_what_was_done():
    page = validate(applicants=POOL).report().html
    assert "A finished key was applied as it stood" in page
    assert all(text not in page for text in ("ross-validat", "Apparent", "very people"))
    assert "very people on whom the key was normed" in validate(FIRST).report().html


def test_a_key_with_scales_gives_the_criterions_own():
    other = ik.Key.from_signs(["q0"], scale=(1, 5))
    assert validate(key=ik.Key.from_scales({"x": other, "y": KEY})).key == KEY
    with pytest.raises(ik.InputError, match=r"such as key\['x'\]"):
        validate(key=ik.Key.from_scales({"x": other, "z": KEY}))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"cut": 76}, "passes nobody: the scores run from 19 to 30"),
        ({"cut": np.nan}, "cut must be"),
        ({"selection_ratio": 0.5}, "not both"),
        ({"people": HIRES[:9]}, "9 have both"),
        ({"people": HIRES.assign(q1=7)}, "to item 'q1' lies outside the scale"),
        ({"people": HIRES.assign(y=(HIRES["y"] > 0).mask(HIRES.index < 9, 999) * 1.0)}, "999"),
        ({"people": HIRES.drop(columns="q1")}, "q1"),
        ({"key": Ridge()}, "needs a key"),
    ],
)
def test_bad_input_is_named(given, message):
    with pytest.raises(ValueError, match=message):
        validate(**given)


def test_hires_are_recognised_from_the_norms_without_a_cut():
    alike = HIRES.assign(group=np.resize(["a", "b"], len(HIRES)))
    text = repr(validate(alike, cut=None).report())
    assert "None of these people scores as low" in text
    assert all(claim not in text for claim in ("the norms may not suit", "have moved by over"))
    assert "lowest impact ratio" not in text
    assert "give everyone who applied" in repr(validate(applicants=HIRES).report())


@pytest.mark.parametrize("n_people", [15, 60, 400])
def test_like_people_are_not_taken_for_hires(n_people):
    for seed in range(2, 12):
        assert not lacks_low_scores(validate(cohort(n_people, seed), cut=None)._background.pool)


def test_people_who_all_score_higher_have_drifted_and_were_not_selected():
    coached = POOL.assign(q2=(POOL["q2"] + 2).clip(1, 5))
    text = repr(validate(coached, cut=None).report())
    assert "the norms may not suit" in text
    assert "give the applicants" not in text


def test_a_typed_fill_is_not_taken_for_an_earlier_mean():
    table = ik.ItemSelector(6).fit(FIRST[ITEMS], FIRST["y"]).key_.to_frame()
    assert validate(POOL, ik.Key.from_frame(table)).item_drift["shift"].notna().all()
    assert validate(POOL, ik.Key.from_frame(table.assign(fill=3))).item_drift["shift"].isna().all()


@pytest.mark.parametrize("subgroups", ["group", ["group", "q0"]])
def test_groups_that_need_different_lines_are_among_the_findings(subgroups):
    underrated = POOL.assign(y=POOL["y"] + (POOL["group"] == "b"))
    note = "every group in 'group': their intercepts differ"
    assert note in repr(validate(underrated, subgroups=subgroups).report())
    shuffled = POOL.assign(group=POOL["group"].to_numpy()[::-1])
    assert "every group in 'group'" not in repr(validate(shuffled, subgroups=subgroups).report())


def test_the_correction_for_range_is_thorndikes():
    r = SCORES[SCORES >= CUT].corr(HIRES["y"])
    widening = SCORES.std() / SCORES[SCORES >= CUT].std()
    expected = r * widening / np.sqrt(1 + r**2 * (widening**2 - 1))
    found = validate(applicants=POOL).corrected
    assert found.loc["range restriction", "estimate"] == approx(expected)


@pytest.mark.parametrize(("n_lacking", "is_named"), [(299, False), (300, True)])
def test_many_people_without_a_criterion_may_be_applicants(n_lacking, is_named):
    people = POOL.assign(y=POOL["y"].mask(POOL.index < n_lacking))
    text = " ".join(repr(validate(people).report()).split())
    assert (f"leave out {n_lacking} people" in text) == is_named


@pytest.mark.parametrize("cells_at_once", [2**23, 3500])
def test_a_key_from_signs_keeps_its_items_means_with_its_norms(
    cells_at_once, monkeypatch, tmp_path
):
    monkeypatch.setattr("itemkey.keys.item_means.CELLS_AT_ONCE", cells_at_once)
    first = FIRST.assign(q0=FIRST["q0"].mask(FIRST["q1"] > 3), q4=FIRST["q4"].mask(FIRST.index > 8))
    first.loc[first.index >= 700, ["q1", "q2", "q3"]] = np.nan  # These answered under half.
    key = ik.Key.from_signs([*ITEMS[:5], "-q5"], scale=(1, 5)).with_norms(first)
    expected = first[ITEMS][:700].assign(q4=np.nan, q5=6 - first["q5"]).mean()
    key.save(tmp_path / "key.json")
    ik.files.write_csv(key.to_frame(), tmp_path / "key.csv")
    table = ik.files.read_weights(tmp_path / "key.csv")
    coached = POOL.assign(q0=POOL["q0"].mask(POOL["q1"] > 3), q2=(POOL["q2"] + 1).clip(1, 5))
    for copy in key, ik.Key.load(tmp_path / "key.json"), ik.Key.from_frame(table):
        items = validate(coached, copy).item_drift
        np.testing.assert_allclose(items["earlier_mean"], expected)
        assert items.index[has_drifted(items)].tolist() == ["q2"]


def test_an_exams_earlier_mean_counts_an_omission_as_wrong():
    answers = [3] * 6
    first = FIRST[ITEMS].assign(q1=FIRST["q1"].mask(FIRST.index % 9 == 0))
    key = ik.OptionWeighter("number_right", answers=answers).fit(first).key_.with_norms(first)
    items = validate(POOL, key, cut=None).item_drift
    np.testing.assert_allclose(items["earlier_mean"], (first == answers).mean())


def test_an_items_interval_counts_only_the_norm_group_who_answered_it(tmp_path):
    first = FIRST.assign(q0=FIRST["q0"].mask(FIRST.index >= 50))
    key = ik.Key.from_signs([*ITEMS[:5], "-q5"], scale=(1, 5)).with_norms(first)
    key.save(tmp_path / "key.json")
    margins = 1.959964 * np.sqrt(1 / len(POOL) + 1 / first[ITEMS].count())
    for copy in key, ik.Key.load(tmp_path / "key.json"), ik.Key.from_frame(key.to_frame()):
        items = validate(POOL, copy).item_drift
        np.testing.assert_allclose(items["high"] - items["shift"], margins, rtol=1e-6)


@pytest.mark.parametrize("subject", [KEY, Ridge()])
def test_a_refusal_names_a_remedy_that_the_call_can_take(subject):
    with pytest.raises(ik.InputError, match="give a Dataset with check=False"):
        ik.validate(subject, POOL[ITEMS], POOL["q0"].rename("y"))
    vouched = ik.Dataset(POOL[ITEMS], POOL["q0"].rename("y"), check=False)
    assert ik.validate(subject, vouched).validity.estimate > 0.5
