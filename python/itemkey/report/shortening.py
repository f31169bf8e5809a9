"""What `itemkey shorten` found."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.sparse.linalg import svds

from .._arguments import listing, show
from ..data.dataset import Dataset
from ..estimates.shortening import N_FOLDS, Shortening, sign_alerts, title_of
from ..keys.description import describe
from ..keys.key import Key
from ..keys.prorating import Floats
from .findings import Findings, Section, with_wording, wording_of
from .references import methods
from .scales import blank_rules, norms_sections, scales_key

GOALS = {
    "balanced": "its correlation with the long scale, times the root of its alpha",
    "alpha": "its alpha",
    "correlation": "its correlation with the long scale",
}
SECOND_TRAIT = 0.5
"""The items' second eigenvalue over their first. One broad scale's facets stay under it."""
ABOVE_CHANCE = 1.5
"""That eigenvalue over the largest that unrelated items would give."""


def shortening_findings(short: Shortening, key: Key, data: Dataset) -> Findings:
    """`key` is the short one, with any norms that it has been given."""
    table = short.table
    notes = [
        f"Among held-out people, alpha is {_span(table['alpha'])}, where the long form's is "
        f"{_span(table['long_alpha'])}.",
        f"The correlation with the long scale is {_span(table['r_with_long'])}.",
    ]
    if "validity" in table and short.validities is not None:
        notes.append(f"Validity is against {show(short.validities.index[0][0])}.")
    notes += _constraint_notes(short)
    summary = list(_summary(short))
    kept = short.items[short.items["kept"]].drop(columns="kept")
    listed = with_wording(kept.reset_index("scale"), wording_of(data))
    facts = {
        "goal": short.goal,
        "n_items": len(key.items),
        "seed": short.seed,
        "scales": table,
        "correlations": short.correlations,
        "long_correlations": short.long_correlations,
        "validities": short.validities,
        "items": listed,
    }

    def sections() -> Iterator[Section]:
        yield from summary
        text = (
            "Item-rest r is with the rest of the long scale. Chosen is the share of the folds that "
            "kept the item: one that is seldom chosen has close substitutes."
        )
        yield scales_key(key, data, text, kept)
        yield from norms_sections(key)
        yield methods(*_methods(short, data), *blank_rules(key))

    tables = [Section(part.title, table=part.table) for part in summary]
    tables.append(Section("Items", table=listed if key.scales else listed.drop(columns="scale")))
    alerts = sign_alerts(short.items["item_rest_r"]) if describe(key).is_prorated else []
    return Findings(title_of(short), {}, notes, facts, tables, alerts, sections)


def trait_alerts(ratings: Floats) -> list[str]:
    """For a pool that was taken as one scale. `ratings` is people by items, with NaN for blanks."""
    frame = pd.DataFrame(ratings)
    frame = frame.loc[:, frame.std() > 0]
    n_people, n_items = frame.shape
    if min(n_people, n_items) < 3:
        return []
    z = ((frame - frame.mean()) / frame.std()).fillna(0).to_numpy()
    singular = svds(z, 2, v0=np.linspace(1, 2, min(z.shape)), return_singular_vectors=False)
    second, first = np.sort(singular) ** 2 / (n_people - 1)
    by_chance = (1 + np.sqrt(n_items / n_people)) ** 2
    if second <= max(SECOND_TRAIT * first, ABOVE_CHANCE * by_chance):
        return []
    return [
        f"These items measure several traits, which one score may mix: their second principal "
        f"component has {second / first:.0%} of the first's variance. To cut each scale from its "
        "own items, use shorten with a table of signs."
    ]


def _constraint_notes(short: Shortening) -> Iterator[str]:
    table = short.table
    whole = table.index[table["n_items"] == table["long_items"]]
    if len(whole):
        yield f"Kept whole, having no items to spare: {listing(whole, len(whole))}."
    if short.included:
        yield f"Required to stay: {listing(short.included, len(short.included))}."
    if short.excluded:
        yield f"Required to go: {listing(short.excluded, len(short.excluded))}."


def _methods(short: Shortening, data: Dataset) -> Iterator[str]:
    yield (
        f"Each scale was cut from its own items, to maximise {GOALS[short.goal]}. Items were "
        "added one at a time and then exchanged, from several starts."
    )
    yield (
        f"The short scales' figures come from {N_FOLDS}-fold cross-validation, with the items "
        "chosen again for each fold (Stone, 1974)."
    )
    for groups in data.variables["groups"]:
        yield f"People with the same {show(groups.name or 'group')} were held out together."


def _span(figures: pd.Series) -> str:
    ends = dict.fromkeys(f"{end:.2f}" for end in (figures.min(), figures.max()))
    return " to ".join(ends) if figures.notna().any() else "undefined"


def _summary(short: Shortening) -> Iterator[Section]:
    yield Section(
        "What was lost",
        "Each short scale beside its long one. The two share items and a sitting, so they would "
        "correlate less if they were given apart.",
        short.table,
    )
    if len(short.table) > 1:
        is_below = np.tri(len(short.table), dtype=bool)
        both = short.correlations.where(is_below, short.long_correlations)
        text = "Shortening should leave the pattern as it was, only weaker."
        yield Section("Correlations: short below the diagonal, and long above", text, both)
    if short.validities is not None and "validity" not in short.table:
        text = "Each scale's correlation with each criterion, which had no say in the choice."
        yield Section("Validity", text, short.validities)
