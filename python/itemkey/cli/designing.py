"""From the options of `itemkey simulate` and `itemkey plan` to populations and builders."""

import inspect
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, product
from typing import Any, NamedTuple

from .. import synthetic
from .._arguments import choice
from ..builders.selector import ItemSelector
from ..builders.weighter import METHODS, OptionWeighter
from ..data.codebook import Codebook
from ..data.dataset import Dataset
from ..data.entry import Entry
from ..errors import InputError
from ..population import Population
from .loading import listed, read
from .options import Columns, Forms, Reading, usage_error

SELECTORS: dict[str, dict[str, Any]] = {
    "shrunk": {},
    "whole": {"weights": "whole"},
    "optimal": {"weights": "optimal"},
    "top": {"method": "staged", "n_stages": 1},
    "staged": {"method": "staged"},
}
MODELS: dict[str, Any] = {"model:ratings": synthetic.RatingModel, "model:exam": synthetic.ExamModel}
ESTIMATE_NUMBERS = {"kfold": ("n_folds", int), "holdout": ("test_size", float)}
"""What the number after a colon sets."""
NOTHING_TO_STUDY = "give --criterion to study validity, or --answers for reliability"


class Loaded(NamedTuple):
    populations: Any
    """As a study takes them."""
    are_exams: bool
    have_criteria: bool
    settings: dict[str, Any]
    """For weighters."""
    sources: list[str]
    """An account of each file."""


def load_populations(
    names: Sequence[str],
    answers: list[str] | None,
    grid: list[str] | None,
    reading: Reading,
    columns: Columns,
    forms: Forms,
    criterion: str | None,
    options: str | None,
) -> Loaded:
    if not names or len(set(names)) < len(names):
        raise usage_error("name one or more populations, each once")
    if answers and len(answers) not in (1, len(names)):
        raise usage_error("give --answers once, or once for each population")
    are_synthetic = all(name.startswith(("synthetic:", "model:")) for name in names)
    if are_synthetic and (options or (columns, reading, forms) != (Columns(), Reading(), Forms())):
        raise usage_error("a synthetic population takes no options for reading a file")
    if columns.wording:
        raise usage_error("--wording has no meaning for a study")
    if grid or any(name.startswith("model:") for name in names):
        if len(names) > 1 or answers or criterion not in (None, "y"):
            raise usage_error("a model stands alone, with its own answers and its own criterion, y")
        is_exam = names[0] == "model:exam"
        return Loaded(read_model(names[0], grid), is_exam, bool(criterion) or not is_exam, {}, [])
    return _load_finite(names, answers, reading, columns, forms, criterion, options)


def _load_finite(
    names: Sequence[str],
    answers: list[str] | None,
    reading: Reading,
    columns: Columns,
    forms: Forms,
    criterion: str | None,
    options: str | None,
) -> Loaded:
    """Files and synthetic populations, which unlike a model have a fixed set of people."""
    populations = {}
    settings = {}
    sources = []
    for name, right in zip(names, cycle(answers or [None])):
        if name.startswith("synthetic:"):
            populations[name] = _synthetic(name.removeprefix("synthetic:"))
            continue
        if not (criterion or right or reading.key_row or reading.codebook):
            raise usage_error(NOTHING_TO_STUDY)
        more = {"criterion": criterion, "answers": right, "options": listed(options) or None}
        data = read(name, reading, columns, forms, **more)
        if data.items.answers:
            settings = _weighter_settings(data, reading, forms)
        elif forms != Forms():
            raise usage_error("a study of forms needs --answers")
        elif not criterion:
            raise usage_error(NOTHING_TO_STUDY)
        data.require(("variables",))
        populations[name] = _population(data, bool(reading.codebook))
        sources.append(_account(data))
    if len({(each.answers is None, each.y is None) for each in populations.values()}) > 1:
        raise usage_error("the populations must all have ratings, or all have right answers")
    first = populations[names[0]]
    given = populations if len(names) > 1 else first
    return Loaded(given, first.answers is not None, first.y is not None, settings, sources)


def load_pilot(
    name: str, settings: list[str] | None, reading: Reading, columns: Columns, criterion: str | None
) -> tuple[Any, str]:
    """A dataset and an account of its file, or else a model."""
    if settings or name.startswith("model:"):
        model = read_model(name, settings)
        if not isinstance(model, synthetic.RatingModel):
            raise usage_error("a plan takes model:ratings, with one level of each setting")
        if criterion or (columns, reading) != (Columns(), Reading()):
            raise usage_error("a model takes no options for reading a file")
        return model, ""
    if not criterion:
        raise usage_error("give --criterion, the column to predict")
    data = read(name, reading, columns, criterion=criterion)
    return data, _account(data)


