//! The correlation of every two items.

use fearless_simd::{f64x8, prelude::*};

use crate::kernels::{Matrix, Vector, columnwise, transposed, vectorized};
use crate::responses::{Pairwise, Responses};
use crate::{Executor, Result};

/// The rows of the result in one task.
const BAND: usize = 32;

/// Working out a correlation from its sums takes about as long as visiting this many responses.
const COST_PER_PAIR: usize = 8;

/// An item is constant if centring leaves less than this share of its sum of squares.
const LEAST_SPREAD: f64 = 1e-12;

/// Fills `out`, items by items, with each pair's correlation over the people who answered both.
/// It is NaN where either item does not vary among them; the result says whether any is.
pub fn correlation_matrix(
    responses: &Responses,
    out: &mut [f64],
    executor: &Executor,
) -> Result<bool> {
    let everyone: Vec<u32> = (0..responses.n_people() as u32).collect();
    let (products, totals) = responses.products(&everyone, executor)?;
    if responses.has_blanks() {
        let pairwise = responses.pairwise(&everyone, true, executor)?;
        from_pairwise_sums(&products, pairwise, responses.n_items(), out, executor)
    } else {
        from_complete_sums(&products, &totals, responses, out, executor)
    }
}

fn from_complete_sums(
    products: &Matrix<f64>,
    totals: &Vector,
    responses: &Responses,
    out: &mut [f64],
    executor: &Executor,
) -> Result<bool> {
    let n = responses.n_people() as f64;
    let n_items = responses.n_items();
    let mut scales = totals.clone();
    (0..n_items).for_each(|j| scales[j] = products.row(j)[j]);
    columnwise!(simd, [squares: scales] <- [total: totals] => [inverse_spread(n.simd_into(simd), total, squares)]);
    fill(out, n_items, executor, |j, row| {
        let row_total = totals[j];
        let row_scale = scales[j];
        columnwise!(simd, [_: row] <- [product: products.row(j), total: totals, scale: scales] => {
            [bounded((product * n - total * row_total) * (scale * row_scale))]
        })
    })?;
    Ok(scales[..n_items].iter().any(|scale| scale.is_nan()))
}

fn from_pairwise_sums(
    products: &Matrix<f64>,
    pairwise: Pairwise,
    n_items: usize,
    out: &mut [f64],
    executor: &Executor,
) -> Result<bool> {
    let Pairwise {
        counts,
        totals,
        squares: mut scales,
    } = pairwise;
    columnwise!(simd, [squares: scales.cells_mut()] <- [n: counts.with_slack(), total: totals.with_slack()] => {
        [inverse_spread(n, total, squares)]
    });
    let other_totals = transposed(&totals);
    let other_scales = transposed(&scales);
    fill(out, n_items, executor, |j, row| {
        columnwise!(simd, [_: row] <- [
            n: counts.row(j), product: products.row(j),
            row_total: totals.row(j), total: other_totals.row(j),
            row_scale: scales.row(j), scale: other_scales.row(j)
        ] => [bounded((product * n - total * row_total) * (scale * row_scale))])
    })?;
    Ok(vectorized!(
        out.iter().fold(false, |any, r| any | r.is_nan())
    ))
}

/// Fills `out` with the padded rows that `correlate` writes.
fn fill(
    out: &mut [f64],
    n_items: usize,
    executor: &Executor,
    correlate: impl Fn(usize, &mut [f64]) + Sync,
) -> Result<()> {
    let fresh = || Vector::zeros(n_items.next_multiple_of(8));
    let bands = out.chunks_mut(BAND * n_items).enumerate();
    executor.share(
        COST_PER_PAIR * n_items * n_items,
        bands,
        &mut fresh(),
        fresh,
        |row, (band, out), _| {
            for (out, j) in out.chunks_mut(n_items).zip(band * BAND..) {
                correlate(j, row);
                out.copy_from_slice(&row[..n_items]);
                // An item's correlation with itself is exactly 1, or else NaN.
                out[j] = out[j].round();
            }
            Ok(())
        },
    )
}

/// 1 over `n` times the standard deviation, or NaN for a constant.
#[inline(always)]
fn inverse_spread<S: Simd>(n: f64x8<S>, total: f64x8<S>, squares: f64x8<S>) -> f64x8<S> {
    let spread = n * squares - total * total;
    spread
        .simd_gt(n * squares * LEAST_SPREAD)
        .select(1.0 / spread.sqrt(), n * f64::NAN)
}

/// Rounding can carry a correlation just past 1.
#[inline(always)]
fn bounded<S: Simd>(r: f64x8<S>) -> f64x8<S> {
    r.abs()
        .simd_gt(1.0)
        .select(f64x8::splat(r.token(), 1.0).copysign(r), r)
}
