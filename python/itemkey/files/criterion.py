"""A criterion from the responses' own file or from a second one."""

import warnings
from collections.abc import Sequence
from typing import Any

import pandas as pd

from .._arguments import listing, several, show
from .._output import FilePath
from .._typing import Codes
from ..errors import Argument, InputError, InputWarning
from ..inputs.blanks import BlankCodes
from ..inputs.labels import NOT_AVAILABLE, Label, fold, is_by_column
from ..inputs.people import People
from ..inputs.text import option
from ..inputs.variables import CRITERION, ambiguous_blanks, read_variable, stray_codes
from .columns import find_columns
from .formats import reading
from .people import person
from .responses import read_responses


def take_criterion(
    frame: pd.DataFrame,
    column: str,
    *,
    positive: float | str | None = None,
    blank: Codes | None = None,
    check: bool = True,
) -> pd.Series:
    """Take a criterion from a column, as numbers.

    TRUE and FALSE become 1 and 0, and a column of percentages is read as their numbers.

    Parameters
    ----------
    frame : DataFrame of shape (n_people, n_columns)
        As from `read_responses`.
    column : str
        The column that holds the criterion.
    positive : number or str, optional
        Of two outcomes, such as Yes and No, the one that becomes 1. The other becomes 0.
    blank : code, list of codes, or mapping of those by column, optional
        The items' codes for no answer, each of which counts here where it cannot be a score. A
        mapping with the column's name, or "y", gives the criterion's own.
    check : bool
        Whether to refuse what looks like an undeclared blank code.

    Returns
    -------
    Series of shape (n_people,)
        Floats, with NaN for people who have no value.

    Examples
    --------
    >>> from pathlib import Path
    >>> from itemkey import files
    >>> _ = Path("staff.csv").write_text("q1,stayed\\n1,No\\n4,Yes\\n5,Yes\\n3,\\n")
    >>> frame = files.read_responses("staff.csv", keep="stayed")
    >>> files.take_criterion(frame, "stayed", positive="Yes").tolist()
    [0.0, 1.0, 1.0, nan]
    """
    [name] = find_columns(list(frame.columns), [column])
    listed = blank.get(name, blank.get("y")) if is_by_column(blank) else blank
    codes = [option(code) for code in several(listed)]
    numbers = as_numbers(frame, name, positive, codes)
    if positive is not None:
        return numbers
    people = People(len(frame), frame.index)
    declared = codes if is_by_column(blank) else None
    blank_codes = BlankCodes(codes) if declared is None else BlankCodes.declared(declared)
    criterion = read_variable(CRITERION, name, numbers, people, blank_codes)
    strays = stray_codes(criterion, people) if check else ()
    for finding in *ambiguous_blanks(criterion), *strays:
        raise finding
    return criterion.as_series(frame.index)


def as_numbers(
    frame: pd.DataFrame, column: str, positive: float | str | None, blank: Sequence[Label]
) -> pd.Series:
    """A column of outcomes as numbers. `blank` codes are no outcomes, but numeric ones stay."""
    [name] = find_columns(list(frame.columns), [column])
    typed = frame[name]
    if positive is not None or typed.dtype.kind == "O":
        skipped = {*map(fold, blank), *NOT_AVAILABLE}
        values = typed.dropna().unique()
        outcomes = [value for value in values if fold(option(value)) not in skipped]
        if positive is None and {fold(value) for value in outcomes} == {"true", "false"}:
            positive = True
        if positive is not None:
            meanings = frame.attrs.get("labels", {}).get(name, {})
            return _dichotomy(typed, outcomes, option(positive), meanings)
        typed = _numbers(typed, outcomes)
    if not typed.count():
        raise InputError("criterion", f"the criterion {column!r} is blank for everyone")
    return typed


