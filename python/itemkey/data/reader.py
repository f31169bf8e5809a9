"""What `Dataset.read` is told, and the steps that are the same whatever it reads a file for."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from .._arguments import several
from .._output import FilePath
from .._typing import Codes, Names, PerItem
from ..errors import Argument, InputError
from ..files.binary import READSTAT
from ..files.columns import Items, find_columns
from ..files.criterion import as_numbers, joined
from ..files.formats import Format
from ..files.responses import read_responses
from ..files.wording import read_wording
from ..inputs.labels import NOT_AVAILABLE, Label, fold, is_by_column, label, labels
from ..inputs.text import option
from ..inputs.variables import SHOWN_AS
from .codebook import Codebook
from .declarations import Declarations
from .entry import Entry
from .roles import Roles

if TYPE_CHECKING:
    from ..keys.key import Key


class ReadOptions(Format, total=False):
    """What `Dataset.read` takes."""

    id: str | None
    items: Items | None
    criterion: Names | None
    covariates: Names | None
    subgroups: Names | None
    groups: str | None
    form: str | None
    answers: FilePath | PerItem | None
    codebook: FilePath | Codebook | None
    wording: FilePath | None
    key: "Key | None"
    keep: Items | None
    blank: Codes | None
    not_shown: Codes | None
    scale: PerItem | None
    options: Codes | None
    order: Codes | None
    positive: float | str | None
    criterion_blank: Codes | None
    criterion_file: FilePath | None
    criterion_id: str | None
    key_row: str | int | None
    long: tuple[str, str] | None
    split: str | None
    decimal: str | None
    letter_sets: bool | None
    all_rows: bool
    check: bool
    blanks_are_omits: bool


class Contents(NamedTuple):
    """What a dataset is made from."""

    X: pd.DataFrame
    roles: Roles
    said: Declarations


class Reader:
    def __init__(self, path: FilePath, options: Mapping[str, Any]) -> None:
        self.path = path
        self.options = {name: value for name, value in options.items() if value is not None}
        self._check_options()

    def _check_options(self) -> None:
        given = self.options
        for first, second in ("answers", "key_row"), ("options", "order"), ("order", "scale"):
            if first in given and second in given:
                raise InputError(
                    "argument", "give ", Argument(first), " or ", Argument(second), ", not both"
                )
        for name in "positive", "criterion_blank", "criterion_file", "criterion_id":
            needed = "criterion_file" if name == "criterion_id" else "criterion"
            if name in given and needed not in given:
                raise InputError("argument", Argument(name), " needs ", Argument(needed))

    @cached_property
    def codebook(self) -> Codebook:
        given = self.options.get("codebook", Codebook.of({}))
        return given if isinstance(given, Codebook) else Codebook.read(given)

    @cached_property
    def not_shown(self) -> list[Label | None]:
        """None stands for an empty cell."""
        return list(map(label, several(self.options.get("not_shown"))))

    @property
    def _is_checked(self) -> bool:
        return bool(self.options.get("check", True))

    @property
    def _blank_codes(self) -> list[Label]:
        """Those for all the items."""
        blank = self.options.get("blank")
        return labels(blank.get("X") if is_by_column(blank) else blank)

    def _listed(self, name: str) -> list[Label]:
        return [option(each) for each in several(self.options.get(name))]

    def _names(self, role: str) -> list[str]:
        return list(map(str, several(self.options.get(role))))

    def _only(self, *names: str) -> dict[str, Any]:
        return {name: self.options[name] for name in names if name in self.options}

    @property
    def _layout(self) -> dict[str, Any]:
        return self._only("id", "key_row", "split", *Format.__optional_keys__)

    def _read(self, **more: Any) -> pd.DataFrame:
        how = self._only("long", "decimal", "letter_sets", "check", "all_rows")
        how["verbatim"] = self.options.get("keep")
        frame = read_responses(self.path, find=True, **self._layout, **how, **more)
        if "id" not in self.options:  # so that messages count people as a spreadsheet's user does
            frame.index = pd.RangeIndex(1, len(frame) + 1)
        return frame

    def _other_columns(self) -> list[str]:
        roles = ["covariates", "subgroups", "groups", "form"]
        if "criterion_file" not in self.options:
            roles.append("criterion")
        return [name for role in roles for name in self._names(role)]

    def _roles(
        self, frame: pd.DataFrame, y: dict[str, pd.Series], subgroups: list[str]
    ) -> tuple[Roles, list[str]]:
        """With the names of the covariates, subgroups and groups."""
        covariates = self._variables(frame, self._names("covariates"))
        by_subgroup = self._variables(frame, subgroups)
        groups = self._variables(frame, self._names("groups"))
        roles = Roles(
            pd.DataFrame(y) if len(y) > 1 else next(iter(y.values()), None),
            covariates=covariates or None,
            subgroups=by_subgroup or None,
            groups=next(iter(groups.values()), None),
        )
        return roles, [*covariates, *by_subgroup, *groups]

    def _variables(self, frame: pd.DataFrame, names: list[str]) -> dict[str, pd.Series]:
        found = {name: frame[name] for name in find_columns(list(frame), names)}  # type: ignore[arg-type]
        for name, column in found.items():
            # Words are categoricals only as the reader stores them, which declares nothing.
            found[name] = column.astype(object) if column.dtype == "category" else column.copy()
            found[name].attrs[SHOWN_AS] = frame.attrs["labels"].get(name, {})
        return found

    def _criteria(self, frame: pd.DataFrame) -> dict[str, pd.Series]:
        criteria = {}
        for name in self._names("criterion"):
            source = frame
            if file := self.options.get("criterion_file"):
                id_column = self.options.get("criterion_id")
                source = joined(frame, file, name, id_column, **self._only("decimal"))
            entry = self._entry(name, is_criterion=True)
            codes = self._blank_codes if entry is None else entry.blank
            y = as_numbers(source, name, self.options.get("positive"), codes)
            criteria[str(y.name)] = y
        return criteria

    def _entry(self, name: str, is_criterion: bool = False) -> Entry | None:
        """What was said of a column that is no item."""
        entry = next((e for i, e in self.codebook.items() if fold(str(i)) == fold(name)), None)
        if is_criterion and "criterion_blank" in self.options:
            return replace(entry or Entry(), blank=tuple(self._listed("criterion_blank")))
        return entry

    def _codebook_for(
        self,
        X: pd.DataFrame,
        valid: list[Label],
        criteria: Mapping[str, pd.Series],
        others: Sequence[str],
    ) -> Codebook:
        """The codebook's rows for these columns, with the options and the wording added."""
        book = self.codebook
        wording = X.attrs["wording"] | {i: e.wording for i, e in book.items() if e.wording}
        if "wording" in self.options:
            wording |= read_wording(self.options["wording"], X.columns)
        entries: dict[Hashable, Entry | None] = {name: self._entry(name) for name in others}
        entries |= {name: self._entry(name, is_criterion=True) for name in criteria}
        if "positive" in self.options:  # Its codes are gone, and its 0 and 1 are outcomes.
            entries |= dict.fromkeys(criteria, Entry())
        for item in X:
            entry = book.get(item, Entry())
            listed = tuple(valid) or entry.options
            entries[item] = replace(entry, options=listed, wording=wording.get(item))
        return Codebook.of({name: entry for name, entry in entries.items() if entry})

    def _check_blanks_differ(
        self, X: pd.DataFrame, not_shown: Sequence[object], blank: list[Label]
    ) -> None:
        """Some codes are read as empty cells, and would then pass for the other kind of blank."""
        is_lost = None in not_shown and bool(NOT_AVAILABLE & {*map(fold, blank)})
        if not_shown and Path(X.attrs["source"]["file"]).suffix.lower() in READSTAT:
            # Such a file may declare its codes missing, and then none of them is left.
            codes = [code for code in (*not_shown, *blank) if code is not None]
            is_lost |= not X.isin(codes).any(axis=None)
        if is_lost and self._is_checked:
            raise InputError(
                "blanks_alike",
                "this file's codes for a missing value are read as empty cells, so they cannot say "
                "what was not shown: name the column of forms with ",
                Argument("form"),
                " instead or, if nobody omitted anything, give ",
                Argument("check", False),
            )
