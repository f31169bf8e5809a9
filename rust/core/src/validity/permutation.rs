//! What an estimate comes to when the criterion is unrelated to the items.

use super::darlington::{THIRDS, formula_1, intercorrelations};
use super::{Method, Resampler, Sample};
use crate::builders::{Builder, Split};
use crate::kernels::Pair;
use crate::random::Purpose;
use crate::responses::Criterion;
use crate::{Executor, Result};

/// The shuffles that share the setting up of each split.
const BATCH: usize = 256;

/// Fills `out` with estimates, each from shuffling the criterion and rerunning everything.
pub fn permuted_estimates(
    builder: &dyn Builder,
    criterion: &Criterion,
    method: Method,
    sample: &Sample,
    out: &mut [f64],
    executor: &Executor,
) -> Result<()> {
    let n = sample.rows.len();
    let cost = builder
        .cost(n)
        .saturating_mul(method.n_builds(n))
        .saturating_mul(out.len());
    let shuffled = |number: usize| {
        let stream = &mut sample.seed.stream(Purpose::Permutation, number);
        match sample.groups {
            Some(groups) => criterion.shuffled_by_group(groups, stream),
            None => criterion.shuffled(stream),
        }
    };
    let (first, rest) = sample.rows.split_at(n / 3);
    let n_repeats = match method {
        Method::Darlington { n_repeats } if builder.refitter(criterion, first, rest).is_some() => {
            Some(n_repeats)
        }
        _ => None,
    };
    let batch = n_repeats.map_or(1, |_| BATCH);
    let tasks = out.chunks_mut(batch).enumerate();
    executor.share(
        cost,
        tasks,
        &mut (),
        || (),
        |(), (task, out), executor| {
            let criteria = Vec::from_iter((task * batch..).take(out.len()).map(shuffled));
            if let Some(n_repeats) = n_repeats {
                return refit_thirds(builder, &criteria, sample, n_repeats, out, executor);
            }
            let resampler = &mut Resampler::new(builder, &criteria[0]);
            out[0] = method.estimate(resampler, sample, executor)?.value;
            Ok(())
        },
    )
}

/// Formula 1 for each of some `criteria`, for a builder that has refitters.
fn refit_thirds(
    builder: &dyn Builder,
    criteria: &[Criterion],
    sample: &Sample,
    n_repeats: usize,
    out: &mut [f64],
    executor: &Executor,
) -> Result<()> {
    let mut sums = vec![[0.0; 6]; criteria.len()];
    let mut split = Split::default();
    let mut labels = Vec::new();
    let mut known = Vec::new();
    for repeat in 0..n_repeats {
        executor.check()?;
        sample.divide(THIRDS, repeat, &mut labels, &mut split);
        let mut thirds = [0, 1, 2].map(|third| {
            let builders = split.rows(third..third + 1);
            let others = split.rows(split.all_but(third));
            let refitter = builder.refitter(&criteria[0], builders, others);
            refitter.expect("it does not depend on how the people are divided")
        });
        for (criterion, sums) in criteria.iter().zip(&mut sums) {
            criterion.gather(split.rows(split.all()), &mut known);
            known.extend_from_within(..);
            let mut scores: [&[f64]; 3] = Default::default();
            for (third, refitter) in thirds.iter_mut().enumerate() {
                scores[third] = refitter.refit(&known[split.span(third..third + 1)], executor)?;
                let others = &known[split.span(split.all_but(third))];
                sums[third] += Pair::of(scores[third], others).correlation();
            }
            for (sum, r) in sums[3..].iter_mut().zip(intercorrelations(scores, &split)) {
                *sum += r;
            }
        }
    }
    for (out, sums) in out.iter_mut().zip(sums) {
        *out = formula_1(sums.map(|sum| sum / n_repeats as f64));
    }
    Ok(())
}
