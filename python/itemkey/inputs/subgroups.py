"""Subgroups that are to be compared."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._arguments import listing, several, show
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
        known = self.codes[self.codes >= 0]
        return int(np.bincount(known).argmax()) if self.reference is None else self.reference


def divide(
    variables: Sequence[Variable], used: NDArray[np.bool_], reference: object
) -> dict[Hashable, Subgroups]:
    """The people `used`, by each variable. `reference` names a group, or one for each of some."""
    if not variables and reference is not None:
        raise ValueError("reference has no meaning without subgroups: leave it out")
    wanted = {fold(label(given)): given for given in several(reference)}
    unmatched, found = dict(wanted), {}
    for variable in variables:
        codes, labels = variable.categories(used)
        if not 2 <= len(labels) <= MOST_CATEGORIES:
            problem = f"{show(variable.name)} must divide people into 2 to {MOST_CATEGORIES}"
            advice = "; put a measure such as age into bands" if len(labels) > 1 else ""
            raise ValueError(f"{problem} subgroups, not {len(labels):,}{advice}")
        named = [place for place, group in enumerate(labels) if fold(group) in wanted]
        for place in named:
            unmatched.pop(fold(labels[place]), None)
        found[variable.name] = Subgroups(codes, labels, named[0] if named else None)
    if unmatched:
        groups = listing(group for each in found.values() for group in each.labels)
        raise ValueError(f"the reference {listing(unmatched.values())} is not among {groups}")
    return found


def stacked(tables: Mapping[Hashable, pd.DataFrame]) -> pd.DataFrame:
    """The tables of several variables, under their names; or the table of one."""
    return pd.concat(tables, names=["variable"]) if len(tables) > 1 else next(iter(tables.values()))
