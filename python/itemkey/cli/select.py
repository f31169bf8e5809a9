"""`itemkey select`"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

import itemkey as ik

from .options import (
    Columns,
    Common,
    Estimate,
    Length,
    Names,
    OfMethod,
    Reading,
    Results,
    given,
    usage_error,
)
from .publishing import check_results, publish
from .quotas import Content


@Parameter(name="*", group=Group("Selecting items", sort_key=0.6))
@dataclass(frozen=True, kw_only=True)
class Selection:
    """
    Parameters
    ----------
    n_items
        The length of the test. By default, as short as costs little validity.
    method
        How items are chosen. By default, shrunk.
    stages
        For the staged method; 3 by default. One stage takes the most valid items.
    item_weights
        By default, unit: each item is added or subtracted.
    standardize
        Whether items are divided by their SDs. By default, where their ranges differ widely.
    scale
        The lowest and highest valid rating. By default, those in the data.
    include
        Items forced in, named as for --items.
    exclude
        Items forced out.
    forward
        Items that may only be added.
    reverse
        Items that may only be subtracted.
    direction
        "codebook" holds each item to its direction there, as a short form always does.
    """

    n_items: Length = None
    method: Literal["shrunk", "staged"] | None = None
    stages: int | None = None
    item_weights: Literal["unit", "whole", "validity", "optimal"] | None = None
    standardize: Annotated[bool | None, Parameter(negative="--no-standardize")] = None
    scale: tuple[float, float] | None = None
    include: str | None = None
    exclude: str | None = None
    forward: str | None = None
    reverse: str | None = None
    direction: Literal["codebook"] | None = None

    def selector(self, data: "ik.Dataset", against: str | None) -> "ik.ItemSelector":
        """It holds the dataset's covariates constant."""
        items = list(map(str, data.codebook))
        if self.n_items and self.n_items > len(items):
            raise usage_error(f"-k is {self.n_items}, but there are only {len(items)} items")
        covariates = data.covariates
        settings = given(
            n_items=self.n_items,
            method=self.method,
            n_stages=self.stages,
            weights=self.item_weights,
            standardize=self.standardize,
            include=self.include and ik.files.pick_items(items, self.include),
            exclude=self.exclude and ik.files.pick_items(items, self.exclude),
            direction=self._signs(items) or self.direction,
            covariates=None if covariates is None else list(covariates),
            against=against,
        )
        return ik.ItemSelector(**settings)

    def _signs(self, items: Iterable[str]) -> dict[str, int]:
        forward = ik.files.pick_items(items, self.forward) if self.forward else []
        reverse = ik.files.pick_items(items, self.reverse) if self.reverse else []
        both = [item for item in forward if item in reverse]
        if both:
            raise usage_error(f"item {both[0]!r} is in both --forward and --reverse")
        if self.direction and (forward or reverse):
            raise usage_error("give --direction, or --forward and --reverse, not both")
        return dict.fromkeys(forward, 1) | dict.fromkeys(reverse, -1)


def select(
    data: Path,
    /,
    *,
    criterion: Common[str | None] = None,
    against: OfMethod[Literal["criterion", "rest"] | None] = None,
    covariates: OfMethod[Names] = None,
    selection: Selection = Selection(),
    content: Content = Content(),
    estimate: OfMethod[Estimate | None] = None,
    columns: Columns = Columns(),
    results: Results = Results(),
    reading: Reading = Reading(),
) -> None:
    """Choose the items that best predict a criterion, and estimate the key's validity.

    Parameters
    ----------
    data
        People's ratings: CSV, Excel, SPSS, Stata, SAS or Parquet.
    criterion
        The column to predict. Several, with commas between, share one set of items.
    against
        "rest" chooses the most reliable short form, and needs no criterion.
    covariates
        Columns that are held constant, so that items are chosen for what they add.
    estimate
        How the key is cross-validated. By default, auto.
    """
    check_results(results, data, reading.codebook, *columns.files)
    if not criterion and against != "rest":
        raise usage_error("give --criterion, or --against rest for the most reliable short form")

    from ..report.selecting import SelectorRun
    from .loading import names, read

    more: dict[str, Any] = {"covariates": names(covariates), "scale": selection.scale}
    dataset = None
    if criterion and "," in criterion:
        with suppress(ValueError):  # One column's name may hold a comma.
            dataset = read(data, reading, columns, criterion=criterion, **more)
    if dataset is None:
        criteria = names([criterion] if criterion else None)
        dataset = read(data, reading, columns, criterion=criteria, **more)
    selector = selection.selector(dataset, against).set_params(**content.settings(dataset))
    run = SelectorRun(selector, dataset, estimate or "auto", results.seed)
    publish(selector.key_, run.findings(), dataset, columns, results)
