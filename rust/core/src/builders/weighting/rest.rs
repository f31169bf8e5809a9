//! Judging people by their score on the other items.
//!
//! People are ranked by total once in each iteration. A rest score is the total less one item's
//! weight, so only those within that item's range of weights from a cut can cross it.

use super::judge::{Cut, End, Group, Judge, sum_by_option};
use crate::TINY;
use crate::kernels::{self, Matrix, add_worth, dot, extremes, sum, vectorized};
use crate::responses::Choices;

/// People in falling order of total score, near enough: they are sorted into narrow bins.
#[derive(Default)]
struct Ranking {
    order: Vec<u32>,
    totals: Vec<f64>,
    /// Each person's bin, and where each bin starts in `order`.
    bins: Vec<u32>,
    starts: Vec<u32>,
    top: f64,
    bins_per_point: f64,
}

impl Ranking {
    fn rank(&mut self, totals: &[f64]) {
        let (n, (bottom, top)) = (totals.len(), extremes(totals));
        let n_bins = (n / 2).clamp(1, 4096);
        (self.top, self.bins_per_point) = (top, (n_bins - 1) as f64 / (top - bottom).max(TINY));
        let mut bins = std::mem::take(&mut self.bins);
        bins.clear();
        bins.extend(totals.iter().map(|&total| self.bin(total) as u32));
        self.starts.clear();
        self.starts.resize(n_bins + 1, 0);
        bins.iter().for_each(|&bin| self.starts[bin as usize] += 1);
        for bin in 1..=n_bins {
            self.starts[bin] += self.starts[bin - 1];
        }
        self.order.resize(n, 0);
        self.totals.resize(n, 0.0);
        for (person, (&bin, &total)) in bins.iter().zip(totals).enumerate().rev() {
            let start = &mut self.starts[bin as usize];
            *start -= 1;
            (self.order[*start as usize], self.totals[*start as usize]) = (person as u32, total);
        }
        self.bins = bins;
    }

    fn bin(&self, total: f64) -> usize {
        ((self.top - total) * self.bins_per_point) as i32 as usize
    }

    /// The places of everyone whose total may be within `reach` of the true `rank`th highest.
    fn band(&self, rank: usize, reach: f64) -> std::ops::Range<usize> {
        let (bin, n_bins) = (self.bin(self.totals[rank - 1]), self.starts.len() - 1);
        let bins = ((reach * self.bins_per_point) as usize).min(n_bins) + 2;
        self.starts[bin.saturating_sub(bins)] as usize
            ..self.starts[(bin + bins + 1).min(n_bins)] as usize
    }
}

#[derive(Default)]
pub struct RestScratch {
    ranking: Ranking,
    /// The present item's codes and rest scores in ranked order, and its weights negated.
    codes: Vec<u8>,
    rest: Vec<f64>,
    deductions: Vec<f64>,
    marks: Vec<f64>,
}

pub struct RestScores<'a> {
    sample: &'a Choices,
    table: &'a Matrix<f64>,
    /// About their mean, and padded with zeros.
    totals: &'a [f64],
    total_squares: f64,
    scratch: &'a mut RestScratch,
    ranked: bool,
    item: usize,
    /// The item's range of weights, and its rest scores' SD, which is 0 if they are constant.
    reach: f64,
    sd: f64,
    laid_out: bool,
}

impl<'a> RestScores<'a> {
    /// `totals` are the scores that `table` gives, and are centred in place.
    pub fn new(
        sample: &'a Choices,
        table: &'a Matrix<f64>,
        totals: &'a mut [f64],
        scratch: &'a mut RestScratch,
    ) -> Self {
        let (scores, padding) = totals.split_at_mut(sample.n_people());
        let mean = sum(scores) / scores.len() as f64;
        vectorized!(scores.iter_mut().for_each(|score| *score -= mean));
        padding.fill(0.0);
        let total_squares = dot(totals, totals);
        Self {
            sample,
            table,
            totals,
            total_squares,
            scratch,
            ranked: false,
            item: 0,
            reach: 0.0,
            sd: 0.0,
            laid_out: false,
        }
    }

