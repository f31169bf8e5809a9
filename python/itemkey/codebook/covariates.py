"""What a covariate's values mean: numbers, categories, and codes for having none."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._arguments import listing, show
from ..errors import InputError
from ..inputs.labels import Label
from ..inputs.subgroups import MOST_SUBGROUPS, categories, variables
from ..inputs.table import Table
from .census import Floats, tally_of
from .criterion import Criterion, varies
from .declared import Declared
from .strays import CODES, find_codes, remedies


def read_covariates(
    given: Any, table: Table, used: NDArray[np.bool_], blank: list[Label], check: bool
) -> dict[str, Floats]:
    """Each one's numbers, or a column for each of its categories, with NaN for a blank."""
    return {
        str(name): _coded(f"the covariate {show(name)}", values[used], blank, check)
        for name, values in variables("covariates", given, table).items()
    }


def covariate_columns(
    X: Any, places: list[int], table: Table, declared: Declared, criteria: list[Criterion]
) -> list[Floats]:
    """From some columns of X: one for each number and each category, unless it is constant."""
    given = {}
    for place in places:
        name = table.name(place)
        given[name] = np.asarray(X)[:, place] if table.names is None else X[name]
        if place in declared.own_blank:
            given[name] = np.where(
                table.blank(np.s_[:, place]), np.nan, np.asarray(given[name], object)
            )
    everyone = np.ones(table.n_people, bool)
    coded = read_covariates(given, table, everyone, declared.blank, declared.check)
    for (name, own), known in product(coded.items(), criteria):
        if own.ndim == 1 and np.fmax.reduce(np.abs(own - known.values)) == 0:
            raise ValueError(f"the covariate {name!r} is the criterion, so nothing can add to it")
    return list(filter(varies, np.column_stack([*coded.values()]).T.copy()))


def _coded(title: str, values: NDArray[Any], blank: list[Label], check: bool) -> Floats:
    if values.dtype.kind in "mM":
        raise ValueError(f"{title} holds times: make them numbers")
    try:
        numbers = np.where(pd.isna(values), np.nan, values).astype(float)
    except (ValueError, TypeError):
        codes, labels = categories(values)
        words = [label for label in labels if isinstance(label, str) and label not in blank]
        if words and len(labels) - len(words) > max(len(words), 5):
            problem = f"{title} holds numbers, but also {listing(words)}"
            raise ValueError(f"{problem}: make those numbers or blanks") from None
        if len(labels) > MOST_SUBGROUPS and words:
            raise ValueError(f"{title} has over {MOST_SUBGROUPS} categories") from None
        if words:
            return np.where(codes[:, None] < 0, np.nan, np.eye(len(labels))[codes])
        numbers = np.array([np.nan if isinstance(v, str) else v for v in (*labels, np.nan)])[codes]
    if np.isinf(numbers).any():
        raise ValueError(f"{title} is infinite for someone")
    if np.fmin.reduce(numbers) in CODES or np.fmax.reduce(numbers) in CODES:
        # One of the items' blank codes is a blank here only if it stands apart from the rest.
        for code in find_codes(tally_of(numbers)):
            if code in blank:
                numbers[numbers == code] = np.nan
            elif check:
                problem = f"{title} holds {show(code)}, unlike its other values"
                raise InputError("stray_code", problem, *remedies(int(code)), value=code)
    return numbers
