//! Leave-one-out without refitting, for weights that are fixed or come from an outside criterion.
//!
//! The weights follow from the tallies less one person. The others' scores are never formed: their
//! variance follows from how often each two options were chosen together.

use itemkey_algebra::{View, add_product};

use super::outside::{Outside, Tallies};
use super::{WeightModel, Weighter};
use crate::builders::{LEAST_REMAINDER, LeftOut};
use crate::kernels::{Matrix, Pair, dot};
use crate::responses::{Answers, Criterion};
use crate::{Executor, Result};

/// The most options in all whose joint counts are kept: 128 MB of them.
const MOST_OPTIONS: usize = 4096;
/// The people whose weights are multiplied by those counts at once.
const BATCH: usize = 64;
/// Weights are of order 1, so scores with a smaller sum of squares than this are constant.
const LEAST_SQUARES: f64 = 1e-12;

pub fn leave_each_out(
    weighter: &Weighter,
    criterion: &Criterion,
    rows: &[u32],
    out: &mut [Option<LeftOut>],
    executor: &Executor,
) -> Result<()> {
    let settings = &weighter.settings;
    let items = &weighter.items;
    let mut starts = vec![0];
    let mut n_options = 0;
    for item in items {
        n_options += item.n_options + 1;
        starts.push(n_options);
    }
    let is_tallied = settings.against_criterion && settings.joint.is_none();
    if (settings.method.learns() && !is_tallied)
        || settings.forms.is_some()
        || n_options > MOST_OPTIONS
    {
        return Ok(());
    }
    let mut sample = Answers::default();
    let mut known = Vec::new();
    let mut tallies = Tallies::default();
    weighter.gather(rows, &mut sample, executor)?;
    criterion.gather(rows, &mut known);
    tallies.tally(weighter, &sample, &known, 1);
    let mut counted = WeightModel::new(weighter);
    counted.count(&sample, executor)?;
    let full_sample = FullSample {
        joint: joint_counts(&sample, &starts, executor)?,
        sample,
        tallies,
        starts,
    };

    let fresh = || {
        let mut model = WeightModel::new(weighter);
        model.counts.clone_from(&counted.counts);
        model
    };
    let cost = rows.len() * n_options * n_options;
    let tasks = out.chunks_mut(BATCH).enumerate();
    executor.share(
        cost,
        tasks,
        &mut fresh(),
        fresh,
        |model, (task, out), executor| full_sample.leave_out(task * BATCH, model, out, executor),
    )
}

/// A left-out person's score, and the others' scores but for how their items covary.
struct Pending {
    score: f64,
    builders: Pair,
    /// The sum of the items' own sums of squares.
    trace: f64,
}

impl Pending {
    /// None if the scores vary so little that too few digits are left.
    fn finish(mut self, across: f64) -> Option<LeftOut> {
        self.builders.squares[0] += 2.0 * across;
        (self.builders.squares[0] > (LEAST_REMAINDER * self.trace).max(LEAST_SQUARES))
            .then(|| LeftOut::new(self.score, &self.builders))
    }
}

struct FullSample {
    sample: Answers,
    tallies: Tallies,
    /// Where each item's blank and options start, when all are laid end to end.
    starts: Vec<usize>,
    /// How many people chose each two options, for the options of earlier items only.
    joint: Matrix<f64>,
}

fn joint_counts(sample: &Answers, starts: &[usize], executor: &Executor) -> Result<Matrix<f64>> {
    let n = sample.n_people();
    let n_options = starts[sample.n_items()];
    let mut joint = Matrix::zeros(n_options, n_options);
    let mut rest = joint.cells_mut();
    let blocks: Vec<_> = starts
        .windows(2)
        .filter_map(|ends| rest.split_off_mut(..(ends[1] - ends[0]) * n_options))
        .collect();
    executor.each(
        n * sample.n_items().pow(2),
        blocks.into_iter().enumerate().rev(),
        |(item, block)| {
            for (earlier, start) in starts[..item].iter().enumerate() {
                for (&choice, &other) in sample.item(item)[..n].iter().zip(sample.item(earlier)) {
                    block[usize::from(choice) * n_options + start + usize::from(other)] += 1.0;
                }
            }
            Ok(())
        },
    )?;
    Ok(joint)
}

impl FullSample {
    /// Fills `out` for a run of people, from the `first` on.
    fn leave_out(
        &self,
        first: usize,
        model: &mut WeightModel,
        out: &mut [Option<LeftOut>],
        executor: &Executor,
    ) -> Result<()> {
        let n_options = self.joint.rows();
        let mut weights = vec![0.0; out.len() * n_options];
        let mut products = vec![0.0; out.len() * n_options];
        let people = (first..).zip(weights.chunks_mut(n_options));
        let pairs = people
            .map(|(person, weights)| self.weigh_without(person, model, weights, executor))
            .collect::<Result<Vec<_>>>()?;
        let joint = View::new(self.joint.with_slack(), n_options, n_options);
        add_product(
            View::new(&weights, out.len(), n_options),
            joint,
            &mut products,
        );
        let across = weights
            .chunks(n_options)
            .zip(products.chunks(n_options))
            .map(|(weights, products)| dot(weights, products));
        for ((out, pending), across) in out.iter_mut().zip(pairs).zip(across) {
            *out = pending.and_then(|pending| pending.finish(across));
        }
        Ok(())
    }

    /// Writes the centred weights end to end. None for a person who accounts for nearly all of the
    /// criterion's variance.
    fn weigh_without(
        &self,
        person: usize,
        model: &mut WeightModel,
        flat: &mut [f64],
        executor: &Executor,
    ) -> Result<Option<Pending>> {
        let reference = Outside::new(&self.tallies, &self.sample, Some(person));
        if reference.squares <= LEAST_REMAINDER * self.tallies.squares {
            return Ok(None);
        }
        let choice = |item| usize::from(self.sample.item(item)[person]);
        let adjust = |counts: &mut Matrix<f64>, by| {
            (0..counts.rows()).for_each(|item| counts.row_mut(item)[choice(item)] += by)
        };
        adjust(&mut model.counts, -1.0);
        model.start();
        if model.weighter.settings.method.learns() {
            model.weigh_by(&reference, executor)?;
        }
        adjust(&mut model.counts, 1.0);

        // Sums over everyone, with each item's weights centred so that the scores total 0.
        let n = reference.n as f64;
        let value = self.tallies.values[person];
        let mut score = 0.0;
        let mut trace = 0.0;
        let mut products = 0.0;
        for (item, ends) in self.starts.windows(2).enumerate() {
            let counts = &model.counts.row(item)[..ends[1] - ends[0]];
            let weights = model.table.row(item);
            let mean = counts
                .iter()
                .zip(weights)
                .map(|(count, weight)| count * weight)
                .sum::<f64>()
                / (n + 1.0);
            for (option, place) in (ends[0]..ends[1]).enumerate() {
                let weight = weights[option] - mean;
                flat[place] = weight;
                trace += counts[option] * weight * weight;
                products += weight * self.tallies.sums.row(item)[option];
            }
            score += flat[ends[0] + choice(item)];
        }
        let squares = trace - score * score * (n + 1.0) / n;
        let builders = Pair {
            n,
            means: [-score / n, self.tallies.mean + reference.mean],
            squares: [squares, reference.squares],
            products: products - score * value * (n + 1.0) / n,
        };
        Ok(Some(Pending {
            score,
            builders,
            trace,
        }))
    }
}
