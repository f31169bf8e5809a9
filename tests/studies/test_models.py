from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone

import itemkey as ik
from itemkey.synthetic import ExamModel, Grid, RatingModel
from tests.plain_reliability import gilmer_feldt
from tests.samples import assert_close
from tests.studies.designs import BUILDERS, assert_same, run

MANY = 400_000
ERROR = 4 / MANY**0.5
EXAM = ExamModel(12, discrimination=1.2, omit_rate=0.1, n_topics=2, testlet_size=2)
ON_EXAM = {"answers": EXAM.answers, "blank": 0, "options": [1, 2, 3, 4]}
MODEL = RatingModel(20, 3)


class Normal:
    def __init__(self, slope=1.0):
        self.slope = slope

    def sample(self, n_people, random_state):
        rng = np.random.default_rng(random_state)
        X = rng.normal(size=(n_people, 4))
        return X, self.slope * X[:, 0] + rng.normal(size=n_people)


def selecting(X, y):
    return ik.ItemSelector(8, "staged", check=False).fit(X, y).key_


@pytest.mark.parametrize(
    ("builder", "model", "declared"),
    [
        (ik.ItemSelector(5), MODEL, {}),
        (ik.ItemSelector(5), RatingModel(9, 3, blank_rate=0.3, skew=1), {}),
        (ik.ItemSelector(weights="optimal"), RatingModel(9, 3, n_points=None, blank_rate=0.3), {}),
        (ik.OptionWeighter(against="criterion", n_items=4), RatingModel(9, 3, blank_rate=0.2), {}),
        (ik.OptionWeighter("vertical_percent"), RatingModel(9, 3), {}),
        (ik.OptionWeighter("guttman", omit="own"), EXAM, ON_EXAM),
    ],
)
def test_a_replication_is_the_key_that_its_sample_gives_and_its_truth_is_that_of_new_people(
    builder, model, declared
):
    plan = {"sample_sizes": [200], "n_replications": 2, "methods": ["apparent"], "random_state": 0}
    study = ik.simulate_validity(builder, model, **plan)
    sample, others = study.sample(200, 1), model.sample(MANY, 1)
    fitted = clone(builder).set_params(check=False, **declared).fit(sample.X, sample.y)
    record = study.records.iloc[1]
    assert_close(record["estimate"], fitted.apparent_validity_)
    scores = fitted.transform(others.X)[:, 0]
    assert_close(record["true_validity"], np.corrcoef(scores, others.y)[0, 1], ERROR)


def test_a_linear_keys_truth_is_exact():
    study = run(1, ik.ItemSelector(5), MODEL, None)
    sample = study.sample(60, 0)
    key = ik.ItemSelector(5, check=False).fit(sample.X, sample.y).key_
    weights = np.zeros(20)
    weights[key.items] = key.to_frame()["weight"]
    weights *= MODEL.sds
    exact = weights @ MODEL.validities / np.sqrt(weights @ MODEL.correlations @ weights)
    assert_close(study.records["true_validity"].iloc[-1], exact, 1e-12)


@pytest.mark.parametrize("split", ["odd-even", "items"])
def test_a_true_reliability_is_that_of_new_people(split):
    plan = {"sample_sizes": [200], "n_replications": 1, "intervals": True, "random_state": 0}
    weighter = ik.OptionWeighter("guttman", testlets={})
    study = ik.simulate_reliability(weighter, EXAM, split=split, **plan)
    fitted = clone(weighter).set_params(**ON_EXAM).fit(study.sample(200, 0).X[:200])
    table = fitted.key_.to_frame()["weight"].to_numpy().reshape(12, 5)
    scores = np.roll(table, 1, axis=1)[np.arange(12), EXAM.sample(MANY, 1).X]
    r = np.corrcoef(scores[:, ::2].sum(axis=1), scores[:, 1::2].sum(axis=1))[0, 1]
    expected = gilmer_feldt(scores) if split == "items" else 2 * r / (1 + r)
    assert_close(study.records["true_reliability"], [expected], ERROR)


def test_a_function_sees_the_same_samples_and_its_truth_comes_from_further_people():
    builders = {"ours": BUILDERS["staged"], "function": selecting}
    study = run(40, builders, MODEL, None, sample_sizes=[60], averaged_keys=True, n_jobs=1)
    ours, function = (
        group.reset_index() for _, group in study.records.groupby("builder", observed=True)
    )
    assert_close(function["estimate"], ours["estimate"])
    for truth in ("true_validity", "averaged_validity"):
        errors = (function[truth] - ours[truth])[::2]
        assert 0.01 < errors.std() < 0.03
        assert abs(errors.mean()) < 3 * errors.sem()


