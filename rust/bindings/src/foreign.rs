//! A builder written in Python, such as a scikit-learn regressor.

use std::ops::Range;

use itemkey_core::builders::{Builder, Split, SubscoreBuilder, SubscoreWorker, Worker};
use itemkey_core::responses::Criterion;
use itemkey_core::{Executor, Result};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::running::from_python;

/// A function from rows and any criterion to a scorer, which is a function from rows and some of
/// the items, or `None` for all, to those people's scores. Its attribute `n_items` counts the items.
pub struct Foreign(pub Py<PyAny>);

impl Foreign {
    fn new_worker<'a>(&'a self, criterion: Option<&'a Criterion>) -> Box<ForeignWorker<'a>> {
        Box::new(ForeignWorker {
            build: &self.0,
            criterion,
            scorer: Python::attach(|py| py.None()),
            n_items: 0,
            rows: Vec::new(),
            scores: Vec::new(),
        })
    }
}

impl Builder for Foreign {
    fn worker<'a>(&'a self, criterion: &'a Criterion) -> Box<dyn Worker + 'a> {
        self.new_worker(Some(criterion))
    }

    /// Python holds the GIL, so this stays on the calling thread.
    fn cost(&self, _: usize) -> usize {
        0
    }
}

impl SubscoreBuilder for Foreign {
    fn subscore_worker<'a>(
        &'a self,
        criterion: Option<&'a Criterion>,
    ) -> Box<dyn SubscoreWorker + 'a> {
        self.new_worker(criterion)
    }

    fn cost(&self, _: usize) -> usize {
        0
    }
}

struct ForeignWorker<'a> {
    build: &'a Py<PyAny>,
    criterion: Option<&'a Criterion>,
    scorer: Py<PyAny>,
    n_items: usize,
    rows: Vec<u32>,
    scores: Vec<f64>,
}

impl ForeignWorker<'_> {
    /// On the rows last turned to.
    fn call_scorer(&mut self, items: Option<&[usize]>) -> Result<&[f64]> {
        Python::attach(|py| {
            let scores = self
                .scorer
                .bind(py)
                .call1((PyArray1::from_slice(py, &self.rows), items))?;
            self.scores = scores
                .extract::<PyReadonlyArray1<f64>>()?
                .as_slice()?
                .to_vec();
            Ok(())
        })
        .map_err(from_python)?;
        Ok(&self.scores)
    }
}

impl Worker for ForeignWorker<'_> {
    fn fit(&mut self, split: &Split, parts: Range<usize>, executor: &Executor) -> Result<()> {
        SubscoreWorker::fit(self, split.rows(parts), executor)
    }

    fn score(&mut self, rows: &[u32], out: &mut [f64]) -> Result<()> {
        self.turn_to(rows)?;
        out.copy_from_slice(self.call_scorer(None)?);
        Ok(())
    }
}

impl SubscoreWorker for ForeignWorker<'_> {
    fn fit(&mut self, rows: &[u32], _: &Executor) -> Result<()> {
        Python::attach(|py| {
            let known = self.criterion.map(|criterion| {
                let values = criterion.values(rows).map(|value| value * criterion.unit());
                PyArray1::from_iter(py, values)
            });
            self.scorer = self
                .build
                .call1(py, (PyArray1::from_slice(py, rows), known))?;
            self.n_items = self.build.getattr(py, "n_items")?.extract(py)?;
            Ok(())
        })
        .map_err(from_python)
    }

    fn items(&self) -> Vec<usize> {
        (0..self.n_items).collect()
    }

    fn turn_to(&mut self, rows: &[u32]) -> Result<()> {
        rows.clone_into(&mut self.rows);
        Ok(())
    }

    fn subscores(&mut self, items: &[usize]) -> Result<&[f64]> {
        self.call_scorer(Some(items))
    }
}
