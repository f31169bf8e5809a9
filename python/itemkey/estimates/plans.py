"""How an estimate splits its sample."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .. import _core
from .._arguments import choice, count, refuse_unused, share
from ..builders.binding import Bound
from ..data.dataset import Dataset
from ..errors import Argument, InputError, setting_error
from ..inputs.people import part_numbers

AUTO = ("auto", "posterior", "blend")
METHODS = (*AUTO, "darlington", "mosier", "holdout", "kfold", "loo", "tukey", "apparent")
UNSPLIT = ("loo", "tukey", "apparent")
MOST_REPEATS = 1_000_000

USUAL_REPEATS = dict.fromkeys(AUTO, 0) | {"darlington": 100}
"""Any other method splits once. With 0, the core takes as many as the sample needs."""
USUAL_FOLDS = 10
USUAL_TEST_SIZE = 0.5
LEAST_PART_SHARE = 1 / 4
"""Of an even part's size, which groups must leave for the smallest part."""


class Plan(NamedTuple):
    method: str
    n_repeats: int
    """0 takes as many as the sample needs."""
    n_folds: int
    test_size: float

    @property
    def n_parts(self) -> int:
        if self.method == "kfold":
            return self.n_folds
        return 3 if self.method in (*AUTO, "darlington") else 2

    @property
    def least_part(self) -> int:
        """A fold's correlation is one of many, and may rest on two people; others need three."""
        return 2 if self.method == "kfold" else 3

    def check_size(self, n: int, whose: str = "") -> None:
        if self.method in UNSPLIT:
            least = 3 if self.method == "apparent" else 4
        else:
            least = self.n_parts * self.least_part
        if n < least:
            folds = f" with {self.n_folds} folds" if self.method == "kfold" else ""
            needs = f" needs at least {least} people, not {n}{whose}"
            raise InputError("too_few", f"method {self.method!r}{folds}{needs}")
        held = math.ceil(self.test_size * n - 1e-9)
        if self.method == "holdout" and min(held, n - held) < self.least_part:
            problem = f" leaves under {self.least_part} of {n} people on one side"
            raise InputError("too_few", Argument("test_size", self.test_size), problem)


class Splitting(NamedTuple):
    seed: int
    groups: NDArray[np.uint32] | None = None
    parts: NDArray[np.uint32] | None = None


def make_plan(method: object, n_repeats: object, n_folds: object, test_size: object) -> Plan:
    name = choice("method", method, METHODS)
    refuse_unused(
        name,
        n_repeats=n_repeats if name in UNSPLIT else None,
        n_folds=None if name == "kfold" else n_folds,
        test_size=None if name == "holdout" else test_size,
    )
    usual = USUAL_REPEATS.get(name, 1)
    repeats = usual if n_repeats is None else count("n_repeats", n_repeats, most=MOST_REPEATS)
    return Plan(
        name,
        repeats,
        USUAL_FOLDS if n_folds is None else count("n_folds", n_folds, 2),
        USUAL_TEST_SIZE if test_size is None else share("test_size", test_size),
    )


def plan_estimate(
    bound: Bound,
    method: object,
    n_repeats: object,
    n_folds: object,
    test_size: object,
    parts: Any,
    root: int,
) -> tuple[Plan, Splitting]:
    """The plan for one sample, whose splits the caller may have given or constrained."""
    plan = make_plan(method, n_repeats, n_folds, test_size)
    together = declared_groups(bound.data, bound.used)
    if parts is not None:
        plan = _method_for_parts(plan, parts, test_size)
        numbers = part_numbers(parts, bound.data.people, bound.used)
        plan = plan._replace(n_repeats=len(numbers), n_folds=max(int(numbers.max()) + 1, 2))
        for name, given in (("n_repeats", n_repeats), ("n_folds", n_folds)):
            if given not in (None, getattr(plan, name)):
                raise setting_error(name, f"is {given}, but parts has {getattr(plan, name)}")
        _check_parts(plan, numbers, together)
        return plan, Splitting(root, together, numbers.ravel())
    whose = " who have a criterion and answers" if bound.n_people < len(bound.used) else ""
    plan.check_size(bound.n_people, whose)
    if plan.method == "apparent":
        return plan, Splitting(root, together)
    if together is None and bound.data.repeats is not None:
        # Rows that repeat one person stay in one part.
        bound.data.require(("people",))
        repeats = bound.data.repeats[bound.used]
        together = np.unique(repeats, return_inverse=True)[1].astype(np.uint32)
    if together is not None:
        check_groups(plan, together)
    return plan, Splitting(root, together)


def _method_for_parts(plan: Plan, parts: object, test_size: object) -> Plan:
    """The plan, with a method that can take the caller's own splits."""
    if plan.method == "auto":
        plan = plan._replace(method="darlington")
    if plan.method in (*AUTO, *UNSPLIT):
        refuse_unused(plan.method, parts=parts)
    if test_size is not None:
        raise setting_error("parts", "already fixes the splits: leave out test_size")
    return plan


def declared_groups(data: Dataset, used: NDArray[np.bool_]) -> NDArray[np.uint32] | None:
    """The groups of the people who are used, numbered from 0 as they first appear."""
    for groups in data.variables["groups"]:
        numbers = pd.factorize(groups.values[used])[0]
        if numbers.min() < 0:
            row = int(np.flatnonzero(used)[numbers.argmin()])
            raise InputError("groups", f"groups is blank for {data.people.person(row)}")
        return numbers.astype(np.uint32)
    return None


def check_groups(plan: Plan, groups: NDArray[np.uint32]) -> None:
    sizes = np.sort(np.bincount(groups))
    needs = f"method {plan.method!r} needs"
    if len(sizes) < plan.n_parts:
        raise InputError("too_few", f"{needs} at least {plan.n_parts} groups, not {len(sizes)}")
    # At best, each of the largest groups has a part to itself, and all the others share the last.
    rest = sizes[: 1 - plan.n_parts].sum()
    if rest < max(plan.least_part, LEAST_PART_SHARE * len(groups) / plan.n_parts):
        raise InputError(
            "groups",
            f"{needs} {plan.n_parts} parts of like size, but the largest groups leave only "
            f"{rest} of {len(groups)} people for the last",
        )


def _check_parts(plan: Plan, parts: NDArray[np.uint32], groups: NDArray[np.uint32] | None) -> None:
    if groups is not None:
        firsts = np.unique(groups, return_index=True)[1]
        if (parts != parts[:, firsts[groups]]).any():
            raise InputError("parts", "parts divides people whom groups keeps together")
    if plan.n_folds > plan.n_parts:
        raise InputError(
            "parts",
            f"method {plan.method!r} needs parts numbered 0 to {plan.n_parts - 1}, "
            f"but parts holds {plan.n_folds - 1}",
        )
    size, repeat, part = _core.smallest_part(parts, plan.n_parts)
    if size < 2:
        raise InputError(
            "parts", f"part {part} in row {repeat} of parts has {size} people, and needs at least 2"
        )