def test_a_method_that_is_a_function_is_given_the_replications_people():
    methods = {
        "ours": "apparent",
        "own": lambda builder, X, y, rng: (
            builder.set_params(check=False).fit(X, y).apparent_validity_
        ),
    }
    study = run(4, BUILDERS, MODEL, None, methods=methods, n_repeats=None, n_jobs=1)
    assert_close(study.compare("ours", "own")["estimate"], [0] * 4)


def test_the_monte_carlo_error_of_the_truth_is_honest():
    found = pd.concat(
        run(20, BUILDERS["top"], MODEL, None, sample_sizes=[60], random_state=seed).summary()[:1]
        for seed in range(60)
    )
    assert 0.75 < found["true_validity"].std() / found["true_validity_mcse"].mean() < 1.3


@pytest.mark.parametrize(
    "model", [RatingModel.grid(n_items=[10, 20], n_points=[3, None]), Normal()]
)
def test_threads_workers_and_resuming_give_the_same_bits(model, tmp_path):
    def study(n_replications=12, **changes):
        return run(n_replications, ik.ItemSelector(3), model, None, **changes)

    alone = study(n_jobs=1)
    assert_same(study(n_jobs=2), alone)
    with ThreadPoolExecutor(2) as pool:
        assert_same(study(executor=pool, keep_records=tmp_path / "all.parquet"), alone)
    study(5, checkpoint=tmp_path / "work", n_jobs=1)
    assert_same(study(checkpoint=tmp_path / "work", n_jobs=1), alone)
    assert ik.read_checkpoint(tmp_path / "work").equals(alone.records)


@pytest.mark.parametrize(
    ("first", "second"),
    [(MODEL, RatingModel(20, 3, 0.601)), (MODEL, MODEL.sample(2000, 0)), (Normal(), Normal(2))],
)
def test_a_checkpoint_knows_its_model(first, second, tmp_path):
    run(2, ik.ItemSelector(3), first, None, checkpoint=tmp_path, n_jobs=1)
    with pytest.raises(ValueError, match="another study"):
        run(2, ik.ItemSelector(3), second, None, checkpoint=tmp_path, n_jobs=1)


def test_a_users_model_has_the_right_truth():
    study = run(30, ik.ItemSelector(1), Normal(), None, sample_sizes=[100], n_jobs=1)
    assert_close(study.summary()["true_validity"], [0.5**0.5] * 2, 0.006)
    assert "synthetic data" in repr(study)
    sample = study.sample(100, 3)
    assert sample.X.shape == (100, 4)
    assert not np.array_equal(sample.y, study.sample(100, 4).y)


@pytest.mark.parametrize("frame", [np.asarray, pd.DataFrame, pl.DataFrame])
def test_a_users_model_may_list_its_groups_in_turn_and_lack_some_criteria(frame):
    class TwoGroups:
        def sample(self, n_people, random_state):
            rng = np.random.default_rng(random_state)
            group = np.arange(n_people) >= n_people // 2
            X = rng.normal(size=(n_people, 3)) + 2 * group[:, None] * [1, 0, 0]
            return frame(X), np.where(np.arange(n_people) % 10, group, np.nan)

    plan = {"methods": ["apparent", "mosier"], "sample_sizes": [100], "n_jobs": 1}
    study = run(12, ik.ItemSelector(1), TwoGroups(), None, **plan)
    assert_close(study.summary()[["true_validity", "estimate"]], [[0.5**0.5] * 2] * 2, 0.04)
    sample = study.sample(100, 0)
    assert np.nansum(sample.y) == 45
    fitted = ik.ItemSelector(1).fit(sample.X, sample.y)
    assert_close(study.records["estimate"][0], fitted.apparent_validity_)


def test_a_lone_sample_size_gives_way_to_a_factor_along_the_panels():
    grid = RatingModel.grid(n_items=[10, 20], validity=np.linspace(0.1, 0.5, 5))
    study = run(3, BUILDERS["top"], grid, None, sample_sizes=[30])
    assert "n_items=10, validity=0.3" in grid
    panels = study.plot("bias").axes
    assert [axes.get_title() for axes in panels] == ["n_items=10", "n_items=20"]
    assert panels[0].lines[0].get_xdata().tolist() == [0.1, 0.2, 0.3, 0.4, 0.5]
    assert len(study.plot("bias", x="n_items").axes) == 5


