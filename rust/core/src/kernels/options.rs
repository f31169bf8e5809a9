//! Kernels over choices: for each item a code for each person, 0 being the blank.
//!
//! Every run of codes is a multiple of 64 long.

use fearless_simd::{f64x8, prelude::*, u8x64};

use super::lanes::Lanes;
use super::{Matrix, inlined, vectorized};

/// The lengths of the tables that are looked up within registers. Most processors hold only the first.
const SHORT_TABLE: usize = 8;
pub const LONG_TABLE: usize = 16;

/// The best length for a table of weights that serves so many codes.
pub fn table_width(n_codes: usize) -> usize {
    match n_codes {
        ..=SHORT_TABLE => SHORT_TABLE,
        _ => n_codes.max(LONG_TABLE),
    }
}

/// Hands `take` the place of each eight codes, and what they are worth.
#[inline(always)]
fn look_up<S: Lanes>(
    simd: S,
    worth: &[f64],
    codes: &[[u8; 8]],
    mut take: impl FnMut(usize, f64x8<S>),
) {
    let eights = codes.iter().enumerate();
    if let Ok(table) = <[f64; SHORT_TABLE]>::try_from(worth) {
        for (place, codes) in eights {
            take(place, simd.look_up(&table, codes));
        }
    } else if let Ok(table) = <&[f64; LONG_TABLE]>::try_from(worth) {
        for (place, codes) in eights {
            take(place, simd.look_up(table, codes));
        }
    } else {
        // Padding may hold any code.
        let weight = |code: u8| worth.get(usize::from(code)).copied().unwrap_or(0.0);
        for (place, codes) in eights {
            take(place, f64x8::load_array(simd, codes.map(weight)));
        }
    }
}

/// `out[i] = worth[codes[i]]`. The codes are padded to a multiple of 8.
pub fn write_weights(codes: &[u8], worth: &[f64], out: &mut [f64]) {
    let (eights, rest) = out.as_chunks_mut::<8>();
    let (codes, last_codes) = codes.as_chunks().0.split_at(eights.len());
    vectorized!(simd => look_up(simd, worth, codes, #[inline(always)] |place, weights| {
        weights.store_array(&mut eights[place])
    }));
    for (out, &code) in rest.iter_mut().zip(last_codes.as_flattened()) {
        *out = worth[usize::from(code)];
    }
}

/// `totals[i] = starts[i] + worth[codes[i]]`, for slices whose length is a multiple of 8.
pub fn add_weights(codes: &[u8], worth: &[f64], starts: &[f64], totals: &mut [f64]) {
    assert!(totals.len().is_multiple_of(8));
    let totals = totals.as_chunks_mut().0;
    let starts = &starts.as_chunks().0[..totals.len()];
    let codes = &codes.as_chunks().0[..totals.len()];
    vectorized!(simd => look_up(simd, worth, codes, #[inline(always)] |place, weights| {
        (f64x8::load_array_ref(simd, &starts[place]) + weights).store_array(&mut totals[place])
    }))
}

/// `totals[i] = Σ worth[codes[first + i]]` over some items' codes and tables of worth, in their order.
pub fn total_weights(items: &[(&[u8], &[f64])], first: usize, totals: &mut [f64]) {
    /// People at a time. Their totals stay in registers.
    const RUN: usize = 32;
    assert!(first.is_multiple_of(RUN) && totals.len().is_multiple_of(RUN));
    vectorized!(simd => for (totals, run) in totals.as_chunks_mut::<RUN>().0.iter_mut().zip(first / RUN..) {
        let mut sums = [f64x8::splat(simd, 0.0); RUN / 8];
        for (codes, worth) in items {
            simd.prefetch::<false, _>(codes, RUN * (run + 6));
            let codes = codes.as_chunks::<RUN>().0[run].as_chunks().0;
            look_up(simd, worth, codes, #[inline(always)] |place, weights| sums[place] += weights);
        }
        for (sum, totals) in sums.iter().zip(totals.as_chunks_mut().0) {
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

/// Replaces each code that is the first of a pair with the second, and every other code with 0.
pub fn recode(codes: &mut [u8], pairs: impl Iterator<Item = (u8, u8)> + Clone) {
    /// Vectors at a time, which share the reading of each pair.
    const RUN: usize = 4;
    let (runs, rest) = codes.as_chunks_mut::<{ 64 * RUN }>();
    let mut last = [0; 64 * RUN];
    last[..rest.len()].copy_from_slice(rest);
    let short = (!rest.is_empty()).then_some(&mut last);
    vectorized!(simd => for run in runs.iter_mut().chain(short) {
        let run = run.as_chunks_mut().0;
        let mut new = [u8x64::splat(simd, 0); RUN];
        for (from, to) in pairs.clone() {
            for (new, old) in new.iter_mut().zip(&*run) {
                *new = u8x64::load_array_ref(simd, old).simd_eq(from).select(u8x64::splat(simd, to), *new);
            }
        }
        for (new, out) in new.iter().zip(run) {
            new.store_array(out);
        }
    });
    rest.copy_from_slice(&last[..rest.len()]);
}