    fn lay_out(&mut self) {
        let (
            n,
            RestScratch {
                ranking,
                codes,
                rest,
                deductions,
                ..
            },
        ) = (self.sample.n_people(), &mut *self.scratch);
        if !std::mem::replace(&mut self.ranked, true) {
            ranking.rank(&self.totals[..n]);
            codes.clear();
            codes.resize(self.totals.len(), 0);
        }
        if !std::mem::replace(&mut self.laid_out, true) {
            kernels::gather(self.sample.item(self.item), &ranking.order, codes);
            rest.clear();
            rest.extend_from_slice(&ranking.totals);
            rest.resize(codes.len(), f64::NEG_INFINITY);
            add_worth(codes, deductions, rest);
        }
    }

    /// A threshold with the `rank` highest rest scores above or at it, and the band that holds it.
    fn threshold(&mut self, rank: usize) -> (f64, std::ops::Range<usize>) {
        self.lay_out();
        let RestScratch { ranking, rest, .. } = &*self.scratch;
        let band = ranking.band(rank, self.reach);
        let spacing = 2.0 * self.reach / band.len() as f64;
        let band = band.start / 8 * 8..band.end.next_multiple_of(8);
        (
            kernels::cut(
                &rest[band.clone()],
                rank - band.start,
                ranking.totals[rank - 1],
                spacing,
            ),
            band,
        )
    }
}

impl Judge for RestScores<'_> {
    fn turn_to(&mut self, item: usize, counts: &[f64], totals: &mut [f64]) {
        let (n, weights) = (self.sample.n_people() as f64, self.table.row(item));
        let mean = counts
            .iter()
            .zip(weights)
            .map(|(count, weight)| count * weight)
            .sum::<f64>()
            / n;
        let deductions = &mut self.scratch.deductions;
        deductions.clear();
        deductions.extend(weights.iter().map(|weight| mean - weight));
        sum_by_option(self.sample.item(item), self.totals, 0.0, totals);
        let (mut own, mut shared, mut low, mut high) = (0.0, 0.0, 0.0f64, 0.0f64);
        for ((total, &count), &deduction) in totals.iter_mut().zip(counts).zip(&*deductions) {
            if count > 0.0 {
                own += count * deduction * deduction;
                shared += 2.0 * deduction * *total;
                (low, high) = (low.min(deduction), high.max(deduction));
            }
            *total = if count > 0.0 {
                *total + count * deduction
            } else {
                0.0
            };
        }
        let squares = self.total_squares + own + shared;
        let varies = squares > (1e-12 * (self.total_squares + own)).max(n * TINY * TINY);
        (self.item, self.reach, self.laid_out) = (item, high - low, false);
        self.sd = if varies { (squares / n).sqrt() } else { 0.0 };
        let scale = if varies { self.sd.recip() } else { 0.0 };
        totals.iter_mut().for_each(|total| *total *= scale);
    }

    fn highest(&mut self, count: usize) -> f64 {
        if self.sd == 0.0 {
            return 0.0;
        }
        let (threshold, band) = self.threshold(count);
        let rest = &self.scratch.rest;
        let within = (count - band.start) as f64 * threshold
            + kernels::excess(&rest[band.clone()], threshold);
        (sum(&rest[..band.start]) + within) / self.sd
    }

    fn group(&mut self, end: End, group: Group, counts: &[f64], members: &mut [f64]) -> f64 {
        let (n, [beyond, tied]) = (self.sample.n_people(), &mut [[0.0; 128]; 2]);
        let (beyond, tied) = (&mut beyond[..counts.len()], &mut tied[..counts.len()]);
        if self.sd == 0.0 {
            return group.members(n, beyond, counts, members);
        }
        let rank = if end == End::Upper {
            group.rank(n)
        } else {
            n + 1 - group.rank(n)
        };
        let (threshold, band) = self.threshold(rank);
        let RestScratch {
            codes, rest, marks, ..
        } = &mut *self.scratch;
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
        .count(codes, &rest[..n], marks, [beyond, tied]);
        group.members(n, beyond, tied, members)
    }
}
