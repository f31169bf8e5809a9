import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal, skew

from itemkey import synthetic
from itemkey.synthetic import ExamModel, Grid, RatingModel
from itemkey.synthetic.margins import Margins
from tests.samples import assert_close

MANY = 400_000
ERROR = 4.5 / MANY**0.5
CORRELATIONS = np.array([[1, 0.5, -0.2], [0.5, 1, 0.1], [-0.2, 0.1, 1]])


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"n_points": 2, "skew": 1.5},
        {"n_points": None, "skew": -1},
        {"validity": 0},
        {"validity": 1},
    ],
)
def test_people_have_the_models_moments(settings):
    model = RatingModel(13, 3, **settings)
    people = model.sample(MANY, random_state=1)
    found = np.corrcoef(people.X.T, people.y)
    assert_close(found[:-1, :-1], model.correlations, ERROR)
    assert_close(found[-1, :-1], model.validities, ERROR)
    assert_close(people.X.std(axis=0), model.sds, 2 * ERROR)
    assert_close([people.y.mean(), people.y.std()], [0, 1], ERROR)
    best = model.validities @ np.linalg.solve(model.correlations, model.validities)
    assert_close(best**0.5, settings.get("validity", 0.6))


@pytest.mark.parametrize("n_points", [None, 2, 5])
def test_given_correlations_and_skew_are_those_of_the_responses(n_points):
    model = RatingModel.from_correlations(
        CORRELATIONS, [0.3, 0.1, -0.2], n_points=n_points, skew=0.8
    )
    assert_close(model.correlations, CORRELATIONS, 1e-6)
    people = model.sample(MANY, random_state=2)
    found = np.corrcoef(people.X.T, people.y)
    assert_close(found[:3], np.column_stack([CORRELATIONS, [0.3, 0.1, -0.2]]), ERROR)
    assert_close(skew(people.X), [0.8] * 3, 0.03)


def test_a_frame_names_the_items_and_a_series_is_matched_to_it():
    frame = pd.DataFrame(CORRELATIONS, list("abc"), list("abc"))
    model = RatingModel.from_correlations(frame, pd.Series({"c": 0.1, "a": 0.3, "b": 0.2}))
    assert model.validities.tolist() == [0.3, 0.2, 0.1]
    assert list(model.sample(5).X) == ["a", "b", "c"]
    with pytest.raises(ValueError, match="same items, unlike 'C', 'c'"):
        RatingModel.from_correlations(frame, pd.Series({"C": 0.1, "a": 0.3, "b": 0.2}))


@pytest.mark.parametrize("latent", [-0.9, 0.3, 0.98])
def test_the_series_gives_the_bivariate_normal(latent):
    thresholds = np.array([[-1.0], [0.7]])
    matrix = np.array([[1, latent], [latent, 1]])
    margins = Margins.of_thresholds(thresholds)
    both = multivariate_normal(cov=matrix).cdf(thresholds[:, 0])
    assert_close(margins.covariances(matrix)[0, 1], both - margins.shares[:, 0].prod(), 1e-8)


@pytest.mark.parametrize(
    "make",
    [
        lambda n, p: RatingModel(p, blank_rate=0.1).sample(n, 3),
        lambda n, p: RatingModel(p, n_points=None).sample(n, 3),
        lambda n, p: ExamModel(p, n_topics=2, testlet_size=3).sample(n, 3),
        synthetic.interests,
        synthetic.exam,
    ],
)
def test_more_people_and_more_items_leave_the_first_as_they_were(make):
    small, longer, wider = make(270, 7), make(700, 7), make(270, 131)
    np.testing.assert_array_equal(longer.X[:270], small.X)
    np.testing.assert_array_equal(longer.y[:270], small.y)
    np.testing.assert_array_equal(wider.X[:, :7], small.X)


def test_items_and_people_have_seeds_of_their_own():
    first, second = RatingModel(5, random_state=1), RatingModel(5, random_state=2)
    assert not np.allclose(first.correlations, second.correlations)
    assert not np.array_equal(first.sample(50, 1).X, first.sample(50, 2).X)
    assert not np.array_equal(first.sample(50).X, first.sample(50).X)


def test_people_are_independent_of_their_neighbours():
    y = RatingModel(1).sample(MANY, 0).y
    assert_close([np.corrcoef(y[lag:], y[:-lag])[0, 1] for lag in (1, 16, 256)], [0] * 3, ERROR)


def test_blanks_come_at_their_rate_and_change_no_answer():
    whole, patchy = (RatingModel(9, blank_rate=rate).sample(50_000, 1).X for rate in (0, 0.2))
    assert_close(np.isnan(patchy).mean(), 0.2, 0.003)
    assert (patchy == whole)[~np.isnan(patchy)].all()
    exams = [ExamModel(9, omit_rate=rate).sample(50_000, 1) for rate in (0, 0.2)]
    assert exams[0].X.all()
    assert_close((exams[1].X == 0).mean(), 0.2, 0.004)
    assert np.corrcoef((exams[1].X == 0).sum(axis=1), exams[1].y)[0, 1] < -0.1


def test_items_agree_most_within_a_testlet_and_least_across_topics():
    model = ExamModel(24, discrimination=1.5, n_topics=2, topic_correlation=0.4, testlet_size=3)
    found = np.corrcoef((model.answers == model.sample(20_000, 0).X).T)
    same_testlet = model.testlets[:, None] == model.testlets
    same_topic = model.topics[:, None] == model.topics
    within = found[same_testlet & ~np.eye(24, dtype=bool)].mean()
    assert within > 1.5 * found[same_topic & ~same_testlet].mean() > 2.5 * found[~same_topic].mean()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: RatingModel(validity=1.1), "validity must be a number from 0 to 1"),
        (lambda: RatingModel(5001), "n_items must be"),
        (lambda: RatingModel(n_points=1), "n_points must be"),
        (lambda: ExamModel(omit_rate=np.nan), "omit_rate must be"),
        (lambda: RatingModel(200).sample(10**7), "past the limit"),
        (lambda: RatingModel.from_correlations(CORRELATIONS, [0.3]), "shapes are"),
        (lambda: RatingModel.from_correlations(2 * CORRELATIONS, [0] * 3), "1 on the diagonal"),
        (lambda: RatingModel.from_correlations(np.ones((2, 2)), [0, 0]), "positive definite"),
        (lambda: RatingModel.from_correlations(np.eye(2), [0.8, 0.8]), "explain 128%"),
        (
            lambda: RatingModel.from_correlations(
                [[1, -0.8], [-0.8, 1]], [0, 0], n_points=2, skew=2
            ),
            "cannot have these correlations",
        ),
        (lambda: RatingModel.grid(n_items=5), "needs a list"),
        (lambda: RatingModel.grid(n_items=[5, 5]), "duplicate levels of n_items"),
        (lambda: Grid(dict, a=range(200), b=range(200)), "past the limit"),
    ],
)
def test_mistakes_name_their_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
