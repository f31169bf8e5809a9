"""`--content` and `--per-content`, for the commands that choose items."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from cyclopts import Parameter

import itemkey as ik

from .options import METHOD, Names, given, usage_error

_QUOTA = r"(?:(?P<area>.*\S)\s*=\s*)?(?P<least>\d{1,9})(?:\s*-\s*(?P<most>\d{1,9}))?"


@Parameter(name="*", group=METHOD)
@dataclass(frozen=True, kw_only=True)
class Content:
    """
    Parameters
    ----------
    content
        Areas and their items, as in agree=A1:A5 calm=N1:N5. By default, the codebook's.
    per_content
        How many items to choose from each area: 4, 2-5, or agree=2,calm=1-3.
    """

    content: Names = None
    per_content: str | None = None

    def settings(self, data: "ik.Dataset") -> dict[str, Any]:
        """As either builder takes them."""
        return given(
            content=self.content and _areas(list(map(str, data.codebook)), self.content),
            per_content=self.per_content and _quotas(self.per_content),
        )


def _areas(items: Iterable[str], typed: list[str]) -> dict[str, list[str]]:
    areas: dict[str, list[str]] = {}
    for part in typed:
        name, _, members = map(str.strip, part.partition("="))
        if not (name and members):
            raise usage_error(f"--content names an area and its items, as in a=A1:A5; not {part!r}")
        areas.setdefault(name, []).extend(ik.files.pick_items(items, members))
    return areas


def _quotas(typed: str) -> object:
    """The least and the most items: for each area that is named, or once for all."""
    parts = typed.split(",")
    quotas = {}
    for part in parts:
        found = re.fullmatch(_QUOTA, part.strip())
        if not found or found["area"] in quotas or (found["area"] is None and len(parts) > 1):
            raise usage_error(f"--per-content is like 4, 2-5 or agree=2,calm=1-3; not {typed!r}")
        quotas[found["area"]] = int(found["least"]), int(found["most"] or found["least"])
    return quotas.get(None, quotas)
