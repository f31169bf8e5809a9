"""Synthetic samples, tame and awkward."""

import numpy as np
from hypothesis import strategies as st


def ratings(n_people=90, n_items=20, seed=0, low=1, high=5):
    rng = np.random.default_rng(seed)
    traits = rng.normal(size=(n_people, 3))
    latent = traits @ rng.normal(0, 0.5, (3, n_items)) + rng.normal(size=(n_people, n_items))
    items = np.clip(np.rint((low + high) / 2 + latent * (high - low) / 5), low, high)
    return items.astype(int), traits[:, 0] + rng.normal(size=n_people)


def choices(n_people=150, n_items=8, seed=0, n_options=4, blanks=0.05):
    """Choices from 1 with 0 for a blank, the right answers, and a criterion."""
    rng = np.random.default_rng(seed)
    slopes, ability = rng.normal(0, 0.8, (n_items, n_options)), rng.normal(size=n_people)
    noise = rng.gumbel(size=(n_people, n_items, n_options))
    chosen = ((ability[:, None, None] + 1) * slopes + noise).argmax(axis=2) + 1
    chosen[rng.random(chosen.shape) < blanks] = 0
    return chosen, slopes.argmax(axis=1) + 1, ability + rng.normal(size=n_people)


def _criterion(draw, y):
    kind = draw(st.sampled_from(["continuous", "binary", "tied", "far"]))
    if kind == "binary":
        return (y > np.median(y)).astype(float)
    return {"continuous": y, "tied": np.rint(2 * y), "far": 1e6 + y}[kind]


def _stored(draw, X):
    """In some type that holds it, and some memory order."""
    dtypes = ["u1", "i1", "u2", "i2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", ">f8", "O"]
    with np.errstate(invalid="ignore", over="ignore"):
        fits = [d for d in dtypes if np.array_equal(X.astype(d).astype(float), X, equal_nan=True)]
    X = X.astype(draw(st.sampled_from(fits)))
    return draw(st.sampled_from([X, np.asfortranarray(X), X.repeat(2, axis=1)[:, ::2]]))


@st.composite
def awkward_ratings(draw, most_people=70, most_items=80):
    n, p = draw(st.integers(12, most_people)), draw(st.integers(4, most_items))
    seed = draw(st.integers(0, 2**32 - 1))
    low, high = draw(st.sampled_from([(1, 5), (0, 1), (-3, 3), (0, 100), (1, 1000), (1990, 2020)]))
    X, y = ratings(n, p, seed, low, high)
    X, rng = X.astype(float), np.random.default_rng(seed)
    if draw(st.integers(0, 4)) == 0:
        X += rng.normal(size=X.shape)
    if draw(st.booleans()):
        X[:, 1], X[:, -1] = X[0, 1], X[:, 0]
    if draw(st.booleans()):
        X[:, -2] = low + high - X[:, 0]
    X[rng.random(X.shape) < draw(st.sampled_from([0, 0, 0.05, 0.4]))] = np.nan
    X[np.isnan(X).all(axis=1), 2] = low  # The definitions leave nobody out.
    return _stored(draw, X), _criterion(draw, y)


@st.composite
def awkward_choices(draw, most_people=200):
    n, p = draw(st.integers(12, most_people)), draw(st.integers(3, 14))
    n_options, blanks = draw(st.sampled_from([2, 4, 5, 18])), draw(st.sampled_from([0, 0.05, 0.3]))
    X, answers, y = choices(n, p, draw(st.integers(0, 2**32 - 1)), n_options, blanks)
    if draw(st.booleans()):
        X[:, 1] = draw(st.integers(0, n_options))
    if draw(st.booleans()):
        X[:, -1], answers[-1] = X[:, 0], answers[0]
    X[~X.any(axis=1), 0] = 1  # The definitions leave nobody out.
    return _stored(draw, X.astype(float)), answers, n_options, _criterion(draw, y)


def n_varying(X):
    X = np.asarray(X, float)
    return int((np.fmax.reduce(X) > np.fmin.reduce(X)).sum())


def assert_close(found, expected, tolerance=1e-8):
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance)


class ParallelExams:
    """Sittings of a synthetic exam. The right answer is always 1, and wrong ones say a little.

    `sizes` gives each question's number of items, which share an error of SD `shared` in logits.
    The questions are dealt to `n_topics` abilities that correlate `r`.
    """

    def __init__(self, sizes, shared=2.0, n_topics=1, r=1.0, seed=0):
        self.rng = np.random.default_rng(seed)
        self.question = np.repeat(range(len(sizes)), sizes)
        self.shared = shared * (np.array(sizes) > 1)
        self.n_topics, self.r = n_topics, r
        n_items = len(self.question)
        self.answers = [1] * n_items
        self.difficulties = self.rng.normal(0, 0.8, n_items)
        self.slopes = 1.2 * self.rng.lognormal(0, 0.3, n_items)
        self.lures = self.rng.normal(0, 0.4, (n_items, 3))
        groups = [np.flatnonzero(self.question == q).tolist() for q in range(len(sizes))]
        self.testlets = [items for items in groups if len(items) > 1]

    def sit(self, n_people, n_sittings=1):
        """The same people's choices each time, with new errors."""
        general = self.rng.normal(0, self.r**0.5, (n_people, 1))
        topics = general + self.rng.normal(0, (1 - self.r) ** 0.5, (n_people, self.n_topics))
        return [self._choices(topics[:, self.question % self.n_topics]) for _ in range(n_sittings)]

    def _choices(self, ability):
        errors = self.shared * self.rng.normal(size=(len(ability), len(self.shared)))
        logits = self.slopes * (ability - self.difficulties) + errors[:, self.question]
        appeal = ability[..., None] * self.lures + self.rng.gumbel(size=(*ability.shape, 3))
        return np.where(
            self.rng.logistic(size=ability.shape) < logits, 1, 2 + appeal.argmax(axis=2)
        )


class ParallelRatings:
    """Sittings of a synthetic five-point scale of one trait."""

    def __init__(self, n_items, seed=0):
        self.rng = np.random.default_rng(seed)
        self.loadings = self.rng.uniform(0.3, 0.8, n_items)

    def sit(self, n_people, n_sittings=1):
        true = self.rng.normal(size=(n_people, 1)) * self.loadings
        errors = self.rng.normal(size=(n_sittings, *true.shape)) * np.sqrt(1 - self.loadings**2)
        return list(np.rint(3 + 1.2 * (true + errors)).clip(1, 5).astype(int))
