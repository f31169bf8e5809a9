//! Which items of a rating scale are worded the other way round.

use super::item::MOST_RESPONSES;
use crate::kernels::{Matrix, Vector, option_counts, table_width};
use crate::responses::Answers;
use crate::{Executor, Result, TINY};

/// Of power iteration. Only the loadings' signs and rough sizes are used.
const MOST_STEPS: usize = 20;
/// The steps end when the component turns by an angle whose cosine is this near 1.
const TOLERANCE: f64 = 1e-5;

/// Each item's correlation with the other items' share of the first principal component, whose sign
/// follows the `declared` directions, or else most of the items, or else the first.
pub fn loadings(
    sample: &Answers,
    n_options: &[usize],
    declared: &[i8],
    executor: &Executor,
) -> Result<Vec<f64>> {
    let mut found = rest_correlations(
        sample,
        &standard_scores(sample, n_options),
        n_options,
        executor,
    )?;
    let votes = || found.iter().map(|&r| f64::from(vote(r, sample.n_people())));
    let agreement = found
        .iter()
        .zip(declared)
        .map(|(r, &sign)| r * f64::from(sign));
    let mut grounds = [agreement.sum(), votes().sum()].into_iter().chain(votes());
    let deciding = grounds.find(|ground: &f64| ground.abs() > TINY);
    if deciding.is_some_and(|ground| ground < 0.0) {
        found.iter_mut().for_each(|r| *r = -*r);
    }
    Ok(found)
}

/// A loading's sign, or 0 if it is within a standard error of 0.
pub fn vote(loading: f64, n_people: usize) -> i8 {
    let is_clear = loading * loading * n_people as f64 > 1.0 + TINY;
    if is_clear { loading.signum() as i8 } else { 0 }
}

/// Each option's rank as a standard score. A blank counts as the mean.
fn standard_scores(sample: &Answers, n_options: &[usize]) -> Matrix<f64> {
    let width = table_width(n_options.iter().max().unwrap_or(&0) + 1);
    let mut scores = Matrix::zeros(n_options.len(), width);
    let n = sample.n_people();
    for (item, &k) in n_options.iter().enumerate() {
        let counts = &mut [0.0; MOST_RESPONSES][..k];
        option_counts(sample.item(item), n, counts);
        let total = |value: &dyn Fn(f64) -> f64| -> f64 {
            (0..k).map(|rank| counts[rank] * value(rank as f64)).sum()
        };
        let mean = total(&|rank| rank) / total(&|_| 1.0).max(1.0);
        let sd = (total(&|rank| (rank - mean).powi(2)) / n as f64).sqrt();
        for (rank, score) in scores.row_mut(item)[1..=k].iter_mut().enumerate() {
            *score = if sd > TINY {
                (rank as f64 - mean) / sd
            } else {
                0.0
            };
        }
    }
    scores
}

/// By power iteration, which never forms the correlation matrix.
fn rest_correlations(
    sample: &Answers,
    scores: &Matrix<f64>,
    n_options: &[usize],
    executor: &Executor,
) -> Result<Vec<f64>> {
    let n_items = n_options.len();
    let n = sample.n_people() as f64;
    let inner = |a: &[f64], b: &[f64]| -> f64 { a.iter().zip(b).map(|(a, b)| a * b).sum() };
    let mut table = scores.clone();
    let mut totals = Vector::zeros(sample.padded_people());
    // Equal weights would cancel on a scale with half its items reversed.
    let mut covariances: Vec<f64> = (0..n_items).map(|item| (n_items + item) as f64).collect();
    let mut weights = Vec::new();
    for _ in 0..MOST_STEPS {
        executor.check()?;
        let length = inner(&covariances, &covariances).sqrt().max(TINY);
        weights = covariances.iter().map(|value| value / length).collect();
        for (item, weight) in weights.iter().enumerate() {
            for (cell, score) in table.row_mut(item).iter_mut().zip(scores.row(item)) {
                *cell = weight * score;
            }
        }
        sample.score(0..n_items, &table, &mut totals, executor)?;
        sample.sum_by_option(|item| Some(n_options[item]), &totals, &mut table, executor)?;
        for (item, (covariance, &k)) in covariances.iter_mut().zip(n_options).enumerate() {
            *covariance = inner(&table.row(item)[1..=k], &scores.row(item)[1..]) / n;
        }
        if inner(&weights, &covariances)
            >= (1.0 - TOLERANCE) * inner(&covariances, &covariances).sqrt()
        {
            break;
        }
    }
    let variance = inner(&weights, &covariances);
    let correlation = |(weight, covariance): (&f64, &f64)| {
        let rest = variance - 2.0 * weight * covariance + weight * weight;
        let varies = rest > TINY && covariance.abs() > TINY;
        if varies {
            (covariance - weight) / rest.sqrt()
        } else {
            0.0
        }
    };
    Ok(weights.iter().zip(&covariances).map(correlation).collect())
}
