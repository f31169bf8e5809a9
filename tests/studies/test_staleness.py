"""Stored records are never given for a study that has changed."""

import os
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

import itemkey as ik
from itemkey.studies import revisions
from itemkey.studies.design import Design
from tests.studies.designs import BUILDERS, X, Y, assert_same, run

small = partial(run, 2, methods=["mosier"], sample_sizes=[30])

SCRIPT = """
import functools, re, types
import numpy as np, pandas as pd
from numpy import sqrt
from scipy.stats import norm
from sklearn.base import BaseEstimator
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

WIDTH, WEIGHTS, SETTINGS = 10, np.ones(40), {"alpha": 1.5}
NAME, TABLE = re.compile("q.*"), pd.DataFrame({"names": [["q1"]]})
helpers = types.ModuleType("helpers")
helpers.square = lambda X: X ** 2

@functools.cache
def width():
    return WIDTH

def first(X, start=0):
    return np.array([X[:, j] for j in range(start, width()) if j not in {30, "a", "b"}]).T

class Summing(BaseEstimator):
    def fit(self, X, y):
        return self
    def predict(self, X):
        return X @ WEIGHTS

def ridge(power):
    def build(X, y):
        model = Ridge(**SETTINGS).fit(helpers.square(X) ** power, y)
        return lambda X: model.predict(helpers.square(X) ** power)
    return build

def mean(builder, X, y, rng, divisor):
    return norm.cdf(y.mean() / sqrt(divisor)) * bool(NAME.match(TABLE["names"][0][0]))

pipeline = make_pipeline(FunctionTransformer(first), Ridge())
builders = {"p": pipeline, "s": Summing(), "r": ridge(0.5)}
methods = {"mosier": {}, "mean": functools.partial(mean, divisor=7)}
"""


def scripted(folder, script=SCRIPT):
    exec(script, names := {"__name__": "__main__"})
    return small(names["builders"], methods=names["methods"], checkpoint=folder)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("X[:, j]", "X[:, -j]"),
        ("start=0", "start=1"),
        ("= 10,", "= 11,"),
        ("return WIDTH", "return WIDTH + 1"),
        ("np.ones", "np.arange"),
        ("1.5", "2.5"),
        ("X ** 2", "X ** 3"),
        ("X @ WEIGHTS", "-X @ WEIGHTS"),
        ("ridge(0.5)", "ridge(0.7)"),
        ("y.mean()", "y.std()"),
        ("import sqrt", "import cbrt as sqrt"),
        ("q.*", "r.*"),
        ("q1", "r1"),
        ("divisor=7", "divisor=8"),
    ],
)
def test_an_edit_to_anything_that_the_code_uses_is_refused(tmp_path, old, new):
    study = scripted(tmp_path)
    with pytest.raises(ValueError, match="a function, a class, or a value that they use"):
        scripted(tmp_path, SCRIPT.replace(old, new))
    assert ik.read_checkpoint(tmp_path).equals(study.records)


def test_the_same_code_resumes_in_another_process_despite_comments(tmp_path, monkeypatch):
    code = f"from tests.studies.test_staleness import scripted; scripted({str(tmp_path)!r})"
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    subprocess.run(
        [sys.executable, "-c", code], cwd=Path(__file__).parents[2], env=environment, check=True
    )
    expected = scripted(None)
    monkeypatch.delattr(Design, "run")
    assert_same(scripted(tmp_path, SCRIPT.replace("):\n", "):  # a remark\n\n")), expected)


def test_an_edit_to_a_module_imported_within_a_function_is_refused(tmp_path, monkeypatch):
    def build(X, y):
        from own_scoring import score

        return score

    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "own_scoring.py").write_text("def score(X): return X[:, 0]")
    small(build, checkpoint=tmp_path)
    del sys.modules["own_scoring"]
    (tmp_path / "own_scoring.py").write_text("def score(X): return X[:, 11]")
    with pytest.raises(ValueError, match="has changed"):
        small(build, checkpoint=tmp_path)


def test_a_model_fitted_beforehand_counts_with_its_fit(tmp_path):
    small(FrozenEstimator(Ridge().fit(X, Y)), checkpoint=tmp_path / "frozen")
    with pytest.raises(ValueError, match="has changed"):
        small(FrozenEstimator(Ridge().fit(X, -Y)), checkpoint=tmp_path / "frozen")
    assert_same(*(small(r, checkpoint=tmp_path) for r in (Ridge(), Ridge().fit(X, Y))))


