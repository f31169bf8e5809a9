//! Estimates. Python has checked their settings.

use itemkey_core::reliability::Question;
use itemkey_core::validity::{self, Method, Resampler, Uncertainty};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::Array;
use crate::builders::Builder;
use crate::plans::{Division, Plan, Splitting};
use crate::running::run;

/// The estimate (none if no part could inform it), the apparent validity, any six correlations, and
/// any details.
type PlainEstimate<'py> = (
    Option<f64>,
    f64,
    Option<[f64; 6]>,
    Option<PlainDetails<'py>>,
);

/// Whether a posterior was used, the number of splits, the uncertainty, and the held-out scores.
type PlainDetails<'py> = (bool, usize, PlainUncertainty, Array<'py, f64>);

/// An [`Uncertainty`] as plain numbers, which Python can pickle.
type PlainUncertainty = [f64; 3];

fn plain_uncertainty(found: Uncertainty) -> PlainUncertainty {
    [found.centre, found.standard_error, found.degrees_of_freedom]
}

fn uncertainty([centre, standard_error, degrees_of_freedom]: PlainUncertainty) -> Uncertainty {
    Uncertainty {
        centre,
        standard_error,
        degrees_of_freedom,
    }
}

#[pyfunction]
pub fn validity_limits(
    spread: PlainUncertainty,
    quantile: f64,
    estimate: Option<f64>,
) -> (f64, f64) {
    validity::validity_limits(uncertainty(spread), quantile, estimate)
}

#[pyfunction]
pub fn reliability_limits(spread: PlainUncertainty, quantile: f64) -> (f64, f64) {
    validity::reliability_limits(uncertainty(spread), quantile)
}

#[pyfunction]
pub fn estimate<'py>(
    py: Python<'py>,
    builder: &Builder,
    plan: Plan,
    splitting: Splitting,
    n_jobs: Option<usize>,
) -> PyResult<PlainEstimate<'py>> {
    let method = plan.method()?;
    let criterion = builder.needed_criterion()?;
    let sample = splitting.sample(criterion.people())?;
    let (found, apparent) = run(py, n_jobs, |executor| {
        let mut resampler = Resampler::new(builder.builder(), criterion);
        let found = method.estimate(&mut resampler, &sample, executor)?;
        let known = found.details.as_ref().and_then(|details| details.apparent);
        let apparent = match known {
            _ if method == Method::Apparent => found.value,
            Some(apparent) => apparent,
            None => resampler.final_key(sample.rows, executor)?.correlation(),
        };
        Ok((found, apparent))
    })?;
    let details = found
        .details
        .zip(found.uncertainty)
        .map(|(details, uncertainty)| {
            (
                details.used_posterior,
                details.n_repeats,
                plain_uncertainty(uncertainty),
                PyArray1::from_vec(py, details.scores),
            )
        });
    Ok((
        (!found.uninformed).then_some(found.value),
        apparent,
        found.correlations,
        details,
    ))
}

/// For each of the default estimate's folds: everyone's z-score by its key, and who was held out.
#[pyfunction]
pub fn fold_scores<'py>(
    py: Python<'py>,
    builder: &Builder,
    splitting: Splitting,
    n_jobs: Option<usize>,
) -> PyResult<Vec<(Array<'py, f64>, Array<'py, bool>)>> {
    let criterion = builder.needed_criterion()?;
    let sample = splitting.sample(criterion.people())?;
    let folds = run(py, n_jobs, |executor| {
        let mut resampler = Resampler::new(builder.builder(), criterion);
        validity::each_fold(&mut resampler, &sample, executor, |scores, is_held| {
            (Vec::from_iter((0..scores.len()).map(is_held)), scores)
        })
    })?;
    let arrays = |(held, scores)| (PyArray1::from_vec(py, scores), PyArray1::from_vec(py, held));
    Ok(folds.into_iter().map(arrays).collect())
}

/// The estimate for each of `n_permutations` shufflings of the criterion.
#[pyfunction]
pub fn permuted_estimates<'py>(
    py: Python<'py>,
    builder: &Builder,
    plan: Plan,
    splitting: Splitting,
    n_permutations: usize,
    n_jobs: Option<usize>,
) -> PyResult<Array<'py, f64>> {
    let method = plan.method()?;
    let criterion = builder.needed_criterion()?;
    let sample = splitting.sample(criterion.people())?;
    let mut out = vec![0.0; n_permutations];
    run(py, n_jobs, |executor| {
        validity::permuted_estimates(
            builder.builder(),
            criterion,
            method,
            &sample,
            &mut out,
            executor,
        )
    })?;
    Ok(PyArray1::from_vec(py, out))
}

/// The cross-validated reliability, the baseline's, the apparent one, the first's uncertainty, and
/// any testlets that were found.
#[pyfunction]
pub fn cross_reliability(
    py: Python,
    builder: &Builder,
    people: PyReadonlyArray1<u32>,
    division: Division,
    plan: Plan,
    splitting: Splitting,
    n_jobs: Option<usize>,
) -> PyResult<(f64, f64, f64, PlainUncertainty, Vec<Question>)> {
    let subscorer = builder.subscore_builder()?;
    let sample = splitting.sample(people.as_slice()?)?;
    let division = division.into();
    let found = run(py, n_jobs, |executor| {
        validity::cross_reliability(
            subscorer,
            builder.criterion.as_ref(),
            &division,
            &sample,
            plan.n_folds,
            plan.n_repeats,
            executor,
        )
    })?;
    Ok((
        found.estimate,
        found.baseline,
        found.apparent,
        plain_uncertainty(found.uncertainty),
        found.testlets,
    ))
}
