"""What must hold of any estimate, validation or study."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import itemkey as ik
from itemkey.builders.weighter import FIXED
from itemkey.estimates.plans import AUTO, METHODS, UNSPLIT

from .cases import BUILDERS, SELECTORS, WEIGHTERS, assert_same, cases, completed, correlation, pick

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def splitting(case, method):
    rng, how = np.random.default_rng(case.seed), {"random_state": case.seed}
    if method not in UNSPLIT:
        how["n_repeats"] = pick(rng, 1, 2, 5)
    if method == "kfold":
        how["n_folds"] = pick(rng, None, 2, 5)
    if method == "holdout":
        how["test_size"] = pick(rng, None, 0.3)
    if method not in ("apparent", "posterior"):
        how["groups"] = pick(rng, None, None, np.arange(len(case.X)) // 2)
    return how


@pytest.mark.parametrize("method", METHODS)
def test_a_validity_lies_in_its_interval_and_can_be_repeated(method):
    def estimate(case):
        return ik.estimate_validity(case.builder, case.X, case.y, method, **splitting(case, method))

    kinds = SELECTORS if method == "posterior" else BUILDERS
    estimates = []
    for case, found in completed(estimate, cases(kinds, 14, sizes=(40, 61))):
        estimates.append(found.estimate)
        low, high = found.confidence_interval()
        narrow_low, narrow_high = found.confidence_interval(0.5)
        assert -1 <= low <= narrow_low < narrow_high <= high <= 1
        assert low <= found.estimate <= high or method == "apparent"
        assert (found.n_people, found.n_left_out) == (case.used.sum(), np.sum(~case.used))
        assert np.array_equal(np.isfinite(found.scores), case.used)
        # Which end of a short form is high depends on everyone, with a criterion or without.
        apparent = case.people(case.used).fit().apparent_validity_
        assert_same(abs(found.apparent), abs(apparent))
        data = ik.Dataset(case.X, 3 * case.y + 7)
        again = ik.estimate_validity(
            case.builder, data, method=method, n_jobs=1, **splitting(case, method)
        )
        assert_same(again.estimate, found.estimate)
    # The trait itself has a validity of .71.
    assert 0.3 < np.mean(estimates) < (0.9 if method == "apparent" else 0.71)


def with_one_coding(case):
    """So that a part of the people does not infer a coding of its own."""
    codebook = ik.Dataset(case.X, answers=getattr(case.builder, "answers", None)).codebook
    return replace(case, builder=clone(case.builder).set_params(codebook=codebook))


@pytest.mark.parametrize("method", ["holdout", "mosier", "kfold"])
def test_a_held_out_validity_is_that_of_keys_built_by_hand(method):
    n_parts = 3 if method == "kfold" else 2

    def estimate(case):
        parts = case.rng.permutation(len(case.X)) % n_parts
        return parts, ik.estimate_validity(case.builder, case.X, case.y, method, parts=parts)

    drawn = (case.people(case.used) for case in cases(BUILDERS, 14, sizes=(170,)))
    for case, (parts, found) in completed(estimate, drawn):
        case = with_one_coding(case)
        validities = []
        for part in [1] if method == "holdout" else range(n_parts):
            held = case.people(parts == part)
            validities.append(correlation(case.people(parts != part).fit().predict(held.X), held.y))
        # Predictions rise with the criterion, whichever end of a scale is high.
        assert_same(found.estimate * np.sign(found.apparent), np.mean(validities))


@pytest.mark.parametrize("split", ["auto", "items", "1-2-2-1", "odd-even"])
def test_a_reliability_lies_in_its_interval_and_can_be_repeated(split):
    def estimate(case, n_jobs=None):
        how = {"split": split, "n_folds": (None, 3, 5)[case.seed % 3], "random_state": case.seed}
        return ik.estimate_reliability(case.builder, case.X, case.y, n_jobs=n_jobs, **how)

    for case, found in completed(estimate, cases(BUILDERS, 14, sizes=(100, 170))):
        low, high = found.confidence_interval()
        assert low <= found.estimate <= high <= 1
        assert -1 <= found.apparent <= 1
        assert found.n_people + found.n_left_out == len(case.X)
        assert estimate(case, n_jobs=1).estimate == found.estimate
        if isinstance(case.builder, ik.OptionWeighter) and found.estimate > 0:
            assert_same(found.effective_length, ik.effective_length(found.estimate, found.baseline))
        if case.builder.method == "number_right":
            assert_same(found.estimate, found.baseline)


def test_a_permutation_test_counts_the_shuffles_that_do_as_well():
    def permute(case):
        how = {"n_permutations": 9, "n_repeats": 2, "random_state": case.seed}
        return ik.permutation_test(case.builder, case.X, case.y, **how)

    p_values = [found.p_value for _, found in completed(permute, cases(BUILDERS, 14))]
    assert set(p_values) <= set(np.arange(1, 11) / 10)
    assert np.median(p_values) == 0.1


@pytest.mark.parametrize("is_finished", [False, True])
def test_a_validation_agrees_with_its_own_scores(is_finished):
    def validate(case):
        rng, n_people = case.rng, len(case.X)
        return ik.validate(
            case.fit().key_ if is_finished else case.builder,
            case.X,
            case.y,
            covariates=rng.normal(size=n_people),
            subgroups=rng.choice(["f", "m"], n_people),
            selection_ratio=pick(rng, None, 0.5),
            criterion_reliability=0.8,
            random_state=case.seed,
        )

    for case, found in completed(validate, cases(BUILDERS, 14, sizes=(100, 170))):
        validity, used = found.validity, ~np.isnan(found.scores)
        scores, y = found.key.score(case.X)[used], case.y[used]
        assert used.sum() == validity.n_people > 0.9 * case.used.sum()
        if is_finished:
            assert_same(validity.estimate, correlation(scores, y))
            assert_same(found.pass_rate, np.mean(scores >= found.cut - 1e-9))
        else:
            alone = ik.estimate_validity(case.builder, case.X, case.y, random_state=case.seed)
            assert_same(validity.estimate, alone.estimate)
        low, high = validity.confidence_interval()
        assert -1 <= low <= validity.estimate <= high <= 1
        assert found.selection_ratio <= found.pass_rate <= 1
        assert_same(found.base_rate, np.mean(y >= found.success))
        fifths, groups = found.expectancy, found.subgroups
        assert fifths["success_rate"].between(fifths["low"], fifths["high"]).all()
        assert fifths["pass_rate"].is_monotonic_increasing
        assert groups["n"].sum() == len(y)
        for name in "pass_rate", "validity", "residual":
            assert groups[name].between(groups[f"{name}_low"], groups[f"{name}_high"]).all()


def test_a_rate_of_0_or_1_lies_in_its_interval():
    key = ik.Key.from_signs(["q"], scale=(1, 5))
    for n_each in range(4, 30):
        X = pd.DataFrame({"q": np.repeat([1, 2, 3, 4, 5], n_each)})
        y = np.arange(len(X)) >= len(X) / 2
        fifths = ik.validate(key, X, y).expectancy
        assert (fifths["high"].iloc[0], fifths["low"].iloc[-1]) == (1, 0)
        assert fifths["success_rate"].between(fifths["low"], fifths["high"]).all()


@pytest.mark.parametrize("seed", range(4))
def test_short_forms_with_no_item_in_common_agree_on_which_end_is_high(seed):
    rng = np.random.default_rng(seed)
    trait = rng.normal(size=600)
    X = (trait[:, None] + rng.normal(size=(600, 40))) * np.resize([1, -1], 40)
    y = trait + rng.normal(size=600)
    how = {"sample_sizes": [100], "methods": ["kfold"], "n_replications": 30, "random_state": 0}
    records = ik.simulate_validity(ik.ItemSelector(4, against="rest"), X, y, **how).records
    means = records[["true_validity", "estimate"]].mean()
    assert means.abs().tolist() == pytest.approx([np.sqrt(0.8 / 2)] * 2, abs=0.07)


def as_population(case):
    return case.builder, case.X, case.y


def as_model(case):
    """A model in place of the case's people, with the settings that name no item."""
    rng, n_items = np.random.default_rng(case.seed), case.X.shape[1]
    named = ("include", "exclude", "direction", "content", "per_content", "answers")
    given = case.builder.get_params()
    builder = type(case.builder)(**{name: given[name] for name in given if name not in named})
    if given.get("answers"):
        model = ik.synthetic.ExamModel(
            n_items, omit_rate=pick(rng, 0, 0.05), random_state=case.seed
        )
    else:
        how = {"n_points": pick(rng, 2, 5), "blank_rate": pick(rng, 0, 0.05)}
        model = ik.synthetic.RatingModel(n_items, pick(rng, 1, 3), random_state=case.seed, **how)
    return builder, model


