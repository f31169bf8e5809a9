"""Which rows are people, and what their ids are."""

import warnings
from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .._arguments import listing, several, show
from ..errors import Argument, InputError, InputWarning
from .cells import Rows, empty_rows, matches, tidied, without
from .coding import FEW_PEOPLE
from .source import Source
from .summaries import LIKE, UNLIKE, Likeness, find_summaries, likeness_of

_KEY = (
    r"^\s*((answer |scoring |master )?key|(correct |right )?answers?|correct|solutions?"
    r"|(muster)?lösung(en)?|(lösungs)?schlüssel|corrigé|clave|respuestas|gabarito)\s*$"
)
_PROSE = r"^[#*`]|[^\d]:|\S = \S|(\S+ ){6}"
# Qualtrics' status is a sum of flags: 1 for a preview, 2 for a test, and 8 for spam.
_TRIAL = r"^(1|2|8|9|12|17|40)$|preview|^(survey )?test$|spam"
_STATUS_WITHIN = 10
"""Qualtrics' status is among the first columns. A later one of that name is a question."""

_FEW_NAMED = 1 / 8
"""The share of ids without a digit, below which such an id stands out."""
_NEARLY_ALL = 0.9
"""The share of rows whose id recurs, above which a file may have a row for each answer."""


def find_row(cells: pa.Table, id: str | None, label: str | int) -> int:
    """The position of a row given by its id, or by its number from 1 below the header."""
    if isinstance(label, int):
        if not 1 <= label <= len(cells):
            raise InputError(
                "key_row", f"there is no row {label}: rows count from 1 to {len(cells)}"
            )
        return label - 1
    if id is None:
        raise InputError("argument", f"finding the row {label!r} needs ", Argument("id"))
    found = np.flatnonzero(pc.equal(pc.utf8_lower(tidied(cells[id])), label.lower()))
    if len(found) != 1:
        raise InputError(
            "key_row", f"expected one row whose {id!r} is {label!r}, but found {len(found)}"
        )
    return int(found[0])


def check_no_key_row(cells: pa.Table, id: str | None) -> None:
    column = cells[id or 0]
    for at in np.flatnonzero(matches(column, _KEY)).tolist():
        label = str(column[at]).strip()
        if id is None and len(column.unique()) < len(column):  # "Correct" is also an answer
            return
        if label != "Key" or at in (0, len(cells) - 1):  # Key is also a surname
            give = () if id else (Argument("id", cells.column_names[0]), " and ")
            raise InputError(
                "key_row", f"the row {label!r} seems to hold the right answers: give ", *give,
                Argument("key_row", label), ", or ", Argument("check", False), " if it is a person",
            )  # fmt: skip


def check_none_is_the_key(responses: pd.DataFrame, answers: Mapping[str, object]) -> None:
    """Whatever the language, the key's sheet is all right, at one end, and has an odd id."""
    if not responses.index.name:
        return
    ids = responses.index.astype(str)
    is_named = ~ids.str.contains(r"\d")
    is_odd = ids.str.fullmatch(r"0{3,}|9{3,}") | (is_named & (is_named.mean() < _FEW_NAMED))
    for at in 0, -1:
        sheet = responses.iloc[at]
        if is_odd[at] and all(sheet[item] in several(right) for item, right in answers.items()):
            raise InputError(
                "key_row", f"the row {ids[at]!r} has every answer right, and seems to be the key: ",
                "give ", Argument("key_row", ids[at]), " in place of the answers, or ",
                Argument("check", False), " if it is a person",
            )  # fmt: skip


def only_people(cells: pa.Table, id: str | None, source: Source) -> pa.Table:
    """Leave out the rows that are not people, and record why."""
    # Gaps often set a footer apart, and would hide where it ends.
    gaps = empty_rows(cells)
    rest = without(cells, gaps)
    trials = _trial_runs(rest, source)
    rest = source.leave_out(rest, trials, "previews, tests or spam")
    likeness = likeness_of(rest, id)
    notes = _notes(rest, likeness)
    rest = source.leave_out(rest, notes, "notes")
    summaries = find_summaries(rest, np.delete(likeness, notes))
    rest = source.leave_out(rest, summaries, "summary figures")
    if id is not None or not len(gaps):
        return rest
    # Without ids a gap may be a person, so the gaps go back in for `without_gaps` to judge.
    people = np.arange(len(cells))
    for rows in gaps, trials, notes, summaries:
        people = np.delete(people, rows)
    return cells.take(np.union1d(people, gaps))


