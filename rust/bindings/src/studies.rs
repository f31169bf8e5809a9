//! Studies, a block of replications at a time. Python has checked their settings.

use itemkey_core::Error;
use itemkey_core::study::{
    Estimator, ModelPopulation, ReliabilityStudy, Sampling, Study, StudyBlock, Truth, ValidityStudy,
};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::Array;
use crate::builders::Builder;
use crate::models::{Covariances, Model};
use crate::plans::{Division, Plan};
use crate::running::{from_python, run, to_python, unknown};

#[derive(FromPyObject)]
pub struct Replications {
    seed: u64,
    sample_size: usize,
    start: u64,
    stop: u64,
    quantile: Option<f64>,
    failed: Py<PyAny>,
    takes_first: bool,
    model: Option<(Py<Model>, Option<Py<Covariances>>)>,
}

impl Replications {
    fn run<'py>(
        &self,
        py: Python<'py>,
        study: &impl Study,
        builder: &Builder,
        n_jobs: Option<usize>,
    ) -> PyResult<Array<'py, f64>> {
        let block = StudyBlock {
            seed: self.seed,
            sample_size: self.sample_size,
            replications: self.start..self.stop,
        };
        let failed = |replication: u64, method: Option<usize>, error: Error| {
            let failure = (replication, method, to_python(error));
            Python::attach(|py| self.failed.call1(py, failure).map(drop)).map_err(from_python)
        };
        let sampling = match &self.model {
            Some((model, covariances)) => Sampling::Model(&ModelPopulation {
                model: &model.get().0,
                covariances: covariances.as_ref().map(|known| &known.get().0),
                builder: builder.rebindable()?,
            }),
            None if self.takes_first => Sampling::First,
            None => Sampling::Random,
        };
        let records = run(py, n_jobs, |executor| {
            block.run(study, sampling, &failed, executor)
        })?;
        Ok(PyArray1::from_vec(py, records))
    }
}

#[derive(FromPyObject)]
enum PlainEstimator {
    Ours(Plan),
    Foreign(Py<PyAny>),
}

impl PlainEstimator {
    fn estimator(&self) -> PyResult<Estimator<'_>> {
        Ok(match self {
            Self::Ours(plan) => Estimator::Ours(plan.method()?),
            Self::Foreign(function) => Estimator::Foreign(Box::new(|rows, replication| {
                Python::attach(|py| {
                    let sample = (PyArray1::from_slice(py, rows), replication);
                    function.call1(py, sample)?.extract(py)
                })
                .map_err(from_python)
            })),
        })
    }
}

#[derive(FromPyObject)]
pub struct ValiditySettings {
    methods: Vec<PlainEstimator>,
    interval: Plan,
    truth: String,
    averaged_keys: bool,
}

#[pyfunction]
pub fn validity_study<'py>(
    py: Python<'py>,
    builder: &Builder,
    settings: ValiditySettings,
    block: Replications,
    n_jobs: Option<usize>,
) -> PyResult<Array<'py, f64>> {
    let estimators = settings.methods.iter().map(PlainEstimator::estimator);
    let interval_method = settings.interval.method()?;
    let study = ValidityStudy {
        builder: builder.builder(),
        criterion: builder.needed_criterion()?,
        estimators: &estimators.collect::<PyResult<Vec<_>>>()?,
        truth: match settings.truth.as_str() {
            "undrawn" => Truth::Undrawn,
            "population" => Truth::Population,
            other => return Err(unknown(other)),
        },
        averaged_keys: settings.averaged_keys,
        intervals: block.quantile.map(|quantile| (interval_method, quantile)),
    };
    block.run(py, &study, builder, n_jobs)
}

/// `n_folds` is for the estimate that any intervals go with.
#[pyfunction]
pub fn reliability_study<'py>(
    builder: &Builder,
    people: PyReadonlyArray1<'py, u32>,
    division: Division,
    n_folds: usize,
    block: Replications,
    n_jobs: Option<usize>,
) -> PyResult<Array<'py, f64>> {
    let study = ReliabilityStudy {
        builder: builder.subscore_builder()?,
        criterion: builder.criterion.as_ref(),
        division: &division.into(),
        people: people.as_slice()?,
        covariances: None,
        intervals: block.quantile.map(|quantile| (n_folds, quantile)),
    };
    block.run(people.py(), &study, builder, n_jobs)
}

/// Who is drawn in one replication.
#[pyfunction]
pub fn draw<'py>(
    people: PyReadonlyArray1<'py, u32>,
    n_samples: usize,
    seed: u64,
    sample_size: usize,
    replication: u64,
) -> PyResult<Array<'py, u32>> {
    let block = StudyBlock {
        seed,
        sample_size,
        replications: replication..replication + 1,
    };
    let drawn = block.first_draw(people.as_slice()?, n_samples);
    Ok(PyArray1::from_vec(people.py(), drawn))
}

/// How many of the values are not NaN, and the exact sums of their first four powers.
#[pyfunction]
pub fn power_sums(values: PyReadonlyArray1<f64>) -> (usize, [i128; 4]) {
    itemkey_core::study::power_sums(values.as_array().iter().copied())
}
