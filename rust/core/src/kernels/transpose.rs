//! From rows to columns. Perfect shuffles turn a square block over: one for each bit of its side.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*, u8x64, u32x16};

use super::lanes::Lanes;
use super::matrix::Rows;
use super::tile::by_column;
use super::{Matrix, inlined, vectorized};

/// `to[j][place] = from[rows[place]][columns.start + j]`, the rows of `to` being `stride` apart.
///
/// Each of them is written up to a multiple of 64, or to `stride` if that comes first.
pub fn transpose(
    from: Rows<u8>,
    rows: &[u32],
    columns: Range<usize>,
    to: &mut [u8],
    stride: usize,
) {
    assert!(stride >= rows.len() && to.len() + stride >= columns.len() * stride + rows.len());
    vectorized!(simd => for top in (0..rows.len()).step_by(64) {
        let (rows, ahead) = rows[top..].split_at(64.min(rows.len() - top));
        let mut whole = [rows[0]; 64];
        whole[..rows.len()].copy_from_slice(rows);
        let (from, mut words) = (from, [[u32x16::splat(simd, 0); 16]; 4]);
        for left in columns.clone().step_by(64) {
            if from.is_distant() {
                from.prefetch(simd, &ahead[..64.min(ahead.len())], left, 65);
            }
            // First each column's codes for four people become one word, and then the words are turned.
            for (quad, &[a, b, c, d]) in whole.as_chunks().0.iter().enumerate() {
                let run = inlined(#[inline(always)] |row| u8x64::from_slice(simd, from.run(row, left, 64)));
                for (words, codes) in words.iter_mut().zip(by_column([run(a), run(b), run(c), run(d)])) {
                    words[quad] = codes.bitcast();
                }
            }
            for (words, first) in words.iter().zip((left - columns.start..columns.len()).step_by(16)) {
                let (vectors, out) = (turn(*words), &mut to[first * stride + top..]);
                if first + 16 <= columns.len() && top + 64 <= stride {
                    for (place, vector) in vectors.iter().enumerate() {
                        simd.prefetch::<false, _>(out, place * stride + 128);
                        vector.bitcast::<u8x64<_>>().store_slice(&mut out[place * stride..][..64]);
                    }
                    continue;
                }
                for (place, vector) in vectors.iter().enumerate().take(columns.len() - first) {
                    let (out, vector) = (&mut out[place * stride..], vector.bitcast::<u8x64<_>>());
                    match stride - top {
                        64.. => vector.store_slice(&mut out[..64]),
                        short => out[..short].copy_from_slice(&vector.as_slice()[..short]),
                    }
                }
            }
        }
    })
}

/// The block of a square matrix that starts at `[top, left]`, turned over.
#[inline(always)]
fn turned<S: Simd>(simd: S, square: &Matrix<f64>, top: usize, left: usize) -> [f64x8<S>; 8] {
    let mut block = [f64x8::splat(simd, 0.0); 8];
    for (row, vector) in (top..).zip(&mut block) {
        *vector = f64x8::from_slice(simd, square.run(row, left, 8));
    }
    turn(block)
}

/// A square block, turned over.
#[inline(always)]
pub fn turn<S: Simd, V: SimdBase<S>, const N: usize>(mut block: [V; N]) -> [V; N] {
    for _ in 0..N.ilog2() {
        let before = block;
        for pair in 0..N / 2 {
            (block[2 * pair], block[2 * pair + 1]) = before[pair].interleave(before[pair + N / 2]);
        }
    }
    block
}

/// Copies the blocks below the diagonal to those above it. The side is a multiple of 8.
pub fn mirror(square: &mut Matrix<f64>) {
    assert!(square.rows() == square.columns() && square.rows().is_multiple_of(8));
    vectorized!(simd => for top in (0..square.columns()).step_by(8) {
        for left in (0..top).step_by(8) {
            for (row, vector) in (left..).zip(turned(simd, square, top, left)) {
                vector.store_slice(&mut square.row_mut(row)[top..top + 8]);
            }
        }
    })
}

/// The transpose of a square matrix whose side is a multiple of 8.
pub fn transposed(square: &Matrix<f64>) -> Matrix<f64> {
    assert!(square.rows() == square.columns() && square.rows().is_multiple_of(8));
    let side = square.columns();
    let mut out = Matrix::zeros(side, side);
    vectorized!(simd => for left in (0..side).step_by(8) {
        for top in (0..side).step_by(8) {
            for (row, vector) in (left..).zip(turned(simd, square, top, left)) {
                vector.store_slice(&mut out.row_mut(row)[top..top + 8]);
            }
        }
    });
    out
}
