//! Column sums over some rows: plain, squared, and weighted by a number for each row.
//!
//! To weight codes, the weights are cut into signed base-256 digits, so the byte dot product does
//! all the multiplying and every sum is an exact integer. Six digits keep 46 bits, which errs no
//! more than adding floats does; small whole weights, such as test scores, need one or two.

use fearless_simd::{f64x4, prelude::*, u8x32, u64x4};

use super::lanes::Lanes;
use super::tile::{Cell, Line, flush_row, tile};
use super::{Matrix, Vector, padded, vectorized};

/// Rows at a time. A strip of them fits the first cache, and two digits' sums fit 32 bits.
const BLOCK: usize = 256;

/// For each column `x`, with row weights `w`, and `a` = 1 where `x` is not zero:
#[derive(Clone)]
pub struct ColumnSums {
    /// Σ w x
    pub weighted: Vector,
    /// Σ x
    pub total: Vector,
    /// Σ x²
    pub squares: Vector,
    /// Σ w a
    pub weighted_answered: Vector,
    /// Σ a
    pub answered: Vector,
}

impl ColumnSums {
    pub fn new(columns: usize) -> Self {
        let zeros = || Vector::zeros(padded(columns));
        Self {
            weighted: zeros(),
            total: zeros(),
            squares: zeros(),
            weighted_answered: zeros(),
            answered: zeros(),
        }
    }

    pub fn planes(&self) -> [&[f64]; 5] {
        [
            &self.weighted,
            &self.total,
            &self.squares,
            &self.weighted_answered,
            &self.answered,
        ]
    }

    pub fn planes_mut(&mut self) -> [&mut [f64]; 5] {
        [
            &mut self.weighted,
            &mut self.total,
            &mut self.squares,
            &mut self.weighted_answered,
            &mut self.answered,
        ]
    }

