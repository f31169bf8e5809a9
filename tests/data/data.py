"""Synthetic scales and exams."""

import numpy as np
import pandas as pd
import pytest

import itemkey as ik


def scale(n=300, k=10, reverse=(), points=5, stem="q", seed=0):
    rng = np.random.default_rng(seed)
    trait, signs = rng.normal(size=n), np.where(np.isin(np.arange(k), reverse), -1, 1)
    latent = 0.85 * trait[:, None] * signs + 0.8 * rng.normal(size=(n, k))
    values = np.clip(np.rint((points + 1) / 2 + points / 5 * latent), 1, points)
    return pd.DataFrame(values).add_prefix(stem), trait + rng.normal(0, 0.8, n)


def exam(n=300, k=20, seed=0, options="ABCD"):
    rng = np.random.default_rng(seed)
    key, ability = np.arange(k) % 4, rng.normal(size=(n, 1))
    knows = rng.logistic(size=(n, k)) < ability + rng.normal(0.6, 0.5, k)
    chosen = np.where(knows, key, (key + rng.integers(1, 4, (n, k))) % 4)
    labels = np.array(list(options), object)
    return pd.DataFrame(labels[chosen]).add_prefix("q").infer_objects(), list(labels[key])


def some(shape, share=0.08, seed=1):
    return np.random.default_rng(seed).random(shape) < share


def refusal(call, *arguments, **settings):
    with pytest.raises(ik.InputError) as caught:
        call(*arguments, **settings)
    return caught.value
