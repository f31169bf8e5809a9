"""Which rows name the columns."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .._arguments import listing
from ..errors import Argument, InputError
from ..inputs.labels import NOT_AVAILABLE, Label, fold
from ..inputs.text import option, tidy
from .cells import as_rows, empty_rows, matches, tidy_row
from .coding import FEW_PEOPLE
from .source import FURTHER, Source

HEAD = 50
"""How many rows are looked at to find the header."""
_MOST_ROWS = 5
"""Of further headings, below the names."""
_MOST = 0.75
"""The share of a row's cells that settles whether it is a heading or a person."""
_NEARLY_ALL = 0.9
"""The share of the rows that have a label of their own, if the first column holds ids."""
_LEAST_BELOW = 5
"""Rows, to show what is usual in a column."""
_N_JUDGED = 100
"""Columns, which are enough to judge a row by."""
_N_COMPARED = 4
"""The first names, by which a repeated header is known."""
_DIGITS = re.compile(r"\d+")


def find_header(head: Sequence[Sequence[str]], header: int | None) -> int:
    """The header's row, from 1: by default the first that is over half as full as the fullest."""
    filled = [sum(map(bool, map(str.strip, row))) for row in head]
    if not any(filled):
        raise InputError("file", "it is empty")
    if header is None:
        most = max(filled)
        # In a narrow table a title can be that full too, but an empty row sets it apart.
        first = next(
            row
            for row, (count, below) in enumerate(pairwise([*filled, 0]), 1)
            if count == most or (2 * count > most and (count > 2 or below))
        )
        return _sparse_header(head, first) or first
    if not 0 <= header <= len(head) or (header and not filled[header - 1]):
        problem = " is not a row with column names; rows count from 1"
        raise InputError("header", Argument("header", header), problem)
    return header


def _sparse_header(head: Sequence[Sequence[str]], first: int) -> int | None:
    """The row above `first`, if that is a person's. A question may head only its first column."""
    above = [row for row in range(1, first) if any(map(tidy, head[row - 1]))]
    names = list(map(tidy, head[above[-1] - 1])) if above else []
    if sum(map(bool, names)) < 2 or not any(names[2:]):  # a title, or a label and its value
        return None
    person = list(head[first - 1])
    below = [list(row) for row in head[first:] if len(row) == len(person)]
    return above[-1] if _is_person(person, below) else None


def under(top: Sequence[Sequence[str]], columns: list[pa.Array], source: Source) -> pa.Table:
    """The columns below the rows `top`, the last of which holds their names."""
    width = len(columns)
    above, names = [[], [], *top][-2:]
    source.above = _padded(above, width)
    source.header = len(top)
    cells = pa.table(columns, _padded(names, width))
    if top and len(top[-1]) < width and len(empty_rows(cells, len(top[-1]))) < len(cells):
        problem = f"the header has {len(top[-1])} cells, but the rows below it have {width}"
        raise InputError("header", problem, "; name each column, or give ", Argument("header"))
    return cells


def _padded(row: Sequence[str], width: int) -> list[str]:
    return [*map(tidy, row[:width]), *[""] * (width - len(row))]


def named(cells: pa.Table) -> pa.Table:
    """Number the columns that have no name, and drop those that have no value either."""
    names = cells.column_names
    if all(names):
        return cells
    kept = [at for at, name in enumerate(names) if name or matches(cells[at], r"\S").any()]
    return cells.select(kept).rename_columns([names[at] or f"column {at + 1}" for at in kept])


def read_headings(cells: pa.Table, source: Source, *, declared: bool) -> pa.Table:
    """Take further rows of headings off the top, as names or as wording."""
    if not (source.header and source.is_typed):
        return named(cells)
    names = cells.column_names
    rows = as_rows(cells[:HEAD])
    rows[:_MOST_ROWS] = [list(map(tidy, row)) for row in rows[:_MOST_ROWS]]
    # Qualtrics ends its headings with a row of import ids.
    imported = [at for at, row in enumerate(rows[:2]) if "ImportId" in "".join(row)]
    count = _n_heading_rows(rows, names, least=imported[-1] + 1 if imported else 0)
    further = [at for at in range(count) if any(rows[at])]
    if not declared and not further and _is_person(names, [row for row in rows if row != names]):
        problem = f"row {source.header} ({listing(names, 5)}) reads like a person's answers: give "
        choice = " if the file has no header, or else ", Argument("header", source.header)
        raise InputError("header", problem, Argument("header", 0), *choice)
    block = [names, *(rows[at] for at in further if at not in imported)]
    # Questions may stand above the names of their parts.
    if not declared and not all(names) and sum(map(bool, source.above)) > 1:
        block.insert(0, source.above)
        source.header -= 1
    chosen, names, wording = _join(block)
    source.header += chosen
    source.wording = {
        name: text for name, text in zip(names, wording, strict=True) if text not in ("", name)
    }
    cells = source.leave_out(cells.rename_columns(names), further, FURTHER)
    if count and not further and not all(names):  # the row for the questions' parts, left empty
        cells = cells[1:]
    return named(source.leave_out(cells, _repeats(cells, source), "repeated headings"))


def _n_heading_rows(rows: list[list[str]], names: list[str], least: int) -> int:
    """How many of the rows below the names are further headings, or empty."""
    count = least
    while count < min(_MOST_ROWS, len(rows) - 1):
        if any(rows[count]) and not _is_heading(rows[count], rows[count + 1 :], names):
            break
        count += 1
    return count


