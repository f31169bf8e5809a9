//! Unweighted column sums of codes, straight from their rows.

use fearless_simd::prelude::*;

use super::lanes::Lanes;
use super::tile::{Cell, by_column, flush_row};
use super::{Matrix, inlined, padded, vectorized};

/// The most rows whose squares fit 32 bits.
const MOST_ROWS: usize = 1 << 17;

/// Adds `sign` times each column's count of codes that are not 0, their total, and their sum of
/// squares, to three padded vectors. The last may be empty.
pub fn tally_rows(codes: &Matrix<u8>, rows: &[u32], sign: f64, mut out: [&mut [f64]; 3]) {
    assert!(
        out[..2]
            .iter()
            .all(|out| out.len() == padded(codes.columns()))
    );
    for rows in rows.chunks(MOST_ROWS) {
        match out[2].len() {
            0 => vectorized!(simd => tally::<_, 2>(simd, codes, rows, sign, &mut out)),
            _ => vectorized!(simd => tally::<_, 3>(simd, codes, rows, sign, &mut out)),
        }
    }
}

#[inline(always)]
fn tally<S: Lanes, const SUMS: usize>(
    simd: S,
    codes: &Matrix<u8>,
    rows: &[u32],
    sign: f64,
    out: &mut [&mut [f64]; 3],
) {
    let (width, view, ones) = (S::u8s::LEN, codes.view(), S::u8s::splat(simd, 1));
    let (quads, rest) = rows.as_chunks::<4>();
    for column in (0..codes.columns()).step_by(width) {
        let mut sums = [[u8::zero(simd); 4]; 3];
        let load = inlined(
            #[inline(always)]
            |row: u32| S::u8s::from_slice(simd, view.run(row, column, width)),
        );
        let mut add = inlined(
            #[inline(always)]
            |people| {
                for (place, codes) in by_column::<S>(people).into_iter().enumerate() {
                    sums[0][place] = simd.dot4(sums[0][place], codes.min(ones), ones);
                    sums[1][place] = simd.dot4(sums[1][place], codes, ones);
                    if SUMS > 2 {
                        sums[2][place] = simd.dot4(sums[2][place], codes, codes);
                    }
                }
            },
        );
        for &[a, b, c, d] in quads {
            add([load(a), load(b), load(c), load(d)]);
        }
        let mut last = [S::u8s::splat(simd, 0); 4];
        for (vector, &row) in last.iter_mut().zip(rest) {
            *vector = load(row);
        }
        add(last);
        for (&[a, b, c, d], out) in sums.iter().zip(&mut *out).take(SUMS) {
            flush_row::<S, u8, 2>([a, b], sign, &mut out[column..]);
            if column + width <= out.len() {
                flush_row::<S, u8, 2>([c, d], sign, &mut out[column + width / 2..]);
            }
        }
    }
}
