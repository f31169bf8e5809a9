"""People's responses and other variables, converted once, as the checks and the core read them."""

from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._arguments import several
from ..errors import Finding, InputError
from ..inputs.convert import as_array, column_names, named_table
from ..inputs.people import People, first_index
from ..inputs.variables import Floats, Variable, no_criterion
from .declarations import NOTHING, ColumnNames, Declarations, declare
from .items import Cells, Items
from .repeats import identical_rows
from .roles import ROLES, Roles, set_aside, variable_of


class Observations:
    """All of `Dataset` but its checks, and what users see of it."""

    vouched: Collection[str]
    """The arguments, such as "check", by which the caller has said that the data are sound."""

    @classmethod
    def of(
        cls,
        X: Any,
        roles: Roles,
        said: Declarations = NOTHING,
        borrow: bool = False,
        n_jobs: int | None = None,
        vouched: Collection[str] = (),
    ) -> Self:
        """For a call's own use, without a copy. `X` may be a dataset, to which the rest is added.

        With `borrow`, the core reads a large array in place: the result must not outlive the call.
        """
        if isinstance(X, cls):
            return X._amended(roles, said)
        data = cls.__new__(cls)
        data.vouched = vouched
        data._build(X, roles, said, borrow, n_jobs)
        return data

    def _build(
        self, X: Any, roles: Roles, said: Declarations, borrow: bool, n_jobs: int | None = None
    ) -> None:
        self._roles = roles
        self._said = said
        self._packing = (borrow, n_jobs)
        self._items: Items | None = None
        names = column_names(X)
        if names is None:
            X = as_array(X)
        every = range(X.shape[1]) if names is None else names
        given, positions = set_aside(X, every, names is not None, roles, said.form)
        raw = named_table(X, names, positions)
        self.columns = ColumnNames(every, positions or range(len(every)), names is not None)
        others = [name for variables in given.values() for name in variables]
        declared = declare(said, self.columns, raw.names or every, others)
        table = raw
        if declared.blank or declared.more_blank:
            table = raw.without(declared.blank, declared.more_blank)
        self.cells = Cells(X, raw, table, declared)
        index = raw.index
        if index is None and (type(roles.y) is not np.ndarray or len(given) > 1):
            index = first_index(raw.n_people, *given.values())
        self.people = People(raw.n_people, index)
        self.variables: dict[str, list[Variable]] = {role: [] for role in ROLES}
        for role, variables in given.items():
            for name, values in variables.items():
                self.variables[role].append(variable_of(declared, role, name, values, self.people))
        self.judged = 0
        """Which of several criteria an estimate is for."""
        self.found: dict[str, list[Finding]] = {}
        """What each check has found, unless it is of the items alone."""

    def _amended(self, roles: Roles, said: Declarations) -> Self:
        if all(str(name) in self._covariates_by_name() for name in several(roles.held)):
            roles = roles._replace(held=None)
        roles = roles._replace(items=None)
        if said is NOTHING and all(given is None for given in roles):
            return self
        data = copy(self)
        data._build(self.cells.X, self._roles.amended(roles), self._said.amended(said), False)
        if said is NOTHING and data.columns == self.columns:
            data._items = self._items
        data.judged = self.judged
        return data

    def judging(self, criterion: int | None) -> Self:
        """The same data, for an estimate against one of the criteria, or against none."""
        if criterion is None and not self.variables["criterion"]:
            return self
        self.items  # noqa: B018  The two share them.
        data = copy(self)
        data.judged = criterion or 0
        if criterion is None:
            data.variables = self.variables | {"criterion": []}
            data._roles = self._roles._replace(y=None)
        return data

    def holding(self, names: Sequence[object]) -> Self:
        """The same data, whose covariates are just those that a selector holds constant."""
        known = self._covariates_by_name()
        data = self.judging(self.judged)
        held = [known[name] for name in dict.fromkeys(map(str, names))]
        data.variables = self.variables | {"covariates": held}
        return data

    def _covariates_by_name(self) -> dict[str, Variable]:
        return {str(v.name): v for role in ("covariates", "held") for v in self.variables[role]}

    def among(self, used: NDArray[np.bool_]) -> Self:
        """Some people's responses alone, for the figures of a key without forms."""
        X, raw, table, declared = self.cells
        data = copy(self)
        if not used.all():
            kept = replace(table, values=table.values[used], index=None)
            data.cells = Cells(X, raw, kept, declared)
            data._items = None
            data.people = People(kept.n_people, None)
        data.variables = {role: [] for role in ROLES}
        return data

    def compact(self) -> Self:
        """The same data, for a job that scores them several times."""
        data = copy(self)
        data.cells = self.cells._replace(table=self.cells.table.compact())
        return data

    @property
    def items(self) -> Items:
        """Packed when first needed, since scoring has no need of it."""
        if self._items is None:
            self._items = Items(self.cells, *self._packing)
        return self._items

    @property
    def criterion(self) -> Variable | None:
        criteria = self.variables["criterion"]
        return criteria[self.judged] if criteria else None

    def target(self, ignored: Sequence[int] = (), criterion: Variable | None = None) -> Floats:
        """A criterion, with NaN for anyone who answered nothing but the `ignored` items."""
        criterion = criterion or self.criterion
        if criterion is None:
            raise no_criterion()
        answered = self.items.answering(ignored)
        if answered is None or answered.all():
            return criterion.values
        return np.where(answered > 0, criterion.values, np.nan)

    @property
    def used(self) -> NDArray[np.bool_]:
        """Who answered anything and, if there is a criterion, has one."""
        if self.criterion is not None:
            return ~np.isnan(self.target())
        answered = self.items.answering()
        return np.ones(len(self), bool) if answered is None else answered > 0

    @cached_property
    def repeats(self) -> NDArray[np.intp] | None:
        """A number that identical rows share, if people seem to have been entered twice."""
        y = None if self.criterion is None else self.criterion.values
        return identical_rows(self.items.table, y, self.used)

    def require_one_criterion(self) -> None:
        if len(self.variables["criterion"]) > 1:
            problem = "this takes one criterion at a time; estimate_validity takes several"
            raise InputError("criterion", problem)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_items": None}

    def __copy__(self) -> Self:
        data = type(self).__new__(type(self))
        vars(data).update(vars(self), found={})
        vars(data).pop("repeats", None)
        return data

    def __len__(self) -> int:
        return self.people.n_people
