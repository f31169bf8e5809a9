import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import Ridge

import itemkey as ik
from tests import samples

SELECTOR = ik.ItemSelector(4)
ITEMS, Y = samples.ratings(200, 10)
X, y = pd.DataFrame(ITEMS).add_prefix("q"), pd.Series(Y)
AGE, SEX = (
    pd.Series(np.arange(200) % 40 + 20.0, name="age"),
    pd.Series(["f", "m"] * 100, name="sex"),
)


def validate(X=X, y=y, builder=SELECTOR, **given):
    return ik.validate(builder, X, y, **{"covariates": AGE, "subgroups": SEX} | given)


def assert_alike(a, b):
    assert a.incremental.estimate == pytest.approx(b.incremental.estimate)
    pd.testing.assert_frame_equal(a.subgroups, b.subgroups)


def test_the_validity_scores_and_key_are_the_usual_ones():
    found, estimate = validate(), ik.estimate_validity(SELECTOR, X, y, random_state=0)
    assert found.validity == estimate
    assert np.array_equal(found.scores, estimate.scores)
    assert found.key == ik.ItemSelector(4).fit(X, y).key_
    assert not hasattr(SELECTOR, "key_")
    assert found.auc is found.corrected is None
    assert repr(pickle.loads(pickle.dumps(found))) == repr(found)


def test_variables_come_in_any_form():
    found, whole = validate(), X.assign(age=AGE, sex=SEX)
    assert_alike(validate(covariates=AGE[::-1].to_frame(), subgroups=SEX[::-1]), found)
    assert_alike(validate(covariates=[*AGE], subgroups=["f", "m", " F", "M "] * 50), found)
    assert_alike(validate(covariates=np.c_[AGE, 2 * AGE + 1e9, np.ones(200)]), found)
    for frame in whole, pl.from_pandas(whole):
        assert_alike(validate(frame, covariates=["age"], subgroups="sex"), found)
    several = validate(subgroups={"sex": SEX, "old": AGE > 40}, reference="M")
    assert [*several.subgroups.index] == [("sex", "f"), ("sex", "m"), ("old", False), ("old", True)]
    assert several.subgroups.loc[("sex", "m"), ["d", "impact_ratio"]].tolist() == [0, 1]


def test_a_blank_leaves_a_person_out_of_that_figure_only():
    age, sex = AGE.mask(AGE.index < 5, -99), [np.nan, "", "NA", None, *SEX[4:]]
    known, builder = y.mask(y.index >= 190), ik.ItemSelector(4, blank=-99)
    found = validate(y=known, builder=builder, covariates=age, subgroups=sex)
    assert (found.validity.n_people, found.incremental.n_people) == (190, 185)
    assert found.subgroups["n"].to_dict() == {"f": 93, "m": 93}
    assert np.isnan(found.scores).sum() == 10


def test_a_tiny_group_gets_wide_limits_and_is_nobodys_reference():
    best = np.argsort(validate().scores)
    groups = np.array(SEX, object)
    groups[best[-3:]], groups[best[0]] = "few", "one"
    table = validate(subgroups=groups).subgroups
    assert table.loc["few", "impact_ratio"] > 1
    assert table.loc["one", "impact_ratio"] == 0
    assert table.loc["one", "impact_ratio_high"] > 1
    assert table.loc[["few", "one"], "validity"].isna().all()


@pytest.mark.parametrize("builder", [Ridge(), lambda X, y: lambda X: np.zeros(len(X))])
def test_any_builder_will_do(builder):
    found = validate(builder=builder)
    assert found.key is found.cut is None
    assert found.expectancy["success_rate"].mean() == pytest.approx(0.5)
    assert (found.incremental.estimate > 0) == isinstance(builder, Ridge)
    assert "Expectancy" in found.report().html


def test_applicants_need_only_the_keys_items():
    found = validate(applicants=X, subgroups=None)
    assert validate(applicants=X[found.key.items[::-1]], subgroups=None).sd_ratio == found.sd_ratio


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"covariates": y}, "predict the criterion perfectly"),
        ({"covariates": ["age"]}, "no column 'age'"),
        ({"covariates": AGE[1:]}, "indexes of X and covariates differ"),
        ({"covariates": AGE.mask(AGE.index < 5, 999)}, "'age' holds 999"),
        ({"covariates": AGE.astype(object).mask(AGE.index < 1, "old")}, "numbers, but also 'old'"),
        ({"covariates": AGE.mask(AGE.index > 5)}, "only 6 people"),
        ({"subgroups": y}, "into bands"),
        ({"subgroups": ["f"] * 200}, "subgroups, not 1"),
        ({"reference": "x"}, "'x' is not among 'f', 'm'"),
        ({"success": 99}, "nobody would succeed"),
        ({"selection_ratio": 30}, "between 0 and 1"),
        ({"criterion_reliability": 0}, "between 0 and 1"),
        ({"applicants": X[:3]}, "at least 10 people"),
    ],
)
def test_bad_input_is_named(given, message):
    with pytest.raises(ValueError, match=message):
        validate(**given)


def test_dif_leaves_out_blank_ratings_and_grades_no_constant_item():
    ratings = X.astype(float)
    key = ik.ItemSelector(10).fit(ratings, y).key_
    ratings.loc[:39:2, "q0"], ratings["q1"] = np.nan, 3
    dif = ik.analyze_items(ratings, key=key, subgroups=SEX, reference="m").dif
    assert dif.loc["q0", "n"] <= 80 < dif.loc["q2", "n"]
    assert pd.isna(dif.loc["q1", "ets_class"])


@pytest.mark.parametrize(("lone", "outcome"), [(1, "succeeded"), (0, "did not succeed")])
def test_a_missing_auc_is_explained(lone, outcome):
    with pytest.warns(ik.InputWarning, match=f"only one person {outcome}, so there is no AUC"):
        found = ik.validate(SELECTOR, X, np.where(np.arange(200) == 7, lone, 1 - lone))
    assert np.isnan(found.auc)
