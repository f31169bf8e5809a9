"""Which columns are not items, and what each is for."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._arguments import listing, several, show
from ..errors import Argument, InputError, Setting, setting_error
from ..inputs.blanks import BlankCodes, Meanings
from ..inputs.labels import label
from ..inputs.people import People, each_criterion, each_variable
from ..inputs.variables import Variable, read_variable
from .declarations import Declared
from .entry import Entry
from .forms import declare_design

ROLES = ("criterion", "covariates", "held", "subgroups", "groups")


class Roles(NamedTuple):
    """As they were given: a value for each person, or names of columns of `X`."""

    y: Any = None
    covariates: Any = None
    held: Any = None
    """Columns of `X` that a selector holds constant."""
    subgroups: Any = None
    groups: Any = None
    items: Sequence[Hashable] | None = None
    """The only columns of a frame that can be items."""

    def amended(self, more: "Roles") -> "Roles":
        given = {name: value for name, value in more._asdict().items() if value is not None}
        for name in given:
            if name != "held" and getattr(self, name) is not None:
                problem = "the dataset has its own ", Setting(name), ": leave out that argument"
                raise InputError("argument", *problem)
        return self._replace(**given)


def set_aside(
    X: Any, names: Sequence[Hashable], is_frame: bool, roles: Roles, form: Any
) -> tuple[dict[str, dict[Hashable, Any]], list[int] | None]:
    """Each role's variables by name, and the positions of the items if they are not all of `X`."""
    given = {"criterion": each_criterion(roles.y)}
    if (
        roles.covariates
        is roles.held
        is roles.subgroups
        is roles.groups
        is roles.items
        is form
        is None
    ):
        return given, None
    places = {str(name): place for place, name in enumerate(names)}
    taken = set()
    for role in ROLES[1:]:
        argument = getattr(roles, role)
        if argument is None:
            continue
        if role == "held" or _are_names(argument, X.shape[0]):
            found = _positions(role, several(argument), places, X.shape[0])
            given[role] = {names[at]: X[names[at]] if is_frame else X[:, at] for at in found}
            taken.update(found)
        elif role == "groups":
            given[role] = {getattr(argument, "name", None): argument}
        else:
            given[role] = each_variable(role, argument)
    if len(given.get("groups", ())) > 1:
        raise setting_error("groups", "names one column")
    if design := declare_design(None, form):
        taken.add(design.place(X))
    wanted = {str(item) for item in roles.items or ()}
    if is_frame and wanted and wanted <= places.keys():
        taken.update(at for at, name in enumerate(names) if str(name) not in wanted)
    if not taken:
        return given, None
    if len(taken) == len(names):
        raise InputError("no_items", "no column is left to be an item")
    return given, [at for at in range(len(names)) if at not in taken]


def _positions(role: str, names: list[object], places: dict[str, int], n_people: int) -> list[int]:
    absent = [name for name in names if str(name) not in places]
    if absent and role == "held":
        raise setting_error("covariates", f"names items that X does not have: {listing(absent)}")
    if absent:
        raise InputError(
            "no_column",
            f"X has no column {listing(absent)}: name its columns, or give a value for "
            f"each of its {n_people:,} people",
        )
    return [places[str(name)] for name in names]


def _are_names(given: Any, n_people: int) -> bool:
    """A list with a label for each person is no list of names."""
    if isinstance(given, str):
        return True
    is_list = isinstance(given, list | tuple) and 0 < len(given) != n_people
    return is_list and all(isinstance(name, str) for name in given)


def variable_of(
    declared: Declared,
    role: str,
    name: Hashable,
    given: Any,
    people: People,
    meanings: Meanings | None = None,
) -> Variable:
    """A column that is no item, under whatever was declared of it or of all the items.

    An earlier sample may have shown the `meanings` that the items' codes have in it.
    """
    role = "covariates" if role == "held" else role
    entries = _said_of(declared, role, name) if declared.others else []
    if not entries:
        return read_variable(role, name, given, people, BlankCodes(declared.blank, meanings or {}))
    entry = entries[-1]
    codes = [code for each in entries for code in each.blank]
    blank = BlankCodes.declared(codes)
    if role != "criterion" and str(name) not in declared.apart:
        # The items' codes count too, and any valid responses settle what they mean here.
        every = [*declared.blank, *codes]
        settled = [*every, "NA"] if entry.options or entry.scale else []
        known = {code: not entry.allows(code) for code in settled}
        blank = BlankCodes(every, {**known, **blank.meanings})
    variable = read_variable(role, name, given, people, blank, entry.kind)
    _check_valid(variable, entry, people)
    return variable


def _said_of(declared: Declared, role: str, name: Hashable) -> list[Entry]:
    """What was said of every criterion, if it is one, and then of this column."""
    names = dict.fromkeys(["y", str(name)] if role == "criterion" else [str(name)])
    return [declared.others[each] for each in names if each in declared.others]


def _check_valid(variable: Variable, entry: Entry, people: People) -> None:
    if not (entry.options or entry.scale):
        return
    for value in pd.unique(variable.values[~np.isnan(variable.values)]).tolist():
        response = label(variable.labels[int(value) - 1] if variable.labels else value)
        # A file's value labels may stand in for its numbers.
        is_comparable = str in map(type, entry.options) or not isinstance(response, str)
        if response is not None and is_comparable and not entry.allows(response):
            person = people.person(int(np.argmax(variable.values == value)))
            problem = f"{variable.title} holds {show(response)} for {person}, which the codebook "
            problem += "does not allow: add it there, or declare it with "
            raise InputError("unknown_response", problem, Argument("blank"), item=variable.name)
