"""One item's row in a codebook, and how a table spells it."""

import math
import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass

from .._arguments import checked_scale, choice, show
from .._key_tables import SIGNS
from ..inputs.labels import Label, fold, from_cell, label, to_cell
from ..inputs.spelling import places_among
from ..inputs.text import option

Scale = tuple[float, float]

KINDS = ("rating", "choice", "number")
COLUMNS = (
    "item",
    "kind",
    "options",
    "blank",
    "answers",
    "direction",
    "content",
    "testlet",
    "wording",
    "points",
    "withdrawn",
)
YES = ("yes", "y", "true", "x", 1)
NO = ("no", "n", "false", 0, None)
TOTALS = ("total", "totals", "sum")
"""A row of this name adds up the other rows' points, and is no item that is marked by hand."""

_END = r"([+-]?\d+(?:\.\d+)?)"
_RANGE = re.compile(rf"{_END}\s*(?:to|\.\.|[-:\u2013])\s*{_END}(\s*\+|\s+or more)?")


@dataclass(frozen=True, slots=True)
class Entry:
    """What a `Codebook` knows of one item. Whatever is None or empty is not known.

    Attributes
    ----------
    kind : str or None
        A "rating" has ordered options, a "choice" unordered ones, and a "number" none.
    scale : (float, float) or None
        The lowest and highest valid number.
    options : tuple of numbers or str
        The valid responses, in any order that they have, where `scale` does not give them.
    blank : tuple of numbers or str
        The codes that mean no answer.
    answers : tuple of numbers or str
        The right answers.
    direction : int or None
        -1 for an item that is worded the other way round, and otherwise 1.
    content : str or None
        The item's content area, or topic.
    wording : str or None
        The question, as people read it.
    open_ended : bool
        Whether numbers above the `scale` are valid too, as they are for a count.
    testlet : str or None
        The name of the question that the item is a part of.
    points : float or None
        What an exam's item is worth, if not 1. Without a right answer, it is marked by hand.
    withdrawn : bool
        Whether everyone gets the item's points, whatever they answered.

    Examples
    --------
    >>> import itemkey as ik
    >>> exam = ik.synthetic.exam(n_people=500, n_items=20)
    >>> entry = ik.Codebook.infer(exam.X, answers=exam.answers, blank=0)[0]
    >>> entry.kind, entry.options, entry.answers
    ('choice', (1, 2, 3, 4), (4,))
    """

    kind: str | None = None
    scale: Scale | None = None
    options: tuple[Label, ...] = ()
    blank: tuple[Label, ...] = ()
    answers: tuple[Label, ...] = ()
    direction: int | None = None
    content: str | None = None
    wording: str | None = None
    open_ended: bool = False
    testlet: str | None = None
    points: float | None = None
    withdrawn: bool = False

    def allows(self, response: Label) -> bool:
        if self.options or not self.scale or isinstance(response, str):
            return places_among(self.options, [response]) != [None]
        return self.scale[0] <= response and (self.open_ended or response <= self.scale[1])

    def cells(self) -> list[object]:
        """The row under `COLUMNS`, after the item."""
        options = to_cell(self.options)
        if self.scale and not options:
            options = " to ".join(map(show, self.scale))
            if self.open_ended:
                options += " or more"
        lists = options, to_cell(self.blank), to_cell(self.answers)
        worth = label(self.points), "yes" if self.withdrawn else None
        return [self.kind, *lists, self.direction, self.content, self.testlet, self.wording, *worth]


def read_entry(item: Hashable, row: Mapping[str, object]) -> Entry:
    """From a row that `Entry.cells` wrote, or that someone typed."""
    of = f"of item {show(item)}"
    kind, content, wording = (as_text(row.get(name)) for name in ("kind", "content", "wording"))
    kind = kind and choice(f"the kind {of}", kind.casefold(), KINDS)
    options, scale, is_open = from_cell(row.get("options"), commas=True), None, False
    if len(options) == 1 and (ends := _RANGE.fullmatch(str(options[0]))):
        scale = checked_scale(f"the options {of}", [float(ends[1]), float(ends[2])])
        options, is_open = [], bool(ends[3])
    answers = from_cell(row.get("answers"))
    if answers and kind not in (None, "choice"):
        raise ValueError(f"item {show(item)} has a right answer, so its kind must be 'choice'")
    direction = label(row.get("direction"))
    if direction is not None and direction not in SIGNS:
        raise ValueError(f"the direction {of} must be 1 or -1, not {show(direction)}")
    blank, sign = from_cell(row.get("blank"), commas=True), SIGNS.get(direction)
    if fold(str(item)) in TOTALS and not (kind or answers):
        row = {**row, "points": None}
    lists = tuple(options), tuple(blank), tuple(answers)
    testlet, worth = as_text(row.get("testlet")), _worth(of, row)
    return Entry(kind, scale, *lists, sign, content, wording, is_open, testlet, *worth)


def _worth(of: str, row: Mapping[str, object]) -> tuple[float | None, bool]:
    """The item's points, and whether it is withdrawn."""
    points, withdrawn = label(row.get("points")), fold(label(row.get("withdrawn")))
    if isinstance(points, str):
        points = option(points, ",")
    if isinstance(points, str) or (points is not None and not 0 <= points < math.inf):
        raise ValueError(f"the points {of} must be a number, 0 or more, not {show(points)}")
    if withdrawn not in YES + NO:
        raise ValueError(f"'withdrawn' {of} must be yes or no, not {show(withdrawn)}")
    return None if points is None else float(points), withdrawn in YES


def as_text(cell: object) -> str | None:
    """A name, which may have been read as a number; None for a blank."""
    found = label(cell)
    return None if found is None else str(found)
