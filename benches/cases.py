"""Jobs that itemkey and its rivals all do, on synthetic data."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LassoCV
from sklearn.model_selection import LeaveOneOut

import itemkey as ik
from benches import tuned, tuned_models, tuned_shrunk
from tests import plain, plain_selection, plain_weights


@dataclass
class Case:
    """Every call returns figures that must lie within `tolerance` of the first rival's.

    That is plain NumPy, except where it is too slow to race. A rival may be itemkey itself on an
    easier form of the job, so that its ratio, below 1, shows what the harder form costs.
    """

    calls: dict[str, Callable[[], Any]]
    tolerance: float = 1e-8
    rough: float = 0.02
    """For the rivals, some of which work in single precision or by another method."""

    def check(self) -> None:
        expected = next(call for name, call in self.calls.items() if name != "itemkey")()
        for name, call in self.calls.items():
            tolerance = self.tolerance if name == "itemkey" else max(self.rough, self.tolerance)
            np.testing.assert_allclose(call(), expected, rtol=0, atol=tolerance, err_msg=name)


def ratings(n: int, p: int) -> tuple[Any, Any]:
    population = ik.synthetic.interests(n, p, communality=0.3, response_style=0.1)
    return population.X, population.y + np.random.default_rng(0).normal(size=n)


def exam(n: int, p: int) -> tuple[Any, Any]:
    population = ik.synthetic.exam(n, p)
    return population.X, population.answers


def correlation(n: int, p: int, kind: str) -> Case:
    X, rng = ratings(n, p)[0], np.random.default_rng(0)
    if kind == "blanks":
        X = np.where(rng.random(X.shape) < 0.2, np.nan, X)
    elif kind == "continuous":
        X = X + rng.normal(size=X.shape)
    expert = (
        partial(np.corrcoef, rowvar=False) if kind == "continuous" else tuned.correlation_matrix
    )
    functions = {
        "itemkey": ik.correlation_matrix,
        "plain": plain.correlation_matrix,
        "tuned": expert,
    }
    if kind == "blanks":
        functions["pandas"] = lambda X: pd.DataFrame(X).corr()
    return Case({name: partial(function, X) for name, function in functions.items()})


def default_key(n: int, p: int) -> Case:
    """Each scores 500 new people, too few to show in the time, and the validities are compared."""
    X, y = ratings(n + 500, p)
    (X, new), (y, known) = np.split(X, [n]), np.split(y, [n])

    def validity(signs: Any) -> float:
        items = np.flatnonzero(signs)
        return plain.pearson(new[:, items] @ signs[items], known)

    calls = {
        "itemkey": lambda: ik.ItemSelector(20).fit(X, y).score(new, known),
        "tuned": lambda: validity(tuned_shrunk.select(X, y, 20)),
    }
    return Case(calls, tolerance=0.08)


def default_estimate(n: int, p: int, n_repeats: int) -> Case:
    X, y = ratings(n, p)

    def ours() -> float:
        found = ik.estimate_validity(ik.ItemSelector(20), X, y, n_repeats=n_repeats, random_state=1)
        found.confidence_interval()
        return found.estimate

    calls = {"itemkey": ours, "tuned": lambda: tuned_shrunk.estimate(X, y, 20, n_repeats)}
    return Case(calls, tolerance=1.2 / n**0.5)


def default_study(n: int, p: int) -> Case:
    X, y = ratings(1555, p)
    calls = {
        "itemkey": partial(study_means, ik.ItemSelector(20), X, y, n, 200),
        "tuned": lambda: tuned_shrunk.validity_study(X, y, n, 200, 1, 20).mean(axis=0),
    }
    return Case(calls, tolerance=0.025)


def study_means(builder: Any, X: Any, y: Any, n: int, count: int, **changes: Any) -> list[float]:
    """Darlington's design, which the rivals follow: one split, and everyone as the truth."""
    plan = {"methods": ["darlington"], "n_repeats": 1, "truth": "population", "random_state": 1}
    records = ik.simulate_validity(
        builder, X, y, sample_sizes=[n], n_replications=count, **plan | changes
    ).records
    return [records[column].to_numpy().mean() for column in ("true_validity", "estimate")]


def selection(n: int, p: int, kind: str = "ratings") -> Case:
    X, y = ratings(n, p)
    if kind == "continuous":
        X = X + np.random.default_rng(1).normal(size=X.shape)
    return Case(
        {
            "itemkey": lambda: ik.ItemSelector(50, "staged").fit(X, y).key_.items,
            "plain": lambda: np.flatnonzero(plain.select_items(X, y, 50, 3).signs),
            "tuned": lambda: np.flatnonzero(tuned.select_items(X, y, 50, 3)),
        }
    )


