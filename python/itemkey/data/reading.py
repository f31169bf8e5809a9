"""From a file, and the names of its columns, to a dataset."""

import os
import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from .._arguments import listing, several
from .._output import FilePath
from .._typing import Codes, Names, PerItem
from ..errors import Argument, InputError
from ..files.answers import answered_items, read_answers
from ..files.binary import READSTAT
from ..files.columns import Items, comma_list, find_columns, match_columns, pick_items
from ..files.criterion import as_numbers, joined
from ..files.formats import Format
from ..files.people import check_none_is_the_key
from ..files.responses import read_responses
from ..files.wording import read_wording
from ..inputs.labels import NOT_AVAILABLE, Label, fold, is_by_column, label, labels
from ..inputs.text import option
from ..inputs.variables import SHOWN_AS
from .codebook import Codebook
from .dataset import Dataset, vouched_for
from .declarations import Declarations
from .entry import TOTALS, Entry
from .points import check_same_points, has_points
from .roles import Roles

if TYPE_CHECKING:
    from ..keys.key import Key

LEAST_TYPED = 3
"""Items to which a codebook gives a kind or an answer, for it to say which columns are items."""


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


def read_dataset(path: FilePath, options: Mapping[str, Any]) -> Dataset:
    if unknown := options.keys() - ReadOptions.__optional_keys__:
        raise TypeError(f"Dataset.read has no argument {listing(sorted(unknown))}")
    reader = Reader(path, {name: value for name, value in options.items() if value is not None})
    return reader.for_key(options["key"]) if options.get("key") else reader.for_building()


