//! The cross-validated reliability of a key.

use super::interval::{CrossProducts, Uncertainty, fisher};
use super::subtests::Subtests;
use super::{Sample, Shape};
use crate::builders::{ItemChoice, Split, SubscoreBuilder, SubscoreWorker};
use crate::reliability::{Division, Question, step_down, step_up};
use crate::responses::Criterion;
use crate::{Executor, Result};

/// Choosing the k most reliable items of a large pool multiplies the estimate's variance by 1 + this / k: when a few
/// lucky items win in every fold, the folds cannot show their luck. It was measured on a real
/// inventory and on synthetic ratings.
const LUCK_OF_CHOICE: f64 = 5.0;

const NORMAL_KURTOSIS: f64 = 3.0;

/// Reliabilities: of the key, and of the baseline that it should beat.
pub struct CrossReliability {
    pub estimate: f64,
    /// NaN for a builder that has none.
    pub baseline: f64,
    /// Of the final key, among the people who built it.
    pub apparent: f64,
    /// Of the correlation that steps up to the estimate.
    pub uncertainty: Uncertainty,
    /// Those found among everyone, if any were looked for. Each fold found its own.
    pub testlets: Vec<Question>,
}

pub fn reliability_limits(halves: Uncertainty, quantile: f64) -> (f64, f64) {
    let limit = |side: f64| step_up((halves.centre + side * halves.half_width(quantile)).tanh());
    (limit(-1.0), limit(1.0))
}

/// What one fold showed, by the key that was built without it.
#[derive(Clone, Default)]
struct Fold {
    key: CrossProducts,
    baseline: CrossProducts,
    /// Each person's place in the sample, and their share of `key`. One repeat's are enough.
    people: Vec<(usize, CrossProducts)>,
}

/// One thread's workspace.
struct FoldWorker<'a> {
    worker: Box<dyn SubscoreWorker + 'a>,
    split: Split,
    labels: Vec<u32>,
    /// The repeat that `split` belongs to.
    repeat: Option<usize>,
}

impl FoldWorker<'_> {
    /// Holds out one `part` of a repeat's `n_folds`.
    fn hold_out(
        &mut self,
        sample: &Sample,
        division: &Division,
        n_folds: usize,
        repeat: usize,
        part: usize,
        executor: &Executor,
    ) -> Result<Fold> {
        if self.repeat != Some(repeat) {
            sample.divide(
                Shape::Equal(n_folds),
                repeat,
                &mut self.labels,
                &mut self.split,
            );
            self.repeat = Some(repeat);
        }
        let worker = &mut *self.worker;
        let others = self.split.all_but(part);
        let held_last = self.split.rows(others.start..others.end + 1);
        let n_held = self.split.span(part..part + 1).len();
        worker.fit_parts(&self.split, others, executor)?;
        let subtests = Subtests::of(worker, division, executor)?;
        let held = subtests.shares(worker, held_last, n_held)?;
        let mut fold = Fold {
            key: held.iter().copied().sum(),
            ..Fold::default()
        };
        if repeat == 0 {
            let labels = sample
                .parts
                .map_or(&self.labels[..], |parts| &parts[..held_last.len()]);
            let places = (0..labels.len()).filter(|&place| labels[place] as usize == part);
            fold.people = places.zip(held).collect();
        }
        if worker.use_baseline(executor)? {
            let held = subtests.shares(worker, held_last, n_held)?;
            fold.baseline = held.into_iter().sum();
        }
        Ok(fold)
    }
}

/// Scores each fold with a key built on the others. Sums of squares and products are pooled within
/// folds, since differences between folds' keys would pass for reliability.
pub fn cross_reliability(
    builder: &dyn SubscoreBuilder,
    criterion: Option<&Criterion>,
    division: &Division,
    sample: &Sample,
    n_folds: usize,
    n_repeats: usize,
    executor: &Executor,
) -> Result<CrossReliability> {
    let sample = Sample {
        shuffled: false,
        ..*sample
    };
    let fresh = || FoldWorker {
        worker: builder.subscore_worker(criterion),
        split: Split::default(),
        labels: Vec::new(),
        repeat: None,
    };
    let mut workspace = fresh();
    let mut folds = vec![Fold::default(); n_folds * n_repeats];
    executor.share(
        builder.cost(sample.rows.len()) * folds.len(),
        folds.iter_mut().enumerate(),
        &mut workspace,
        fresh,
        |workspace, (task, fold), executor| {
            let repeat = task / n_folds;
            let part = task % n_folds;
            *fold = workspace.hold_out(&sample, division, n_folds, repeat, part, executor)?;
            Ok(())
        },
    )?;
    let pooled = |which: fn(&Fold) -> CrossProducts| {
        folds.iter().map(which).sum::<CrossProducts>().correlation()
    };
    let estimate = pooled(|fold| fold.key);
    let mut uncertainty = jackknife(estimate, &folds[..n_folds], &sample);
    let worker = &mut *workspace.worker;
    worker.fit(sample.rows, executor)?;
    let apparent = Subtests::of(worker, division, executor)?.reliability(worker, sample.rows)?;
    match builder.item_choice() {
        ItemChoice::Every => {}
        ItemChoice::ForReliability { n_candidates } => {
            let n_chosen = worker.items().len().max(1) as f64;
            let luck = LUCK_OF_CHOICE * (1.0 / n_chosen - 1.0 / n_candidates as f64);
            uncertainty.standard_error *= (1.0 + luck).sqrt();
        }
        ItemChoice::ForValidity => {
            // The final key may hold other items than the folds' keys, and its apparent figure shows it.
            let gap = fisher(step_down(apparent)) - uncertainty.centre;
            uncertainty.standard_error = uncertainty.standard_error.hypot(gap);
        }
    }
    let testlets = if division.testlets.is_none() && division.pattern.is_empty() {
        worker.find_testlets(executor)?
    } else {
        Vec::new()
    };
    let has_baseline = worker.use_baseline(executor)?;
    Ok(CrossReliability {
        estimate: step_up(estimate),
        baseline: if has_baseline {
            step_up(pooled(|fold| fold.baseline))
        } else {
            f64::NAN
        },
        apparent,
        uncertainty,
        testlets,
    })
}

/// The variance is at least Fisher's, times Muirhead's factor for heavy tails.
fn jackknife(estimate: f64, folds: &[Fold], sample: &Sample) -> Uncertainty {
    let people = folds.iter().flat_map(|fold| &fold.people).copied();
    let n = sample.rows.len() as f64;
    let kurtosis = |half: usize| {
        let squares = people.clone().map(|(_, share)| share.squares[half]);
        n * squares.clone().map(|square| square * square).sum::<f64>()
            / squares.sum::<f64>().powi(2)
    };
    let tails = ((kurtosis(0) + kurtosis(1)) / (2.0 * NORMAL_KURTOSIS)).max(1.0);
    // Each fold's mean costs a person.
    let least = tails / (n - folds.len() as f64 - 2.0).max(1.0);
    Uncertainty::jackknife(estimate, people, sample, least)
}