def optimal_weights(n: int, p: int) -> Case:
    """The lasso builds another key, so the rivals agree only roughly on the validity."""
    X, y = ratings(n + 2000, p)
    new, (X, y) = (X[n:].astype(float), y[n:]), (X[:n], y[:n])
    fits = {
        "itemkey": lambda: ik.ItemSelector(20, weights="optimal").fit(X, y).key_.score,
        "plain": lambda: plain_selection.select_shrunk(X, y, 20, "optimal"),
        "scikit-learn": lambda: LassoCV(max_iter=10_000).fit(X, y).predict,
    }
    validity = lambda fit: plain.pearson(fit()(new[0]), new[1])  # noqa: E731
    return Case({name: partial(validity, fit) for name, fit in fits.items()}, rough=0.08)


def darlington(n: int, p: int) -> Case:
    (X, y), rng = ratings(n, p), np.random.default_rng(0)
    parts = np.array([rng.permutation(n) % 3 for _ in range(100)])
    selector, build = (
        ik.ItemSelector(50, "staged"),
        partial(plain.select_items, n_items=50, n_stages=3),
    )
    return Case(
        {
            "itemkey": lambda: (
                ik.estimate_validity(selector, X, y, "darlington", parts=parts).estimate
            ),
            "plain": lambda: plain.darlington(build, X, y, parts),
            "tuned": lambda: tuned.darlington(X, y, parts, 50, 3),
        }
    )


def leave_one_out(n: int, p: int, n_stages: int) -> Case:
    X, y = ratings(n, p)
    selector = ik.ItemSelector(50, "staged", n_stages=n_stages)
    build = partial(plain.select_items, n_items=50, n_stages=n_stages)

    def k_best() -> float:
        standard = []
        for rest, (person,) in LeaveOneOut().split(X):
            chosen = X[:, SelectKBest(f_regression, k=50).fit(X[rest], y[rest]).get_support()]
            scores = chosen @ np.sign((y[rest] - y[rest].mean()) @ chosen[rest])
            standard.append((scores[person] - scores[rest].mean()) / scores[rest].std())
        return plain.pearson(np.array(standard), y)

    calls = {
        "itemkey": lambda: ik.estimate_validity(selector, X, y, "loo").estimate,
        "plain": lambda: plain.leave_one_out(build, X, y)[0],
        "tuned": lambda: tuned.leave_one_out(X, y, 50, n_stages),
    }
    return Case(calls | {"scikit-learn": k_best} if n_stages == 1 else calls)


def weights(n: int, p: int, method: str) -> Case:
    X, answers = exam(n, p)
    first = lambda table: plain.item_scores(table, X[:1]).sum()  # noqa: E731
    calls = {
        "itemkey": lambda: (
            ik.OptionWeighter(method, answers=answers, blank=0).fit(X).key_.score(X[:1])[0]
        )
    }
    if method == "shrunk":
        return Case(calls | {"plain": lambda: first(plain_weights.shrunk_weights(X, answers, 4))})
    for name, rival in {"plain": plain, "tuned": tuned}.items():
        calls[name] = lambda rival=rival: first(rival.option_weights(X, answers, 4, method))
    return Case(calls)


def correspondence(n: int, p: int) -> Case:
    """Converged Guttman scores are close to a correspondence analysis's first dimension."""
    import prince

    population = ik.synthetic.exam(n, p, omit_rate=0, discrimination=1)
    X, answers = population.X, population.answers
    frame, right = pd.DataFrame(X).astype("category"), (answers == X).sum(axis=1)
    scorers = {
        "itemkey": lambda: ik.OptionWeighter("guttman", answers=answers, n_iter=10).fit_transform(
            X
        )[:, 0],
        "plain": lambda: plain.item_scores(
            plain.option_weights(X, answers, 4, "guttman", n_iter=10), X
        ).sum(axis=1),
        "prince": lambda: prince.MCA(1, random_state=0).fit_transform(frame)[0].to_numpy(),
    }
    agreement = lambda scorer: abs(plain.pearson(scorer(), right))  # noqa: E731
    return Case({name: partial(agreement, scorer) for name, scorer in scorers.items()}, rough=0.002)


