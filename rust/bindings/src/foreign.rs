//! A builder written in Python, such as a scikit-learn regressor.

use std::ops::Range;

use itemkey_core::builders::{Builder, Split, Worker};
use itemkey_core::responses::Criterion;
use itemkey_core::{Crew, Result};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::running::from_python;

/// A function from rows and their criterion to a scorer, which is a function from rows to their scores.
pub struct Foreign(pub Py<PyAny>);

impl Builder for Foreign {
    fn worker<'a>(&'a self, criterion: &'a Criterion) -> Box<dyn Worker + 'a> {
        Box::new(Calling {
            build: &self.0,
            criterion,
            scorer: Python::attach(|py| py.None()),
        })
    }

    fn effort(&self, _: usize) -> usize {
        0
    }
}

struct Calling<'a> {
    build: &'a Py<PyAny>,
    criterion: &'a Criterion,
    scorer: Py<PyAny>,
}

impl Worker for Calling<'_> {
    fn fit(&mut self, split: &Split, parts: Range<usize>, _: &Crew) -> Result<()> {
        let (rows, criterion) = (split.rows(parts), self.criterion);
        let known = rows
            .iter()
            .map(|&row| criterion.value(row) * criterion.unit());
        Python::attach(|py| {
            let sample = (
                PyArray1::from_slice(py, rows),
                PyArray1::from_iter(py, known),
            );
            self.scorer = self.build.call1(py, sample)?;
            Ok(())
        })
        .map_err(from_python)
    }

    fn score(&mut self, rows: &[u32], out: &mut [f64]) -> Result<()> {
        Python::attach(|py| {
            let scores = self
                .scorer
                .bind(py)
                .call1((PyArray1::from_slice(py, rows),))?;
            out.copy_from_slice(scores.extract::<PyReadonlyArray1<f64>>()?.as_slice()?);
            Ok(())
        })
        .map_err(from_python)
    }
}
