//! Forward selection, for any kind of weights.

use super::super::Settings;
use super::super::merits::first_best;
use super::super::quotas::Tally;
use super::pool::Pool;
use crate::kernels::{Vector, first_reaching};
use crate::{Error, Result, TINY};

/// The longest key that an automatic length may choose.
pub const LONGEST: usize = 200;

/// The most covariances that a search keeps, which is its length times the pool's: 2 GB of them.
pub const MOST_KEPT: usize = 250_000_000;

/// An automatic length may give up this share of the best validity for a shorter key.
const TOLERATED_LOSS: f64 = 0.01;

/// Validity has levelled off once half as many items again, and this many more, have added too little.
const PATIENCE: usize = 16;

/// A key that grows an item at a time.
pub trait Stepwise {
    /// The squared validity so far, with its sign.
    fn explained(&self) -> f64;

    fn is_empty(&self) -> bool;

    /// Writes the squared validity, with its sign, that adding each item would give; -∞ if it is
    /// not free.
    fn rate(&self, merits: &mut [f64]);

    /// `column` is the item's covariance with each.
    fn add(&mut self, item: usize, column: Vector);
}

/// One that can also give an item up.
pub trait Reversible: Stepwise {
    /// Returns the item's column, if it was a member.
    fn remove(&mut self, item: usize) -> Option<Vector>;
}

pub struct Search<'a, 'b> {
    pub pool: &'a mut Pool<'b>,
    /// The items keep their variances, and their covariances are the sample's times 1 less this.
    shrinkage: f64,
    /// These go in first, and stay.
    pub forced: Vec<usize>,
    /// Of a key with no item yet.
    pub tally: Tally<'a>,
    /// They differ only if the length is automatic.
    pub shortest: usize,
    pub longest: usize,
    merits: Vector,
}

impl<'a, 'b> Search<'a, 'b> {
    /// None if no item can be used.
    pub fn new(
        settings: &'a Settings,
        pool: &'a mut Pool<'b>,
        shrinkage: f64,
        n_scales: usize,
    ) -> Result<Option<Self>> {
        let included = settings.include.iter().map(|&item| item as usize);
        let forced = included
            .filter(|&item| pool.variances[item] > 0.0)
            .collect();
        let tally = Tally::new(settings, pool.stats);
        // Alpha needs two items.
        let fewest = if settings.against_rest { 2 } else { 1 };
        let feasible = |length: usize| length.clamp(tally.shortest, tally.longest);
        let shortest = feasible(settings.n_items.unwrap_or(fewest));
        let longest = feasible(settings.n_items.unwrap_or(LONGEST));
        if longest * pool.stats.n_items * n_scales > MOST_KEPT {
            let problem = "the key's length times the number of items is past the limit of 250 million for 'shrunk': use 'staged'";
            return Err(Error::Input(problem.into()));
        }
        Ok((longest > 0).then(|| Self {
            merits: pool.zeros(),
            pool,
            shrinkage,
            forced,
            tally,
            shortest,
            longest,
        }))
    }

    /// Adds items to `key`. Returns them in order, and how many of the first to keep.
    pub fn grow(&mut self, key: &mut impl Stepwise) -> Result<(Vec<usize>, usize)> {
        let mut items = Vec::with_capacity(self.shortest);
        let mut tally = self.tally.clone();
        let mut validities = Vec::new();
        let mut kept = self.longest;
        for length in 1..=self.longest {
            key.rate(&mut self.merits);
            let item = if length <= self.forced.len() {
                let merits: Vec<f64> = self.forced.iter().map(|&item| self.merits[item]).collect();
                self.forced[first_best(&merits)]
            } else {
                let room = self.shortest.saturating_sub(length) + 1;
                tally.best(&mut self.merits, room)
            };
            key.add(item, self.column(item)?);
            tally.add(item);
            items.push(item);
            if self.shortest < self.longest && length >= self.shortest {
                let merit = self.merits[item];
                validities.push(merit.abs().sqrt().copysign(merit));
                kept = self.shortest + shortest_enough(&validities);
                if length >= kept + kept / 2 + PATIENCE {
                    break;
                }
            }
        }
        Ok((items, kept))
    }

    /// Grows `key`, and then lets each of its items in turn give way to the best.
    pub fn grow_and_exchange(&mut self, key: &mut impl Reversible) -> Result<()> {
        let (items, kept) = self.grow(key)?;
        let mut tally = self.tally.clone();
        for &item in items[kept..].iter().rev() {
            key.remove(item);
        }
        items[..kept].iter().for_each(|&item| tally.add(item));
        for (turn, &item) in items[..kept].iter().enumerate() {
            let column = key.remove(item);
            let mut best = item;
            if turn >= self.forced.len() {
                tally.remove(item);
                key.rate(&mut self.merits);
                best = tally.best(&mut self.merits, 1);
                tally.add(best);
            }
            match column {
                Some(column) if best == item => key.add(item, column),
                _ => key.add(best, self.column(best)?),
            }
        }
        Ok(())
    }

    /// One item's covariance with each.
    pub fn column(&mut self, item: usize) -> Result<Vector> {
        let mut column = self.pool.with_item(item, 1.0 - self.shrinkage)?;
        column[item] = self.pool.variances[item];
        Ok(column)
    }
}

/// The first of `validities` that comes near enough to the best: within 1% of it, times the share
/// of the criterion that it leaves unexplained, since near 1 a small gain is a large one.
pub fn shortest_enough(validities: &[f64]) -> usize {
    let slack = |best: f64| TOLERATED_LOSS * best.abs() * (1.0 - best * best).max(0.0);
    first_reaching(validities, |best| best - slack(best) - TINY)
}
