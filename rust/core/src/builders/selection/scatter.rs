//! Evidence from the sums of products of every two items, which is quickest where people are many.

use std::ops::Range;

use super::evidence::Evidence;
use super::moments::ItemStats;
use super::products::WIDEST_EAGER;
use crate::builders::Split;
use crate::kernels::{Matrix, columnwise, combine, transposed};
use crate::responses::{Pairwise, Responses};
use crate::{Executor, Result};

/// With this many parts, all but one are quicker found from the whole, which then serves them all.
const MANY_PARTS: usize = 4;

/// The scatter matrix: items by items, about their means.
pub struct Scatter(Matrix<f64>);

/// The sums that it is made from: products, and if there are blanks, [`Pairwise`] counts and totals.
type RawSums = Vec<Matrix<f64>>;

/// The sums for everyone in a split.
#[derive(Default)]
pub struct SplitSums {
    sums: RawSums,
    version: u64,
}

fn sums(responses: &Responses, rows: &[u32], executor: &Executor) -> Result<RawSums> {
    let mut sums = vec![responses.products(rows, executor)?.0];
    if responses.has_blanks() {
        let Pairwise { counts, totals, .. } = responses.pairwise(rows, false, executor)?;
        sums.extend([counts, totals]);
    }
    Ok(sums)
}

impl Scatter {
    /// Whether forming it costs less than so many passes would.
    pub fn pays(n_people: usize, responses: &Responses, n_passes: usize) -> bool {
        let p = responses.n_items();
        // A pass over floats costs as much as their products with four items.
        let passes_cost_more = responses.are_floats() && p <= 4 * n_passes.min(n_people);
        n_passes > 0 && p <= WIDEST_EAGER && (n_people >= 2 * p || passes_cost_more)
    }

    pub fn of(
        responses: &Responses,
        split: &Split,
        parts: Range<usize>,
        stats: &ItemStats,
        everyone: &mut SplitSums,
        executor: &Executor,
    ) -> Result<Self> {
        let n_parts = split.n_parts();
        let of = |parts| sums(responses, split.rows(parts), executor);
        // Subtraction is exact only for codes.
        if n_parts < MANY_PARTS || parts.len() + 1 != n_parts || !responses.are_codes() {
            return Ok(Self::centred(of(parts)?, stats));
        }
        if everyone.version != split.version() {
            everyone.sums = of(split.all())?;
            everyone.version = split.version();
        }
        let held_out = split.wrap(parts.end);
        let mut sums = of(held_out..held_out + 1)?;
        for (sums, whole) in sums.iter_mut().zip(&everyone.sums) {
            columnwise!(simd, [part: sums.cells_mut()] <- [whole: whole.with_slack()] => [whole - part]);
        }
        Ok(Self::centred(sums, stats))
    }

    fn centred(mut sums: RawSums, stats: &ItemStats) -> Self {
        let mut products = sums.remove(0);
        let means = &stats.mean;
        let [counts, other_totals] = &sums[..] else {
            for item in 0..stats.n_items {
                let total = stats.n_people * means[item];
                columnwise!(simd, [sum: products.row_mut(item)] <- [mean: means] => [sum - mean * total]);
            }
            return Self(products);
        };
        let totals = transposed(other_totals);
        for item in 0..stats.n_items {
            let item_mean = means[item];
            columnwise!(simd, [sum: products.row_mut(item)] <- [
                mean: means, total: totals.row(item), other: other_totals.row(item), count: counts.row(item)
            ] => [sum - other * item_mean - mean * (total - count * item_mean)]);
        }
        Self(products)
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
