//! Rows times weights: each person's weighted sum.

use fearless_simd::{f64x8, i32x8, prelude::*, u64x8};

use super::convert::low_bytes;
use super::fills::FillScratch;
use super::lanes::Lanes;
use super::matrix::Rows;
use super::transpose::transpose_block;
use super::{Aligned, Matrix, TOP_CODE, Vector, nonzero, padded, vectorized};

/// The vectors of codes whose signed sums, eight columns to a sum, fit 16 bits.
const MOST_NARROW: usize = i16::MAX as usize / (8 * TOP_CODE as usize);

#[derive(Default)]
pub struct ScoreScratch {
    signs: Aligned<u8>,
    columns: Vec<u32>,
    pub fills: FillScratch,
    pub by_column: Vector,
}

/// Calls `score` on eight rows at a time, the last row repeated to make up the number.
#[inline(always)]
fn by_eights<S: Lanes, T: Copy>(
    simd: S,
    cells: Rows<T>,
    rows: &[u32],
    out: &mut [f64],
    score: impl Fn(&[u32; 8]) -> [f64; 8],
) {
    let (eights, rest) = rows.as_chunks();
    let (out, out_rest) = out.as_chunks_mut();
    for (place, (rows, out)) in eights.iter().zip(out).enumerate() {
        if let Some(ahead) = eights
            .get(place + 2)
            .filter(|_| cells.exceeds_l2() && !(size_of::<T>() > 1 && cells.exceeds_caches()))
        {
            cells.prefetch(simd, ahead, 0, cells.stride().min(1024 / size_of::<T>()));
        }
        *out = score(rows);
    }
    if !rest.is_empty() {
        let scores = score(&std::array::from_fn(|place| {
            rest[place.min(rest.len() - 1)]
        }));
        out_rest
            .iter_mut()
            .zip(scores)
            .for_each(|(out, score)| *out = score);
    }
}

#[inline(always)]
fn eight<'a, T: Copy>(cells: Rows<'a, T>, rows: &[u32; 8], length: usize) -> [&'a [T]; 8] {
    let mut runs: [&[T]; 8] = [&[]; 8];
    runs.iter_mut()
        .zip(rows)
        .for_each(|(run, &row)| *run = cells.run(row, 0, length));
    runs
}

/// `out[i] = Σ weights[j] × cells[rows[i], j]`, for weights that are padded with zeros.
pub fn score_real<T: Copy + Default + Into<f64>>(
    cells: &Matrix<T>,
    rows: &[u32],
    weights: &[f64],
    out: &mut [f64],
    scratch: &mut ScoreScratch,
) {
    assert!(rows.len() == out.len() && weights.len() >= padded(cells.columns()));
    nonzero(weights, &mut scratch.columns);
    let columns = &scratch.columns[..];
    let view = cells.view();
    let length = cells.columns();
    // Picking doubles out of memory takes longer than reading their whole rows.
    let streams = size_of::<T>() > 1 && view.exceeds_caches();
    let columns_per_weight = if streams { 32 } else { 8 };
    if length <= columns_per_weight * columns.len() {
        let weights = &weights.as_chunks::<16>().0[..length.div_ceil(16)];
        return vectorized!(simd => score_rows(simd, view, rows, weights, streams, out));
    }
    // With few weights, it is quicker to pick out their columns.
    vectorized!(simd => by_eights(simd, view, rows, out, #[inline(always)] |rows| {
        let people = eight(view, rows, length);
        let mut sums = f64x8::splat(simd, 0.0);
        for &column in columns {
            let cells = f64x8::from_fn(simd, #[inline(always)] |person| people[person][column as usize].into());
            sums = cells.mul_add(weights[column as usize], sums);
        }
        sums.to_array()
    }))
}

