//! One thread's place to build and score keys.

use std::ops::Range;

use super::{Sample, Shape};
use crate::builders::{Builder, Split, Worker};
use crate::kernels::Pair;
use crate::random::Seed;
use crate::responses::Criterion;
use crate::{Executor, Result};

pub struct Resampler<'a> {
    pub builder: &'a dyn Builder,
    pub criterion: &'a Criterion,
    pub worker: Box<dyn Worker + 'a>,
    pub split: Split,
    present: Option<(Seed, bool, Shape, usize)>,
    /// Whether to look for Ctrl-C before each fit.
    checks: bool,
    pub(super) labels: Vec<u32>,
    /// The criterion, in the order of the split's ring.
    pub(super) known: Vec<f64>,
    pub(super) scores: [Vec<f64>; 3],
}

impl<'a> Resampler<'a> {
    pub fn new(builder: &'a dyn Builder, criterion: &'a Criterion) -> Self {
        let worker = builder.worker(criterion);
        Self {
            builder,
            criterion,
            worker,
            split: Split::default(),
            present: None,
            checks: true,
            labels: Vec::new(),
            known: Vec::new(),
            scores: Default::default(),
        }
    }

    /// Runs `work` for each entry of `out`, on as many resamplers as there are threads.
    /// `people` is how many it builds on each time.
    pub(super) fn repeat<T: Send>(
        &mut self,
        people: usize,
        out: &mut [T],
        executor: &Executor,
        work: impl Fn(&mut Self, usize, &Executor) -> Result<T> + Sync,
    ) -> Result<()> {
        let builder = self.builder;
        let criterion = self.criterion;
        let cost = builder.cost(people).saturating_mul(out.len());
        executor.share(
            cost,
            out.iter_mut().enumerate(),
            self,
            || Self::new(builder, criterion),
            |resampler, (repeat, out), executor| {
                *out = work(resampler, repeat, executor)?;
                Ok(())
            },
        )
    }

    /// Asking for the present split again keeps it, and whatever the worker knows of its parts.
    /// A resampler's samples are told apart by their seeds.
    pub fn divide(&mut self, sample: &Sample, shape: Shape, repeat: usize) {
        let wanted = Some((sample.seed, sample.shuffled, shape, repeat));
        if self.present != wanted {
            sample.divide(shape, repeat, &mut self.labels, &mut self.split);
            self.take_up_split();
            self.present = wanted;
        }
    }

    pub(super) fn divide_by_labels(&mut self, rows: &[u32], n_parts: usize) {
        self.split.divide(rows, &self.labels, n_parts);
        self.take_up_split();
    }

    fn take_up_split(&mut self) {
        self.present = None;
        self.checks =
            !(1..1 << 20).contains(&self.builder.cost(self.split.span(self.split.all()).len()));
        self.criterion
            .gather(self.split.rows(self.split.all()), &mut self.known);
        self.known.extend_from_within(..);
    }

    pub fn fit(&mut self, parts: Range<usize>, executor: &Executor) -> Result<()> {
        // Looking at the clock would show in the time of a small fit.
        if self.checks {
            executor.check()?;
        }
        self.worker.fit(&self.split, parts, executor)
    }

    /// Scores the people in `parts` into one of the three slots, and pairs that with their criterion.
    pub(crate) fn validate(&mut self, parts: Range<usize>, slot: usize) -> Result<Pair> {
        let span = self.split.span(parts.clone());
        let scores = &mut self.scores[slot];
        scores.resize(span.len(), 0.0);
        self.worker.score(self.split.rows(parts), scores)?;
        Ok(Pair::of(scores, &self.known[span]))
    }

    /// Builds the key on all of `rows`, and pairs their scores with the criterion.
    pub fn final_key(&mut self, rows: &[u32], executor: &Executor) -> Result<Pair> {
        self.split.deal(rows, 1);
        self.take_up_split();
        self.fit(self.split.all(), executor)?;
        self.validate(self.split.all(), 0)
    }
}
