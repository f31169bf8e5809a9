"""Codes for no answer, declared or not, among items and in the criterion."""

import pickle

import numpy as np
import pandas as pd
import pytest

import itemkey as ik
from tests.samples import assert_close

from .data import exam, refusal, scale, some

X, Y = scale()
STUDY = {"sample_sizes": [50], "n_replications": 2, "random_state": 0}
PATHS = {
    "selector": lambda X, **said: ik.ItemSelector(5, **said).fit(X, Y).apparent_validity_,
    "weighter": lambda X, **said: ik.OptionWeighter(**said).fit(X).reliabilities_,
    "estimate": lambda X, **said: (
        ik.estimate_validity(ik.ItemSelector(5, **said), X, Y, "loo").estimate
    ),
    "study": lambda X, **said: ik.simulate_reliability(
        ik.OptionWeighter(**said), X, **STUDY
    ).records["calculation"],
    "matrix": ik.correlation_matrix,
}


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("code", [99, -99, 9, 8, -1, 999])
def test_a_stray_code_is_refused_until_declared(path, code):
    call, cells = PATHS[path], some(X.shape, 0.02)
    error = refusal(call, X.mask(cells, code))
    first = int(cells[:, 0].argmax())
    assert (error.kind, error.item, error.person) == ("stray_code", "q0", first)
    assert (error.value, error.parameter) == (code, "blank")
    for blank in code, dict.fromkeys(X, code), {"X": [code]}:
        assert_close(call(X.mask(cells, code), blank=blank), call(X.mask(cells)))


@pytest.mark.parametrize("code", [99, -9, 9, 7, 55, 12, 0])
def test_one_odd_cell_is_found(code):
    odd = scale(600)[0]
    odd.loc[7, "q3"] = code
    error = refusal(ik.Codebook.infer, odd)
    assert (error.item, error.person, error.value) == ("q3", 7, code)
    assert ik.Codebook.infer(odd, check=False)["q3"].blank == ()


def test_codes_are_found_however_common_and_beside_longer_scales():
    assert refusal(ik.Codebook.infer, X.mask(some(X.shape, 0.8), 99)).value == 99
    both = X.mask(some(X.shape), 8).mask(some(X.shape, seed=2), 9)
    assert refusal(ik.Codebook.infer, both, blank=9).value == 8
    mixed = X.mask(some(X.shape, 0.03), 9).join(scale(points=9, stem="s")[0])
    assert refusal(ik.Codebook.infer, mixed).item == "q0"


@pytest.mark.parametrize(("code", "share"), [(999, 0.01), (-9, 0.01), (99, 0.05), (-1, 0.05)])
def test_a_code_in_a_measure(code, share):
    age = np.where(some(300, share), code, np.random.default_rng(0).integers(18, 70, 300))
    error = refusal(ik.ItemSelector(5).fit, X.assign(age=age), Y)
    assert (error.item, error.value) == ("age", code)


SOUND = {
    "counts": lambda rng, shape: rng.poisson(rng.uniform(0.3, 4, shape[1]), shape),
    "long tails": lambda rng, shape: rng.negative_binomial(1, 0.35, shape),
    "ages": lambda rng, shape: rng.integers(18, 100, shape),
    "percents": lambda rng, shape: rng.integers(0, 101, shape),
    "symptoms": lambda rng, shape: rng.binomial(4, rng.uniform(0.01, 0.2, shape[1]), shape),
    "sparse digits": lambda rng, shape: rng.integers(0, 10, shape) * (rng.random(shape) < 0.05),
    "arbitrary digits": lambda rng, shape: np.take_along_axis(
        rng.random((10, shape[1])).argsort(axis=0), rng.integers(0, 4, shape), axis=0
    ),
    "nine points": lambda rng, shape: rng.integers(1, 10, shape),
    "bipolar": lambda rng, shape: rng.integers(-3, 4, shape),
    "no middle": lambda rng, shape: rng.choice([-2, -1, 1, 2], shape),
    "odd points": lambda rng, shape: rng.choice([1, 3, 5, 7, 9], shape),
    "halves": lambda rng, shape: rng.integers(2, 11, shape) / 2,
}


@pytest.mark.parametrize("kind", SOUND)
@pytest.mark.parametrize("n_people", [12, 60, 500])
def test_sound_data_hold_no_codes(kind, n_people):
    for seed in range(5):
        values = SOUND[kind](np.random.default_rng(seed), (n_people, 12))
        assert not any(entry.blank for entry in ik.Codebook.infer(values).values())
        if n_people > 12 and np.ptp(values[:, 0]) and kind != "arbitrary digits":
            assert ik.ItemSelector(2).fit(X[:n_people], values[:300, 0]).n_left_out_ == 0


