"""The two groups that a validation looks at: those who have a criterion, and any applicants."""

import warnings
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from .._arguments import show
from ..builders.binding import prepare, responses_of
from ..data.dataset import Dataset
from ..data.roles import Roles
from ..errors import InputError, InputWarning
from ..estimates.sample import Floats, Sample
from ..inputs.convert import column_names
from ..inputs.labels import fold
from ..inputs.subgroups import Subgroups, divide
from ..inputs.variables import SUBGROUPS, Variable
from ..keys.description import dataset_for
from ..keys.issuing import reaches
from ..keys.norms import Norms
from .subjects import Subject

LEAST_APPLICANTS = 10
"""As many as norms need. The SD of fewer says too little to correct by."""


@dataclass(frozen=True)
class Cohort:
    used: NDArray[np.bool_]
    """Which rows of their dataset these people are."""
    sample: Sample
    """Scores from keys that these people did not build."""
    scores: Floats
    """On the final key, whose scale the cuts are on."""
    subgroups: dict[Hashable, Subgroups]
    norms: Norms | None

    def n_passing(self, cut: float) -> int:
        return int(np.count_nonzero(reaches(self.scores, cut, "score", self.norms)))

    def pass_rate(self, cut: float) -> float:
        return self.n_passing(cut) / len(self.scores)

    def passed(self, cut: float) -> Floats:
        """1 for as many people as pass, chosen by the scores that do not flatter them."""
        return self.sample.top(self.pass_rate(cut))


def hired_cohort(subject: Subject, reference: object, has_applicants: bool) -> Cohort:
    """Those who have a criterion. With applicants, `reference` is one of the applicants' groups."""
    trial = subject.trial
    variables = trial.data.variables["subgroups"]
    if has_applicants and variables:
        subgroups = {each.name: _among_hires(each, trial.used) for each in variables}
    else:
        subgroups = divide(variables, trial.used, reference)
    norms = subject.key.norms if subject.key else None
    return Cohort(trial.used, trial.sample, subject.scores, subgroups, norms)


def _among_hires(variable: Variable, used: NDArray[np.bool_]) -> Subgroups:
    """They may all be of one group, and the applicants will show the impact of that."""
    codes, labels = variable.categories(used)
    if len(labels) == 1:
        return Subgroups(codes, labels, None)
    return divide([variable], used, None)[variable.name]


def applicants_dataset(applicants: Any, subject: Subject) -> Dataset:
    """Their subgroups are a dataset's own, or else the columns that have the same names."""
    data = subject.trial.data
    is_dataset = isinstance(applicants, Dataset)
    if is_dataset and applicants.variables["subgroups"]:
        return cast(Dataset, applicants).judging(None)
    frame = applicants.cells.X if is_dataset else applicants
    columns = column_names(frame) or ()
    names = [each.name for each in data.variables["subgroups"] if each.name in columns]
    roles = Roles(subgroups={name: frame[name] for name in names} or None)
    if is_dataset:
        return Dataset.of(applicants, roles).judging(None)
    if subject.key:
        return dataset_for(subject.key, frame, roles)
    items = column_names(responses_of(data)) if columns else None
    return prepare(subject.builder, frame[items] if items else frame, roles)[1]


def applicants_cohort(data: Dataset, subject: Subject, hired: Cohort, reference: object) -> Cohort:
    assert subject.score is not None
    scores = subject.score(data)
    used = ~np.isnan(scores)
    if used.sum() < LEAST_APPLICANTS or not np.ptp(scores[used]):
        problem = f"applicants must hold at least {LEAST_APPLICANTS} people with scores that vary"
        raise InputError("too_few", problem)
    variables = []
    for name, known in hired.subgroups.items():
        variable = _namesake(name, data.variables["subgroups"], len(hired.subgroups))
        if variable and _share_a_group(variable.categories(used)[1], known.labels):
            variables.append(variable._replace(name=name))
            continue
        message = (
            f"the applicants have no column with the groups of {show(name)}, so its impact is "
            "unknown: add one, or leave the applicants out to compare the other people"
        )
        warnings.warn(InputWarning("no_impact", message, item=name), stacklevel=3)
    subgroups = divide(variables, used, reference) if variables else {}
    # They have no criterion, and no figure of theirs reads one.
    sample = Sample(scores[used], scores[used], None)
    return Cohort(used, sample, scores[used], subgroups, hired.norms)


def _share_a_group(labels: list[Any], others: list[Any]) -> bool:
    return not set(map(fold, labels)).isdisjoint(map(fold, others))


def _namesake(name: Hashable, variables: list[Variable], n_wanted: int) -> Variable | None:
    """A plain list of groups has no name, which is no obstacle if each side has one variable."""
    if len(variables) == n_wanted == 1 and SUBGROUPS in (name, variables[0].name):
        return variables[0]
    return next((each for each in variables if fold(str(each.name)) == fold(str(name))), None)
