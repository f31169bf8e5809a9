//! Evidence from passes over a sample's people.
//!
//! A sample is taken in pieces that keep their own sums. So a split's parts can be reused from key
//! to key, and threads can share a large sample. The pieces do not depend on the number of threads,
//! so neither does any rounding.

use std::ops::Range;

use super::evidence::Evidence;
use super::moments::{ItemStats, Moments};
use super::scatter::{Scatter, Whole};
use crate::builders::Split;
use crate::kernels::{
    ColumnSums, Panel, ScoreScratch, Turned, Vector, add_scaled, dot, vectorized,
};
use crate::responses::{Criterion, Responses};
use crate::{Executor, Result};

/// The most parts of a split that are kept apart.
const MOST_PARTS: usize = 32;

struct Piece {
    /// The version of the split that it is a part of, or 0 if it is not to be reused.
    version: u64,
    /// Where its people lie in the split's ring.
    span: Range<usize>,
    moments: Moments,
    panel: Panel,
    turned: Turned,
    is_turned: bool,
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
    /// Pieces that are a split's parts, and pieces that are cut for one key.
    parts: Vec<Piece>,
    cuts: Vec<Piece>,
    /// The sum of several pieces' moments.
    moments: Option<Moments>,
    whole: Whole,
}

/// The people in some parts of a split.
struct People<'a> {
    responses: &'a Responses,
    ring: &'a [u32],
    /// A run of parts may wrap round the ring.
    pieces: [&'a mut [Piece]; 2],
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
            whole: Whole::default(),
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
        let n_parts = split.n_parts();
        let span = split.span(parts.clone());
        let ring = split.rows(0..2 * n_parts);
        let cost = span.len() * responses.n_items();
        let many = n_passes > 0;
        let has_scatter = Scatter::pays(span.len(), responses, n_passes);
        let pieces = if (many && !has_scatter) || !(2..=MOST_PARTS).contains(&n_parts) {
            let count = 1 << (cost >> 19).min(span.len() / 128).clamp(1, 8).ilog2();
            let cuts = Piece::first(&mut self.cuts, count, responses);
            let start = |cut| span.start + cut * span.len() / count;
            for (cut, piece) in cuts.iter_mut().enumerate() {
                piece.version = 0;
                piece.span = start(cut)..start(cut + 1);
            }
            [cuts, &mut []]
        } else {
            let pieces = Piece::first(&mut self.parts, n_parts, responses);
            (0..)
                .zip(&mut *pieces)
                .for_each(|(part, piece)| piece.span = split.span(part..part + 1));
            let (before, after) = pieces.split_at_mut(split.wrap(parts.start));
            let length = parts.len().min(after.len());
            [&mut after[..length], &mut before[..parts.len() - length]]
        };
        let mut people = People {
            responses,
            ring,
            pieces,
            cost,
            backward: false,
        };
        people.each(executor, |piece, rows| {
            if std::mem::replace(&mut piece.version, split.version()) != split.version() {
                piece.is_turned = many && !has_scatter && responses.turn(rows, &mut piece.turned);
                piece.panel.many_passes = many && !has_scatter;
                piece.panel.rough = false;
                piece.moments.measure(
                    responses,
                    criterion,
                    rows,
                    &mut piece.scores,
                    &mut piece.panel,
                );
                piece.panel.rough = many;
            }
        })?;
        let (first, others) = people.first_and_others();
        if others.clone().next().is_none() {
            stats.describe(&first.moments);
            drop(others);
        } else {
            let all = self.moments.get_or_insert_with(|| Moments::new(responses));
            all.copy_from(&first.moments);
            others.for_each(|piece| all.add(&piece.moments));
            stats.describe(all);
        }
        if has_scatter {
            return method(
                stats,
                &mut Scatter::of(responses, (split, parts), stats, &mut self.whole, executor)?,
                executor,
            );
        }
        if !many {
            return method(stats, &mut people, executor);
        }
        executor.in_rounds(|executor| method(stats, &mut people, executor))
    }
}

impl Piece {
    /// The first `count` of `pieces`, which grows to have them.
    fn first<'a>(pieces: &'a mut Vec<Self>, count: usize, responses: &Responses) -> &'a mut [Self] {
        pieces.resize_with(count.max(pieces.len()), || Self {
            version: 0,
            span: 0..0,
            moments: Moments::new(responses),
            panel: Panel::default(),
            turned: Turned::default(),
            is_turned: false,
            fills: Vector::default(),
            scores: Vector::default(),
            scoring: ScoreScratch::default(),
            sums: ColumnSums::new(responses.n_items()),
            total: 0.0,
        });
        &mut pieces[..count]
    }

    /// Adds the items' sums over some of its `rows`, weighted by their `scores`.
    fn add_sums(&mut self, responses: &Responses, rows: &[u32]) {
        self.total += responses.sum(rows, &self.scores, false, &mut self.sums, &mut self.panel);
    }
}

impl People<'_> {
    fn each(
        &mut self,
        executor: &Executor,
        work: impl Fn(&mut Piece, &[u32]) + Sync,
    ) -> Result<()> {
        let ring = self.ring;
        let [first, second] = &mut self.pieces;
        let pieces = first.iter_mut().chain(&mut **second);
        let task = |piece: &mut Piece| {
            work(piece, &ring[piece.span.clone()]);
            Ok(())
        };
        // Passes go to and fro, so that each starts on what the last left in cache.
        self.backward = !self.backward;
        match self.backward {
            true => executor.each(self.cost, pieces.rev(), task),
            false => executor.each(self.cost, pieces, task),
        }
    }

    fn first_and_others(&mut self) -> (&mut Piece, impl Iterator<Item = &Piece> + Clone) {
        let [first, second] = &mut self.pieces;
        let (first, others) = first.split_at_mut(1);
        (&mut first[0], others.iter().chain(&**second))
    }

    /// Writes each item's sum of products with the scores that `add_sums` gives each piece.
    fn products(
        &mut self,
        stats: &ItemStats,
        out: &mut [f64],
        executor: &Executor,
        add_sums: impl Fn(&mut Piece, &[u32]) + Sync,
    ) -> Result<()> {
        let responses = self.responses;
        self.each(executor, |piece, rows| {
            responses.clear(false, &mut piece.sums);
            piece.total = 0.0;
            add_sums(piece, rows);
        })?;
        let (Piece { sums, total, .. }, others) = self.first_and_others();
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

impl Evidence for People<'_> {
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
        self.products(stats, out, executor, |piece, rows| {
            if piece.is_turned {
                piece.scores.resize(rows.len().next_multiple_of(16));
                responses.deviations(
                    &mut piece.turned,
                    rows,
                    weights,
                    &stats.mean,
                    &mut piece.scores,
                    &mut piece.fills,
                );
                return piece.add_sums(responses, rows);
            }
            for some in rows.chunks(responses.cached_rows()) {
                piece.scores.resize(some.len());
                responses.score(
                    some,
                    weights,
                    &stats.mean,
                    &mut piece.scores,
                    &mut piece.scoring,
                );
                vectorized!(piece.scores.iter_mut().for_each(|score| *score -= centre));
                piece.add_sums(responses, some);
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
        self.products(stats, out, executor, |piece, rows| {
            piece.total = responses.sum_by_item(
                rows,
                item,
                stats.mean[item],
                &mut piece.sums,
                &mut piece.panel,
            );
        })
    }
}
