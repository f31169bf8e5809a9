"""Builders and methods written in Python, and their failures."""

import os
import sys
import threading

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import itemkey as ik
from itemkey.studies import processes
from tests import plain
from tests.samples import assert_close, choices
from tests.studies.designs import BUILDERS, X, Y, assert_same, run

FRAME = pd.DataFrame(X).add_prefix("q").rename(index="p{}".format)
CHOSEN, ANSWERS, _ = choices(500)


def top_items(X, y):
    scorer = plain.select_items(np.asarray(X), y, n_items=8, n_stages=1)
    return lambda X: scorer(np.asarray(X))


def numbers(study):
    return study.records.select_dtypes("number")


@pytest.mark.parametrize("data", [X, FRAME, pl.from_pandas(FRAME)], ids=type)
@pytest.mark.parametrize(
    "function",
    [top_items, lambda X, y: ik.ItemSelector(8, "staged", n_stages=1).fit(X, y).key_],
    ids=["scorer", "key"],
)
def test_a_function_is_a_builder(function, data):
    plan = {
        "methods": ["darlington", "kfold", "blend"],
        "averaged_keys": True,
        "sample_sizes": [60],
    }
    assert_close(numbers(run(3, function, data, **plan)), numbers(run(3, BUILDERS["top"], **plan)))
    found, expected = (
        ik.estimate_validity(builder, data, Y, "mosier", random_state=0).estimate
        for builder in (function, BUILDERS["top"])
    )
    assert_close(found, expected)


def biserial_items(X, y):
    table = plain.option_weights(np.asarray(X), ANSWERS, 4, "biserial")
    return lambda X: plain.item_scores(table, np.asarray(X))


def biserial_key(X, y):
    return ik.OptionWeighter("biserial", answers=ANSWERS, blank=0).fit(X).key_


