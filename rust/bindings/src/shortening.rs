//! Short forms.

use itemkey_core::shortening::{Goal, LongScale};
use numpy::{PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::running::run;

/// The places of a short form's items, from the `covariances` of the long scale's.
#[pyfunction]
pub fn shorten(
    covariances: PyReadonlyArray2<f64>,
    goal: &str,
    length: usize,
    forced: Vec<usize>,
    free: Vec<usize>,
) -> PyResult<Vec<usize>> {
    let goal = match goal {
        "alpha" => Goal::Alpha,
        "correlation" => Goal::Correlation,
        _ => Goal::Balanced,
    };
    let long = LongScale::new(covariances.as_slice()?, covariances.shape()[0], goal);
    run(covariances.py(), Some(1), |executor| {
        long.shorten(length, &forced, &free, executor)
    })
}
