//! Leave-one-out: the correlation of the left-out scores with the criterion, and Tukey's estimate.

use super::{Resampler, Sample};
use crate::builders::LeftOut;
use crate::kernels::Pair;
use crate::{Executor, Result};

pub struct LeftOutEstimates {
    pub correlation: f64,
    pub tukey: f64,
}

pub fn estimate(
    resampler: &mut Resampler,
    sample: &Sample,
    executor: &Executor,
) -> Result<LeftOutEstimates> {
    let rows = sample.rows;
    let left_out = leave_each_out(resampler, sample, executor)?;
    let mut known = Vec::new();
    resampler.criterion.gather(rows, &mut known);
    let standard: Vec<f64> = left_out.iter().map(|person| person.standard).collect();
    let pair = Pair::of(&standard, &known);
    let errors: f64 = left_out
        .iter()
        .zip(&known)
        .map(|(person, known)| (person.predicted - known).powi(2))
        .sum();
    let explained = if pair.squares[1] > 0.0 {
        1.0 - errors / pair.n / (pair.squares[1] / (pair.n - 1.0))
    } else {
        0.0
    };
    Ok(LeftOutEstimates {
        correlation: pair.correlation(),
        tukey: explained.max(0.0).sqrt(),
    })
}

/// Each person's score by a key built without them. With groups, a whole group is left out at a time.
fn leave_each_out(
    resampler: &mut Resampler,
    sample: &Sample,
    executor: &Executor,
) -> Result<Vec<LeftOut>> {
    let rows = sample.rows;
    let n = sample.rows.len();
    let mut left_out = vec![None; n];
    // A downdate serves those who are alone in their group.
    let mut sizes = vec![0u32; sample.n_groups()];
    (0..n).for_each(|person| sizes[sample.group(person)] += 1);
    if sizes.contains(&1) {
        resampler
            .builder
            .downdate(resampler.criterion, rows, &mut left_out, executor)?;
    }
    for (person, out) in left_out.iter_mut().enumerate() {
        out.take_if(|_| sizes[sample.group(person)] > 1);
    }
    let mut pending: Vec<usize> = (0..n)
        .filter(|&person| left_out[person].is_none())
        .collect();
    pending.sort_by_key(|&person| sample.group(person));
    let groups: Vec<&[usize]> = pending
        .chunk_by(|&a, &b| sample.group(a) == sample.group(b))
        .collect();
    let mut refits = vec![Vec::new(); groups.len()];
    resampler.repeat(n, &mut refits, executor, |resampler, group, executor| {
        refit_without(resampler, rows, groups[group], executor)
    })?;
    for (&person, refit) in pending.iter().zip(refits.into_iter().flatten()) {
        left_out[person] = Some(refit);
    }
    Ok(left_out.into_iter().flatten().collect())
}

fn refit_without(
    resampler: &mut Resampler,
    rows: &[u32],
    group: &[usize],
    executor: &Executor,
) -> Result<Vec<LeftOut>> {
    resampler.labels.clear();
    resampler.labels.resize(rows.len(), 0);
    group
        .iter()
        .for_each(|&person| resampler.labels[person] = 1);
    resampler.divide_by_labels(rows, 2);
    resampler.fit(0..1, executor)?;
    resampler.validate(0..2, 0)?;
    let (builders, held) = resampler.scores[0].split_at(rows.len() - group.len());
    let builders = Pair::of(builders, &resampler.known[..builders.len()]);
    Ok(held
        .iter()
        .map(|&score| LeftOut::new(score, &builders))
        .collect())
}
