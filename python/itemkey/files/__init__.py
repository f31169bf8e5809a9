"""Read responses, answers and weights from the files that people have, and write tables."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .answers import read_answers
    from .coding import check_booklets, check_ratings, find_items
    from .columns import pick_items
    from .criterion import join_criterion, take_criterion
    from .output import check_output, whole
    from .responses import read_responses
    from .strays import check_codes
    from .weights import read_weights
    from .writing import csv_text, write_csv

# Loaded on first use, so that importing `files.output` does not import pandas.
_MODULES = {
    "check_booklets": "coding",
    "check_codes": "strays",
    "check_output": "output",
    "check_ratings": "coding",
    "csv_text": "writing",
    "find_items": "coding",
    "join_criterion": "criterion",
    "pick_items": "columns",
    "read_answers": "answers",
    "read_responses": "responses",
    "read_weights": "weights",
    "take_criterion": "criterion",
    "whole": "output",
    "write_csv": "writing",
}
__all__ = [
    "check_booklets",
    "check_codes",
    "check_output",
    "check_ratings",
    "csv_text",
    "find_items",
    "join_criterion",
    "pick_items",
    "read_answers",
    "read_responses",
    "read_weights",
    "take_criterion",
    "whole",
    "write_csv",
]


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)
