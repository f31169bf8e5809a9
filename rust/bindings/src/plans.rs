//! How to split samples and tests, as Python states it.

use itemkey_core::random::Seed;
use itemkey_core::reliability::{self, Question};
use itemkey_core::validity::{Basis, Method, Sample};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::running::unknown;

#[derive(FromPyObject)]
pub struct Plan {
    method: String,
    pub n_repeats: usize,
    pub n_folds: usize,
    test_size: f64,
}

impl Plan {
    pub fn method(&self) -> PyResult<Method> {
        let Self {
            n_repeats,
            n_folds,
            test_size,
            ..
        } = *self;
        let auto = |basis| Method::Auto {
            basis,
            n_repeats: (n_repeats > 0).then_some(n_repeats),
        };
        Ok(match self.method.as_str() {
            "auto" => auto(Basis::Best),
            "posterior" => auto(Basis::Posterior),
            "blend" => auto(Basis::Blend),
            "darlington" => Method::Darlington { n_repeats },
            "mosier" => Method::KFold {
                n_folds: 2,
                n_repeats,
            },
            "kfold" => Method::KFold { n_folds, n_repeats },
            "holdout" => Method::Holdout {
                test_size,
                n_repeats,
            },
            "loo" => Method::LeaveOneOut,
            "tukey" => Method::Tukey,
            "apparent" => Method::Apparent,
            other => return Err(unknown(other)),
        })
    }
}

#[derive(FromPyObject)]
pub struct Splitting<'py> {
    seed: u64,
    groups: Option<PyReadonlyArray1<'py, u32>>,
    parts: Option<PyReadonlyArray1<'py, u32>>,
}

impl Splitting<'_> {
    pub fn sample<'a>(&'a self, rows: &'a [u32]) -> PyResult<Sample<'a>> {
        let groups = self
            .groups
            .as_ref()
            .map(|groups| groups.as_slice())
            .transpose()?;
        let parts = self
            .parts
            .as_ref()
            .map(|parts| parts.as_slice())
            .transpose()?;
        Ok(Sample {
            rows,
            seed: Seed::new(self.seed),
            groups,
            parts,
            shuffled: false,
        })
    }
}

#[derive(FromPyObject)]
pub struct Division {
    pattern: Vec<usize>,
    areas: Vec<usize>,
    testlets: Option<Vec<Question>>,
}

impl From<Division> for reliability::Division {
    fn from(plain: Division) -> Self {
        Self {
            pattern: plain.pattern,
            areas: plain.areas,
            testlets: plain.testlets,
        }
    }
}

/// The items in each half of a test.
#[pyfunction]
pub fn halves(division: Division, n_items: usize) -> [Vec<usize>; 2] {
    reliability::Division::from(division).halves(&Vec::from_iter(0..n_items))
}
