//! Item analysis.

use itemkey_core::analysis::{Analysis, analyze};
use itemkey_core::dif::Subgroups;
use numpy::{PyArray1, PyReadonlyArray1, PyUntypedArray};
use pyo3::prelude::*;

use crate::forms::{Forms, PlainLink, linked};
use crate::key::{Array, Key};

type Variable<'py> = (PyReadonlyArray1<'py, isize>, usize);

/// Alpha, and four tables, each with its rows end to end:
/// - for each item, its mean, its correlation with the rest, and alpha without it;
/// - for each response, its count, mean rest score, correlation with that, and 1 if it scores;
/// - for each response in each group, the response's row in the last table, the group's size and
///   mean rest score, and the response's share;
/// - for each item and focal group, the number matched, odds ratio, effect, its standard error and
///   chi-square.
///
/// `sheet` is the responses, their blank codes and each item's column. `options` is a key that
/// numbers each item's options, and how many each has. `subgroups` are the totals to match on,
/// whether items are right or wrong, and for each variable its groups and reference.
#[pyfunction]
pub fn analyze_items<'py>(
    key: &Key,
    sheet: (Bound<'py, PyUntypedArray>, Vec<f64>, Vec<usize>),
    options: (PyRef<'py, Key>, Vec<usize>),
    rows: PyReadonlyArray1<'py, u32>,
    forms: Option<(PyRef<'py, Forms>, Vec<PlainLink>)>,
    subgroups: (PyReadonlyArray1<'py, f64>, bool, Vec<Variable<'py>>),
) -> PyResult<(f64, [Array<'py, f64>; 4])> {
    let (py, rows) = (rows.py(), rows.as_slice()?);
    let options = Vec::from_iter(options.0.0.rules.iter().cloned().zip(options.1));
    let forms = (forms.as_ref()).map(|(forms, links)| (&*forms.0, linked(&key.0.rules, links)));
    let forms = forms.as_ref().map(|(forms, links)| (*forms, &links[..]));
    let (totals, keyed) = (subgroups.0.as_slice()?, subgroups.1);
    let divide = |(groups, reference): &Variable| {
        Ok(Subgroups::new(
            rows,
            groups.as_slice()?,
            *reference,
            totals,
            keyed,
        ))
    };
    let subgroups: Vec<_> = subgroups.2.iter().map(divide).collect::<PyResult<_>>()?;
    let Analysis { alpha, items } =
        key.scoring(&sheet.0, &sheet.1, &sheet.2, |scoring, executor| {
            analyze(scoring, &options, rows, forms, &subgroups, executor)
        })?;
    let dif = (items.iter().flat_map(|item| &item.dif))
        .flat_map(|c| [c.n, c.odds_ratio, c.effect, c.standard_error, c.chi_square])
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
    let tables = [figures, responses.into_flattened(), traces, dif];
    Ok((alpha, tables.map(|table| PyArray1::from_vec(py, table))))
}
