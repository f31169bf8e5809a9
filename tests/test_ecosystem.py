import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from sklearn import config_context
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score, permutation_test_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import itemkey as ik
from tests.samples import assert_close, choices, ratings

TWO_ITEMS = ["estimators_overwrite_params", "estimators_fit_returns_self", "readonly_memmap_input"]
TWO_ITEMS += ["fit_idempotent", "fit_check_is_fitted", "n_features_in"]


def exceptions(builder):
    if isinstance(builder, ik.ItemSelector):
        return {"check_supervised_y_2d": "a criterion in one column is accepted without a warning"}
    reason = "the check's data have two items, and rest scores need three"
    return {} if builder.against else {f"check_{name}": reason for name in TWO_ITEMS}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@parametrize_with_checks(
    [
        ik.ItemSelector(),
        ik.ItemSelector(1, "staged"),
        ik.OptionWeighter(),
        ik.OptionWeighter(against="criterion"),
    ],
    expected_failed_checks=exceptions,
)
def test_scikit_learns_checks(estimator, check):
    # In these versions, that check makes its criterion from a column, which is rightly refused.
    if sklearn.__version__.startswith(("1.6.", "1.7.")) and "dtype_object" in repr(check):
        estimator = sklearn.clone(estimator).set_params(check=False)
    check(estimator)


def case(kind):
    if kind == "selector":
        X, y = ratings(150)
        return ik.ItemSelector(5), pd.DataFrame(X).add_prefix("q"), y, {"n_items": [2, 8]}
    X, answers, y = choices()
    grid = {"method": ["biserial", "shrunk"]}
    return ik.OptionWeighter(answers=answers, blank=0), pd.DataFrame(X).add_prefix("q"), y, grid


