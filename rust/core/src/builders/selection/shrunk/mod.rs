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
pub use search::{LONGEST, MOST_KEPT, Stepwise, first_best, shortest_enough};

use scales::Scales;
use search::Search;
use unit::{Aim, Test};

use super::linear::LinearKey;
use super::{Settings, Weights};
use crate::Result;
use crate::kernels::Vector;

/// Fills an empty key for each posterior. A short form has no posterior, and one key.
pub fn select(
    settings: &Settings,
    pool: &mut Pool,
    posteriors: &[Posterior],
    keys: &mut [LinearKey],
) -> Result<()> {
    let stats = pool.stats;
    let directions = &settings.directions[..];
    let shrinkage = posteriors.iter().map(|own| own.shrinkage).reduce(f64::min);
    let Some(mut search) = Search::new(settings, pool, shrinkage.unwrap_or(0.0), keys.len())?
    else {
        return Ok(());
    };
    let variances = &search.pool.variances;
    let criteria = posteriors.iter().map(|own| &own.covariances);
    let chosen = match settings.weights {
        _ if settings.against_rest => vec![short_form::key(&mut search, directions)?],
        Weights::Unit | Weights::Validity => {
            let mut tests = Scales::new(
                criteria.map(|own| Test::new(Aim::Validity(own), variances, directions)),
            );
            search.grow_and_exchange(&mut tests)?;
            tests.each.iter().map(Test::weights).collect()
        }
        Weights::Optimal | Weights::Whole => {
            let start =
                |own: &Vector| Regression::new(variances.clone(), own.clone()).directed(directions);
            let mut regressions = Scales::new(criteria.map(start));
            let kept = search.grow(&mut regressions)?.1;
            let weights = |own: Regression| match settings.weights {
                Weights::Whole => own.whole_weights(search.shortest),
                _ => own.weights(),
            };
            regressions
                .each
                .into_iter()
                .map(|own| weights(own.finish(kept)))
                .collect()
        }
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
