"""Read the right answers to a test."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from typing import Unpack

import pandas as pd

from .._arguments import check_unique, listing, show
from .._output import FilePath
from ..errors import Argument, InputError
from ..inputs.labels import Label
from ..inputs.spelling import spell
from ..inputs.text import letter_set, option
from .cells import tidy_row
from .columns import Items, match_columns, pick_items
from .formats import Format, read_texts, reading
from .people import find_row
from .responses import arrange
from .source import Source

Answer = Label | set[Label]
Typed = dict[str, str] | list[str]
"""The answers as they were typed: by item, or else in the columns' order."""

_ITEM_HEADINGS = ["item", "question", "item id", "item name", "column", "variable", "name"]
_ANSWER_HEADINGS = [
    "key",
    "answer",
    "correct",
    "correct answer",
    "right answer",
    "answer key",
    "answers",
    "correct option",
    "correct response",
    "right option",
    "solution",
]
_FILE_NAME = re.compile(r"[/\\]|\.[A-Za-z]\w+$")


def read_answers(
    source: FilePath,
    responses: pd.DataFrame | None = None,
    *,
    id: str | None = None,
    items: Items | None = None,
    key_row: str | int | None = None,
    split: str | None = None,
    options: Iterable[Label] | None = None,
    letter_sets: bool | None = None,
    **format: Unpack[Format],
) -> dict[str, Answer] | list[Answer]:
    """Read the right answers to a test.

    Parameters
    ----------
    source : str or path
        A table of items and their answers, a file of one row, a data file with a `key_row`, or the
        answers themselves, such as "ACDDB". `A|C` makes two answers right, while `BD` is one
        option.
    responses : DataFrame of shape (n_people, n_items), optional
        The answers are then spelled as these are, and must fit their items and their coding.
    items : str, list or pattern, optional
        Which of the named items to keep, as for `pick_items`.
    id : str, optional
        The column of ids in a data file, in which `key_row` is looked up.
    key_row : str or int, optional
        The id, or number from 1, of the row that holds the right answers.
    split : str, optional
        A column of strings with a character for each item.
    options : list, optional
        The valid options, which the answers must then fit in place of the responses' coding.
    letter_sets : bool, optional
        Whether `DB` is the same answer as `BD`. By default it is, where it looks so.
    **format
        `sheet`, `header`, `separator`, `encoding` and `fixed`, as in `read_responses`.

    Returns
    -------
    dict or list
        A mapping by item or, where no items are named and no `responses` given, a list. Several
        right answers are a set.

    Examples
    --------
    >>> from pathlib import Path
    >>> from itemkey import files
    >>> files.read_answers("ACB")
    ['A', 'C', 'B']
    >>> _ = Path("answers.csv").write_text("item,key\\nq1,A\\nq2,D\\n")
    >>> files.read_answers("answers.csv")
    {'q1': 'A', 'q2': 'D'}
    """
    columns = None if responses is None else list(responses.columns)
    with _naming(source) as file:
        typed = _typed(source, file, columns, id, key_row, split, format)
        if items is not None and isinstance(typed, dict):
            typed = {name: typed[name] for name in pick_items(typed, items)}
        named = _by_item(typed, columns)
        seen = {}
        if responses is not None:
            valid = list(options or [])
            seen = {name: valid or responses[name].dropna().unique().tolist() for name in named}
        right = _spelled(named, seen, letter_sets, file.decimal)
        if seen:
            _check_coding(right, seen)
    answers = {name: each if len(each) > 1 else each.pop() for name, each in right.items()}
    return list(answers.values()) if isinstance(typed, list) and responses is None else answers


def answered_items(
    source: FilePath,
    columns: list[str],
    *,
    id: str | None = None,
    key_row: str | int | None = None,
    split: str | None = None,
    **format: Unpack[Format],
) -> list[str] | None:
    """Find which columns some right answers are for, so that only those need be read.

    Parameters
    ----------
    source : str or path
        The answers, as for `read_answers`.
    columns : list of str
        The names of the columns of the responses.
    id : str, optional
        The column of ids in a data file, in which `key_row` is looked up.
    key_row : str or int, optional
        The id, or number from 1, of the row that holds the right answers.
    split : str, optional
        A column of strings with a character for each item.
    **format
        `sheet`, `header`, `separator`, `encoding` and `fixed`, as in `read_responses`.

    Returns
    -------
    list of str or None
        The `columns` that the answers name, in the columns' order, or None if they name no items.

    Examples
    --------
    >>> from pathlib import Path
    >>> from itemkey import files
    >>> _ = Path("answers.csv").write_text("item,key\\nq2,B\\nq1,A\\n")
    >>> files.answered_items("answers.csv", ["age", "q1", "q2"])
    ['q1', 'q2']
    """
    with _naming(source) as file:
        typed = _typed(source, file, columns, id, key_row, split, format)
        if isinstance(typed, list):
            return None
        named = _by_item(typed, columns)
    return [column for column in columns if column in named]


def _is_string(source: FilePath) -> bool:
    """Whether `source` is the answers themselves, and not a file's name."""
    return isinstance(source, str) and not os.path.isfile(source) and not _FILE_NAME.search(source)


def _naming(source: FilePath) -> AbstractContextManager[Source]:
    return reading(f"{show(source)}, read as a string of answers" if _is_string(source) else source)


