//! Evidence from the sums of products of every two items, which is quickest where people are many.

use super::evidence::Evidence;
use super::moments::ItemStats;
use super::products::WIDEST_EAGER;
use crate::kernels::{Matrix, columnwise, combine, transposed};
use crate::responses::{Pairwise, Responses};
use crate::{Executor, Result};

/// The scatter matrix: items by items, about their means.
pub struct Scatter(Matrix<f64>);

impl Scatter {
    /// Whether forming it costs less than the dozens of passes that the shrunk method would make.
    pub fn pays(n_people: usize, n_items: usize) -> bool {
        n_items <= WIDEST_EAGER && n_people >= 2 * n_items
    }

    pub fn of(
        responses: &Responses,
        rows: &[u32],
        stats: &ItemStats,
        executor: &Executor,
    ) -> Result<Self> {
        let (mut sums, means) = (responses.products(rows, executor)?.0, &stats.mean);
        if !responses.has_blanks() {
            for item in 0..stats.n_items {
                let total = stats.n_people * means[item];
                columnwise!(simd, [sum: sums.row_mut(item)] <- [mean: means] => [sum - mean * total]);
            }
            return Ok(Self(sums));
        }
        let Pairwise {
            counts,
            totals: other_totals,
            ..
        } = responses.pairwise(rows, false, executor)?;
        let totals = transposed(&other_totals);
        for item in 0..stats.n_items {
            let own = means[item];
            columnwise!(simd, [sum: sums.row_mut(item)] <- [
                mean: means, total: totals.row(item), other: other_totals.row(item), count: counts.row(item)
            ] => [sum - other * own - mean * (total - count * own)]);
        }
        Ok(Self(sums))
    }
}

impl Evidence for Scatter {
    fn overlap(
        &mut self,
        stats: &ItemStats,
        weights: &[f64],
        out: &mut [f64],
        _: &Executor,
    ) -> Result<()> {
        let view = self.0.view();
        out.fill(0.0);
        // A few rows at a time, so that the prefetcher can follow each.
        for (first, weights) in (0..).step_by(16).zip(weights[..stats.n_items].chunks(16)) {
            let length = out.len();
            let rows = (first..).zip(weights);
            combine(
                rows.map(|(row, &weight)| (view.run(row, 0, length), weight)),
                out,
            );
        }
        Ok(())
    }

    fn column(&mut self, _: &ItemStats, item: usize, out: &mut [f64], _: &Executor) -> Result<()> {
        out.copy_from_slice(self.0.row(item));
        Ok(())
    }
}