def test_what_cannot_be_compared_is_refused(tmp_path):
    lock = threading.Lock()
    with pytest.raises(ValueError, match=r"cannot tell whether .*lock"):
        small(lambda X, y: lock, checkpoint=tmp_path)


def test_another_definition_truth_or_library_is_refused(tmp_path, monkeypatch):
    builders = {"top": BUILDERS["top"], "ridge": Ridge()}
    study = small(builders, checkpoint=tmp_path)
    with pytest.raises(ValueError, match="resumes only with truth='undrawn'"):
        small(builders, checkpoint=tmp_path, truth="population")
    monkeypatch.setitem(revisions.REVISIONS, "shrunk selection", 99)
    assert_same(small(builders, checkpoint=tmp_path), study)
    monkeypatch.setattr(sklearn, "__version__", "99")
    with pytest.raises(ValueError, match="other versions of the builders' libraries: sklearn"):
        small(builders, checkpoint=tmp_path)
    monkeypatch.setitem(revisions.REVISIONS, "staged selection", 99)
    with pytest.raises(ValueError, match="definition of staged selection"):
        small(builders, checkpoint=tmp_path)


def test_a_definition_for_some_data_counts_only_for_those(tmp_path, monkeypatch):
    blanks = np.where(np.random.default_rng(0).random(X.shape) < 0.05, np.nan, X)
    plan = {"sample_sizes": [40], "n_replications": 2, "methods": ["apparent"], "random_state": 0}

    def study(name, X):
        return ik.simulate_validity(ik.ItemSelector(3), X, Y, checkpoint=tmp_path / name, **plan)

    before = study("ratings", blanks)
    study("numbers", blanks * 1.37)
    monkeypatch.setitem(revisions.REVISIONS, "shrunk selection of numbers with blanks", 99)
    assert_same(study("ratings", blanks), before)
    with pytest.raises(ValueError, match="numbers with blanks"):
        study("numbers", blanks * 1.37)


def test_a_builder_within_a_pipeline_or_function_has_its_definition_too(tmp_path, monkeypatch):
    builders = [make_pipeline(BUILDERS["top"]), lambda X, y: ik.ItemSelector(3, "staged").fit(X, y)]
    for name, builder in enumerate(builders):
        small(builder, checkpoint=tmp_path / str(name))
    monkeypatch.setitem(revisions.REVISIONS, "staged selection", 99)
    for name, builder in enumerate(builders):
        with pytest.raises(ValueError, match="definition of staged selection"):
            small(builder, checkpoint=tmp_path / str(name))


def test_a_codebook_counts_but_for_its_wording(tmp_path):
    def study(**row):
        book = ik.Codebook.from_frame(pd.DataFrame([{"item": "q0", **row}]))
        population = ik.Population(pd.DataFrame(X).add_prefix("q"), Y, codebook=book)
        return small(X=population, y=None, checkpoint=tmp_path)

    assert_same(study(blank=9), study(blank=9, wording="I like parties"))
    with pytest.raises(ValueError, match="different data"):
        study(blank=8)


def test_a_later_parameter_counts_only_when_it_is_set(tmp_path, monkeypatch):
    first = revisions.FIRST_PARAMETERS[ik.ItemSelector].replace("weights", "")
    monkeypatch.setitem(revisions.FIRST_PARAMETERS, ik.ItemSelector, first)
    study = small(ik.ItemSelector(3, "staged"), checkpoint=tmp_path)
    with pytest.raises(ValueError, match="different builders"):
        small(ik.ItemSelector(3, "staged", weights="validity"), checkpoint=tmp_path)
    names = [name for name in ik.ItemSelector._get_param_names() if name != "weights"]
    monkeypatch.setattr(ik.ItemSelector, "_get_param_names", classmethod(lambda cls: names))
    assert_same(small(ik.ItemSelector(3, "staged"), checkpoint=tmp_path), study)


def test_a_study_never_reads_anothers_records_from_its_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first = small(keep_records="records.parquet")
    small(keep_records="records.parquet")
    monkeypatch.chdir(tmp_path.parent)
    assert_same(first, small())
    second = small(keep_records=tmp_path / "records.parquet", random_state=8)
    assert_same(second, small(random_state=8))
    with pytest.raises(ValueError, match=r"records\.parquet has been written over"):
        _ = first.records
