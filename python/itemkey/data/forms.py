"""Who was shown which items, on a test that was given in several forms."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .. import _core
from .._arguments import listing, several, show
from ..errors import Argument, InputError, setting_error
from ..inputs.convert import column_names
from ..inputs.labels import Label, in_order, label, labels
from ..inputs.table import Table
from .entry import as_text

Shown = NDArray[np.bool_]
"""People by items."""

LEAST_ANSWERING = 0.1
"""The share of a form's people who must answer an item for it to be on that form."""
FEWEST_PER_FORM = 3
"""People, on average. A column with more values than that allows names something else."""
MOST_STRAYS = 0.25
"""The share of a person's answers that may be to items that are not on their form."""
LEAST_COMMON = 10
"""People who saw both of two items, for those to be tied."""
LEAST_COMMON_SHARE = 0.05
"""The share of those who saw one of them that will do instead."""
TIED_AT_ONCE = 128
"""Items whose ties are followed together. All of them at once would need items by items."""


class FormDesign(NamedTuple):
    """How the data tell an item that was not shown from one that was omitted."""

    not_shown: tuple[Label | None, ...]
    """None stands for an empty cell."""
    column: str | None
    """The column that names each person's form."""
    forms: dict[str, list[int]]
    """The places of each named form's items."""

    @property
    def codes(self) -> list[Label]:
        return [code for code in self.not_shown if code is not None]

    def place(self, X: Any) -> int:
        names = list(map(str, column_names(X) or ()))
        if self.column not in names:
            raise InputError(
                "no_form",
                f"there is no column {show(self.column)} to say who took which form: name it with ",
                Argument("form"),
            )
        return names.index(self.column)

    def taken(self, X: Any) -> tuple[NDArray[np.intp], list[str | None]]:
        """Each person's form, as a place in a list of names."""
        place = self.place(X)
        column = X.iloc[:, place] if isinstance(X, pd.DataFrame) else nw.from_native(X)[:, place]
        codes, values = pd.factorize(column.to_numpy(), use_na_sentinel=False)
        return codes, [as_text(value) for value in values]

    def learn(self, X: Any, table: Table) -> "FormDesign":
        """With each named form's items, found from who answered what."""
        if self.column is None:
            return self
        codes, names = self.taken(X)
        answered = ~table.blank(np.s_[:])
        known = np.array(names, object)[codes]
        if len(names) > max(table.n_people / FEWEST_PER_FORM, 1):
            problem = f"the column {show(self.column)} has too many values to name forms"
            raise InputError("no_form", problem, item=self.column)
        forms = {}
        tried = answered.any(axis=1)
        for name in in_order(labels(list({*names}))):
            of_form = answered[(known == str(name)) & tried]
            is_on_form = of_form.sum(axis=0) > LEAST_ANSWERING * len(of_form)
            forms[str(name)] = np.flatnonzero(is_on_form).tolist()
        return self._replace(forms=forms)

    def shown(self, X: Any, raw: Table, table: Table, columns: Sequence[int]) -> Shown:
        """`raw` has no blank codes applied, and `columns` are the items' places in both tables."""
        every = list(columns) == list(range(table.n_items))
        items: Any = np.s_[:] if every else columns
        shown = np.ones((table.n_people, len(columns)), bool)
        if self.codes:
            shown &= raw.blank(np.s_[:, items]) | ~raw.without(self.codes).blank(np.s_[:, items])
        if None in self.not_shown:
            shown &= ~raw.blank(np.s_[:, items])
        if self.column is not None:
            shown &= self._on_named_form(X, table, ~table.blank(np.s_[:, items]))
        return shown

    def _on_named_form(self, X: Any, table: Table, answered: Shown) -> Shown:
        """The items of each person's form, and the few others that they may have answered."""
        codes, names = self.taken(X)
        listed = np.zeros((len(names), answered.shape[1]), bool)
        for row, name in zip(listed, names, strict=True):
            row[self.forms.get(name or "", [])] = True
        strays = (answered & ~listed[codes]).sum(axis=1)
        wrong = strays > MOST_STRAYS * answered.sum(axis=1)
        if wrong.any():
            person = int(wrong.argmax())
            name = names[codes[person]]
            problem = (
                f"has the form {show(name)}, but answered {strays[person]} items that are not on it"
                if name in self.forms
                else f"has {show(name or '')} for a form, but the forms are {listing(self.forms)}"
            )
            raise InputError("wrong_form", f"{table.person(person)} {problem}", value=name)
        return np.asarray(listed[codes] | answered)


def declare_design(not_shown: object, form: Hashable) -> FormDesign | None:
    if not_shown is None and form is None:
        return None
    if not isinstance(form, str | int | None):
        raise setting_error("form", f"must be the name of a column of X, not {type(form).__name__}")
    codes = tuple(dict.fromkeys(map(label, several(not_shown))))
    return FormDesign(codes, None if form is None else str(form), {})


def check_linked(table: Table, shown: Shown, forms: _core.Forms) -> None:
    """Refuse forms that no chain of common items joins."""
    _, firsts, sizes = np.unique(forms.taken, return_index=True, return_counts=True)
    patterns = shown[firsts]
    # Items that are on just the same forms are of one kind.
    on_forms = [item.tobytes() for item in np.packbits(patterns, axis=0).T]
    _, examples, kinds = np.unique(on_forms, return_index=True, return_inverse=True)
    is_on = patterns[:, examples].astype(np.float32)
    weights = sizes.astype(np.float32)
    seen = weights @ is_on
    # An item that few saw is tied to the rest by those few, but cannot tie others together.
    can_tie = seen >= min(LEAST_COMMON, seen.max() / 4)
    apart = _untied(is_on, weights, can_tie, kinds[can_tie[kinds].argmax()])
    if apart.any():
        tied = np.flatnonzero((can_tie & ~apart)[kinds]).tolist()
        raise InputError(
            "unlinked_forms",
            f"the forms with items {table.items(tied)} have no item in "
            "common with the others, so a harder form cannot be told from a weaker group; if the "
            "forms were handed out at random, say so with ",
            Argument("equivalent_groups", True),
        )


def _untied(
    is_on: NDArray[np.float32], sizes: NDArray[np.float32], among: NDArray[np.bool_], first: int
) -> NDArray[np.bool_]:
    """Which `among` some items no chain ties to the `first`. `is_on` is forms by items."""
    seen = sizes @ is_on
    apart = among.copy()
    waiting = [first]
    apart[first] = False
    while waiting and apart.any():
        some = waiting[:TIED_AT_ONCE]
        waiting = waiting[TIED_AT_ONCE:]
        both = (is_on[:, some].T * sizes) @ is_on
        least = np.clip(LEAST_COMMON_SHARE * np.maximum.outer(seen[some], seen), 1, LEAST_COMMON)
        reached = np.flatnonzero(apart & (both >= least).any(axis=0))
        apart[reached] = False
        waiting += reached.tolist()
    return apart
