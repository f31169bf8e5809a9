"""What a codebook says an exam's items are worth: their points, and which are withdrawn."""

import math
from collections.abc import Hashable, Mapping, Sequence

from .._arguments import listing, show
from ..errors import Argument, InputError
from ..inputs.labels import Label
from .codebook import Codebook


def has_points(codebook: Codebook) -> bool:
    return "points" in codebook.columns or "withdrawn" in codebook.columns


def need_no_answer(codebook: Codebook) -> set[int]:
    """The places of the items that are withdrawn, or that may be marked by hand."""
    kinds = codebook.each("kind")
    marked = {item for item in codebook.known("points") if kinds[item] != "choice"}
    return marked | codebook.known("withdrawn").keys()


def hand_marked(codebook: Codebook) -> list[int]:
    """Of a codebook that `with_marks` has been through."""
    if "points" not in codebook.columns:
        return []
    kinds = codebook.each("kind")
    return [item for item in codebook.known("points") if kinds[item] == "number"]


def with_marks(codebook: Codebook, optional: set[int]) -> Codebook:
    """An item with points and no right answer holds marks, from 0 to its points."""
    kinds, scales, options = map(codebook.each, ("kind", "scale", "options"))
    answers: list[object] = codebook.columns.get("answers") or [[] for _ in kinds]  # type: ignore[assignment]
    is_open = codebook.each("open_ended")
    withdrawn = codebook.known("withdrawn")
    blanks = codebook.each("blank", ())
    if "answers" not in codebook.columns and ("number" not in kinds or len(optional) < len(kinds)):
        raise InputError(
            "no_answers",
            "the codebook has points or withdrawn items, which are for an exam: give its right ",
            Argument("answers"),
            ", or the kind 'number' to items that are marked by hand, or rename the column",
        )
    for item, points in codebook.known("points").items():
        is_marked = kinds[item] == "number" or (answers[item] == [] and item not in withdrawn)
        if is_marked and points:
            check_no_blank_is_a_mark(codebook.names[item], points, blanks[item])
            kinds[item] = "number"
            scales[item] = (0.0, points)
            answers[item] = []
            options[item] = is_open[item] = None
        elif is_marked:
            kinds[item] = "choice"
    changed = {"kind": kinds, "scale": scales, "options": options, "open_ended": is_open}
    return codebook.amended(answers=answers, **changed)


def check_same_points(codebook: Codebook, limits: Mapping[str, tuple[float, float]]) -> None:
    """A key scores by its own points: `limits` has the least and the most for each of its items."""
    for item, entry in codebook.items():
        if str(item) in limits and (entry.points is not None or entry.withdrawn):
            low, high = limits[str(item)]
            worth = 1.0 if entry.points is None else entry.points
            if not math.isclose(high, worth) or (high and entry.withdrawn != (low == high)):
                problem = f"the key does not score {show(item)} as the codebook says"
                raise InputError("points", f"{problem}: build the key again", item=item)


def check_no_blank_is_a_mark(item: Hashable, points: float, codes: Sequence[Label]) -> None:
    """A blank earns no points, so a code of 0 does no harm."""
    if clashing := [code for code in codes if not isinstance(code, str) and 0 < code <= points]:
        raise InputError(
            "ambiguous_blank",
            f"{listing(clashing)} would mean no answer on {show(item)}, which is marked out of "
            f"{show(points)}: give that code only to the other items, in the ",
            Argument("codebook"),
            item=item,
            value=clashing[0],
        )
