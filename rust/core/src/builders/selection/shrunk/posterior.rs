//! The population's covariances, as well as one sample can tell them.
//!
//! The criterion's slopes are a ridge, for what many items share, plus single effects, for what one
//! item alone carries.

use fearless_simd::prelude::*;

use super::pool::{Pool, Predictors};
use super::ridge::{Prior, Ridge};
use crate::kernels::{Vector, add_scaled, columnwise, dot, dots, exp, vectorized};
use crate::{Result, TINY};

/// The share of the criterion that a single effect is expected to explain.
const EFFECT_SIZE: f64 = 0.025;

/// Single effects that gain less chi-square than this, which one would gain by chance, are dropped.
const LEAST_CHI_SQUARE: f64 = 1.0;

/// A regression on all the predictors.
pub struct Slopes {
    pub slopes: Vector,
    /// Each predictor's covariance with the criterion, in the population.
    pub covariances: Vector,
    /// How far the predictors' covariances with each other are shrunk toward 0.
    pub shrinkage: f64,
}

impl Slopes {
    /// For a standardised criterion, or what is left of one, with this `variance` and these `observed` covariances.
    pub fn fit(
        pool: &mut dyn Predictors,
        observed: Vector,
        variance: f64,
        prior: &Prior,
    ) -> Result<Self> {
        let zeros = Vector::zeros(observed.len());
        let mut slopes = zeros.clone();
        let mut covariances = zeros;
        let mut shrinkage = 1.0;
        let mut ridge = Ridge::fit(pool, observed.clone(), variance, prior)?;
        if let Some(first) = &ridge {
            shrinkage = first.shrinkage;
            if let Some(effects) = single_effects(pool, first, &observed, prior)? {
                (slopes, covariances) = effects;
                let variance =
                    variance - 2.0 * dot(&slopes, &observed) + dot(&slopes, &covariances);
                let mut rest = observed;
                add_scaled(&mut rest, -1.0, &covariances);
                ridge = Ridge::fit(pool, rest, variance.max(TINY), prior)?;
            }
        }
        if let Some(ridge) = ridge {
            ridge.add_slopes(&mut slopes);
            ridge.add_covariances(&mut covariances);
        }
        columnwise!(simd, [covariance: covariances] <- [slope: slopes, variance: pool.variances()] => {
            [covariance + (slope * variance - covariance) * shrinkage]
        });
        Ok(Self {
            slopes,
            covariances,
            shrinkage,
        })
    }
}

/// In the scale of its [`Pool`].
pub struct Posterior {
    /// Each item's covariance with the standardised criterion.
    pub covariances: Vector,
    /// The items keep their variances, and their covariances are the sample's times 1 less this.
    pub shrinkage: f64,
    /// Each item's scale, and its sum of squares in the sample.
    scales: Vector,
    squares: Vector,
    df: f64,
}

impl Posterior {
    pub fn of(pool: &mut Pool) -> Result<Self> {
        let observed = pool.with_criterion();
        let Slopes {
            covariances,
            shrinkage,
            ..
        } = Slopes::fit(pool, observed, 1.0, &Prior::SELECTION)?;
        Ok(Self {
            covariances,
            shrinkage,
            scales: pool.scales.clone(),
            squares: pool.stats.squares.clone(),
            df: pool.df,
        })
    }

    /// The validity to expect of a key with these weights for the responses, whose scores have this
    /// sum of `squares` in the sample.
    pub fn validity(&self, weights: &[f64], squares: f64) -> f64 {
        let mut covariance = 0.0;
        let mut item_squares = 0.0;
        for (item, weight) in weights.iter().enumerate() {
            if *weight != 0.0 && self.scales[item] > 0.0 {
                covariance += weight / self.scales[item] * self.covariances[item];
                item_squares += weight * weight * self.squares[item];
            }
        }
        let variance = (squares + (item_squares - squares) * self.shrinkage) / self.df;
        if variance > 0.0 {
            covariance / variance.sqrt()
        } else {
            0.0
        }
    }
}

/// The single effects' expected slopes, and each item's covariance with their sum; None if they are
/// too slight to matter.
///
/// Each item is weighed alone, by its Bayes factor for what the `ridge` leaves unexplained. Like
/// items would then count one effect twice, so all are scaled back to what fits best together.
fn single_effects(
    pool: &mut dyn Predictors,
    ridge: &Ridge,
    observed: &[f64],
    prior: &Prior,
) -> Result<Option<(Vector, Vector)>> {
    let precision = pool.df() / ridge.noise;
    let odds = pool.n_varying() as f64 / prior.n_effects;
    let mut scores = Vector::zeros(observed.len());
    let mut slopes = Vector::zeros(observed.len());
    ridge.add_covariances(&mut scores);
    columnwise!(simd, [fitted: scores] <- [observed: observed] => [(observed - fitted) * precision]);
    let (unexplained, unexplained_of) = ridge.unexplained(pool);
    let mut variances = Vector::zeros(observed.len());
    columnwise!(simd, [_: variances] <- [variance: pool.variances()] => [variance.max(prior.least_variance)]);
    let items = scores.iter().zip(&*unexplained).zip(&*variances);
    vectorized!(
        for (slope, ((score, unexplained), variance)) in slopes.iter_mut().zip(items) {
            let prior_variance = EFFECT_SIZE / variance;
            let gain = 1.0 + prior_variance * unexplained.max(0.0) * precision;
            let effect = score * prior_variance / gain;
            *slope = effect / (1.0 + odds * gain.sqrt() * exp(-effect * score / 2.0));
        }
    );
    // About the chi-square that they gain.
    let fit = dot(&slopes, &scores);
    if fit < LEAST_CHI_SQUARE {
        return Ok(None);
    }
    let mut covariances = pool.covariances(&slopes)?;
    let (_, effect_variances) = dots(&slopes, [], &variances);
    let cost = precision * unexplained_of(&slopes, dot(&slopes, &covariances))
        + effect_variances / EFFECT_SIZE;
    let share = fit / cost.max(fit);
    columnwise!(simd, [slope: slopes, covariance: covariances] <- [] => [slope * share, covariance * share]);
    Ok(Some((slopes, covariances)))
}
