"""The estimates that a validity study compares: ours, with any settings, and the caller's own."""

from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from sklearn.base import clone

from .._arguments import listing, several
from ..builders.source import Rows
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
    named: Mapping[str, object]
    if isinstance(methods, Mapping):
        named = methods
    else:
        listed = several(methods)
        if any(isinstance(method, Mapping) for method in listed):
            raise ValueError("methods with settings need names, as in {'five': {'method': ...}}")
        named = {
            method if isinstance(method, str) else name_of(method): method for method in listed
        }
        if not listed or len(named) < len(listed):
            raise ValueError(f"methods must list one or more methods, each once, not {methods!r}")

    def plan(name: str, given: object) -> Plan:
        own = given if isinstance(given, Mapping) else {"method": given}
        if unknown := [setting for setting in own if setting not in _SETTINGS]:
            raise ValueError(
                f"the settings of a method are {listing(_SETTINGS)}, not {listing(unknown)}"
            )
        method = own.get("method", name)
        known = method if isinstance(method, str) else None
        return make_plan(
            method,
            own.get("n_repeats", None if known in UNSPLIT else n_repeats),
            own.get("n_folds", n_folds if known == "kfold" else None),
            own.get("test_size", test_size if known == "holdout" else None),
        )

    found: dict[str, Plan | Estimator] = {
        name: given if callable(given) else plan(name, given)
        for name, given in by_name("methods", named).items()
    }
    used = [method.method for method in found.values() if isinstance(method, Plan)]
    for name, value, method in (("n_folds", n_folds, "kfold"), ("test_size", test_size, "holdout")):
        if value is not None and method not in used:
            raise ValueError(f"{name} has no meaning unless methods includes {method!r}")
    return found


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
        raise ValueError(
            f"a method must return a validity, or a validity and its two limits, not {found!r}"
        )
    estimate, *limits = map(float, figures)
    return estimate, (min(limits), max(limits)) if limits else None
