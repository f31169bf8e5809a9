//! The correlation of every two items.

use fearless_simd::{f64x8, prelude::*};

use crate::kernels::{Vector, columnwise, transposed, vectorized};
use crate::responses::{Pairwise, Responses};
use crate::{Executor, Result};

/// The rows of the result in one task.
const BAND: usize = 32;

/// Fills `out`, items by items, with each pair's correlation over the people who answered both.
/// It is NaN where either item does not vary among them; the result says whether any is.
pub fn correlation_matrix(
    responses: &Responses,
    out: &mut [f64],
    executor: &Executor,
) -> Result<bool> {
    let n = responses.n_people() as f64;
    let p = responses.n_items();
    let everyone: Vec<u32> = (0..responses.n_people() as u32).collect();
    let (products, totals) = responses.products(&everyone, executor)?;
    if !responses.has_blanks() {
        let mut scales = totals.clone();
        (0..p).for_each(|j| scales[j] = products.row(j)[j]);
        columnwise!(simd, [squares: scales] <- [total: totals] => [inverse_spread(n.simd_into(simd), total, squares)]);
        fill(out, p, executor, |j, row| {
            let own_total = totals[j];
            let own_scale = scales[j];
            columnwise!(simd, [_: row] <- [product: products.row(j), total: totals, scale: scales] => {
                [bounded((product * n - total * own_total) * (scale * own_scale))]
            })
        })?;
        return Ok(scales[..p].iter().any(|scale| scale.is_nan()));
    }
    let Pairwise {
        counts,
        totals,
        squares: mut scales,
    } = responses.pairwise(&everyone, true, executor)?;
    columnwise!(simd, [squares: scales.cells_mut()] <- [n: counts.with_slack(), total: totals.with_slack()] => {
        [inverse_spread(n, total, squares)]
    });
    let other_totals = transposed(&totals);
    let other_scales = transposed(&scales);
    fill(out, p, executor, |j, row| {
        columnwise!(simd, [_: row] <- [
            n: counts.row(j), product: products.row(j),
            own_total: totals.row(j), total: other_totals.row(j),
            own_scale: scales.row(j), scale: other_scales.row(j)
        ] => [bounded((product * n - total * own_total) * (scale * own_scale))])
    })?;
    Ok(vectorized!(
        out.iter().fold(false, |any, r| any | r.is_nan())
    ))
}

/// Fills `out` with the padded rows that `correlate` writes.
fn fill(
    out: &mut [f64],
    p: usize,
    executor: &Executor,
    correlate: impl Fn(usize, &mut [f64]) + Sync,
) -> Result<()> {
    let fresh = || Vector::zeros(p.next_multiple_of(8));
    let bands = out.chunks_mut(BAND * p).enumerate();
    executor.share(
        8 * p * p,
        bands,
        &mut fresh(),
        fresh,
        |row, (band, out), _| {
            for (out, j) in out.chunks_mut(p).zip(band * BAND..) {
                correlate(j, row);
                out.copy_from_slice(&row[..p]);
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
        .simd_gt(n * squares * 1e-12)
        .select(1.0 / spread.sqrt(), n * f64::NAN)
}

/// Rounding can carry a correlation just past 1.
#[inline(always)]
fn bounded<S: Simd>(r: f64x8<S>) -> f64x8<S> {
    r.abs()
        .simd_gt(1.0)
        .select(f64x8::splat(r.token(), 1.0).copysign(r), r)
}