def _numbers(typed: pd.Series, outcomes: list[Label]) -> pd.Series:
    """A percentage is a number, if all the outcomes are in them. Any other word is a blank code."""
    is_percent = all(str(value).endswith("%") for value in outcomes)
    read = {v: option(str(v)[:-1], ",") if is_percent else option(v) for v in outcomes}
    words = [value for value in outcomes if isinstance(read[value], str)]
    if words:
        row = int((typed == words[0]).argmax())
        advice = "; if it has two outcomes, name the higher with ", Argument("positive")
        raise InputError(
            "criterion",
            f"the criterion {typed.name!r} must be a number, "
            f"but {person(typed.index, row)} has {show(words[0])}",
            *(advice if len(outcomes) == 2 else ()),
        )
    return pd.to_numeric(typed.astype(object).map(lambda v: read.get(v, v)), errors="coerce")


def _dichotomy(
    typed: pd.Series, outcomes: list[Label], positive: Label, meanings: dict[Label, str]
) -> pd.Series:
    """`positive` is an outcome, or its value label."""
    ones = {
        value: float(fold(positive) in (fold(option(value)), fold(meanings.get(value, ""))))
        for value in outcomes
    }
    if sorted(ones.values()) != [0, 1]:
        found = f" must be one of two outcomes, but {show(typed.name)} holds {listing(outcomes)}"
        raise InputError("criterion", Argument("positive", positive), found)
    return typed.astype(object).map(ones).astype(float)


def join_criterion(
    responses: pd.DataFrame,
    path: FilePath,
    column: str,
    *,
    id: str | None = None,
    positive: float | str | None = None,
    blank: Codes | None = None,
    check: bool = True,
    **options: Any,
) -> pd.Series:
    """Read a criterion from another file, and match it to the responses by id.

    Everyone in that file must be among the responses. It may lack people, such as applicants who
    were not hired. They have no value, and a warning counts them.

    Parameters
    ----------
    responses : DataFrame of shape (n_people, n_items)
        As from `read_responses` with an `id`.
    path : str or path
        The other file.
    column : str
        Its column that holds the criterion.
    id : str, optional
        Its column of ids. By default it is named as in `responses`.
    positive : number or str, optional
        Of two outcomes, such as Yes and No, the one that becomes 1. The other becomes 0.
    blank : code, list of codes, or mapping of those by column, optional
        What means no value, as in `take_criterion`.
    check : bool
        Whether to refuse what looks like an undeclared blank code.
    **options
        Further arguments of `read_responses`, such as `sheet` or `decimal`.

    Returns
    -------
    Series of shape (n_people,)
        Floats, in the order of `responses`, with NaN for people who have no value.

    Examples
    --------
    >>> from pathlib import Path
    >>> from itemkey import files
    >>> _ = Path("survey.csv").write_text("id,q1,q2\\nann,1,2\\nbob,4,5\\ncy,3,3\\n")
    >>> _ = Path("sales.csv").write_text("id,sales\\ncy,12\\nann,7.5\\nbob,20\\n")
    >>> responses = files.read_responses("survey.csv", id="id")
    >>> files.join_criterion(responses, "sales.csv", "sales").to_dict()
    {'ann': 7.5, 'bob': 20.0, 'cy': 12.0}
    """
    other = joined(responses, path, column, id, **options)
    with reading(path):
        return take_criterion(other, column, positive=positive, blank=blank, check=check)


def joined(
    responses: pd.DataFrame, path: FilePath, column: str, id: str | None, **options: Any
) -> pd.DataFrame:
    """A column of another file, in the order of the responses."""
    if responses.index.name is None:
        raise InputError("argument", "a criterion in another file is joined by ", Argument("id"))
    other = read_responses(
        path, id=id or str(responses.index.name), items=(), keep=column, check=False, **options
    )
    lacking = responses.index.difference(other.index, sort=False)
    strangers = other.index.difference(responses.index, sort=False)
    if len(strangers):
        problem = "the ids do not match; "
        if len(lacking):
            problem += f"only in the responses: {listing(lacking)}; "
        with reading(path):
            raise InputError("ids", f"{problem}only in this file: {listing(strangers)}")
    if len(lacking):
        message = (
            f"{path} has no row for {len(lacking):,} of the {len(responses):,} people, so their "
            f"{show(column)} is blank: {listing(lacking)}"
        )
        warnings.warn(InputWarning("no_criterion", message, item=column), stacklevel=3)
    return other.reindex(responses.index)
