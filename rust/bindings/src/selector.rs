//! The selector's settings, which Python has checked.

use std::sync::Arc;

use itemkey_core::builders::selection::{Method, Quotas, Selector, Settings, Variables, Weights};
use itemkey_core::responses::{Criterion, Scale};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::responses::Packed;
use crate::running::{to_python, unknown};

#[derive(FromPyObject)]
pub struct SelectorSettings<'py> {
    method: String,
    n_stages: usize,
    n_items: Option<usize>,
    weights: String,
    standardize: bool,
    include: Vec<u32>,
    exclude: Vec<u32>,
    against_rest: bool,
    directions: Option<Vec<f64>>,
    quotas: Option<AreaBounds>,
    covariates: Option<Columns<'py>>,
    criteria: Option<Columns<'py>>,
    judged: usize,
}

/// Each item's area, and each area's least and most.
#[derive(FromPyObject)]
pub struct AreaBounds {
    areas: Vec<u32>,
    bounds: Vec<(usize, usize)>,
}

impl From<AreaBounds> for Quotas {
    fn from(AreaBounds { areas, bounds }: AreaBounds) -> Self {
        Self { areas, bounds }
    }
}

type Columns<'py> = Vec<PyReadonlyArray1<'py, f64>>;

fn variables(columns: Option<Columns>) -> PyResult<Vec<Criterion>> {
    let read =
        |column: PyReadonlyArray1<f64>| Criterion::new(column.as_slice()?).map_err(to_python);
    columns.into_iter().flatten().map(read).collect()
}

impl SelectorSettings<'_> {
    pub fn bind(self, ratings: &Packed) -> PyResult<Selector> {
        let settings = Settings {
            method: match self.method.as_str() {
                "shrunk" => Method::Shrunk,
                "staged" => Method::Staged {
                    n_stages: self.n_stages,
                },
                other => return Err(unknown(other)),
            },
            weights: match self.weights.as_str() {
                "unit" => Weights::Unit,
                "optimal" => Weights::Optimal,
                "validity" => Weights::Validity,
                "whole" => Weights::Whole,
                other => return Err(unknown(other)),
            },
            n_items: self.n_items,
            standardize: self.standardize,
            include: self.include,
            exclude: self.exclude,
            against_rest: self.against_rest,
            directions: self.directions.unwrap_or_default(),
            quotas: self.quotas.map(Quotas::from).unwrap_or_default(),
        };
        let variables = Variables {
            covariates: variables(self.covariates)?,
            criteria: variables(self.criteria)?,
            judged: self.judged,
        };
        Ok(Selector::new(
            Arc::clone(&ratings.responses),
            settings,
            variables,
        ))
    }
}

/// The number of items and the scale that they share, or each item's own.
#[derive(FromPyObject)]
pub enum ItemScales {
    Shared(usize, Scale),
    PerItem(Vec<Option<Scale>>),
}

impl ItemScales {
    pub fn each(self) -> Vec<Option<Scale>> {
        match self {
            Self::Shared(n_items, scale) => vec![Some(scale); n_items],
            Self::PerItem(scales) => scales,
        }
    }
}
