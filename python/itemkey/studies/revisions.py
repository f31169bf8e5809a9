"""Which definition of each method this release has, so that no checkpoint mixes two.

Raise a number whenever a change gives other records, beyond rounding, for the same data, settings
and seed. The first release had revision 1 of everything.
"""

from collections.abc import Iterator

from ..builders.selector import ItemSelector
from ..builders.weighter import OptionWeighter

REVISIONS = {
    "shrunk selection": 2,
    "shrunk selection of numbers with blanks": 2,
    "staged selection": 1,
    "the automatic length": 2,
    "shrunk weights": 2,
    "shrunk weights against a criterion": 2,
    "shrunk weights against rest scores": 3,
    "weights without right answers": 2,
    "equating": 2,
    "ordered categoricals": 2,
    "options in words": 2,
    "covariates": 2,
    "who is left out": 2,
    "the auto estimate": 2,
    "the posterior estimate": 2,
    "the blend estimate": 2,
    "the validity interval": 2,
    "the reliability interval": 3,
    "drawing from models": 1,
}

FIRST_PARAMETERS: dict[type, str] = {
    ItemSelector: "n_items method n_stages weights standardize scale blank include exclude",
    OptionWeighter: "method answers blank options against n_iter omit upper",
}
"""Any other parameter came later, and is left out of a digest while it has its default."""


def definitions(builder: object) -> Iterator[str]:
    """The names, in the table or not, of what a builder's keys depend on."""
    if isinstance(builder, ItemSelector):
        yield f"{builder.method} selection"
        if builder.n_items == "auto":
            yield "the automatic length"
        if builder.covariates is not None:
            yield "covariates"
    elif isinstance(builder, OptionWeighter):
        yield f"{builder.method} weights"
        against = "a criterion" if builder.needs_criterion() else "rest scores"
        yield f"{builder.method} weights against {against}"
        if builder.answers is None:
            yield "weights without right answers"
        if builder.not_shown is not None or builder.form is not None:
            yield "equating"