/// Reads whole rows, and asks for those ahead if the matrix `streams` from memory.
#[inline(always)]
fn score_rows<S: Lanes, T: Copy + Into<f64>>(
    simd: S,
    cells: Rows<T>,
    rows: &[u32],
    weights: &[[f64; 16]],
    streams: bool,
    out: &mut [f64],
) {
    let upcoming = std::cell::Cell::new(rows.get(2..).unwrap_or_default());
    by_eights(
        simd,
        cells,
        rows,
        out,
        #[inline(always)]
        |rows| {
            let mut totals = [f64x8::splat(simd, 0.0); 8];
            for (&row, total) in rows.iter().zip(&mut totals) {
                let (ahead, later) = upcoming.get().split_first().unwrap_or((&row, &[]));
                upcoming.set(later);
                let ahead = cells.run(*ahead, 0, 0);
                let person = cells.run(row, 0, 16 * weights.len()).as_chunks::<16>().0;
                let mut sums = [f64x8::splat(simd, 0.0); 2];
                for (place, (run, weights)) in person.iter().zip(weights).enumerate() {
                    for half in 0..2 {
                        if streams {
                            simd.prefetch::<true, _>(ahead, 16 * place + 8 * half);
                        }
                        let run = f64x8::from_fn(
                            simd,
                            #[inline(always)]
                            |lane| run[8 * half + lane].into(),
                        );
                        let weights = f64x8::from_slice(simd, &weights[8 * half..][..8]);
                        sums[half] = run.mul_add(weights, sums[half]);
                    }
                }
                *total = sums[0] + sums[1];
            }
            let [a, b, c, d, e, f, g, h] = transpose_block(totals);
            (((a + b) + (c + d)) + ((e + f) + (g + h))).to_array()
        },
    )
}

/// The same sum over codes. Weights of ±1 go through the byte dot product, a whole row at once.
pub fn score_codes(
    codes: &Matrix<u8>,
    rows: &[u32],
    weights: &[f64],
    out: &mut [f64],
    scratch: &mut ScoreScratch,
) {
    assert!(rows.len() == out.len() && weights.len() >= padded(codes.columns()));
    let length = padded(codes.columns());
    scratch.signs.resize(length.next_multiple_of(64));
    let signs = &mut *scratch.signs;
    let scored = vectorized!(simd => {
        let mut used = 0;
        let mut odd = u64x8::splat(simd, 0);
        let last = signs.len() - 32;
        signs[last..].fill(0);
        for (signs, weights) in signs.as_chunks_mut::<32>().0.iter_mut().zip(weights.as_chunks::<32>().0) {
            let mut whole = [odd; 4];
            for (whole, weights) in whole.iter_mut().zip(weights.as_chunks().0) {
                let weights = f64x8::load_array_ref(simd, weights);
                // Adding this leaves a whole number in the low bits.
                *whole = (weights + 1.5 / f64::EPSILON).to_bits();
                odd |= (weights * weights).to_bits() ^ weights.abs().to_bits();
            }
            let bytes = low_bytes(whole);
            used += bytes.simd_gt(0).to_bitmask().count_ones() as usize;
            bytes.store_array(signs);
        }
        let dense = odd.simd_eq(0).all_true() && codes.columns() <= 64 * used;
        match whole_vectors(simd, length) {
            _ if !dense => {}
            // A short row's loop is unrolled, which keeps the signs in registers.
            64 => score_signs(simd, codes, rows, &signs[..64], out),
            128 => score_signs(simd, codes, rows, &signs[..128], out),
            160 => score_signs(simd, codes, rows, &signs[..160], out),
            192 => score_signs(simd, codes, rows, &signs[..192], out),
            224 => score_signs(simd, codes, rows, &signs[..224], out),
            256 => score_signs(simd, codes, rows, &signs[..256], out),
            length => score_signs(simd, codes, rows, &signs[..length], out),
        }
        dense
    });
    if !scored {
        score_real(codes, rows, weights, out, scratch);
    }
}

/// So many codes, made up to fill the last vector.
#[inline(always)]
fn whole_vectors<S: Lanes>(_: S, length: usize) -> usize {
    length.next_multiple_of(S::u8s::LEN)
}

#[inline(always)]
fn score_signs<S: Lanes>(simd: S, codes: &Matrix<u8>, rows: &[u32], signs: &[u8], out: &mut [f64]) {
    let width = S::u8s::LEN;
    let view = codes.view();
    let length = signs.len() as u32 as usize;
    let signs = &signs[..length];
    by_eights(
        simd,
        view,
        rows,
        out,
        #[inline(always)]
        |rows| {
            let people = eight(view, rows, length);
            let mut totals = i32x8::splat(simd, 0);
            for first in (0..length / width).step_by(MOST_NARROW) {
                let mut sums = [S::i32s::splat(simd, 0); 8];
                for vector in first..(length / width).min(first + MOST_NARROW) {
                    let lanes = vector * width..(vector + 1) * width;
                    let signs = S::u8s::from_slice(simd, &signs[lanes.clone()]);
                    for (sum, person) in sums.iter_mut().zip(people) {
                        let codes = S::u8s::from_slice(simd, &person[lanes.clone()]);
                        *sum = simd.dot4_narrow(*sum, codes, signs);
                    }
                }
                totals += simd.total_signed_dot4(sums);
            }
            f64x8::from_fn(
                simd,
                #[inline(always)]
                |person| totals[person].into(),
            )
            .to_array()
        },
    );
}
