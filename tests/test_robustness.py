"""Bad input gives finite figures, a NaN with a warning, or a clear InputError: never a panic.

Most calls here are refused. Those in `generated/` are sound, and must finish.
"""

import json
import re
import traceback
import warnings
from collections import Counter
from contextlib import contextmanager
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone

import itemkey as ik
from itemkey.builders.weighter import METHODS as WEIGHTS
from itemkey.estimates.plans import METHODS
from tests.test_key import lettered, rated

CELLS = [
    [0, 1],
    [1, 2, 3, np.nan],
    [1, 1, 1, 1, 1, 1, 2, np.nan],
    [1, np.nan, np.nan, np.nan, 5],
    [-1e100, 0, 1e-300, 1e100],
    [1e-160, 3e-160, 0],
    [0.1, 0.1 + 1e-16, 0.3, 1e15],
    [1, 2, 1e300, np.inf],
    [0, 126, 127, -5],
    ["A", "b", "", None, 3],
]
JUNK = [
    None,
    -1,
    0,
    1,
    2,
    3,
    0.5,
    np.nan,
    10**30,
    "x",
    "auto",
    True,
    [],
    [1, 2],
    [[0]],
    {},
    {0: 1},
    {1, 2},
    b"1",
    np.array([1.5]),
    object(),
]
BUILDERS = [
    ik.ItemSelector(),
    ik.ItemSelector(1, "staged"),
    ik.ItemSelector(2, against="rest"),
    ik.ItemSelector(2, weights="optimal", standardize=True),
    ik.ItemSelector(2, weights="whole", include=[0], direction={0: -1}),
    ik.ItemSelector(covariates=[1]),
    ik.OptionWeighter(against="criterion"),
    *(ik.OptionWeighter(method) for method in WEIGHTS),
]
CORE_CALL = re.compile(r"core\.\w+")
LEAST_FINISHED = 0.02
"""The share of the degenerate samples on which each call must give figures to check."""


