"""Items that some people were never shown, which a test with right answers would count as wrong."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..errors import Argument, InputError
from ..inputs.table import Table
from .forms import Cells

ENOUGH = 30
"""People, for a sample to show its design."""
MOST_BLANK = 0.7
N_SAMPLED, N_PATTERNS = 2000, 24


def check_booklets(
    table: Table,
    answered: NDArray[np.uint32] | None,
    columns: Sequence[int] | None = None,
    declared: Cells | None = None,
) -> None:
    """Refuse blanks that follow a design. `answered` counts each person's answers in `columns`.

    Only the cells that are `declared` to have been shown can be blanks.
    """
    n_items = table.n_items if columns is None else len(columns)
    # A block is at least three items, and a tenth of the test.
    most = n_items - max(3, -(-n_items // 10))
    if answered is None or most < 1:
        return
    if declared is not None:
        answered = answered + (n_items - declared.sum(axis=1, dtype=np.uint32))
    if not _could_be_a_form(int(np.count_nonzero(answered <= most)), len(answered)):
        return
    rows = np.flatnonzero(answered)
    if (n_answering := len(rows)) < ENOUGH:
        return
    if len(rows) > N_SAMPLED:  # Not every so many, since forms are handed out in rotation.
        rows = np.random.default_rng(0).choice(rows, N_SAMPLED, replace=False)
    items = np.arange(n_items) if columns is None else np.array(columns)
    blanks = table.blank(rows)[:, items] & (declared is None or declared[rows])
    shown = ~blanks.all(axis=0)
    blanks, items, shares = blanks[:, shown], items[shown], blanks.mean(axis=0)[shown]
    block, share = _find_block(blanks, n_items - most)
    # Omitting differs from person to person. A quota of items does not.
    is_quota = blanks.sum(axis=1).var() < np.sum(shares * (1 - shares)) / 4 and shares.mean() > 0.1
    if _could_be_a_form(share * n_answering, n_answering):
        found = f"many people have no answer to any of items {table.items(items[block].tolist())}"
    elif is_quota or shares.mean() > MOST_BLANK:
        found = f"each person left about {shares.mean():.0%} of the items blank"
    else:
        return
    raise InputError(
        "booklets",
        f"{found}, as in a booklet design, where people would be marked wrong on items that their "
        "form never showed: build the key with ",
        Argument("not_shown"),
        " to say what marks an item that was not shown, or with ",
        Argument("form"),
        " to name the column of forms; if everyone saw every item, say so with ",
        Argument("blanks_are_omits", True),
    )


def _could_be_a_form(n_people: float, n_all: int) -> bool:
    """A few people may well skip one page. A form goes to many, or to a fifth of a small sample."""
    return n_people >= max(0.05 * n_all, min(ENOUGH, n_all / 5), 8)


def _find_block(blanks: Cells, least: int) -> tuple[NDArray[np.bool_], float]:
    """One block of items that a form left out, and the share of people who had such a form.

    A form is what a person's blanks share with those of the people most like them. It has sharp
    edges, whereas people who run out of time stop anywhere, and those who omit do so all over.
    """
    n_people, cells = len(blanks), blanks.astype(np.float32)
    counts = cells.sum(axis=1)
    found, had_form = np.zeros(blanks.shape[1], bool), np.zeros(n_people, bool)
    patchy, n_alike = np.flatnonzero(counts >= least), max(8, n_people // 50)
    overlaps = cells[np.random.default_rng(0).permutation(patchy)[:N_PATTERNS]] @ cells.T
    # Most patterns of omits share too little with too few others to hold a block.
    for overlap in overlaps[(overlaps >= least).sum(axis=1) >= n_alike]:
        alike = np.argpartition(counts - 2 * overlap, n_alike)[:n_alike]
        block = np.logical_and.reduce(blanks[alike])
        if not least <= (size := block.sum()) < len(block):
            continue
        given = size - cells @ block.astype(np.float32)
        nearly = np.count_nonzero((given > 0) & (given <= min(2, size // 3)))
        beside = blanks[given == 0][:, ~block].mean(axis=0)
        if (
            nearly <= 0.1 * np.count_nonzero(given == 0)
            and beside.max() < 0.7
            and beside.mean() < 0.4
        ):
            found, had_form = block, had_form | (given == 0)
    return found, float(had_form.mean())
