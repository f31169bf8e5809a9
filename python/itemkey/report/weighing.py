"""What `itemkey weigh` found."""

import math
from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._arguments import counted, listing, show
from ..analysis.items import analyze_items
from ..analysis.scoring import SHARED, compare_scoring
from ..builders.weighter import OptionWeighter
from ..data.dataset import Dataset
from ..data.division import BY_ITEMS, spelled_out
from ..data.points import has_points
from ..errors import InputError, Setting
from ..estimates.consistency import Reliability
from ..estimates.consistency import reliability as fixed_reliability
from ..estimates.decisions import Decisions, decisions_at
from ..estimates.reliability import ReliabilityEstimate, estimate_reliability
from ..estimates.validity import ValidityEstimate, estimate_validity
from ..inputs.labels import in_order
from .cards import cards
from .constraints import areas_of, constraints
from .exams import DECISIONS, POINTS, decision_note, points_notes, topic_sections
from .findings import (
    MOST_NAMED,
    Findings,
    Headline,
    Section,
    coding_notes,
    criterion_name,
    with_wording,
    wording_of,
)
from .key import alpha_note, key_section
from .methods import (
    building,
    equating,
    estimating,
    is_learned,
    judging_reliability,
)
from .references import methods
from .scores import (
    UNLIKE_ITEMS,
    chance_r,
    criterion_correlations,
    distribution,
    standard_error,
    testlet_note,
    weak,
)
from .tables import heading

WEAK = 0.15
"""An item-rest correlation under which an item is marked as weak."""
LEAST_GAIN = 1.01
"""An effective length. Weights that are worth less do not beat the baseline."""
MANTEL_HAENSZEL = "the Mantel-Haenszel procedure (Holland & Thayer, 1988)"
STANDARDISED = "standardised mean differences (Dorans & Kulick, 1986)"


