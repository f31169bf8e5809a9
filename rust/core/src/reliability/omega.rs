//! McDonald's omega, from one factor fitted to the items' correlations by least squares (minres).

use super::products::ScoreProducts;
use crate::kernels::dot;
use crate::{Executor, Result, TINY};

/// A clear factor takes about twenty. Without one, the loadings drift and omega hardly changes.
const MOST_SWEEPS: usize = 500;

/// The share of the total's variance that is not unique to its items. NaN unless three items vary.
pub fn omega(products: &ScoreProducts, executor: &Executor) -> Result<f64> {
    let items = products.varying();
    if items.len() < 3 {
        return Ok(f64::NAN);
    }
    let correlations = Vec::from_iter(items.iter().map(|&j| {
        let others = |&k: &usize| {
            if j == k {
                0.0
            } else {
                products.correlation(j, k)
            }
        };
        Vec::from_iter(items.iter().map(others))
    }));
    let loadings = loadings(&correlations, executor)?;
    let unique =
        |(&item, loading): (&usize, f64)| products.of(item, item) * (1.0 - loading * loading);
    let error: f64 = items.iter().zip(loadings).map(unique).sum();
    Ok(1.0 - error / products.squares(&items))
}

/// Fits each loading in turn to the others. The diagonal of `correlations` is 0.
fn loadings(correlations: &[Vec<f64>], executor: &Executor) -> Result<Vec<f64>> {
    // The best-connected item's correlations have the factor's signs, however the items are keyed.
    let strength = |row: &[f64]| dot(row, row);
    let marker = correlations
        .iter()
        .max_by(|a, b| strength(a).total_cmp(&strength(b)));
    let mut loadings = marker.cloned().unwrap_or_default();
    for _ in 0..MOST_SWEEPS {
        executor.check()?;
        let mut change = 0.0f64;
        for (item, row) in correlations.iter().enumerate() {
            let previous = std::mem::take(&mut loadings[item]);
            let fitted = dot(row, &loadings) / dot(&loadings, &loadings).max(TINY);
            loadings[item] = fitted.clamp(-1.0, 1.0);
            change = change.max((loadings[item] - previous).abs());
        }
        if change < TINY {
            break;
        }
    }
    Ok(loadings)
}
