"""Items that some people were never shown, which a test with right answers would count as wrong."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._arguments import counted, show
from ...errors import Argument, Finding, InputError
from ...inputs.table import Table
from ..forms import Shown
from ..items import Items
from ..observations import Observations

ENOUGH = 20
"""People, for a sample to show its design."""
FEWEST = 4
"""People who lack just the same items, for those to be a form."""
WELL_TAKEN = 16
"""People on a form, for a gap of two items between them and the others to set them apart."""
MANY = 30
"""People who would not all skip one page by accident."""
MANY_OF_FEW = 0.2
"""The share that is as telling in a small sample."""
MANY_OF_ALL = 0.05
"""The share that it takes in a large one."""
SHORTEST_BLOCK = 3
"""Items. Fewer may be hard questions that the same people pass over."""
LEAST_BLOCK_SHARE = 0.1
"""The same, as a share of the test."""
LONGEST_PAGE = 0.2
"""The share of a test that a few people may skip together, without having had a shorter form."""
MOST_BLANK = 0.7
"""The share of all responses, above which people cannot have been shown every item."""
QUOTA_VARIANCE = 0.25
"""A quota leaves people's counts of blanks under this share of the variance that independent omits
would give."""
LEAST_QUOTA_BLANK = 0.1
"""With a smaller share of blanks, those counts cannot vary much anyway."""
MOST_NEARLY = 0.1
"""People who lack nearly all of a block, for each who lacks it all. More, and it has no edge."""
MOST_BLANK_BESIDE = 0.7
"""The share of a form's people who omit any one of its items. More, and they answer little."""
USUAL_BLANK_BESIDE = 0.4
"""The same, for the mean of those shares."""
N_SAMPLED = 2000
"""People who are searched for a block. This bounds the time."""
N_PATTERNS = 24
"""Their patterns of blanks that are tried, for the same reason."""
PATCHY_PER_ALIKE = 25
"""A block is sought among one in so many of those with blanks, so that as many forms can show."""
MOST_ALIKE = 40
"""People among whom it is sought. So many are enough to cancel each other's omits."""
UNSEEN_CHANCE = 1e-4
"""The chance, at most, that a subgroup would leave any item wholly blank by omitting."""

_REMEDIES = (
    "build the key with ",
    Argument("not_shown"),
    " to say what marks an item that was not shown, or with ",
    Argument("form"),
    " to name the column of forms; if everyone saw every item, say so with ",
    Argument("blanks_are_omits", True),
)
_HARM = (
    "as in a booklet design, where people would be marked wrong on items that their form never "
    "showed: "
)


class UnshownBlock(NamedTuple):
    """Items that a form left out."""

    items: NDArray[np.bool_]
    people: NDArray[np.bool_]


def booklets(items: Items) -> Iterator[Finding]:
    """Blanks that follow a design, which nothing has declared."""
    answered = items.answering()
    if answered is not None:
        shown = items.forms[1] if items.forms else None
        yield from find_booklets(items.table, answered, range(items.table.n_items), shown)


def find_booklets(
    table: Table, answered: NDArray[np.uint32], columns: Sequence[int], shown: Shown | None
) -> Iterator[Finding]:
    """`answered` counts each person's answers in `columns`. Only what was `shown` can be blank."""
    least = max(SHORTEST_BLOCK, math.ceil(LEAST_BLOCK_SHARE * len(columns) - 1e-9))
    if shown is not None:
        answered = answered + (len(columns) - shown.sum(axis=1, dtype=np.uint32)) * (answered > 0)
    n_answering = int(np.count_nonzero(answered))
    n_silent = len(answered) - n_answering

    def n_lacking(n_items: float) -> int:
        return int(np.count_nonzero(answered <= int(len(columns) - n_items))) - n_silent

    many = max(min(MANY, MANY_OF_FEW * n_answering), MANY_OF_ALL * n_answering, 2 * FEWEST)
    page = max(least, LONGEST_PAGE * len(columns) + 1e-9)
    are_few = n_lacking(least) < many
    if n_answering < ENOUGH or (are_few and n_lacking(page) < FEWEST):
        return
    # A sample of a large file would miss a short form that few took, so only they are searched.
    is_narrowed = are_few and n_answering > N_SAMPLED
    most_answered = len(columns) - (page / 2 if is_narrowed else 0)
    rows = np.flatnonzero((answered > 0) & (answered <= most_answered))
    n_searched = len(rows)
    if len(rows) > N_SAMPLED:  # Not every so many, since forms are handed out in rotation.
        rows = np.random.default_rng(0).choice(rows, N_SAMPLED, replace=False)
    blanks = table.blank(rows)[:, columns] & (shown is None or shown[rows])
    is_asked = is_narrowed | ~blanks.all(axis=0)
    blanks = blanks[:, is_asked]
    asked = np.array(columns)[is_asked]
    blocks = list(_blocks(blanks, math.ceil(page) if are_few else least))
    if blocks:
        longest = max(blocks, key=lambda block: block.items.sum()).items
        share = np.logical_or.reduce([block.people for block in blocks]).mean()
        n_people = round(share * n_searched)
        lacking = table.items(asked[longest].tolist())
        found = f"{counted(n_people)} have no answer to a whole block of items, such as {lacking}"
        if n_people >= many or longest.mean() > LONGEST_PAGE:
            yield InputError("booklets", f"{found}, {_HARM}", *_REMEDIES)
            return
    if n_answering >= MANY and not is_narrowed:
        yield from _quotas(blanks)


