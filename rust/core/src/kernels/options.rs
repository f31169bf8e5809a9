//! Kernels over one item's choices: a code for each person, 0 being the blank.
//!
//! Every slice is a multiple of 64 long.

use fearless_simd::{f64x8, prelude::*, u8x64, u64x8};

use super::lanes::Lanes;
use super::vectorized;

/// The least length of a table of weights. One this short is looked up within registers.
pub const TABLE_WIDTH: usize = 16;

/// `totals[i] += worth[codes[i]]`
pub fn add_worth(codes: &[u8], worth: &[f64], totals: &mut [f64]) {
    let Ok(&table) = <&[f64; TABLE_WIDTH]>::try_from(worth) else {
        return totals
            .iter_mut()
            .zip(codes)
            .for_each(|(total, &code)| *total += worth[usize::from(code)]);
    };
    vectorized!(simd => for (total, codes) in totals.as_chunks_mut().0.iter_mut().zip(codes.as_chunks().0) {
        (f64x8::load_array_ref(simd, total) + simd.look_up(&table, codes)).store_array(total);
    })
}

/// `counts[k]` is how many codes are `k + 1`.
pub fn option_counts(codes: &[u8], counts: &mut [f64]) {
    vectorized!(simd => for (count, option) in counts.iter_mut().zip(1u8..) {
        let mut found = 0;
        for codes in codes.as_chunks().0 {
            found += u8x64::load_array_ref(simd, codes).simd_eq(option).to_bitmask().count_ones();
        }
        *count = f64::from(found);
    })
}

/// `sums[k]` is the sum of `values` over those whose code is `k + 1`.
pub fn option_sums(codes: &[u8], values: &[f64], sums: &mut [f64]) {
    for (sums, first) in sums.chunks_mut(6).zip((1..).step_by(6)) {
        vectorized!(simd => match sums.len() {
            ..=2 => sum_options::<_, 2>(simd, codes, values, first, sums),
            3..=4 => sum_options::<_, 4>(simd, codes, values, first, sums),
            _ => sum_options::<_, 6>(simd, codes, values, first, sums),
        })
    }
}

#[inline(always)]
fn sum_options<S: Lanes, const K: usize>(
    simd: S,
    codes: &[u8],
    values: &[f64],
    first: u64,
    out: &mut [f64],
) {
    let mut sums = [f64x8::splat(simd, 0.0); K];
    for (codes, values) in codes.as_chunks::<8>().0.iter().zip(values.as_chunks().0) {
        let codes = u64x8::from_fn(simd, |lane| u64::from(codes[lane]));
        let values = f64x8::load_array_ref(simd, values);
        for (sum, option) in sums.iter_mut().zip(first..) {
            *sum = codes.simd_eq(option).select(*sum + values, *sum);
        }
    }
    for (out, sum) in out.iter_mut().zip(sums) {
        *out = sum.reduce_sum();
    }
}

/// Gives each of `options` its place in the list, from 1. Every other code becomes 0.
pub fn recode(codes: &[u8], options: &[u8], out: &mut [u8]) {
    vectorized!(simd => for (codes, out) in codes.as_chunks().0.iter().zip(out.as_chunks_mut().0) {
        let (codes, mut places) = (u8x64::load_array_ref(simd, codes), u8x64::splat(simd, 0));
        for (&option, place) in options.iter().zip(1..) {
            places = codes.simd_eq(option).select(u8x64::splat(simd, place), places);
        }
        places.store_array(out);
    })
}

/// `out[i] = codes[rows[i]]`, for slices of any length.
pub fn gather(codes: &[u8], rows: &[u32], out: &mut [u8]) {
    let ((eights, rest), (out, out_rest)) =
        (rows.as_chunks::<8>(), out[..rows.len()].as_chunks_mut());
    for (rows, out) in eights.iter().zip(out) {
        *out = rows.map(|row| codes[row as usize]);
    }
    for (&row, out) in rest.iter().zip(out_rest) {
        *out = codes[row as usize];
    }
}
