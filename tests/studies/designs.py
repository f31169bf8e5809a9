"""A small study that the tests run in many ways."""

import itemkey as ik
from tests.samples import ratings

X, Y = ratings(400, 40)
BUILDERS = {"top": ik.ItemSelector(8, "staged", n_stages=1), "staged": ik.ItemSelector(8, "staged")}
PLAN = {
    "methods": ["darlington", "mosier"],
    "sample_sizes": [30, 60],
    "n_repeats": 1,
    "random_state": 7,
}


def run(n_replications=300, builders=BUILDERS, X=X, y=Y, **changes):
    return ik.simulate_validity(builders, X, y, n_replications=n_replications, **(PLAN | changes))


def assert_same(study, other):
    assert study.records.equals(other.records)
    assert study.summary().equals(other.summary())
