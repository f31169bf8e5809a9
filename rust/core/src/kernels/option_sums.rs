//! Sums of people's values over those who chose each option.
//!
//! A few people are summed an item at a time, under a mask for each option. Among many, several
//! items' codes are joined in one byte, so that one addition to that pattern's sum serves them all.

use fearless_simd::{f64x8, prelude::*, u64x8};

use super::lanes::Lanes;
use super::vectorized;

/// Fewer people do not repay the adding up of each item's sums from the patterns'.
const LEAST_FOR_PATTERNS: usize = 512;
const N_PATTERNS: usize = 256;
/// Groups of items that are tallied side by side, so that a common pattern keeps no addition waiting.
const ABREAST: usize = 4;
/// People whose patterns are made at a time.
const BLOCK: usize = 512;

/// An item's codes, and a place for the sum of each code that it has, the blank's included.
pub type Tallied<'a> = (&'a [u8], &'a mut [f64]);

/// Writes each item's sums of `values`, which are padded to a multiple of 8. The blank's sum is
/// what the options leave of `total`.
pub fn option_sums(items: &mut [Tallied], values: &[f64], total: f64) {
    if values.len() < LEAST_FOR_PATTERNS || items.len() == 1 {
        for (codes, sums) in &mut *items {
            sum_under_masks(codes, values, &mut sums[1..]);
        }
    } else {
        for groups in groups(items).chunks_mut(ABREAST) {
            match groups.len() {
                1 => sum_by_pattern::<1>(groups, values),
                2 => sum_by_pattern::<2>(groups, values),
                3 => sum_by_pattern::<3>(groups, values),
                _ => sum_by_pattern::<ABREAST>(groups, values),
            }
        }
    }
    for (_, sums) in items {
        sums[0] = total - sums[1..].iter().sum::<f64>();
    }
}

fn n_patterns(items: &[Tallied]) -> usize {
    items.iter().map(|(_, sums)| sums.len()).product()
}

/// Runs of items whose patterns fit a byte.
fn groups<'a, 'b>(mut items: &'a mut [Tallied<'b>]) -> Vec<&'a mut [Tallied<'b>]> {
    let mut groups = Vec::with_capacity(ABREAST);
    while !items.is_empty() {
        let fitting = (2..=items.len()).take_while(|&n| n_patterns(&items[..n]) <= N_PATTERNS);
        let size = fitting.last().unwrap_or(1);
        groups.extend(items.split_off_mut(..size));
    }
    groups
}

fn sum_by_pattern<const GROUPS: usize>(groups: &mut [&mut [Tallied]], values: &[f64]) {
    let mut tallies = [[0.0; N_PATTERNS]; GROUPS];
    let mut patterns = [[0; BLOCK]; GROUPS];
    for (values, first) in values.chunks(BLOCK).zip((0..).step_by(BLOCK)) {
        for (patterns, items) in patterns.iter_mut().zip(&*groups) {
            join(items, first, &mut patterns[..values.len()]);
        }
        for (person, value) in (0..BLOCK).zip(values) {
            for (tally, patterns) in tallies.iter_mut().zip(&patterns) {
                tally[usize::from(patterns[person])] += value;
            }
        }
    }
    for (tally, items) in tallies.iter_mut().zip(groups) {
        add_up(&mut tally[..n_patterns(items)], items);
    }
}

/// Makes the items' codes the digits of one number, the first item's being the highest.
fn join(items: &[Tallied], first: usize, patterns: &mut [u8]) {
    patterns.copy_from_slice(&items[0].0[first..][..patterns.len()]);
    vectorized!(for (codes, sums) in &items[1..] {
        let base = sums.len() as u8;
        for (pattern, &code) in patterns.iter_mut().zip(&codes[first..]) {
            *pattern = pattern.wrapping_mul(base).wrapping_add(code);
        }
    })
}

/// Takes the highest digit's sums from a tally of patterns, folds that digit away, and goes on.
fn add_up(mut tally: &mut [f64], items: &mut [Tallied]) {
    for (_, sums) in items {
        let (folded, others) = tally.split_at_mut(tally.len() / sums.len());
        for (sum, run) in sums[1..].iter_mut().zip(others.chunks(folded.len())) {
            *sum = run.iter().sum();
            folded
                .iter_mut()
                .zip(run)
                .for_each(|(all, more)| *all += more);
        }
        tally = folded;
    }
}

/// `sums[k]` is the sum of `values` over those whose code is `k + 1`.
fn sum_under_masks(codes: &[u8], values: &[f64], sums: &mut [f64]) {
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
    let zero = f64x8::splat(simd, 0.0);
    let mut sums = [zero; K];
    for (codes, values) in codes.as_chunks::<8>().0.iter().zip(values.as_chunks().0) {
        let codes = u64x8::from_fn(simd, |lane| u64::from(codes[lane]));
        let values = f64x8::load_array_ref(simd, values);
        for (sum, option) in sums.iter_mut().zip(first..) {
            *sum += codes.simd_eq(option).select(values, zero);
        }
    }
    for (out, sum) in out.iter_mut().zip(sums) {
        *out = sum.reduce_sum();
    }
}
