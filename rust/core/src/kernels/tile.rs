//! The register tile behind every matrix product, and the layout that feeds it.
//!
//! A strip is a run of [`Line`]s, and a line holds adjacent columns: 32 floats of one person, or 64
//! groups of four people's codes, which is how the byte dot product wants them.

use fearless_simd::prelude::*;

use super::Matrix;
use super::lanes::Lanes;

pub const LINE: usize = 256;

#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Line(pub [u8; LINE]);

impl Line {
    pub const ZERO: Self = Self([0; LINE]);
}

/// A kind of cell, and how its products are summed.
pub trait Cell: Copy + Default + Sync {
    /// The bytes that a column takes in a line.
    const WIDTH: usize;
    /// The people in a line.
    const DEPTH: usize;
    type Sum<S: Lanes>: Copy;

    fn zero<S: Lanes>(simd: S) -> Self::Sum<S>;

    /// Adds `vector` times the one column in `scalar`.
    fn multiply_add<S: Lanes>(
        simd: S,
        sum: Self::Sum<S>,
        vector: S::u8s,
        scalar: &[u8],
    ) -> Self::Sum<S>;

    /// Adds `scale` times each lane to the start of `out`.
    fn flush<S: Lanes>(sum: Self::Sum<S>, scale: f64, out: &mut [f64]);

    /// Lays out one line's worth of columns, from `column` on, for the people in `rows`.
    fn lay<S: Lanes>(
        simd: S,
        cells: &Matrix<Self>,
        rows: &[u32],
        column: usize,
        strip: &mut [Line],
    );
}

impl Cell for u8 {
    const WIDTH: usize = 4;
    const DEPTH: usize = 4;
    type Sum<S: Lanes> = S::i32s;

    #[inline(always)]
    fn zero<S: Lanes>(simd: S) -> S::i32s {
        S::i32s::splat(simd, 0)
    }

    #[inline(always)]
    fn multiply_add<S: Lanes>(simd: S, sum: S::i32s, vector: S::u8s, scalar: &[u8]) -> S::i32s {
        let four = i32::from_ne_bytes(scalar.as_chunks().0[0]);
        simd.dot4(sum, vector, S::i32s::splat(simd, four).bitcast())
    }

    #[inline(always)]
    fn flush<S: Lanes>(sum: S::i32s, scale: f64, out: &mut [f64]) {
        let (low, high) = out[..S::i32s::LEN].split_at_mut(S::f64s::LEN);
        for (out, lanes) in [low, high]
            .into_iter()
            .zip(sum.as_slice().chunks(S::f64s::LEN))
        {
            let lanes = S::f64s::from_fn(sum.token(), |lane| f64::from(lanes[lane]));
            f64::flush::<S>(lanes, scale, out);
        }
    }

    #[inline(always)]
    fn lay<S: Lanes>(simd: S, cells: &Matrix<u8>, rows: &[u32], column: usize, strip: &mut [Line]) {
        let (quads, rest) = rows.as_chunks::<4>();
        let view = cells.view();
        let run = |row: u32| view.run(row, column, 64);
        for (&[a, b, c, d], line) in quads.iter().zip(&mut *strip) {
            interleave(simd, [run(a), run(b), run(c), run(d)], line);
        }
        if !rest.is_empty() {
            let mut runs: [&[u8]; 4] = [&[0; 64]; 4];
            for (place, &row) in runs.iter_mut().zip(rest) {
                *place = run(row);
            }
            interleave(simd, runs, &mut strip[quads.len()]);
        }
    }
}

#[inline(always)]
fn interleave<S: Lanes>(simd: S, [a, b, c, d]: [&[u8]; 4], line: &mut Line) {
    let width = S::u8s::LEN;
    for at in (0..64).step_by(width) {
        let lanes = at..at + width;
        let ac = S::u8s::from_slice(simd, &a[lanes.clone()])
            .interleave(S::u8s::from_slice(simd, &c[lanes.clone()]));
        let bd = S::u8s::from_slice(simd, &b[lanes.clone()])
            .interleave(S::u8s::from_slice(simd, &d[lanes]));
        let ((first, second), (third, fourth)) = (ac.0.interleave(bd.0), ac.1.interleave(bd.1));
        for (place, vector) in [first, second, third, fourth].iter().enumerate() {
            vector.store_slice(&mut line.0[4 * at + place * width..][..width]);
        }
    }
}

impl Cell for f64 {
    const WIDTH: usize = 8;
    const DEPTH: usize = 1;
    type Sum<S: Lanes> = S::f64s;

    #[inline(always)]
    fn zero<S: Lanes>(simd: S) -> S::f64s {
        S::f64s::splat(simd, 0.0)
    }

    #[inline(always)]
    fn multiply_add<S: Lanes>(_: S, sum: S::f64s, vector: S::u8s, scalar: &[u8]) -> S::f64s {
        let vector: S::f64s = vector.bitcast();
        vector.mul_add(f64::from_ne_bytes(scalar.as_chunks().0[0]), sum)
    }

    #[inline(always)]
    fn flush<S: Lanes>(sum: S::f64s, scale: f64, out: &mut [f64]) {
        let out = &mut out[..S::f64s::LEN];
        sum.mul_add(scale, S::f64s::from_slice(sum.token(), out))
            .store_slice(out);
    }

    #[inline(always)]
    fn lay<S: Lanes>(_: S, cells: &Matrix<f64>, rows: &[u32], column: usize, strip: &mut [Line]) {
        for (&row, line) in rows.iter().zip(strip) {
            let run = cells.run(row as usize, column, LINE / 8);
            for (bytes, value) in line.0.as_chunks_mut().0.iter_mut().zip(run) {
                *bytes = value.to_ne_bytes();
            }
        }
    }
}

/// Multiplies two vectors of `strip`'s columns, from byte `at` on, by `R` columns of `scalars`.
#[inline(always)]
pub fn tile<'a, S: Lanes, C: Cell, const R: usize>(
    simd: S,
    strip: &[Line],
    at: usize,
    scalars: impl Iterator<Item = &'a [u8]>,
) -> [[C::Sum<S>; 2]; R] {
    let width = S::u8s::LEN;
    let mut sums = [[C::zero(simd); 2]; R];
    for (line, scalars) in strip.iter().zip(scalars) {
        let (left, right) = line.0[at..at + 2 * width].split_at(width);
        let (left, right) = (
            S::u8s::from_slice(simd, left),
            S::u8s::from_slice(simd, right),
        );
        for (row, sum) in sums.iter_mut().enumerate() {
            let scalar = &scalars[row * C::WIDTH..];
            sum[0] = C::multiply_add(simd, sum[0], left, scalar);
            sum[1] = C::multiply_add(simd, sum[1], right, scalar);
        }
    }
    sums
}

/// Adds `scale` times one row of a tile to the start of `out`.
#[inline(always)]
pub fn flush_row<S: Lanes, C: Cell>(sums: [C::Sum<S>; 2], scale: f64, out: &mut [f64]) {
    C::flush::<S>(sums[0], scale, out);
    C::flush::<S>(sums[1], scale, &mut out[S::u8s::LEN / C::WIDTH..]);
}
