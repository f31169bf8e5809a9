//! Column sums over some rows: plain, squared, and weighted by a number for each row.
//!
//! To weight codes, the weights are cut into signed base-256 digits, so the byte dot product does
//! all the multiplying and every sum is an exact integer. Six digits keep 46 bits, which errs no
//! more than adding floats does; small whole weights, such as test scores, need one or two.

use fearless_simd::{f64x8, prelude::*, u8x32, u8x64, u64x8};

use super::lanes::Lanes;
use super::tile::{Cell, Line, flush_row, map_codes, tile};
use super::{Matrix, Vector, inlined, padded, vectorized};

/// Rows and strips at a time. They fit the first cache, and two digits' sums fit 32 bits.
const BLOCK: usize = 128;
const GROUP: usize = 4;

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
    let needed = if holds {
        all
    } else {
        planes * GROUP * BLOCK / 4
    };
    if panel.lines.len() < needed {
        panel.lines.resize(needed, Line::ZERO);
        panel.digits.resize(BLOCK / 4, [0; 32]);
    }
    panel.held = holds;
    let (mut weight_sum, mut start) = (0.0, 0);
    for (rows, weights) in rows.chunks(BLOCK).zip(weights.chunks(BLOCK)) {
        let quads = rows.len().div_ceil(4);
        let (precision, sum) = vectorized!(simd => cut_digits(simd, weights, &mut panel.digits));
        let digits = &panel.digits[..quads];
        weight_sum += sum;
        for column in (0..width).step_by(64 * GROUP) {
            let span = column..(column + 64 * GROUP).min(width);
            let size = quads * span.len().div_ceil(64);
            let (lines, marks) = panel.lines[start..start + planes * size].split_at_mut(size);
            start += if holds { planes * size } else { 0 };
            if !held {
                vectorized!(simd => u8::lay(simd, codes, rows, column, lines));
            }
            if wanted.values {
                weigh(lines, digits, precision, &mut out.weighted[span.clone()]);
                if wanted.moments {
                    tally::<true>(
                        lines,
                        quads,
                        &mut out.total[span.clone()],
                        &mut out.squares[span.clone()],
                    );
                }
            }
            if wanted.answered {
                if !held {
                    marks.copy_from_slice(lines);
                    map_codes(marks, |code| code.min(1));
                }
                weigh(
                    marks,
                    digits,
                    precision,
                    &mut out.weighted_answered[span.clone()],
                );
                if wanted.moments {
                    tally::<false>(marks, quads, &mut out.answered[span], &mut []);
                }
            }
        }
    }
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
    let (eights, rest) = weights.as_chunks::<8>();
    let last = std::array::from_fn(|place| rest.get(place).copied().unwrap_or(0.0));
    let eight = inlined(
        #[inline(always)]
        |place: usize| f64x8::load_array_ref(simd, eights.get(place).unwrap_or(&last)),
    );
    let digits = &mut digits.as_chunks_mut::<2>().0[..weights.len().div_ceil(8)];
    let (mut largest, mut fractions) = (u64x8::splat(simd, 0), u64x8::splat(simd, 0));
    for place in 0..digits.len() {
        let weights = eight(place);
        largest = largest.max(weights.abs().to_bits());
        fractions |= ((weights + ROUND) - ROUND - weights).abs().to_bits();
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
    let mut sum = u64x8::splat(simd, 0);
    for (place, [first, second]) in digits.iter_mut().enumerate() {
        let whole = (eight(place) * scale + ROUND).to_bits() - ROUND.to_bits();
        sum += whole;
        let signed: u8x64<S> = ((whole + BIAS) ^ BIAS).bitcast();
        let (low, high) = signed.split();
        low.swizzle_dyn(by_digit).store_array(first);
        high.swizzle_dyn(by_digit).store_array(second);
    }
    (precision, sum.reduce_sum() as i64 as f64 * unit)
}

fn weigh(lines: &[Line], digits: &[[u8; 32]], precision: Precision, out: &mut [f64]) {
    match precision {
        Precision::One => {
            vectorized!(simd => weigh_digits::<_, 1, 4>(simd, lines, digits, 1.0, out))
        }
        Precision::Two => {
            vectorized!(simd => weigh_digits::<_, 2, 4>(simd, lines, digits, 1.0, out))
        }
        Precision::Six(unit) => {
            vectorized!(simd => weigh_digits::<_, 6, 2>(simd, lines, digits, unit, out))
        }
    }
}

/// Takes `V` vectors at a time while they last, so that few digits still keep the multipliers busy.
#[inline(always)]
fn weigh_digits<S: Lanes, const DIGITS: usize, const V: usize>(
    simd: S,
    lines: &[Line],
    digits: &[[u8; 32]],
    unit: f64,
    out: &mut [f64],
) {
    let span = V * S::i32s::LEN;
    for (out, column) in out.chunks_mut(span).zip((0..).step_by(span)) {
        let (strip, at) = (&lines[column / 64 * digits.len()..], column % 64 * 4);
        if out.len() == span {
            weigh_tile::<S, DIGITS, V>(simd, strip, at, digits, unit, out);
        } else if V > 2 {
            weigh_tile::<S, DIGITS, 2>(simd, strip, at, digits, unit, out);
        }
    }
}

#[inline(always)]
fn weigh_tile<S: Lanes, const DIGITS: usize, const V: usize>(
    simd: S,
    strip: &[Line],
    at: usize,
    digits: &[[u8; 32]],
    unit: f64,
    out: &mut [f64],
) {
    let sums = tile::<S, u8, DIGITS, V>(simd, strip, at, digits.iter().map(|quad| &quad[..]));
    let mut scale = unit;
    for pair in sums.chunks(2) {
        let mut joined = pair[0];
        if let Some(high) = pair.get(1) {
            joined
                .iter_mut()
                .zip(high)
                .for_each(|(low, &high)| *low += high << 8);
        }
        flush_row::<S, u8, V>(joined, scale, out);
        scale *= 65_536.0;
    }
}

/// Adds each column's total and, if asked, its sum of `SQUARES`.
fn tally<const SQUARES: bool>(
    lines: &[Line],
    depth: usize,
    totals: &mut [f64],
    squares: &mut [f64],
) {
    vectorized!(simd => tally_columns::<_, SQUARES>(simd, lines, depth, totals, squares))
}

#[inline(always)]
fn tally_columns<S: Lanes, const SQUARES: bool>(
    simd: S,
    lines: &[Line],
    depth: usize,
    totals: &mut [f64],
    squares: &mut [f64],
) {
    let (width, ones) = (S::u8s::LEN, S::u8s::splat(simd, 1));
    for column in (0..totals.len()).step_by(2 * S::i32s::LEN) {
        let (mut plain, mut squared) = ([u8::zero(simd); 2], [u8::zero(simd); 2]);
        for line in &lines[column / 64 * depth..][..depth] {
            for (place, codes) in line.0[column % 64 * 4..][..2 * width]
                .chunks_exact(width)
                .enumerate()
            {
                let codes = S::u8s::from_slice(simd, codes);
                (plain[place], squared[place]) = (
                    simd.dot4(plain[place], codes, ones),
                    simd.dot4(squared[place], codes, codes),
                );
            }
        }
        flush_row::<S, u8, 2>(plain, 1.0, &mut totals[column..]);
        if SQUARES {
            flush_row::<S, u8, 2>(squared, 1.0, &mut squares[column..]);
        }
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