def test_a_failure_in_a_users_model_is_a_failed_replication():
    class Fickle(Normal):
        def sample(self, n_people, random_state):
            if n_people != 2000 and random_state % 2:
                raise RuntimeError("no people today")
            return super().sample(n_people, random_state)

    study = run(10, ik.ItemSelector(1), Fickle(), None, on_error="record", n_jobs=1)
    assert study.summary()["n_failed"].between(1, 9).all()
    with pytest.raises(ik.InputError, match=r"in replication \d+: RuntimeError: no people today"):
        run(10, ik.ItemSelector(1), Fickle(), None, n_jobs=1)


@pytest.mark.parametrize("truth", ["undrawn", "population"])
def test_an_option_keys_truth_in_a_large_population_is_what_scoring_gives(truth):
    people = EXAM.sample(3000, 0)
    weighter = ik.OptionWeighter("guttman", omit="own", **ON_EXAM)
    study = run(1, weighter, people.X, people.y, sample_sizes=[300], truth=truth)
    drawn = study.rows(300, 0)
    fitted = weighter.fit(people.X[drawn], people.y[drawn])
    others = np.delete(np.arange(3000), drawn if truth == "undrawn" else [])
    expected = fitted.score(people.X[others], people.y[others])
    assert_close(study.records["true_validity"], [expected] * 2, 1e-10)


def test_a_grids_factors_have_columns_and_panels():
    study = run(5, BUILDERS, RatingModel.grid(n_items=[10, 20], validity=[0, 0.3, 0.6]), None)
    for table in (study.records, study.summary(), study.compare("top", "staged")):
        assert list(table)[:3] == ["population", "n_items", "validity"]
        last = table[table["population"] == "n_items=20, validity=0.6"]
        assert {*zip(last["n_items"], last["validity"], strict=True)} == {(20, 0.6)}
    assert (study.records.query("validity == 0")["true_validity"] == 0).all()
    figure = study.plot("true_validity")
    assert [axes.get_title() for axes in figure.axes][2:4] == [
        "n_items=10, validity=0.6",
        "n_items=20, validity=0",
    ]
    assert figure.axes[0].get_gridspec().get_geometry() == (2, 3)
    assert [len(axes.containers) for axes in figure.axes] == [4] * 6
    assert len(figure.legends) == 1


def test_paired_differences_are_the_summarys_with_their_own_errors():
    study = run(200, intervals=True)
    summary = study.summary().set_index(["builder", "method", "sample_size"])
    paired = study.compare("top", "staged").set_index(["method", "sample_size"])
    for column in ("true_validity", "estimate", "bias", "rmse", "coverage", "interval_width"):
        gaps = summary[column]["top"] - summary[column]["staged"]
        assert_close(paired[column], gaps[paired.index])
    cell = study.records.query("method == 'mosier' and sample_size == 60")
    errors = (cell["estimate"] - cell["true_validity"]).to_numpy().reshape(2, -1)
    assert_close(paired.loc[("mosier", 60), "bias_mcse"], pd.Series(errors[0] - errors[1]).sem())
    resampled = errors[:, np.random.default_rng(0).integers(200, size=(2000, 200))]
    first, second = np.sqrt((resampled**2).mean(axis=2))
    assert 0.9 < paired.loc[("mosier", 60), "rmse_mcse"] / (first - second).std() < 1.1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: run(2).compare("top", "mosier"), "builders 'top', 'staged'; methods"),
        (lambda: run(2, keep_records=False).compare("top", "staged"), "needs the records"),
        (lambda: run(2).plot("truth"), "must be one of 'true_validity'"),
        (lambda: run(2).sample(30, 0), "not a model"),
        (lambda: run(2, X=MODEL, y=None).rows(30, 0), "call sample"),
        (lambda: run(2, X=[MODEL, MODEL], y=None), "as a mapping"),
        (lambda: run(2, X=MODEL), "brings its own criterion"),
        (lambda: run(2, X=Grid(lambda method: MODEL, method=[1, 2]), y=None), "rename that factor"),
    ],
)
def test_mistakes_name_their_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
