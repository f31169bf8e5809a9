"""Read people's responses from a file."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self, Unpack

import pandas as pd

from .._arguments import several
from .._output import FilePath
from ..inputs.labels import label
from .columns import ItemChooser, Items, check_unique, find_columns, pick_items
from .formats import Format, read_sheet, reading
from .numbers import decimal_mark
from .people import find_row, only_people, read_ids
from .reshape import split_strings, widen
from .sheet import Sheet
from .strays import check_blank_is_no_measure, check_codes
from .text import Option, fold, option
from .values import Column, as_frame, as_options, interpret, rate

Codes = Option | Iterable[Option]
"""One code or several."""
PerColumn = Codes | Mapping[str, Codes] | None
"""Codes for all the items, or for each column by name."""


class _Notes(dict[str, Any]):
    """pandas deep-copies `attrs` for each column taken, which is quadratic in a wide file."""

    def __deepcopy__(self, memo: object) -> Self:
        return self


def read_responses(
    path: FilePath,
    *,
    id: str | None = None,
    items: Items | ItemChooser | None = None,
    keep: str | Sequence[str] = (),
    blank: PerColumn = None,
    order: PerColumn = None,
    options: PerColumn = None,
    letter_sets: bool | None = None,
    key_row: str | int | None = None,
    long: tuple[str, str] | None = None,
    split: str | None = None,
    decimal: str | None = None,
    check: bool = True,
    **format: Unpack[Format],
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel, Parquet, SPSS, Qualtrics or fixed-width file of responses.

    Columns of numbers are floats and the rest are categoricals, with NaN for blanks.
    `attrs["wording"]` and `attrs["labels"]` hold item wording and value labels by column.

    Parameters
    ----------
    id : the column of ids, which become the index, as text.
    items : names, ranges (`q1:q20`) or patterns (`q_*`). By default, every other column.
        A function is given the columns' names, and returns one of these.
    keep : columns that are not items, such as a criterion. They follow the items.
    blank : codes that mean "no answer".
    order : ratings written as words, lowest first. They become 1, 2, ...
    options : options known beforehand, as from a key, whose spelling is followed.
        `blank`, `order` and `options` apply to the items, or are mappings by column name.
    letter_sets : whether `DB` is the same answer as `BD`. By default, where it looks so.
    key_row : the id, or number from 1, of a row of right answers to leave out.
    long : the item and response columns of a file with a row for each answer.
    split : a column of strings with a character for each item.
    decimal : the decimal mark, where the file leaves it in doubt.
    check : whether to refuse stray codes, as `check_codes` does, and a person called KEY.
    sheet, header, separator, encoding : the sheet's name, the header's row from 1, and so on.
    fixed : first and last positions, from 1, of each field in a fixed-width file.
    """
    with reading(path):
        sheet = arrange(read_sheet(path, **format), id, long, split)
        if key_row is not None:
            sheet = sheet.without([find_row(sheet, id, key_row)])
        sheet = only_people(sheet, id)
        index = read_ids(sheet, id, check)

        kept = find_columns(sheet.names, [keep] if isinstance(keep, str) else keep)
        items = items(sheet.names) if callable(items) else items
        if index.name in kept:
            raise ValueError(f"the column {index.name!r} holds the ids, so it has no values to use")
        names = sheet.names if items is None else pick_items(sheet.names, items)
        names = [name for name in names if name != index.name and name not in kept]
        cells = dict(zip(sheet.names, sheet.columns, strict=True))
        cells = {name: cells[name] for name in names + kept}
        if not names:
            raise ValueError("no column is left to be an item")

        decimal = decimal_mark(cells.values(), sheet.separator, decimal or sheet.decimal)
        blanks, orders, known = (_by_column(c, names, sheet) for c in (blank, order, options))
        columns: dict[str, Column] = {}
        for group in names, kept:  # apart, so that a criterion never sways how items are read
            columns |= interpret(
                {name: cells[name] for name in group},
                decimal=decimal,
                blank=blanks,
                options=known | orders,
                letter_sets=letter_sets,
            )
        if items is None and blank is not None and not isinstance(blank, Mapping):
            for name in names:
                check_blank_is_no_measure(name, cells[name].texts, blanks[name], decimal)

        labels = dict(sheet.labels)
        for name, words in orders.items():
            if name in columns and _is_rated(columns[name], words, named=items is not None):
                columns[name] = rate(name, as_options(columns[name]), words, index)
                labels[name] = {rank: str(word) for rank, word in enumerate(words, 1)}

        frame = as_frame(columns, index)
        if check:
            check_codes(frame, [name for name in names if name not in known])
    frame.attrs["wording"] = _Notes({k: v for k, v in sheet.wording.items() if k in columns})
    frame.attrs["labels"] = _Notes({k: v for k, v in labels.items() if k in columns})
    return frame


def arrange(sheet: Sheet, id: str | None, long: tuple[str, str] | None, split: str | None) -> Sheet:
    """A row for each person and a column, with a name of its own, for each item."""
    check_unique(sheet.names, "column names")
    if long is not None:
        if id is None:
            raise ValueError("long format needs the id column: give id=")
        sheet = widen(sheet, id, *long)
    if split is not None:
        sheet = split_strings(sheet, split)
    check_unique(sheet.names, "column names")
    return sheet


def _by_column(codes: PerColumn, items: list[str], sheet: Sheet) -> dict[str, list[Option]]:
    if codes is None:
        return {}
    if isinstance(codes, Mapping):
        return dict(
            zip(find_columns(sheet.names, codes), map(_listed, codes.values()), strict=True)
        )
    return dict.fromkeys(items, _listed(codes))


def _listed(codes: Codes) -> list[Option]:
    return [option(code) for code in several(codes) if label(code) is not None]


def _is_rated(column: Column, order: list[Option], *, named: bool) -> bool:
    """Whether it is an item with words, or has at least half its options in the order."""
    if named and isinstance(column, pd.Categorical):
        return True
    values, words = as_options(column).categories, set(map(fold, order))
    return 2 * sum(fold(value) in words for value in values) >= len(values) > 0
