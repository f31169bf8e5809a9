//! The register tile behind every matrix product, and the layout that feeds it.
//!
//! A strip is a run of [`Line`]s, and a line holds adjacent columns: 32 floats of one person, or 64
//! groups of four people's codes, which is how the byte dot product wants them.

use fearless_simd::{prelude::*, u8x64};

use super::lanes::Lanes;
use super::{Matrix, inlined, vectorized};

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
    /// A column of ones.
    const ONES: &[u8];
    type Sum<S: Lanes>: Copy;

    fn zero<S: Lanes>(simd: S) -> Self::Sum<S>;

    /// Adds `vector` times the one column in `scalar`. A sum of `SMALL` cells must then be widened.
    fn multiply_add<S: Lanes, const SMALL: bool>(
        simd: S,
        sum: Self::Sum<S>,
        vector: S::u8s,
        scalar: &[u8],
    ) -> Self::Sum<S>;

    #[inline(always)]
    fn widen<S: Lanes>(_: S, sum: Self::Sum<S>) -> Self::Sum<S> {
        sum
    }

    /// Adds `scale` times each lane to the start of `out`.
    fn flush<S: Lanes>(sum: Self::Sum<S>, scale: f64, out: &mut [f64]);

    /// Lays out the people in `rows`, from `column` on, in as many strips as `lines` has room for.
    fn lay<S: Lanes>(
        simd: S,
        cells: &Matrix<Self>,
        rows: &[u32],
        column: usize,
        lines: &mut [Line],
    );
}

impl Cell for u8 {
    const WIDTH: usize = 4;
    const DEPTH: usize = 4;
    const ONES: &[u8] = &[1; 4];
    type Sum<S: Lanes> = S::i32s;

    #[inline(always)]
    fn zero<S: Lanes>(simd: S) -> S::i32s {
        S::i32s::splat(simd, 0)
    }

    #[inline(always)]
    fn multiply_add<S: Lanes, const SMALL: bool>(
        simd: S,
        sum: S::i32s,
        vector: S::u8s,
        scalar: &[u8],
    ) -> S::i32s {
        let four = i32::from_ne_bytes(scalar.as_chunks().0[0]);
        let four = S::i32s::splat(simd, four).bitcast();
        if SMALL {
            simd.dot4_narrow(sum, vector, four)
        } else {
            simd.dot4(sum, vector, four)
        }
    }

    #[inline(always)]
    fn widen<S: Lanes>(simd: S, sum: S::i32s) -> S::i32s {
        simd.widen_dot4(sum)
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
    fn lay<S: Lanes>(simd: S, cells: &Matrix<u8>, rows: &[u32], column: usize, lines: &mut [Line]) {
        let view = cells.view();
        let depth = rows.len().div_ceil(4);
        let strips = lines.len() / depth;
        let (quads, rest) = rows.as_chunks::<4>();
        let run = inlined(
            #[inline(always)]
            |row: u32| &view.run(row, column, 64 * strips).as_chunks::<64>().0[..strips],
        );
        for (quad, &[a, b, c, d]) in quads.iter().enumerate() {
            if let Some(ahead) = quads.get(quad + 4).filter(|_| view.exceeds_l2()) {
                view.prefetch(simd, ahead, column, 64 * strips);
            }
            let a = run(a);
            let b = run(b);
            let c = run(c);
            let d = run(d);
            for strip in 0..strips {
                interleave(
                    simd,
                    [&a[strip], &b[strip], &c[strip], &d[strip]],
                    &mut lines[strip * depth + quad],
                );
            }
        }
        for strip in (0..strips).take_while(|_| !rest.is_empty()) {
            let mut runs = [&[0; 64]; 4];
            runs.iter_mut()
                .zip(rest)
                .for_each(|(place, &row)| *place = &run(row)[strip]);
            interleave(simd, runs, &mut lines[strip * depth + quads.len()]);
        }
    }
}

#[inline(always)]
fn interleave<S: Lanes>(simd: S, [a, b, c, d]: [&[u8; 64]; 4], line: &mut Line) {
    let width = S::u8s::LEN;
    for at in (0..64).step_by(width) {
        let load = inlined(
            #[inline(always)]
            |run: &[u8; 64]| S::u8s::from_slice(simd, &run[at..at + width]),
        );
        for (place, vector) in simd
            .by_column([load(a), load(b), load(c), load(d)])
            .iter()
            .enumerate()
        {
            vector.store_slice(&mut line.0[4 * at + place * width..][..width]);
        }
    }
}

/// Writes 1 for each code that is not 0.
pub fn mark_answers(lines: &[Line], marks: &mut [Line]) {
    vectorized!(simd => for (line, marks) in lines.iter().zip(marks) {
        for (codes, marks) in line.0.as_chunks().0.iter().zip(marks.0.as_chunks_mut().0) {
            u8x64::load_array_ref(simd, codes).min(1).store_array(marks);
        }
    })
}

impl Cell for f64 {
    const WIDTH: usize = 8;
    const DEPTH: usize = 1;
    const ONES: &[u8] = &1f64.to_ne_bytes();
    type Sum<S: Lanes> = S::f64s;

