"""Whole calls at each vector level. The kernels themselves are compared in Rust."""

import json
import os
import subprocess
import sys
from pathlib import Path

from tests.samples import assert_close

CODE = """
import json, numpy as np, itemkey as ik
from tests.samples import choices, ratings
X, y = ratings(150, 70)
blanks = np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X)
chosen, answers, known = choices(300)
found = []
for items in X, blanks, blanks + np.sin(X):
    found += list(ik.correlation_matrix(items).ravel())
    for builder in ik.ItemSelector(9, "staged"), ik.ItemSelector(9):
        for method, repeats in ("auto", 3), ("loo", None):
            plan = {"n_repeats": repeats, "random_state": 0}
            found.append(ik.estimate_validity(builder, items, y, method, **plan).estimate)
for method in "biserial", "proportion", "shrunk":
    found += list(ik.OptionWeighter(method, answers=answers, blank=0).fit_transform(chosen)[:, 0])
for model in ik.synthetic.RatingModel(70, blank_rate=0.1), ik.synthetic.ExamModel(n_topics=2):
    people = model.sample(300, 0)
    found += [*np.nan_to_num(people.X).ravel().tolist(), *people.y]
print(json.dumps([ik.VECTOR_LEVEL, found]))
"""


def at(level):
    environment, root = os.environ | {"ITEMKEY_SIMD": level}, Path(__file__).parents[1]
    return json.loads(
        subprocess.check_output([sys.executable, "-c", CODE], env=environment, cwd=root)
    )


def test_every_level_agrees_with_scalar():
    name, scalar = at("scalar")
    assert name == "scalar"
    # A level that the processor lacks falls back to its best.
    for level in "avx2", "best":
        assert_close(at(level)[1], scalar, 1e-12)