class WeighterRun:
    """Fits a weighter, estimates how well its key will do, and analyses the items."""

    def __init__(
        self,
        weighter: OptionWeighter,
        data: Dataset,
        estimate: str,
        seed: int,
        cut: float | None = None,
    ) -> None:
        data.require_one_criterion()
        by_rest = not weighter.needs_criterion()
        if cut is not None and not by_rest:
            problem = " gives a consistency, which needs a reliability; for a criterion, validate"
            raise InputError("argument", Setting("cut"), problem)
        # People without a criterion still show what each option is worth.
        self.weighter = weighter.fit(data.judging(None) if by_rest else data)
        self.data = data
        self.seed = seed
        self.reliability: ReliabilityEstimate | None = None
        self.validity: ValidityEstimate | None = None
        self.decisions = Decisions()
        if by_rest:
            self.reliability = estimate_reliability(weighter, data, random_state=seed)
            if cut is not None:
                self.decisions = decisions_at(cut, self._scores(), self.reliability.estimate, None)
        if data.criterion is not None:
            self.validity = estimate_validity(weighter, data, method=estimate, random_state=seed)
        self.has_points = has_points(weighter.codebook_)
        keyed = weighter.codebook_.items() if data.items.answers else ()
        self.answers = {item: in_order(entry.answers) for item, entry in keyed}
        self.analysis = analyze_items(data, key=weighter.key_, **self._shared_settings())
        self.wording = wording_of(data)
        self.items = self._item_table()

    def _shared_settings(self) -> dict[str, Any]:
        """Those that say how to read the responses, which any other analysis needs too."""
        return {name: getattr(self.weighter, name) for name in SHARED}

    def _item_table(self) -> pd.DataFrame:
        items = self.analysis.items.drop(columns="probable_answer", errors="ignore")
        if self.answers:
            items.insert(0, "key", [self.answers[item] for item in items.index])
        if not self.reliability:
            used = self.data.used
            scores = self.weighter.key_.item_scores(self.data)[used]
            items["criterion_r"] = criterion_correlations(scores, self.data.target()[used])
        return with_wording(items, self.wording)

    def findings(self) -> Findings:
        topics = list(topic_sections(self.weighter.key_, self.data))
        return Findings(
            title=self._title(),
            headlines=self._headlines(),
            notes=list(self._notes()),
            facts=self._facts(topics),
            tables=[*self._forms, *topics, Section("", table=self._shown_items()), *self._dif()],
            alerts=list(self._alerts().values()),
            sections=self._sections,
            account=list(self._account()),
        )

    @property
    def _criterion(self) -> Hashable:
        return self.data.criterion.name if self.data.criterion else None

    def _title(self) -> str:
        what = f"{heading(self.weighter.method).capitalize()} weights"
        if self.has_points:
            what = "Points"
        items = counted(len(self.items), "item", "items")
        n_people = (self.reliability or self.validity or self.analysis).n_people
        title = f"{what} for {items}, from {n_people:,} people"
        if is_learned(self.weighter) and self._is_no_better():
            title += f", do not beat {self._baseline()}"
        return title

    def _headlines(self) -> dict[str, Headline]:
        learned = is_learned(self.weighter)
        headlines = {}
        if self.reliability:
            details = ["baseline", "effective_length", "testlets"]
            headlines["reliability"] = Headline(self.reliability, *details, is_learned=learned)
        if self.validity:
            details = ["n_left_out", "method"]
            headlines["validity"] = Headline(self.validity, *details, is_learned=learned)
        return headlines

    def _notes(self) -> Iterator[str]:
        if self.reliability:
            yield from self._reliability_notes(self.reliability)
        yield from decision_note(self.decisions)
        if self.has_points:
            most = sum(rule.limits[1] for rule in self.weighter.key_.rules.values())
            yield f"The exam is out of {most:g} points."
            yield from points_notes(self.weighter.key_)
        if self.weighter.reversed_:
            items = listing(self.weighter.reversed_, MOST_NAMED)
            yield f"Turned round, as running against the others: {items}."
        if self.validity:
            among = f"among the {self.validity.n_people:,} people who have it"
            yield f"Validity is against {criterion_name(self._criterion)}, {among}."

    def _account(self) -> Iterator[str]:
        if not self.answers and self.reliability:
            yield "No right answers were given, so the responses were taken as ratings."
            yield from coding_notes(self.weighter.codebook_, self.weighter.key_.items)
        if self.analysis.n_left_out:
            why = "for answering nothing"
            if self.weighter.n_items:  # Whoever answered other items still helped to choose these.
                why = "of the table for answering none of its items"
            yield f"Left out {why}: {counted(self.analysis.n_left_out)}."

    def _facts(self, topics: list[Section]) -> dict[str, Any]:
        facts = {
            "method": self.weighter.method,
            "criterion": self._criterion,
            "n_people": self.analysis.n_people,
            "n_left_out": self.analysis.n_left_out,
            "n_items": len(self.items),
            "reversed": self.weighter.reversed_,
            "seed": self.seed,
            "alpha": self.analysis.alpha,
            "flags": self.analysis.flags.to_dict(),
            "items": self.items,
            "dif": self.analysis.dif,
        }
        if self._forms:
            facts["forms"] = self._forms[0].table
        if self.decisions.cut is not None:
            facts["decisions"] = self.decisions._asdict()
        if topics:
            facts["topics"] = topics[0].table
        return facts

    def _reliability_notes(self, fit: ReliabilityEstimate) -> Iterator[str]:
        if fit.is_split_half:
            yield "Reliability is split-half."
        if self.weighter.method != "number_right" and not self.has_points:
            note = f"{self._baseline().capitalize()} gives {fit.baseline:.3f}"
            if math.isfinite(fit.effective_length):
                length = f"{fit.effective_length:.2f} times as long"
                note += f", so these weights are worth a test {length}"
            yield f"{note}."
        if self.answers and fit.estimate < fit.baseline:
            yield "The method number_right may do better here."
        yield from testlet_note(fit)
        undivided = self._over_found_testlets
        if undivided:
            yield (
                f"The halves may divide these testlets: {spelled_out(undivided.testlets)}. With "
                f"each kept whole, the reliability is {undivided.estimate:.3f}, and number right's "
                f"{undivided.baseline:.3f}."
            )

    @cached_property
    def _over_found_testlets(self) -> ReliabilityEstimate | None:
        """Claudy's halves allow only for declared testlets, so any others need a second figure."""
        fit = self.reliability
        if fit is None or not fit.is_split_half or fit.testlets or self.data.items.forms:
            return None
        undivided = estimate_reliability(
            self.weighter, self.data, split=BY_ITEMS, random_state=self.seed
        )
        return undivided if undivided.testlets else None

    def _is_no_better(self) -> bool:
        """Than the baseline, at what the weights aim for."""
        fit = self._over_found_testlets or self.reliability
        if fit:
            return fit.estimate <= fit.baseline or fit.effective_length < LEAST_GAIN
        if not (self.answers and self.validity):
            return False
        number_right = OptionWeighter("number_right", **self._shared_settings()).fit(self.data)
        return self.validity.estimate <= cast(float, number_right.apparent_validity_)

    def _sections(self) -> Iterator[Section]:
        key = self.weighter.key_
        text = constraints(self.weighter)
        if not (self.reliability or self.answers) and len(key.items) > 1:
            text += f" {alpha_note(self.analysis.alpha)}"
        yield key_section(key, self.wording, text.strip(), areas_of(self.weighter, self.data))
        yield self._items_section()
        sem = standard_error(key, self.data)
        yield distribution(self._scores(), sem, "" if self.reliability else UNLIKE_ITEMS)
        yield from self._forms
        yield from topic_sections(key, self.data)
        if not self.has_points:
            yield self._comparison()
        yield from self._dif()
        yield cards(self.analysis, self.data, self._alerts())
        yield methods(*self._methods())

    def _scores(self) -> NDArray[np.float64]:
        """Of those who answered anything."""
        return np.asarray(self.weighter.transform(self.data))[self.data.judging(None).used, 0]

    def _comparison(self) -> Section:
        compared = compare_scoring(self.weighter, self.data, random_state=self.seed)
        text = (
            "Apparent figures come from the people who gave the weights. The others are "
            "cross-validated, and are the ones to compare."
        )
        if self.reliability:
            text += " An effective length of 1.5 is worth half as many items again, scored by "
            text += f"{self._baseline()}."
        if len(self.weighter.key_.items) < len(self.data.codebook):
            text += " The other methods use all the items."
        if compared.skipped:
            text += f" These data do not suit: {', '.join(map(heading, compared.skipped))}."
        table = compared.table.rename(index=heading)
        return Section("Scoring methods compared", text, table, compared.plot())

    def _methods(self) -> Iterator[str]:
        yield building(self.weighter)
        if self.has_points:
            yield POINTS
        if self._forms:
            yield equating(self.weighter.equivalent_groups)
        yield judging_reliability(self.reliability, is_learned(self.weighter))
        if is_learned(self.weighter):
            yield estimating(self.validity)
        if self.decisions.cut is not None:
            yield DECISIONS
        if self.analysis.dif is not None:
            how = MANTEL_HAENSZEL if self.answers else STANDARDISED
            yield f"Differential item functioning was judged by {how}, against a purified total."

    def _items_section(self) -> Section:
        items = self._shown_items()
        if self.reliability:
            text = (
                f"Scored by {'number right' if self.answers else 'the key'}, the test's alpha is "
                f"{self.analysis.alpha:.3f}. A weak item has an item-rest r under {WEAK}."
            )
            note = weak(items["item_rest_r"], WEAK)
        else:
            assert self.validity is not None
            chance = chance_r(self.validity.n_people)
            text = (
                "Criterion r is the weighted item's correlation with the criterion in this sample, "
                f"which flatters it. A weak item's is under two standard errors ({chance:.2f})."
            )
            note = weak(items["criterion_r"], chance)
        if self.answers:
            text += " Difficulty is the share who were right."
        return Section("Items", text, items.assign(note=note))

    @cached_property
    def _forms(self) -> list[Section]:
        if not (self.data.items.declared.design and self.data.items.forms):
            return []
        found = fixed_reliability(self.weighter.key_, self.data, blanks_are_omits=True)
        table = cast(Reliability, found).forms
        link = "groups taken as equivalent" if self.weighter.equivalent_groups else "common items"
        text = (
            f"Scores are on one scale, through {link}, and each item's figures come from those "
            "who saw it. The reliability above is an average form's. Those below, for forms "
            "that enough people took, are not cross-validated."
        )
        if self.data.items.forms[0].column is None:
            text += " Forms are numbered as they first appear."
        return [Section("Forms", text, None if table is None or table.empty else table)]

    def _dif(self) -> Iterator[Section]:
        table = self.analysis.dif
        if table is not None:
            names = [each.name for each in self.data.variables["subgroups"]]
            yield Section(
                f"Differential item functioning by {' and by '.join(map(show, names))}",
                "Each group is compared with the reference group, among people with like total "
                f"scores. A negative {'delta' if self.answers else 'smd'} means that the group "
                "scores lower on the item. Class A is slight or unproven, B moderate and C large. "
                "A B or C is a reason to read the item, and in a small group an A clears nothing.",
                table.assign(note=np.where(table["ets_class"].isin(["B", "C"]), "review", "")),
            )

    def _baseline(self) -> str:
        if self.answers:
            return "number right"
        if self.weighter.reversed_:
            return "the sum with reversed items turned"
        return "the options' order"

    def _shown_items(self) -> pd.DataFrame:
        hidden = []
        if not self.reliability:  # Items that are keyed to a criterion need not agree.
            hidden += ["mean", "item_rest_r", "alpha_if_deleted"]
        if len(self.items) == 1:  # Its blanks are the people who were left out.
            hidden.append("blank_rate")
        return self.items.drop(columns=hidden, errors="ignore")

    def _alerts(self) -> dict[Hashable, str]:
        return {
            item: f"Item {show(item)} may be miskeyed: it is keyed {listing(self.answers[item])}, "
            f"but {show(answer)} correlates better with the other items."
            for item, answer in self.analysis.flags.items()
        }
