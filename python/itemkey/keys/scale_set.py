"""A key's scales, as the rest of the package works with them. Users see only `Key`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arguments import listing, show
from ..data.forms import FormDesign
from ..errors import InputError, setting_error
from ..inputs.labels import Label
from ..inputs.table import Table
from .layout import Located, Parts, union
from .norms import Scored
from .rules import Weighted
from .scale import ScaleKey

Totals = tuple[NDArray[np.float64], NDArray[np.uint32], Table]
"""Each person's score and number of answers, by scale if there are scales, and what was scored."""


class ScaleSet:
    """A key without scales has one all the same, whose name is empty."""

    def __init__(self, by_name: dict[str, ScaleKey]) -> None:
        self.by_name = by_name
        if "" in by_name:
            self.layout = by_name[""].layout
        else:
            self.layout = union([scale.layout for scale in by_name.values()])

    @property
    def only(self) -> ScaleKey:
        """The scale of a key without scales."""
        if "" not in self.by_name:
            example = f"key[{show(next(iter(self.by_name)))}]"
            raise InputError("scales", f"this needs a key of one scale, such as {example}")
        return self.by_name[""]

    @property
    def designs(self) -> list[FormDesign | None]:
        return [scale.layout.design for scale in self.by_name.values()]

    @property
    def norm_columns(self) -> list[str]:
        """The columns that any scale's norms are by."""
        by_group = [scale.layout.group_norms for scale in self.by_name.values()]
        return list(dict.fromkeys(norms.column for norms in by_group if norms))

    def parts(self) -> Parts:
        return {name: (scale.rules, scale.layout) for name, scale in self.by_name.items()}

    def options(self) -> dict[str, tuple[Label, ...]]:
        """Each item's options, on any scale that has it. One that is scored by a line has none."""
        options = {}
        for scale in self.by_name.values():
            for item, rule in zip(scale.layout.items, scale.rules, strict=True):
                options[str(item)] = rule.options if isinstance(rule, Weighted) else ()
        return options

    def cuts(self, cut: Any) -> Mapping[str, Any]:
        """By scale, from one cut for all of them or a mapping."""
        if "" in self.by_name or not isinstance(cut, Mapping):
            return dict.fromkeys(self.by_name, cut)
        if unknown := [name for name in cut if name not in self.by_name]:
            problem = f"names {listing(unknown)}; the scales are {listing(self.by_name)}"
            raise setting_error("cut", problem)
        return cut

    def locate(self, X: Any) -> dict[str, Located]:
        """For each scale, where its items are in `X`, which is converted once for all."""
        located = self.layout.locate(X)
        if "" in self.by_name:
            return {"": located}
        columns = dict(zip(self.layout.items, located.columns, strict=True))
        return {
            name: located._replace(columns=[columns[item] for item in scale.layout.items])
            for name, scale in self.by_name.items()
        }

    def filled(self, X: Any, check: bool = True) -> Totals:
        """With a score even for someone who answered nothing: what the blanks are worth."""
        scored = {
            name: self.by_name[name].score(located, True, check)
            for name, located in self.locate(X).items()
        }
        return totals(scored)


def from_parts(parts: Parts) -> dict[str, ScaleKey]:
    """The scales that `ScaleSet.parts` describes, as `Key` takes them."""
    return {name: ScaleKey.from_rules(rules, layout) for name, (rules, layout) in parts.items()}


def totals(scales: Mapping[str, Scored]) -> Totals:
    if "" in scales:
        only = scales[""]
        return only.scores, only.answered, only.table
    every = list(scales.values())
    scores = np.array([scored.scores for scored in every])
    answered = np.array([scored.answered for scored in every])
    return scores.T, answered.T, every[0].table
