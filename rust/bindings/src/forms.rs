//! Forms.

use std::sync::Arc;

use itemkey_core::forms::{self, Equating, Link};
use itemkey_core::key::Rule;
use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::Array;
use crate::key::Key;

/// An item's mean, loading and error variance.
pub type PlainLink = (f64, f64, f64);

/// Who was shown what.
#[pyclass(frozen, module = "itemkey._core")]
pub struct Forms(pub Arc<forms::Forms>);

pub fn plain_link(link: &Link) -> PlainLink {
    (link.mean, link.loading, link.error)
}

pub fn linked(rules: &[Rule], links: &[PlainLink]) -> Vec<Link> {
    let link = |(rule, &(mean, loading, error)): (&Rule, _)| Link {
        mean,
        loading,
        error,
        blank: rule.blank(),
    };
    rules.iter().zip(links).map(link).collect()
}

#[pymethods]
impl Forms {
    /// `shown` is people by items, in rows.
    #[new]
    fn new(shown: PyReadonlyArray2<bool>) -> PyResult<Self> {
        let cells = shown.as_slice()?;
        let n_items = shown.shape()[1];
        let found = shown.py().detach(|| forms::Forms::find(cells, n_items));
        Ok(Self(Arc::new(found)))
    }

    /// Each person's form, numbered in order of first appearance.
    #[getter]
    fn taken<'py>(&self, py: Python<'py>) -> Array<'py, u32> {
        PyArray1::from_slice(py, &self.0.taken)
    }

    /// Scores on the common scale and their standard errors, from `totals` over the `counted` items.
    fn equate<'py>(
        &self,
        key: &Key,
        links: Vec<PlainLink>,
        counted: Vec<bool>,
        totals: PyReadonlyArray1<'py, f64>,
    ) -> PyResult<(Array<'py, f64>, Array<'py, f64>)> {
        let equating = Equating::new(&self.0, &linked(&key.0.rules, &links), |item| counted[item]);
        let py = totals.py();
        let people = (0..).zip(totals.as_slice()?);
        let scores = (people.clone()).map(|(row, &total)| equating.score(row, total));
        let errors = people.map(|(row, _)| equating.sem(row));
        Ok((
            PyArray1::from_iter(py, scores),
            PyArray1::from_iter(py, errors),
        ))
    }
}
