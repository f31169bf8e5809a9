//! People in falling order of total score, near enough: they are sorted into narrow bins.

use std::ops::Range;

use crate::TINY;
use crate::kernels::{Vector, extremes, vectorized};

#[derive(Default)]
pub struct Ranking {
    pub rows: Vec<u32>,
    /// Padded with -∞.
    pub totals: Vector,
    /// The sum of the first 0, 8, 16, ... totals.
    pub running: Vec<f64>,
    /// Each person's bin, and where each bin starts.
    bins: Vec<u32>,
    starts: Vec<u32>,
    top: f64,
    bins_per_point: f64,
}

/// How many bins below the top a total lies.
#[inline(always)]
fn bin(total: f64, top: f64, bins_per_point: f64) -> u32 {
    // Adding this leaves the nearest integer in the low bits.
    ((top - total) * bins_per_point + 1.5 / f64::EPSILON).to_bits() as u32
}

impl Ranking {
    pub fn rank(&mut self, rows: &[u32], totals: &[f64]) {
        let n = rows.len();
        let (bottom, top) = extremes(totals);
        let n_bins = (n / 4).clamp(1, 2048);
        let scale = (n_bins - 1) as f64 / (top - bottom).max(TINY);
        self.top = top;
        self.bins_per_point = scale;
        self.bins.resize(n, 0);
        self.starts.clear();
        self.starts.resize(n_bins + 1, 0);
        self.rows.resize(n, 0);
        self.totals.resize(n.next_multiple_of(64));
        let bins = &mut self.bins[..];
        let starts = &mut self.starts[..];
        let ranked = &mut *self.totals;
        vectorized!(
            bins.iter_mut()
                .zip(totals)
                .for_each(|(out, &total)| *out = bin(total, top, scale))
        );
        bins.iter().for_each(|&bin| starts[bin as usize] += 1);
        starts.iter_mut().fold(0, |before, start| {
            *start += before;
            *start
        });
        for ((&bin, &total), &row) in bins.iter().zip(totals).zip(rows) {
            let start = &mut starts[bin as usize];
            *start -= 1;
            self.rows[*start as usize] = row;
            ranked[*start as usize] = total;
        }
        ranked[n..].fill(f64::NEG_INFINITY);
        self.running.clear();
        self.running
            .extend(ranked.as_chunks::<8>().0.iter().scan(0.0, |before, eight| {
                Some(std::mem::replace(
                    before,
                    *before + eight.iter().sum::<f64>(),
                ))
            }));
    }

    /// The places, in whole vectors, of everyone whose total may be within `reach` of the `rank`th highest.
    pub fn band(&self, rank: usize, reach: f64) -> Range<usize> {
        let middle = bin(self.totals[rank - 1], self.top, self.bins_per_point) as usize;
        let n_bins = self.starts.len() - 1;
        let bins = ((reach * self.bins_per_point) as usize).min(n_bins) + 2;
        let start = self.starts[middle.saturating_sub(bins)];
        let end = self.starts[(middle + bins + 1).min(n_bins)];
        start as usize / 8 * 8..(end as usize).next_multiple_of(8)
    }
}
