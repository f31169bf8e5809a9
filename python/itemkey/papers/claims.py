"""A paper's claims, and how often each held."""

import textwrap
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from .._figures import subplots
from .layout import WIDTH

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_USUALLY = 2 / 3
"""A claim holds if it did in this share of the studies, and fails if it failed as often."""
_COLOURS = {"holds": "C0", "at times": "C7", "fails": "C3"}


class Claim(NamedTuple):
    text: str
    held: "pd.Series[bool]"
    """In each study."""
    finding: str

    @property
    def share(self) -> float:
        return float(self.held.mean())

    @property
    def verdict(self) -> str:
        if self.share >= _USUALLY:
            return "holds"
        return "fails" if 1 - self.share >= _USUALLY else "at times"


class Paper(NamedTuple):
    claims: list[Claim]
    tables: list[str]


def verdicts(title: str, claims: list[Claim]) -> str:
    lines = [title]
    for claim in claims:
        margin = f"{claim.verdict:>8} {claim.share:4.0%}  "
        text = f"{claim.text} {claim.finding}"
        lines.append(
            textwrap.fill(text, WIDTH, initial_indent=margin, subsequent_indent=" " * len(margin))
        )
    return "\n".join(lines)


def chart(papers: dict[str, list[Claim]]) -> "Figure":
    figure, panels = subplots(9, 4.6, len(papers), across=1)
    for axes, (author, claims) in zip(panels, papers.items(), strict=True):
        bars = axes.barh(
            [textwrap.fill(claim.text, 60) for claim in claims],
            [100 * claim.share for claim in claims],
            color=[_COLOURS[claim.verdict] for claim in claims],
        )
        axes.bar_label(bars, [f"{claim.share:.0%}, {claim.verdict}" for claim in claims], padding=3)
        axes.set(
            title=f"{author}'s claims, on synthetic data", xlim=(0, 130), xticks=range(0, 101, 25)
        )
        axes.set_xlabel("Per cent of studies in which the claim held")
        axes.tick_params(axis="y", labelsize="small")
        axes.invert_yaxis()
    return figure
