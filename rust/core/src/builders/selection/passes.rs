//! Evidence from passes over a sample's people.
//!
//! A sample is taken in chunks that keep their own sums. So a split's parts can be reused from key
//! to key, and threads can share a large sample. The chunks do not depend on the number of threads,
//! so neither does any rounding.

use std::ops::Range;

use super::evidence::Evidence;
use super::moments::{ItemStats, Moments};
use super::scatter::{Scatter, SplitSums};
use crate::builders::Split;
use crate::kernels::{
    ColumnSums, ItemPanel, Panel, ScoreScratch, Vector, add_scaled, dot, vectorized,
};
use crate::responses::{Criterion, Responses};
use crate::{Executor, Result};

/// The most parts of a split that are kept apart.
const MOST_PARTS: usize = 32;

/// A sample is cut for threads only into chunks this large, since each adds a set of sums to merge.
const LEAST_RESPONSES: usize = 1 << 19;
const LEAST_PEOPLE: usize = 128;
const MOST_CUTS: usize = 8;

/// Some people, their sums, and the room to take more.
struct Chunk {
    /// The version of the split that it is a part of, or 0 if it is not to be reused.
    version: u64,
    /// Where its people lie in the split's ring.
    span: Range<usize>,
    moments: Moments,
    panel: Panel,
    by_item: ItemPanel,
    is_laid_by_item: bool,
    fills: Vector,
    scores: Vector,
    scoring: ScoreScratch,
    /// The items' sums weighted by the scores, and the scores' own total.
    sums: ColumnSums,
    total: f64,
}

/// One thread's room for passes.
pub struct Passes<'a> {
    responses: &'a Responses,
    /// Chunks that are a split's parts, and chunks that are cut for one key.
    parts: Vec<Chunk>,
    cuts: Vec<Chunk>,
    /// The sum of several chunks' moments.
    moments: Option<Moments>,
    everyone: SplitSums,
}

/// The people in some parts of a split.
struct ChunkedSample<'a> {
    responses: &'a Responses,
    ring: &'a [u32],
    /// A run of parts may wrap round the ring.
    chunks: [&'a mut [Chunk]; 2],
    cost: usize,
    backward: bool,
}

impl<'a> Passes<'a> {
    pub fn new(responses: &'a Responses) -> Self {
        Self {
            responses,
            parts: Vec::new(),
            cuts: Vec::new(),
            moments: None,
            everyone: SplitSums::default(),
        }
    }

    /// Describes the people in `parts` in `stats`, and hands `method` the quickest evidence about
    /// them, which depends on how many passes it would make, 0 standing for a few.
    pub fn over<T>(
        &mut self,
        (split, parts): (&Split, Range<usize>),
        criterion: &Criterion,
        n_passes: usize,
        stats: &mut ItemStats,
        executor: &Executor,
        method: impl FnOnce(&ItemStats, &mut dyn Evidence, &Executor) -> Result<T>,
    ) -> Result<T> {
        let responses = self.responses;
        let span = split.span(parts.clone());
        let has_scatter = Scatter::pays(span.len(), responses, n_passes);
        let many_passes = n_passes > 0 && !has_scatter;

        let keeps_parts = !many_passes && (2..=MOST_PARTS).contains(&split.n_parts());
        let chunks = match keeps_parts {
            true => Chunk::for_parts(&mut self.parts, responses, split, parts.clone()),
            false => [Chunk::cut(&mut self.cuts, responses, span.clone()), &mut []],
        };
        let mut people = ChunkedSample {
            responses,
            ring: split.rows(0..2 * split.n_parts()),
            chunks,
            cost: span.len() * responses.n_items(),
            backward: false,
        };
        people.each(executor, |chunk, rows| {
            if chunk.version != split.version() {
                chunk.version = split.version();
                chunk.measure(responses, criterion, rows, many_passes);
            }
        })?;
        stats.describe(people.moments(&mut self.moments));

        if has_scatter {
            let everyone = &mut self.everyone;
            let mut scatter = Scatter::of(responses, split, parts, stats, everyone, executor)?;
            method(stats, &mut scatter, executor)
        } else if many_passes {
            executor.in_rounds(|executor| method(stats, &mut people, executor))
        } else {
            method(stats, &mut people, executor)
        }
    }
}

impl Chunk {
    fn new(responses: &Responses) -> Self {
        Self {
            version: 0,
            span: 0..0,
            moments: Moments::new(responses),
            panel: Panel::default(),
            by_item: ItemPanel::default(),
            is_laid_by_item: false,
            fills: Vector::default(),
            scores: Vector::default(),
            scoring: ScoreScratch::default(),
            sums: ColumnSums::new(responses.n_items()),
            total: 0.0,
        }
    }

