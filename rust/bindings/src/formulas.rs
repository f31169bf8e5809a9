//! Small functions of plain numbers.

use itemkey_core::kernels::Pair;
use itemkey_core::responses::Criterion;
use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::running::to_python;

/// The scores' correlation with a criterion, among the people who have one.
#[pyfunction]
pub fn validity(scores: PyReadonlyArray1<f64>, y: PyReadonlyArray1<f64>) -> PyResult<f64> {
    let criterion = Criterion::new(y.as_slice()?).map_err(to_python)?;
    let scores = scores.as_slice()?;
    let scores: Vec<f64> = criterion
        .people()
        .iter()
        .map(|&row| scores[row as usize])
        .collect();
    Ok(criterion.validity(&scores))
}

#[pyfunction]
pub fn effective_length(reliability: f64, baseline: f64) -> f64 {
    itemkey_core::reliability::effective_length(reliability, baseline)
}

/// The size of the smallest part in any row, with that row and part.
#[pyfunction]
pub fn smallest_part(
    parts: PyReadonlyArray2<u32>,
    n_parts: usize,
) -> PyResult<(usize, usize, usize)> {
    Ok(itemkey_core::builders::smallest_part(
        parts.as_slice()?,
        parts.shape()[1],
        n_parts,
    ))
}

/// Of two or more values. The divisor is n - 1.
#[pyfunction]
pub fn mean_and_sd(values: PyReadonlyArray1<f64>) -> PyResult<(f64, f64)> {
    let pair = Pair::of(values.as_slice()?, values.as_slice()?);
    Ok((pair.means[0], (pair.squares[0] / (pair.n - 1.0)).sqrt()))
}
