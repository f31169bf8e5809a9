"""A version of an exam whose questions are not in the order that the right answers assume."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ... import _core
from ..._arguments import show
from ...errors import Argument, Finding, InputError
from ...inputs.labels import Label
from ...inputs.spelling import places_among
from ..items import Items
from ..options import each_answer

FEWEST = 5
"""People, for a version to be judged."""
LEAST_SHARE = 0.02
"""The share of everyone that they must also be."""
FEWEST_COMMON = 3
"""Items, for those that a version shares with others to clear it."""
N_SAMPLED = 300
"""People of each version. More would not change the verdict."""
CLEAR_LEAD = 0.1
"""The best version must beat chance by this share of its answers, or the answers are in doubt."""
LUCKIEST = 2.5
"""SDs, by which a lucky shuffle can beat chance."""
SHORTEST_SECTION = 5
"""Items, for one section to be at chance."""
FEWEST_FOR_SECTION = 30
"""People on each of two versions, for their sections to be compared."""
LEAST_SECTION_Z = 6
"""Standard errors by which a section must trail. It is high, since many sections are tried."""
LEAST_Z = 3
"""Standard errors by which a version must trail the best."""
LEAST_LOSS = 0.5
"""The share of the best version's lead that it must lack. A weak group keeps more than that."""
LEAST_SECTION_LOSS = 0.75
"""The same, on one section."""
KEEPS_UP = 0.75
"""The share of that lead that it must have outside the section, or its people are just weaker."""
LEAST_LEAD_KEPT = 0.5
"""The share of the usual lead on common items that shows a version to be hard, and in order."""


class Performance(NamedTuple):
    """How a version's people did, as shares of the answers that they gave."""

    right: float
    lead: float
    """Over what those answers would earn with the questions shuffled."""
    standard_error: float
    luck: float
    """The SD of that lead over shuffles. It is large where people agree on their answers."""
    by_item: pd.Series
    """The lead on each item that they answered."""
    n_people: int

    @property
    def is_at_chance(self) -> bool:
        return self.lead <= LUCKIEST * self.luck


def at_chance(items: Items) -> Iterator[Finding]:
    """Equating would take such a version's people for a weak group."""
    results = {name: _result(items, rows) for name, rows in _versions(items).items()}
    if len(results) < 2:
        return
    best_name, best = max(results.items(), key=lambda pair: pair[1].lead)
    for name, result in results.items():
        error = math.hypot(best.standard_error, result.standard_error)
        trails = best.lead - result.lead > max(LEAST_Z * error, LEAST_LOSS * best.lead)
        is_suspect = result.is_at_chance and trails and best.lead > CLEAR_LEAD
        if is_suspect and not _is_only_hard(result, results.values()):
            where = f": {result.right:.0%} of their answers are right, against {best.right:.0%}"
        elif section := _section_at_chance(result, best):
            where = f" on items {items.table.items(section)}, unlike those"
        else:
            continue
        yield InputError(
            "form_at_chance",
            f"people on the form {name} score at chance{where} on the form {best_name}; if its "
            "questions or options are in another order, put them in the order of the right "
            "answers, and if those people did do so badly, say so with ",
            Argument("check", False),
            value=name,
        )


def _section_at_chance(result: Performance, best: Performance) -> list[int]:
    """Common items in a row on which its people have no lead, though they keep up on the rest."""
    common = result.by_item.index.intersection(best.by_item.index)
    if min(result.n_people, best.n_people) < FEWEST_FOR_SECTION or common.empty:
        return []
    leads = result.by_item[common].to_numpy()
    usual = best.by_item[common].to_numpy()
    shortfall = np.cumsum([0, *(usual / 2 - leads)])
    stop = int(np.argmax(shortfall - np.minimum.accumulate(shortfall)))
    inside = np.zeros(len(common), bool)
    inside[shortfall[: stop + 1].argmin() : stop] = True
    if min(inside.sum(), (~inside).sum()) < SHORTEST_SECTION:
        return []
    error = math.sqrt((1 / result.n_people + 1 / best.n_people) / 4 / inside.sum())
    lead = leads[inside].mean()
    usual_lead = usual[inside].mean()
    least_gap = max(LEAST_SECTION_LOSS * usual_lead, LEAST_SECTION_Z * error, CLEAR_LEAD)
    trails = usual_lead - lead > least_gap
    keeps_up = leads[~inside].sum() > KEEPS_UP * usual[~inside].sum()
    return common[inside].tolist() if trails and keeps_up else []


