"""Every rule, on both sides of each of its thresholds."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pytest

import itemkey as ik
from itemkey.data import checks
from itemkey.data.checks import RULES

from . import edges as e
from .edges import flat


class Edge(NamedTuple):
    threshold: str
    """The constant, or else what is at stake. Some are in `inputs`, or elsewhere in `data`."""
    found: Any
    spared: Any
    make: Callable[[Any], ik.Dataset]
    """Given either value."""


EDGES = {
    "answers out of order": [Edge("the better fit", 51, 50, e.pivoted)],
    "mark among options": [
        Edge("RARE", 5, 6, lambda n: e.items(flat(1, 5, 19) | {"refused": n})),
        Edge("LAST_FIRST_LETTER", "EFG", "FGH", lambda letters: e.lettered(letters, "*")),
        Edge("USUAL_LETTERS", "I", "H", lambda letter: e.lettered("ABCD", letter)),
        Edge("MOST_MARKS", "*#?", "*#?_", lambda marks: e.lettered("ABCD", marks)),
    ],
    "far code": [
        Edge("LEAST_OTHERS", 5, 4, lambda n: e.items({1: 5, 2: n, 99: 1})),
        Edge("FAR", 32, 33, lambda top: e.items(flat(0, top) | {99: 1})),
        Edge("HEAP_CHANCE", 6, 4, lambda n: e.items(flat(0, 89) | {99: n})),
        Edge("LEAST_HEAPED", 3, 2, lambda n: e.items(dict.fromkeys(range(0, 99, 5), 2) | {-9: n})),
        Edge("MOST_CODES", 4, 5, e.several_codes),
        Edge("the only negative", -7, -6, lambda code: e.items(flat(1, 5, 4) | {code: 1})),
    ],
    "code past a gap": [
        Edge("LEAST_MISSING", 12, 11, lambda n: e.items(flat(1, 7, n) | {9: 1})),
        Edge("LEAST_MISSING_FOR_SLIP", 20, 19, e.past_a_gap),
        Edge("LEAST_MISSING_FROM_ONE", 4, 3, lambda n: e.items(flat(1, 4, 10) | {5: n, 9: 1})),
        Edge("FEWEST_ITEMS", 3, 2, lambda n: e.past_a_gap(50, n_items=n)),
        Edge("HIGHEST_START", 2, 3, lambda low: e.items(flat(low, 6, 30) | {9: 1})),
        Edge("SKIPPING_SHARE", 3, 4, e.skipping),
        Edge("WELL_USED", 3, 4, lambda n: e.skipping(6, n_past=n)),
    ],
    "code below the scale": [
        Edge("STANDARD_ERRORS", 40, 10, e.zeros_at_the_middle),
        Edge("LEAST_EXPECTED", 5, 4, e.dropouts),
        Edge("EXPECTED_PER_LONE", 2, 3, lambda n: e.dropouts(n_lone=n)),
        Edge("FEWEST_FOR_RUNS", 6, 5, lambda n: e.dropouts(n_items=n)),
        Edge("FEWEST_ITEMS", 3, 2, lambda n: e.dropouts(run=n)),
        Edge("LOWEST_TOP", 3, 2, lambda top: e.dropouts(top=top)),
        Edge("a sharp edge", 48, 47, lambda n: e.slips(n, 1, value=0)),
    ],
    "slip above the scale": [
        Edge("a sharp edge", 48, 47, lambda n: e.slips(n, 1, value=6)),
        Edge("a few slips", 3, 4, lambda n: e.slips(100, n, value=6)),
        Edge("RARE", 15, 16, lambda n: e.items(*[flat(1, 5, 60)] * 3, flat(1, 5, 60) | {6: n})),
    ],
    "code for an omit": [
        Edge("NEVER_RIGHT_CHANCE", 21, 20, lambda n: e.omit_code(0, 40, 1, n_items=n)),
        Edge("CLUSTERED", 4, 3, lambda n: e.omit_code(5, 10, n_each=n)),
        Edge("LEAST_CLUSTERED", 5, 4, lambda n: e.omit_code(5, n, n_each=6)),
    ],
    "ticks as decimals": [
        Edge("two last ticks", 2.4, 2.3, lambda x: e.items(flat(1, 4, 9) | {1.3: 2, x: 2})),
        Edge("a tick is an option", 2.4, 2.5, lambda x: e.items(flat(1, 4, 9) | {1.3: 2, x: 2})),
        Edge("ticks ascend", 2.4, 4.2, lambda x: e.items(flat(1, 4, 9) | {1.3: 2, x: 2})),
        Edge("one digit", 9, 10, lambda top: e.items(flat(1, top, 9) | {1.3: 2, 2.4: 2})),
    ],
    "id": [
        Edge("ENOUGH", 20, 19, lambda n: e.beside_ratings(np.arange(n))),
        Edge("CROWDED", 2, 3, lambda step: e.beside_ratings(step * np.arange(40))),
        Edge("all differ", 50, 38, lambda last: e.beside_ratings([*range(40), 60, last])),
    ],
    "personal options": [
        Edge("FEWEST_PERSONAL", 10, 9, lambda n: e.items({at + 0.5: 1 for at in range(n)})),
    ],
    "personal text": [
        Edge("FEWEST_PERSONAL", 10, 9, e.texts),
        Edge("LONE_SHARE", 5, 6, lambda n: e.texts(15, n_others=n)),
        Edge("MOST_SHARING", 2, 3, lambda n: e.texts(20, n_each=2, n_others=n)),
        Edge("ENOUGH", 20, 19, lambda n: e.texts(n, n_each=2)),
        Edge("an address", "a@b.org", "a@b", lambda text: e.items({"none": 30, text: 1})),
    ],
    "total": [
        Edge("ENOUGH", 20, 19, lambda n: e.total([1] * 6, n_people=n)),
        Edge("FEWEST_PARTS", (1, 1, 1), (1, 1), e.total),
        Edge("LIKE_WEIGHTS", (1, 1, 0.92), (1, 1, 0.88), e.total),
        Edge("UNEXPLAINED", 0.002, 0.004, lambda share: e.total(noise=share)),
        Edge("WIDER", 7, 6, lambda width: e.total(width=width)),
        Edge("SPARE_PEOPLE", 30, 29, lambda n: e.total(n_people=n, n_items=20)),
        Edge("MOST_PARTS", 600, 601, lambda n: e.total(n_people=640, n_items=n)),
    ],
    "copy of an item": [
        Edge("ENOUGH", 20, 19, lambda n: e.twice(flat(1, n))),
        Edge("AGREEMENT", 27, 26, lambda n: e.twice(flat(1, 2, n))),
        Edge("COPY_CHANCE", 6, 5, lambda n: e.twice(flat(1, 5, n))),
    ],
    "booklets": [
        Edge("ENOUGH", 20, 19, lambda n: e.booklet(10, 20, n_people=n)),
        Edge("FEWEST", 4, 3, lambda n: e.booklet(n, 20)),
        Edge("MANY", 30, 29, lambda n: e.booklet(n, 5)),
        Edge("MANY_OF_FEW", 20, 19, lambda n: e.booklet(n, 5, n_people=100)),
        Edge("MANY_OF_ALL", 50, 49, lambda n: e.booklet(n, 5, n_people=1000)),
        Edge("LONGEST_PAGE", 9, 8, lambda size: e.booklet(10, size)),
        Edge("SHORTEST_BLOCK", 3, 2, lambda size: e.booklet(100, size, n_items=16)),
        Edge("LEAST_BLOCK_SHARE", 6, 5, lambda size: e.booklet(100, size, n_items=60)),
        Edge("MOST_NEARLY", 10, 11, lambda n: e.booklet(100, 12, near=(n, 11))),
        Edge("WELL_TAKEN", 16, 15, lambda n: e.booklet(n, 20, near=(3, 12))),
        Edge("MOST_BLANK_BESIDE", 65, 75, lambda n: e.booklet(100, 12, skip_next=n)),
        Edge("USUAL_BLANK_BESIDE", 7, 9, lambda n: e.booklet(900, 20, 1200, n_omits=n)),
        Edge("MOST_BLANK", 32, 30, lambda n: e.omitting(25, n)),
        Edge("QUOTA_VARIANCE", 22, 23, lambda n: e.omitting(19, n)),
        Edge("LEAST_QUOTA_BLANK", 5, 4, e.omitting),
    ],
    "form at chance": [
        Edge("FEWEST", 5, 4, lambda n: e.shuffled_form(n, n_best=100)),
        Edge("LEAST_SHARE", 290, 300, lambda n: e.shuffled_form(6, n_best=n)),
        Edge("CLEAR_LEAD", 0.37, 0.33, lambda share: e.shuffled_form(200, right=share)),
        Edge("LUCKIEST", 4, 12, lambda n: e.shuffled_form(n_kept=n)),
        Edge("LEAST_Z", 0.6, 0.4, lambda share: e.shuffled_form(8, 200, share, 0.25, n_items=4)),
        Edge("LEAST_LOSS", 0.48, 0.41, lambda p: e.shuffled_form(right=p, agree=1, n_kept=4)),
        Edge("FEWEST_COMMON", 2, 3, lambda n: e.shuffled_form(n_kept=4, n_common=n)),
        Edge(
            "LEAST_LEAD_KEPT", 0.45, 0.6, lambda p: e.shuffled_form(agree=p, n_kept=4, n_common=4)
        ),
        Edge("SHORTEST_SECTION", 5, 4, e.weak_section),
        Edge("FEWEST_FOR_SECTION", 30, 29, lambda n: e.weak_section(n_people=n)),
        Edge("LEAST_SECTION_Z", 0.55, 0.45, lambda share: e.weak_section(5, 32, right=share)),
        Edge("LEAST_SECTION_LOSS", 0.38, 0.42, lambda share: e.weak_section(inside=share)),
        Edge("KEEPS_UP", 0.72, 0.68, lambda share: e.weak_section(outside=share)),
    ],
    "ambiguous blank": [
        Edge("a thin tail", 8, 9, lambda n: e.criterion(flat(0, 7, n) | {9: 1}, blank=9)),
        Edge("a near value", 6, 5, lambda top: e.criterion(flat(0, top, 4) | {9: 1}, blank=9)),
        Edge("a heap inside", 13, 12, lambda n: e.criterion(flat(0, 20, 4) | {9: n}, blank=9)),
    ],
    "code in a variable": [
        Edge("FAR", 32, 33, lambda top: e.criterion(flat(0, top) | {99: 1})),
        Edge("LEAST_MISSING", 12, 11, lambda n: e.criterion(flat(1, 7, n) | {9: 1})),
        Edge("enough beside -1", 9, 8, lambda n: e.criterion({-1: 2, 0: n, 1: 9})),
        Edge("-1 among all", 19, 20, lambda n: e.criterion({-1: n, 0: 50, 1: 50})),
        Edge("-1 against 1", 9, 10, lambda n: e.criterion({-1: n, 0: 80, 1: 20})),
    ],
    "unseen by a subgroup": [
        Edge("FEWEST", 4, 3, e.subgroup),
        Edge("UNSEEN_CHANCE", 11, 10, lambda n: e.subgroup(n, n_omitting=30)),
    ],
    "copy of the criterion": [
        Edge("ENOUGH", 20, 19, lambda n: e.near_the_criterion(1, n_people=n)),
        Edge("ENOUGH_FOR_CLASSES", 40, 39, lambda n: e.top_of_the_criterion(n, 15)),
        Edge("LEAST_UNUSUAL", 5, 4, lambda n: e.top_of_the_criterion(100, n)),
        Edge("COPY_R", 0.9993, 0.9985, e.near_the_criterion),
        Edge("EDITED_COPY_R", 0.98, 0.96, lambda r: e.near_the_criterion(r, n_changed=4)),
        Edge("MOSTLY_SAME", 10, 11, lambda n: e.near_the_criterion(0.99, n_changed=n)),
    ],
    "repeated people": [
        Edge("LEAST_REPEATED", 5, 4, e.entered_twice),
        Edge("LEAST_SHARE", 21, 20, lambda n: e.entered_twice(n, n_people=1000)),
        Edge("FEWEST_ITEMS", 4, 3, lambda n: e.entered_twice(8, n_people=8, n_items=n)),
        Edge("ENOUGH", 20, 19, lambda n: e.entered_twice(8, n_people=n, n_items=3)),
        Edge("SHORT_TEST", 12, 11, lambda n: e.entered_twice(9, n_items=n, has_neighbours=True)),
    ],
}

EFFORT = {
    "blanks": {"N_SAMPLED", "N_PATTERNS", "PATCHY_PER_ALIKE", "MOST_ALIKE"},
    "codes": {"MOST_PEOPLE", "MOST_ITEMS"},
    "columns": {"N_FOR_IDS", "N_FOR_TOTALS", "N_FOR_TICKS"},
    "people": {"N_COMPARED"},
    "versions": {"N_SAMPLED"},
}
"""Constants that set how much is searched, and draw no line between sound data and the rest."""


def objects(rule, data):
    is_run = rule.needs is None or rule.needs in data.items.traits
    return is_run and bool(data.found_by(rule))


@pytest.mark.parametrize(
    ("rule", "edge"),
    [
        pytest.param(rule, edge, id=f"{rule.name}: {edge.threshold}")
        for rule in RULES
        for edge in EDGES.get(rule.name, ())
    ],
)
def test_a_rule_objects_on_one_side_only(rule, edge):
    assert objects(rule, edge.make(edge.found))
    assert not objects(rule, edge.make(edge.spared))


def test_every_rule_has_an_edge():
    assert {name for name, edges in EDGES.items() if edges} == {rule.name for rule in RULES}


@pytest.mark.parametrize("module", sorted({rule.find.__module__ for rule in RULES}))
def test_every_constant_has_an_edge(module):
    name = module.rpartition(".")[2]
    source = Path(checks.__file__).with_name(f"{name}.py").read_text(encoding="utf-8")
    assigned = re.findall(r"^([A-Z][A-Z_, ]*) = ", source, re.MULTILINE)
    rules = [rule for rule in RULES if rule.find.__module__ == module]
    tested = {edge.threshold for rule in rules for edge in EDGES.get(rule.name, ())}
    assert set(", ".join(assigned).split(", ")) <= tested | EFFORT.get(name, set())


@pytest.mark.parametrize(
    ("tops", "n_each", "before", "after"),
    [
        pytest.param([5], 9, "1 to 5 or more", "1 to 5", id="CLOSED"),
        pytest.param([9], 29, "1 to 9 or more", "1 to 9", id="CLOSED_IF_LONG"),
        pytest.param([4, 7, 7, 7], 58, "1 to 4 or more", "1 to 4", id="CLOSED_BESIDE_LONGER"),
        pytest.param([5, 6, 6, 6], 58, "1 to 6", "1 to 5", id="one point short"),
        pytest.param([4, 7, 7, 7], 20, "1 to 7", "1 to 4 or more", id="SPLIT"),
    ],
)
def test_an_inferred_scale_changes_at_its_threshold(tops, n_each, before, after):
    """The rules judge responses by these scales. Each item has `n_each` on every point."""
    for n, expected in (n_each - 1, before), (n_each, after):
        data = e.items(*(flat(1, top, n) for top in tops))
        assert data.codebook.to_frame()["options"].iloc[0] == expected


@pytest.mark.parametrize(("n_people", "labels"), [(4, ["Asia"]), (5, ["Asia", "NA"])])
def test_na_is_a_subgroup_from_one_person_in_twenty(n_people, labels):
    regions = ["NA"] * n_people + ["Asia"] * (100 - n_people)
    [variable] = ik.Dataset(e.ratings(100, 3), subgroups=regions).variables["subgroups"]
    assert variable.labels == labels


def test_a_covariate_with_a_word_may_have_five_numbers_as_categories():
    def with_numbers(n_numbers):
        values = np.resize(np.array([*range(n_numbers), "other"], object), 60)
        return ik.Dataset(e.ratings(60, 3), covariates=values).variables["covariates"]

    assert len(with_numbers(5)[0].labels) == 6
    with pytest.raises(ik.InputError, match="holds numbers, but also 'other'"):
        with_numbers(6)
