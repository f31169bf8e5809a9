//! The default estimate, and the confidence interval.
//!
//! Formula 1 is steady, but what it estimates is the validity of three small keys added together.
//! A posterior over the population says how far the final key is from that. Cross-validation needs
//! no such model, but is noisy where keys vary from sample to sample. So it gets as much weight as
//! the small keys share of their variance. docs/methods.md has the formulas.

use super::darlington::{THIRDS, formula_1, mean_correlations, six_correlations};
use super::interval::{ROUNDING, Uncertainty, fisher};
use super::pooled::cross_validate;
use super::{Estimate, Resampler, Sample};
use crate::builders::ExpectedValidity;
use crate::kernels::{Pair, add_scaled};
use crate::{Error, Executor, Result};

/// Unless the caller says how many, splits are added, from the fewest to the most, until their
/// Monte Carlo error is this share of a correlation's standard error. That adds under 1% to the RMSE.
const MONTE_CARLO_SHARE: f64 = 0.125;
const FEWEST_SPLITS: usize = 6;
const MOST_SPLITS: usize = 100;

/// A standard error is proportional to 1 - r², which counts as at least this, or a validity near 1
/// would always call for the most splits.
const LEAST_UNEXPLAINED: f64 = 0.01;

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

/// What the keys of one split's thirds show.
#[derive(Clone, Copy, Default)]
struct Thirds {
    correlations: [f64; 6],
    /// The posterior validity of the standardised keys' sum, or 0 without a posterior.
    expected: f64,
}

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
    let splits = split_in_thirds(
        resampler,
        sample,
        n_repeats,
        expected_validity.as_deref(),
        executor,
    )?;
    let correlations = mean_correlations(splits.iter().map(|split| split.correlations));
    let pooled = cross_validate(resampler, sample, executor)?;
    let intercorrelation = (correlations[3..].iter().sum::<f64>() / 3.0).max(0.0);
    let mut from_thirds = formula_1(correlations);
    let mut apparent = None;
    let weight = if let Some(validity_of) = &expected_validity {
        let fit = resampler.final_key(rows, executor)?;
        let expected_of_sum =
            splits.iter().map(|split| split.expected).sum::<f64>() / splits.len() as f64;
        from_thirds = (from_thirds + validity_of(resampler.worker.weights(), fit.squares[0])
            - expected_of_sum)
            .clamp(-1.0, 1.0);
        apparent = Some(fit.correlation());
        intercorrelation * intercorrelation
    } else {
        1.0 - (1.0 + n * gap(from_thirds, pooled.validity).powi(2)).recip()
    };
    let value = from_thirds + weight * (pooled.validity - from_thirds);
    // Any more disagreement than chance would give stands for what the model has missed.
    let missed = (gap(value, pooled.validity).powi(2) - n.recip()).max(0.0);
    let uncertainty = Uncertainty {
        centre: fisher(value),
        standard_error: (INFLATION * pooled.uncertainty.standard_error.powi(2) + missed).sqrt(),
        ..pooled.uncertainty
    };
    Ok(Estimate {
        value,
        correlations: Some(correlations),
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

/// Makes `n_repeats` splits, or else as many as the sample needs.
fn split_in_thirds(
    resampler: &mut Resampler,
    sample: &Sample,
    n_repeats: Option<usize>,
    expected_validity: Option<&ExpectedValidity>,
    executor: &Executor,
) -> Result<Vec<Thirds>> {
    let rows = sample.rows;
    let mut splits = Vec::new();
    let mut wanted = n_repeats.unwrap_or(FEWEST_SPLITS);
    while splits.len() < wanted {
        let done = splits.len();
        splits.resize(wanted, Thirds::default());
        resampler.repeat(
            rows.len(),
            &mut splits[done..],
            executor,
            |resampler, repeat, executor| {
                resampler.divide(sample, THIRDS, done + repeat);
                three_keys(resampler, rows, expected_validity, executor)
            },
        )?;
        wanted = n_repeats.unwrap_or_else(|| splits_needed(&splits, rows.len() as f64));
    }
    Ok(splits)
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
    (a - b) / (1.0 - (a * a).min(b * b)).max(ROUNDING)
}

/// An even number, which two threads can share, and at most twice as many as there are.
fn splits_needed(splits: &[Thirds], n: f64) -> usize {
    let values: Vec<f64> = splits
        .iter()
        .map(|split| formula_1(split.correlations) - split.expected)
        .collect();
    let variance = Pair::of(&values, &values).squares[0] / (values.len() - 1) as f64;
    let validity = formula_1(mean_correlations(
        splits.iter().map(|split| split.correlations),
    ));
    let tolerance =
        MONTE_CARLO_SHARE * (1.0 - validity * validity).max(LEAST_UNEXPLAINED) / n.sqrt();
    let pairs = (variance / tolerance.powi(2) / 2.0).ceil() as usize;
    (2 * pairs.min(splits.len())).min(MOST_SPLITS)
}

fn three_keys(
    resampler: &mut Resampler,
    rows: &[u32],
    expected_validity: Option<&ExpectedValidity>,
    executor: &Executor,
) -> Result<Thirds> {
    let Some(validity_of) = expected_validity else {
        return Ok(Thirds {
            correlations: six_correlations(resampler, executor, |_| Ok(()))?,
            expected: 0.0,
        });
    };
    let mut weights = Vec::new();
    let mut scores = vec![0.0; rows.len()];
    let mut total = vec![0.0; rows.len()];
    let correlations = six_correlations(resampler, executor, |worker| {
        worker.score(rows, &mut scores)?;
        let scale = Pair::of(&scores, &scores).precision().sqrt();
        weights.resize(worker.weights().len(), 0.0);
        add_scaled(&mut weights, scale, worker.weights());
        add_scaled(&mut total, scale, &scores);
        Ok(())
    })?;
    Ok(Thirds {
        correlations,
        expected: validity_of(&weights, Pair::of(&total, &total).squares[0]),
    })
}
