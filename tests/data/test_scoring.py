"""A score, or its refusal, depends on the key and that person's row alone."""

import numpy as np
import pandas as pd
import pytest

import itemkey as ik
from tests import sound

pytestmark = pytest.mark.filterwarnings("ignore::itemkey.InputWarning", "ignore:.*answered none")

N = 60


def mixed(rng, n):
    X = pd.DataFrame(sound.SCALES["1 to 5"](rng, n, 3)).add_prefix("q")
    X["age"], X["visits"] = rng.integers(18, 66, n), rng.poisson(2, n)
    return X


def biodata(rng, n):
    return mixed(rng, n).assign(job=rng.choice(["clerk", "driver", "nurse"], n))


def exam(rng, n):
    return pd.DataFrame(rng.choice(list("ABCD"), (n, 6))).add_prefix("q")


BUILDERS = {
    "selection": (mixed, ik.ItemSelector(5)),
    "biodata": (biodata, ik.OptionWeighter(against="criterion")),
    "exam": (exam, ik.OptionWeighter(answers=list("ABCDAB"))),
}
CALLS = {
    "score": lambda fitted, X: fitted.key_.score(X),
    "score_frame": lambda fitted, X: fitted.key_.score_frame(X),
    "dataset": lambda fitted, X: fitted.key_.score(ik.Dataset(X)),
    "stored": lambda fitted, X: ik.Key.from_frame(fitted.key_.to_frame()).score(X),
    "transform": lambda fitted, X: fitted.transform(X),
}


def outcome(call, fitted, X):
    try:
        return np.asarray(call(fitted, X), float).reshape(len(X), -1)
    except ik.InputError:
        return None


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
@pytest.mark.parametrize(("draw", "builder"), BUILDERS.values(), ids=BUILDERS)
def test_any_people_in_any_order_fare_as_each_does_alone(draw, builder, call):
    rng = np.random.default_rng(2)
    built = draw(rng, 150)
    fitted = builder.fit(built, rng.normal(size=150))
    assert outcome(call, fitted, built) is not None
    X = draw(rng, N)
    X = X.mask(rng.random(X.shape) < 0.1)
    X.iloc[0] = None
    for row in range(1, 16):
        column = rng.integers(X.shape[1])
        is_number = X.dtypes.iloc[column].kind == "f"
        X.iloc[row, column] = rng.choice([0, 6, 9, 40, 999, -1] if is_number else ["E", "pilot"])
    alone = [outcome(call, fitted, X.iloc[[row]]) for row in range(N)]
    scored = [row for row in range(N) if alone[row] is not None]
    for size in 2, 5, 29, 30, 40:
        for rows in rng.choice(N, size, replace=False), rng.choice(scored, size, replace=False):
            together = outcome(call, fitted, X.iloc[rows])
            if all(row in scored for row in rows):
                np.testing.assert_allclose(together, np.vstack([alone[row] for row in rows]))
            else:
                assert together is None


def test_a_code_is_refused_and_a_high_count_is_not():
    rng = np.random.default_rng(3)
    X = mixed(rng, 200)
    key = ik.ItemSelector(5).fit(X, rng.normal(size=200)).key_
    assert np.isfinite(key.score(X[:1].assign(visits=23, age=81))).all()
    with pytest.raises(ik.InputError, match="999"):
        key.score(X[:1].assign(age=999))
