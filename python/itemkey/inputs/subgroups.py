"""Subgroups that are to be compared."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._arguments import listing, several, show
from ..errors import InputError, setting_error
from .labels import fold, label
from .variables import MOST_CATEGORIES, Variable


class Subgroups(NamedTuple):
    codes: NDArray[np.intp]
    """Each person's place in `labels`, or -1 if it is not known."""
    labels: list[Any]
    reference: int | None

    @property
    def compared_with(self) -> int:
        """The reference group or, if none was named, the largest."""
        if self.reference is not None:
            return self.reference
        return int(np.bincount(self.codes + 1)[1:].argmax())


def divide(
    variables: Sequence[Variable], used: NDArray[np.bool_], reference: object
) -> dict[Hashable, Subgroups]:
    """The people `used`, by each variable. `reference` names a group, or one for each of some."""
    if not variables and reference is not None:
        raise setting_error("reference", "has no meaning without subgroups: leave it out")
    wanted = {fold(label(given)): given for given in several(reference)}
    unmatched = dict(wanted)
    found = {}
    for variable in variables:
        codes, labels = variable.categories(used)
        if not 2 <= len(labels) <= MOST_CATEGORIES:
            problem = f"{show(variable.name)} must divide people into 2 to {MOST_CATEGORIES}"
            advice = "; put a measure such as age into bands" if len(labels) > 1 else ""
            raise InputError(
                "groups", f"{problem} subgroups, not {len(labels):,}{advice}", item=variable.name
            )
        named = [place for place, group in enumerate(labels) if fold(group) in wanted]
        for place in named:
            unmatched.pop(fold(labels[place]), None)
        found[variable.name] = Subgroups(codes, labels, named[0] if named else None)
    if unmatched:
        groups = listing(group for each in found.values() for group in each.labels)
        problem = f"the reference {listing(unmatched.values())} is not among {groups}"
        raise InputError("groups", problem)
    return found


def stacked(tables: Mapping[Hashable, pd.DataFrame]) -> pd.DataFrame:
    """The tables of several variables, under their names; or the table of one."""
    return pd.concat(tables, names=["variable"]) if len(tables) > 1 else next(iter(tables.values()))
