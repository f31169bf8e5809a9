"""Read option weights that someone typed, or that a key exported."""

from collections import Counter, defaultdict
from typing import Unpack

import numpy as np
import pandas as pd
import pyarrow as pa

from .._arguments import listing
from .._key_tables import COLUMNS, LINEAR_COLUMNS, SCALE, SIGNS, signed
from .._output import FilePath
from ..errors import Argument, InputError
from ..inputs.labels import Label
from ..inputs.spelling import spell
from ..inputs.text import option
from .cells import Floats
from .columns import find_columns
from .formats import Format, read_texts, reading
from .values import decimal_mark


def read_weights(
    path: FilePath,
    *,
    decimal: str | None = None,
    letter_sets: bool | None = None,
    **format: Unpack[Format],
) -> pd.DataFrame:
    """Read a table of weights, for `Key.from_frame`.

    Parameters
    ----------
    path : str or path
        A file with the columns `item`, `response` and `weight`.
    decimal : str, optional
        The decimal mark, "." or ",", where the file leaves it in doubt.
    letter_sets : bool, optional
        Whether `DB` is the same answer as `BD`. By default it is, where it looks so.
    **format
        `sheet`, `header`, `separator`, `encoding` and `fixed`, as in `read_responses`.

    Returns
    -------
    DataFrame
        Responses are spelled as by `read_responses`. An empty one, returned as None, is no answer.
        The further columns of a key with continuous predictors are numbers, and any others are
        text.

    Examples
    --------
    >>> from pathlib import Path
    >>> import itemkey as ik
    >>> _ = Path("weights.csv").write_text("item,response,weight\\nq1,A,1\\nq1,B,-0.25\\n")
    >>> ik.Key.from_frame(ik.files.read_weights("weights.csv")).score({"q1": "B"})
    array([-0.25])
    """
    with reading(path) as source:
        table = read_texts(path, source, **format).rename(columns=str.casefold)
        if not set(table) & set(COLUMNS[1:]):
            problem = (
                f"it is not a key: expected the columns {listing(COLUMNS)}, "
                f"but found {listing(table, 5)}"
            )
            if "item" in table:
                advice = "; for a table of signs, give the lowest and highest rating with "
                raise InputError("signs", problem, advice, Argument("scale"))
            raise InputError("weights", problem)
        numeric = [name for name in ("weight", *LINEAR_COLUMNS) if name in table]
        find_columns(list(table.columns), [*COLUMNS, *numeric])
        items = table["item"].tolist()
        if "" in items:
            raise InputError("weights", f"row {items.index('') + 1} names no item")
        figures = pa.array(table[numeric].to_numpy().ravel(), pa.string())
        mark = decimal or decimal_mark("weight", figures, source.separator, is_item=False)
        for name in numeric:
            table[name] = _numbers(items, name, [option(text, mark) for text in table[name]])
        typed = [option(text, decimal or source.decimal) for text in table["response"]]
        if SCALE in table:
            table[SCALE] = _one_spelling(table[SCALE], table["item"])
        # Scales may share an item, each with its own weights.
        rows = (table[SCALE] + " " + table["item"]).tolist() if SCALE in table else items
        table["response"] = pd.Series(_responses(rows, typed, letter_sets), dtype=object)
    return table.assign(item=items)


def read_signs(path: FilePath) -> dict[str, int] | dict[str, dict[str, int]]:
    """Read a table with an `item` and a `scale`, a `sign` or both, for `Key.from_signs`."""
    with reading(path) as source:
        table = read_texts(path, source).rename(columns=str.casefold)
        find_columns(list(table.columns), ["item"])
        # A misspelt heading would otherwise leave every item unreversed.
        if "sign" not in table and all(signed(item)[1] > 0 for item in table["item"]):
            raise InputError(
                "signs", "it needs a column 'sign' of 1 or -1, or a minus before reversed items"
            )
        if "scale" in table:
            table["scale"] = _one_spelling(table["scale"], table["item"])
        scales: dict[str, dict[str, int]] = defaultdict(dict)
        for row in table.to_dict("records"):
            scale = row.get("scale", "")
            if "scale" in row and not scale:
                continue
            item, sign = (
                (row["item"], option(row["sign"])) if "sign" in row else signed(row["item"])
            )
            if sign not in SIGNS or item in scales[scale]:
                problem = f"item {item!r} needs one sign, 1 or -1, not {row.get('sign')!r}"
                raise InputError("signs", problem)
            scales[scale][item] = SIGNS[sign]
    return dict(scales) if "scale" in table else scales[""]


def read_ratings(path: FilePath) -> dict[str, tuple[Label, Label]] | None:
    """Each item's lowest and highest rating, if this is a table of signs that holds them."""
    with reading(path) as source:
        table = read_texts(path, source).rename(columns=str.casefold)
    if not {"item", "sign", "low", "high"} <= set(table):
        return None
    rows = table[["item", "low", "high"]].itertuples(index=False)
    return {item: (option(low), option(high)) for item, low, high in rows if low and high} or None


def _one_spelling(scales: pd.Series, items: pd.Series) -> pd.Series:
    """`warm` is the scale `Warm`. Two scales that share an item were told apart on purpose."""
    folded = scales.str.casefold()
    spellings = scales.groupby([folded, items]).transform("nunique")
    return scales if (spellings > 1).any() else scales.groupby(folded).transform("first")


def _responses(
    items: list[str], typed: list[Label], letter_sets: bool | None
) -> list[Label | None]:
    tallies: dict[str, Counter[Label]] = defaultdict(Counter)
    for item, response in zip(items, typed, strict=True):
        tallies[item].update([response] if response != "" else [])
    spelling = spell(tallies, {}, letter_sets)
    spelled = (spelling[item].get(r, "") for item, r in zip(items, typed, strict=True))
    return [None if response == "" else response for response in spelled]


def _numbers(items: list[str], column: str, values: list[Label]) -> Floats:
    allowed = [] if column == "weight" else [""]
    pairs = zip(items, values, strict=True)
    bad = {item: value for item, value in pairs if isinstance(value, str) and value not in allowed}
    if bad:
        raise InputError(
            "weights",
            f"a {column} must be a number, but items {listing(bad)} have {listing(bad.values())}",
        )
    return np.array([np.nan if value == "" else value for value in values], float)