    #[inline(always)]
    fn zero<S: Lanes>(simd: S) -> S::f64s {
        S::f64s::splat(simd, 0.0)
    }

    #[inline(always)]
    fn multiply_add<S: Lanes, const SMALL: bool>(
        _: S,
        sum: S::f64s,
        vector: S::u8s,
        scalar: &[u8],
    ) -> S::f64s {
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
    fn lay<S: Lanes>(
        simd: S,
        cells: &Matrix<f64>,
        rows: &[u32],
        column: usize,
        lines: &mut [Line],
    ) {
        let view = cells.view();
        let strips = lines.len() / rows.len();
        for (depth, &row) in rows.iter().enumerate() {
            view.prefetch(
                simd,
                rows.get(depth + 2..depth + 3).unwrap_or_default(),
                column,
                strips * LINE / 8,
            );
            let runs = view
                .run(row, column, strips * LINE / 8)
                .as_chunks::<{ LINE / 8 }>()
                .0;
            for (strip, run) in runs.iter().enumerate() {
                for (bytes, value) in lines[strip * rows.len() + depth]
                    .0
                    .as_chunks_mut()
                    .0
                    .iter_mut()
                    .zip(run)
                {
                    *bytes = value.to_ne_bytes();
                }
            }
        }
    }
}

/// Multiplies `V` vectors of `strip`'s columns, from byte `at` on, by `R` columns of `scalars`.
/// `SMALL` sums must then be widened.
#[inline(always)]
pub fn tile<'a, S: Lanes, C: Cell, const R: usize, const V: usize, const SMALL: bool>(
    simd: S,
    strip: &[Line],
    at: usize,
    scalars: impl Iterator<Item = &'a [u8]>,
) -> [[C::Sum<S>; V]; R] {
    let width = S::u8s::LEN;
    assert!(at <= LINE - V * width);
    let mut sums = [[C::zero(simd); V]; R];
    for (line, scalars) in strip.iter().zip(scalars) {
        let mut vectors = [S::u8s::splat(simd, 0); V];
        for (vector, bytes) in vectors
            .iter_mut()
            .zip(line.0[at..at + V * width].chunks_exact(width))
        {
            *vector = S::u8s::from_slice(simd, bytes);
        }
        for (row, sums) in sums.iter_mut().enumerate() {
            for (sum, vector) in sums.iter_mut().zip(vectors) {
                *sum = C::multiply_add::<S, SMALL>(simd, *sum, vector, &scalars[row * C::WIDTH..]);
            }
        }
    }
    sums
}

/// Adds `scale` times one row of a tile to the start of `out`.
#[inline(always)]
pub fn flush_row<S: Lanes, C: Cell, const V: usize>(
    sums: [C::Sum<S>; V],
    scale: f64,
    out: &mut [f64],
) {
    let width = S::u8s::LEN / C::WIDTH;
    for (sum, out) in sums
        .into_iter()
        .zip(out[..V * width].chunks_exact_mut(width))
    {
        C::flush::<S>(sum, scale, out);
    }
}