def validity_study(n: int, p: int, n_stages: int) -> Case:
    """Each draws its own samples, so the means agree within Monte Carlo error."""
    X, y = ratings(1555, p)
    selector = ik.ItemSelector(50, "staged", n_stages=n_stages)
    build = partial(plain.select_items, n_items=50, n_stages=n_stages)
    calls = {
        "itemkey": partial(study_means, selector, X, y, n, 1000),
        "plain": lambda: plain.validity_study(build, X, y, n, 1000, 1).mean(axis=0),
        "tuned": lambda: tuned.validity_study(X, y, n, 1000, 1, 50, n_stages).mean(axis=0),
    }
    return Case(calls, tolerance=0.015)


def model_study(builder: Any, rival: Any, n: int, p: int, count: int) -> Case:
    model = ik.synthetic.RatingModel(p)
    covariances = model.correlations * np.outer(model.sds, model.sds)
    known = model._loadings, model._margins.parameters, model._weights, covariances
    calls = {
        "itemkey": partial(study_means, builder, model, None, n, count),
        "tuned": lambda: tuned_models.validity_study(rival, *known, n, count, 1).mean(axis=0),
    }
    return Case(calls, tolerance=0.4 / count**0.5)


def reliability_study(n: int, p: int) -> Case:
    X, answers = exam(21_000, p)
    weighter = ik.OptionWeighter("biserial", answers=answers, blank=0)

    def ours() -> list[float]:
        records = ik.simulate_reliability(
            weighter, X, sample_sizes=[n], n_replications=200, random_state=1
        ).records
        return [records[column].to_numpy().mean() for column in ("calculation", "cross_validation")]

    calls = {
        "itemkey": ours,
        "plain": lambda: plain.reliability_study(X, answers, 4, n, 200, 1).mean(axis=0),
        "tuned": lambda: tuned.reliability_study(X, answers, 4, n, 200, 1).mean(axis=0),
    }
    return Case(calls, tolerance=0.007)


def with_blanks(job: str, n: int, p: int) -> Case:
    """NumPy fills each blank with its item's mean over everyone, once, and so does less."""
    (X, y), rng = ratings(n, p), np.random.default_rng(0)
    patchy = np.where(rng.random(X.shape) < 0.05, 0, X).astype(np.uint8)
    default, staged = ik.ItemSelector(20, blank=0), ik.ItemSelector(50, "staged", blank=0)
    parts = np.array([rng.permutation(n) % 3 for _ in range(100)])
    estimate = partial(ik.estimate_validity, y=y, random_state=1)

    correlations = np.abs([plain.pearson(column, y) for column in X.T])

    def validity(items: Any) -> float:
        """How well the chosen items predict, one by one."""
        return float(correlations[items].mean())

    ours, numpy = {
        "default key": (
            lambda X: validity(default.fit(X, y).key_.items),
            lambda X: validity(np.flatnonzero(tuned_shrunk.select(X, y, 20))),
        ),
        "default estimate": (
            lambda X: estimate(default, X, n_repeats=100).estimate,
            lambda X: tuned_shrunk.estimate(X, y, 20, 100),
        ),
        "staged selection": (
            lambda X: validity(staged.fit(X, y).key_.items),
            lambda X: validity(np.flatnonzero(tuned.select_items(X, y, 50, 3))),
        ),
        "Formula 1": (
            lambda X: estimate(staged, X, method="darlington", parts=parts).estimate,
            lambda X: tuned.darlington(X, y, parts, 50, 3),
        ),
        "leave-one-out": (
            lambda X: estimate(staged, X, method="loo").estimate,
            lambda X: tuned.leave_one_out(X, y, 50, 3),
        ),
    }[job]

    def filled() -> Any:
        means = patchy.sum(axis=0) / np.count_nonzero(patchy, axis=0)
        return np.where(patchy, patchy, means.astype(np.float32))

    calls = {
        "itemkey": lambda: ours(patchy),
        "tuned NumPy, mean-filled": lambda: numpy(filled()),
        "no blanks": lambda: ours(X),
    }
    return Case(calls, tolerance=1.2 / n**0.5, rough=0.1)


def undrawn_study(n: int, p: int) -> Case:
    """Only the estimates are compared, since the truths differ."""
    X, y = ratings(1555, p)
    study = partial(study_means, ik.ItemSelector(50, "staged"), X, y, n, 1000)
    calls = {
        "itemkey": lambda: study(truth="undrawn")[1],
        "tuned NumPy, population": lambda: tuned.validity_study(X, y, n, 1000, 1, 50, 3)[
            :, 1
        ].mean(),
        "population": lambda: study()[1],
    }
    return Case(calls, tolerance=0.015)


