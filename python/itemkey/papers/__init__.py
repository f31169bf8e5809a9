"""Both papers' studies, rerun many times at their own size on synthetic populations."""

import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from .. import _core
from .._arguments import LARGEST_SEED, count
from . import claudy, darlington
from .claims import chart, verdicts
from .layout import note

if TYPE_CHECKING:
    from matplotlib.figure import Figure

N_POPULATIONS = 40
N_STUDIES = 5
"""Of each paper, in each population."""

PREFACE = """The papers' data are not public, so these populations are synthetic. Darlington's model
was fitted only to his true validities, and Claudy's only to the reliabilities in the samples that
gave his weights. Their estimates and cross-validations are therefore a real test. Each paper's
study was rerun {n_studies} times at its own size, in {n_populations} populations with different
items. Beside each claim stands the share of those studies in which it held."""


class Replication:
    def __init__(self, seed: int) -> None:
        start = time.perf_counter()
        sequence = np.random.SeedSequence(count("seed", seed, 0, LARGEST_SEED))
        seeds = sequence.generate_state(N_POPULATIONS).tolist()
        self._papers = {
            "Darlington": darlington.rerun(seeds, N_STUDIES),
            "Claudy": claudy.rerun(seeds, N_STUDIES),
        }
        self._seconds = time.perf_counter() - start

    def sections(self) -> Iterator[str]:
        yield note(PREFACE.format(n_studies=N_POPULATIONS * N_STUDIES, n_populations=N_POPULATIONS))
        for author, paper in self._papers.items():
            yield verdicts(f"{author}'s claims", paper.claims)
        for paper in self._papers.values():
            yield from paper.tables
        machine = f"threads: {_core.threads(None)}; {_core.VECTOR_LEVEL}"
        yield f"Took {self._seconds:.1f} seconds ({machine})."

    def plot(self) -> "Figure":
        return chart({author: paper.claims for author, paper in self._papers.items()})
