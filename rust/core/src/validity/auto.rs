//! The default estimate, and the confidence interval.
//!
//! Formula 1 is steady, but what it estimates is the validity of three small keys added together.
//! A posterior over the population says how far the final key is from that. Cross-validation needs
//! no such model, but is noisy where keys vary from sample to sample. So it gets as much weight as
//! the small keys share of their variance. docs/methods.md has the formulas.

use super::darlington::{THIRDS, formula_1, mean_correlations, six_correlations};
use super::interval::{Uncertainty, fisher};
use super::pooled::cross_validate;
use super::{Estimate, Resampler, Sample};
use crate::builders::ExpectedValidity;
use crate::kernels::{Pair, add_scaled};
use crate::{Error, Executor, Result};

/// Unless the caller says how many, splits are added, from the fewest to the most, until their
/// Monte Carlo error is this share of a correlation's standard error. That adds under 1% to the RMSE.
const SPLITS: (usize, usize) = (6, 100);
const MONTE_CARLO_SHARE: f64 = 0.125;

/// The estimate's variance over that of a fixed key's validity, as measured on real data and on noise.
const INFLATION: f64 = 1.2;

/// What Formula 1 is combined with.
#[derive(Clone, Copy, PartialEq)]
pub enum Basis {
    /// The posterior if the builder has one, and otherwise the blend.
    Best,
    Posterior,
    /// Cross-validation alone, which takes over as the two disagree.
    Blend,
}

/// What the default estimate finds on its way.
#[derive(Clone)]
pub struct Details {
    pub used_posterior: bool,
    pub n_repeats: usize,
    /// The final key's apparent validity, if that key was built.
    pub apparent: Option<f64>,
    /// Each person's standardised score from a key that was built without them.
    pub scores: Vec<f64>,
}

/// One split's six correlations, and the posterior validity of its standardised keys' sum.
type Thirds = ([f64; 6], f64);

pub fn estimate(
    resampler: &mut Resampler,
    sample: &Sample,
    basis: Basis,
    n_repeats: Option<usize>,
    executor: &Executor,
) -> Result<Estimate> {
    let rows = sample.rows;
    let n = sample.rows.len() as f64;
    // The posterior takes people to be independent, which those in a group are not.
    let expected_validity = if basis == Basis::Blend || sample.groups.is_some() {
        None
    } else {
        resampler
            .builder
            .expected_validity(resampler.criterion, rows, executor)?
    };
    if basis == Basis::Posterior && expected_validity.is_none() {
        return Err(Error::Input(
            "method 'posterior' needs an ItemSelector and no groups: use 'auto'".into(),
        ));
    }
    let mut splits = Vec::new();
    let mut wanted = n_repeats.unwrap_or(SPLITS.0);
    while splits.len() < wanted {
        let done = splits.len();
        splits.resize(wanted, Thirds::default());
        resampler.repeat(
            rows.len(),
            &mut splits[done..],
            executor,
            |resampler, repeat, executor| {
                resampler.divide(sample, THIRDS, done + repeat);
                three_keys(resampler, rows, expected_validity.as_deref(), executor)
            },
        )?;
        wanted = n_repeats.unwrap_or_else(|| splits_needed(&splits, n));
    }
    let six = mean_correlations(splits.iter().map(|split| split.0));
    let pooled = cross_validate(resampler, sample, executor)?;
    let overlap = (six[3..].iter().sum::<f64>() / 3.0).max(0.0);
    let mut steady = formula_1(six);
    let mut apparent = None;
    let weight = if let Some(validity_of) = &expected_validity {
        let fit = resampler.final_key(rows, executor)?;
        let summed = splits.iter().map(|split| split.1).sum::<f64>() / splits.len() as f64;
        steady = (steady + validity_of(resampler.worker.weights(), fit.squares[0]) - summed)
            .clamp(-1.0, 1.0);
        apparent = Some(fit.correlation());
        overlap * overlap
    } else {
        1.0 - (1.0 + n * gap(steady, pooled.validity).powi(2)).recip()
    };
    let value = steady + weight * (pooled.validity - steady);
    // Any more disagreement than chance would give stands for what the model has missed.
    let missed = (gap(value, pooled.validity).powi(2) - n.recip()).max(0.0);
    let uncertainty = Uncertainty {
        centre: fisher(value),
        standard_error: (INFLATION * pooled.uncertainty.standard_error.powi(2) + missed).sqrt(),
        ..pooled.uncertainty
    };
    Ok(Estimate {
        value,
        correlations: Some(six),
        uncertainty: Some(uncertainty),
        details: Some(Details {
            used_posterior: expected_validity.is_some(),
            n_repeats: splits.len(),
            apparent,
            scores: pooled.scores,
        }),
        uninformed: false,
    })
}

/// Limits for the final key's true validity, widened if need be to hold another method's `estimate`.
pub fn validity_limits(
    uncertainty: Uncertainty,
    quantile: f64,
    estimate: Option<f64>,
) -> (f64, f64) {
    let centre = uncertainty.centre;
    let half_width = uncertainty.half_width(quantile);
    // A key that was built to predict is not truly negative, however unlucky its sample.
    let low = (centre - half_width).tanh();
    let high = (centre.max(0.0) + half_width).tanh();
    estimate.map_or((low, high), |estimate| {
        (low.min(estimate), high.max(estimate))
    })
}

/// The gap between two correlations on about the scale of Fisher's z, but finite if one of them is 1.
fn gap(a: f64, b: f64) -> f64 {
    (a - b) / (1.0 - (a * a).min(b * b)).max(1e-12)
}

/// An even number, which two threads can share, and at most twice as many as there are.
fn splits_needed(splits: &[Thirds], n: f64) -> usize {
    let values: Vec<f64> = splits
        .iter()
        .map(|&(six, summed)| formula_1(six) - summed)
        .collect();
    let variance = Pair::of(&values, &values).squares[0] / (values.len() - 1) as f64;
    let validity = formula_1(mean_correlations(splits.iter().map(|split| split.0)));
    let tolerance = MONTE_CARLO_SHARE * (1.0 - validity * validity).max(0.01) / n.sqrt();
    let pairs = (variance / tolerance.powi(2) / 2.0).ceil() as usize;
    (2 * pairs.min(splits.len())).min(SPLITS.1)
}

fn three_keys(
    resampler: &mut Resampler,
    rows: &[u32],
    expected_validity: Option<&ExpectedValidity>,
    executor: &Executor,
) -> Result<Thirds> {
    let Some(validity_of) = expected_validity else {
        return Ok((six_correlations(resampler, executor, |_| Ok(()))?, 0.0));
    };
    let mut weights = Vec::new();
    let mut scores = vec![0.0; rows.len()];
    let mut total = vec![0.0; rows.len()];
    let six = six_correlations(resampler, executor, |worker| {
        worker.score(rows, &mut scores)?;
        let scale = Pair::of(&scores, &scores).precision().sqrt();
        weights.resize(worker.weights().len(), 0.0);
        add_scaled(&mut weights, scale, worker.weights());
        add_scaled(&mut total, scale, &scores);
        Ok(())
    })?;
    Ok((
        six,
        validity_of(&weights, Pair::of(&total, &total).squares[0]),
    ))
}
