//! Selection by shrunken validity.
//!
//! A sample's correlations mislead most where they are highest, which is where selection looks. So
//! this method first estimates the population, as a [`Posterior`], and then searches for the key
//! that is best for that. It meets the data only through their products with a few dozen vectors.

mod lanczos;
mod optimal;
mod pool;
mod posterior;
mod ridge;
mod scales;
mod search;
mod short_form;
mod unit;

pub use optimal::Regression;
pub use pool::{Pool, Predictors};
pub use posterior::{Posterior, Slopes};
pub use ridge::Prior;
pub use search::{LONGEST, MOST_KEPT, Stepwise, shortest_enough};

use scales::Scales;
use search::Search;
use unit::{Aim, UnitScale};

use super::linear::LinearKey;
use super::{Settings, Weights};
use crate::Result;

/// A key's items and their weights.
type ItemWeights = Vec<(usize, f64)>;

/// Fills an empty key for each posterior. A short form has no posterior, and one key.
pub fn select(
    settings: &Settings,
    pool: &mut Pool,
    posteriors: &[Posterior],
    keys: &mut [LinearKey],
) -> Result<()> {
    let stats = pool.stats;
    let directions = &settings.directions[..];
    let shrinkages = posteriors.iter().map(|posterior| posterior.shrinkage);
    let shrinkage = shrinkages.reduce(f64::min).unwrap_or(0.0);
    let Some(mut search) = Search::new(settings, pool, shrinkage, keys.len())? else {
        return Ok(());
    };
    let chosen = match settings.weights {
        _ if settings.against_rest => vec![short_form::key(&mut search, directions)?],
        Weights::Unit | Weights::Validity => unit_keys(&mut search, posteriors, directions)?,
        Weights::Optimal | Weights::Whole => regression_keys(&mut search, posteriors, settings)?,
    };
    for (key, chosen) in keys.iter_mut().zip(chosen) {
        for (item, weight) in chosen {
            let unit = if settings.standardize {
                stats.sd(item)
            } else {
                1.0
            };
            key.set(item, weight / unit);
        }
    }
    Ok(())
}

fn unit_keys(
    search: &mut Search,
    posteriors: &[Posterior],
    directions: &[f64],
) -> Result<Vec<ItemWeights>> {
    let variances = &search.pool.variances;
    let aims = posteriors
        .iter()
        .map(|posterior| Aim::Validity(&posterior.covariances));
    let mut scales = Scales::new(aims.map(|aim| UnitScale::new(aim, variances, directions)));
    search.grow_and_exchange(&mut scales)?;
    Ok(scales.each.iter().map(UnitScale::weights).collect())
}

fn regression_keys(
    search: &mut Search,
    posteriors: &[Posterior],
    settings: &Settings,
) -> Result<Vec<ItemWeights>> {
    let variances = &search.pool.variances;
    let start = |posterior: &Posterior| {
        Regression::new(variances.clone(), posterior.covariances.clone())
            .directed(&settings.directions)
    };
    let mut scales = Scales::new(posteriors.iter().map(start));
    let (_, n_kept) = search.grow(&mut scales)?;
    let weights = |regression: Regression| {
        let finished = regression.finish(n_kept);
        match settings.weights {
            Weights::Whole => finished.whole_weights(search.shortest),
            _ => finished.weights(),
        }
    };
    Ok(scales.each.into_iter().map(weights).collect())
}
