"""From a file, and the names of its columns, to what a dataset is made from."""

import os
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import pandas as pd

from .._arguments import listing, several
from .._output import FilePath
from ..errors import Argument, InputError
from ..files.answers import answered_items, read_answers
from ..files.columns import comma_list, find_columns, match_columns, pick_items
from ..files.people import check_none_is_the_key
from ..inputs.labels import Label, fold, is_by_column
from .codebook import Codebook
from .declarations import Declarations
from .entry import TOTALS, Entry
from .points import check_same_points, has_points
from .reader import Contents, Reader, ReadOptions

if TYPE_CHECKING:
    from ..keys.key import Key

LEAST_TYPED = 3
"""Items to which a codebook gives a kind or an answer, for it to say which columns are items."""


def read_contents(path: FilePath, options: Mapping[str, Any]) -> Contents:
    if unknown := options.keys() - ReadOptions.__optional_keys__:
        raise TypeError(f"Dataset.read has no argument {listing(sorted(unknown))}")
    if options.get("key"):
        return KeyReader(path, options).read(options["key"])
    return BuildingReader(path, options).read()


class KeyReader(Reader):
    """Reads only a key's own columns, spelled as its options are, whoever else is in the file."""

    def read(self, key: "Key") -> Contents:
        key = self._with_blanks(key)
        options = key.scale_set.options()
        designs = [design for design in key.scale_set.designs if design]
        not_shown = [code for design in designs for code in design.not_shown]
        forms = list(dict.fromkeys(design.column for design in designs if design.column))
        blank = {str(item): codes for item, codes in key.blank_codes.items()}
        kept = self._other_columns() + forms
        subgroups = self._names("subgroups")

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
            order=self._orders(options),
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
        return Contents(X, roles._replace(items=list(options)), said)

    def _with_blanks(self, key: "Key") -> "Key":
        """With any further codes from the options and the codebook, whose points it must have."""
        book = self.codebook
        if has_points(book) and not key.scales:
            check_same_points(book, {str(item): rule.limits for item, rule in key.rules.items()})
        key = key.with_blank(self.options.get("blank"))
        return key.with_blank({item: entry.blank for item, entry in book.items()})

    def _orders(self, options: Mapping[str, Sequence[Label]]) -> Mapping[str, Sequence[Label]]:
        """For the items that the key scores as numbers, any words that stand for those."""
        rated = [item for item, listed in options.items() if str not in map(type, listed)]
        if order := self._listed("order"):
            return dict.fromkeys(rated, order)
        listed = {item: self.codebook[item].options for item in rated if item in self.codebook}
        return {item: words for item, words in listed.items() if str in map(type, words)}


class BuildingReader(Reader):
    """Finds which columns are items, and any right answers to them."""

    _answered: Sequence[str] = ()
    """The columns that the right answers name, once the header has been read."""
    _counted: Sequence[str] = ()
    """Those, and any others that have points."""

    def read(self) -> Contents:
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
            X = X.assign(**{name: column})
            said = said._replace(form=name)
        return Contents(X, roles, said)

    @property
    def _is_exam(self) -> bool:
        return bool(self.options.keys() & {"answers", "key_row"} or self.codebook.known("answers"))

    @property
    def _with_points(self) -> list[str]:
        """Items that count in an exam, even with no right answer."""
        entries = self.codebook.items()
        return [str(item) for item, e in entries if e.points is not None or e.withdrawn]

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

    def _choose_items(self, names: list[str]) -> Sequence[str] | None:
        """Those that were named, or answered, or in a codebook that gives each a kind."""
        self._answered = self._answered_among(names)
        if self._answered:
            counted = {*self._answered, *find_columns(names, self._with_points)}
            self._counted = [name for name in names if name in counted]
        if "items" in self.options:
            parts = several(self.options["items"])
            return [item for part in parts for item in pick_items(names, part)]  # type: ignore[arg-type]
        return self._counted or self._typed_among(names)

    def _answered_among(self, names: list[str]) -> list[str]:
        if source := self._answers_source:
            return answered_items(source[0], names, **source[1]) or []
        answers = self.options.get("answers")
        if is_by_column(answers):
            return sorted(find_columns(names, map(str, answers.keys())), key=names.index)
        return []

    def _typed_among(self, names: list[str]) -> list[str] | None:
        """The codebook's items, if it gives a kind or an answer to all of those in the file."""
        typed = [str(item) for item, entry in self.codebook.items() if entry.kind or entry.answers]
        typed += self._with_points
        # A row of totals names no column, and a criterion is no item, so neither needs a kind.
        roles = "criterion", "covariates", "subgroups", "groups"
        others = {fold(name) for role in roles for name in self._names(role)}
        listed = {fold(str(item)) for item in self.codebook}
        untyped = listed - others - {*map(fold, typed), *TOTALS}
        typed = [name for name in typed if fold(name) not in others]
        if len(typed) < LEAST_TYPED or not untyped.isdisjoint(map(fold, names)):
            return None
        return sorted(find_columns(names, typed), key=names.index)

    def _answers(self, X: pd.DataFrame, valid: list[Label]) -> Any:
        lacking = [item for item in X if item not in self._counted]
        if self._answered and lacking:
            raise InputError("answers", f"no answer is given for items {listing(lacking)}")
        lost = {*self._with_points} - {*X}
        if lost and "items" not in self.options:
            raise InputError(
                "points",
                f"the codebook gives points to {listing(sorted(lost))}, but the total would leave "
                "them out: put the right answers in the codebook, or name every item with ",
                Argument("items"),
            )
        if self._answered:
            X = X[[item for item in X if item in self._answered]]
        source = self._answers_source
        if source is None:
            return self.options.get("answers")
        if "long" in self.options and not self._answered:
            self._check_order(list(X.columns))
        how = source[1] | self._only("letter_sets")
        answers = read_answers(source[0], X, items=X.columns, options=valid or None, **how)
        assert isinstance(answers, dict)  # Given responses, they are by item.
        if "key_row" not in self.options and self._is_checked:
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
        order = self._listed("order")
        meanings = X.attrs["labels"]
        ranks = {rank: str(word) for rank, word in enumerate(order, 1)}
        lists = [meanings[item] for item in X if item in meanings]
        for item in [item for item in X if item in meanings]:
            if order and meanings[item] == ranks:
                codes = X[item].fillna(0).astype(int) - 1
                X[item] = pd.Categorical.from_codes(codes, pd.Index(order, object), True)  # type: ignore[arg-type]
            elif item in X.attrs.get("nominal", ()) and lists.count(meanings[item]) == 1:
                X[item] = X[item].astype("category")
        return X
