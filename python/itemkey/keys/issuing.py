"""What is issued beside a score: its standing, the decision, and the scores on topics."""

import math
from typing import Any

import numpy as np
import pandas as pd

from .._arguments import choice, finite, listing, show
from ..errors import InputError
from ..inputs.labels import fold
from .layout import Located
from .norms import ROUNDING, GroupNorms, Norms, Scored, decimals, standard_errors
from .prorating import Floats
from .rules import Linear, Rule
from .scale import ScaleKey

EVERYONE = "(all)"
"""The norm group of someone whose own has no norms."""
MOST_ROWS = 1000
"""In a conversion table that lists every possible score."""
REACH = 3.5
"""SDs either side of the mean, in one that cannot."""
ROUND_ROWS = 100
"""The most steps between those ends, which gives about one for each point of a T score."""
EXACT_STEPS = (1, 0.5, 0.25)
"""The units in which points are given."""


def issue(
    scale: ScaleKey, located: Located, scored: Scored, cut: object, cut_on: str
) -> dict[str, Any]:
    """The columns that `Key.score_frame` gives for one scale."""
    norms = scale.layout.norms
    columns: dict[str, Any] = {"score": scored.scores, "answered": scored.answered.astype(int)}
    if scored.shown is not None:
        columns["shown"] = scored.shown.sum(axis=1)
    if scored.raw is not None:
        columns["raw"] = scored.raw
    if norms is not None:
        columns |= _standing(located, scored, norms, scale.layout.group_norms)
    if cut is not None:
        if choice("cut_on", cut_on, ("score", "percentile", "t_score")) not in columns:
            raise InputError("no_norms", f"the key has no norms, so it has no {cut_on} to cut")
        codes = np.where(scored.issued, reaches(columns[cut_on], cut, cut_on, norms), -1)
        columns["decision"] = pd.Categorical.from_codes(codes, pd.Index(["fail", "pass"]))
    if topics := scale.layout.topic_places():
        subscores = scale.subscorer(located)
        for topic, places in topics.items():
            columns[f"topic_{topic}"] = np.where(scored.has_score, subscores(places), np.nan)
    return columns


def _standing(
    located: Located, scored: Scored, norms: Norms, by_group: GroupNorms | None
) -> dict[str, Any]:
    """Against everyone's norms, or else those of the person's group."""
    issued = scored.issued
    figures = norms.standing(scored.scores) | {"sem": standard_errors(scored, norms)}
    columns: dict[str, Any] = {
        name: np.where(issued, values, np.nan) for name, values in figures.items()
    }
    if by_group is None:
        return columns
    groups = norm_groups(located, by_group)
    for group, of_group in by_group.normed.items():
        members = issued & (groups == group)
        for name, values in of_group.standing(scored.scores[members]).items():
            columns[name][members] = values
    return columns | {"norm_group": groups}


def reaches(figures: Floats, cut: object, cut_on: str, norms: Norms | None) -> Any:
    """Who passes. A figure that is printed as the cut does."""
    printed = figures.round(decimals(cut_on, norms))
    # A score may also be printed in full, as in JSON.
    best = np.maximum(printed, figures) if cut_on == "score" else printed
    return best >= finite("cut", cut) - ROUNDING


def column_name(scale: str, figure: str) -> str:
    if not scale:
        return figure
    return scale if figure == "score" else f"{scale}_{figure}"


def norm_groups(located: Located, by_group: GroupNorms) -> pd.Categorical:
    """The group that each person is set against."""
    places, names = located.groups(by_group.column)
    known = {fold(group): group for group in by_group.groups}
    for place, name in enumerate(names):
        if fold(name) not in known:
            person = located.table.person(int(np.argmax(places == place)))
            raise InputError(
                "unknown_group",
                f"{person} has {show(name)} for {show(by_group.column)}, but the norms are for "
                f"{listing(by_group.groups)}: recode it, or leave it blank for everyone's norms",
                item=by_group.column,
                value=name,
            )
    groups = [known[fold(name)] for name in names]
    used = [group if by_group.groups[group] else EVERYONE for group in groups]
    # A blank's place is -1, which takes the last.
    return pd.Categorical(np.take([*used, EVERYONE], places))


def conversion(scale: ScaleKey) -> pd.DataFrame:
    """One scale's conversion table, to the digits that are issued."""
    layout = scale.layout
    if not (layout.norms or layout.equating):
        raise InputError(
            "no_norms", "the key has no norms, so there is nothing to convert a score to"
        )
    scores = _listed_scores(scale)
    table = pd.DataFrame({"score": scores if (scores % 1).any() else scores.astype(int)})
    if layout.equating:
        scores = layout.equating.convert(scores)
        table = table.rename(columns={"score": "raw"})
        table["score"] = scores.round(decimals("score", layout.norms))
        table["equating_error"] = layout.equating.error_at(scores).round(3)
    if not layout.norms:
        return table

    def against(norms: Norms) -> pd.DataFrame:
        figures = norms.standing(scores).items()
        return table.assign(**{name: each.round(decimals(name, norms)) for name, each in figures})

    if not layout.group_norms:
        return against(layout.norms)
    groups = {EVERYONE: layout.norms} | layout.group_norms.normed
    tables = pd.concat({name: against(n) for name, n in groups.items()}, names=["norm_group"])
    return tables.reset_index("norm_group").reset_index(drop=True)


def _listed_scores(scale: ScaleKey) -> Floats:
    """Every raw score that is possible in whole, half or quarter points; or else round ones."""
    layout = scale.layout
    worths = [_worths(rule, layout.keyed) for rule in scale.rules]
    low = sum(map(min, worths))
    high = sum(map(max, worths))
    if math.isfinite(high - low) and not layout.design:
        for step in EXACT_STEPS:
            if not (np.concatenate(worths) % step).any() and high - low <= MOST_ROWS * step:
                return np.arange(low, high + step / 2, step, dtype=float)
    if layout.norms:
        ends = layout.norms.mean + np.array([-REACH, REACH]) * layout.norms.sd
        if layout.equating:
            ends = (ends - layout.equating.intercept) / layout.equating.slope
        low, high = ends if layout.design else ends.clip(low, high)
    if not math.isfinite(high - low):
        raise InputError(
            "no_norms", "the key's scores have no limits, so a table of them needs norms"
        )
    return _round_numbers(low, high)


def _round_numbers(low: float, high: float) -> Floats:
    """Evenly spaced, in steps of 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10((high - low) / ROUND_ROWS))
    digit = next(digit for digit in (1, 2, 5, 10) if ROUND_ROWS * power * digit >= high - low)
    step = power * digit
    multiples = np.arange(math.floor(low / step), math.ceil(high / step) + 1)
    return np.asarray(multiples * step, float).round(12)


def _worths(rule: Rule, keyed: bool) -> list[float]:
    """What an item can add to a score. A blank among ratings is left aside."""
    listed = rule.spelled_out() if isinstance(rule, Linear) else rule
    if listed is None:
        return [*rule.limits]
    return [*listed.weights, listed.blank] if keyed else [*listed.weights]
