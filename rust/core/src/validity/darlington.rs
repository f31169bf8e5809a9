//! Darlington's three-subsample estimate.

use super::{Estimate, Resampler, Sample, Shape};
use crate::builders::{Split, Worker};
use crate::kernels::Pair;
use crate::{Executor, Result};

pub const THIRDS: Shape = Shape::Equal(3);

/// Formula 1: `(r_y1 + r_y2 + r_y3) / sqrt(3 + 2 (r_23 + r_13 + r_12))`.
///
/// Keys built alike on independent samples cannot be expected to correlate negatively, so the
/// sum of their intercorrelations stops at 0, which also keeps the root real.
pub fn formula_1([r_y1, r_y2, r_y3, r_23, r_13, r_12]: [f64; 6]) -> f64 {
    ((r_y1 + r_y2 + r_y3) / (3.0 + 2.0 * (r_23 + r_13 + r_12).max(0.0)).sqrt()).clamp(-1.0, 1.0)
}

pub fn estimate(
    resampler: &mut Resampler,
    sample: &Sample,
    n_repeats: usize,
    executor: &Executor,
) -> Result<Estimate> {
    let mut splits = vec![[0.0; 6]; n_repeats];
    resampler.repeat(
        2 * sample.rows.len(),
        &mut splits,
        executor,
        |resampler, repeat, executor| {
            resampler.divide(sample, THIRDS, repeat);
            six_correlations(resampler, executor, |_| Ok(()))
        },
    )?;
    let means = mean_correlations(splits.iter().copied());
    Ok(Estimate {
        value: formula_1(means),
        correlations: Some(means),
        ..Estimate::default()
    })
}

pub fn mean_correlations(splits: impl ExactSizeIterator<Item = [f64; 6]> + Clone) -> [f64; 6] {
    std::array::from_fn(|place| {
        splits.clone().map(|six| six[place]).sum::<f64>() / splits.len() as f64
    })
}

/// Each correlation is taken among people who built neither of its keys. `inspect` is shown each key.
pub fn six_correlations(
    resampler: &mut Resampler,
    executor: &Executor,
    mut inspect: impl FnMut(&mut dyn Worker) -> Result<()>,
) -> Result<[f64; 6]> {
    let mut six = [0.0; 6];
    for (third, validity) in six[..3].iter_mut().enumerate() {
        resampler.fit(third..third + 1, executor)?;
        inspect(&mut *resampler.worker)?;
        *validity = resampler
            .validate(resampler.split.all_but(third), third)?
            .correlation();
    }
    let scores = resampler.scores.each_ref().map(|scores| &scores[..]);
    six[3..].copy_from_slice(&intercorrelations(scores, &resampler.split));
    Ok(six)
}

/// Within each third, from each key's scores for the other two.
pub(super) fn intercorrelations(scores: [&[f64]; 3], split: &Split) -> [f64; 3] {
    std::array::from_fn(|third| {
        // Round the ring, this third is the first that one key scored and the last for the other.
        let before = scores[(third + 2) % 3];
        let after = scores[(third + 1) % 3];
        let size = split.span(third..third + 1).len();
        Pair::of(&before[..size], &after[after.len() - size..]).correlation()
    })
}

#[cfg(test)]
mod tests {
    use super::formula_1;

    #[test]
    fn identical_keys_give_their_own_validity_and_unrelated_ones_more() {
        assert!((formula_1([0.4, 0.4, 0.4, 1.0, 1.0, 1.0]) - 0.4).abs() < 1e-15);
        assert!((formula_1([0.4, 0.4, 0.4, -0.9, 0.0, 0.0]) - 0.4 * 3f64.sqrt()).abs() < 1e-15);
        assert_eq!(formula_1([0.9, 0.9, 0.9, 0.0, 0.0, 0.0]), 1.0);
    }
}
