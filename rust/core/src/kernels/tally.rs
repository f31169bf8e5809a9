//! Unweighted column sums of codes, straight from their rows.

use fearless_simd::prelude::*;

use super::lanes::Lanes;
use super::tile::{Cell, flush_row};
use super::{Matrix, TOP_CODE, inlined, padded, vectorized};

/// The most rows whose squares fit 32 bits.
const MOST_ROWS: usize = 1 << 17;

/// Adds `sign` times each column's count of codes that are not 0, their total, and their sum of
/// squares, to three padded vectors. The last may be empty. No code is above `top`.
pub fn tally_rows(codes: &Matrix<u8>, top: u8, rows: &[u32], sign: f64, mut out: [&mut [f64]; 3]) {
    assert!(
        out[..2]
            .iter()
            .all(|out| out.len() == padded(codes.columns()))
    );
    let depth = usize::from(TOP_CODE / top.max(1));
    for rows in rows.chunks(MOST_ROWS) {
        match out[2].len() {
            0 => vectorized!(simd => tally::<_, 2>(simd, codes, depth, rows, sign, &mut out)),
            _ => vectorized!(simd => tally::<_, 3>(simd, codes, depth, rows, sign, &mut out)),
        }
    }
}

/// Counts and totals are added in bytes, `depth` rows deep, since widening costs more than adding.
#[inline(always)]
fn tally<S: Lanes, const SUMS: usize>(
    simd: S,
    codes: &Matrix<u8>,
    depth: usize,
    rows: &[u32],
    sign: f64,
    out: &mut [&mut [f64]; 3],
) {
    let width = S::u8s::LEN;
    let view = codes.view();
    let zeros = S::u8s::splat(simd, 0);
    let ones = S::u8s::splat(simd, 1);
    for column in (0..codes.columns()).step_by(width) {
        let mut sums = [[u8::zero(simd); 4]; 3];
        let load = inlined(
            #[inline(always)]
            |row: u32| S::u8s::from_slice(simd, view.run(row, column, width)),
        );
        for rows in rows.chunks(4 * depth) {
            let (quads, rest) = rows.as_chunks::<4>();
            let mut bytes = [[zeros; 4]; 2];
            let mut add = inlined(
                #[inline(always)]
                |people: [S::u8s; 4]| {
                    for (place, codes) in people.into_iter().enumerate() {
                        bytes[0][place] += codes.min(ones);
                        bytes[1][place] += codes;
                    }
                    if SUMS > 2 {
                        for (sum, codes) in sums[2].iter_mut().zip(simd.by_column(people)) {
                            *sum = simd.dot4(*sum, codes, codes);
                        }
                    }
                },
            );
            for &[a, b, c, d] in quads {
                add([load(a), load(b), load(c), load(d)]);
            }
            if let Some(&first) = rest.first() {
                let later = inlined(
                    #[inline(always)]
                    |place: usize| {
                        if place < rest.len() {
                            load(rest[place])
                        } else {
                            zeros
                        }
                    },
                );
                add([load(first), later(1), later(2), zeros]);
            }
            for which in 0..2 {
                for (sum, bytes) in sums[which].iter_mut().zip(simd.by_column(bytes[which])) {
                    *sum = simd.dot4(*sum, bytes, ones);
                }
            }
        }
        for (&[a, b, c, d], out) in sums.iter().zip(&mut *out).take(SUMS) {
            flush_row::<S, u8, 2>([a, b], sign, &mut out[column..]);
            if column + width <= out.len() {
                flush_row::<S, u8, 2>([c, d], sign, &mut out[column + width / 2..]);
            }
        }
    }
}
