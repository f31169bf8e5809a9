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
from .source import FURTHER, Source

HEAD = 50
"""How many rows are looked at to find the header."""
_MOST_ROWS = 5
_DIGITS = re.compile(r"\d+")


def find_header(head: Sequence[Sequence[str]], header: int | None) -> int:
    """The header's row, from 1: by default the first that is over half as full as the fullest."""
    filled = [sum(map(bool, map(str.strip, row))) for row in head]
    if not any(filled):
        raise ValueError("it is empty")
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
    source.above, names = ([*map(tidy, r), *[""] * width][:width] for r in [[], [], *top][-2:])
    source.header, cells = len(top), pa.table(columns, names)
    if top and len(top[-1]) < width and len(empty_rows(cells, len(top[-1]))) < len(cells):
        problem = f"the header has {len(top[-1])} cells, but the rows below it have {width}"
        raise InputError("header", problem, "; name each column, or give ", Argument("header"))
    return cells


def named(cells: pa.Table) -> pa.Table:
    """Number the columns that have no name, and drop those that have no value either."""
    if all(names := cells.column_names):
        return cells
    kept = [at for at, name in enumerate(names) if name or matches(cells[at], r"\S").any()]
    return cells.select(kept).rename_columns([names[at] or f"column {at + 1}" for at in kept])


def read_headings(cells: pa.Table, source: Source, *, declared: bool) -> pa.Table:
    """Take further rows of headings off the top, as names or as wording."""
    if not (source.header and source.is_typed):
        return named(cells)
    names, rows = cells.column_names, as_rows(cells[:HEAD])
    rows[:_MOST_ROWS] = [list(map(tidy, row)) for row in rows[:_MOST_ROWS]]
    # Qualtrics ends its headings with a row of import ids.
    imported = [at for at, row in enumerate(rows[:2]) if "ImportId" in "".join(row)]
    count = imported[-1] + 1 if imported else 0
    while count < min(_MOST_ROWS, len(rows) - 1) and (
        not any(rows[count]) or _is_heading(rows[count], rows[count + 1 :], names)
    ):
        count += 1
    further = [at for at in range(count) if any(rows[at])]
    if not declared and not further and _is_person(names, [row for row in rows if row != names]):
        problem = f"row {source.header} ({listing(names, 5)}) reads like a person's answers: give "
        choice = " if the file has no header, or else ", Argument("header", source.header)
        raise InputError("header", problem, Argument("header", 0), *choice)
    block = [names, *(rows[at] for at in further if at not in imported)]
    if grouped := not declared and not all(names) and sum(map(bool, source.above)) > 1:
        block.insert(0, source.above)
    chosen, names, wording = _join(block)
    source.header += chosen - grouped
    source.wording = {n: w for n, w in zip(names, wording, strict=True) if w not in ("", n)}
    cells = source.leave_out(cells.rename_columns(names), further, FURTHER)
    if count and not further and not all(names):  # the row for the questions' parts, left empty
        cells = cells[1:]
    return named(source.leave_out(cells, _repeats(cells, source), "repeated headings"))


def _repeats(cells: pa.Table, source: Source) -> list[int]:
    """The rows that repeat the headings, as where exports were joined end to end."""
    names, further = cells.column_names, source.left_out.get(FURTHER, [])
    labels = [label for label in [names[0], *further] if label[1:] and not label.isdigit()]
    rows = np.flatnonzero(pc.is_in(cells[0], pa.array(labels, pa.string()))).tolist()
    found = {at: tidy_row(cells, at) for at in rows} if 3 * len(rows) < len(cells) else {}
    return [at for at, texts in found.items() if texts[0] in further or texts[:4] == names[:4]]


