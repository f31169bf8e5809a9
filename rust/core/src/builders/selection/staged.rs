//! Selection in stages, after Darlington and Bishop.
//!
//! Each stage adds the items that correlate most with the criterion, given the test so far. With
//! one stage, those are simply the most valid items.

use fearless_simd::prelude::*;

use super::Settings;
use super::evidence::Evidence;
use super::linear::LinearKey;
use super::moments::ItemStats;
use super::quotas::Tally;
use super::shrunk::{LONGEST, Posterior, shortest_enough};
use crate::kernels::{Lanes, Vector, best, columnwise, dot, dots, padded};
use crate::{Executor, Result, TINY};

/// The merit of an item that is not free.
const BARRED: f64 = -1.0;

/// The usual number of stages is over too soon for a look for Ctrl-C to be worth its time.
const STAGES_UNCHECKED: usize = 3;

/// By chance, a squared correlation is about 1 over the number of people. The best are a few times that.
const FIRST_HINT: f64 = 3.0;

/// How far a hint moves toward each new threshold. Hints affect only the time taken.
const HINT_STEP: f64 = 0.25;

#[derive(Clone)]
pub struct Staged {
    /// Each item's covariance with the test so far.
    overlap: Vector,
    /// Each item's squared correlation with what the test leaves unexplained, or [`BARRED`].
    merit: Vector,
    /// Each item's weight, but for its sign.
    units: Vector,
    /// Each stage's usual threshold: where to start looking.
    hints: Vec<f64>,
}

impl Staged {
    pub fn new(n_items: usize) -> Self {
        let mut units = Vector::zeros(padded(n_items));
        let overlap = units.clone();
        let merit = Vector::zeros(n_items.next_multiple_of(8));
        units.fill(1.0);
        Self {
            overlap,
            merit,
            units,
            hints: Vec::new(),
        }
    }

    /// Makes `key` one of `n_items`, or of all that vary if they are fewer.
    pub fn select(
        &mut self,
        settings: &Settings,
        n_items: usize,
        stats: &ItemStats,
        evidence: &mut dyn Evidence,
        key: &mut LinearKey,
        executor: &Executor,
    ) -> Result<()> {
        if settings.standardize {
            stats.inverse_sds(&mut self.units);
        }
        key.clear();
        let mut tally = Tally::new(settings, stats);
        let mut n_forced = 0;
        for item in stats.varying_among(&settings.include) {
            self.add_item(settings, item, stats.validity(item) < -TINY, key);
            tally.add(item);
            n_forced += 1;
        }
        let length = n_items.clamp(tally.shortest, tally.longest);
        let wanted = n_items.max(length) - n_forced;
        let mut room = length - n_forced;
        for (stage, size) in stage_sizes(wanted, settings.n_stages(), room).enumerate() {
            if stage >= STAGES_UNCHECKED {
                executor.check()?;
            }
            let (slope, inverse_length) = if stage == 0 && n_forced == 0 {
                (0.0, 0.0)
            } else {
                evidence.overlap(stats, key.weights(), &mut self.overlap, executor)?;
                self.regress_on_test(stats, key)
            };
            self.rate_items(stats, key, slope, inverse_length);
            for item in stats.varying_among(&settings.exclude) {
                self.merit[item] = BARRED;
            }
            if settings.directions.is_empty() && settings.quotas.areas.is_empty() {
                let threshold = self.threshold(stage, size, stats);
                self.add_items(stats, key, slope, threshold);
                continue;
            }
            let mut merits = self.directed_merits(settings, stats, slope);
            for _ in 0..size {
                let item = tally.best(&mut merits, room);
                let is_reversed = self.gain(stats, item, slope) < 0.0 && merits[item] > TINY;
                self.add_item(settings, item, is_reversed, key);
                tally.add(item);
                merits[item] = f64::NEG_INFINITY;
                room -= 1;
            }
        }
        Ok(())
    }

    /// The merit that just a stage's `size` best items exceed.
    fn threshold(&mut self, stage: usize, size: usize, stats: &ItemStats) -> f64 {
        if self.hints.len() <= stage {
            self.hints.push(FIRST_HINT / stats.n_people);
        }
        let hint = &mut self.hints[stage];
        let threshold = best(&mut self.merit, size, *hint);
        *hint = (*hint + HINT_STEP * (threshold - *hint)).max(TINY);
        threshold
    }