def _is_only_hard(result: Performance, results: Iterable[Performance]) -> bool:
    """Whether its people hold their own on the items that it shares with the sound versions."""
    sound = [other.by_item for other in results if not other.is_at_chance]
    if not sound:
        return False
    usual = pd.concat(sound, axis=1).mean(axis=1)
    common = result.by_item.index.intersection(usual.index)
    keeps_lead = result.by_item[common].sum() > LEAST_LEAD_KEPT * usual[common].sum()
    return len(common) >= FEWEST_COMMON and keeps_lead


def _versions(items: Items) -> dict[str, NDArray[np.intp]]:
    """Some rows of each version, by name. Without a column of forms, each set of items is one."""
    if items.forms is None:
        return {}
    design, shown = items.forms
    answered = items.answering()
    taken, names = design.taken(items.cells.X) if design.column else (_core.Forms(shown).taken, [])
    tried = np.arange(len(taken)) if answered is None else np.flatnonzero(answered)
    sizes = np.bincount(taken[tried])
    versions = {}
    for form in np.flatnonzero(sizes >= max(FEWEST, LEAST_SHARE * len(tried))).tolist():
        rows = tried[taken[tried] == form]
        name = show(names[form]) if names else f"of {items.table.person(rows[0])}"
        versions[name] = rows[:: math.ceil(len(rows) / N_SAMPLED)]
    return versions


def _result(items: Items, rows: NDArray[np.intp]) -> Performance:
    values = items.table.floats(rows)
    tried = np.flatnonzero(~np.isnan(values).all(axis=0)).tolist()
    given, is_right = _numbered(items, values, tried)
    answered = given >= 0
    n_items, n_responses = is_right.shape
    counts = np.array([np.bincount(item[item >= 0], minlength=n_responses) for item in given.T])
    # The share of item j's responses that would be right on item k is `shares[j] @ is_right[k]`.
    shares = counts / counts.sum(axis=1, keepdims=True)
    chances = is_right @ shares.mean(axis=0)
    right = is_right[np.arange(n_items), given]
    leads = np.mean(right - chances, axis=1, where=answered)
    standard_error = leads.std(ddof=1) / math.sqrt(len(rows))
    # The variance of a sum over a random permutation comes from the doubly centred table of those.
    by_share = shares - shares.mean(axis=0)
    by_answer = is_right - is_right.mean(axis=0)
    squares = np.sum((by_share.T @ by_share) * (by_answer.T @ by_answer))
    luck = math.sqrt(max(squares, 0) / max(n_items - 1, 1)) / n_items
    by_item = pd.Series((shares * is_right).sum(axis=1) - chances, tried)
    return Performance(
        right[answered].mean(), leads.mean(), standard_error, luck, by_item, len(rows)
    )


def _numbered(
    items: Items, values: NDArray[np.float64], tried: list[int]
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """People's responses to the `tried` items, and which responses are right on each.

    A response has one number on every item, since a shuffle moves it between them. A blank is -1.
    """
    assert items.answers is not None
    numbers: dict[Label, int] = {}
    given = []
    for item in tried:
        places, distinct = pd.factorize(values[:, item])
        responses = [items.table.response(item, value) for value in distinct]
        found = [numbers.setdefault(response, len(numbers)) for response in responses]
        given.append(np.take([*found, -1], places))
    matches = [places_among(each_answer(items.answers[item]), numbers) for item in tried]
    return np.transpose(given), np.array([[at is not None for at in found] for found in matches])