def _quotas(blanks: Shown) -> Iterator[Finding]:
    """Each person had only some of the items, drawn for them alone."""
    shares = blanks.mean(axis=0)
    # Omitting differs from person to person. A quota of items does not.
    is_even = blanks.sum(axis=1).var() < QUOTA_VARIANCE * np.sum(shares * (1 - shares))
    if (is_even and shares.mean() > LEAST_QUOTA_BLANK) or shares.mean() > MOST_BLANK:
        found = f"each person left about {shares.mean():.0%} of the items blank"
        yield InputError("booklets", f"{found}, {_HARM}", *_REMEDIES)


def _blocks(blanks: Shown, least: int) -> Iterator[UnshownBlock]:
    """A form is what a person's blanks share with those of the people most like them. It has sharp
    edges, whereas people who run out of time stop anywhere, and those who omit do so all over."""
    cells = blanks.astype(np.float32)
    counts = cells.sum(axis=1)
    patchy = np.random.default_rng(0).permutation(np.flatnonzero(counts >= least))
    # Half of the patterns are those with the most blanks, among which a rare short form would be.
    by_count = patchy[np.argsort(-counts[patchy], kind="stable")]
    tried = np.union1d(patchy[: N_PATTERNS // 2 + 4], by_count[: N_PATTERNS // 2])
    n_alike = int(np.clip(len(patchy) // PATCHY_PER_ALIKE, FEWEST, MOST_ALIKE))
    overlaps = cells[tried] @ cells.T
    # Most patterns of omits share too little with too few others to hold a block.
    for overlap in overlaps[(overlaps >= least).sum(axis=1) >= n_alike]:
        alike = np.argpartition(counts - 2 * overlap, n_alike - 1)[:n_alike]
        block = np.logical_and.reduce(blanks[alike])
        size = block.sum()
        if not least <= size < len(block):
            continue
        given = size - cells @ block.astype(np.float32)
        had_form = given == 0
        # The fewer they are, the wider must be the gap between them and everyone else.
        margin = min(2, size // 3) if had_form.sum() >= WELL_TAKEN else size // 2
        n_nearly = np.count_nonzero((given > 0) & (given <= margin))
        beside = blanks[had_form][:, ~block].mean(axis=0)
        answer_the_rest = beside.max() < MOST_BLANK_BESIDE and beside.mean() < USUAL_BLANK_BESIDE
        if n_nearly <= MOST_NEARLY * had_form.sum() and answer_the_rest:
            yield UnshownBlock(block, had_form)


def unseen(data: Observations) -> Iterator[Finding]:
    """Items that nobody in a subgroup answered, though the others mostly did."""
    if not data.variables["subgroups"]:
        return
    items = data.items
    table = data.items.table
    answered = items.answering()
    if answered is None:
        return
    doubtful = [
        (variable, place, group)
        for variable in data.variables["subgroups"]
        for place, group in enumerate(variable.labels or (), 1)
        # A group's first few people mostly show that it saw every item.
        if table.blank(np.flatnonzero(variable.values == place)[:ENOUGH]).all(axis=0).any()
    ]
    if not doubtful:
        return
    shown = (answered > 0)[:, None] & (items.forms[1] if items.forms else True)
    given = ~table.blank(np.s_[:])
    shown = np.broadcast_to(shown, given.shape)
    n_given = given.sum(axis=0)
    n_shown = shown.sum(axis=0)
    for variable, place, group in doubtful:
        members = variable.values == place
        is_blank = ~given[members].any(axis=0) & (n_given > 0)
        if not is_blank.any():
            continue
        size = shown[members].sum(axis=0)
        omitting = 1 - n_given / (n_shown - size + 2).clip(n_given + 1)
        chance = omitting**size * table.n_items * len(variable.labels or ())
        found = is_blank & (size >= FEWEST) & (chance < UNSEEN_CHANCE)
        if found.any():
            lacking = table.items(np.flatnonzero(found).tolist())
            problem = f"nobody in the subgroup {show(group)} answered items {lacking}, {_HARM}"
            yield InputError("booklets", problem, *_REMEDIES, value=group)
