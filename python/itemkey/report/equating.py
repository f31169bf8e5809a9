"""How a page tells of a key's equating."""

from collections.abc import Iterator, Mapping

import numpy as np

from .._arguments import listing
from ..keys.equating import Equating
from .findings import Section

EQUATING = (
    "Scores were put on the base test's scale by Levine's linear true-score equating, with the "
    "common items as an internal anchor (Kolen & Brennan, 2014). Any common item whose mean had "
    "moved further than the others implied was first set aside. The equating error is a "
    "jackknife over the people of both groups."
)


def equating_facts(equating: Equating) -> dict[str, object]:
    names = "slope", "intercept", "error", "drifted", "items"
    return {name: getattr(equating, name) for name in names}


def equating_notes(equating: Equating, cut: float | None) -> list[str]:
    n_kept = len(equating.common) - len(equating.drifted)
    notes = [
        f"On the base scale, {equating.line}, with an equating error of {equating.error:.3f}.",
        f"The link rests on {n_kept} common items, {equating.n_people:,} people who took this "
        f"test, and {equating.n_base_people:,} who took the base.",
    ]
    if cut is not None:
        raw = (cut - equating.intercept) / equating.slope
        error = equating.error_at(cut) / equating.slope
        notes.append(f"The cut of {cut:g} is a raw {raw:.2f} on this test (error {error:.2f}).")
    return notes


def equating_alerts(equating: Equating) -> list[str]:
    drift = equating.items.query("drifted")["drift"]
    ways = {"easier": drift.index[drift > 0], "harder": drift.index[drift < 0]}
    return [
        f"Left out of the link for having become {way}: {listing(items)}."
        for way, items in ways.items()
        if len(items)
    ]


def equating_sections(equatings: Mapping[str, Equating]) -> Iterator[Section]:
    for name, equating in equatings.items():
        table = equating.items
        table["note"] = np.where(table.pop("drifted"), "drifted", "")
        yield Section(
            f"Common items of {name}" if len(equatings) > 1 else "Common items",
            "Drift is how much easier an item has become than the other common items imply, in "
            "its own standard deviations, and z is that over its standard error.",
            table,
        )
