"""Everyday jobs, on synthetic data: frames, blanks, letters, covariates and finished keys."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import itemkey as ik
from benches import tuned, tuned_shrunk
from benches import tuned_everyday as rival


@dataclass
class Race:
    """Itemkey and tuned NumPy return different things here, so each job says how they agree."""

    ours: Callable[[], Any]
    theirs: Callable[[], Any]
    agrees: Callable[[Any, Any], bool]

    @property
    def calls(self) -> dict[str, Callable[[], Any]]:
        return {"itemkey": self.ours, "tuned": self.theirs}

    def check(self) -> None:
        assert self.agrees(self.ours(), self.theirs())


def ratings(n: int, p: int) -> tuple[NDArray, NDArray]:
    rng = np.random.default_rng(1)
    traits = rng.standard_normal((n, 8), dtype=np.float32)
    loadings = rng.normal(0, 0.25, (8, p)).astype(np.float32)
    loadings[0] = np.abs(loadings[0]) + 0.3
    latent = traits @ loadings + rng.standard_normal((n, p), dtype=np.float32)
    return np.clip(np.rint(3 + latent), 1, 5).astype(np.uint8), traits[:, 0] + rng.normal(size=n)


def survey(n: int, p: int) -> tuple[pd.DataFrame, NDArray]:
    """A frame of doubles with 3% blanks, as `read_csv` gives."""
    items, y = ratings(n, p)
    is_blank = np.random.default_rng(2).random((n, p)) < 0.03
    return pd.DataFrame(np.where(is_blank, np.nan, items)).add_prefix("q"), y


def exam(n: int, p: int) -> tuple[NDArray, NDArray]:
    rng = np.random.default_rng(1)
    slopes = rng.normal(0, 0.5, (p, 4))
    appeal = (rng.normal(size=(n, 1, 1)) + 1) * slopes + rng.gumbel(size=(n, p, 4))
    chosen = (appeal.argmax(axis=2) + 1) * (rng.random((n, p)) > 0.02)
    return chosen.astype(np.uint8), slopes.argmax(axis=1) + 1


def lettered(n: int, p: int) -> tuple[pd.DataFrame, NDArray, Any]:
    chosen, answers = exam(n, p)
    letters = np.array(list(rival.LETTERS))
    frame = pd.DataFrame(letters[chosen], dtype="str").add_prefix("q")
    return frame, answers, ik.OptionWeighter(answers=letters[answers].tolist(), blank="-")


def staged(k: int, n_stages: int = 3) -> Any:
    return ik.ItemSelector(k, "staged", n_stages=n_stages, standardize=False)


def near(tolerance: float) -> Callable[[Any, Any], bool]:
    return lambda ours, theirs: np.allclose(ours, theirs, rtol=0, atol=tolerance, equal_nan=True)


def but_for_a_constant(ours: Any, theirs: Any) -> bool:
    return np.ptp(np.asarray(ours) - theirs) < 1e-6


def as_valid(frame: pd.DataFrame, y: NDArray) -> Callable[[Any, Any], bool]:
    def agrees(fitted: Any, signs: NDArray) -> bool:
        scores = [
            np.asarray(fitted.key_.score(frame)),
            rival.filled(frame.filter(like="q")) @ signs,
        ]
        ours, theirs = np.corrcoef([y, *scores])[0, 1:]
        return ours > theirs - 0.02

    return agrees


def score_bytes(n: int, p: int) -> Race:
    items, y = ratings(n, p)
    key, weights = ik.ItemSelector(20).fit(items[:2000], y[:2000]).key_, np.zeros(p, np.float32)
    weights[key.to_frame()["item"].to_numpy(int)] = key.to_frame()["weight"]
    calls = lambda: key.score(items), lambda: rival.score_bytes(items, weights)
    return Race(*calls, but_for_a_constant)


def score_frame(n: int, p: int) -> Race:
    frame, y = survey(n, p)
    key = ik.ItemSelector(20).fit(frame[:2000], y[:2000]).key_
    table = key.to_frame()
    rule = list(table["item"]), table["weight"].to_numpy(), table["fill"].to_numpy()
    calls = lambda: key.score(frame), lambda: rival.score_frame(frame, *rule)
    return Race(*calls, but_for_a_constant)


def score_letters(n: int, p: int) -> Race:
    frame, _, weighter = lettered(n, p)
    key, table = weighter.fit(frame[:2000]).key_, np.zeros((p, 5))
    for row in key.to_frame().itertuples():
        option = 0 if pd.isna(row.response) else rival.LETTERS.index(row.response)
        table[int(row.item[1:]), option] = row.weight
    calls = lambda: key.score(frame), lambda: rival.score_options(rival.codes(frame), table)
    return Race(*calls, but_for_a_constant)


def inventory(n: int, n_scales: int) -> tuple[pd.DataFrame, Any, NDArray]:
    frame = survey(n, 10 * n_scales)[0]
    signs = {f"s{scale}": list(frame)[10 * scale : 10 * scale + 10] for scale in range(n_scales)}
    return frame, ik.Key.from_signs(signs, scale=(1, 5)), np.eye(n_scales).repeat(10, axis=0)


def score_scales(n: int, n_scales: int) -> Race:
    frame, key, members = inventory(n, n_scales)
    calls = lambda: key.score(frame), lambda: rival.score_scales(frame, members)

    def agrees(ours: Any, theirs: Any) -> bool:
        return np.nanmax(np.abs(np.asarray(ours) - theirs)) < 1e-6

    return Race(*calls, agrees)


def scale_reliabilities(n: int, n_scales: int) -> Race:
    frame, key, members = inventory(n, n_scales)
    members = members.astype(np.float32)
    calls = lambda: ik.reliability(key, frame), lambda: rival.scale_reliabilities(frame, members)

    def agrees(ours: Any, theirs: Any) -> bool:
        return near(0.02)(np.asarray(ours.alpha), theirs[0])

    return Race(*calls, agrees)


def default_key(n: int, p: int) -> Race:
    frame, y = survey(n, p)

    def ours() -> Any:
        return ik.ItemSelector(20).fit(frame, y)

    def theirs() -> Any:
        return tuned_shrunk.select(rival.filled(frame), y, 20)

    return Race(ours, theirs, as_valid(frame, y))


def key_with_covariates(n: int, p: int) -> Race:
    items, y = survey(n, p)
    known = np.random.default_rng(3).normal(size=(n, 2)) + 0.3 * y[:, None]
    frame = items.assign(age=known[:, 0], gpa=known[:, 1])

    def ours() -> Any:
        return ik.ItemSelector(20, covariates=["age", "gpa"]).fit(frame, y)

    def theirs() -> Any:
        return tuned_shrunk.select(*rival.partialled(rival.filled(items), y, known), 20)

    return Race(ours, theirs, as_valid(frame, y))


def staged_key(n: int, p: int) -> Race:
    frame, y = survey(n, p)
    calls = (
        lambda: staged(20).fit(frame, y),
        lambda: tuned.select_items(rival.filled(frame), y, 20, 3),
    )
    return Race(*calls, as_valid(frame, y))


def darlington(n: int, p: int) -> Race:
    frame, y = survey(n, p)
    rng = np.random.default_rng(3)
    parts = np.array([rng.permutation(n) % 3 for _ in range(100)])

    def ours() -> Any:
        return ik.estimate_validity(staged(50), frame, y, "darlington", parts=parts).estimate

    def theirs() -> Any:
        return tuned.darlington(rival.filled(frame), y, parts, 50, 3)

    return Race(ours, theirs, near(0.01))


def leave_one_out(n: int, p: int) -> Race:
    frame, y = survey(n, p)

    def ours() -> Any:
        return ik.estimate_validity(staged(50, 1), frame, y, "loo").estimate

    def theirs() -> Any:
        return tuned.leave_one_out(rival.filled(frame), y, 50, 1)

    return Race(ours, theirs, near(0.01))


def study(size: int, p: int, mixed: bool) -> Race:
    frame, y = survey(1555, p)
    if mixed:
        frame = frame.fillna(3).assign(q0=np.random.default_rng(3).normal(3, 1, 1555))
    plan = {"methods": ["darlington"], "n_repeats": 1, "truth": "population", "random_state": 1}

    def ours() -> NDArray:
        found = ik.simulate_validity(
            staged(50), frame, y, sample_sizes=[size], n_replications=1000, **plan
        )
        return found.records[["true_validity", "estimate"]].to_numpy().mean(axis=0)

    def theirs() -> Any:
        return tuned.validity_study(rival.filled(frame), y, size, 1000, 1, 50, 3).mean(axis=0)

    return Race(ours, theirs, near(0.015))


def permutations(n: int, p: int) -> Race:
    frame, y = survey(n, p)

    def ours() -> Any:
        return ik.permutation_test(staged(10, 1), frame, y, n_permutations=999, random_state=0)

    def theirs() -> Any:
        return rival.null_formulas(rival.filled(frame), y, 10, 999)

    def agrees(test: Any, null: Any) -> bool:
        return abs(test.null_distribution.std() / null.std() - 1) < 0.25

    return Race(ours, theirs, agrees)


def short_form(n: int, p: int) -> Race:
    frame, selector = survey(n, p)[0], ik.ItemSelector(10, against="rest")
    plan = {"n_folds": 10, "n_repeats": 1, "random_state": 0}

    def ours() -> Any:
        return ik.estimate_reliability(selector, frame, **plan).estimate

    def theirs() -> Any:
        return rival.short_form_folds(rival.filled(frame), 10)

    def agrees(_: Any, alpha: Any) -> bool:
        return ik.reliability(selector.fit(frame).key_, frame).alpha > alpha - 0.02

    return Race(ours, theirs, agrees)


def biodata(n: int, p: int) -> Race:
    (frame, y), weighter = survey(n, p), ik.OptionWeighter(against="criterion")

    def ours() -> Any:
        return ik.estimate_validity(weighter, frame, y, n_repeats=6, random_state=0).estimate

    def theirs() -> Any:
        return rival.option_ridge_folds(frame.to_numpy(), y, 6)

    return Race(ours, theirs, lambda found, ridge: found > ridge - 0.01)


def weigh_letters(n: int, p: int) -> Race:
    frame, answers, weighter = lettered(n, p)

    def agrees(fitted: Any, table: NDArray) -> bool:
        scores = rival.score_options(rival.codes(frame), table)
        return np.corrcoef(fitted.key_.score(frame), scores)[0, 1] > 0.99

    def theirs() -> Any:
        return tuned.option_weights(rival.codes(frame), answers, 4, "guttman")

    return Race(lambda: weighter.fit(frame), theirs, agrees)


def item_analysis(n: int, p: int) -> Race:
    (chosen, answers), focal = exam(n, p), np.arange(n) % 3 == 0
    frame = pd.DataFrame(chosen.astype(np.int64)).add_prefix("q")

    def ours() -> tuple[Any, Any]:
        found = ik.analyze_items(frame, answers, blank=0, subgroups=focal)
        return found.items["item_rest_r"], found.dif["delta"]

    def theirs() -> Any:
        return rival.item_analysis(frame.to_numpy().astype(np.uint8), answers, focal)

    def agrees(found: Any, table: Any) -> bool:
        return near(1e-3)(found[0], table[0]) and np.median(abs(found[1] - table[1])) < 0.2

    return Race(ours, theirs, agrees)


EVERYDAY: dict[str, Callable[[], Race]] = {
    "scoring bytes, 500000x50": partial(score_bytes, 500_000, 50),
    "scoring a frame, 200000x50": partial(score_frame, 200_000, 50),
    "scoring a frame, 1000x50": partial(score_frame, 1000, 50),
    "scoring letters, 100000x30": partial(score_letters, 100_000, 30),
    "scoring 5 scales, 100000": partial(score_scales, 100_000, 5),
    "reliability of 5 scales, 500": partial(scale_reliabilities, 500, 5),
    "reliability of 30 scales, 5000": partial(scale_reliabilities, 5000, 30),
    "default key from a frame, 300x50": partial(default_key, 300, 50),
    "default key from a frame, 20000x200": partial(default_key, 20_000, 200),
    "default key with covariates, 20000x200": partial(key_with_covariates, 20_000, 200),
    "staged key from a frame, 20000x200": partial(staged_key, 20_000, 200),
    "Formula 1 with blanks, 168x197": partial(darlington, 168, 197),
    "leave-one-out with blanks, 1555x197": partial(leave_one_out, 1555, 197),
    "study with blanks, 1000 of 168x197": partial(study, 168, 197, mixed=False),
    "study with one measure, 1000 of 168x197": partial(study, 168, 197, mixed=True),
    "permutation test, 999 of 300x50": partial(permutations, 300, 50),
    "short form's estimate, 10000x100": partial(short_form, 10_000, 100),
    "biodata estimate, 10000x100": partial(biodata, 10_000, 100),
    "default weights for letters, 50000x60": partial(weigh_letters, 50_000, 60),
    "item analysis and DIF, 500x30": partial(item_analysis, 500, 30),
    "item analysis and DIF, 50000x60": partial(item_analysis, 50_000, 60),
}
