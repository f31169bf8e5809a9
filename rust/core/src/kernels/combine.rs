//! Weighted sums of rows of floats. Each row is at least as long as the padded result.

use fearless_simd::{f64x8, prelude::*};

use super::lanes::Lanes;
use super::vectorized;

/// One of a symmetric matrix's rows, with its number and a weight.
#[derive(Clone, Copy)]
pub struct Term<'a> {
    pub number: usize,
    pub row: &'a [f64],
    pub weight: f64,
}

/// The sum of 32 columns of some rows.
#[inline(always)]
fn tile<'a, S: Lanes>(
    simd: S,
    rows: impl Iterator<Item = (&'a [f64], f64)>,
    column: usize,
) -> [f64x8<S>; 4] {
    let mut sums = [f64x8::splat(simd, 0.0); 4];
    for (row, weight) in rows {
        for (sum, x) in sums.iter_mut().zip(row[column..column + 32].as_chunks().0) {
            let x = f64x8::load_array_ref(simd, x);
            *sum = x.mul_add(weight, *sum);
        }
    }
    sums
}

/// `out += Σ weight × row`
pub fn combine<'a>(rows: impl Iterator<Item = (&'a [f64], f64)> + Clone, out: &mut [f64]) {
    assert!(out.len().is_multiple_of(32));
    vectorized!(simd => for (place, out) in out.as_chunks_mut::<32>().0.iter_mut().enumerate() {
        let sums = tile(simd, rows.clone(), 32 * place);
        for (&sum, out) in sums.iter().zip(out.as_chunks_mut().0) {
            (sum + f64x8::load_array_ref(simd, out)).store_array(out);
        }
    })
}

/// `w'Aw`, given the `terms` of `A` for each weight that is not 0, in order.
pub fn quadratic(terms: &[Term], weights: &[f64]) -> f64 {
    vectorized!(simd => {
        let mut total = f64x8::splat(simd, 0.0);
        let mut rest = terms;
        while let Some(first) = rest.first() {
            // Rows past these columns count twice, in place of their mirror images.
            let column = first.number / 32 * 32;
            let (within, past) = rest.split_at(rest.partition_point(|term| term.number < column + 32));
            let once = tile(simd, within.iter().map(|term| (term.row, term.weight)), column);
            let twice = tile(simd, past.iter().map(|term| (term.row, term.weight)), column);
            for ((once, twice), weights) in once.into_iter().zip(twice).zip(weights[column..].as_chunks().0) {
                total = twice.mul_add(2.0, once).mul_add(f64x8::load_array_ref(simd, weights), total);
            }
            rest = past;
        }
        total.reduce_sum()
    })
}
