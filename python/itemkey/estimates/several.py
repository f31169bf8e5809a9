"""Estimates for several criteria."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from .._display import Displayed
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
        return _gathered({key: getattr(own, name) for key, own in self.items()}, name)

    def _display(self) -> tuple[str, pd.DataFrame]:
        titles, rows = zip(*(own._display() for own in self.values()), strict=True)
        table = pd.concat(rows).set_axis(pd.Index(list(self), name="criterion"))
        return titles[0].split(":")[0].split(",")[0], table.reset_index()


def _gathered(values: dict[str, Any], name: str) -> Any:
    if callable(first := next(iter(values.values()))):
        return lambda *a, **k: _gathered({key: own(*a, **k) for key, own in values.items()}, name)
    return pd.DataFrame(values) if np.ndim(first) else pd.Series(values, name=name)


def by_criterion(data: Dataset, estimate: Callable[[Dataset], Result]) -> Result:
    """Judge each of a dataset's criteria in turn, if it has several."""
    if len(criteria := data.variables["criterion"]) < 2:
        return estimate(data)
    results = ((str(y.name), estimate(data.judging(place))) for place, y in enumerate(criteria))
    return cast(Result, ByCriterion(results))
