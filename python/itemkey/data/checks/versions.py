"""A version of an exam whose questions are not in the order that the right answers assume."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..._arguments import show
from ...errors import Argument, Finding, InputError
from ...inputs.labels import Label
from ...inputs.spelling import places_among
from ..items import Items
from ..options import each_answer

FEWEST, LEAST_SHARE = 5, 0.02
"""People, and the share of everyone, for a version to be judged."""
N_SAMPLED = 300
"""People of each version. More would not change the verdict."""
CLEAR_LEAD = 0.1
"""The best version must beat chance by this share of its answers, or the answers are in doubt."""
AT_CHANCE = 0.25
"""The share of that lead which luck can give a shuffled version. Weak groups seldom have less."""
LEAST_Z = 3
"""Standard errors, by which the version must also trail the best."""


class Result(NamedTuple):
    """How a version's people did, as shares of the answers that they gave."""

    right: float
    lead: float
    """Over what those answers would earn with the questions shuffled."""
    standard_error: float


def at_chance(items: Items) -> Iterator[Finding]:
    """Equating would take such a version's people for a weak group."""
    results = {name: _result(items, rows) for name, rows in _versions(items).items()}
    if len(results) < 2:
        return
    best_name, best = max(results.items(), key=lambda pair: pair[1].lead)
    for name, result in results.items():
        error = math.hypot(best.standard_error, result.standard_error)
        trails = result.lead < AT_CHANCE * best.lead and best.lead - result.lead > LEAST_Z * error
        if trails and best.lead > CLEAR_LEAD:
            yield InputError(
                "form_at_chance",
                f"people on the form {name} score at chance: {result.right:.0%} of their answers "
                f"are right, against {best.right:.0%} on the form {best_name}; if its questions or "
                "options are in another order, put them in the order of the right answers, and if "
                "those people did do so badly, say so with ",
                Argument("check", False),
                value=name,
            )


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


def _result(items: Items, rows: NDArray[np.intp]) -> Result:
    table = items.table
    values = table.floats(rows)
    answered = ~np.isnan(values)
    # A response has the same number on every item, since a shuffle moves it between them.
    numbers: dict[Label, int] = {}
    given = np.zeros(values.shape, int)
    for item in np.flatnonzero(answered.any(axis=0)).tolist():
        distinct, places = np.unique(values[answered[:, item], item], return_inverse=True)
        found = [numbers.setdefault(table.response(item, v), len(numbers)) for v in distinct]
        given[answered[:, item], item] = np.take(found, places)
    by_item = [places_among(each_answer(answers), list(numbers)) for answers in items.answers or ()]
    is_right = np.array([[place is not None for place in places] for places in by_item])
    chances = is_right @ np.bincount(given[answered]) / answered.sum()
    right = is_right[np.arange(table.n_items), given]
    leads = np.mean(right - chances, axis=1, where=answered)
    return Result(right[answered].mean(), leads.mean(), leads.std(ddof=1) / math.sqrt(len(rows)))
