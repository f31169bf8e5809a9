"""Subgroups and covariates: one or more variables that describe each person."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._arguments import listing, several, show
from .convert import column_names
from .labels import NOT_AVAILABLE, Label, fold, in_order, label
from .people import for_each_person
from .table import Table

MOST_SUBGROUPS = 50


class Subgroups(NamedTuple):
    codes: NDArray[np.intp]
    """Each person's place in `labels`, or -1 if it is not known."""
    labels: list[Label]
    reference: int | None

    @property
    def compared_with(self) -> int:
        """The reference group or, if none was named, the largest."""
        known = self.codes[self.codes >= 0]
        return int(np.bincount(known).argmax()) if self.reference is None else self.reference


def variables(name: str, given: Any, table: Table) -> dict[Hashable, NDArray[Any]]:
    """From one variable, or from a frame, mapping or array of several. Pandas pairs by index."""
    if (names := column_names(given)) is not None:
        given = {column: given[column] for column in names}
    elif not isinstance(given, Mapping):
        if np.ndim(given) == 2:
            given = dict(enumerate(np.asarray(given, getattr(given, "dtype", object)).T))
        else:
            given = {getattr(given, "name", None) or name: given}
    if not given:
        raise ValueError(f"{name} holds no variable: leave it out")
    # NumPy would make a word of a NaN in a list of words.
    given = {k: pd.Series(v).to_numpy() if isinstance(v, list) else v for k, v in given.items()}
    return {column: for_each_person(name, values, table) for column, values in given.items()}


def categories(values: NDArray[Any]) -> tuple[NDArray[np.intp], list[Label]]:
    """Each person's place among the sorted labels, or -1. Case and outer spaces do not count."""
    codes, seen = pd.factorize(values)
    spellings: dict[Hashable, Label] = {}
    found = [
        None if own is None or fold(own) in NOT_AVAILABLE else spellings.setdefault(fold(own), own)
        for own in (bool(v) if isinstance(v, bool | np.bool_) else label(v) for v in seen)
    ]
    labels = in_order(spellings.values())
    places = {own: place for place, own in enumerate(labels)}
    return np.array([*(-1 if own is None else places[own] for own in found), -1])[codes], labels


def read_subgroups(
    given: Any, table: Table, used: NDArray[np.bool_], reference: object
) -> dict[Hashable, Subgroups]:
    """By variable. `reference` names a group, or one for each of some variables."""
    wanted, found = {fold(label(own)): own for own in several(reference)}, {}
    unmatched = dict(wanted)
    for name, values in variables("subgroups", given, table).items():
        codes, labels = categories(values[used])
        if not 2 <= len(labels) <= MOST_SUBGROUPS:
            raise ValueError(
                f"{show(name)} must divide people into 2 to {MOST_SUBGROUPS} subgroups, not "
                f"{len(labels):,}" + "; put a measure such as age into bands" * (len(labels) > 1)
            )
        named = [place for place, own in enumerate(labels) if fold(own) in wanted]
        for place in named:
            unmatched.pop(fold(labels[place]), None)
        found[name] = Subgroups(codes, labels, named[0] if named else None)
    if unmatched:
        groups = listing(own for each in found.values() for own in each.labels)
        raise ValueError(f"the reference {listing(unmatched.values())} is not among {groups}")
    return found


def stacked(tables: Mapping[Hashable, pd.DataFrame]) -> pd.DataFrame:
    """The tables of several variables, under their names; or the table of one."""
    return pd.concat(tables, names=["variable"]) if len(tables) > 1 else next(iter(tables.values()))
