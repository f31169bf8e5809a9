//! What the joint fit adds to a weighter's settings and to its key.

use itemkey_core::builders::weighting::{Chosen, ItemKind, Joint, NumberWeight};
use itemkey_core::key::Rule;
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::selector::AreaBounds;

#[derive(FromPyObject)]
pub struct JointSettings {
    n_items: Option<usize>,
    quotas: Option<AreaBounds>,
    unordered: Vec<usize>,
    /// Each continuous predictor's place and values.
    #[pyo3(from_py_with = copied)]
    numbers: Vec<(usize, Vec<f64>)>,
}

fn copied(numbers: &Bound<PyAny>) -> PyResult<Vec<(usize, Vec<f64>)>> {
    let arrays: Vec<(usize, PyReadonlyArray1<f64>)> = numbers.extract()?;
    let copy =
        |(item, values): &(usize, PyReadonlyArray1<f64>)| (*item, values.as_array().to_vec());
    Ok(arrays.iter().map(copy).collect())
}

impl JointSettings {
    pub fn for_items(self, n_items: usize) -> Joint {
        let mut kinds = Vec::from_iter((0..n_items).map(|_| ItemKind::Ordered));
        for item in self.unordered {
            kinds[item] = ItemKind::Unordered;
        }
        for (item, values) in self.numbers {
            kinds[item] = ItemKind::Number(values);
        }
        Joint {
            n_items: self.n_items,
            quotas: self.quotas.map(Into::into).unwrap_or_default(),
            kinds,
        }
    }
}

/// The key's items and their rules, from a table of weights for every item.
pub fn narrow(mut rules: Vec<Rule>, chosen: Option<Chosen>) -> (Vec<usize>, Vec<Rule>) {
    let Some(Chosen { items, numbers }) = chosen else {
        return ((0..rules.len()).collect(), rules);
    };
    for NumberWeight { item, slope, mean } in numbers {
        rules[item] = Rule::Linear {
            weight: slope,
            constant: 0.0 - slope * mean,
            fill: mean,
            scale: None,
            range: None,
        };
    }
    let rules = items.iter().map(|&item| rules[item].clone()).collect();
    (items, rules)
}
