"""An exam's testlets, where the search in each fold cannot do: across forms, or beside topics."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..errors import InputError
from .division import BY_ITEMS, Division, Labels, declared_testlets, divide, members
from .entry import as_text
from .items import Items
from .observations import Observations
from .options import each_answer

FEWEST = 30
"""People on a form, for it to be searched."""
MOST_PEOPLE = 5000
"""In the sample of a form that is searched. This bounds the time."""

Marks = tuple[NDArray[np.intp], NDArray[np.float64]]
"""A form's items, and which of its people were right on each."""


def given_testlets(data: Observations, argument: Any) -> Labels | None:
    """Those of a builder's `argument`, which overrules the codebook's."""
    labels = declared_testlets(data)
    if argument is not None:
        given = data.columns.by_item("testlets", argument)
        labels = [as_text(given.get(item)) for item in range(len(data.columns.positions))]
    if labels and [*map(len, members(labels))] == [len(labels)]:
        problem = "the items are all in one testlet, which leaves none to judge them by"
        raise InputError("testlets", problem)
    return labels


def known_testlets(data: Observations, argument: Any, content: Any) -> Labels | None:
    """As given, or else as found in the whole sample. None leaves them to each fold's search."""
    labels = given_testlets(data, argument)
    items = data.items
    if labels is not None or (content is None and not items.declared.design):
        return labels
    areas = tuple(divide(items.codebook.names, BY_ITEMS, content, None).areas)
    if areas not in items.testlets:
        items.testlets[areas] = _search(items, areas)
    return items.testlets[areas]


def _search(items: Items, areas: Sequence[int]) -> Labels | None:
    """A cluster that holds a whole topic is that topic, and no testlet."""
    has_forms = items.forms is not None and not items.forms[1].all()
    if not (items.answers and (has_forms or areas)):
        return None
    forms = []
    for places, marks in _by_form(items):
        if len(places) <= _core.LONGEST_SEARCHED:
            found = [{*places[each].tolist()} for each in _reliability(marks, None).testlets]
            forms.append(({*places.tolist()}, found))
    topics = [set(topic) for topic in members([*map(str, areas)])]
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
    if not (items.answers and members(labels)):
        return 1
    whole = apart = 0.0
    for places, marks in _by_form(items):
        kept = _reliability(marks, [labels[item] for item in places]).sem
        if not math.isnan(kept):
            whole += len(marks) * kept**2
            apart += len(marks) * _reliability(marks, []).sem ** 2
    return max(whole / apart, 1) if apart else 1


def _by_form(items: Items) -> Iterator[Marks]:
    table = items.table
    answered = items.answering()
    shown = items.forms[1] if items.forms else None
    forms = np.zeros(table.n_people, int) if shown is None else _core.Forms(shown).taken
    people = np.arange(table.n_people) if answered is None else np.flatnonzero(answered)
    large = np.flatnonzero(np.bincount(forms[people]) >= FEWEST)
    if not len(large):
        return
    answers = enumerate(items.answers or ())
    is_right = np.array([table.holds(item, each_answer(right)) for item, right in answers])
    for form in large:
        rows = people[forms[people] == form]
        rows = rows[:: math.ceil(len(rows) / MOST_PEOPLE)]
        places = np.arange(table.n_items) if shown is None else np.flatnonzero(shown[rows[0]])
        yield places, is_right[np.ix_(places, rows)].T.astype(float, order="C")


def _reliability(marks: NDArray[np.float64], labels: Labels | None) -> _core.Consistency:
    n_people, n_items = marks.shape
    key = _core.Key([(1, 0, 0, None)] * n_items)
    everyone = np.ones(n_people, bool)
    return key.reliability(marks, [], range(n_items), everyone, Division((), (), labels))
