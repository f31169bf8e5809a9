"""Each item's mean points in a norm group, against which a later validation shows drift."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from .layout import Located
from .norms import LEAST_PEOPLE, ItemMean
from .scale import ScaleKey

CELLS_AT_ONCE = 2**23
"""Items are scored a few at a time, so that a large group needs no array of all their points."""


def with_item_means(scale: ScaleKey, located: Located) -> ScaleKey:
    """Among those who count in its norms. A mean of very few could show what they answered."""
    scored = scale.score(located, True, False)
    is_counted = scored.counted[:, None]
    every = range(scored.n_items)
    step = max(CELLS_AT_ONCE // scored.table.n_people, 1)
    means: list[ItemMean | None] = []
    for start in every[::step]:
        places = every[start : start + step]
        some = located.take(places)
        points = scale.take(places).item_scores(some, False).to_numpy()
        counts: NDArray[np.bool_] = np.broadcast_to(is_counted, points.shape)
        if scored.shown is not None:
            counts = counts & scored.shown[:, places]
        if not scored.keyed:  # With right answers, a blank is a wrong one.
            counts = counts & ~scored.table.blank(np.s_[:, some.columns])
        sums = points.sum(axis=0, where=counts).tolist()
        for total, n_people in zip(sums, counts.sum(axis=0).tolist(), strict=True):
            means.append(ItemMean(total / n_people, n_people) if n_people >= LEAST_PEOPLE else None)
    return replace(scale, layout=replace(scale.layout, item_means=means))
