"""What a validation's page says beside the figures. It holds nobody's responses."""

import math
from collections.abc import Hashable
from contextlib import suppress
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from ..data.dataset import Dataset
from ..estimates.consistency import Reliability, reliability
from ..report.constraints import areas_of, constraints
from ..report.findings import wording_of
from ..report.methods import building, is_learned
from .people import Cohort
from .subjects import Subject


class Background(NamedTuple):
    hired: Cohort
    """Those who have a criterion."""
    applicants: Cohort | None
    n_blank_applicants: int
    criterion: Hashable
    clusters: list[Hashable]
    """The name of their column, if there is one."""
    is_learned: bool
    is_norm_group: bool
    building: str
    constraints: str
    wording: dict[str, str]
    areas: pd.DataFrame | None
    alpha: float
    """Among the applicants, if there are any."""

    @property
    def pool(self) -> Cohort:
        """Those whose pass rates, impact and drift are given."""
        return self.applicants or self.hired

    @property
    def pool_name(self) -> str:
        return "the applicants" if self.applicants else "these people"


def background(
    subject: Subject, hired: Cohort, applicants: Cohort | None, pool: Dataset
) -> Background:
    """`pool` holds the applicants or, without any, the trial's people."""
    data = subject.trial.data
    builder = subject.builder
    alpha = math.nan
    if subject.key:
        with suppress(ValueError):  # One item has none.
            alpha = cast(Reliability, reliability(subject.key, pool, blanks_are_omits=True)).alpha
    return Background(
        hired=hired,
        applicants=applicants,
        n_blank_applicants=len(pool) - len(applicants.scores) if applicants else 0,
        criterion=data.criterion and data.criterion.name,
        clusters=[each.name for each in data.variables["groups"]],
        is_learned=builder is not None and is_learned(builder),
        is_norm_group=builder is None and _is_norm_group(subject),
        building="" if builder is None else building(builder),
        constraints=constraints(builder),
        wording=wording_of(data),
        areas=areas_of(builder, data) if subject.key else None,
        alpha=alpha,
    )


def _is_norm_group(subject: Subject) -> bool:
    """No other group would match both the norms' size and their SD."""
    assert subject.key is not None
    assert subject.score is not None
    norms = subject.key.norms
    if norms is None:
        return False
    scores = subject.score(subject.trial.data)
    scores = scores[~np.isnan(scores)]
    return len(scores) == norms.n_people and math.isclose(scores.std(ddof=1), norms.sd)