@pytest.mark.parametrize("kind", ["selector", "weighter"])
def test_model_selection_scores_the_validity(kind):
    builder, X, y, grid = case(kind)
    expected = ik.estimate_validity(builder, X, y, "kfold", parts=np.arange(150) // 50).estimate
    assert_close(cross_val_score(builder, X, y, cv=KFold(3), n_jobs=2).mean(), expected)
    search = GridSearchCV(builder, grid, n_jobs=2).fit(X, y)
    assert_close(pickle.loads(pickle.dumps(search)).predict(X), search.best_estimator_.predict(X))


@pytest.mark.parametrize("kind", ["selector", "weighter"])
def test_a_pipeline_keeps_names_and_index(kind):
    builder, X, y, _ = case(kind)
    X = X.rename(index="p{}".format)
    pipeline = make_pipeline(builder, LinearRegression()).set_output(transform="pandas").fit(X, y)
    assert_close(pipeline.predict(X), builder.predict(X))
    assert list(builder.feature_names_in_[builder.get_support()]) == builder.key_.items
    scores = pipeline[:1].transform(X)
    assert list(scores) == ["score"]
    assert scores.index.equals(X.index)
    with pytest.raises(ValueError, match="feature names should match"):
        builder.predict(X.iloc[:, ::-1])


@pytest.mark.parametrize("kind", ["selector", "weighter"])
def test_metadata_routing_changes_nothing(kind):
    builder, X, y, grid = case(kind)
    pipelines = [make_pipeline(builder), make_pipeline(builder, LinearRegression())]

    def scores():
        # Under routing, scikit-learn 1.6 fails without `params`.
        folds = [cross_val_score(each, X, y, cv=3, params={}) for each in (builder, *pipelines)]
        search = GridSearchCV(builder, grid, cv=3).fit(X, y)
        return [*np.ravel(folds), pipelines[0].fit(X, y).score(X, y), search.best_score_]

    expected = scores()
    with config_context(enable_metadata_routing=True):
        assert_close(scores(), expected)


@pytest.mark.parametrize("kind", ["selector", "weighter"])
def test_a_response_seen_only_in_a_test_fold_is_scored(kind):
    builder, X, y, _ = case(kind)
    expected = cross_val_score(builder, X, y, cv=KFold(3))
    X.iloc[0] = X.max(axis=None) + 1
    with pytest.warns(ik.InputWarning, match="new to their items"):
        found = cross_val_score(builder.set_params(check=False), X, y, cv=KFold(3))
    assert_close(found[0], expected[0], 0.1)
    with pytest.raises(ValueError, match="99"):
        builder.fit(X[1:], y[1:]).predict(X.replace(3, 99))


@pytest.mark.parametrize("kind", ["selector", "weighter"])
def test_names_of_columns_are_checked_as_scikit_learn_does(kind):
    builder, X, y, _ = case(kind)
    builder.fit(X, y)
    with pytest.raises(ValueError, match="same order"):
        builder.predict(X.iloc[:, ::-1])
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        builder.predict(X.to_numpy())
    with pytest.raises(TypeError, match="all input features have string names"):
        builder.fit(X.rename(columns={X.columns[0]: 0}), y)
    assert not hasattr(builder.fit(X.to_numpy(), y), "feature_names_in_")
    with pytest.raises(ValueError, match=f"expecting {X.shape[1]} features"):
        builder.predict(X.to_numpy()[:, 1:])


def test_a_new_rating_is_scored_on_every_scale_that_has_its_item():
    people = ik.synthetic.interests(200, 12)
    selector = ik.ItemSelector(4).fit(people.X, np.c_[people.y, people.X[:, :6].sum(axis=1)])
    X = people.X[:1].repeat(2, axis=0)
    X[:, selector.get_support()] = [[4], [5]]
    four, five = selector.transform(X)
    X[0, selector.get_support()] = 6
    with pytest.warns(ik.InputWarning, match="new to their items"):
        assert_close(selector.transform(X), [2 * five - four, five])


def test_a_new_letter_is_a_wrong_answer_unless_it_looks_like_a_code():
    X = np.array([list("ABC"), list("BBA"), list("ACC"), list("CAB")])
    weighter = ik.OptionWeighter("number_right", answers="ABC").fit(X)
    with pytest.warns(ik.InputWarning, match="new to their items"):
        assert weighter.transform([list("DBC")]).tolist() == [[2]]
    for code in "Z*":
        with pytest.raises(ik.InputError, match="declare it with blank="):
            weighter.transform([[code, "B", "C"]])


@pytest.mark.parametrize("kind", ["selector", "weighter"])
def test_scikit_learns_permutation_test_takes_a_criterion_without_an_index(kind):
    builder, X, y, _ = case(kind)
    found, null, _ = permutation_test_score(builder, X, y, cv=3, n_permutations=5)
    assert found > null.max()
    with pytest.raises(ValueError, match="give y as an array"):
        permutation_test_score(builder, X, pd.Series(y), cv=3, n_permutations=5)


def test_polars_decimals_are_numbers():
    builder, X, y, _ = case("selector")
    frame = pl.from_pandas(X.assign(y=y.round(2))).cast(pl.Decimal(6, 2))
    found = builder.fit_transform(frame.drop("y"), frame["y"])
    assert_close(found, builder.fit_transform(X, y.round(2)))


def test_an_unfitted_builder_says_so():
    with pytest.raises(NotFittedError):
        ik.ItemSelector().transform(ratings()[0])


def test_results_display_in_a_notebook_with_names_kept_as_text():
    X, y = ratings()
    selector = ik.ItemSelector(20, "staged").fit(pd.DataFrame(X).add_prefix("<b>"), y)
    study = ik.simulate_validity({"<b>": selector}, X, y, sample_sizes=[30], n_replications=2)
    for result in selector.key_, study:
        assert "<td>&lt;b&gt;" in result._repr_html_()
    assert "<th>estimate</th>" in ik.estimate_validity(selector, X, y)._repr_html_()


def test_importing_loads_no_heavy_library():
    code = (
        "import sys, itemkey, itemkey.cli; print({'pandas', 'sklearn', 'numpy'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