def is_qualtrics(cells: pa.Table, source: Source) -> bool:
    # Older exports have the names as wording.
    names = {*cells.column_names, source.wording.get("V1")}
    return bool(names & {"ResponseId", "ResponseID"}) or {"StartDate", "Finished"} <= names


def _trial_runs(cells: pa.Table, source: Source) -> Rows:
    if not is_qualtrics(cells, source):
        return np.flatnonzero([])
    names = cells.column_names[:_STATUS_WITHIN]
    status = [at for at, name in enumerate(names) if "Status" in (name, source.wording.get(name))]
    columns = [*status[:1], *cells.schema.get_all_field_indices("DistributionChannel")]
    marks = [matches(cells[at], _TRIAL) for at in columns]
    return np.flatnonzero(np.any(marks, axis=0))


def _notes(cells: pa.Table, likeness: Likeness) -> Rows:
    """Rows with nothing but a sentence, or a phrase that is unlike the ids."""
    if cells.shape[1] < 2:
        return np.flatnonzero([])
    rows = empty_rows(cells, first=min(2, cells.shape[1] - 1))
    first = cells[0].take(rows)
    second = cells[1].take(rows)
    alike = likeness[rows]
    is_phrase = matches(first, r"\S \S") & (alike == UNLIKE)
    is_prose = np.where(matches(first, r"\S"), matches(first, _PROSE), matches(second, _PROSE))
    return np.extract(is_phrase | (is_prose & (alike != LIKE)), rows)


def without_gaps(cells: pa.Table, id: str | None, source: Source) -> pa.Table:
    """Without ids, an empty row between people may be someone who answered nothing."""
    empty = empty_rows(cells)
    if id is None:
        is_gap = empty == np.arange(len(cells) - len(empty), len(cells))
        if len(empty) and _are_ids(without(cells, empty)[0]):  # A person would have one.
            is_gap[:] = True
        for fate, rows in ("read as people who answered nothing", ~is_gap), ("skipped", is_gap):
            if rows.any() and source.is_typed:
                problem = f"empty rows ({listing(empty[rows] + 1)}) are {fate}; "
                parts = problem, Argument("id"), " tells people from gaps"
                warnings.warn(InputWarning("empty_rows", *parts), stacklevel=3)
        empty = empty[is_gap & source.is_typed]
    if len(empty) == len(cells):
        left_out = source.rows_left_out().values()
        raise InputError("too_few", " ".join(["there are no people below the header.", *left_out]))
    return without(cells, empty)


def _are_ids(column: pa.ChunkedArray) -> bool:
    return len(column.unique()) == len(column) > FEW_PEOPLE and bool(matches(column, r"\pL").all())


def read_ids(cells: pa.Table, id: str | None) -> pd.Index:
    if id is None:
        return pd.RangeIndex(len(cells))
    ids: pd.Index = pd.Index(tidied(cells[id]).to_pandas(), name=id)
    missing = np.flatnonzero(ids == "")
    if len(missing):
        raise InputError("ids", f"no {id!r} in rows {listing((missing + 1).tolist())}")
    if len(ids.array.unique()) < len(ids):  # quicker than `is_unique` on text
        is_long = ids.duplicated(keep=False).mean() > _NEARLY_ALL
        advice = ("; for a row per answer, give ", Argument("long")) if is_long else ()
        repeated = ids[ids.duplicated()].unique()
        raise InputError("ids", f"duplicate ids: {listing(repeated)}", *advice)
    return ids


def person(index: pd.Index, row: int) -> str:
    """Name someone by id or, without ids, by counting from 1 below the header."""
    if isinstance(index, pd.RangeIndex):
        return f"the person in row {row + 1}"
    return f"person {show(index[row])}"
