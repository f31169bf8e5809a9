//! Rows times weights: each person's sum over a few columns.

use fearless_simd::{prelude::*, u8x64};

use super::lanes::Lanes;
use super::{Matrix, vectorized};

/// The chosen columns' weights, spread over all columns.
#[derive(Default)]
pub struct ScoreScratch {
    signs: Vec<u8>,
    /// For each 64 columns: a bit for each that is chosen, and its fill. The last fill is 0.
    fills: Vec<(u64, [f64; 65])>,
}

/// `out[i] = Σ weights[k] × cells[rows[i], columns[k]]`, reading the chosen columns alone.
pub fn score_sparse<T: Copy + Default + Into<f64>>(
    cells: &Matrix<T>,
    rows: &[u32],
    columns: &[u32],
    weights: &[f64],
    out: &mut [f64],
) {
    vectorized!(for (rows, out) in rows.chunks(4).zip(out.chunks_mut(4)) {
        let people = four(cells, rows, cells.columns());
        let mut sums = [0.0; 4];
        for (&column, &weight) in columns.iter().zip(weights) {
            for (sum, person) in sums.iter_mut().zip(people) {
                *sum += weight * person[column as usize].into();
            }
        }
        store(sums, out);
    })
}

/// The same sum over codes. Weights of ±1 go through the byte dot product, a whole row at once.
pub fn score_codes(
    codes: &Matrix<u8>,
    rows: &[u32],
    columns: &[u32],
    weights: &[f64],
    out: &mut [f64],
    scratch: &mut ScoreScratch,
) {
    let unit = weights
        .iter()
        .fold(true, |unit, weight| unit & (weight.abs() == 1.0));
    if !unit || codes.columns() > 64 * columns.len() {
        return score_sparse(codes, rows, columns, weights, out);
    }
    let signs = &mut scratch.signs;
    signs.clear();
    signs.resize(codes.columns().next_multiple_of(64), 0);
    for (&column, &weight) in columns.iter().zip(weights) {
        signs[column as usize] = if weight < 0.0 { u8::MAX } else { 1 };
    }
    vectorized!(simd => score_signs(simd, codes, rows, signs, out))
}

#[inline(always)]
fn score_signs<S: Lanes>(simd: S, codes: &Matrix<u8>, rows: &[u32], signs: &[u8], out: &mut [f64]) {
    let width = S::u8s::LEN;
    let signs = &signs[..codes.columns().next_multiple_of(width)];
    for (rows, out) in rows.chunks(4).zip(out.chunks_mut(4)) {
        let people = four(codes, rows, signs.len());
        let mut sums = [S::i32s::splat(simd, 0); 4];
        for vector in 0..signs.len() / width {
            let lanes = vector * width..(vector + 1) * width;
            let signs = S::u8s::from_slice(simd, &signs[lanes.clone()]);
            for (sum, person) in sums.iter_mut().zip(people) {
                *sum = simd.dot4(
                    *sum,
                    S::u8s::from_slice(simd, &person[lanes.clone()]),
                    signs,
                );
            }
        }
        // Folding the four together leaves person `i` in every fourth lane from `i` on.
        let [a, b, c, d] = sums;
        let (ac, bd) = (a.zip_low(c) + a.zip_high(c), b.zip_low(d) + b.zip_high(d));
        let folded = ac.zip_low(bd) + ac.zip_high(bd);
        let mut totals = fearless_simd::i32x4::splat(simd, 0);
        for lanes in folded.as_slice().chunks_exact(4) {
            totals += fearless_simd::i32x4::from_slice(simd, lanes);
        }
        store(totals.to_array().map(f64::from), out);
    }
}

/// Adds `fills[k]` to each person whose code in `columns[k]` is zero.
pub fn add_fills(
    codes: &Matrix<u8>,
    rows: &[u32],
    columns: &[u32],
    fills: impl Iterator<Item = f64>,
    out: &mut [f64],
    scratch: &mut ScoreScratch,
) {
    let words = &mut scratch.fills;
    words.resize(codes.columns().div_ceil(64), (0, [0.0; 65]));
    words.iter_mut().for_each(|word| word.0 = 0);
    for (&column, fill) in columns.iter().zip(fills) {
        let (chosen, fills) = &mut words[column as usize / 64];
        *chosen |= 1 << (column % 64);
        fills[column as usize % 64] = fill;
    }
    for (rows, out) in rows.chunks(256).zip(out.chunks_mut(256)) {
        for (word, (chosen, fills)) in words.iter().enumerate().filter(|(_, word)| word.0 != 0) {
            vectorized!(simd => for (&row, out) in rows.iter().zip(&mut *out) {
                let run = u8x64::from_slice(simd, codes.run(row as usize, 64 * word, 64));
                let mut blanks = run.simd_eq(0).to_bitmask() & chosen;
                // Two at a time, needed or not: a branch on each blank could not be predicted.
                loop {
                    let second = blanks & blanks.wrapping_sub(1);
                    *out += fills[blanks.trailing_zeros() as usize] + fills[second.trailing_zeros() as usize];
                    blanks = second & second.wrapping_sub(1);
                    if blanks == 0 {
                        break;
                    }
                }
            });
        }
    }
}

/// Four rows' cells, the last repeated if there are fewer.
#[inline(always)]
fn four<'a, T: Copy + Default>(cells: &'a Matrix<T>, rows: &[u32], length: usize) -> [&'a [T]; 4] {
    let run = |place: usize| cells.run(rows[place.min(rows.len() - 1)] as usize, 0, length);
    [run(0), run(1), run(2), run(3)]
}

#[inline(always)]
fn store(sums: [f64; 4], out: &mut [f64]) {
    match out.as_chunks_mut().0 {
        [whole] => *whole = sums,
        _ => out.copy_from_slice(&sums[..out.len()]),
    }
}
