"""The estimates that a validity study compares: ours, with any settings, and the caller's own."""

from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from sklearn.base import clone

from .._arguments import listing, several
from ..builders.source import Rows
from ..errors import InputError, setting_error
from ..estimates.plans import UNSPLIT, Plan, make_plan
from .design import name_of
from .populations import by_name
from .records import LARGEST_FIGURE, Floats

Found = float | tuple[float, float, float]
"""An estimate, alone or with the limits of its interval."""

Estimator = Callable[[Any, Any, Floats, np.random.Generator], Found]
Methods = str | Sequence[str | Estimator] | Mapping[str, str | Mapping[str, object] | Estimator]

_SETTINGS = ("method", "n_repeats", "n_folds", "test_size")


def name_methods(
    methods: Methods, n_repeats: object, n_folds: object, test_size: object
) -> dict[str, Plan | Estimator]:
    """The other arguments serve each method that takes them and has no setting of its own."""
    found: dict[str, Plan | Estimator] = {}
    for name, given in by_name("methods", _named(methods)).items():
        if callable(given):
            found[name] = given
        else:
            found[name] = _plan(name, given, n_repeats, n_folds, test_size)
    used = [method.method for method in found.values() if isinstance(method, Plan)]
    for name, value, method in (("n_folds", n_folds, "kfold"), ("test_size", test_size, "holdout")):
        if value is not None and method not in used:
            raise setting_error(name, f"has no meaning unless methods includes {method!r}")
    return found


def _named(methods: Methods) -> Mapping[str, object]:
    if isinstance(methods, Mapping):
        return methods
    listed = several(methods)
    if any(isinstance(method, Mapping) for method in listed):
        raise setting_error("methods", "with settings need names, as in {'five': {'method': ...}}")
    named = {method if isinstance(method, str) else name_of(method): method for method in listed}
    if not listed or len(named) < len(listed):
        raise setting_error("methods", f"must list one or more methods, each once, not {methods!r}")
    return named


def _plan(name: str, given: object, n_repeats: object, n_folds: object, test_size: object) -> Plan:
    """`given` is the name of one of our methods, or a mapping of settings."""
    settings = given if isinstance(given, Mapping) else {"method": given}
    unknown = [setting for setting in settings if setting not in _SETTINGS]
    if unknown:
        problem = f"the settings of a method are {listing(_SETTINGS)}, not {listing(unknown)}"
        raise InputError("argument", problem)
    method = settings.get("method", name)
    known = method if isinstance(method, str) else None
    return make_plan(
        method,
        settings.get("n_repeats", None if known in UNSPLIT else n_repeats),
        settings.get("n_folds", n_folds if known == "kfold" else None),
        settings.get("test_size", test_size if known == "holdout" else None),
    )


def call_estimator(
    estimator: Estimator,
    builder: Any,
    sample: Callable[[Rows, int], tuple[Any, Floats]],
    seed: int,
    rows: Rows,
    replication: int,
) -> tuple[float, tuple[float, float] | None]:
    """The estimate from one replication's `sample`, and any limits."""
    rng = np.random.default_rng([seed, len(rows), replication])
    fresh = clone(builder) if hasattr(builder, "get_params") else builder
    found = estimator(fresh, *sample(rows, replication), rng)
    figures = found if isinstance(found, tuple) and len(found) == 3 else (found,)
    if not all(isinstance(f, Real) and abs(f) <= LARGEST_FIGURE for f in figures):
        raise InputError(
            "method",
            f"a method must return a validity, or a validity and its two limits, not {found!r}",
        )
    estimate, *limits = map(float, figures)
    return estimate, (min(limits), max(limits)) if limits else None
