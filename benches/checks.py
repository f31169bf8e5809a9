"""How often the checks refuse sound data, and how often they catch a planted code.

    python -m benches.checks [SEED] [SAMPLES]

Each source gives SAMPLES at each of five sizes. A sample is refused if building a key on it fails,
or scoring as many new people with that key does.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

import itemkey as ik
from itemkey.data.checks import RULES
from tests import sound


def samples(rng: np.random.Generator, n_samples: int) -> Iterator[tuple[str, str, Any, Any, Any]]:
    draws = list(product(sound.SIZES, range(n_samples)))
    for name in sound.SYNTHETIC:
        for n, _ in draws:
            yield "synthetic", name, *sound.synthetic(name, rng, n)
    for name in sound.REAL.split():
        table = sound.real_table(name)
        for n, _ in draws:
            yield "real", name, *sound.drawn(table, rng, n), None


def alarms(X: Any, answers: Any, rng: np.random.Generator) -> list[str]:
    """The rules that find something, with one column as the criterion and random subgroups."""
    subgroups = rng.integers(3, size=len(X))
    y = rng.normal(size=len(X))
    if answers is None:
        columns = np.asarray(X, float)
        criterion = rng.integers(columns.shape[1])
        X, y = np.delete(columns, criterion, axis=1), columns[:, criterion]
    data = ik.Dataset(X, y, answers=answers, subgroups=subgroups)
    rules = [rule for rule in RULES if rule.needs in (None, *data.items.traits)]
    return [rule.name for rule in rules if data.found_by(rule)]


def main(seed: int = 0, n_samples: int = 20) -> None:
    rng = np.random.default_rng(seed)
    n_drawn, refused, found = Counter[str](), Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for kind, name, X, new, answers in samples(rng, n_samples):
        n_drawn[kind] += 1
        refused[kind, name] += sound.refusal(X, new, answers, rng) is not None
        found.update((rule, name) for rule in alarms(X, answers, rng))
    for kind, total in n_drawn.items():
        sources = {name: count for (of, name), count in (+refused).items() if of == kind}
        print(f"{kind}: {sum(sources.values()) / total:.2%} of {total:,} refused, {sources}")
    for rule in RULES:
        sources = {name: count for (of, name), count in found.items() if of == rule.name}
        print(f"{rule.name:24}{sum(sources.values()) / n_drawn.total():8.4f}  {sources or ''}")
    draws = product(sound.SCALES, sound.SIZES, range(4 * n_samples))
    caught = [sound.is_caught(*sound.planted(name, rng, n)) for name, n, _ in draws]
    print(f"{np.mean(caught):.2%} of {len(caught):,} planted codes caught")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
