//! Variables beside the items: covariates to hold constant, and several criteria.
//!
//! Each costs one pass over the sample. Methods then see the items and criteria as residuals, and
//! know nothing of the covariates.

use super::evidence::Evidence;
use super::moments::ItemStats;
use crate::kernels::{ColumnSums, Pair, Panel, Vector, add_scaled, columnwise, dot};
use crate::responses::{Criterion, Responses};
use crate::{Executor, Result};

/// A residual with less than this share of its variable's sum of squares is rounding error.
const LEAST_RESIDUAL: f64 = 1e-9;

#[derive(Clone, Default)]
pub struct Variables {
    pub covariates: Vec<Criterion>,
    /// Those that share one set of items. It is empty if the criterion is alone.
    pub criteria: Vec<Criterion>,
    /// The criterion whose scale an estimate or a study judges.
    pub judged: usize,
}

impl Variables {
    pub fn count(&self) -> usize {
        self.covariates.len() + self.criteria.len()
    }

    /// The items' statistics for each criterion among `rows`, and evidence to match, given the covariates.
    pub(super) fn partial<'a>(
        &self,
        responses: &Responses,
        criterion: &Criterion,
        rows: &[u32],
        stats: &'a ItemStats,
        evidence: &'a mut dyn Evidence,
    ) -> (Vec<ItemStats>, Partial<'a>) {
        let mut sums = ColumnSums::new(stats.n_items);
        let mut panel = Panel::default();
        let mut with_items = |values: &[f64]| {
            responses.clear(false, &mut sums);
            let total = responses.sum(rows, values, false, &mut sums, &mut panel);
            let mut out = Vector::zeros(stats.mean.len());
            stats.covariances(&sums.weighted, &sums.weighted_answered, total, &mut out);
            out[stats.n_items..].fill(0.0);
            out
        };
        let mut basis = Vec::new();
        for covariate in &self.covariates {
            let axis = residual(covariate.values(rows), &basis);
            basis.extend(axis.filter(|_| basis.len() + 3 < rows.len()));
        }
        let loadings: Vec<Vector> = basis.iter().map(|axis| with_items(axis)).collect();
        let mut left = stats.clone();
        for loadings in &loadings {
            columnwise!(simd, [squares: left.squares] <- [x: loadings] => [squares - x * x]);
        }
        for (left, whole) in left.squares.iter_mut().zip(&*stats.squares) {
            *left = if *left > LEAST_RESIDUAL * whole {
                *left
            } else {
                0.0
            };
        }
        left.n_varying = left.squares.iter().filter(|&&left| left > 0.0).count();
        left.n_people -= basis.len() as f64;
        let given = |values: &mut dyn Iterator<Item = f64>| residual(values, &basis);
        // A permutation test moves all of a person's criteria together.
        let shuffled = |target: &Criterion| {
            given(&mut rows.iter().map(|&row| target.value(criterion.donor(row))))
        };
        let mut targets: Vec<_> = self.criteria.iter().map(shuffled).collect();
        if targets.is_empty() {
            targets.push(given(&mut criterion.values(rows)));
        }
        let describe =
            |target: Option<Vector>| left.with_covariance(target.map(|target| with_items(&target)));
        let each = targets.into_iter().map(describe).collect();
        (
            each,
            Partial {
                stats,
                evidence,
                loadings,
            },
        )
    }
}

/// What an orthonormal `basis` leaves of a centred variable, scaled to a length of 1; None if
/// nothing. A blank counts as the mean.
fn residual(values: impl Iterator<Item = f64>, basis: &[Vector]) -> Option<Vector> {
    let mut values = Vector::from(&Vec::from_iter(values)[..]);
    let known: Vec<f64> = values
        .iter()
        .copied()
        .filter(|value| !value.is_nan())
        .collect();
    let Pair {
        means: [mean, _],
        squares: [spread, _],
        ..
    } = (!known.is_empty()).then(|| Pair::of(&known, &known))?;
    for value in values.iter_mut() {
        *value = if value.is_nan() { 0.0 } else { *value - mean };
    }
    for axis in basis {
        let along = dot(axis, &values);
        add_scaled(&mut values, -along, axis);
    }
    let squares = dot(&values, &values);
    let scale = squares.sqrt().recip();
    values.iter_mut().for_each(|value| *value *= scale);
    (spread > 0.0 && squares > LEAST_RESIDUAL * spread).then_some(values)
}

/// A sample's evidence, less what the covariates explain.
pub struct Partial<'a> {
    stats: &'a ItemStats,
    evidence: &'a mut dyn Evidence,
    /// The items' sums of products with each of the covariates' orthonormal axes.
    loadings: Vec<Vector>,
}

impl Evidence for Partial<'_> {
    fn overlap(
        &mut self,
        _: &ItemStats,
        weights: &[f64],
        out: &mut [f64],
        executor: &Executor,
    ) -> Result<()> {
        self.evidence.overlap(self.stats, weights, out, executor)?;
        for loadings in &self.loadings {
            add_scaled(out, -dot(loadings, weights), loadings);
        }
        Ok(())
    }

    fn column(
        &mut self,
        _: &ItemStats,
        item: usize,
        out: &mut [f64],
        executor: &Executor,
    ) -> Result<()> {
        self.evidence.column(self.stats, item, out, executor)?;
        for loadings in &self.loadings {
            add_scaled(out, -loadings[item], loadings);
        }
        Ok(())
    }
}