def function_study(n: int, p: int) -> Case:
    """The builder does next to nothing, so that the time is that of handing it its rows."""
    X, y = ratings(1555, p)

    def build(X: Any, y: Any) -> Callable[[Any], Any]:
        return lambda X: np.arange(len(X))

    frame = pd.DataFrame({f"q{item}": column for item, column in enumerate(X.T)})
    study = partial(study_means, build, y=y, n=n, count=100, n_jobs=1)
    return Case({"itemkey": partial(study, frame), "on an array": partial(study, X)})


def item_analysis(n: int, p: int) -> Case:
    """NumPy finds only each option's correlation with the rest score, and no traces or flags."""
    X, answers = exam(n, p)

    def by_numpy() -> Any:
        rest = (answers == X).sum(axis=1)[:, None] - (answers == X)
        return [
            plain.pearson(1.0 * (X[:, item] == option), rest[:, item])
            for item in range(p)
            for option in (1, 2, 3, 4, 0)
        ]

    ours = lambda: ik.analyze_items(X, answers, blank=0).options["rest_r"]  # noqa: E731
    return Case({"itemkey": ours, "plain": by_numpy})


CASES: dict[str, Callable[[], Case]] = {
    "default key, 168x197": partial(default_key, 168, 197),
    "default key, 2000x300": partial(default_key, 2000, 300),
    "default key, 300x5000": partial(default_key, 300, 5000),
    "default estimate, 100 splits, 168x197": partial(default_estimate, 168, 197, 100),
    "default estimate, 100 splits, 600x135": partial(default_estimate, 600, 135, 100),
    "default estimate, 10 splits, 300x5000": partial(default_estimate, 300, 5000, 10),
    "study of the default key, 200 of 168x197": partial(default_study, 168, 197),
    "validity study, 1 stage, 1000 of 168x197": partial(validity_study, 168, 197, 1),
    "validity study, 3 stages, 1000 of 168x197": partial(validity_study, 168, 197, 3),
    "on a model, default key, 200 of 168x197": partial(
        model_study, ik.ItemSelector(20), tuned_models.shrunk_keys, 168, 197, 200
    ),
    "on a model, 3 stages, 1000 of 168x197": partial(
        model_study, ik.ItemSelector(50, "staged"), tuned_models.staged_keys, 168, 197, 1000
    ),
    "reliability study, 200 of 800x30": partial(reliability_study, 800, 30),
    "correlations, 1555x197": partial(correlation, 1555, 197, "ratings"),
    "correlations, 21000x567": partial(correlation, 21_000, 567, "ratings"),
    "correlations with blanks, 4000x300": partial(correlation, 4000, 300, "blanks"),
    "correlations, continuous, 4000x300": partial(correlation, 4000, 300, "continuous"),
    "staged selection, 168x197": partial(selection, 168, 197),
    "staged selection, 20000x500": partial(selection, 20_000, 500),
    "staged selection, continuous, 20000x500": partial(selection, 20_000, 500, "continuous"),
    "Formula 1, 100 splits, 168x197": partial(darlington, 168, 197),
    "leave-one-out, 3 stages, 168x197": partial(leave_one_out, 168, 197, 3),
    "leave-one-out, 1 stage, 1555x197": partial(leave_one_out, 1555, 197, 1),
    "leave-one-out, 3 stages, 1555x197": partial(leave_one_out, 1555, 197, 3),
    "biserial weights, 800x30": partial(weights, 800, 30, "biserial"),
    "biserial weights, 21000x78": partial(weights, 21_000, 78, "biserial"),
    "Guttman weights, 21000x78": partial(weights, 21_000, 78, "guttman"),
    "Guttman weights to convergence, 5000x30": partial(correspondence, 5000, 30),
    "shrunk weights, 800x30": partial(weights, 800, 30, "shrunk"),
    "optimal weights, 168x135": partial(optimal_weights, 168, 135),
    "optimal weights, 500x135": partial(optimal_weights, 500, 135),
    "item analysis, 800x30": partial(item_analysis, 800, 30),
    "item analysis, 21000x78": partial(item_analysis, 21_000, 78),
    "undrawn truth, 1000 of 168x197": partial(undrawn_study, 168, 197),
    "a function on a frame, 100 of 168x197": partial(function_study, 168, 197),
    **{
        f"5% blanks: {job}, {n}x{p}": partial(with_blanks, job, n, p)
        for job, n, p in [
            ("default key", 168, 197),
            ("default key", 2000, 300),
            ("default estimate", 168, 197),
            ("staged selection", 20_000, 500),
            ("Formula 1", 168, 197),
            ("leave-one-out", 1555, 197),
        ]
    },
}
