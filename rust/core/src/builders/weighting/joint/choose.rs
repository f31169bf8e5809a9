//! Choosing among the items: forward regression, in which an item brings all of its features.
//!
//! Main effects and departures are taken to be uncorrelated, so each has a regression of its own.

use super::features::Features;
use crate::builders::selection::shrunk::{MOST_KEPT, Predictors, Regression, Slopes, Stepwise};
use crate::builders::selection::{Quotas, Tally};
use crate::kernels::Vector;
use crate::{Error, Result};

/// The chosen items, in order. Their slopes replace those in `fits`.
pub fn forward(
    layers: &mut [Features; 2],
    fits: &mut [Slopes; 2],
    n_items: usize,
    length: usize,
    quotas: &Quotas,
) -> Result<Vec<usize>> {
    let squares = layers
        .iter()
        .map(|layer| (layer.n_varying() as f64).powi(2));
    if squares.sum::<f64>() * length as f64 / n_items as f64 > MOST_KEPT as f64 {
        return Err(Error::Input(
            "the key is too long for so many items and options: choose fewer items, or keep all"
                .into(),
        ));
    }
    let mut regressions = [0, 1].map(|layer| {
        Regression::new(
            layers[layer].variances().into(),
            fits[layer].covariances.clone(),
        )
    });
    // An item that does not vary comes last.
    let mut start = vec![-1.0; n_items];
    layers
        .iter()
        .flat_map(|layer| &layer.list)
        .for_each(|feature| start[feature.item] = 0.0);
    let mut chosen = Vec::new();
    let mut n_added = [0; 2];
    let mut tally = Tally::unrestricted(quotas);
    for room in (1..=length.min(n_items)).rev() {
        let mut gains = start.clone();
        for (layer, regression) in layers.iter().zip(&regressions) {
            add_gains(layer, regression, &mut gains);
        }
        let item = tally.best(&mut gains, room);
        tally.add(item);
        start[item] = f64::NEG_INFINITY;
        chosen.push(item);
        for (layer, features) in layers.iter_mut().enumerate() {
            n_added[layer] += add_item(
                item,
                features,
                fits[layer].shrinkage,
                &mut regressions[layer],
            )?;
        }
    }
    for ((fit, regression), n_added) in fits.iter_mut().zip(regressions).zip(n_added) {
        fit.slopes.fill(0.0);
        for (feature, slope) in regression.finish(n_added).weights() {
            fit.slopes[feature] = slope;
        }
    }
    chosen.sort_unstable();
    Ok(chosen)
}

/// Adds to each item's entry of `gains` what its features would add to the squared validity.
fn add_gains(features: &Features, regression: &Regression, gains: &mut [f64]) {
    let mut merits = Vector::zeros(features.variances().len());
    let explained = regression.explained();
    regression.rate(&mut merits);
    for (feature, merit) in features.list.iter().zip(&*merits) {
        gains[feature.item] += feature.freedom * (merit - explained).max(0.0);
    }
}

/// Adds an item's features to `regression`, and returns their number.
fn add_item(
    item: usize,
    features: &mut Features,
    shrinkage: f64,
    regression: &mut Regression,
) -> Result<usize> {
    let first = features.list.partition_point(|feature| feature.item < item);
    let end = features
        .list
        .partition_point(|feature| feature.item <= item);
    for feature in first..end {
        let mut weights = Vector::zeros(features.variances().len());
        weights[feature] = 1.0 - shrinkage;
        let mut column = features.covariances(&weights)?;
        column[feature] = features.variances()[feature];
        regression.add(feature, column);
    }
    Ok(end - first)
}