    pub fn clear(
        &mut self,
        Wanted {
            values,
            answered,
            moments,
        }: Wanted,
    ) {
        let wanted = [
            values,
            values && moments,
            values && moments,
            answered,
            answered && moments,
        ];
        for (sums, _) in self
            .planes_mut()
            .into_iter()
            .zip(wanted)
            .filter(|plane| plane.1)
        {
            sums.fill(0.0);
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

/// The most lines that a panel holds: half of a second cache.
const MOST_HELD: usize = 2048;

/// Rows laid out for the byte dot product. Laying them costs more than summing them, so those that
/// fit stay here, and later sums take them for the same rows until told to `forget`.
#[derive(Default)]
pub struct Panel {
    lines: Vec<Line>,
    held: bool,
    /// For each four rows, digit 0 of all four, then digit 1, and so on.
    digits: Vec<[u8; 32]>,
}

impl Panel {
    pub fn forget(&mut self) {
        self.held = false;
    }
}

/// Adds sums of codes of 0 to 127 to `out`. Returns Σ w for the weights as they were rounded.
pub fn sum_codes(
    codes: &Matrix<u8>,
    rows: &[u32],
    weights: &[f64],
    wanted: Wanted,
    out: &mut ColumnSums,
    panel: &mut Panel,
) -> f64 {
    let (width, planes) = (padded(codes.columns()), 1 + usize::from(wanted.answered));
    let all = planes * width.div_ceil(64) * rows.len().div_ceil(4);
    let (held, holds) = (panel.held, all <= MOST_HELD);
    let needed = if holds { all } else { planes * BLOCK / 4 };
    if panel.lines.len() < needed {
        panel.lines.resize(needed, Line::ZERO);
        panel.digits.resize(BLOCK / 4, [0; 32]);
    }
    panel.held = holds;
    let [weighted, total, squares, weighted_answered, answered] = out.planes_mut();
    let (mut weight_sum, mut start) = (0.0, 0);
    vectorized!(simd => for (rows, weights) in rows.chunks(BLOCK).zip(weights.chunks(BLOCK)) {
        let quads = rows.len().div_ceil(4);
        let digits = &mut panel.digits[..quads];
        let (precision, sum) = cut_digits(simd, weights, digits);
        weight_sum += sum;
        for column in (0..width).step_by(64) {
            let span = column..(column + 64).min(width);
            let (strip, marks) = panel.lines[start..start + planes * quads].split_at_mut(quads);
            start += if holds { planes * quads } else { 0 };
            if !held {
                u8::lay(simd, codes, rows, column, strip);
                for (marks, line) in marks.iter_mut().zip(&*strip) {
                    marks.0.iter_mut().zip(&line.0).for_each(|(mark, &code)| *mark = code.min(1));
                }
            }
            if wanted.values {
                weigh_strip(simd, strip, digits, precision, &mut weighted[span.clone()]);
                if wanted.moments {
                    sum_strip::<_, true>(simd, strip, &mut squares[span.clone()]);
                    sum_strip::<_, false>(simd, strip, &mut total[span.clone()]);
                }
            }
            if wanted.answered {
                weigh_strip(simd, marks, digits, precision, &mut weighted_answered[span.clone()]);
                if wanted.moments {
                    sum_strip::<_, false>(simd, marks, &mut answered[span]);
                }
            }
        }
    });
    weight_sum
}

/// How many digits some weights need.
#[derive(Clone, Copy)]
enum Precision {
    One,
    Two,
    /// With the value of a unit in the last.
    Six(f64),
}

/// Also returns Σ w.
#[inline(always)]
fn cut_digits<S: Lanes>(simd: S, weights: &[f64], digits: &mut [[u8; 32]]) -> (Precision, f64) {
    /// Adding this rounds to an integer, which the float's low bits then hold.
    const ROUND: f64 = 1.5 * (1u64 << 52) as f64;
    /// Adding this and flipping the same bits turns unsigned digits into signed ones.
    const BIAS: u64 = 0x8080_8080_8080;
    let (quads, rest) = weights.as_chunks::<4>();
    let last = std::array::from_fn(|place| rest.get(place).copied().unwrap_or(0.0));
    let quad = |place: usize| f64x4::load_array_ref(simd, quads.get(place).unwrap_or(&last));
    let (mut largest, mut fractions) = (u64x4::splat(simd, 0), u64x4::splat(simd, 0));
    for quad in (0..digits.len()).map(quad) {
        largest = largest.max(quad.abs().to_bits());
        fractions |= ((quad + ROUND) - ROUND - quad).abs().to_bits();
    }
    let (largest, whole) = (largest.reduce_max(), fractions.simd_eq(0).all_true());
    let (precision, unit) = match f64::from_bits(largest) {
        ..=127.0 if whole => (Precision::One, 1.0),
        ..32_000.0 if whole => (Precision::Two, 1.0),
        _ => {
            let unit = f64::from_bits(((largest >> 52).max(100) - 45) << 52);
            (Precision::Six(unit), unit)
        }
    };
    let (by_digit, scale) = (
        u8x32::from_fn(simd, |byte| (byte % 4 * 8 + byte / 4) as u8),
        unit.recip(),
    );
    let mut sum = u64x4::splat(simd, 0);
    for (place, digits) in digits.iter_mut().enumerate() {
        let whole = (quad(place) * scale + ROUND).to_bits() - ROUND.to_bits();
        sum += whole;
        let signed: u8x32<S> = ((whole + BIAS) ^ BIAS).bitcast();
        signed.swizzle_dyn(by_digit).store_array(digits);
    }
    (precision, sum.reduce_sum() as i64 as f64 * unit)
}

#[inline(always)]
fn weigh_strip<S: Lanes>(
    simd: S,
    strip: &[Line],
    digits: &[[u8; 32]],
    precision: Precision,
    out: &mut [f64],
) {
    match precision {
        Precision::One => weigh_digits::<S, 1>(simd, strip, digits, 1.0, out),
        Precision::Two => weigh_digits::<S, 2>(simd, strip, digits, 1.0, out),
        Precision::Six(unit) => weigh_digits::<S, 6>(simd, strip, digits, unit, out),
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
        if DIGITS == 1 {
            flush_row::<S, u8>(sums[0], unit, out);
        }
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

/// Adds sums of floats to `out`: the weighted sums of `x`, and with `moments` the unweighted ones too.
pub fn sum_floats(
    values: &Matrix<f64>,
    rows: &[u32],
    weights: &[f64],
    moments: bool,
    out: &mut ColumnSums,
) {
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
    let (width, view) = (S::f64s::LEN, values.view());
    for column in (0..values.columns()).step_by(4 * width) {
        let mut sums = [[f64::zero(simd); 3]; 4];
        for (&row, &weight) in rows.iter().zip(weights) {
            let vectors = view.run(row, column, 4 * width).chunks_exact(width);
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