def _account(data: Dataset) -> str:
    assert data.source is not None
    return "\n".join(data.source.lines())


def read_model(name: str, grid: list[str] | None) -> Any:
    """A model, or a grid of them if any setting has several levels."""
    if name not in MODELS:
        raise usage_error(
            f"the models are {' and '.join(MODELS)}, which alone take settings; not {name!r}"
        )
    known = inspect.signature(MODELS[name]).parameters
    settings: dict[str, Any] = {}
    for typed in grid or ():
        setting, _, text = typed.partition("=")
        setting = choice(f"a setting of {name}", setting.replace("-", "_"), known)
        levels = [None if str(level).lower() == "none" else level for level in listed(text)]
        if not levels or setting in settings:
            raise usage_error(
                f"give each setting once, with its levels, as in n_items=50,200; not {typed!r}"
            )
        settings[setting] = levels if len(levels) > 1 else levels[0]
    is_crossed = any(isinstance(levels, list) for levels in settings.values())
    try:
        return MODELS[name].grid(**settings) if is_crossed else MODELS[name](**settings)
    except InputError as error:
        # These settings are typed under the library's names, so none is to be spelled as a flag.
        raise InputError(error.kind, str(error)) from None


def _population(data: Dataset, has_codebook: bool) -> Population:
    """No more is declared than was typed, since a checkpoint knows a study by its declarations."""
    declared = data.cells.declared.codebook
    X = data.cells.X
    answers: dict[Any, Any] = {
        item: set(entry.answers) for item, entry in declared.items() if entry.answers
    }
    if has_codebook:
        criteria = {criterion.name: Entry() for criterion in data.variables["criterion"]}
        codebook = Codebook.of({**criteria, **declared})
        return Population(X, data.y, answers or None, codebook=codebook)
    answers = {item: right if len(right) > 1 else right.pop() for item, right in answers.items()}
    options = None
    if answers and "options" in declared.columns:
        options = list(declared.columns["options"][0])
    return Population(X, data.y, answers or None, options=options)


def _weighter_settings(data: Dataset, reading: Reading, forms: Forms) -> dict[str, Any]:
    design = data.cells.declared.design
    settings = {
        "check": reading.check,
        "blanks_are_omits": reading.blanks_are_omits,
        "equivalent_groups": forms.equivalent_groups,
    }
    if not design:
        return settings
    blank = [code for code in data.cells.declared.blank if code not in design.codes]
    return settings | {
        "form": design.column,
        "not_shown": list(design.not_shown) or None,
        "blank": blank if design.not_shown else None,
    }


def selectors(names: list[str] | None, lengths: list[Any] | None, check: bool) -> dict[str, Any]:
    found = {}
    for name, k in product(names or ["shrunk"], lengths or ["auto"]):
        settings = SELECTORS[choice("--builders", name, SELECTORS)]
        found[f"{name} {k}" if lengths else name] = ItemSelector(k, check=check, **settings)
    return found


def weighters(names: list[str] | None, settings: dict[str, Any]) -> dict[str, Any]:
    names = names or ["number_right", "guttman", "biserial", "shrunk"]
    return {name: OptionWeighter(choice("--builders", name, METHODS), **settings) for name in names}


def methods(estimates: Sequence[str]) -> dict[str, dict[str, object]]:
    """Each estimate's settings, with "kfold:5" for five folds and "holdout:0.3" for that share."""
    found: dict[str, dict[str, object]] = {}
    for name in estimates:
        method, colon, number = name.partition(":")
        found[name] = {"method": method}
        try:
            if colon:
                setting, kind = ESTIMATE_NUMBERS[method]
                found[name][setting] = kind(number)
        except (KeyError, ValueError):
            raise usage_error(
                f"--estimates takes a number only as in kfold:5 or holdout:0.3, not {name!r}"
            ) from None
    return found


def _synthetic(name: str) -> Population:
    if choice("a synthetic population", name, ["interests", *synthetic.EXAMS]) == "interests":
        return synthetic.interests()
    return replace(synthetic.claudy(name), y=None)
