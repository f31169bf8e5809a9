//! Item analysis.

use itemkey_core::analysis::{Analysis, Strata, analyze};
use numpy::{PyArray1, PyReadonlyArray1, PyUntypedArray};
use pyo3::prelude::*;

use crate::forms::{Forms, PlainLink, linked};
use crate::key::{Array, Key};

/// Alpha, and four tables, each with its rows end to end:
/// - for each item, its mean, its correlation with the rest, and alpha without it;
/// - for each response, its count, mean rest score, correlation with that, and 1 if it scores;
/// - for each response in each group, the response's row in the last table, the group's size and
///   mean rest score, and the response's share;
/// - for each item in each stratum, the count, sum and sum of squares of its scores.
///
/// `sheet` is the responses, their blank codes and each item's column. `options` is a key that
/// numbers each item's options, and how many each has.
#[pyfunction]
pub fn analyze_items<'py>(
    key: &Key,
    sheet: (Bound<'py, PyUntypedArray>, Vec<f64>, Vec<usize>),
    options: (PyRef<'py, Key>, Vec<usize>),
    rows: PyReadonlyArray1<'py, u32>,
    forms: Option<(PyRef<'py, Forms>, Vec<PlainLink>)>,
    strata: Vec<PyReadonlyArray1<'py, u32>>,
    blanks_count: bool,
) -> PyResult<(f64, [Array<'py, f64>; 4])> {
    let (py, rows) = (rows.py(), rows.as_slice()?);
    let options = Vec::from_iter(options.0.0.rules.iter().cloned().zip(options.1));
    let forms = (forms.as_ref()).map(|(forms, links)| (&*forms.0, linked(&key.0.rules, links)));
    let forms = forms.as_ref().map(|(forms, links)| (*forms, &links[..]));
    let numbers = strata
        .iter()
        .map(|numbers| numbers.as_slice())
        .collect::<Result<_, _>>()?;
    let strata = Strata {
        numbers,
        blanks_count,
    };
    let Analysis { alpha, items } =
        key.scoring(&sheet.0, &sheet.1, &sheet.2, |scoring, executor| {
            analyze(scoring, &options, rows, forms, &strata, executor)
        })?;
    let sums = items
        .iter()
        .flat_map(|item| item.strata.as_flattened())
        .copied()
        .collect();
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
    let tables = [figures, responses.into_flattened(), traces, sums];
    Ok((alpha, tables.map(|table| PyArray1::from_vec(py, table))))
}