@pytest.mark.parametrize("kind", [np.array, pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("function", [biserial_items, biserial_key])
@pytest.mark.parametrize("split", ["1-2-2-1", "items"])
def test_a_function_has_a_reliability(function, kind, split):
    weighter = ik.OptionWeighter("biserial", answers=ANSWERS, blank=0)
    population = ik.Population(kind(CHOSEN), answers=ANSWERS, blank=0)
    plan = {"sample_sizes": [100], "n_replications": 2, "intervals": True, "random_state": 0}
    plan["split"] = split
    assert_close(
        *(numbers(ik.simulate_reliability(b, population, **plan)) for b in (function, weighter))
    )
    found, expected = (
        ik.estimate_reliability(builder, population.X, split=split, random_state=0)
        for builder in (function, weighter)
    )
    assert_close(
        [found.estimate, found.apparent, *found.confidence_interval()],
        [expected.estimate, expected.apparent, *expected.confidence_interval()],
    )
    assert np.isnan(found.baseline)


def test_without_answers_a_function_has_no_baseline():
    study = ik.simulate_reliability(biserial_key, CHOSEN, sample_sizes=[100], n_replications=2)
    row = study.summary().iloc[0]
    assert (row["builder"], row["cross_validation"] > 0) == ("biserial_key", True)
    assert np.isnan([row["baseline_calculation"], row["cross_validation_length"]]).all()


def test_a_regressor_is_given_a_frame_only_if_it_could_use_the_names(monkeypatch):
    expected = numbers(run(2, make_pipeline(StandardScaler(), Ridge()), X[:, :2]))
    for pick in (
        make_column_transformer(("passthrough", ["q0", "q1"])),
        FunctionTransformer(lambda frame: frame[["q0", "q1"]]),
    ):
        assert_close(
            numbers(run(2, make_pipeline(pick, StandardScaler(), Ridge()), FRAME)), expected
        )
    frame = FRAME[["q0", "q1"]].astype("Int64")
    monkeypatch.setattr(pd.DataFrame, "take", None)
    assert_close(numbers(run(2, make_pipeline(StandardScaler(), Ridge()), frame)), expected)


def test_methods_have_settings_of_their_own():
    methods = {"five": {"method": "kfold", "n_folds": 5}, "kfold": {}, "halves": "mosier"}
    records = run(5, methods=methods, n_folds=3).records.set_index("method")["estimate"]
    for name, settings in [
        ("five", {"methods": "kfold", "n_folds": 5}),
        ("kfold", {"methods": "kfold", "n_folds": 3}),
        ("halves", {"methods": "mosier"}),
    ]:
        assert list(records[name]) == list(run(5, **settings).records["estimate"])


def test_a_function_is_a_method():
    def apparent(builder, X, y, rng):
        assert list(X.columns) == list(FRAME.columns)
        return builder.fit(X, y).score(X, y)

    def guess(builder, X, y, rng):
        return (value := rng.normal(0, 3)), value - 1, value + 1

    builder = ik.ItemSelector(8, "staged")
    plan = {"methods": {"ours": "apparent", "mine": apparent, "guess": guess}, "intervals": True}
    study = run(20, builder, FRAME, sample_sizes=[30], **plan)
    records, summary = study.records.set_index("method"), study.summary().set_index("method")
    assert_close(records.loc["mine", "estimate"], records.loc["ours", "estimate"])
    assert not hasattr(builder, "key_")
    guesses = records.loc["guess"]
    assert guesses["estimate"].nunique() == 20
    errors = guesses["estimate"] - guesses["true_validity"]
    assert_close(summary.loc["guess", "rmse"], np.sqrt((errors**2).mean()))
    assert_close(summary.loc["guess", "coverage"], (errors.abs() <= 1).mean())
    assert np.isnan(summary.loc["mine", "coverage"])
    assert_same(run(20, builder, FRAME, sample_sizes=[30], **plan), study)


def fussy(X, y):
    """Fails whenever the first person is among its builders."""
    if "p0" in X.index:
        raise ZeroDivisionError("not p0")
    return top_items(X, y)


def fails_when_low(builder, X, y, rng):
    return y.mean() if y.mean() > Y.mean() else np.nan


def test_a_failure_names_its_place():
    first = next(number for number in range(99) if 0 in run(99).rows(30, number))
    place = f"builder 'mine' failed at sample size 30, in replication {first}: ZeroDivisionError"
    with pytest.raises(ValueError, match=place) as caught:
        run(99, {"top": BUILDERS["top"], "mine": fussy}, FRAME)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    with pytest.raises(ValueError, match=r"'top' failed under method 'fails_when_low'.*not nan"):
        run(methods=["mosier", fails_when_low])
    with pytest.raises(ValueError, match="'fussy' failed at sample size 100, in replication"):
        ik.simulate_reliability(fussy, FRAME, Y, sample_sizes=[100], random_state=0)


def test_failures_can_be_recorded_and_are_kept_everywhere(tmp_path):
    plan = {"methods": ["mosier", fails_when_low], "sample_sizes": [30], "on_error": "record"}
    study = run(60, fussy, FRAME, checkpoint=tmp_path, **plan)
    samples = [study.rows(30, number) for number in range(60)]
    whole = np.array([0 in rows for rows in samples])
    for_method = whole | [Y[rows].mean() <= Y.mean() for rows in samples]
    assert 0 < whole.sum() < for_method.sum()
    records = study.records
    assert list(records["estimate"].isna()) == list(np.column_stack([whole, for_method]).ravel())
    assert records["failure"].notna().equals(records["estimate"].isna())
    assert set(records["failure"][whole.repeat(2)]) == {"ZeroDivisionError: not p0"}
    assert list(study.summary()["n_failed"]) == [whole.sum(), for_method.sum()]
    assert_close(study.summary()["se"], records.groupby("method", observed=True)["estimate"].std())

    assert ik.read_checkpoint(tmp_path).equals(records)
    streamed = run(
        60, fussy, FRAME, checkpoint=tmp_path, keep_records=tmp_path / "r.parquet", **plan
    )
    assert_same(streamed, study)
    with pytest.raises(ValueError, match="'fussy' failed"):
        run(60, fussy, FRAME, checkpoint=tmp_path, **plan | {"on_error": "raise"})


def test_a_cell_that_always_fails_still_has_a_row():
    for study in (
        run(3, lambda X, y: None, on_error="record", intervals=True),
        ik.simulate_reliability(
            lambda X, y: None, X, sample_sizes=[30], n_replications=3, on_error="record"
        ),
    ):
        assert set(study.summary()["n_failed"]) == {3}
        assert "must return a function" in study.records["failure"][0]
        study.plot()


def test_ctrl_c_is_no_failure():
    def interrupted(X, y):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(builders=interrupted, on_error="record")


@pytest.fixture
def eager(monkeypatch):
    """However slowly another process starts, a study waits for it."""
    start = processes.InProcesses._start
    monkeypatch.setattr(processes, "DELAY", 0)
    monkeypatch.setattr(
        processes.InProcesses, "_start", lambda p: (start(p), p._others[0].prepared.exception(60))
    )


def test_functions_run_in_other_processes_with_the_same_results(eager):
    here = os.getpid()
    methods = {"mosier": {}, "here": lambda *_: float(os.getpid() == here)}
    shared, alone = (
        run(
            30, {"f": fussy, "r": Ridge()}, FRAME, methods=methods, on_error="record", n_jobs=n
        ).records
        for n in (2, 1)
    )
    assert set(shared.query("method == 'here'")["estimate"].dropna()) == {0, 1}
    assert shared.query("method == 'mosier'").equals(alone.query("method == 'mosier'"))


def test_other_processes_round_alike_whatever_the_environment_now_says(eager, monkeypatch):
    monkeypatch.setenv("OPENBLAS_CORETYPE", "Nehalem")
    assert_same(run(30, Ridge(), n_jobs=2), run(30, Ridge(), n_jobs=1))


@pytest.mark.parametrize("end", [os._exit, sys.exit], ids=["dies", "raises"])
def test_a_study_outlives_another_process(eager, end, tmp_path):
    here, trace = os.getpid(), str(tmp_path / "ended")

    def fatal(X, y):
        if os.getpid() != here:
            os.mkdir(trace)
            end(1)
        return top_items(X, y)

    assert_same(run(30, {"f": fatal}, n_jobs=2), run(30, {"f": top_items}, n_jobs=1))
    assert os.path.exists(trace)


def test_no_process_runs_with_another_state_of_the_callers_module(eager, monkeypatch):
    monkeypatch.setitem(globals(), "Y", Y + 0.1)
    plan = {"methods": [fails_when_low], "on_error": "record"}
    assert_same(run(30, n_jobs=2, **plan), run(30, n_jobs=1, **plan))


def test_a_function_that_cannot_travel_runs_here(monkeypatch):
    monkeypatch.setattr(processes, "DELAY", 0)
    lock = threading.Lock()
    study = run(3, {"f": lambda X, y: lock and top_items(X, y)}, n_jobs=2)
    assert_same(study, run(3, {"f": top_items}, n_jobs=1))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"builders": Ridge}, "not the class Ridge"),
        ({"builders": ik.Key.from_signs({0: 1}, scale=(1, 5))}, "give lambda X, y: key"),
        ({"builders": lambda X, y: lambda X: [0]}, "one finite number for each person"),
        ({"methods": {"five": {"method": "kfold", "folds": 5}}}, "not 'folds'"),
        ({"methods": {"five": {"method": "mosier", "n_folds": 5}}}, "n_folds has no meaning"),
        ({"methods": [{"method": "kfold"}]}, "need names"),
        ({"on_error": "ignore"}, "on_error must be one of"),
    ],
)
def test_mistakes_are_named(changes, message):
    with pytest.raises(ValueError, match=message):
        run(**changes)