    /// The first `count` of `chunks`, which grows to have them.
    fn first<'a>(chunks: &'a mut Vec<Self>, count: usize, responses: &Responses) -> &'a mut [Self] {
        chunks.resize_with(count.max(chunks.len()), || Self::new(responses));
        &mut chunks[..count]
    }

    /// Equal shares of the people in a `span`, for one key.
    fn cut<'a>(
        chunks: &'a mut Vec<Self>,
        responses: &Responses,
        span: Range<usize>,
    ) -> &'a mut [Self] {
        let by_responses = span.len() * responses.n_items() / LEAST_RESPONSES;
        let by_people = span.len() / LEAST_PEOPLE;
        // A power of two divides evenly among the usual numbers of threads.
        let count = 1 << by_responses.min(by_people).clamp(1, MOST_CUTS).ilog2();
        let chunks = Self::first(chunks, count, responses);
        let start = |cut| span.start + cut * span.len() / count;
        for (cut, chunk) in chunks.iter_mut().enumerate() {
            chunk.version = 0;
            chunk.span = start(cut)..start(cut + 1);
        }
        chunks
    }

    /// One for each of some `parts`: those before the ring wraps, and those after.
    fn for_parts<'a>(
        chunks: &'a mut Vec<Self>,
        responses: &Responses,
        split: &Split,
        parts: Range<usize>,
    ) -> [&'a mut [Self]; 2] {
        let chunks = Self::first(chunks, split.n_parts(), responses);
        for (part, chunk) in chunks.iter_mut().enumerate() {
            chunk.span = split.span(part..part + 1);
        }
        let (before, after) = chunks.split_at_mut(split.wrap(parts.start));
        let length = parts.len().min(after.len());
        [&mut after[..length], &mut before[..parts.len() - length]]
    }

    /// Takes the moments of its `rows`, and lays them out for the passes to come.
    fn measure(
        &mut self,
        responses: &Responses,
        criterion: &Criterion,
        rows: &[u32],
        many_passes: bool,
    ) {
        self.is_laid_by_item = many_passes && responses.lay_by_item(rows, &mut self.by_item);
        self.panel.many_passes = many_passes;
        self.moments.measure(
            responses,
            criterion,
            rows,
            &mut self.scores,
            &mut self.panel,
        );
    }

    /// Adds the items' sums over some of its `rows`, weighted by their `scores`.
    fn add_sums(&mut self, responses: &Responses, rows: &[u32]) {
        self.total += responses.sum(rows, &self.scores, false, &mut self.sums, &mut self.panel);
    }
}

impl ChunkedSample<'_> {
    fn each(
        &mut self,
        executor: &Executor,
        work: impl Fn(&mut Chunk, &[u32]) + Sync,
    ) -> Result<()> {
        let ring = self.ring;
        let [first, second] = &mut self.chunks;
        let chunks = first.iter_mut().chain(&mut **second);
        let task = |chunk: &mut Chunk| {
            work(chunk, &ring[chunk.span.clone()]);
            Ok(())
        };
        // Passes go to and fro, so that each starts on what the last left in cache.
        self.backward = !self.backward;
        match self.backward {
            true => executor.each(self.cost, chunks.rev(), task),
            false => executor.each(self.cost, chunks, task),
        }
    }

    fn first_and_others(&mut self) -> (&mut Chunk, impl Iterator<Item = &Chunk> + Clone) {
        let [first, second] = &mut self.chunks;
        let (first, others) = first.split_at_mut(1);
        (&mut first[0], others.iter().chain(&**second))
    }

    /// Those of all the chunks, added up in `room` if they are several.
    fn moments<'a>(&'a mut self, room: &'a mut Option<Moments>) -> &'a Moments {
        let responses = self.responses;
        let (first, others) = self.first_and_others();
        if others.clone().next().is_none() {
            return &first.moments;
        }
        let all = room.get_or_insert_with(|| Moments::new(responses));
        all.copy_from(&first.moments);
        others.for_each(|chunk| all.add(&chunk.moments));
        all
    }

    /// Writes each item's sum of products with the scores that `add_sums` gives each chunk.
    fn products(
        &mut self,
        stats: &ItemStats,
        out: &mut [f64],
        executor: &Executor,
        add_sums: impl Fn(&mut Chunk, &[u32]) + Sync,
    ) -> Result<()> {
        let responses = self.responses;
        self.each(executor, |chunk, rows| {
            responses.clear(false, &mut chunk.sums);
            chunk.total = 0.0;
            add_sums(chunk, rows);
        })?;
        let (Chunk { sums, total, .. }, others) = self.first_and_others();
        for other in others {
            *total += other.total;
            add_scaled(&mut sums.weighted, 1.0, &other.sums.weighted);
            if responses.has_blanks() {
                add_scaled(
                    &mut sums.weighted_answered,
                    1.0,
                    &other.sums.weighted_answered,
                );
            }
        }
        stats.covariances(&sums.weighted, &sums.weighted_answered, *total, out);
        Ok(())
    }
}

impl Evidence for ChunkedSample<'_> {
    fn overlap(
        &mut self,
        stats: &ItemStats,
        weights: &[f64],
        out: &mut [f64],
        executor: &Executor,
    ) -> Result<()> {
        let responses = self.responses;
        let mean = dot(weights, &stats.mean);
        // Whole scores that stay whole need fewer digits.
        let centre = if responses.are_whole() {
            mean.round()
        } else {
            mean
        };
        self.products(stats, out, executor, |chunk, rows| {
            if chunk.is_laid_by_item {
                chunk.scores.resize(rows.len().next_multiple_of(16));
                responses.deviations(
                    &mut chunk.by_item,
                    rows,
                    weights,
                    &stats.mean,
                    &mut chunk.scores,
                    &mut chunk.fills,
                );
                return chunk.add_sums(responses, rows);
            }
            for some in rows.chunks(responses.cached_rows()) {
                chunk.scores.resize(some.len());
                responses.score(
                    some,
                    weights,
                    &stats.mean,
                    &mut chunk.scores,
                    &mut chunk.scoring,
                );
                vectorized!(chunk.scores.iter_mut().for_each(|score| *score -= centre));
                chunk.add_sums(responses, some);
            }
        })
    }

    fn column(
        &mut self,
        stats: &ItemStats,
        item: usize,
        out: &mut [f64],
        executor: &Executor,
    ) -> Result<()> {
        let responses = self.responses;
        self.products(stats, out, executor, |chunk, rows| {
            chunk.total = responses.sum_by_item(
                rows,
                item,
                stats.mean[item],
                &mut chunk.sums,
                &mut chunk.panel,
            );
        })
    }
}
