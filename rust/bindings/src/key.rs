//! Keys.

use std::collections::HashMap;

use itemkey_core::key::{self, Rule};
use itemkey_core::range::Range;
use itemkey_core::reliability::{Question, Reliability};
use itemkey_core::responses::Scale;
use itemkey_core::scoring::{Prorating, Scoring};
use itemkey_core::{Executor, Result};
use numpy::{PyArray1, PyReadonlyArray1, PyReadwriteArray1, PyReadwriteArray2, PyUntypedArray};
use pyo3::prelude::*;

use crate::Array;
use crate::plans::Division;
use crate::responses::with_sheet;
use crate::running::run;

/// A rule as Python sees it: (weight, constant, fill, scale) or (options, weights, blank).
#[derive(FromPyObject, IntoPyObject)]
enum PlainRule {
    Linear(f64, f64, f64, Option<Scale>),
    Table(Vec<f64>, Vec<f64>, f64),
}

/// A [`Reliability`], as Python sees it.
#[pyclass(frozen, get_all, module = "itemkey._core")]
pub struct Consistency {
    split_half: f64,
    alpha: f64,
    omega: f64,
    sem: f64,
    variance: f64,
    testlets: Vec<Question>,
}

#[pyclass(frozen, module = "itemkey._core")]
pub struct Key(pub key::Key);

impl Key {
    pub fn scoring<T: Send>(
        &self,
        values: &Bound<PyUntypedArray>,
        blanks: &[f64],
        columns: &[usize],
        work: impl FnOnce(&Scoring, &Executor) -> Result<T> + Send,
    ) -> PyResult<T> {
        with_sheet(values, blanks, false, |sheet| {
            run(values.py(), None, |executor| {
                work(
                    &Scoring {
                        key: &self.0,
                        sheet,
                        columns,
                    },
                    executor,
                )
            })
        })
    }
}

#[pymethods]
impl Key {
    #[new]
    fn new(rules: Vec<PlainRule>) -> Self {
        let rule = |rule| match rule {
            PlainRule::Linear(weight, constant, fill, scale) => Rule::Linear {
                weight,
                constant,
                fill,
                scale,
                range: None,
            },
            PlainRule::Table(options, weights, blank) => Rule::Table {
                options,
                weights,
                blank,
                range: None,
            },
        };
        Self(key::Key {
            rules: rules.into_iter().map(rule).collect(),
        })
    }

    /// A copy in which some items, by their places, accept a range: its ends, and which are open.
    fn within(&self, ranges: HashMap<usize, (f64, f64, bool, bool)>) -> Self {
        let mut key = self.0.clone();
        for (place, (low, high, open_below, open_above)) in ranges {
            key.rules[place].set_range(Range {
                low,
                high,
                open_below,
                open_above,
            });
        }
        Self(key)
    }

    fn rules(&self) -> Vec<PlainRule> {
        let plain = |rule| match rule {
            Rule::Linear {
                weight,
                constant,
                fill,
                scale,
                ..
            } => PlainRule::Linear(weight, constant, fill, scale),
            Rule::Table {
                options,
                weights,
                blank,
                ..
            } => PlainRule::Table(options, weights, blank),
        };
        self.0.rules.iter().cloned().map(plain).collect()
    }

    /// Each person's score and number of answers, and how many people gave no answer at all.
    fn totals<'py>(
        &self,
        values: &Bound<'py, PyUntypedArray>,
        blanks: Vec<f64>,
        columns: Vec<usize>,
    ) -> PyResult<(Array<'py, f64>, Array<'py, u32>, usize)> {
        let (scores, answered) = self.scoring(values, &blanks, &columns, |scoring, executor| {
            scoring.totals(executor)
        })?;
        let silent = answered
            .iter()
            .map(|&count| u32::from(count == 0))
            .sum::<u32>() as usize;
        Ok((
            PyArray1::from_vec(values.py(), scores),
            PyArray1::from_vec(values.py(), answered),
            silent,
        ))
    }

    fn blank_sizes<'py>(
        &self,
        values: &Bound<'py, PyUntypedArray>,
        blanks: Vec<f64>,
        columns: Vec<usize>,
        sizes: Vec<f64>,
    ) -> PyResult<Array<'py, f64>> {
        let sums = self.scoring(values, &blanks, &columns, |scoring, executor| {
            scoring.blank_sizes(&sizes, executor)
        })?;
        Ok(PyArray1::from_vec(values.py(), sums))
    }

    /// `out` is items by people.
    fn item_scores(
        &self,
        values: &Bound<PyUntypedArray>,
        blanks: Vec<f64>,
        columns: Vec<usize>,
        extra: Option<PyReadonlyArray1<f64>>,
        sizes: Vec<f64>,
        mut out: PyReadwriteArray2<f64>,
    ) -> PyResult<()> {
        let extra = extra.as_ref().map(|extra| extra.as_slice()).transpose()?;
        let out = out.as_slice_mut()?;
        self.scoring(values, &blanks, &columns, |scoring, executor| {
            scoring.item_scores(extra, &sizes, out, executor)
        })
    }

    fn mean_filled(
        &self,
        values: &Bound<PyUntypedArray>,
        blanks: Vec<f64>,
        columns: Vec<usize>,
    ) -> PyResult<Self> {
        self.scoring(values, &blanks, &columns, |scoring, executor| {
            scoring.mean_filled(executor).map(Self)
        })
    }

    fn reliability(
        &self,
        values: &Bound<PyUntypedArray>,
        blanks: Vec<f64>,
        columns: Vec<usize>,
        used: PyReadonlyArray1<bool>,
        division: Division,
    ) -> PyResult<Consistency> {
        let division = division.into();
        let used = used.as_slice()?;
        let found = self.scoring(values, &blanks, &columns, |scoring, executor| {
            Reliability::of(scoring, used, &division, executor)
        })?;
        Ok(Consistency {
            split_half: found.split_half,
            alpha: found.alpha,
            omega: found.omega,
            sem: found.sem,
            variance: found.variance,
            testlets: found.testlets,
        })
    }
}

/// As [`Prorating::apply`]. `scale` is its centre, size, lowest total and highest.
#[pyfunction]
pub fn prorate(
    scale: [f64; 4],
    answered: PyReadonlyArray1<u32>,
    mut sums: PyReadwriteArray1<f64>,
    mut blanks: PyReadwriteArray1<f64>,
) -> PyResult<()> {
    let [centre, size, lowest, highest] = scale;
    let prorating = Prorating {
        centre,
        size,
        lowest,
        highest,
    };
    prorating.apply(
        answered.as_slice()?,
        sums.as_slice_mut()?,
        blanks.as_slice_mut()?,
    );
    Ok(())
}
