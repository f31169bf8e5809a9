"""Estimates for several criteria."""

import re
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from .._display import Displayed, parts_of
from ..data.dataset import Dataset

Result = TypeVar("Result", bound=Displayed)


class ByCriterion(Displayed, dict[str, Any]):
    """What an estimate gives for several criteria: a dict of each one's result, by name.

    It also gathers their attributes and methods by criterion. So `estimate` is a Series, while
    `scores` and `confidence_interval()` are frames with a column for each.

    Examples
    --------
    >>> import pandas as pd
    >>> import itemkey as ik
    >>> people = ik.synthetic.interests(n_people=300, n_items=40)
    >>> y = pd.DataFrame({"first": people.y, "second": people.X[:, 30:].sum(axis=1)})
    >>> results = ik.estimate_validity(ik.ItemSelector(10), people.X[:, :30], y, random_state=0)
    >>> results.estimate.round(2).to_dict()
    {'first': 0.42, 'second': 0.63}
    >>> round(results["first"].apparent, 2)
    0.49
    """

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return _gathered({key: getattr(result, name) for key, result in self.items()}, name)

    def _display(self) -> tuple[str, pd.DataFrame]:
        titles, rows, _ = zip(*map(parts_of, self.values()), strict=True)
        table = pd.concat(rows).set_axis(pd.Index(list(self), name="criterion"))
        # The rest of a title counts people and splits, which differ by criterion.
        return re.split("[:,]", titles[0])[0], table.reset_index()

    def _legend(self) -> str:
        _, _, legend = parts_of(next(iter(self.values())))
        return legend


def _gathered(values: dict[str, Any], name: str) -> Any:
    """One attribute of every criterion's result."""

    def call_each(*args: Any, **kwargs: Any) -> Any:
        return _gathered({key: method(*args, **kwargs) for key, method in values.items()}, name)

    first = next(iter(values.values()))
    if callable(first):
        return call_each
    return pd.DataFrame(values) if np.ndim(first) else pd.Series(values, name=name)


def by_criterion(data: Dataset, estimate: Callable[[Dataset], Result]) -> Result:
    """Judge each of a dataset's criteria in turn, if it has several."""
    criteria = data.variables["criterion"]
    if len(criteria) < 2:
        return estimate(data)
    results = ((str(y.name), estimate(data.judging(place))) for place, y in enumerate(criteria))
    return cast(Result, ByCriterion(results))
