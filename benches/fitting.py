"""Fit the replication's models to the papers: python -m benches.fitting

Claudy's tests are fitted to his calculation samples alone, and Darlington's inventory to his true
validities alone. The populations' seeds are not those that the replication uses.
"""

import numpy as np
from scipy.optimize import least_squares

import itemkey as ik
from itemkey.papers import claudy, darlington

SEEDS = range(1000, 1100)
ROUNDING = 0.01**2 / 12
"""The variance that two decimals add."""


def fit(name, errors, start, most):
    """Every setting is positive, so the search is over logarithms."""

    def of_logs(logs):
        return errors(dict(zip(start, np.exp(logs).tolist(), strict=True)))

    found = least_squares(
        of_logs,
        np.log([*start.values()]),
        bounds=(-np.inf, np.log(most)),
        diff_step=0.03,
        max_nfev=12,
    )
    settings = dict(zip(start, np.exp(found.x).round(3).tolist(), strict=True))
    print(f"{name}: {settings}, with errors of {found.fun.round(3)}", flush=True)


def fit_inventory():
    published = darlington.PUBLISHED

    def errors(settings):
        models = {seed: ik.synthetic.RatingModel(random_state=seed, **settings) for seed in SEEDS}
        people = {seed: model.sample(darlington.N_PEOPLE, seed) for seed, model in models.items()}
        plan = {"sample_sizes": [84, 168], "n_replications": 20, "truth": "population"}
        study = ik.simulate_validity(
            darlington.SELECTORS, people, methods=["apparent"], random_state=0, **plan
        )
        means = study.records.groupby(["sample_size", "builder"], observed=True)[
            "true_validity"
        ].mean()
        return [means[cell] - paper.true for cell, paper in published.items()]

    fit(
        "inventory",
        errors,
        {"validity": 0.62, "communality": 0.6, "response_style": 0.9},
        [1, 0.7, 3],
    )


def fit_test(test):
    """His effective lengths compare methods in one sample, so they err far less than his
    reliabilities do. Each figure is weighed by that: this is generalised least squares."""
    reliabilities, lengths = np.array(claudy.PUBLISHED[test])[:, :2].T
    published = np.append(reliabilities[0], np.log(lengths[1:]))
    weighters = dict(list(claudy.WEIGHTERS.items())[: len(published)])

    def studies(settings):
        people = {
            seed: ik.synthetic.claudy(test, n_people=4000, random_state=seed, **settings)
            for seed in SEEDS
        }
        plan = {"sample_sizes": [claudy.SIZES[test]], "n_replications": 4, "random_state": 0}
        records = ik.simulate_reliability(
            weighters, people, content=claudy.topics(test), **plan
        ).records
        found = records.pivot(
            index=["population", "replication"], columns="builder", values="calculation"
        )
        found = found.to_numpy()
        log_odds = np.log(found / (1 - found))
        return np.column_stack([found[:, 0], log_odds[:, 1:] - log_odds[:, :1]])

    start = {"discrimination": 0.65, "omit_rate": 0.01, "distractor_spread": 0.3}
    root = np.linalg.cholesky(np.cov(studies(start).T) + ROUNDING * np.eye(len(published)))

    def errors(settings):
        return np.linalg.solve(root, studies(settings).mean(axis=0) - published)

    fit(test, errors, start, [3, 0.3, 2])


if __name__ == "__main__":
    fit_inventory()
    for test in claudy.PUBLISHED:
        fit_test(test)
