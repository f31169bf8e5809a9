//! Models and their covariances. Python has checked their settings, and worked out the moments.

use itemkey_core::builders;
use itemkey_core::models::{
    self, Cells, Exam, ExamLoadings, LinearCriterion, Margins, Omitting, Ratings,
};
use itemkey_core::random::Seed;
use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::Array;
use crate::running::run;

#[pyclass(frozen, module = "itemkey._core")]
pub struct Model(pub models::Model);

#[pymethods]
impl Model {
    /// Each item has a row of `loadings`, and one of `parameters`: its thresholds or, if the items
    /// `are_continuous`, the coefficients of its polynomial. The criterion has `weights`, an
    /// `intercept`, and `noise` with this SD.
    #[staticmethod]
    fn ratings(
        loadings: PyReadonlyArray2<f64>,
        parameters: PyReadonlyArray2<f64>,
        are_continuous: bool,
        blank_rate: f64,
        weights: PyReadonlyArray1<f64>,
        intercept: f64,
        noise: f64,
    ) -> PyResult<Self> {
        let margins = if are_continuous {
            Margins::Polynomials
        } else {
            Margins::Thresholds
        };
        let criterion = LinearCriterion {
            weights: weights.as_slice()?,
            intercept,
            noise,
        };
        let ratings = Ratings::new(
            loadings.as_slice()?,
            margins,
            parameters.as_slice()?,
            blank_rate,
            &criterion,
        );
        Ok(Self(models::Model::Ratings(ratings)))
    }

    /// `slopes` and `intercepts` have a row for each item.
    #[staticmethod]
    fn exam(
        slopes: PyReadonlyArray2<f64>,
        intercepts: PyReadonlyArray2<f64>,
        n_topics: usize,
        testlet_size: usize,
        loadings: [f32; 3],
        omitting: [f32; 3],
        validity: f32,
    ) -> Self {
        let [ability, topic, testlet] = loadings;
        let [intercept, by_ability, by_habit] = omitting;
        let slopes = slopes.as_array();
        let options = slopes.iter().zip(intercepts.as_array());
        Self(models::Model::Exam(Exam {
            n_options: slopes.ncols(),
            options: Vec::from_iter(
                options.map(|(&slope, &intercept)| (slope as f32, intercept as f32)),
            ),
            n_topics,
            testlet_size,
            loadings: ExamLoadings {
                ability,
                topic,
                testlet,
            },
            omitting: Omitting {
                intercept,
                by_ability,
                by_habit,
            },
            validity,
        }))
    }

    #[getter]
    fn n_items(&self) -> usize {
        self.0.n_items()
    }

    /// The people's responses end to end, and their criterion. `seed` is a root, a sample size and
    /// a replication.
    fn draw<'py>(
        &self,
        py: Python<'py>,
        n_people: usize,
        seed: (u64, u64, u64),
        n_jobs: Option<usize>,
    ) -> PyResult<(Bound<'py, PyAny>, Array<'py, f64>)> {
        let (root, sample_size, replication) = seed;
        let seed = Seed {
            root,
            sample_size,
            replication,
        };
        let people = run(py, n_jobs, |executor| self.0.draw(seed, n_people, executor))?;
        let responses = match people.cells {
            Cells::Codes(codes) => PyArray1::from_vec(py, codes).into_any(),
            Cells::Numbers(numbers) => PyArray1::from_vec(py, numbers).into_any(),
        };
        Ok((responses, PyArray1::from_vec(py, people.criterion)))
    }
}

#[pyclass(frozen, module = "itemkey._core")]
pub struct Covariances(pub builders::Covariances);

#[pymethods]
impl Covariances {
    /// For a criterion with a variance of 1.
    #[new]
    fn new(
        items: Vec<usize>,
        between: PyReadonlyArray2<f64>,
        with_criterion: PyReadonlyArray1<f64>,
    ) -> PyResult<Self> {
        let between = between.as_slice()?;
        let with_criterion = with_criterion.as_slice()?;
        Ok(Self(builders::Covariances::new(
            items,
            between,
            with_criterion,
            1.0,
        )))
    }
}