def _typed(
    source: FilePath,
    file: Source,
    columns: list[str] | None,
    id: str | None,
    key_row: str | int | None,
    split: str | None,
    format: Format,
) -> Typed:
    if _is_string(source):
        return _parts(str(source))
    if key_row is None:
        return _table(read_texts(source, file, **format), id, columns)
    cells, id = arrange(source, file, id, None, split, format)
    return _row(cells.column_names, tidy_row(cells, find_row(cells, id, key_row)), id)


def _parts(string: str) -> list[str]:
    """`ACD` has a character for each item; `A, BD, C` or `A BD C` can hold longer answers."""
    string = string.strip()
    if "," in string or ";" in string:
        return re.split("[,;]", string)
    return string.split() if re.search(r"\s", string) else re.findall(r".(?:\|.)*", string)


def _row(names: list[str], cells: list[str], id: str | None) -> dict[str, str]:
    labels = (id or "").casefold(), "column 1"  # a first column without a name labels the row
    pairs = zip(names, cells, strict=True)
    filled = [(name, text) for name, text in pairs if text and name.casefold() not in labels]
    check_unique((name for name, _ in filled), "items")
    return dict(filled)


def _table(table: pd.DataFrame, id: str | None, columns: list[str] | None) -> Typed:
    header = list(table.columns)
    cells = table.to_numpy().T.tolist()
    item = _place_of(_ITEM_HEADINGS, header)
    answer = _place_of(_ANSWER_HEADINGS, header)
    if item is not None and answer is not None:
        names = cells[item]
        texts = cells[answer]
    elif not len(table):
        return _parts(header[0]) if len(header) == 1 else header
    elif item is not None and len(header) == 1:
        raise InputError(
            "answers", f"it names the items, but has no column 'key' beside {header[0]!r}"
        )
    elif len(header) == 1 and len(table) > 1:
        return list(cells[0] if answer is not None else header + cells[0])
    elif len(table) == 1:
        return _row(header, table.iloc[0].tolist(), id)
    elif len(header) == 2 and columns is not None:
        names, texts = cells
        if header[0].casefold() in map(str.casefold, columns):  # there is no header
            names.insert(0, header[0])
            texts.insert(0, header[1])
    else:
        layouts = (
            "expected the columns 'item' and 'key', or one row of answers below the items' names"
        )
        found = f" to pick a row; found {len(table)} rows of {listing(header, 5)}"
        raise InputError("answers", layouts, ", or ", Argument("key_row"), found)
    check_unique(names, "items")
    return dict(zip(names, texts, strict=True))


def _place_of(headings: list[str], header: list[str]) -> int | None:
    """The column that has the earliest of these headings."""
    places = {name.casefold().replace("_", " "): at for at, name in enumerate(header)}
    return next((places[heading] for heading in headings if heading in places), None)


def _spelled(
    named: dict[str, str], seen: dict[str, list[Label]], letter_sets: bool | None, decimal: str
) -> dict[str, set[Label]]:
    """Each item's right answers, spelled as the responses that were `seen`."""
    right = {
        name: dict.fromkeys({option(part, decimal) for part in text.split("|")} - {""}, 1)
        for name, text in named.items()
    }
    absent = [name for name in right if not right[name]]
    if absent:
        raise InputError("answers", f"no answer is given for items {listing(absent)}")
    # An answer is never a blank, so "NA" is an option here.
    return {
        name: {new if new != "" else old for old, new in spelling.items()}
        for name, spelling in spell(right, seen, letter_sets).items()
    }


def _by_item(typed: Typed, columns: list[str] | None) -> dict[str, str]:
    if not typed:
        raise InputError("answers", "there are no answers")
    if columns is None:
        columns = list(typed if isinstance(typed, dict) else map(str, range(1, len(typed) + 1)))
    if isinstance(typed, list):
        if len(typed) != len(columns):
            problem = (
                f"there are {len(typed)} answers for {len(columns)} columns; name the items with "
            )
            advice = ", and type the answers with nothing between them, or commas"
            raise InputError("answers", problem, Argument("items"), advice)
        return dict(zip(columns, typed, strict=True))
    names = [name or "" for name in match_columns(columns, typed)]
    absent = [name for name, found in zip(typed, names, strict=True) if not found]
    if absent:
        raise InputError(
            "answers", f"the answers name items that the responses lack: {listing(absent)}"
        )
    check_unique(names, "items")
    return dict(zip(names, typed.values(), strict=True))


def _check_coding(right: Mapping[str, Iterable[Label]], seen: Mapping[str, list[Label]]) -> None:
    """Nobody need have chosen an item's answer, but it must belong to the test's coding."""
    pool = {value for values in seen.values() for value in values}
    sets = list(filter(None, map(letter_set, pool)))
    letters = set("".join(sets)) if any(len(each) > 1 for each in sets) else set()
    foreign = []
    for name, answers in right.items():
        for answer in answers:
            is_known = answer in pool or set(letter_set(answer) or "?") <= letters
            # A word is not the answer to an item on which everyone gave a number, nor the reverse.
            are_words = {isinstance(value, str) for value in seen[name]}
            if not is_known or (are_words and isinstance(answer, str) not in are_words):
                foreign.append((name, answer))
    if foreign:
        name, answer = foreign[0]
        alike = any(isinstance(value, str) == isinstance(answer, str) for value in pool)
        raise InputError(
            "answers",
            f"the answers to items {listing(dict(foreign))} are in another coding than the "
            f"responses: {name!r} is keyed {show(answer)}, "
            f"but people chose {listing(sorted(seen[name], key=str))}",
            *(("; if it is valid, list every option with ", Argument("options")) if alike else ()),
        )
