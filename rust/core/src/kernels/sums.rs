//! Column sums over some rows: plain, squared, and weighted by a number for each row.
//!
//! To weight codes, the weights are cut into signed base-256 digits, so the byte dot product does
//! all the multiplying and every sum is an exact integer. Six digits keep 46 bits, which errs no
//! more than adding floats does; small whole weights, such as test scores, need two.

use fearless_simd::{f64x8, prelude::*, u8x32, u64x4};

use super::lanes::Lanes;
use super::tile::{Cell, Line, flush_row, tile};
use super::{Matrix, padded, vectorized};

/// Rows at a time. A strip of them fits the first cache, and two digits' sums fit 32 bits.
const BLOCK: usize = 256;

/// For each column `x`, with row weights `w`, and `a` = 1 where `x` is not zero:
#[derive(Clone)]
pub struct ColumnSums {
    /// Σ w x
    pub weighted: Vec<f64>,
    /// Σ x
    pub total: Vec<f64>,
    /// Σ x²
    pub squares: Vec<f64>,
    /// Σ w a
    pub weighted_answered: Vec<f64>,
    /// Σ a
    pub answered: Vec<f64>,
}

impl ColumnSums {
    pub fn new(columns: usize) -> Self {
        let zeros = || vec![0.0; padded(columns)];
        Self {
            weighted: zeros(),
            total: zeros(),
            squares: zeros(),
            weighted_answered: zeros(),
            answered: zeros(),
        }
    }
}

/// Which sums to take. The others are left as they were.
#[derive(Clone, Copy)]
pub struct Wanted {
    /// Those of `x`.
    pub values: bool,
    /// Those of `a`.
    pub answered: bool,
    /// The unweighted ones as well as the weighted.
    pub moments: bool,
}

pub struct SumScratch {
    strip: Box<[Line; BLOCK / 4]>,
    /// For each four rows, digit 0 of all four, then digit 1, and so on.
    digits: Box<[[u8; 32]; BLOCK / 4]>,
}

impl Default for SumScratch {
    fn default() -> Self {
        Self {
            strip: Box::new([Line::ZERO; BLOCK / 4]),
            digits: Box::new([[0; 32]; BLOCK / 4]),
        }
    }
}

/// Sums codes of 0 to 127. Returns Σ w for the weights as they were rounded.
pub fn sum_codes(
    codes: &Matrix<u8>,
    rows: &[u32],
    weights: &[f64],
    wanted: Wanted,
    out: &mut ColumnSums,
    scratch: &mut SumScratch,
) -> f64 {
    clear(wanted, out);
    let mut weight_sum = 0.0;
    for (rows, weights) in rows.chunks(BLOCK).zip(weights.chunks(BLOCK)) {
        let quads = rows.len().div_ceil(4);
        let (strip, digits) = (&mut scratch.strip[..quads], &mut scratch.digits[..quads]);
        vectorized!(simd => {
            let (unit, sum) = cut_digits(simd, weights, digits);
            weight_sum += sum;
            for column in (0..codes.columns()).step_by(64) {
                let span = column..(column + 64).min(padded(codes.columns()));
                u8::lay(simd, codes, rows, column, strip);
                if wanted.values {
                    weigh_strip(simd, strip, digits, unit, &mut out.weighted[span.clone()]);
                    if wanted.moments {
                        sum_strip::<_, true>(simd, strip, &mut out.squares[span.clone()]);
                        sum_strip::<_, false>(simd, strip, &mut out.total[span.clone()]);
                    }
                }
                if wanted.answered {
                    for line in &mut *strip {
                        line.0.iter_mut().for_each(|code| *code = (*code).min(1));
                    }
                    weigh_strip(simd, strip, digits, unit, &mut out.weighted_answered[span.clone()]);
                    if wanted.moments {
                        sum_strip::<_, false>(simd, strip, &mut out.answered[span]);
                    }
                }
            }
        });
    }
    weight_sum
}

fn clear(wanted: Wanted, out: &mut ColumnSums) {
    let sums = [
        (&mut out.weighted, wanted.values),
        (&mut out.total, wanted.values && wanted.moments),
        (&mut out.squares, wanted.values && wanted.moments),
        (&mut out.weighted_answered, wanted.answered),
        (&mut out.answered, wanted.answered && wanted.moments),
    ];
    for (sums, _) in sums.into_iter().filter(|&(_, wanted)| wanted) {
        sums.fill(0.0);
    }
}

/// Returns the value of a unit in the last digit (none for small whole weights), and Σ w.
#[inline(always)]
fn cut_digits<S: Lanes>(simd: S, weights: &[f64], digits: &mut [[u8; 32]]) -> (Option<f64>, f64) {
    /// Adding this rounds to an integer, which the float's low bits then hold.
    const ROUND: f64 = 1.5 * (1u64 << 52) as f64;
    /// Adding this and flipping the same bits turns unsigned digits into signed ones.
    const BIAS: u64 = 0x8080_8080_8080;
    let (mut largest, mut fractions) = (0, 0);
    for &weight in weights {
        largest = weight.abs().to_bits().max(largest);
        fractions |= ((weight + ROUND) - ROUND - weight).to_bits() << 1;
    }
    let small = fractions == 0 && f64::from_bits(largest) < 32_000.0;
    let unit = (!small).then(|| f64::from_bits(((largest >> 52).max(100) - 45) << 52));
    let scale = unit.map_or(1.0, f64::recip);

    let by_digit = u8x32::from_fn(simd, |byte| (byte % 4 * 8 + byte / 4) as u8);
    let (quads, rest) = weights.as_chunks::<4>();
    let last = std::array::from_fn(|place| rest.get(place).copied().unwrap_or(0.0));
    let mut sum = u64x4::splat(simd, 0);
    for (place, digits) in digits.iter_mut().enumerate() {
        let quad = fearless_simd::f64x4::load_array_ref(simd, quads.get(place).unwrap_or(&last));
        let whole = (quad * scale + ROUND).to_bits() - ROUND.to_bits();
        sum += whole;
        let signed: u8x32<S> = ((whole + BIAS) ^ BIAS).bitcast();
        signed.swizzle_dyn(by_digit).store_array(digits);
    }
    (unit, sum.reduce_sum() as i64 as f64 * unit.unwrap_or(1.0))
}