def _join(block: list[list[str]]) -> tuple[int, list[str], list[str]]:
    """Which of the rows of headings holds the names, and each column's name and wording."""
    headed = [any(cells) for cells in zip(*block, strict=True)]
    for at, row in enumerate(block):
        if list(map(bool, row)) == headed and (2 * len(set(row)) > sum(headed) or len(block) == 1):
            below = block[at + 1] if at + 1 < len(block) else []
            is_wording = 2 * len(set(below)) > sum(map(bool, below)) > 0 and len(set(below)) > 2
            return at, row, below if is_wording else [""] * len(row)
    # A question stands over its first column only, and its parts stand in the row below.
    upper, lower = block[:2]
    questions = pd.Series([cell or None for cell in upper], dtype="string").ffill().fillna("")
    spans, uses = Counter(questions), Counter(lower)
    names, wording = [], []
    for cell, question, part in zip(upper, questions, lower, strict=True):
        is_part = part and (spans[question] > 1 or not question)
        wording.append(" - ".join(filter(None, [question, part])) if is_part else cell)
        names.append(part if is_part and uses[part] == 1 else wording[-1])
    return 0, names, wording


def _is_heading(row: list[str], below: list[list[str]], names: list[str]) -> bool:
    """Whether it holds words where the rows below hold numbers, or options that recur."""
    ids = [cells[0] for cells in below if cells[0]]
    shape, *shapes = (_DIGITS.sub("0", each) for each in [row[0], *ids])
    if names[0] and "0" in shape and shape in shapes:
        return False  # "p01" above "p02"
    lacks_id = not row[0] and len(set(ids)) >= max(0.9 * len(below) - 2, 1)
    if lacks_id and any(cell and not name for name, cell in zip(names, row, strict=True)):
        return True
    first, name = (re.sub(r"[\W_]", "", text.casefold()) for text in (row[0], names[0]))
    if first == name and len(name) > 3 and row[0] not in ids:
        return True  # "Start Date" under "StartDate"
    judged = _judge(row, below)
    words = [cell for cell, usual in judged if not usual and isinstance(_value(cell), str)]
    # Someone may be "absent" throughout, and a few people do not show what is usual.
    varied = len({word for word in words if len(word) > 1}) >= (2 if len(below) > 9 else 3)
    lacks_code = "0" not in shape and all("0" in each for each in shapes[_MOST_ROWS:] or [""])
    is_dashes = not row[0] and not any(map(str.isalnum, "".join(row)))  # for "no unit"
    is_odd = varied or is_dashes or lacks_id or (lacks_code and len(set(ids)) == len(ids))
    return is_odd and len(words) >= 0.75 * len(judged) > 0


def _is_person(names: list[str], below: list[list[str]]) -> bool:
    """Whether the names are answers. Items are often called 1, 2, 3 or A, B, C, though."""
    judged = _judge(names, below)
    answers = [_value(cell) for cell, usual in judged if usual]
    codes = [answer if isinstance(answer, int) else ord(str(answer)[0]) for answer in answers]
    in_order = set(np.diff(codes)) in ({1}, {-1}) and not _DIGITS.search(names[0][1:])
    are_usual = len(answers) >= max(0.75 * len(judged), 2)
    return are_usual and len(below) > 4 and not in_order


def _judge(row: list[str], below: list[list[str]]) -> list[tuple[str, bool]]:
    """The cells of `row` in columns that show what is usual, and whether each is."""
    judged = []
    for at in range(0, len(row), len(row) // 100 + 1):
        if (value := _value(row[at])) == "":
            continue
        others = [other for cells in below if (other := _value(cells[at])) != ""]
        numbers = [other for other in others if not isinstance(other, str)]
        if 2 * len(numbers) >= len(others) > 0:
            low, high = min(numbers), max(numbers)
            is_near = not isinstance(value, str) and abs(2 * value - low - high) <= 2 * (high - low)
            judged.append((row[at], is_near or value in others))
        elif len(others) > 4 and list(Counter(others).values()).count(1) <= len(others) / 4:
            judged.append((row[at], value in others))
    return judged


@lru_cache(1024)
def _value(cell: str) -> Label:
    value = fold(option(cell, ","))
    return "" if value in NOT_AVAILABLE else value