@pytest.mark.parametrize("mark", ["M", "*", "NA", "MULT"])
def test_a_mark_among_letters(mark):
    letters, answers = exam()
    letters.loc[30, "q2"] = mark
    error = refusal(ik.OptionWeighter(answers=answers).fit, letters)
    assert (error.item, error.person, error.value) == ("q2", 30, mark)


def test_a_zero_that_is_never_right_is_no_option():
    people = ik.synthetic.exam(300, 24)
    assert refusal(ik.analyze_items, people.X, people.answers).value == 0
    assert ik.analyze_items(people.X, people.answers, check=False).n_people == 300


RNG = np.random.default_rng(0)
CRITERIA = {
    "binary": (Y > 0) * 1.0,
    "rated": np.clip(np.rint(3 + Y), 1, 5),
    "age": RNG.integers(18, 99, 300) * 1.0,
    "income": RNG.lognormal(10, 1, 300).round(),
    "points": np.clip(np.rint(12 + 5 * Y), 0, 30),
    "z": Y,
}


@pytest.mark.parametrize(
    ("kind", "code"),
    [("binary", 9), ("rated", -1), ("rated", 9), ("age", 99), ("income", -99), ("z", -999)],
)
def test_a_declared_code_leaves_the_criterion(kind, code):
    y, lacking = CRITERIA[kind], some(300)
    fitted = ik.ItemSelector(5, blank=code).fit(X, coded := np.where(lacking, code, y))
    assert fitted.n_left_out_ == lacking.sum()
    assert fitted.key_.rules == ik.ItemSelector(5).fit(X[~lacking], y[~lacking]).key_.rules
    assert_close(fitted.score(X, coded), fitted.apparent_validity_)


@pytest.mark.parametrize(
    ("kind", "code"), [("binary", 9), ("rated", 9), ("income", -99), ("z", 99)]
)
def test_an_undeclared_code_in_the_criterion(kind, code):
    y = pd.Series(np.where(some(300), code, CRITERIA[kind]), name="outcome")
    error = refusal(ik.ItemSelector(5).fit, X, y)
    assert (error.kind, error.item, error.value) == ("stray_code", "outcome", code)


@pytest.mark.parametrize(("kind", "code"), [("binary", 0), ("points", 9)])
def test_an_items_code_that_can_only_be_a_score_stays(kind, code):
    assert ik.ItemSelector(5, blank=code).fit(X, CRITERIA[kind]).n_left_out_ == 0


def test_a_lone_nine_among_few_grades():
    y = np.repeat([9, 1, 2, 3, 4, 5], [1, 8, 15, 18, 13, 5])
    assert refusal(ik.ItemSelector(5).fit, X[:60], y).value == 9


@pytest.mark.parametrize("kind", ["binary", "rated"])
def test_a_few_of_minus_one_are_asked_about(kind):
    y = np.where(np.arange(300) < 3, -1, CRITERIA[kind])
    assert refusal(ik.ItemSelector(5).fit, X, y).value == -1
    assert ik.ItemSelector(5, blank={"y": -1}).fit(X, y).n_left_out_ == 3


def test_minus_one_may_be_a_score():
    assert ik.ItemSelector(5).fit(X, np.clip(Y.round(), -1, 1)).n_left_out_ == 0
    rare = np.where(some(300), -1, CRITERIA["binary"])
    assert ik.ItemSelector(5, blank={"y": []}).fit(X, rare).n_left_out_ == 0


def test_a_zero_that_may_be_a_score_is_asked_about():
    y = np.where(some(300), 0, CRITERIA["rated"])
    error = refusal(ik.ItemSelector(5, blank=0).fit, X, y)
    assert (error.kind, error.parameter) == ("ambiguous_blank", "blank")
    assert str(pickle.loads(pickle.dumps(error))) == str(error)
    for codes, n_left_out in ([], 0), (0, some(300).sum()):
        assert ik.ItemSelector(5, blank={"X": 0, "y": codes}).fit(X, y).n_left_out_ == n_left_out


def test_a_code_of_one_item_is_a_rating_on_another():
    cells, nine = some(300), scale(k=3, points=9, stem="s")[0]
    clean = X.assign(q0=X["q0"].mask(cells)).join(nine)
    key = ik.ItemSelector(13, blank={"q0": 9}).fit(clean.fillna(9), Y).key_
    assert key.blank_codes["q0"] == [9] != key.blank_codes["s0"]
    assert_close(key.score(clean.fillna(9)), ik.ItemSelector(13).fit(clean, Y).key_.score(clean))
