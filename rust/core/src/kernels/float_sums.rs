//! Column sums of floats, taken in one order at every vector level.

use fearless_simd::prelude::*;

use super::lanes::Lanes;
use super::tile::Cell;
use super::{ColumnSums, Matrix, padded, vectorized};

/// Adds sums of floats to `out`: the weighted sums of `x`, and with `moments` the unweighted ones too.
pub fn sum_floats(
    values: &Matrix<f64>,
    rows: &[u32],
    weights: &[f64],
    moments: bool,
    out: &mut ColumnSums,
) {
    assert!(rows.len() == weights.len() && out.weighted.len() >= padded(values.columns()));
    // Few rows at a time, so that the prefetcher can follow each.
    let streams = values.view().exceeds_caches();
    let block = if streams { 8 } else { 32 };
    let mut ahead = rows
        .chunks(block)
        .skip(1)
        .take(if streams { usize::MAX } else { 0 });
    vectorized!(simd => for (rows, weights) in rows.chunks(block).zip(weights.chunks(block)) {
        let rows = [rows, ahead.next().unwrap_or_default()];
        match moments {
            true => sum_float_block::<_, true>(simd, values, rows, weights, out),
            false => sum_float_block::<_, false>(simd, values, rows, weights, out),
        }
    })
}

#[inline(always)]
fn sum_float_block<S: Lanes, const MOMENTS: bool>(
    simd: S,
    values: &Matrix<f64>,
    [rows, ahead]: [&[u32]; 2],
    weights: &[f64],
    out: &mut ColumnSums,
) {
    let width = S::f64s::LEN;
    let view = values.view();
    for column in (0..values.columns()).step_by(4 * width) {
        if !ahead.is_empty() {
            view.stream(simd, ahead, column, 4 * width);
        }
        let mut sums = [[f64::zero(simd); 3]; 4];
        for (&row, &weight) in rows.iter().zip(weights) {
            let vectors = view.run(row, column, 4 * width).chunks_exact(width);
            for ([weighted, total, squares], x) in sums.iter_mut().zip(vectors) {
                let x = S::f64s::from_slice(simd, x);
                *weighted = x.mul_add(weight, *weighted);
                if MOMENTS {
                    *total += x;
                    *squares = x.mul_add(x, *squares);
                }
            }
        }
        for (place, [weighted, total, squares]) in sums.into_iter().enumerate() {
            let at = column + place * width;
            f64::flush::<S>(weighted, 1.0, &mut out.weighted[at..]);
            if MOMENTS {
                f64::flush::<S>(total, 1.0, &mut out.total[at..]);
                f64::flush::<S>(squares, 1.0, &mut out.squares[at..]);
            }
        }
    }
}
