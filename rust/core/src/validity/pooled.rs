//! Pooled cross-validation: everyone's score from a key built on the other folds.

use super::interval::{CrossProducts, Uncertainty};
use super::{Resampler, Sample, Shape};
use crate::kernels::Pair;
use crate::{Executor, Result};

/// Each key is then built on nine tenths of the sample, and so is much like the final one.
pub const N_FOLDS: usize = 10;

pub struct Pooled {
    /// The scores' correlation with the criterion.
    pub validity: f64,
    /// What its uncertainty would be, were the key fixed.
    pub uncertainty: Uncertainty,
    /// As z-scores.
    pub scores: Vec<f64>,
}

/// Turns values into z-scores, or zeros if they are constant.
fn standardise(values: &mut [f64]) {
    let spread = Pair::of(values, values);
    let scale = (spread.precision() * spread.n).sqrt();
    values
        .iter_mut()
        .for_each(|value| *value = (*value - spread.means[0]) * scale);
}

/// For each fold, builds a key on the others, and gives `keep` everyone's z-scores by that key and
/// whether each of them is in the fold.
pub fn each_fold<T: Clone + Default + Send>(
    resampler: &mut Resampler,
    sample: &Sample,
    executor: &Executor,
    keep: impl Fn(Vec<f64>, &dyn Fn(usize) -> bool) -> T + Sync,
) -> Result<Vec<T>> {
    let sample = Sample {
        shuffled: false,
        ..*sample
    };
    let n = sample.rows.len();
    let n_folds = N_FOLDS.min(sample.n_groups());
    let mut folds = vec![T::default(); n_folds];
    resampler.repeat(n, &mut folds, executor, |resampler, fold, executor| {
        resampler.divide(&sample, Shape::Equal(n_folds), 0);
        resampler.fit(resampler.split.all_but(fold), executor)?;
        // Each key has a scale of its own, which everyone's scores show best.
        let mut scores = vec![0.0; n];
        resampler.worker.score(sample.rows, &mut scores)?;
        standardise(&mut scores);
        Ok(keep(scores, &|person| {
            resampler.labels[person] as usize == fold
        }))
    })?;
    Ok(folds)
}

pub fn cross_validate(
    resampler: &mut Resampler,
    sample: &Sample,
    executor: &Executor,
) -> Result<Pooled> {
    let n = sample.rows.len();
    let folds = each_fold(resampler, sample, executor, |scores, is_held| {
        Vec::from_iter(
            scores
                .into_iter()
                .enumerate()
                .filter(|&(person, _)| is_held(person)),
        )
    })?;
    let mut scores = vec![0.0; n];
    let mut known = Vec::from_iter(resampler.criterion.values(sample.rows));
    folds
        .iter()
        .flatten()
        .for_each(|&(person, score)| scores[person] = score);
    standardise(&mut scores);
    standardise(&mut known);
    let validity = Pair::of(&scores, &known).correlation();
    let people = scores
        .iter()
        .zip(known)
        .map(|(&score, y)| CrossProducts::of(score, y));
    // Fisher's variance of z.
    let least = (n as f64 - 3.0).recip();
    Ok(Pooled {
        validity,
        uncertainty: Uncertainty::jackknife(validity, people.enumerate(), sample, least),
        scores,
    })
}
