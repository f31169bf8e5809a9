//! The items that a key may use, and their covariances in the sample.

use fearless_simd::prelude::*;

use super::super::Settings;
use super::super::evidence::Evidence;
use super::super::moments::ItemStats;
use crate::kernels::{Vector, columnwise, sum};
use crate::{Executor, Result};

/// An item far narrower than the rest keeps this variance, since 0 would mark it as constant.
const LEAST_VARIANCE: f64 = 1e-100;

/// A pool no wider than this does not look for Ctrl-C: the clock would show in the time of its key.
const WIDEST_UNCHECKED: usize = 512;

/// All that a regression asks of its predictors. Those that vary have a mean variance of 1. Vectors
/// are padded, and hold 0 for the others.
pub trait Predictors {
    fn n_varying(&self) -> usize;

    /// The number of people, less 1.
    fn df(&self) -> f64;

    fn variances(&self) -> &[f64];

    /// Each predictor's covariance with a weighted sum of them.
    fn covariances(&mut self, weights: &[f64]) -> Result<Vector>;
}

impl Predictors for Pool<'_> {
    fn n_varying(&self) -> usize {
        self.n_items
    }

    fn df(&self) -> f64 {
        self.df
    }

    fn variances(&self) -> &[f64] {
        &self.variances
    }

    fn covariances(&mut self, weights: &[f64]) -> Result<Vector> {
        self.with_sum(weights)
    }
}

/// Items are scaled to a mean variance of 1, and so that a unit weight is 1 for each. Vectors are
/// padded, and hold 0 for an item that is excluded or constant.
pub struct Pool<'a> {
    pub stats: &'a ItemStats,
    evidence: &'a mut dyn Evidence,
    executor: &'a Executor<'a>,
    pub n_items: usize,
    /// The number of people, less 1.
    pub df: f64,
    /// What each response is multiplied by.
    pub scales: Vector,
    pub variances: Vector,
    weights: Vector,
}

impl<'a> Pool<'a> {
    pub fn new(
        settings: &Settings,
        stats: &'a ItemStats,
        evidence: &'a mut dyn Evidence,
        executor: &'a Executor,
    ) -> Self {
        let mut variances = stats.squares.clone();
        let mut n_items = stats.n_varying;
        let df = stats.n_people - 1.0;
        for &item in &settings.exclude {
            let variance = &mut variances[item as usize];
            if *variance > 0.0 {
                n_items -= 1;
            }
            *variance = 0.0;
        }
        let mut scales = Vector::zeros(variances.len());
        let common = (df * n_items as f64 / sum(&variances)).sqrt();
        columnwise!(simd, [_: scales, squares: variances] <- [] => {
            let scale = if settings.standardize { (df / squares).sqrt() } else { common.simd_into(simd) };
            let scale = squares.simd_gt(0.0).select(scale, 0.0.simd_into(simd));
            let variance = (squares * scale * scale * df.recip()).max(LEAST_VARIANCE);
            [scale, squares.simd_gt(0.0).select(variance, scale)]
        });
        Self {
            stats,
            evidence,
            executor,
            n_items,
            df,
            weights: scales.clone(),
            scales,
            variances,
        }
    }

    pub fn zeros(&self) -> Vector {
        Vector::zeros(self.scales.len())
    }

    /// Each item's covariance with the standardised criterion.
    pub fn with_criterion(&self) -> Vector {
        let mut out = self.zeros();
        let factor = self.df.sqrt().recip();
        columnwise!(simd, [_: out] <- [sum: self.stats.covariance, scale: self.scales] => [sum * scale * factor]);
        out
    }

    /// Each item's covariance with a weighted sum of them.
    pub fn with_sum(&mut self, weights: &[f64]) -> Result<Vector> {
        // Adding 0 turns -0, which would mark an item as used, into 0.
        columnwise!(simd, [_: self.weights] <- [weight: weights, scale: self.scales] => [weight * scale + 0.0]);
        let mut out = self.zeros();
        self.evidence
            .overlap(self.stats, &self.weights, &mut out, self.executor)?;
        self.rescale(out, 1.0)
    }

    /// Each item's covariance with one of them, times `factor`.
    pub fn with_item(&mut self, item: usize, factor: f64) -> Result<Vector> {
        let mut out = self.zeros();
        self.evidence
            .column(self.stats, item, &mut out, self.executor)?;
        self.rescale(out, factor * self.scales[item])
    }

    fn rescale(&self, mut sums: Vector, factor: f64) -> Result<Vector> {
        let factor = factor / self.df;
        columnwise!(simd, [sum: sums] <- [scale: self.scales] => [sum * scale * factor]);
        if sums.len() > WIDEST_UNCHECKED {
            self.executor.check()?;
        }
        Ok(sums)
    }
}