@dataclass
class Reader:
    path: FilePath
    options: dict[str, Any]
    """Only those that were given."""

    def __post_init__(self) -> None:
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

    def for_building(self) -> Dataset:
        given = self.options
        valid = self._listed("options") or (self._listed("order") if self._is_exam else [])
        frame = self._read_columns(valid)
        X = frame.drop(columns=frame.columns.difference(frame.attrs["source"]["items"]))
        y = self._criteria(frame)
        if "criterion_file" in given:  # A copy in the data would predict the criterion perfectly.
            taken = {fold(str(name)) for name in y}
            X.attrs["source"]["items"] = [name for name in X if fold(str(name)) not in taken]
            X = X[X.attrs["source"]["items"]]
        self._check_blanks_differ(X, self.not_shown, self._blank_codes)
        answers = self._answers(X, valid)
        X = self._with_categories(X)
        roles, others = self._roles(frame, y, self._names("subgroups"))
        said = Declarations.of(
            codebook=self._codebook_for(X, valid, y, others),
            blank=given.get("blank"),
            answers=answers,
            scale=given.get("scale"),
            not_shown=self.not_shown or None,
        )
        for name, column in self._variables(frame, self._names("form")).items():
            X, said = X.assign(**{name: column}), said._replace(form=name)
        return Dataset.of(X, roles, said, vouched=self._vouched)

    def for_key(self, key: "Key") -> Dataset:
        """Only the key's own columns, spelled as its options are, whoever else is in the file."""
        book, order = self.codebook, self._listed("order")
        if has_points(book) and not key.scales:
            check_same_points(book, {str(i): rule.limits for i, rule in key.rules.items()})
        key = key.with_blank(self.options.get("blank"))
        key = key.with_blank({item: entry.blank for item, entry in book.items()})
        options, designs = key.scale_set.options(), [*filter(None, key.scale_set.designs)]
        not_shown = [code for design in designs for code in design.not_shown]
        forms = list({design.column: None for design in designs if design.column})
        rated = [item for item, listed in options.items() if str not in map(type, listed)]
        worded = [item for item in rated if item in book and str in map(type, book[item].options)]
        blank = {str(item): codes for item, codes in key.blank_codes.items()}
        kept, subgroups = self._other_columns(), self._names("subgroups")
        kept += forms

        def choose_items(names: list[str]) -> list[str]:
            # Only issuing needs the column that norms are by, so a file may lack it.
            wanted = [] if subgroups else key.scale_set.norm_columns
            present = [column for column in match_columns(names, wanted) if column]
            kept.extend(present)
            subgroups.extend(present)
            return find_columns(names, options)

        frame = self._read(
            items=choose_items,
            keep=kept,
            # The two kinds of blank must reach the key apart.
            blank=None if not_shown else blank,
            options=options,
            order=dict.fromkeys(rated, order) if order else {i: book[i].options for i in worded},
        )
        X = frame[[*frame.columns[: len(options)], *find_columns(list(frame.columns), forms)]]
        self._check_blanks_differ(X, not_shown, key.blank)
        X.columns = pd.Index([*options, *forms])
        y = self._criteria(frame)
        roles, others = self._roles(frame, y, subgroups)
        entries = self._codebook_for(X[list(options)], [], y, others).items()
        # The key says what its items are. Only their testlets and wording can be added.
        described = {
            name: Entry(testlet=entry.testlet, wording=entry.wording) if name in options else entry
            for name, entry in entries
        }
        said = Declarations.of(blank=blank, codebook=Codebook.of(described))
        return Dataset.of(X, roles._replace(items=list(options)), said, vouched=self._vouched)

    def _roles(
        self, frame: pd.DataFrame, y: dict[str, pd.Series], subgroups: list[str]
    ) -> tuple[Roles, list[dict[str, pd.Series]]]:
        """With the covariates, subgroups and groups by name."""
        named = self._names("covariates"), subgroups, self._names("groups")
        others = [self._variables(frame, names) for names in named]
        roles = Roles(
            pd.DataFrame(y) if len(y) > 1 else next(iter(y.values()), None),
            covariates=others[0] or None,
            subgroups=others[1] or None,
            groups=next(iter(others[2].values()), None),
        )
        return roles, others

    @property
    def _vouched(self) -> tuple[str, ...]:
        given = self.options
        return vouched_for(given.get("check", True), given.get("blanks_are_omits", False))

    @property
    def _is_exam(self) -> bool:
        return bool(self.options.keys() & {"answers", "key_row"} or self.codebook.known("answers"))

    @property
    def _with_points(self) -> list[str]:
        """Items that count in an exam, even with no right answer."""
        entries = self.codebook.items()
        return [str(item) for item, e in entries if e.points is not None or e.withdrawn]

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
        roles += [] if "criterion_file" in self.options else ["criterion"]
        return [name for role in roles for name in self._names(role)]

    def _read_columns(self, valid: list[Label]) -> pd.DataFrame:
        """The items, and then every other column that was named."""
        spellings = {str(i): entry.options for i, entry in self.codebook.items() if entry.options}
        return self._read(
            items=self._choose_items,
            keep=self._other_columns(),
            # The two kinds of blank must reach the dataset apart.
            blank=None if self.not_shown else self._blank_codes or None,
            options=valid or spellings or None,
            order=None if valid else self._listed("order") or None,
        )

    @property
    def _answers_source(self) -> tuple[FilePath, dict[str, Any]] | None:
        """The file or string that holds the right answers, and how it is laid out."""
        if "key_row" in self.options:
            return self.path, self._layout
        given = self.options.get("answers")
        return (given, {}) if isinstance(given, str | os.PathLike) else None

    def _choose_items(self, names: list[str]) -> list[str] | None:
        """Those that were named, or answered, or in a codebook that gives each a kind."""
        self._answered: list[str] = []
        self._counted: list[str] = []
        if source := self._answers_source:
            self._answered = answered_items(source[0], names, **source[1]) or []
        elif is_by_column(answers := self.options.get("answers")):
            self._answered = sorted(find_columns(names, map(str, answers.keys())), key=names.index)
        if self._answered:
            counted = {*self._answered, *find_columns(names, self._with_points)}
            self._counted = [name for name in names if name in counted]
        if (items := self.options.get("items")) is not None:
            return [item for part in several(items) for item in pick_items(names, part)]  # type: ignore[arg-type]
        typed = [str(item) for item, entry in self.codebook.items() if entry.kind or entry.answers]
        typed += self._with_points
        # A row of totals names no column, and a criterion is no item, so neither needs a kind.
        roles = "criterion", "covariates", "subgroups", "groups"
        others = {fold(name) for role in roles for name in self._names(role)}
        untyped = (
            {fold(str(item)) for item in self.codebook} - others - {*map(fold, typed), *TOTALS}
        )
        typed = [name for name in typed if fold(name) not in others]
        if self._answered or len(typed) < LEAST_TYPED or not untyped.isdisjoint(map(fold, names)):
            return self._counted or None
        return sorted(find_columns(names, typed), key=names.index)

    def _answers(self, X: pd.DataFrame, valid: list[Label]) -> Any:
        if self._answered and (lacking := [item for item in X if item not in self._counted]):
            raise ValueError(f"no answer is given for items {listing(lacking)}")
        if "items" not in self.options and (lost := {*self._with_points} - {*X}):
            raise InputError(
                "points",
                f"the codebook gives points to {listing(sorted(lost))}, but the total would leave "
                "them out: put the right answers in the codebook, or name every item with ",
                Argument("items"),
            )
        if self._answered:
            X = X[[item for item in X if item in self._answered]]
        if not (source := self._answers_source):
            return self.options.get("answers")
        if "long" in self.options and not self._answered:
            self._check_order(list(X.columns))
        how = source[1] | self._only("letter_sets")
        answers = read_answers(source[0], X, items=X.columns, options=valid or None, **how)
        assert isinstance(answers, dict)  # Given responses, they are by item.
        if "key_row" not in self.options and "check" not in self._vouched:
            check_none_is_the_key(X, answers)
        return answers

    def _check_order(self, items: list[str]) -> None:
        """With a row for each answer, the order in which items first appear is an accident."""
        numbers = [[int(digits) for digits in re.findall(r"\d+", item)] for item in items]
        listed = [name for part in self._names("items") for name in comma_list(part)]
        if len(listed) < len(items) and not all(a < b for a, b in pairwise(numbers)):
            raise InputError(
                "order",
                f"the answers name no items, and the items' order ({listing(items, 4)}) is in "
                "doubt: give a table of item and key, or list every item in order with ",
                Argument("items"),
            )

    def _with_categories(self, X: pd.DataFrame) -> pd.DataFrame:
        """Ratings that were words get their order as a type, as do a file's nominal variables.

        SPSS calls ratings nominal too, but those share their value labels with other items.
        """
        order, meanings = self._listed("order"), X.attrs["labels"]
        ranks = {rank: str(word) for rank, word in enumerate(order, 1)}
        lists = [meanings[item] for item in X if item in meanings]
        for item in [item for item in X if item in meanings]:
            if order and meanings[item] == ranks:
                codes = X[item].fillna(0).astype(int) - 1
                X[item] = pd.Categorical.from_codes(codes, pd.Index(order, object), True)  # type: ignore[arg-type]
            elif item in X.attrs.get("nominal", ()) and lists.count(meanings[item]) == 1:
                X[item] = X[item].astype("category")
        return X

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
                id = self.options.get("criterion_id")
                source = joined(frame, file, name, id, **self._only("decimal"))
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
        others: Sequence[Mapping[str, pd.Series]],
    ) -> Codebook:
        """The codebook's rows for these columns, with the options and the wording added."""
        book = self.codebook
        wording = X.attrs["wording"] | {i: e.wording for i, e in book.items() if e.wording}
        if "wording" in self.options:
            wording |= read_wording(self.options["wording"], X.columns)
        entries: dict[Hashable, Entry | None] = {n: self._entry(n) for each in others for n in each}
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
        if is_lost and "check" not in self._vouched:
            raise InputError(
                "blanks_alike",
                "this file's codes for a missing value are read as empty cells, so they cannot say "
                "what was not shown: name the column of forms with ",
                Argument("form"),
                " instead or, if nobody omitted anything, give ",
                Argument("check", False),
            )