@pytest.mark.parametrize("source", [as_population, as_model])
@pytest.mark.parametrize("method", METHODS)
def test_a_validity_study_sums_up_its_records(method, source):
    def study(case, n_replications=3, n_jobs=None):
        how = {"methods": [method], "sample_sizes": [45], "random_state": case.seed}
        how |= {} if method in UNSPLIT else {"n_repeats": 2}
        how |= {"intervals": method in AUTO, "n_replications": n_replications, "n_jobs": n_jobs}
        return ik.simulate_validity(*source(case), **how)

    kinds = SELECTORS if method == "posterior" else BUILDERS
    for case, found in completed(study, cases(kinds, 14, sizes=(170,))):
        records, summary = found.records, found.summary().iloc[0]
        errors = records["estimate"] - records["true_validity"]
        assert (records[["estimate", "true_validity"]].abs() <= 1).all(axis=None)
        assert_same(summary["bias"], errors.mean())
        assert_same(summary["rmse"], np.sqrt(np.mean(errors**2)))
        if method in AUTO:
            assert records["estimate"].between(records["low"], records["high"]).all()
            is_covered = records["true_validity"].between(records["low"], records["high"])
            assert_same(summary["coverage"], is_covered.mean())
        if case.seed % 5 == METHODS.index(method) % 5:
            pd.testing.assert_frame_equal(study(case, 2, n_jobs=1).records, records[:2])


