"""A codebook to be checked: where inference would stop and ask, it takes the likelier reading."""

from dataclasses import replace
from typing import Any

import pandas as pd

from .._arguments import show
from ..errors import Argument, InputError, InputWarning
from ..inputs.labels import label
from .book import Codebook

MOST_ASSUMPTIONS = 50


def draft(
    X: pd.DataFrame, codebook: Codebook, answers: Any, check: bool, blanks_are_omits: bool
) -> tuple[Codebook, list[InputWarning]]:
    """The codebook, and what was assumed in place of each refusal."""
    entries = {item: codebook[item] for item in X}
    assumed: list[InputWarning] = []
    while True:
        try:
            book = Codebook.infer(
                X[list(entries)],
                answers=answers and {item: answers[item] for item in entries},
                codebook=Codebook(entries),
                check=check,
                blanks_are_omits=blanks_are_omits,
            )
        except InputError as error:
            parts: list[str | Argument]
            if len(assumed) >= MOST_ASSUMPTIONS:
                raise
            if error.kind == "booklets":
                blanks_are_omits, parts = True, ["Check: ", *error.args[1:]]
            elif error.kind == "not_an_item" and len(entries) > 1:
                del entries[error.item]
                parts = ["Left out: ", *error.args[1:]]
            elif error.kind == "stray_code" and (code := label(error.value)) is not None:
                items = _sharing(X[list(entries)], error.item)
                entries |= {i: replace(entries[i], blank=(*entries[i].blank, code)) for i in items}
                parts = [
                    f"Taken for a blank code, on {len(items)} of the items: {show(code)}. Check it."
                ]
            else:
                raise
            assumed.append(InputWarning(error.kind, *parts, item=error.item, value=error.value))
        else:
            return book, assumed


def _sharing(X: pd.DataFrame, item: Any) -> list[Any]:
    """The items that have hardly any response that `item` lacks, and so share its codes."""
    if item is None:
        return list(X)
    own = set(X[item].dropna().unique())
    return [name for name, column in X.items() if len(set(column.dropna().unique()) - own) <= 1]
