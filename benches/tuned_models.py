"""A study on a factor model, as a NumPy expert would write it. It follows `tuned`."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from benches.tuned import F32, _formula_terms, _subsample_keys
from benches.tuned_shrunk import _keys


def _normals(bits: np.random.SFC64, shape: tuple[int, ...]) -> NDArray:
    """Box and Muller's method on whole arrays, which is thrice as quick as NumPy's own normals."""
    n_pairs = (np.prod(shape) + 1) // 2
    radius, angle = bits.random_raw(n_pairs).view(np.int32).reshape(2, -1).astype(F32)
    np.abs(radius, out=radius)
    radius += F32(0.5)
    radius *= F32(2**-31)
    np.log(radius, out=radius)
    radius *= F32(-2)
    np.sqrt(radius, out=radius)
    angle *= F32(np.pi * 2**-31)
    normals = np.empty((2, n_pairs), F32)
    np.cos(angle, out=normals[0])
    np.sin(angle, out=normals[1])
    normals *= radius
    return normals.ravel()[: np.prod(shape)].reshape(shape)


def staged_keys(sample: NDArray, known: NDArray, thirds: NDArray) -> NDArray:
    members = np.vstack([thirds, np.ones(thirds.shape[1], F32)])
    return _subsample_keys(sample, known, members, 50, 3)


def shrunk_keys(sample: NDArray, known: NDArray, thirds: NDArray) -> NDArray:
    n_samples, size, n_pool = sample.shape
    parts = _keys(sample.reshape(-1, size // 3, n_pool), known.reshape(-1, size // 3), 20)
    final = _keys(sample, known[:, 0], 20)
    return np.concatenate([parts.reshape(n_samples, 3, -1), final[:, None]], axis=1)


BATCHES = {staged_keys: 4, shrunk_keys: 16}
"""The numbers of replications at a time that were quickest."""


def validity_study(
    keys_of: Callable, loadings, thresholds, weights, covariances, size, n_replications, seed
) -> NDArray:
    """The thresholds are evenly spaced, so that rounding applies them. `size` divides by 3."""
    bits = np.random.SFC64(seed)
    n_pool, n_traits = loadings.shape
    n_points = thresholds.shape[1] + 1
    step = thresholds[0, 1] - thresholds[0, 0]
    # A factor that is always 1 carries each item's location.
    common = (np.vstack([loadings.T, step - thresholds[:, 0]]) / step).astype(F32)
    unique = (np.sqrt(1 - (loadings**2).sum(axis=1)) / step).astype(F32)
    with_criterion = (covariances @ weights).astype(F32)
    noise = F32(np.sqrt(1 - with_criterion @ weights))
    weights, covariances = weights.astype(F32), covariances.astype(F32)
    thirds = (np.arange(size) // (size // 3) == np.arange(3)[:, None]).astype(F32)
    rows = []
    for start in range(0, n_replications, BATCHES[keys_of]):
        n_people = size * min(BATCHES[keys_of], n_replications - start)
        factors = _normals(bits, (n_people, n_traits + 1))
        known = noise * factors[:, -1]
        factors[:, -1] = 1
        sample = _normals(bits, (n_people, n_pool))
        sample *= unique
        sample += factors @ common
        np.floor(sample, out=sample)
        sample.clip(0, n_points - 1, out=sample)
        known = (known + sample @ weights).reshape(-1, 1, size)
        sample = sample.reshape(-1, size, n_pool)
        keys = keys_of(sample, known, thirds)
        validity, overlap = _formula_terms(keys[:, :3] @ sample.mT, known, thirds)
        final = keys[:, 3]
        true = final @ with_criterion / np.sqrt(np.vecdot(final @ covariances, final))
        rows.append(np.column_stack([true, validity / np.sqrt(3 + 2 * np.maximum(overlap, 0))]))
    return np.vstack(rows)
