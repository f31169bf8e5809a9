"""From the shared options to responses, right answers and a criterion."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path
from typing import Any, cast

import pandas as pd

from .. import files
from .._arguments import listing, several
from .._typing import Codes
from ..codebook.book import Codebook
from ..codebook.entry import Entry
from ..errors import Argument, InputError
from ..files.answers import Answer
from ..files.binary import READSTAT
from ..files.columns import comma_list, find_columns
from ..files.people import check_none_is_the_key
from ..files.text import option
from ..inputs.labels import NOT_AVAILABLE, Label, fold
from .options import Columns, Forms, Reading


@dataclass
class Sample:
    X: pd.DataFrame
    y: Any
    """None, a Series, or for several criteria a frame."""
    others: pd.DataFrame
    """Columns that describe people, such as their sex."""
    codebook: Codebook
    """All that the options declared, with a row for each item and for any criterion."""
    answers: dict[str, Answer] | None = None
    unused: list[str] = field(default_factory=list)
    """Columns that were left out only because the answers do not name them."""
    settings: dict[str, Any] = field(default_factory=dict)
    """What else a weighter must be told of these data. Any column of forms is in `X`."""

    def take(self, typed: Sequence[str], labelled: bool = False) -> pd.DataFrame:
        """Some of the `others`, if `labelled` with any value labels in place of their codes."""
        frame = self.others[find_columns(list(self.others.columns), _separate(typed))]
        labels = self.others.attrs["labels"] if labelled else {}
        return frame.astype(object).replace({n: labels[n] for n in frame if n in labels})


@dataclass(frozen=True)
class DataFile:
    """A file of responses, with the options that say how to read it."""

    path: Path | str
    reading: Reading
    columns: Columns = Columns()
    criterion: str | list[str] | None = None
    keep: Sequence[str] = ()
    """Columns to read beside the items and the criterion."""

    @cached_property
    def book(self) -> Codebook:
        return Codebook.read(self.reading.codebook) if self.reading.codebook else Codebook({})

    @property
    def blank(self) -> list[Label]:
        return [code for codes in self.reading.blank or [] for code in listed(codes)]

    def read(self, **more: Any) -> pd.DataFrame:
        """`read_responses`, with the options that were typed and then `more`."""
        reading = self.reading
        long = None if reading.long is None else tuple(comma_list(reading.long))
        if long is not None and len(long) != 2:
            raise ValueError("--long names the item and response columns, as in item,response")
        typed = {n: getattr(reading, n) for n in ("decimal", "letter_sets", "check", "all_rows")}
        typed |= {"blank": self.blank or None, "long": long, "find": True}
        frame = files.read_responses(self.path, **_layout(reading) | typed | more)
        if reading.id is None:  # so that messages count people as a spreadsheet's user does
            frame.index = pd.RangeIndex(1, len(frame) + 1)
        return frame

    def ratings(self) -> Sample:
        """For selecting items. Ratings in words become ordered categoricals."""
        order = listed(self.reading.order) or None
        sample = self._sample(items=self._items, order=order)
        X, ranks = sample.X, {rank: str(word) for rank, word in enumerate(order or [], 1)}
        for item in X if order else ():
            if X.attrs["labels"].get(item) == ranks:
                X[item] = pd.Categorical.from_codes(X[item].fillna(0).astype(int) - 1, order, True)  # type: ignore[arg-type]
        return sample

    def choices(self, answers: str | None, options: str | None, forms: Forms = Forms()) -> Sample:
        """For weighting options. `answers` is a file or a string, unless a row holds the key."""
        reading = self.reading
        if answers is not None and reading.key_row is not None:
            raise ValueError("give --answers or --key-row, not both")
        if options and reading.order:
            raise ValueError("give --options or --order, not both")
        source, layout = answers, {}
        if reading.key_row is not None:
            source, layout = str(self.path), _layout(reading)
        answered: list[str] = []

        def choose(names: list[str]) -> list[str] | None:
            if source is not None:
                answered.extend(files.answered_items(source, names, **layout) or [])
            return self._items(names, answered)

        valid, not_shown = (
            listed(options or reading.order) or None,
            not_shown_codes(forms.not_shown),
        )
        # The two kinds of blank must reach the builder apart.
        more = {"blank": None} if not_shown else {}
        sample = self._sample(valid, forms.form, items=choose, **more)
        X = sample.X
        if reading.check:
            check_blanks_differ(X, not_shown, self.blank)
        if answered and (lacking := [item for item in X if item not in answered]):
            raise ValueError(f"no answer is given for items {listing(lacking)}")
        if answered and not self.columns.items:
            sample.unused = X.attrs["source"]["unused"]
        if source is not None:
            if reading.long and not answered:
                _check_order(list(X.columns), self.columns)
            found = files.read_answers(
                source, X, items=X.columns, options=valid, letter_sets=reading.letter_sets, **layout
            )
            sample.answers = cast(dict[str, Answer], found)  # given responses, it is by item
            if reading.check and answers is not None:
                check_none_is_the_key(X, sample.answers)
        elif any(entry.answers for entry in sample.codebook.values()):
            sample.answers = {str(item): set(sample.codebook[item].answers) for item in X}
        sample.settings = reading.checks | vars(forms) | {"not_shown": not_shown or None}
        if forms.form:
            [(form, column)] = sample.take([forms.form]).items()
            sample.X, sample.settings["form"] = X.assign(**{str(form): column}), form
        return sample

    def _items(self, names: list[str], answered: Sequence[str] = ()) -> list[str] | None:
        """Those typed, or answered, or in a codebook that gives each a kind or an answer."""
        if self.columns.items:
            return [item for part in self.columns.items for item in files.pick_items(names, part)]
        typed = [str(item) for item, entry in self.book.items() if entry.kind or entry.answers]
        # A row of totals names no column, and the criterion is no item, so neither needs a kind.
        untyped = {fold(str(i)) for i in self.book} - {*map(fold, typed + several(self.criterion))}
        if answered or len(typed) < 3 or not untyped.isdisjoint(map(fold, names)):
            return [*answered] or None
        return sorted(find_columns(names, typed), key=names.index)

    def _sample(
        self, options: list[Label] | None = None, form: str | None = None, **more: Any
    ) -> Sample:
        columns, book, is_joined = self.columns, self.book, bool(self.columns.criterion_file)
        criteria = [self.criterion] if isinstance(self.criterion, str) else self.criterion or []
        if columns.criterion_id and not is_joined:
            raise ValueError("--criterion-id needs --criterion-file")
        if not criteria and (is_joined or columns.positive or columns.criterion_blank):
            raise ValueError("--criterion-file, --criterion-blank and --positive need --criterion")
        keep = [*([] if is_joined else criteria), *_separate([*self.keep, *filter(None, [form])])]
        spellings = {str(item): entry.options for item, entry in book.items() if entry.options}
        frame = self.read(keep=keep, options=options or spellings or None, **more)
        others = frame.drop(columns=frame.attrs["source"]["items"])
        X = frame.drop(columns=others.columns)
        for name in book.keys() & others.columns:
            others[name] = others[name].mask(others[name].isin(book[name].blank))
        found = [self._criterion(X if is_joined else frame, name) for name in criteria]
        if is_joined:  # A copy in the data would predict the criterion perfectly.
            taken = {fold(str(y.name)) for y in found}
            X.attrs["source"]["items"] = [name for name in X if fold(str(name)) not in taken]
            X = X[X.attrs["source"]["items"]]
        y = pd.concat(found, axis=1) if len(found) > 1 else next(iter(found), None)
        return Sample(X, y, others, self._codebook(X, y, options))

    def _criterion(self, frame: pd.DataFrame, name: str) -> pd.Series:
        columns, typed = self.columns, self.columns.criterion_blank
        blank: Codes = self.blank
        if typed is not None:
            blank = {"y": [] if fold(typed) == "none" else listed(typed)}
        elif own := next((e for i, e in self.book.items() if fold(str(i)) == fold(name)), None):
            blank = {"y": own.blank}
        read = partial(files.take_criterion, frame)
        if file := columns.criterion_file:
            id, decimal = columns.criterion_id, self.reading.decimal
            read = partial(files.join_criterion, frame, file, id=id, decimal=decimal)
        return read(name, positive=columns.positive, blank=blank, check=self.reading.check)

    def _codebook(self, X: pd.DataFrame, y: Any, options: list[Label] | None) -> Codebook:
        """The file's, with the other options added. The criterion's codes are already applied."""
        wording = X.attrs["wording"] | {i: e.wording for i, e in self.book.items() if e.wording}
        if self.columns.wording:
            wording |= files.read_wording(self.columns.wording, X.columns)
        entries: dict[Hashable, Entry] = dict.fromkeys(pd.DataFrame(y), Entry())
        for item in X:
            own = self.book.get(item, Entry())
            blank, valid = (*self.blank, *own.blank), tuple(options or own.options)
            entries[item] = replace(own, blank=blank, options=valid, wording=wording.get(item))
        return Codebook(entries)


def not_shown_codes(text: str | None) -> list[Label | None]:
    """None stands for an empty cell."""
    codes = [] if text is None else listed(text) or [""]
    return [None if fold(code) in {"", "empty", *NOT_AVAILABLE} else code for code in codes]


def check_blanks_differ(X: pd.DataFrame, not_shown: Sequence[object], blank: list[Label]) -> None:
    """Some codes are read as empty cells, and what they marked would pass for the other kind."""
    is_lost = None in not_shown and bool(NOT_AVAILABLE & {*map(fold, blank)})
    if not_shown and Path(X.attrs["source"]["file"]).suffix.lower() in READSTAT:
        # Such a file may declare its codes missing, and then none of them is left.
        codes = [code for code in (*not_shown, *blank) if code is not None]
        is_lost |= not X.isin(codes).any(axis=None)
    if is_lost:
        raise InputError(
            "blanks_alike",
            "this file's codes for a missing value are read as empty cells, so they cannot say "
            "what was not shown: name the column of forms with ",
            Argument("form"),
            " instead or, if nobody omitted anything, give ",
            Argument("check", False),
        )


def listed(text: str | None) -> list[Label]:
    return [option(part) for part in comma_list(text or "") if part]


def _layout(reading: Reading) -> dict[str, Any]:
    row, separator = reading.key_row, reading.separator
    return {
        **{name: getattr(reading, name) for name in ("id", "split", "sheet", "header", "encoding")},
        # With ids, 999 is an id: scanners give the key's sheet one like it.
        "key_row": int(row) if row and row.isdecimal() and reading.id is None else row,
        "separator": "\t" if separator in ("tab", r"\t") else separator,
        "fixed": None if reading.fixed is None else _fields(reading.fixed),
    }


def _fields(text: str) -> dict[str, tuple[int, int]]:
    fields = {}
    for part in text.split(","):
        found = re.fullmatch(r"\s*([^=]*[^=\s])\s*=\s*(\d{1,9})(?:-(\d{1,9}))?\s*", part)
        if not found or found[1] in fields:
            raise ValueError(f"--fixed names each field once, as in id=1-5,q=12-23; not {part!r}")
        fields[found[1]] = int(found[2]), int(found[3] or found[2])
    return fields


def _check_order(items: list[str], columns: Columns) -> None:
    """With a row for each answer, the order in which items first appear is an accident."""
    numbers = [[int(digits) for digits in re.findall(r"\d+", item)] for item in items]
    typed = _separate(columns.items or [])
    if len(typed) < len(items) and not all(a < b for a, b in pairwise(numbers)):
        raise ValueError(
            f"the answers name no items, and the items' order ({listing(items, 4)}) is in doubt: "
            "give a table of item and key, or list every item in order with --items"
        )


def _separate(typed: Sequence[str]) -> list[str]:
    return [name for part in typed for name in comma_list(part)]