def test_a_study_s_record_is_that_of_a_key_built_by_hand():
    def study(case):
        how = {"methods": ["apparent"], "n_replications": 2, "random_state": case.seed}
        return ik.simulate_validity(case.builder, case.X, case.y, sample_sizes=[80], **how)

    drawn = (with_one_coding(case.people(case.used)) for case in cases(BUILDERS, 28, sizes=(170,)))
    for case, found in completed(study, drawn):
        is_drawn = np.isin(np.arange(len(case.X)), found.rows(80, replication=1))
        fitted = case.people(is_drawn).fit()
        record = found.records.iloc[1]
        for column, rows in ("estimate", is_drawn), ("true_validity", ~is_drawn):
            people = case.people(rows)
            # Predictions rise with the criterion, whichever end of a scale is high.
            validity = record[column] * np.sign(record["estimate"])
            assert_same(validity, correlation(fitted.predict(people.X), people.y))


@pytest.mark.parametrize("source", [as_population, as_model])
def test_a_reliability_study_sums_up_its_records(source):
    def study(case):
        how = {"split": pick(case.rng, "items", "1-2-2-1", "odd-even"), "random_state": case.seed}
        return ik.simulate_reliability(*source(case), sample_sizes=[70], n_replications=3, **how)

    for case, found in completed(study, cases(WEIGHTERS, 22, sizes=(170,))):
        figures = found.records.filter(regex="calculation|cross_validation")
        assert (figures <= 1).all(axis=None)
        assert_same(found.summary()[figures.columns].iloc[0], figures.mean())
        if case.builder.method == FIXED[0]:
            assert_same(figures["cross_validation"], figures["baseline_cross_validation"])
