//! Rows times weights: each person's weighted sum.

use fearless_simd::{f64x8, i32x8, prelude::*, u64x8};

use super::convert::low_bytes;
use super::fills::FillScratch;
use super::lanes::Lanes;
use super::matrix::Rows;
use super::transpose::turn;
use super::{Aligned, Matrix, Vector, nonzero, padded, vectorized};

/// The vectors of codes whose signed sums fit 16 bits.
const MOST_NARROW: usize = 128;

#[derive(Default)]
pub struct ScoreScratch {
    signs: Aligned<u8>,
    columns: Vec<u32>,
    pub(super) fills: FillScratch,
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
            .filter(|_| cells.is_distant() && !(size_of::<T>() > 1 && cells.is_in_memory()))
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
    let streams = size_of::<T>() > 1 && view.is_in_memory();
    if length <= if streams { 32 } else { 8 } * columns.len() {
        let upcoming = std::cell::Cell::new(rows);
        let weights = &weights.as_chunks::<8>().0[..length.div_ceil(8)];
        return vectorized!(simd => by_eights(simd, view, rows, out, #[inline(always)] |rows| {
            let people = eight(view, rows, 8 * weights.len());
            let mut sums = [f64x8::splat(simd, 0.0); 8];
            upcoming.set(upcoming.get().get(8..).unwrap_or_default());
            let ahead = upcoming.get().get(..8).unwrap_or_default();
            for (place, weights) in weights.iter().enumerate() {
                if streams && place % 4 == 0 {
                    view.stream(simd, ahead, 8 * place, 32);
                }
                let weights = f64x8::load_array_ref(simd, weights);
                for (sum, person) in sums.iter_mut().zip(people) {
                    let cells = &person.as_chunks::<8>().0[place];
                    *sum = f64x8::from_fn(simd, #[inline(always)] |lane| cells[lane].into()).mul_add(weights, *sum);
                }
            }
            let [a, b, c, d, e, f, g, h] = turn(sums);
            (((a + b) + (c + d)) + ((e + f) + (g + h))).to_array()
        }));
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

/// The same sum over codes. Weights of ±1 go through the byte dot product, a whole row at once.
pub fn score_codes(
    codes: &Matrix<u8>,
    rows: &[u32],
    weights: &[f64],
    out: &mut [f64],
    scratch: &mut ScoreScratch,
) {
    assert!(rows.len() == out.len() && weights.len() >= padded(codes.columns()));
    let length = codes.columns().next_multiple_of(64);
    scratch.signs.resize(length);
    let signs = &mut *scratch.signs;
    let scored = vectorized!(simd => {
        let mut used = 0;
        let mut odd = u64x8::splat(simd, 0);
        signs[length - 32..].fill(0);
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
        match length {
            _ if !dense => {}
            // A short row's loop is unrolled, which keeps the signs in registers.
            64 => score_signs(simd, codes, rows, &signs[..64], out),
            128 => score_signs(simd, codes, rows, &signs[..128], out),
            192 => score_signs(simd, codes, rows, &signs[..192], out),
            256 => score_signs(simd, codes, rows, &signs[..256], out),
            _ => score_signs(simd, codes, rows, signs, out),
        }
        dense
    });
    if !scored {
        score_real(codes, rows, weights, out, scratch);
    }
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
            let mut sums = [S::i32s::splat(simd, 0); 8];
            for first in (0..length / width).step_by(MOST_NARROW) {
                let mut narrow = [S::i32s::splat(simd, 0); 8];
                for vector in first..(length / width).min(first + MOST_NARROW) {
                    let lanes = vector * width..(vector + 1) * width;
                    let signs = S::u8s::from_slice(simd, &signs[lanes.clone()]);
                    for (sum, person) in narrow.iter_mut().zip(people) {
                        let codes = S::u8s::from_slice(simd, &person[lanes.clone()]);
                        *sum = simd.dot4_narrow(*sum, codes, signs);
                    }
                }
                for (sum, narrow) in sums.iter_mut().zip(narrow) {
                    *sum += simd.widen_signed_dot4(narrow);
                }
            }
            // Each fold halves the lanes that a person has, and keeps the people in order.
            let mut vectors = 8;
            while vectors * S::i32s::LEN > 8 {
                for pair in 0..vectors.div_ceil(2) {
                    let a = sums[2 * pair];
                    let b = sums[(2 * pair + 1).min(vectors - 1)];
                    sums[pair] = a.unzip_low(b) + a.unzip_high(b);
                }
                vectors /= 2;
            }
            let totals = i32x8::from_fn(
                simd,
                #[inline(always)]
                |person| sums[person / S::i32s::LEN][person % S::i32s::LEN],
            );
            f64x8::from_fn(
                simd,
                #[inline(always)]
                |person| totals[person].into(),
            )
            .to_array()
        },
    );
}
