//! Kernels over choices: for each item a code for each person, 0 being the blank.
//!
//! Every run of codes is a multiple of 64 long.

use fearless_simd::{f64x8, prelude::*, u8x64, u64x8};

use super::lanes::Lanes;
use super::transpose::turn;
use super::{Matrix, inlined, vectorized};

/// The least length of a table of weights. One this short is looked up within registers.
pub const TABLE_WIDTH: usize = 16;

/// `totals[i] = starts[i] + worth[codes[i]]`, for slices whose length is a multiple of 8.
pub fn add_weights(codes: &[u8], worth: &[f64], starts: &[f64], totals: &mut [f64]) {
    assert!(totals.len().is_multiple_of(8) && codes.len().min(starts.len()) >= totals.len());
    vectorized!(simd => {
        let people = totals.as_chunks_mut().0.iter_mut().zip(starts.as_chunks().0).zip(codes.as_chunks().0);
        for ((total, start), codes) in people {
            (f64x8::load_array_ref(simd, start) + look_up(simd, worth, codes)).store_array(total);
        }
    })
}

#[inline(always)]
fn look_up<S: Lanes>(simd: S, worth: &[f64], codes: &[u8; 8]) -> f64x8<S> {
    match worth.try_into() {
        Ok(table) => simd.look_up(table, codes),
        Err(_) => f64x8::from_fn(simd, |lane| worth[usize::from(codes[lane])]),
    }
}

/// `totals[i] = Σ worth[codes[first + i]]` over some items' codes and tables of worth.
pub fn total_weights(items: &[(&[u8], &[f64])], first: usize, totals: &mut [f64]) {
    assert!(first.is_multiple_of(64));
    if items.iter().any(|(_, worth)| worth.len() != TABLE_WIDTH) {
        totals.fill(0.0);
        for (codes, worth) in items {
            totals
                .iter_mut()
                .zip(&codes[first..])
                .for_each(|(total, &code)| *total += worth[usize::from(code)]);
        }
        return;
    }
    vectorized!(simd => for (totals, block) in totals.as_chunks_mut::<64>().0.iter_mut().zip(first / 64..) {
        let mut sums = [f64x8::splat(simd, 0.0); 8];
        for (codes, worth) in items {
            simd.prefetch::<false, _>(codes, 64 * (block + 3));
            simd.add_looked_up(&mut sums, &worth.as_chunks().0[0], &codes.as_chunks().0[block]);
        }
        for (sum, totals) in turn(sums).iter().zip(totals.as_chunks_mut().0) {
            sum.store_array(totals);
        }
    })
}

/// `counts[k]` is how many of the first `n` codes are `k + 1`.
pub fn option_counts(codes: &[u8], n: usize, counts: &mut [f64]) {
    assert!(codes.len().is_multiple_of(64) && codes.len() >= n);
    let (whole, rest) = codes.as_chunks().0.split_at(n / 64);
    vectorized!(simd => for (count, option) in counts.iter_mut().zip(1u8..) {
        let matches = inlined(#[inline(always)] |codes: &[u8; 64]| u8x64::load_array_ref(simd, codes).simd_eq(option).to_bitmask());
        let mut found = (matches(rest.first().unwrap_or(&[0; 64])) & ((1 << (n % 64)) - 1)).count_ones();
        for codes in whole {
            found += matches(codes).count_ones();
        }
        *count = f64::from(found);
    })
}

/// Sets the bit in `marks` of each person whose code is `option`.
pub fn mark_option(codes: &[u8], option: u8, marks: &mut [u64]) {
    vectorized!(simd => for (marks, codes) in marks.iter_mut().zip(codes.as_chunks().0) {
        *marks |= u8x64::load_array_ref(simd, codes).simd_eq(option).to_bitmask();
    })
}

/// `counts[k]` is how many bits are set both in row `k` of `marks` and in a given `row`.
pub fn common_bits(marks: &Matrix<u64>, row: usize, counts: &mut [f64]) {
    vectorized!(for (other, count) in counts.iter_mut().enumerate() {
        let words = marks.row(row).iter().zip(marks.row(other));
        *count = words
            .map(|(a, b)| u64::from((a & b).count_ones()))
            .sum::<u64>() as f64;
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
    // Two sets of running sums, so that each addition need not wait for the last.
    let mut sums = [[f64x8::splat(simd, 0.0); K]; 2];
    for (codes, values) in codes
        .as_chunks::<16>()
        .0
        .iter()
        .zip(values.as_chunks::<16>().0)
    {
        for (side, sums) in sums.iter_mut().enumerate() {
            let codes = u64x8::from_fn(simd, |lane| u64::from(codes[8 * side + lane]));
            let values = f64x8::from_slice(simd, &values[8 * side..][..8]);
            for (sum, option) in sums.iter_mut().zip(first..) {
                *sum = codes.simd_eq(option).select(*sum + values, *sum);
            }
        }
    }
    for (place, out) in out.iter_mut().enumerate().take(K) {
        *out = (sums[0][place] + sums[1][place]).reduce_sum();
    }
}

/// Replaces each of `options` with its place in the list, from 1, and every other code with 0.
pub fn recode(codes: &mut [u8], options: &[u8]) {
    assert!(codes.len().is_multiple_of(64));
    vectorized!(simd => for out in codes.as_chunks_mut().0 {
        let (codes, mut places) = (u8x64::load_array_ref(simd, out), u8x64::splat(simd, 0));
        for (&option, place) in options.iter().zip(1..) {
            places = codes.simd_eq(option).select(u8x64::splat(simd, place), places);
        }
        places.store_array(out);
    })
}
