//! Judging people by their score on the other items.
//!
//! People are ranked by total once in each iteration. A rest score is the total less one item's
//! weight, so only those within that item's range of weights from a cut can cross it.

use std::ops::Range;

use super::Weighter;
use super::item::MOST_RESPONSES;
use super::ranking::Ranking;
use super::reference::{Cut, End, Group, ReferenceScores};
use crate::kernels::{self, Matrix, Vector, add_weights, dot, option_counts, sum, vectorized};
use crate::responses::Answers;
use crate::{Executor, Result, TINY};

/// The totals' sums over each option and, for a method that looks at the highest or lowest, the
/// sample in order of total score.
#[derive(Default)]
pub struct Ranked {
    sums: Matrix<f64>,
    ranking: Ranking,
    answers: Answers,
}

#[derive(Clone)]
pub struct RestScores<'a> {
    weighter: &'a Weighter,
    sample: &'a Answers,
    table: &'a Matrix<f64>,
    /// About their mean, and padded with zeros.
    totals: &'a [f64],
    total_squares: f64,
    sums: &'a Matrix<f64>,
    ranking: &'a Ranking,
    ranked: &'a Answers,
    item: usize,
    /// The present item's weights negated, and its rest scores in ranked order, where worked out.
    deductions: Vec<f64>,
    rest: Vector,
    counts: Vec<f64>,
    marks: Vec<f64>,
    /// The item's range of weights, and its rest scores' SD, which is 0 if they are constant.
    reach: f64,
    sd: f64,
    /// The rest scores' slope on the totals.
    slope: f64,
}

impl<'a> RestScores<'a> {
    /// `totals` are the scores that `table` gives, and are centred in place. `items` are in order.
    pub fn new(
        weighter: &'a Weighter,
        items: &[usize],
        sample: &'a Answers,
        table: &'a Matrix<f64>,
        totals: &'a mut [f64],
        Ranked {
            sums,
            ranking,
            answers,
        }: &'a mut Ranked,
        executor: &Executor,
    ) -> Result<Self> {
        let (scores, padding) = totals.split_at_mut(sample.n_people());
        let mean = sum(scores) / scores.len() as f64;
        vectorized!(scores.iter_mut().for_each(|score| *score -= mean));
        padding.fill(0.0);
        if weighter.settings.method.ranks() {
            ranking.rank(sample.rows(), scores);
            weighter.gather(&ranking.rows, answers, executor)?;
        }
        let total_squares = dot(totals, totals);
        let n_options = |item| {
            let is_wanted = items.binary_search(&item).is_ok();
            is_wanted.then(|| weighter.items[item].n_options)
        };
        sums.reshape(table.rows(), table.columns());
        sample.sum_by_option(n_options, totals, sums, executor)?;
        Ok(Self {
            weighter,
            sample,
            table,
            totals,
            total_squares,
            sums,
            ranking,
            ranked: answers,
            item: 0,
            deductions: Vec::new(),
            rest: Vector::default(),
            counts: Vec::new(),
            marks: Vec::new(),
            reach: 0.0,
            sd: 0.0,
            slope: 1.0,
        })
    }

    fn work_out(&mut self, places: Range<usize>) {
        self.rest.resize(self.totals.len());
        let codes = &self.ranked.item(self.item)[places.clone()];
        let totals = &self.ranking.totals[places.clone()];
        add_weights(codes, &self.deductions, totals, &mut self.rest[places]);
    }

    /// A threshold with the `rank` highest rest scores above or at it, and the band that holds it.
    fn threshold(&mut self, rank: usize) -> (f64, Range<usize>) {
        let band = self.ranking.band(rank, self.reach);
        self.work_out(band.clone());
        let Self { ranking, rest, .. } = &*self;
        let spacing = 2.5 * self.reach / band.len() as f64;
        (
            kernels::cut(
                &rest[band.clone()],
                rank - band.start,
                self.slope * ranking.totals[rank - 1],
                spacing,
            ),
            band,
        )
    }
}

