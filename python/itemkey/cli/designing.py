"""From the options of `itemkey simulate` to populations and builders."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, product
from typing import Any

from .. import synthetic
from .._arguments import choice
from ..builders.selector import ItemSelector
from ..builders.weighter import METHODS, OptionWeighter
from ..population import Population
from .loading import DataFile, listed
from .options import Columns, Forms, Reading

SELECTORS: dict[str, dict[str, Any]] = {
    "shrunk": {},
    "whole": {"weights": "whole"},
    "optimal": {"weights": "optimal"},
    "top": {"method": "staged", "n_stages": 1},
    "staged": {"method": "staged"},
}


def load_populations(
    files: Sequence[DataFile], answers: list[str] | None, options: str | None, forms: Forms
) -> tuple[dict[str, Population], dict[str, Any]]:
    """With them come any settings for weighters."""
    names = [str(file.path) for file in files]
    if not names or len(set(names)) < len(names):
        raise ValueError("name one or more populations, each once")
    if answers and len(answers) not in (1, len(names)):
        raise ValueError("give --answers once, or once for each population")
    reading, columns = files[0].reading, files[0].columns
    are_synthetic = all(name.startswith("synthetic:") for name in names)
    if are_synthetic and (options or (columns, reading, forms) != (Columns(), Reading(), Forms())):
        raise ValueError("a synthetic population takes no options for reading a file")
    if columns.wording:
        raise ValueError("--wording has no meaning for a study")
    populations, settings = {}, {}
    for name, file, right in zip(names, files, cycle(answers or [None])):
        if name.startswith("synthetic:"):
            populations[name] = _synthetic(name.removeprefix("synthetic:"))
            continue
        if right or reading.key_row or any(entry.answers for entry in file.book.values()):
            sample, valid = file.choices(right, options, forms), listed(options or reading.order)
            settings = sample.settings | {"blank": None if forms.not_shown is None else file.blank}
        elif forms != Forms():
            raise ValueError("a study of forms needs --answers")
        elif file.criterion:
            sample, valid = file.ratings(), []
        else:
            raise ValueError("give --criterion to study validity, or --answers for reliability")
        # No more is declared than was typed, since a checkpoint knows a study by its declarations.
        own: Any = {"codebook": sample.codebook} if reading.codebook else {"options": valid or None}
        populations[name] = Population(sample.X, sample.y, sample.answers, **own)
    if len({(each.answers is None, each.y is None) for each in populations.values()}) > 1:
        raise ValueError("the populations must all have ratings, or all have right answers")
    return populations, settings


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