@st.composite
def samples(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    n, p = draw(st.sampled_from([1, 3, 4, 9, 12, 24, 40])), draw(st.sampled_from([1, 2, 3, 5, 30]))
    cells = draw(st.sampled_from(CELLS))
    X = rng.choice(np.array(cells, object if None in cells else None), (n, p))
    y = rng.choice(draw(st.sampled_from([*CELLS[:7], rng.normal(size=99), rng.normal(size=99)])), n)
    return draw(st.sampled_from([X, X, pd.DataFrame(X)])), y


@contextmanager
def sound():
    """Only the product itself may refuse, and it must warn of any figure that is undefined."""
    figures = []
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            yield figures
        except ik.InputError as error:
            last = traceback.extract_tb(error.__traceback__)[-1]
            assert Path(last.filename).is_relative_to(Path(ik.__file__).parent)
            assert last.line.startswith("raise ") or CORE_CALL.search(last.line)
    assert all(issubclass(warning.category, UserWarning) for warning in caught), caught[0]
    for figure in figures:
        assert not np.isinf(figure).any()
        assert caught or not np.isnan(figure).any()


def test_degenerate_data():
    n_finished = Counter()
    n_cases = 3 * settings().max_examples

    @settings(max_examples=n_cases)
    @given(samples(), st.sampled_from(BUILDERS), st.sampled_from(METHODS), st.data())
    def run(sample, builder, method, data):
        X, y = sample
        builder = clone(builder).set_params(check=data.draw(st.booleans()))
        if isinstance(builder, ik.OptionWeighter) and data.draw(st.booleans()):
            builder.set_params(answers=list(np.asarray(X)[0]))
        for name in every_call(builder, X, y, method):
            n_finished[name] += 1

    run()
    assert len(n_finished) == 8, n_finished
    assert min(n_finished.values()) >= LEAST_FINISHED * n_cases, n_finished


def every_call(builder, X, y, method):
    """The names of those that finished."""
    finished = []
    with sound() as figures:
        figures.append(np.asarray(ik.correlation_matrix(X)))
        finished.append("correlations")
    with sound() as figures:
        figures += [builder.fit(X, y).predict(X), builder.score(X, y), builder.transform(X)]
        fit = ik.reliability(builder.key_, X)
        figures += [fit.alpha, fit.split_half, fit.sem]
        finished.append("key")
    with sound() as figures:
        result = ik.estimate_validity(builder, X, y, method, random_state=0)
        assert abs(result.estimate) <= 1
        figures += [result.apparent, result.confidence_interval()]
        finished.append("validity")
    with sound() as figures:
        result = ik.estimate_reliability(builder, X, y, random_state=0)
        figures += [result.estimate, result.confidence_interval()]
        finished.append("reliability")
    with sound() as figures:
        result = ik.permutation_test(builder, X, y, method, n_permutations=3, random_state=0)
        figures.append(result.p_value)
        finished.append("permutation test")
    plan = {"sample_sizes": [max(len(y) // 2, 3)], "n_replications": 3, "random_state": 0}
    with sound() as figures:
        study = ik.simulate_validity(builder, X, y, methods=[method], **plan)
        figures.append(study.summary().select_dtypes("number").to_numpy())
        finished.append("validity study")
    with sound() as figures:
        study = ik.simulate_reliability(builder, X, y, **plan)
        figures.append(study.summary()[["calculation", "cross_validation"]].to_numpy())
        finished.append("reliability study")
    with sound():
        repr(ik.validate(builder, X, y, random_state=0))
        finished.append("validation")
    return finished


def test_leaving_one_out_of_huge_responses():
    y = np.arange(24) < 12
    for unit, seed in product([1e12, 1e15, 1e30, 1e90], range(30)):
        X = np.random.default_rng(seed).choice([-1.5, 0, 1.5], (24, 30))
        usual = ik.estimate_validity(ik.ItemSelector(), X, y, "loo")
        huge = ik.estimate_validity(ik.ItemSelector(), X * unit, y, "loo")
        assert huge.estimate == pytest.approx(usual.estimate)


@given(samples())
def test_analyses(sample):
    X, y = sample
    answers, selector = list(np.asarray(X)[0]), ik.ItemSelector(1, "staged")
    for call in [
        lambda: ik.analyze_items(X, answers),
        lambda: ik.compare_scoring(ik.OptionWeighter(answers=answers), X, random_state=0),
        lambda: ik.selection_frequency(selector, X, y, random_state=0),
        lambda: ik.validity_by_length(selector, X, y, random_state=0),
    ]:
        with sound():
            repr(call())


KEY, FRAME = rated()
X, Y = FRAME.fillna(3).to_numpy()[:40], np.arange(40.0)
STAGED = ik.ItemSelector(3, "staged")
STUDY = {"sample_sizes": [12], "n_replications": 2}


def unset(names):
    return dict.fromkeys(names.split())


def selected(**parameters):
    return ik.ItemSelector(**parameters).fit(X, Y)


def weighed(**parameters):
    return ik.OptionWeighter(**parameters).fit(X, Y)


CALLS = [
    (ik.correlation_matrix, {"X": X, "blank": None}),
    (
        ik.estimate_validity,
        {
            "builder": STAGED,
            "X": X,
            "y": Y,
            "method": "kfold",
            "n_folds": None,
            "n_repeats": None,
            "parts": None,
            "groups": None,
            "random_state": 0,
            "n_jobs": 1,
        },
    ),
    (
        ik.estimate_reliability,
        {
            "weighter": ik.OptionWeighter(),
            "X": X,
            "split": "odd-even",
            "content": None,
            "parts": None,
        },
    ),
    (ik.reliability, {"key": KEY, "X": FRAME, "content": None}),
    (ik.effective_length, {"reliability": 0.8, "baseline": 0.7}),
    (ik.regression_shrinkage, {"r": 0.5, "n_people": 50, "n_predictors": 3}),
    (
        ik.simulate_validity,
        {"builders": STAGED, "X": X, "y": Y, "methods": ["loo"], "executor": None, **STUDY},
    ),
    (ik.simulate_reliability, {"builders": ik.OptionWeighter(), "X": X, "y": None, **STUDY}),
    (
        ik.synthetic.interests,
        {"n_people": 9, "n_items": 3, "n_traits": 2, "communality": 0.3, "response_style": 0},
    ),
    (ik.synthetic.exam, {"n_people": 9, "n_options": 3, "omit_rate": 0.1, "discrimination": 1}),
    (ik.Key.from_frame, {"frame": KEY.to_frame(), "blank": None}),
    (KEY.score, {"X": FRAME}),
    (KEY.with_norms, {"X": FRAME, "by": None}),
    (KEY.equated_to, {"base_key": KEY, "X": FRAME, "base_X": FRAME, "common": None}),
    (ik.Key.from_signs, {"signs": ["a"], "scale": (1, 5), "blank": None, "min_answered": 0.5}),
    (ik.shorten, {"key": KEY, "X": FRAME, "n_items": 3, "goal": "alpha", **unset("y include")}),
    (
        ik.validate,
        {"builder": STAGED, "X": X, "y": Y}
        | unset("covariates subgroups cut selection_ratio success applicants groups"),
    ),
    (ik.Dataset, {"X": X, **unset("y codebook blank answers scale options not_shown form")}),
    (selected, ik.ItemSelector().get_params()),
    (weighed, ik.OptionWeighter().get_params()),
]


@pytest.mark.parametrize(("function", "arguments"), CALLS, ids=[f.__name__ for f, _ in CALLS])
def test_junk_in_any_argument(function, arguments):
    function(**arguments)  # Without the junk, the call is sound.
    for name, junk in product(arguments, JUNK):
        with sound():
            repr(function(**arguments | {name: junk}))


VALUES = st.recursive(
    st.one_of(
        st.none(), st.booleans(), st.integers(), st.just(10**400), st.floats(), st.text(max_size=3)
    ),
    lambda inner: st.lists(inner, max_size=5),
    max_leaves=5,
)


@settings(max_examples=3 * settings().max_examples)
@given(st.sampled_from([(KEY, FRAME), lettered()]), VALUES, st.data())
def test_a_garbled_key_file(tmp_path_factory, case, value, data):
    (key, frame), path = case, tmp_path_factory.getbasetemp() / "garbled.json"
    key.save(path)
    document = json.loads(path.read_text())
    record = data.draw(st.sampled_from([document, document["items"][0]]))
    field = data.draw(st.sampled_from(list(record)))
    if isinstance(record[field], list) and record[field] and data.draw(st.booleans()):
        record[field][0] = value
    else:
        record[field] = value
    path.write_text(json.dumps(document))
    with sound() as figures:
        figures.append(ik.Key.load(path).score(frame[:9]))
