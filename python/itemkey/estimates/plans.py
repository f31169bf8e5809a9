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
from ..inputs.people import part_numbers

AUTO = ("auto", "posterior", "blend")
METHODS = (*AUTO, "darlington", "mosier", "holdout", "kfold", "loo", "tukey", "apparent")
UNSPLIT = ("loo", "tukey", "apparent")
MOST_REPEATS = 1_000_000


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
            folds = f" with n_folds={self.n_folds}" * (self.method == "kfold")
            raise ValueError(
                f"method {self.method!r}{folds} needs at least {least} people, not {n}{whose}"
            )
        held = math.ceil(self.test_size * n - 1e-9)
        if self.method == "holdout" and min(held, n - held) < self.least_part:
            raise ValueError(f"test_size={self.test_size} leaves under 3 of {n} people on one side")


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
    usual = 0 if name in AUTO else 100 if name == "darlington" else 1
    repeats = usual if n_repeats is None else count("n_repeats", n_repeats, most=MOST_REPEATS)
    return Plan(
        name,
        1 if name in UNSPLIT else repeats,
        10 if n_folds is None else count("n_folds", n_folds, 2),
        0.5 if test_size is None else share("test_size", test_size),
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
        if plan.method == "auto":
            plan = plan._replace(method="darlington")
        if plan.method in (*AUTO, *UNSPLIT):
            refuse_unused(plan.method, parts=parts)
        if test_size is not None:
            raise ValueError("parts already fixes the splits: leave out test_size")
        numbers = part_numbers(parts, bound.data.people, bound.used)
        found = plan._replace(n_repeats=len(numbers), n_folds=max(int(numbers.max()) + 1, 2))
        for name, given in (("n_repeats", n_repeats), ("n_folds", n_folds)):
            if given not in (None, getattr(found, name)):
                raise ValueError(f"{name} is {given}, but parts has {getattr(found, name)}")
        _check_parts(found, numbers, together)
        return found, Splitting(root, together, numbers.ravel())
    n_people = bound.n_people
    plan.check_size(n_people, " who have a criterion and answers" * (n_people < len(bound.used)))
    if plan.method == "apparent":
        return plan, Splitting(root, together)
    if together is None and (repeats := bound.data.repeats) is not None:
        bound.data.require(("people",))
        together = np.unique(repeats[bound.used], return_inverse=True)[1].astype(np.uint32)
    if together is not None:
        check_groups(plan, together)
    return plan, Splitting(root, together)


def declared_groups(data: Dataset, used: NDArray[np.bool_]) -> NDArray[np.uint32] | None:
    """The groups of the people who are used, numbered from 0 as they first appear."""
    for groups in data.variables["groups"]:
        numbers = pd.factorize(groups.values[used])[0]
        if numbers.min() < 0:
            row = int(np.flatnonzero(used)[numbers.argmin()])
            raise ValueError(f"groups is blank for {data.people.person(row)}")
        return numbers.astype(np.uint32)
    return None


def check_groups(plan: Plan, groups: NDArray[np.uint32]) -> None:
    sizes, needs = np.sort(np.bincount(groups)), f"method {plan.method!r} needs"
    if len(sizes) < plan.n_parts:
        raise ValueError(f"{needs} at least {plan.n_parts} groups, not {len(sizes)}")
    # At best, each of the largest groups has a part to itself, and all the others share the last.
    rest = sizes[: 1 - plan.n_parts].sum()
    if rest < max(plan.least_part, len(groups) / (4 * plan.n_parts)):
        raise ValueError(
            f"{needs} {plan.n_parts} parts of like size, but the largest groups leave only "
            f"{rest} of {len(groups)} people for the last"
        )


def _check_parts(plan: Plan, parts: NDArray[np.uint32], groups: NDArray[np.uint32] | None) -> None:
    if groups is not None:
        firsts = np.unique(groups, return_index=True)[1]
        if (parts != parts[:, firsts[groups]]).any():
            raise ValueError("parts divides people whom groups keeps together")
    if plan.n_folds > plan.n_parts:
        raise ValueError(
            f"method {plan.method!r} needs parts numbered 0 to {plan.n_parts - 1}, "
            f"but parts holds {plan.n_folds - 1}"
        )
    size, repeat, part = _core.smallest_part(parts, plan.n_parts)
    if size < 2:
        raise ValueError(
            f"part {part} in row {repeat} of parts has {size} people, and needs at least 2"
        )
