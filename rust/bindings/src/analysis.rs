//! Item analysis.

use itemkey_core::Result;
use itemkey_core::analysis::{Analysis, ItemFigures, Numbering, analyze};
use itemkey_core::dif::ScoredTest;
use numpy::{PyArray1, PyReadonlyArray1, PyUntypedArray};
use pyo3::prelude::*;

use crate::Array;
use crate::forms::{Forms, PlainLink, linked};
use crate::key::Key;

type RowNumbers<'py> = PyReadonlyArray1<'py, u32>;

/// Alpha, and three tables, each with its rows end to end:
/// - for each item, its mean, its correlation with the rest, and alpha without it;
/// - for each response, its count, mean rest score, correlation with that, and 1 if it scores;
/// - for each response in each group, the response's row in the last table, the group's size and
///   mean rest score, and the response's share.
///
/// `sheet` is the responses, their blank codes and each item's column. `options` is a key that
/// numbers each item's options, and how many each has.
#[pyfunction]
pub fn analyze_items<'py>(
    key: &Key,
    sheet: (Bound<'py, PyUntypedArray>, Vec<f64>, Vec<usize>),
    options: (PyRef<'py, Key>, Vec<usize>),
    rows: RowNumbers<'py>,
    forms: Option<(PyRef<'py, Forms>, Vec<PlainLink>)>,
) -> PyResult<(f64, [Array<'py, f64>; 3])> {
    let py = rows.py();
    let rows = rows.as_slice()?;
    let (values, blanks, columns) = &sheet;
    let (numbering_key, n_options) = options;
    let rules = numbering_key.0.rules.iter().cloned().zip(n_options);
    let numberings = Vec::from_iter(rules.map(|(rule, n_options)| Numbering { rule, n_options }));
    let forms = (forms.as_ref()).map(|(forms, links)| (&*forms.0, linked(&key.0.rules, links)));
    let forms = forms.as_ref().map(|(forms, links)| (*forms, &links[..]));
    let Analysis { alpha, items } = key.scoring(values, blanks, columns, |scoring, executor| {
        analyze(scoring, &numberings, rows, forms, executor)
    })?;

    Ok((
        alpha,
        tables(items).map(|table| PyArray1::from_vec(py, table)),
    ))
}

/// The three tables of [`analyze_items`].
fn tables(items: Vec<ItemFigures>) -> [Vec<f64>; 3] {
    let mut figures = Vec::new();
    let mut responses = Vec::new();
    let mut traces = Vec::new();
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
    [figures, responses.into_flattened(), traces]
}

/// For each pair of a focal and a reference group, and then each item: the number matched, the odds
/// ratio, the effect, its standard error, chi-square, and the class as 0, 1 or 2.
#[pyfunction]
pub fn compare_groups<'py>(
    key: &Key,
    sheet: (Bound<'py, PyUntypedArray>, Vec<f64>, Vec<usize>),
    forms: Option<(PyRef<'py, Forms>, Vec<PlainLink>)>,
    keyed: bool,
    pairs: Vec<(RowNumbers<'py>, RowNumbers<'py>)>,
) -> PyResult<Array<'py, f64>> {
    let forms = (forms.as_ref()).map(|(forms, links)| (&*forms.0, linked(&key.0.rules, links)));
    let forms = forms.as_ref().map(|(forms, links)| (*forms, &links[..]));
    let (values, blanks, columns) = &sheet;
    let mut groups = Vec::new();
    for (focal, reference) in &pairs {
        groups.push((focal.as_slice()?, reference.as_slice()?));
    }
    let found = key.scoring(values, blanks, columns, |scoring, executor| {
        let test = ScoredTest::new(scoring, forms, keyed, executor)?;
        let compare = |(focal, reference)| test.compare(focal, reference, executor);
        groups.into_iter().map(compare).collect::<Result<Vec<_>>>()
    })?;
    let figures = found.iter().flatten().flat_map(|c| {
        let class = c.class.map_or(f64::NAN, |class| f64::from(class as u8));
        [
            c.n,
            c.odds_ratio,
            c.effect,
            c.standard_error,
            c.chi_square,
            class,
        ]
    });
    Ok(PyArray1::from_iter(values.py(), figures))
}