    /// Makes `key` the shortest of the lengths 1, 2, 3, 4, 6, 8, 12, ... that `posterior` finds good enough.
    pub fn select_enough(
        &mut self,
        settings: &Settings,
        posterior: &Posterior,
        stats: &ItemStats,
        evidence: &mut dyn Evidence,
        key: &mut LinearKey,
        executor: &Executor,
    ) -> Result<()> {
        let Tally {
            shortest, longest, ..
        } = Tally::new(settings, stats);
        let on_ladder = |length: &usize| length >> length.trailing_zeros() <= 3;
        let mut lengths: Vec<usize> = (1..=LONGEST)
            .filter(on_ladder)
            .map(|length| length.clamp(shortest, longest))
            .collect();
        lengths.dedup();
        let mut validities = Vec::new();
        for &length in &lengths {
            executor.check()?;
            self.select(settings, length, stats, evidence, key, executor)?;
            evidence.overlap(stats, key.weights(), &mut self.overlap, executor)?;
            validities.push(posterior.validity(key.weights(), dot(key.weights(), &self.overlap)));
        }
        let length = lengths[shortest_enough(&validities)];
        self.select(settings, length, stats, evidence, key, executor)
    }

    /// An item's covariance with what the test leaves unexplained.
    fn gain(&self, stats: &ItemStats, item: usize, slope: f64) -> f64 {
        stats.covariance[item] - self.overlap[item] * slope
    }

    /// Each free item's correlation with that, keyed the best way that it may be, and -∞ for the others.
    fn directed_merits(&self, settings: &Settings, stats: &ItemStats, slope: f64) -> Vec<f64> {
        let directed = |(item, &merit): (usize, &f64)| match merit {
            ..0.0 => f64::NEG_INFINITY,
            _ if self.gain(stats, item, slope) * settings.direction(item) < 0.0 => -merit.sqrt(),
            _ => merit.sqrt(),
        };
        self.merit.iter().enumerate().map(directed).collect()
    }

    fn add_item(&self, settings: &Settings, item: usize, is_reversed: bool, key: &mut LinearKey) {
        let sign = match settings.direction(item) {
            0.0 if is_reversed => -1.0,
            0.0 => 1.0,
            declared => declared,
        };
        key.set(item, sign * self.units[item]);
    }

    /// The criterion's slope on the test, and 1 over the test's variance; 0 for a constant test.
    fn regress_on_test(&self, stats: &ItemStats, key: &LinearKey) -> (f64, f64) {
        let ([squares, covariance], apart) = dots(
            key.weights(),
            [&self.overlap, &stats.covariance],
            &stats.squares,
        );
        if squares > TINY * apart {
            (covariance / squares, squares.recip())
        } else {
            (0.0, 0.0)
        }
    }

    fn rate_items(&mut self, stats: &ItemStats, key: &LinearKey, slope: f64, inverse_length: f64) {
        if inverse_length == 0.0 {
            return columnwise!(simd, [_: self.merit] <- [squares: stats.squares, covariance: stats.covariance, weight: key.weights()] => {
                let free = squares.simd_gt(0.0) & weight.simd_eq(0.0);
                [free.select(simd.quotient(covariance * covariance, squares), BARRED.simd_into(simd))]
            });
        }
        columnwise!(simd, [_: self.merit] <- [
            squares: stats.squares, covariance: stats.covariance, overlap: self.overlap, weight: key.weights()
        ] => {
            let unique = squares - overlap * (overlap * inverse_length);
            let gain = covariance - overlap * slope;
            let rating = unique.simd_gt(squares * TINY).select(simd.quotient(gain * gain, unique), 0.0.simd_into(simd));
            let free = squares.simd_gt(0.0) & weight.simd_eq(0.0);
            [free.select(rating, BARRED.simd_into(simd))]
        })
    }

    fn add_items(&self, stats: &ItemStats, key: &mut LinearKey, slope: f64, threshold: f64) {
        columnwise!(simd, [weight: key.weights_mut()[..self.merit.len()]] <- [
            merit: self.merit, unit: self.units, covariance: stats.covariance, overlap: self.overlap
        ] => {
            let reversed = (covariance - overlap * slope).simd_lt(0.0) & merit.simd_gt(TINY * TINY);
            [merit.simd_gt(threshold).select(reversed.select(-unit, unit), weight)]
        })
    }
}

/// How many items each stage adds: equal shares of `wanted`, the earlier stages taking any left
/// over, until the `available` ones run out.
fn stage_sizes(
    wanted: usize,
    n_stages: usize,
    mut available: usize,
) -> impl Iterator<Item = usize> {
    let each = wanted / n_stages;
    let over = wanted % n_stages;
    let take = move |stage| {
        let size = (each + usize::from(stage < over)).min(available);
        available -= size;
        size
    };
    (0..n_stages).map(take).take_while(|&size| size > 0)
}
