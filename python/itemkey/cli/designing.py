"""From the options of `itemkey simulate` to populations and builders."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, product
from typing import Any

from .. import synthetic
from .._arguments import choice
from ..builders.selector import ItemSelector
from ..builders.weighter import METHODS, OptionWeighter
from ..data.codebook import Codebook
from ..data.dataset import Dataset
from ..data.entry import Entry
from ..population import Population
from .loading import listed, read
from .options import Columns, Forms, Reading

SELECTORS: dict[str, dict[str, Any]] = {
    "shrunk": {},
    "whole": {"weights": "whole"},
    "optimal": {"weights": "optimal"},
    "top": {"method": "staged", "n_stages": 1},
    "staged": {"method": "staged"},
}


def load_populations(
    names: Sequence[str],
    answers: list[str] | None,
    reading: Reading,
    columns: Columns,
    forms: Forms,
    criterion: str | None,
    options: str | None,
) -> tuple[dict[str, Population], dict[str, Any]]:
    """With them come any settings for weighters."""
    if not names or len(set(names)) < len(names):
        raise ValueError("name one or more populations, each once")
    if answers and len(answers) not in (1, len(names)):
        raise ValueError("give --answers once, or once for each population")
    are_synthetic = all(name.startswith("synthetic:") for name in names)
    if are_synthetic and (options or (columns, reading, forms) != (Columns(), Reading(), Forms())):
        raise ValueError("a synthetic population takes no options for reading a file")
    if columns.wording:
        raise ValueError("--wording has no meaning for a study")
    populations, settings = {}, {}
    for name, right in zip(names, cycle(answers or [None])):
        if name.startswith("synthetic:"):
            populations[name] = _synthetic(name.removeprefix("synthetic:"))
            continue
        if not (criterion or right or reading.key_row or reading.codebook):
            raise ValueError("give --criterion to study validity, or --answers for reliability")
        more = {"criterion": criterion, "answers": right, "options": listed(options) or None}
        data = read(name, reading, columns, forms, **more)
        if data.items.answers:
            settings = _weighter_settings(data, reading, forms)
        elif forms != Forms():
            raise ValueError("a study of forms needs --answers")
        elif not criterion:
            raise ValueError("give --criterion to study validity, or --answers for reliability")
        data.require(("variables",))
        populations[name] = _population(data, bool(reading.codebook))
    if len({(each.answers is None, each.y is None) for each in populations.values()}) > 1:
        raise ValueError("the populations must all have ratings, or all have right answers")
    return populations, settings


def _population(data: Dataset, has_codebook: bool) -> Population:
    """No more is declared than was typed, since a checkpoint knows a study by its declarations."""
    said, X = data.cells.declared.codebook, data.cells.X
    answers: dict[Any, Any] = {item: set(e.answers) for item, e in said.items() if e.answers}
    if has_codebook:
        criteria = {criterion.name: Entry() for criterion in data.variables["criterion"]}
        return Population(X, data.y, answers or None, codebook=Codebook.of({**criteria, **said}))
    answers = {item: right if len(right) > 1 else right.pop() for item, right in answers.items()}
    options = list(said.columns["options"][0]) if answers and "options" in said.columns else None
    return Population(X, data.y, answers or None, options=options)


def _weighter_settings(data: Dataset, reading: Reading, forms: Forms) -> dict[str, Any]:
    design = data.cells.declared.design
    settings = {"check": reading.check, "blanks_are_omits": reading.blanks_are_omits}
    if not design:
        return settings | {"equivalent_groups": forms.equivalent_groups}
    blank = [code for code in data.cells.declared.blank if code not in design.codes]
    return settings | {
        "equivalent_groups": forms.equivalent_groups,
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
                setting, kind = {"kfold": ("n_folds", int), "holdout": ("test_size", float)}[method]
                found[name][setting] = kind(number)
        except (KeyError, ValueError):
            raise ValueError(
                f"--estimates takes a number only as in kfold:5 or holdout:0.3, not {name!r}"
            ) from None
    return found


def _synthetic(name: str) -> Population:
    if choice("a synthetic population", name, ["interests", *synthetic.EXAMS]) == "interests":
        return synthetic.interests()
    return replace(synthetic.claudy(name), y=None)
