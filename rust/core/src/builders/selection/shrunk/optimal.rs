//! Real weights, and whole ones rounded from them: forward regression, with a Cholesky factor that
//! grows a row at each step.

use std::ops::RangeInclusive;

use fearless_simd::prelude::*;

use super::super::merits::first_best;
use super::search::Stepwise;
use crate::TINY;
use crate::kernels::{Lanes, Vector, add_scaled, columnwise, combine, dot};

/// The largest whole weight.
const LARGEST: f64 = 3.0;

/// What the largest weight is stretched to before rounding, in quarters: 1, 1.25, ... 6.
const STRETCHES: RangeInclusive<usize> = 4..=24;

/// The most rounds of coordinate descent, which as a rule needs a few dozen.
const MOST_ROUNDS: usize = 10_000;

/// The descent ends with a round whose steps have less variance than this, which is rounding error.
const CONVERGED: f64 = 1e-24;

pub struct Regression {
    /// The sign that each item's weight must have, or 0. It is empty if all are free.
    directions: Vec<f64>,
    /// Each item's variance and covariance with the criterion, given the items so far. The variance
    /// is 0 if the item is not free.
    unique: Vector,
    gain: Vector,
    items: Vec<usize>,
    /// For each step, the loadings of the items and of the criterion on what it added.
    factor: Vec<Vector>,
    loadings: Vec<f64>,
}

impl Regression {
    /// With no item yet, from each item's variance and its covariance with the criterion.
    pub fn new(variances: Vector, covariances: Vector) -> Self {
        Self {
            directions: Vec::new(),
            unique: variances,
            gain: covariances,
            items: Vec::new(),
            factor: Vec::new(),
            loadings: Vec::new(),
        }
    }

    #[must_use]
    pub fn directed(self, directions: &[f64]) -> Self {
        Self {
            directions: directions.to_vec(),
            ..self
        }
    }

    /// Keeps the first items, and readies them for their weights.
    pub fn finish(mut self, kept: usize) -> Self {
        self.items.truncate(kept);
        self.loadings.truncate(kept);
        // From here on, only the chosen items' loadings matter.
        let chosen = |row: &Vector| {
            Vector::from(&Vec::from_iter(self.items.iter().map(|&item| row[item]))[..])
        };
        self.factor = self.factor[..kept].iter().map(chosen).collect();
        self
    }

    fn direction(&self, step: usize) -> f64 {
        self.directions
            .get(self.items[step])
            .copied()
            .unwrap_or(0.0)
    }

    fn slopes(&self) -> Vec<f64> {
        let mut slopes = vec![0.0; self.items.len()];
        for (step, row) in self.factor.iter().enumerate().rev() {
            slopes[step] = (self.loadings[step] - dot(row, &slopes)) / row[step];
        }
        if (0..slopes.len()).any(|step| slopes[step] * self.direction(step) < 0.0) {
            self.hold_to_directions(&mut slopes);
        }
        slopes
    }

    /// Least squares with no slope against its direction, by coordinate descent.
    fn hold_to_directions(&self, slopes: &mut [f64]) {
        let column = |step| Vec::from_iter(self.factor.iter().map(|row| row[step]));
        let columns: Vec<Vec<f64>> = (0..slopes.len()).map(column).collect();
        let mut residual = vec![0.0; slopes.len()];
        for _ in 0..MOST_ROUNDS {
            let mut moved = 0.0;
            for (step, (slope, column)) in slopes.iter_mut().zip(&columns).enumerate() {
                let variance = dot(column, column);
                let free = *slope + dot(column, &residual) / variance;
                let held = if free * self.direction(step) < 0.0 {
                    0.0
                } else {
                    free
                };
                add_scaled(&mut residual, *slope - held, column);
                moved += (*slope - held).powi(2) * variance;
                *slope = held;
            }
            if moved < CONVERGED {
                break;
            }
        }
    }

    pub fn weights(self) -> Vec<(usize, f64)> {
        let slopes = self.slopes();
        self.items.into_iter().zip(slopes).collect()
    }

    /// The most valid rounding of the weights, with the largest at any of `STRETCHES` and each
    /// then held between 1 and 3 in size. Past the `shortest` key, the items whose weights round to 0
    /// may go instead, since a weight of 1 would drown the few that matter.
    pub fn whole_weights(self, shortest: usize) -> Vec<(usize, f64)> {
        let slopes = self.slopes();
        let largest = slopes
            .iter()
            .fold(TINY, |most, slope| slope.abs().max(most));
        // The first `n_held` items may not round to 0.
        let rounded = |(n_held, quarters): (usize, usize)| -> Vec<f64> {
            let signed = |(step, &slope): (usize, &f64)| {
                let least = if step < n_held { 1.0 } else { 0.0 };
                // The nudge settles an exact half, which the largest weight is at some stretches.
                let size = (slope.abs() / largest * quarters as f64 / 4.0 - TINY)
                    .round()
                    .clamp(least, LARGEST);
                let is_reversed = slope < -TINY || self.direction(step) < 0.0;
                if is_reversed { -size } else { size }
            };
            slopes.iter().enumerate().map(signed).collect()
        };
        let validity = |weights: Vec<f64>| {
            let loadings: Vec<f64> = self.factor.iter().map(|row| dot(row, &weights)).collect();
            dot(&loadings, &self.loadings) / dot(&loadings, &loadings).sqrt()
        };
        let holding = |n_held| STRETCHES.map(move |quarters| (n_held, quarters));
        let mut roundings = Vec::from_iter(holding(slopes.len()));
        if shortest < slopes.len() {
            roundings.extend(holding(shortest));
        }
        let validities = Vec::from_iter(roundings.iter().copied().map(rounded).map(validity));
        self.items
            .iter()
            .copied()
            .zip(rounded(roundings[first_best(&validities)]))
            .filter(|&(_, weight)| weight != 0.0)
            .collect()
    }
}

impl Stepwise for Regression {
    fn explained(&self) -> f64 {
        dot(&self.loadings, &self.loadings)
    }

    fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    fn rate(&self, merits: &mut [f64]) {
        let explained = self.explained();
        // If all items are free, each gain serves as its direction, and so is never against it.
        let directions: &[f64] = if self.directions.is_empty() {
            &self.gain
        } else {
            &self.directions
        };
        columnwise!(simd, [_: merits] <- [unique: self.unique, gain: self.gain, direction: directions] => {
            let gain = (gain * direction).simd_lt(0.0).select(0.0.simd_into(simd), gain);
            [unique.simd_gt(0.0).select(simd.quotient(gain * gain, unique) + explained, f64::NEG_INFINITY.simd_into(simd))]
        });
    }

    /// Shrinkage leaves every item some variance of its own, so no pivot is 0.
    fn add(&mut self, item: usize, mut column: Vector) {
        combine(
            self.factor.iter().map(|row| (&row[..], -row[item])),
            &mut column,
        );
        let scale = self.unique[item].sqrt().recip();
        let criterion_loading = self.gain[item] * scale;
        columnwise!(simd, [covariance: column, unique: self.unique, gain: self.gain] <- [] => {
            let loading = covariance * scale;
            [loading, unique - loading * loading, gain - loading * criterion_loading]
        });
        self.unique[item] = 0.0;
        self.items.push(item);
        self.factor.push(column);
        self.loadings.push(criterion_loading);
    }
}
