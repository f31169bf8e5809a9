"""The reliability of a key with forms: over all of them, and on each."""

import math
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .. import _core
from ..data.division import Division
from ..keys.layout import Located
from ..keys.norms import Scored
from ..keys.scale import Aligned, ScaleKey

LEAST_PEOPLE = 10
"""For a form to have a reliability of its own."""
COLUMNS = ["n_people", "n_items", "mean", "split_half", "alpha", "sem"]


def reliability_by_form(
    scale: ScaleKey, located: Located, scored: Scored, division: Division
) -> tuple[float, float, float, pd.DataFrame]:
    """Split-half, alpha and the standard error over all forms, and a table of each one's."""
    assert scored.shown is not None
    assert scored.sem is not None
    test = scale.align(located)
    used = scored.answered > 0
    forms = _core.Forms(scored.shown)
    halves = np.array(division.halves(len(located.columns)))

    def on_common_scale(is_counted: NDArray[np.bool_]) -> NDArray[np.float64]:
        totals = _part(test, np.flatnonzero(is_counted).tolist()).run(_core.Key.totals)[0]
        return forms.equate(test.key, scale.layout.links, is_counted.tolist(), totals)[0][used]

    r = _core.validity(on_common_scale(halves == 0), on_common_scale(halves == 1))
    error_variance = np.mean(scored.sem[used] ** 2)
    variance = scored.scores[used].var(ddof=1) or math.nan

    rows = {}
    for name, people in _people_by_form(scale, located, forms, used).items():
        places = np.flatnonzero(scored.shown[people].mean(axis=0) > 0.5).tolist()
        labels = [division.labels[place] for place in places] if division.labels else []
        form = _part(test, places, people)
        rows[name] = _of_form(form, scored.scores[people], halves[places].tolist(), labels)
    table = pd.DataFrame(rows.values(), pd.Index(rows, name="form"), COLUMNS)
    stepped_up = 2 * r / (1 + abs(r))
    return stepped_up, float(1 - error_variance / variance), math.sqrt(error_variance), table


def _part(test: Aligned, places: list[int], people: NDArray[np.intp] | None = None) -> Aligned:
    """Some of the items, for everyone or for some `people`."""
    values, blanks, columns = test.sheet
    rules = test.key.rules()
    key = _core.Key([rules[place] for place in places])
    values = values if people is None else values[people]
    return Aligned(key, test.table, (values, blanks, [columns[place] for place in places]))


def _people_by_form(
    scale: ScaleKey, located: Located, forms: _core.Forms, used: NDArray[np.bool_]
) -> dict[Hashable, NDArray[np.intp]]:
    """The rows of each form that enough people took. Forms without names are numbered from 1."""
    design = scale.layout.design
    assert design is not None
    taken = pd.Series(forms.taken + 1)
    if design.column:
        codes, names = design.taken(located.X)
        taken = pd.Series(pd.Categorical(names, list(design.forms))[codes])
    taken = taken.where(used)
    return {
        name if design.column else int(name): np.asarray(people)  # type: ignore[call-overload]
        for name, people in taken.groupby(taken, observed=True).indices.items()
        if len(people) >= LEAST_PEOPLE
    }


def _of_form(
    form: Aligned, scores: NDArray[np.float64], halves: list[int], labels: Sequence[str | None]
) -> tuple[float, ...]:
    """A row under `COLUMNS`. The core's standard error is in the form's own raw points."""
    everyone = np.ones(len(scores), bool)
    raw = form.run(_core.Key.reliability, everyone, Division(halves, (), ()))
    sem = scores.std(ddof=1) * math.sqrt(max(1 - raw.alpha, 0))
    if raw.sem and any(labels):
        sem *= form.run(_core.Key.reliability, everyone, Division((), (), labels)).sem / raw.sem
    return len(scores), len(halves), scores.mean(), raw.split_half, raw.alpha, sem
