//! From rows to columns. Perfect shuffles transpose a square block: one for each bit of its side.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*, u8x16, u8x32};

use super::lanes::Lanes;
use super::matrix::Rows;
use super::{Matrix, vectorized};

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
        for left in columns.clone().step_by(64) {
            if from.exceeds_l2() {
                from.prefetch(simd, &ahead[..64.min(ahead.len())], left, 65);
            }
            let mut people: [&[[u8; 16]; 4]; 64] = [&[[0; 16]; 4]; 64];
            for (person, &row) in people.iter_mut().zip(rows) {
                *person = &from.run(row, left, 64).as_chunks().0.as_chunks().0[0];
            }
            for (strip, first) in (0..4).zip((left - columns.start..columns.len()).step_by(16)) {
                for (people, place) in people.as_chunks().0.iter().zip((top..stride).step_by(32)) {
                    let items = transpose_bytes(simd, people, strip);
                    let out = &mut to[first * stride + place..];
                    if first + 16 <= columns.len() && place + 32 <= stride {
                        for (item, codes) in items.iter().enumerate() {
                            codes.store_slice(&mut out[item * stride..][..32]);
                        }
                    } else {
                        // Only a copy goes to memory, so that whole blocks stay in registers.
                        let copy = items;
                        let items = &copy[..16.min(columns.len() - first)];
                        store_short(items, 32.min(stride - place), out, stride);
                    }
                }
            }
        }
    })
}

/// One strip of 16 columns from 32 people, as a vector for each column.
#[inline(always)]
fn transpose_bytes<S: Lanes>(
    simd: S,
    people: &[&[[u8; 16]; 4]; 32],
    strip: usize,
) -> [u8x32<S>; 16] {
    let mut block = [u8x32::splat(simd, 0); 16];
    for (place, vector) in block.iter_mut().enumerate() {
        let first = u8x16::load_array_ref(simd, &people[place][strip]);
        *vector = first.combine(u8x16::load_array_ref(simd, &people[place + 16][strip]));
    }
    for _ in 0..4 {
        let before = block;
        for pair in 0..8 {
            (block[2 * pair], block[2 * pair + 1]) =
                simd.interleave_halves(before[pair], before[pair + 8]);
        }
    }
    block
}

/// Stores the first `length` bytes of each vector.
#[inline(always)]
fn store_short<S: Simd>(vectors: &[u8x32<S>], length: usize, out: &mut [u8], stride: usize) {
    for (place, vector) in vectors.iter().enumerate() {
        let out = &mut out[place * stride..];
        match length {
            32 => vector.store_slice(&mut out[..32]),
            _ => out[..length].copy_from_slice(&vector.as_slice()[..length]),
        }
    }
}

/// The block of a square matrix that starts at `[top, left]`, transposed.
#[inline(always)]
fn transposed_at<S: Simd>(simd: S, square: &Matrix<f64>, top: usize, left: usize) -> [f64x8<S>; 8] {
    let mut block = [f64x8::splat(simd, 0.0); 8];
    for (row, vector) in (top..).zip(&mut block) {
        *vector = f64x8::from_slice(simd, square.run(row, left, 8));
    }
    transpose_block(block)
}

/// A square block, transposed.
#[inline(always)]
pub fn transpose_block<S: Simd, V: SimdBase<S>, const N: usize>(mut block: [V; N]) -> [V; N] {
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
            for (row, vector) in (left..).zip(transposed_at(simd, square, top, left)) {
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
            for (row, vector) in (left..).zip(transposed_at(simd, square, top, left)) {
                vector.store_slice(&mut out.row_mut(row)[top..top + 8]);
            }
        }
    });
    out
}
