"""The public names, as docs/api.md lists them. The tests and the site both read them from here."""

import inspect
import re
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]

LINK = re.compile(r"\[`([\w.]+)`\]\(\.\./python/([\w/]+)\.py\)")
"""A name, linked to the file that defines it."""

INTERNAL = {
    "Codebook": "amended each known of take",
    "Dataset": "among compact criterion found_by holding items judging of require "
    "require_one_criterion "
    "target used",
    "Entry": "allows cells",
    "Equating": "common convert line",
    "ExamModel": "as_population core_covariances n_core_columns sampler",
    "InputError": "within worded",
    "InputWarning": "within worded",
    "ItemSelector": "bind dataset_of declarations needs_criterion settings_for totals_of "
    "undeclared",
    "Linear": "spelled_out",
    "Norms": "standing",
    "OptionWeighter": "bind dataset_of declarations needs_criterion totals_of undeclared",
    "RatingModel": "as_population core_covariances n_core_columns sampler",
    "Report": "of",
    "Source": "above check_readable decimal is_typed labels leave_out nominal record "
    "rows_left_out unreadable warn wording",
    "Weighted": "takes_numbers",
}
"""Members that only the package itself uses."""


class Public(NamedTuple):
    name: str
    section: str
    thing: object

    @property
    def is_called(self):
        """Whether users call it. They get the other classes as results, or from class methods."""
        called = ("ItemSelector", "OptionWeighter", "Population", "Grid")
        return (
            inspect.isfunction(self.thing)
            or self.name.split(".")[-1] in called
            or self.name.endswith("Model")
        )

    def is_shown(self, member):
        return member[0] != "_" and member not in INTERNAL.get(self.thing.__name__, "").split()

    @property
    def members(self):
        """Its methods and properties, without those that it inherits from other libraries."""
        ours = [c for c in getattr(self.thing, "__mro__", ()) if c.__module__.startswith("itemkey")]
        names = dict.fromkeys(name for each in ours for name in vars(each) if self.is_shown(name))
        found = {name: getattr(self.thing, name) for name in names}
        # scikit-learn adds set_score_request and its like to each subclass.
        return {
            name: member
            for name, member in found.items()
            if isinstance(member, property)
            or (callable(member) and member.__module__.startswith("itemkey"))
        }


def public_names():
    for section in (ROOT / "docs" / "api.md").read_text(encoding="utf-8").split("\n## ")[1:]:
        for name, path in LINK.findall(section):
            thing = getattr(import_module(path.replace("/", ".")), name.split(".")[-1])
            yield Public(name, section.partition("\n")[0], thing)