impl ReferenceScores for RestScores<'_> {
    fn cost(&self) -> usize {
        2 * self.sample.n_people() * self.sample.n_items()
    }

    fn start_item(&mut self, item: usize, counts: &[f64], totals: &mut [f64]) {
        let n = self.sample.n_people() as f64;
        let weights = self.table.row(item);
        let mean = counts
            .iter()
            .zip(weights)
            .map(|(count, weight)| count * weight)
            .sum::<f64>()
            / n;
        let deductions = &mut self.deductions;
        deductions.clear();
        deductions.extend(weights.iter().map(|weight| mean - weight));
        totals.copy_from_slice(&self.sums.row(item)[..totals.len()]);
        let mut item_squares = 0.0;
        let mut shared = 0.0;
        let mut low = 0.0f64;
        let mut high = 0.0f64;
        for ((total, &count), &deduction) in totals.iter_mut().zip(counts).zip(&*deductions) {
            if count > 0.0 {
                item_squares += count * deduction * deduction;
                shared += 2.0 * deduction * *total;
                low = low.min(deduction);
                high = high.max(deduction);
            }
            *total = if count > 0.0 {
                *total + count * deduction
            } else {
                0.0
            };
        }
        let squares = self.total_squares + item_squares + shared;
        let varies = squares > (1e-12 * (self.total_squares + item_squares)).max(n * TINY * TINY);
        self.item = item;
        self.reach = high - low;
        self.sd = if varies { (squares / n).sqrt() } else { 0.0 };
        self.slope = 1.0 + 0.5 * shared / self.total_squares.max(TINY);
        let scale = if varies { self.sd.recip() } else { 0.0 };
        totals.iter_mut().for_each(|total| *total *= scale);
    }

    fn highest(&mut self, count: usize) -> f64 {
        if self.sd == 0.0 {
            return 0.0;
        }
        let (threshold, band) = self.threshold(count);
        let Self {
            ranking,
            ranked,
            deductions,
            rest,
            counts,
            ..
        } = self;
        // Above the band, the rest scores sum to the totals and each option's deduction.
        counts.resize(self.weighter.items[self.item].n_options, 0.0);
        option_counts(ranked.item(self.item), band.start, counts);
        let deducted = counts
            .iter()
            .zip(&deductions[1..])
            .map(|(count, deduction)| count * (deduction - deductions[0]));
        let above = ranking.running[band.start / 8]
            + band.start as f64 * deductions[0]
            + deducted.sum::<f64>();
        let within =
            (count - band.start) as f64 * threshold + kernels::excess(&rest[band], threshold);
        (above + within) / self.sd
    }

    fn group(&mut self, end: End, group: Group, counts: &[f64], members: &mut [f64]) -> f64 {
        let n = self.sample.n_people();
        let [beyond, tied] = &mut [[0.0; MOST_RESPONSES]; 2];
        let beyond = &mut beyond[..counts.len()];
        let tied = &mut tied[..counts.len()];
        if self.sd == 0.0 {
            return group.members(n, beyond, counts, members);
        }
        let rank = group.rank_from_top(end, n);
        let (threshold, band) = self.threshold(rank);
        self.work_out(0..self.totals.len());
        let Self {
            ranked,
            rest,
            marks,
            ..
        } = self;
        // The threshold is the cut itself, or lies in the gap below it.
        let above = rest[band.clone()]
            .iter()
            .copied()
            .filter(|&score| score > threshold);
        let in_gap = band.start + above.clone().count() == rank;
        let score = if in_gap {
            above.fold(f64::INFINITY, f64::min)
        } else {
            threshold
        };
        Cut {
            end,
            score,
            tolerance: TINY * self.sd,
        }
        .count(ranked.item(self.item), &rest[..n], marks, [beyond, tied]);
        group.members(n, beyond, tied, members)
    }
}