def _repeats(cells: pa.Table, source: Source) -> list[int]:
    """The rows that repeat the headings, as where exports were joined end to end."""
    names = cells.column_names
    further = source.left_out.get(FURTHER, [])
    labels = [label for label in [names[0], *further] if len(label) > 1 and not label.isdigit()]
    rows = np.flatnonzero(pc.is_in(cells[0], pa.array(labels, pa.string()))).tolist()
    if 3 * len(rows) >= len(cells):  # So common a label is an answer.
        return []
    repeats = []
    for at in rows:
        texts = tidy_row(cells, at)
        if texts[0] in further or texts[:_N_COMPARED] == names[:_N_COMPARED]:
            repeats.append(at)
    return repeats


def _join(block: list[list[str]]) -> tuple[int, list[str], list[str]]:
    """Which of the rows of headings holds the names, and each column's name and wording."""
    headed = [any(cells) for cells in zip(*block, strict=True)]
    for at, row in enumerate(block):
        heads_every_column = list(map(bool, row)) == headed
        is_varied = 2 * len(set(row)) > sum(headed)
        if heads_every_column and (is_varied or len(block) == 1):
            below = block[at + 1] if at + 1 < len(block) else []
            is_wording = 2 * len(set(below)) > sum(map(bool, below)) > 0 and len(set(below)) > 2
            return at, row, below if is_wording else [""] * len(row)
    return 0, *_questions_and_parts(*block[:2])


def _questions_and_parts(upper: list[str], lower: list[str]) -> tuple[list[str], list[str]]:
    """Names and wording, where a question stands over the first of its parts' columns only."""
    questions = pd.Series([cell or None for cell in upper], dtype="string").ffill().fillna("")
    spans = Counter(questions)
    uses = Counter(lower)
    names = []
    wording = []
    for cell, question, part in zip(upper, questions, lower, strict=True):
        is_part = part and (spans[question] > 1 or not question)
        wording.append(" - ".join(filter(None, [question, part])) if is_part else cell)
        names.append(part if is_part and uses[part] == 1 else wording[-1])
    return names, wording


def _is_heading(row: list[str], below: list[list[str]], names: list[str]) -> bool:
    """Whether it holds words where the rows below hold numbers, or options that recur."""
    ids = [cells[0] for cells in below if cells[0]]
    shape = _DIGITS.sub("0", row[0])
    shapes = [_DIGITS.sub("0", each) for each in ids]
    if names[0] and "0" in shape and shape in shapes:
        return False  # "p01" above "p02"
    lacks_id = not row[0] and len(set(ids)) >= max(_NEARLY_ALL * len(below) - 2, 1)
    if lacks_id and any(cell and not name for name, cell in zip(names, row, strict=True)):
        return True
    name = _letters_of(names[0])
    if _letters_of(row[0]) == name and len(name) > 3 and row[0] not in ids:
        return True  # "Start Date" under "StartDate"
    judged = _judge(row, below)
    words = [cell for cell, usual in judged if not usual and isinstance(_value(cell), str)]
    # Someone may be "absent" throughout, and a few people do not show what is usual.
    varied = len({word for word in words if len(word) > 1}) >= (2 if len(below) > FEW_PEOPLE else 3)
    lacks_code = "0" not in shape and all("0" in each for each in shapes[_MOST_ROWS:] or [""])
    is_dashes = not row[0] and not any(map(str.isalnum, "".join(row)))  # for "no unit"
    is_odd = varied or is_dashes or lacks_id or (lacks_code and len(set(ids)) == len(ids))
    return is_odd and len(words) >= _MOST * len(judged) > 0


def _letters_of(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


def _is_person(names: list[str], below: list[list[str]]) -> bool:
    """Whether the names are answers. Items are often called 1, 2, 3 or A, B, C, though."""
    judged = _judge(names, below)
    answers = [_value(cell) for cell, usual in judged if usual]
    codes = [answer if isinstance(answer, int) else ord(str(answer)[0]) for answer in answers]
    in_order = set(np.diff(codes)) in ({1}, {-1}) and not _DIGITS.search(names[0][1:])
    are_usual = len(answers) >= max(_MOST * len(judged), 2)
    return are_usual and len(below) >= _LEAST_BELOW and not in_order


def _judge(row: list[str], below: list[list[str]]) -> list[tuple[str, bool]]:
    """The cells of `row` in columns that show what is usual, and whether each is."""
    judged = []
    for at in range(0, len(row), len(row) // _N_JUDGED + 1):
        value = _value(row[at])
        if value == "":
            continue
        column = [_value(cells[at]) for cells in below]
        others = [other for other in column if other != ""]
        numbers = [other for other in others if not isinstance(other, str)]
        if 2 * len(numbers) >= len(others) > 0:
            judged.append((row[at], value in others or _is_near(value, numbers)))
        elif len(others) >= _LEAST_BELOW and _mostly_recur(others):
            judged.append((row[at], value in others))
    return judged


def _mostly_recur(values: list[Label]) -> bool:
    n_lone = list(Counter(values).values()).count(1)
    return n_lone <= (1 - _MOST) * len(values)


def _is_near(value: Label, numbers: Sequence[float]) -> bool:
    """Whether it lies within half their range of the numbers."""
    low = min(numbers)
    high = max(numbers)
    return not isinstance(value, str) and abs(2 * value - low - high) <= 2 * (high - low)


@lru_cache(1024)
def _value(cell: str) -> Label:
    value = fold(option(cell, ","))
    return "" if value in NOT_AVAILABLE else value
