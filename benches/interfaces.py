"""Each feature through each kind of input, in milliseconds: python -m benches.interfaces"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

import itemkey as ik
from benches.cases import ratings
from benches.timing import best_times


def forms(X: Any) -> dict[str, Any]:
    rng, wide = np.random.default_rng(0), X.astype(np.int64)
    letters = np.array([*" ABCDE"])[X]
    return {
        "uint8": X,
        "uint8 F": np.asfortranarray(X),
        "int64": wide,
        "float F": np.asfortranarray(X, float),
        "pandas": pd.DataFrame(wide).add_prefix("q"),
        "polars": pl.DataFrame(wide),
        "blanks": np.where(rng.random(X.shape) < 0.05, 0, X).astype(np.uint8),
        "continuous": X + rng.normal(size=X.shape),
        "letters": letters,
        "pd letters": pd.DataFrame(letters).add_prefix("q"),
    }


def features(y: Any, options: list[str] | None) -> dict[str, Callable[[Any], object]]:
    staged, shrunk = ik.ItemSelector(20, "staged", blank=0), ik.ItemSelector(blank=0)
    standardised = ik.ItemSelector(20, "staged", blank=0, standardize=True)
    weighter = ik.OptionWeighter(blank=0, options=options)
    biodata = ik.OptionWeighter(blank=0, options=options, against="criterion")
    guttman = ik.OptionWeighter("guttman", blank=0, options=options, against="criterion")

    def estimate(builder: Any, method: str, X: Any) -> object:
        return ik.estimate_validity(builder, X, y, method, random_state=0)

    study = {
        "methods": ["darlington"],
        "sample_sizes": [150],
        "n_repeats": 1,
        "n_replications": 200,
    }
    return {
        "correlations": lambda X: ik.correlation_matrix(X, blank=0),
        "staged fit": lambda X: staged.fit(X, y),
        "staged score": lambda X: staged.key_.score(X),
        "darlington": partial(estimate, staged, "darlington"),
        "  standardised": partial(estimate, standardised, "darlington"),
        "loo": partial(estimate, staged, "loo"),
        "auto": partial(estimate, staged, "auto"),
        "study": lambda X: ik.simulate_validity(staged, X, y, **study),
        "shrunk fit": lambda X: shrunk.fit(X, y),
        "shrunk auto": partial(estimate, shrunk, "auto"),
        "weights fit": lambda X: weighter.fit(X),
        "weights score": lambda X: weighter.key_.score(X),
        "weights loo": partial(estimate, guttman, "loo"),
        "weights auto": partial(estimate, biodata, "auto"),
    }


def main() -> None:
    for n, p in (230, 90), (12_000, 170):
        X, y = ratings(n, p)
        times: dict[str, dict[str, float]] = {}
        for form, data in forms(X).items():
            options = [*"ABCDE"] if "letters" in form else None
            calls = {
                name: partial(feature, data)
                for name, feature in features(y, options).items()
                if ("letters" not in form if "weights" not in name else form != "continuous")
            }
            times[form] = best_times(calls, seconds=0.03, rounds=2)
        print(f"\n{n} people, {p} items")
        print((1e3 * pd.DataFrame(times)).to_string(float_format="{:.2f}".format, na_rep=""))


if __name__ == "__main__":
    main()
