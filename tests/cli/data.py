"""Synthetic files, saved in the current folder."""

from pathlib import Path

import numpy as np
import pandas as pd

from tests import samples

SELECT = "select survey.csv --id id --criterion y"
WEIGH = "weigh exam.csv --id id --answers answers.csv"


def _frame(values):
    ids = pd.Index([f"{number:03}" for number in range(len(values))], name="id")
    return pd.DataFrame(values, ids, [f"q{n}" for n in range(1, values.shape[1] + 1)], object)


def survey():
    X, y = samples.ratings(120, 10)
    frame = _frame(X).assign(y=y)
    frame.to_csv("survey.csv")
    return frame


def exam(labels="ABCD", n_people=150, n_items=8):
    X, right, y = samples.choices(n_people, n_items)
    labels = np.array([None, *labels], object)
    frame = _frame(labels[X])
    answers = pd.Series(labels[right], frame.columns.rename("item"), name="key")
    answers.to_csv("answers.csv")
    frame = frame.assign(y=y)
    frame.to_csv("exam.csv")
    return frame, answers


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")


def read(name):
    return Path(name).read_text(encoding="utf-8-sig")
