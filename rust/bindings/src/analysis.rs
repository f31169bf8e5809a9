//! Item analysis.

use itemkey_core::analysis::{Analysis, analyze};
use itemkey_core::key::Scoring;
use numpy::{PyArray1, PyReadonlyArray1, PyUntypedArray};
use pyo3::prelude::*;

use crate::forms::{Forms, PlainLink, linked};
use crate::key::{Array, Key};
use crate::responses::with_sheet;
use crate::running::run;

/// A key, with the responses, their blank codes, and the column of each of its items.
#[derive(FromPyObject)]
pub struct Laid<'py> {
    key: PyRef<'py, Key>,
    sheet: (Bound<'py, PyUntypedArray>, Vec<f64>, Vec<usize>),
}

impl Laid<'_> {
    fn with_scoring<T>(&self, work: impl FnOnce(&Scoring) -> PyResult<T>) -> PyResult<T> {
        let (key, (values, blanks, columns)) = (&self.key.0, &self.sheet);
        with_sheet(values, blanks, true, |sheet| {
            work(&Scoring {
                key,
                sheet,
                columns,
            })
        })
    }
}

/// Alpha, and three tables, each with its rows end to end:
/// - for each item, its mean, its correlation with the rest, and alpha without it;
/// - for each response, its count, mean rest score, correlation with that, and 1 if it scores;
/// - for each response in each group, the response's row in the last table, the group's size and
///   mean rest score, and the response's share.
#[pyfunction]
pub fn analyze_items<'py>(
    scores: Laid<'py>,
    places: Laid<'py>,
    n_options: Vec<usize>,
    rows: PyReadonlyArray1<'py, u32>,
    forms: Option<PyRef<'py, Forms>>,
    links: Vec<PlainLink>,
) -> PyResult<(f64, [Array<'py, f64>; 3])> {
    let (py, rows) = (rows.py(), rows.as_slice()?);
    let links = linked(&scores.key.0.rules, &links);
    let forms = forms.as_ref().map(|forms| (&*forms.0, &links[..]));
    let Analysis { alpha, items } = scores.with_scoring(|scores| {
        places.with_scoring(|places| {
            run(py, None, |executor| {
                analyze(scores, places, &n_options, rows, forms, executor)
            })
        })
    })?;
    let (mut figures, mut responses, mut traces) = (Vec::new(), Vec::new(), Vec::new());
    for item in items {
        figures.extend([item.mean, item.rest_r, item.alpha_if_deleted]);
        for group in item.trace {
            let size = group.counts.iter().sum::<usize>() as f64;
            for (row, count) in (responses.len()..).zip(group.counts) {
                traces.extend([row as f64, size, group.mean_rest, count as f64 / size]);
            }
        }
        let rows = item.responses.iter();
        responses.extend(rows.map(|r| [r.count as f64, r.mean_rest, r.rest_r, r.scores.into()]));
    }
    let tables = [figures, responses.into_flattened(), traces];
    Ok((alpha, tables.map(|table| PyArray1::from_vec(py, table))))
}
