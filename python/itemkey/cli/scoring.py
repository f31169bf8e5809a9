"""Keys as the commands open them, and scores as they print them."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from .. import files
from .._arguments import listing, show
from ..data.dataset import Dataset
from ..errors import Argument, InputError, InputWarning
from ..files.columns import comma_list
from ..files.formats import reading as naming
from ..files.weights import read_ratings, read_signs
from ..keys.issuing import column_name
from ..keys.key import Key
from ..keys.layout import KeyLayout
from ..keys.norms import decimals
from ..keys.scale_set import from_parts
from .loading import not_shown_codes
from .options import Reading, usage_error


def load_key(
    path: Path,
    reading: Reading,
    scale: tuple[float, float] | None = None,
    min_answered: float | None = None,
) -> Key:
    """A saved key, a table of weights or, given the `scale` of its ratings, a table of signs."""
    with naming(path), path.open("rb") as file:
        is_saved = path.suffix.lower() == ".json" or file.read(1) == b"{"
    stated = None if is_saved else read_ratings(path)
    if scale and stated and set(stated.values()) != {scale}:
        raise InputError("signs", f"{path} holds other ratings: leave out ", Argument("scale"))
    if (scale or stated) and not is_saved:
        signs = read_signs(path)
        given: dict[str, Any] = {} if min_answered is None else {"min_answered": min_answered}
        with naming(path):
            return Key.from_signs(signs, scale=scale or stated, **given)
    if scale:
        raise usage_error(f"{path} holds its own scale: leave out --scale")
    if min_answered is not None:
        raise usage_error("--min-answered is for a table of signs, with --scale: leave it out")
    if is_saved:
        key = Key.load(path)
        if not key.named:
            raise usage_error(
                f"{path} was built on an array, so its items have no names to look for"
            )
        return key
    weights = files.read_weights(path, decimal=reading.decimal, letter_sets=reading.letter_sets)
    with naming(path):
        return Key.from_frame(weights)


def with_design(key: Key, form: str | None, not_shown: str | None) -> Key:
    """For a file that marks its forms in another way than the one that the key was built on."""
    if form is None and not_shown is None:
        return key
    parts = key.scale_set.parts()
    for name, (rules, layout) in parts.items():
        design = layout.design
        if not design or (form and not design.column):
            flag = "--form" if form else "--not-shown or --form"
            raise usage_error(f"the key knows no such forms: build it with {flag}")
        codes = tuple(dict.fromkeys([*design.not_shown, *not_shown_codes(not_shown)]))
        design = design._replace(not_shown=codes, column=form or design.column)
        parts[name] = rules, replace(layout, design=design)
    return Key(from_parts(parts)).with_blank(not_shown_codes(not_shown))


def with_kept(scores: pd.DataFrame, data: Dataset) -> pd.DataFrame:
    kept = data.kept
    if kept is None:
        return scores
    shared = [name for name in kept if name in scores]
    if shared:
        raise usage_error(f"--keep names {listing(shared)}, but the scores have such a column too")
    return pd.concat([kept, scores], axis=1)


def with_declared_blanks(key: Key, data: Dataset) -> Key:
    """The codes that were declared for this file go into the key that is saved."""
    codebook = data.cells.declared.codebook
    return key.with_blank({item: entry.blank for item, entry in codebook.items()})


def by_scale(flag: str, text: str | None, number: Callable[[str], float]) -> Any:
    """One number for all of a key's scales, or a list of them by name."""
    if text is None:
        return None
    try:
        if "=" not in text:
            return number(text)
        pairs = (part.rsplit("=", 1) for part in comma_list(text))
        return {name.strip(): number(figure) for name, figure in pairs}
    except ValueError:
        raise usage_error(f"{flag} is a number, or a list like calm=20, not {show(text)}") from None


def rounded(scores: pd.DataFrame, key: Key, keep_raw_exact: bool) -> pd.DataFrame:
    """To the digits that can be issued. Raw scores may be left as they are, for programs."""
    scores = scores.copy()
    for name, (_, layout) in key.scale_set.parts().items():
        figures = [] if keep_raw_exact else _sums(layout)
        digits = dict.fromkeys(figures, decimals("score", layout.norms))
        if layout.norms:
            digits |= {figure: decimals(figure, layout.norms) for figure in ("t_score", "sem")}
            percentile = column_name(name, "percentile")
            scores[percentile] = scores[percentile].astype("Int64")
            _warn_of_withheld(scores, name)
        for figure, places in digits.items():
            column = column_name(name, figure)
            scores[column] = scores[column].round(places) + 0.0  # That turns -0.0 into 0.0.
    return scores


def _sums(layout: KeyLayout) -> list[str]:
    """The figures in points to round. A plain score stays exact unless norms give its SD."""
    figures = [f"topic_{topic}" for topic in layout.topic_places()]
    if layout.equating:
        figures.append("raw")
    if layout.equating or layout.norms:
        figures.append("score")
    return figures


def _warn_of_withheld(scores: pd.DataFrame, scale: str) -> None:
    has_score = scores[column_name(scale, "score")].notna()
    n_withheld = (has_score & scores[column_name(scale, "percentile")].isna()).sum()
    if n_withheld:
        items = f"the items of {show(scale)}" if scale else "the items"
        who = f"{n_withheld:,} of the people answered under half of {items}"
        warnings.warn(InputWarning("no_percentile", f"{who}, and got no percentile"), stacklevel=1)
