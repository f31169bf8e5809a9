"""Sound data with valid settings, drawn from a seed. Nearly every call on them must finish."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from hypothesis import settings
from sklearn.base import clone

import itemkey as ik
from itemkey.builders.weighter import BIODATA, FIXED, GROUPED
from itemkey.builders.weighter import METHODS as WEIGHTS

SELECTORS = ("shrunk selector", "staged selector", "short form")
WEIGHTERS = (*WEIGHTS, "joint")
BUILDERS = (*SELECTORS, *WEIGHTERS)
SCALES = [(0, 1), (1, 5), (1, 5), (0, 3), (-3, 3)]

LEAST_COMPLETED = 0.9
"""A check may raise a false alarm, and a small part of a sample may be too alike to build on."""


@dataclass
class Case:
    seed: int
    builder: ik.ItemSelector | ik.OptionWeighter
    X: pd.DataFrame
    y: np.ndarray
    scale: tuple[int, int] | None
    """Of ratings. An exam and measures have none."""
    signs: dict[str, int]
    """The way in which each item follows the trait."""
    rng: np.random.Generator
    """For whatever else a test must draw."""

    def fit(self):
        return clone(self.builder).fit(self.X, self.y)

    def people(self, rows):
        return replace(self, X=self.X.iloc[rows], y=self.y[rows])

    @property
    def used(self):
        return self.X.notna().any(axis=1).to_numpy() & ~np.isnan(self.y)


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def draw(seed, kind, sizes=(40, 61, 100, 170)):
    """Items that follow one trait, with blanks, and a builder of that `kind` that suits them."""
    rng = np.random.default_rng([seed, BUILDERS.index(kind)])
    n_people, n_items = pick(rng, *sizes), pick(rng, 7, 10, 17, 33)
    trait = rng.normal(size=n_people)
    signs = rng.choice([1, 1, -1], n_items)
    loadings = rng.uniform(0.5, 1.2, n_items)
    latent = np.outer(trait, loadings) + rng.normal(size=(n_people, n_items))
    names = [f"q{item}" for item in range(n_items)]
    answers, scale = None, None
    if kind in FIXED or (kind in WEIGHTERS and pick(rng, True, False)):
        right = rng.permutation(np.arange(n_items) % 4)
        cells = 1 + (right + (latent < 0) * rng.integers(1, 4, latent.shape)) % 4
        answers = dict(zip(names, (1 + right).tolist(), strict=True))
    elif kind in SELECTORS and pick(rng, True, False, False, False):
        cells = latent * signs * rng.uniform(0.1, 30, n_items) + 500
    else:
        scale = low, high = pick(rng, *SCALES)
        cells = low + np.digitize(latent * signs, np.linspace(-2.2, 2.2, high - low + 2)[1:-1])
    X = pd.DataFrame(cells, columns=names, dtype=float)
    X = X.mask(rng.random(X.shape) < pick(rng, 0, 0, 0.02, 0.1))
    X.iloc[: pick(rng, 0, 0, 1)] = np.nan
    y = (trait + rng.normal(size=n_people)) * pick(rng, 1, 1e-3, 1e4)
    y[n_people - pick(rng, 0, 0, 3) :] = np.nan
    signs = dict(zip(names, signs.tolist(), strict=True))
    builder = _selector(rng, kind, signs) if kind in SELECTORS else _weighter(rng, kind, answers)
    return Case(seed, builder, X, y, scale, signs, rng)


def _selector(rng, kind, signs):
    selector = ik.ItemSelector(
        pick(rng, "auto", 3, 4, 5), standardize=pick(rng, "auto", True, False)
    )
    if kind == "short form":
        selector.set_params(against="rest")
    elif kind == "staged selector":
        weights = pick(rng, "unit", "validity")
        selector.set_params(method="staged", n_stages=pick(rng, None, 1, 2), weights=weights)
    else:
        selector.set_params(weights=pick(rng, "unit", "whole", "validity", "optimal"))
    quotas = {"content": {"a": ["q0", "q2", "q4"]}, "per_content": pick(rng, 1, (1, 2))}
    constraints = [{"include": ["q1"]}, {"exclude": ["q3"]}, {"direction": signs}, quotas]
    for constraint in constraints:
        selector.set_params(**pick(rng, constraint, {}, {}, {}))
    return selector


def _weighter(rng, kind, answers):
    if kind == "joint":
        return ik.OptionWeighter(answers=answers, against="criterion", n_items=pick(rng, None, 4))
    weighter = ik.OptionWeighter(kind, answers=answers)
    if kind not in FIXED:
        weighter.set_params(omit=pick(rng, "wrong", "own"))
        weighter.set_params(monotone=answers and pick(rng, None, True, False))
    if kind not in (*FIXED, *BIODATA, "shrunk"):
        weighter.set_params(**pick(rng, {}, {"n_iter": 1}, {"against": "criterion"}))
    if kind in GROUPED:
        weighter.set_params(upper=pick(rng, None, 0.33))
    return weighter


def cases(kinds, n_cases, **how):
    """The kinds of builder take turns. `--hypothesis-profile=long` draws 30 times as many."""
    seeds = range(n_cases * settings().max_examples // 100)
    return (draw(seed, kinds[seed % len(kinds)], **how) for seed in seeds)


def completed(call, drawn):
    """Each case with its result. Only this first call may refuse, and only seldom."""
    refusals, n_completed = [], 0
    for case in drawn:
        print(case.seed, case.X.shape, case.builder)  # A failure's output ends with its case.
        try:
            result = call(case)
        except ik.InputError as error:
            refusals.append(f"{case.seed}: {error}")
        else:
            n_completed += 1
            yield case, result
    assert n_completed >= max(LEAST_COMPLETED * (n_completed + len(refusals)), 1), refusals


def correlation(scores, y):
    return pd.Series(np.ravel(scores)).corr(pd.Series(np.ravel(y)))


def assert_same(found, expected, tolerance=1e-6):
    """Within a share of the largest value, since a criterion may be in any unit."""
    largest = np.nanmax(np.abs(np.asarray(expected, float)))
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * largest + 1e-12)
