"""Read people's responses from a file."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self, Unpack

import numpy as np
import pandas as pd
import pyarrow as pa

from .._arguments import check_unique, several
from .._output import FilePath
from .._typing import Codes
from ..errors import Argument, InputError, setting_error
from ..inputs.labels import Label, is_by_column, label
from ..inputs.text import option
from .cells import as_rows, to_numbers
from .columns import ItemChooser, Items, find_columns, pick_items
from .formats import Format, read_cells, reading
from .header import read_headings
from .items import SAMPLE, find_block
from .people import check_no_key_row, find_row, is_qualtrics, only_people, read_ids, without_gaps
from .reshape import check_not_long, split_strings, widen
from .source import KEY, Source
from .values import (
    Column,
    Typed,
    as_frame,
    check_blank_is_no_score,
    check_no_errors,
    check_no_thousands,
    decimal_mark,
    interpret,
    rate,
    tabulate,
)


class _Notes(dict[str, Any]):
    """pandas deep-copies `attrs` for each column taken, which is quadratic in a wide file."""

    def __deepcopy__(self, memo: object) -> Self:
        return self


class _Declared(NamedTuple):
    """What the caller said of the cells. The mappings are by column."""

    blanks: dict[str, list[Label]]
    orders: dict[str, list[Label]]
    options: dict[str, list[Label]]
    decimal: str | None
    letter_sets: bool | None
    knows_items: bool
    """Whether the items were named or found. If not, some of them may be other columns."""
    is_blank_by_column: bool


def read_responses(
    path: FilePath,
    *,
    id: str | None = None,
    items: Items | ItemChooser | None = None,
    find: bool = False,
    keep: str | Sequence[str] = (),
    verbatim: Items | None = None,
    blank: Codes | None = None,
    order: Codes | None = None,
    options: Codes | None = None,
    letter_sets: bool | None = None,
    key_row: str | int | None = None,
    long: tuple[str, str] | None = None,
    split: str | None = None,
    decimal: str | None = None,
    all_rows: bool = False,
    check: bool = True,
    **format: Unpack[Format],
) -> pd.DataFrame:
    """Read people's responses from a text file, a workbook, or the file of a statistics program.

    docs/files.md lists the formats. Workbooks and the files of SPSS, Stata and SAS need the `files`
    extra.

    Parameters
    ----------
    path : str or path
        The file.
    id : str, optional
        The column of ids, which become the index, as text.
    items : str, list, pattern or function, optional
        Names, ranges (`q1:q20`) or patterns (`q_*`). A function is given the columns' names, and
        returns one of these. By default every other column is an item, and `()` reads only `keep`.
    find : bool
        Without `items`, whether to keep only the columns that `find_items` takes for items.
    keep : str or list of str
        Columns that are not items, such as a criterion. They follow the items, and one `blank` or
        `order` for all the items passes them by.
    verbatim : str, list or pattern, optional
        Columns whose text is wanted as it was typed, such as postcodes, named as for `items`.
    blank : code, list of codes, or mapping of those by column, optional
        What means no answer. If no items are named, a code is refused where it would erase a real
        score, such as 0 points.
    order : list of str, or mapping of those by column, optional
        Ratings in words, lowest first, which become 1, 2 and so on.
    options : list, or mapping of those by column, optional
        Options that are known beforehand, as from a key, and whose spelling is followed.
    letter_sets : bool, optional
        Whether `DB` is the same answer as `BD`. By default it is, where it looks so.
    key_row : str or int, optional
        The id, or number from 1, of a row of right answers to leave out.
    long : (str, str), optional
        The item and response columns of a file with a row for each answer.
    split : str, optional
        A column of strings with a character for each item.
    decimal : str, optional
        The decimal mark, "." or ",", where the file leaves it in doubt.
    all_rows : bool
        Whether to take every row for a person, even one that looks like a note, a summary or a
        preview.
    check : bool
        Whether to refuse a person called KEY.
    **format
        How the file is laid out, for when that cannot be told from it: the `sheet` by name; the
        `header` row from 1, or 0 for none; the `separator`; the `encoding`; and `fixed`, which maps
        each field of a fixed-width file to its first and last positions, from 1.

    Returns
    -------
    DataFrame of shape (n_people, n_items + n_kept)
        Floats and categoricals, with NaN for blanks. `attrs` holds the `wording` and value `labels`
        by column; `nominal`, which maps to True each column that the file declares to hold
        categories; the `verbatim` columns' cells; and the `source`, an account of what was read.

    Notes
    -----
    Nothing in a column that is not read can block the file. Unfinished responses are kept. A first
    or last row that could be a person or a summary is refused, as are duplicate ids or item names,
    a line with too few or too many cells, and a spreadsheet's error among the items, such as
    `#N/A`, unless it is declared a blank.

    Give `decimal` where cells such as `1,3` may be decimals or ticked boxes. A workbook's stored
    values are read, so 7 shown as `007` or as a date is 7. A single-precision 99.9 stays 99.9, and
    a Parquet file's saved index is a column. A numeric cell takes 8 bytes of memory.

    Reading and scoring a synthetic CSV of 200,000 people by 200 ratings took 0.95 s of CPU time on
    one thread, and `pandas.read_csv` alone took 0.74 s. That is from `pytest
    benches/test_files.py`, on the machine of docs/performance.md.

    Examples
    --------
    >>> from pathlib import Path
    >>> import itemkey as ik
    >>> _ = Path("exam.csv").write_text("id;q1;q2;note\\n007;a;B;late\\n008;C;9;\\n")
    >>> ik.read_responses("exam.csv", id="id", items="q*", blank=9).reset_index()
        id q1   q2
    0  007  A    B
    1  008  C  NaN
    """
    with reading(path) as source:
        cells, id = arrange(path, source, id, long, split, format)
        if key_row is not None:
            cells = source.leave_out(cells, [find_row(cells, id, key_row)], KEY)
        if check:
            check_no_key_row(cells, id)
        if not all_rows:
            cells = only_people(cells, id, source)
        cells = without_gaps(cells, id, source)
        index = read_ids(cells, id)

        header = cells.column_names
        items = items(header) if callable(items) else items
        names, kept = _chosen(header, id, items, keep)
        declared = _Declared(
            blanks=_by_column(blank, names, header),
            orders=_by_column(order, names, header),
            options=_by_column(options, names, header),
            decimal=decimal,
            letter_sets=letter_sets,
            knows_items=find or items is not None,
            is_blank_by_column=is_by_column(blank),
        )
        if items is None and find:
            check_not_long(cells)
            sample = cells.filter(np.arange(len(cells)) % (len(cells) // SAMPLE + 1) == 0)
            names = find_block(
                header, as_rows(sample), set(names), declared.blanks, declared.orders
            )
        copied = [name for name in pick_items(header, verbatim) if name != id] if verbatim else []
        wanted = dict.fromkeys([*names, *kept, *copied])
        source.check_readable(wanted)
        check_unique((name for name in header if name in wanted), "column names")
        frame = _values(cells, names, kept, declared, index, source)

    source.n_people = len(index)
    source.items = names
    source.unused = [name for name in header if name not in wanted and name != id]
    source.warn()
    frame.attrs["source"] = _Notes(source.record())
    as_typed = {name: [text.strip() for text in cells[name].to_pylist()] for name in copied}
    frame.attrs["verbatim"] = _Notes(as_typed)
    used = {*names, *kept}
    for kind in "wording", "labels", "nominal":
        by_column = getattr(source, kind)
        frame.attrs[kind] = _Notes({name: by_column[name] for name in by_column if name in used})
    return frame


def _values(
    cells: pa.Table,
    items: list[str],
    kept: list[str],
    declared: _Declared,
    index: pd.Index,
    source: Source,
) -> pd.DataFrame:
    """The items and the kept columns, as numbers and options."""
    blanks = declared.blanks
    used = list(dict.fromkeys([*items, *kept]))
    block, typed = tabulate(cells.select(used))
    decimals = _decimals(typed, kept, declared, source.separator, is_qualtrics(cells, source))
    if "," in [declared.decimal, *decimals.values()]:
        for name in used:
            check_no_thousands(cells[name])
    typed_items = {name: typed[name] for name in items if name in typed}
    typed_kept = {name: typed[name] for name in kept if name in typed}
    for name, texts in typed_items.items():
        expected = [*blanks.get(name, ()), *declared.options.get(name, ())]
        check_no_errors(name, texts, expected, index)

    columns: dict[str, Column] = dict(zip(used, block, strict=True))
    spellings = declared.options | declared.orders
    # Apart, so that a criterion never sways how items are read.
    for some in typed_items, typed_kept:
        columns |= interpret(some, decimals, blanks, spellings, declared.letter_sets)

    for name, column in columns.items():
        if blanks.get(name) and not (declared.knows_items or declared.is_blank_by_column):
            numbers = to_numbers(typed[name][0], decimals[name]) if name in typed else column
            check_blank_is_no_score(name, np.asarray(numbers), blanks[name])
        for code in blanks.get(name, ()):
            if isinstance(column, np.ndarray) and not isinstance(code, str):
                column[column == code] = np.nan
        words = declared.orders.get(name)
        if words:
            ranks = rate(name, column, words, index, named=declared.knows_items)
            if ranks is not None:
                columns[name] = ranks
                source.labels[name] = {rank: str(word) for rank, word in enumerate(words, 1)}
    return as_frame(block, columns, index)


def _chosen(
    header: list[str], id: str | None, items: Items | None, keep: str | Sequence[str]
) -> tuple[list[str], list[str]]:
    """The columns that may be items, and those to keep beside them."""
    kept = find_columns(header, [keep] if isinstance(keep, str) else keep)
    if id in kept:
        raise InputError("ids", f"the column {id!r} holds the ids, so it has no values to use")
    if kept and isinstance(items, tuple) and not items:
        return [], kept
    names = header if items is None else pick_items(header, items)
    names = [name for name in names if name != id and name not in kept]
    if not names:
        raise InputError("no_items", "no column is left to be an item")
    return names, kept


def arrange(
    path: FilePath,
    source: Source,
    id: str | None,
    long: tuple[str, str] | None,
    split: str | None,
    format: Format,
) -> tuple[pa.Table, str | None]:
    """A row for each person and a column for each item, and `id` as the file spells it."""
    cells = read_cells(path, source, format)
    cells = read_headings(cells, source, declared=format.get("header") is not None)
    if id is not None:
        [id] = find_columns(cells.column_names, [id])
    source.check_readable([id, *(long or ()), split])
    if long is not None:
        if id is None:
            raise InputError("argument", "a row for each answer needs ", Argument("id"))
        item, response = (find_columns(cells.column_names, [name])[0] for name in long)
        cells = widen(cells, source, id, item, response)
    if split is not None:
        cells = split_strings(cells, *find_columns(cells.column_names, [split]))
    return cells, id


def _decimals(
    typed: Mapping[str, Typed],
    kept: list[str],
    declared: _Declared,
    separator: str | None,
    is_from_qualtrics: bool,
) -> dict[str, str]:
    """Each column's decimal mark. Only an item can hold a list of ticked boxes, such as `1,3`."""
    given = declared.decimal
    if given not in (None, ".", ","):
        raise setting_error("decimal", f"must be '.' or ',', not {given!r}")
    marks = {}
    for name, (texts, _) in typed.items():
        if name in kept:
            mark = given if separator == "," or given == "," else None
        elif any("," in str(value) for value in declared.options.get(name, ())):
            mark = "."
        else:  # Qualtrics joins ticked boxes with commas.
            mark = given or ("." if is_from_qualtrics else None)
        marks[name] = mark or decimal_mark(name, texts, separator, is_item=name not in kept)
    return marks


def _by_column(codes: Codes | None, items: list[str], header: list[str]) -> dict[str, list[Label]]:
    if not is_by_column(codes):
        return {} if codes is None else dict.fromkeys(items, _listed(codes))
    names = find_columns(header, codes.keys())
    return {name: _listed(each) for name, (_, each) in zip(names, codes.items(), strict=True)}


def _listed(codes: Codes) -> list[Label]:
    return [option(code) for code in several(codes) if label(code) is not None]
