"""An exam's testlets, where the search in each fold cannot do: across forms, or beside topics."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .division import Division, Labels, members
from .items import Items
from .options import each_answer

FEWEST, MOST_PEOPLE = 30, 5000
"""On a form, for it to be searched, and in the sample that is."""

Marks = tuple[NDArray[np.intp], NDArray[np.float64]]
"""A form's items, and which of its people were right on each."""


def searched_once(items: Items, areas: Sequence[int]) -> Labels | None:
    """None if each fold can search for itself. A cluster that holds a whole topic is that topic."""
    has_forms = items.forms is not None and not items.forms[1].all()
    if not (items.answers and (has_forms or areas)):
        return None
    topics = [set(topic) for topic in members([*map(str, areas)])]
    forms = [
        ({*places.tolist()}, [{*places[found].tolist()} for found in _reliability(marks, None)[4]])
        for places, marks in _by_form(items)
        if len(places) <= _core.LONGEST_SEARCHED
    ]
    clusters = [cluster for _, found in forms for cluster in found]
    testlets = [each for each in clusters if not any(topic <= each for topic in topics)]
    if not has_forms and testlets == clusters:
        return None
    labels: list[str | None] = [None] * items.table.n_items
    for testlet in testlets:
        # The few items that one form has on some topic can pass for a testlet there.
        parts = [(testlet & shown, found) for shown, found in forms]
        if all(len(part) < 2 or any(part <= each for each in found) for part, found in parts):
            known = (labels[item] for item in testlet if labels[item])
            name = next(known, str(items.table.name(min(testlet))))
            for item in testlet:
                labels[item] = labels[item] or name
    return labels


def error_ratio(items: Items, labels: Labels) -> float:
    """How many times the testlets raise the error variance of an exam's forms."""
    whole = apart = 0.0
    for places, marks in _by_form(items) if items.answers and members(labels) else ():
        kept = _reliability(marks, [labels[item] for item in places])[2]
        if not math.isnan(kept):
            whole += len(marks) * kept**2
            apart += len(marks) * _reliability(marks, [])[2] ** 2
    return max(whole / apart, 1) if apart else 1


def _by_form(items: Items) -> Iterator[Marks]:
    table, answered = items.table, items.answering()
    shown = items.forms[1] if items.forms else None
    forms = np.zeros(table.n_people, int) if shown is None else _core.Forms(shown).taken
    people = np.arange(table.n_people) if answered is None else np.flatnonzero(answered)
    large = np.flatnonzero(np.bincount(forms[people]) >= FEWEST)
    answers = enumerate(items.answers or ()) if len(large) else ()
    is_right = np.array([table.holds(item, each_answer(right)) for item, right in answers])
    for form in large:
        rows = people[forms[people] == form]
        rows = rows[:: math.ceil(len(rows) / MOST_PEOPLE)]
        places = np.arange(table.n_items) if shown is None else np.flatnonzero(shown[rows[0]])
        yield places, is_right[np.ix_(places, rows)].T.astype(float, order="C")


def _reliability(
    marks: NDArray[np.float64], labels: Labels | None
) -> tuple[float, float, float, float, list[list[int]]]:
    n_people, n_items = marks.shape
    key, everyone = _core.Key([(1, 0, 0, None)] * n_items), np.ones(n_people, bool)
    return key.reliability(marks, [], range(n_items), everyone, Division((), (), labels))
