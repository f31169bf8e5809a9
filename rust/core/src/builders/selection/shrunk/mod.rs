//! Selection by shrunken validity.
//!
//! A sample's correlations mislead most where they are highest, which is where selection looks. So
//! this method first forms a [`Belief`] about the population, and then builds the key best for that.

mod belief;
mod optimal;
mod slopes;
mod spectrum;
mod unit;

pub use belief::{Belief, largest_pool};

use super::linear::LinearKey;
use super::moments::ItemStats;
use super::{Settings, Weights};
use crate::kernels::extremes;
use crate::{Crew, Result, TINY};

/// An automatic length is at most this, and the shortest that reaches this share of the best validity.
pub const LONGEST: usize = 200;
const ENOUGH: f64 = 0.99;

/// How a key is to be grown, in places of the pool.
struct Growth {
    /// These go in first, and stay.
    forced: Vec<usize>,
    length: usize,
    /// Whether the key may stop short of `length`.
    automatic: bool,
}

impl Growth {
    /// The length to keep, given the validity at each length from 1.
    fn kept(&self, validities: &[f64]) -> usize {
        let least = self.forced.len().max(1);
        if self.automatic {
            least + shortest_enough(&validities[least - 1..])
        } else {
            self.length
        }
    }

    /// The best place for one step, given each one's merit, which is -∞ for those already taken.
    fn choose(&self, step: usize, merits: &[f64]) -> usize {
        if step >= self.forced.len() {
            return first_best(merits);
        }
        let forced: Vec<f64> = self.forced.iter().map(|&place| merits[place]).collect();
        self.forced[first_best(&forced)]
    }
}

/// Fills an empty `key`.
pub fn select(
    settings: &Settings,
    belief: &Belief,
    stats: &ItemStats,
    key: &mut LinearKey,
    crew: &Crew,
) -> Result<()> {
    let forced: Vec<usize> = settings
        .include
        .iter()
        .filter_map(|item| belief.pool.binary_search(item).ok())
        .collect();
    let length = settings
        .n_items
        .unwrap_or(LONGEST)
        .max(forced.len())
        .min(belief.pool.len());
    let growth = Growth {
        forced,
        length,
        automatic: settings.n_items.is_none(),
    };
    let chosen = match settings.weights {
        Weights::Optimal => optimal::grow(belief, &growth, crew)?,
        Weights::Unit | Weights::Validity => unit::grow(belief, &growth, crew)?,
    };
    for (place, weight) in chosen {
        let item = belief.pool[place] as usize;
        key.set(
            item,
            if settings.standardize {
                weight / stats.sd(item)
            } else {
                weight
            },
        );
    }
    Ok(())
}

/// The first of `validities` that comes near enough to the best.
pub fn shortest_enough(validities: &[f64]) -> usize {
    let best = extremes(validities).1;
    first_reaching(validities, best - (1.0 - ENOUGH) * best.abs())
}

/// Ties go to the earlier place.
fn first_best(values: &[f64]) -> usize {
    first_reaching(values, extremes(values).1)
}

fn first_reaching(values: &[f64], mark: f64) -> usize {
    values
        .iter()
        .position(|&value| value >= mark - TINY)
        .unwrap_or_default()
}