#[inline(always)]
fn weigh_strip<S: Lanes>(
    simd: S,
    strip: &[Line],
    digits: &[[u8; 32]],
    unit: Option<f64>,
    out: &mut [f64],
) {
    match unit {
        None => weigh_digits::<S, 2>(simd, strip, digits, 1.0, out),
        Some(unit) => weigh_digits::<S, 6>(simd, strip, digits, unit, out),
    }
}

#[inline(always)]
fn weigh_digits<S: Lanes, const DIGITS: usize>(
    simd: S,
    strip: &[Line],
    digits: &[[u8; 32]],
    unit: f64,
    out: &mut [f64],
) {
    let span = 2 * S::i32s::LEN;
    for (group, out) in out.chunks_exact_mut(span).enumerate() {
        let sums = tile::<S, u8, DIGITS>(
            simd,
            strip,
            4 * span * group,
            digits.iter().map(|quad| &quad[..]),
        );
        let mut scale = unit;
        for [low, high] in sums.as_chunks().0 {
            flush_row::<S, u8>(
                [low[0] + (high[0] << 8), low[1] + (high[1] << 8)],
                scale,
                out,
            );
            scale *= 65_536.0;
        }
    }
}

#[inline(always)]
fn sum_strip<S: Lanes, const SQUARED: bool>(simd: S, strip: &[Line], out: &mut [f64]) {
    let (width, ones) = (S::u8s::LEN, S::u8s::splat(simd, 1));
    for (group, out) in out.chunks_exact_mut(2 * S::i32s::LEN).enumerate() {
        let mut sums = [u8::zero(simd); 2];
        for line in strip {
            let vectors = line.0[2 * width * group..][..2 * width].chunks_exact(width);
            for (sum, codes) in sums.iter_mut().zip(vectors) {
                let codes = S::u8s::from_slice(simd, codes);
                *sum = simd.dot4(*sum, codes, if SQUARED { codes } else { ones });
            }
        }
        flush_row::<S, u8>(sums, 1.0, out);
    }
}

/// Sums floats: the weighted sums of `x`, and with `moments` the unweighted ones too.
pub fn sum_floats(
    values: &Matrix<f64>,
    rows: &[u32],
    weights: &[f64],
    moments: bool,
    out: &mut ColumnSums,
) {
    clear(
        Wanted {
            values: true,
            answered: false,
            moments,
        },
        out,
    );
    // Few rows at a time, so that the prefetcher can follow each.
    for (rows, weights) in rows.chunks(32).zip(weights.chunks(32)) {
        vectorized!(simd => match moments {
            true => sum_float_block::<_, true>(simd, values, rows, weights, out),
            false => sum_float_block::<_, false>(simd, values, rows, weights, out),
        });
    }
}

#[inline(always)]
fn sum_float_block<S: Lanes, const MOMENTS: bool>(
    simd: S,
    values: &Matrix<f64>,
    rows: &[u32],
    weights: &[f64],
    out: &mut ColumnSums,
) {
    let width = S::f64s::LEN;
    for column in (0..values.columns()).step_by(4 * width) {
        let mut sums = [[f64::zero(simd); 3]; 4];
        for (&row, &weight) in rows.iter().zip(weights) {
            let vectors = values
                .run(row as usize, column, 4 * width)
                .chunks_exact(width);
            for ([weighted, total, squares], x) in sums.iter_mut().zip(vectors) {
                let x = S::f64s::from_slice(simd, x);
                *weighted = x.mul_add(weight, *weighted);
                if MOMENTS {
                    (*total, *squares) = (*total + x, x.mul_add(x, *squares));
                }
            }
        }
        for (place, [weighted, total, squares]) in sums.into_iter().enumerate() {
            let at = column + place * width;
            f64::flush::<S>(weighted, 1.0, &mut out.weighted[at..]);
            if MOMENTS {
                f64::flush::<S>(total, 1.0, &mut out.total[at..]);
                f64::flush::<S>(squares, 1.0, &mut out.squares[at..]);
            }
        }
    }
}

/// `Σ weights[i] × row i` over the first rows, their cells `squared` if asked.
pub fn combine_rows(values: &Matrix<f64>, weights: &[f64], squared: bool) -> Vec<f64> {
    let mut out = vec![0.0; padded(values.columns())];
    vectorized!(simd => for (out, column) in out.as_chunks_mut::<32>().0.iter_mut().zip((0..).step_by(32)) {
        let mut sums = [f64x8::splat(simd, 0.0); 4];
        for (row, &weight) in weights.iter().enumerate() {
            for (sum, x) in sums.iter_mut().zip(values.run(row, column, 32).as_chunks().0) {
                let x = f64x8::load_array_ref(simd, x);
                *sum = if squared { x * x } else { x }.mul_add(weight, *sum);
            }
        }
        sums.iter().zip(out.as_chunks_mut().0).for_each(|(sum, out)| sum.store_array(out));
    });
    out.truncate(values.columns());
    out
}
