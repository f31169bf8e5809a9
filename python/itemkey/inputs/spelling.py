"""Give each option one spelling."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from .._arguments import listing
from ..errors import Argument, InputError
from .labels import NOT_AVAILABLE, TRUTH, Label, fold, identity
from .text import letter_set, option

Counts = Mapping[Label, int]
"""How many gave each response."""


def spell(
    tallies: Mapping[str, Counts],
    known: Mapping[str, Collection[Label]],
    letter_sets: bool | None,
) -> dict[str, dict[Label, Label]]:
    """For each column, map what was typed to its option, or to the empty text for a blank.

    `tallies` counts each column's values. A column's `known` options settle what the rest of the
    file otherwise has to: whether `DB` is a word, `NA` an option, or `agree` spelled `Agree`.
    """
    context = {name: {*tally, *known.get(name, ())} for name, tally in tallies.items()}
    lettered = {name for name, values in context.items() if _are_letter_sets(values)}
    words: Counter[Label] = Counter()
    for name, tally in tallies.items():
        if name not in lettered and not _are_numbers(context[name]):
            words.update(tally)
    # Later entries win: the commonest spelling, with ties settled whatever the row order.
    usual = {
        _bare(word): word for word in sorted(words, key=lambda w: (words[w], str(w).swapcase()))
    }

    spellings = {}
    for name, tally in tallies.items():
        values = context[name]
        options = known.get(name, ())
        # A few people may all have answered "bad", or "NA", where other columns show words.
        among_words = not options and all(len(str(v)) > 1 and _bare(v) in usual for v in values)
        unsure = not options and bool(words) and all(fold(v) in NOT_AVAILABLE for v in values)
        if _are_numbers(values) and not unsure:
            spelled = {v: "" if isinstance(v, str) else v for v in tally}
        elif name in lettered and letter_sets is not False and not among_words:
            if letter_sets is None and not options:
                _refuse_rankings(name, tally)
            spelled = {v: letter_set(v) or v for v in tally}
        elif name in lettered and not among_words:
            spelled = {v: str(v).upper() if letter_set(v) else v for v in tally}
        else:
            spelled = {v: usual.get(_bare(v), v) for v in tally}
        declared = {_bare(option): option for option in options}
        spellings[name] = {
            v: v if v in options else declared.get(_bare(v), spelled[v]) for v in tally
        }
    return spellings


def places_among(options: Sequence[Label], responses: Collection[Label]) -> list[int | None]:
    """Each response's place among known options: as it is spelled, or else as they might be."""
    exact = {known: place for place, known in enumerate(options)}
    places = [exact.get(response) for response in responses]
    if None not in places:
        return places
    sets = [letter_set(known) for known in options if isinstance(known, str)]
    are_sets = None not in sets and len(set(sets)) == len(sets)

    def plain(response: Label) -> Label:
        parsed = option(response) if isinstance(response, str) else response
        bare = _bare(identity(parsed))
        return (are_sets and letter_set(parsed)) or TRUTH.get(bare, bare)

    loose = {plain(known): place for known, place in reversed(exact.items())}
    return [exact.get(response, loose.get(plain(response))) for response in responses]


def one_spelling(names: Sequence[str | None]) -> list[str | None]:
    """Names, such as items' topics, with the commonest spelling of each, or else the first."""
    counts = Counter(name for name in names if name is not None)
    usual = {_bare(name): name for name, _ in reversed(counts.most_common())}
    return [None if name is None else usual[_bare(name)] for name in names]


def _bare(response: Label) -> Label:
    """A word whatever its case and its letters' width, and without a closing full stop."""
    if not isinstance(response, str):
        return response
    word = unicodedata.normalize("NFKC", response).casefold()
    return word[:-1] if word.endswith(".") and word[-3:-1].isalpha() else word


def _are_numbers(values: Iterable[Label]) -> bool:
    return all(not isinstance(v, str) or fold(v) in NOT_AVAILABLE for v in values)


def _are_letter_sets(values: Collection[Label]) -> bool:
    """Marks such as `*` and `NA` say nothing, nor does an `omit` beside `A` and `B`."""
    sets = list(filter(None, map(letter_set, values)))
    telling = [v for v in values if len(str(v)) > 1 and fold(v) not in NOT_AVAILABLE]
    return bool(sets) and (all(map(letter_set, telling)) or sum(len(s) == 1 for s in sets) > 1)


def is_ranking(tally: Counts) -> bool:
    """Whether the responses are the same letters in several orders."""
    sets = set(map(letter_set, tally))
    return len(sets) == 1 and len(sets.pop() or "") > 2 and len(set(map(fold, tally))) > 2


def _refuse_rankings(name: str, tally: Counts) -> None:
    if is_ranking(tally):
        problem = f"item {name!r} holds the same letters in several orders ({listing(tally, 3)})"
        raise InputError(
            "letter_sets", problem, "; give ", Argument("letter_sets", False),
            " if the order matters, or ", Argument("letter_sets", True), " if not", item=name,
        )  # fmt: skip
