//! Ordinary cross-validation: hold-out, Mosier's double cross-validation, and k-fold.

use super::{Estimate, Resampler, Sample, Shape};
use crate::{Executor, Result};

/// The mean validity in held-out parts. One whose criterion is constant says nothing, and is passed over.
pub fn estimate(
    resampler: &mut Resampler,
    sample: &Sample,
    shape: Shape,
    n_repeats: usize,
    executor: &Executor,
) -> Result<Estimate> {
    let held_out = if let Shape::Equal(n_folds) = shape {
        0..n_folds
    } else {
        1..2
    };
    let mut splits = vec![(0.0, 0); n_repeats];
    resampler.repeat(
        held_out.len() * sample.rows.len(),
        &mut splits,
        executor,
        |resampler, repeat, executor| {
            resampler.divide(sample, shape, repeat);
            let mut total = 0.0;
            let mut count = 0;
            for part in held_out.clone() {
                resampler.fit(resampler.split.all_but(part), executor)?;
                let pair = resampler.validate(part..part + 1, 0)?;
                total += pair.correlation();
                if pair.squares[1] > 0.0 {
                    count += 1;
                }
            }
            Ok((total, count))
        },
    )?;
    let mut total = 0.0;
    let mut count = 0;
    for (split_total, split_count) in splits {
        total += split_total;
        count += split_count;
    }
    Ok(Estimate {
        value: total / count.max(1) as f64,
        uninformed: count == 0,
        ..Estimate::default()
    })
}
