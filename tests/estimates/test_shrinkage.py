import numpy as np
import pandas as pd
import pytest

import itemkey as ik


@pytest.mark.parametrize(("n", "p"), [(60, 8), (150, 20)])
def test_each_formula_estimates_what_it_claims_to(n, p):
    rng, rho, rows = np.random.default_rng(0), 0.75, []
    for _ in range(1500):
        X = rng.normal(size=(n, p))
        y = rho * X[:, 0] + np.sqrt(1 - rho**2) * rng.normal(size=n)
        design = np.column_stack([X, np.ones(n)])
        equation = np.linalg.lstsq(design, y)[0]
        formulas = ik.regression_shrinkage(np.corrcoef(design @ equation, y)[0, 1], n, p) ** 2
        validity = rho * equation[0] / np.linalg.norm(equation[:p])
        error = 1 - 2 * rho * equation[0] + equation @ equation
        implied = (1 - formulas).add_suffix(" error") * y.var(ddof=1)
        rows.append({**formulas, **implied, "validity": validity**2, "error": error})
    means = pd.DataFrame(rows).mean()
    assert means["wherry"] == pytest.approx(rho**2, abs=0.015)
    assert means["wherry"] > means["validity"] + 0.03
    assert means["browne"] == pytest.approx(means["validity"], abs=0.015)
    # These two concern the squared error of the equation's own predictions.
    assert means["stein_darlington error"] == pytest.approx(means["error"], abs=0.01)
    assert means["lord_nicholson error"] == pytest.approx(means["error"], abs=0.02)


def test_none_holds_after_selection():
    rng = np.random.default_rng(0)
    selector = ik.ItemSelector(5, "staged").fit(rng.normal(size=(100, 300)), rng.normal(size=100))
    assert ik.regression_shrinkage(selector.apparent_validity_, 100, 5).min() > 0.3
