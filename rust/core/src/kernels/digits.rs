//! Weighting rows of codes.
//!
//! To weight codes, the weights are cut into signed base-256 digits, so the byte dot product does
//! all the multiplying and every sum is an exact integer. Six digits keep 46 bits, which errs no
//! more than adding floats does, and four keep 30. Small whole weights, such as test scores, need one or two.

use fearless_simd::{f64x8, prelude::*, u8x32, u8x64, u64x8};

use super::lanes::Lanes;
use super::tile::{Line, flush_row, tile};
use super::{inlined, vectorized};

/// How many digits some weights need.
#[derive(Clone, Copy)]
pub enum Precision {
    One,
    Two,
    /// With the value of a unit in the last.
    Four(f64),
    Six(f64),
    /// A code, and 1 for a blank, which has this value.
    Filled(f64),
}

/// Cuts weights into at most four digits if they may be `rough`, or else six, four rows to an entry. Also returns Σ w.
#[inline(always)]
pub fn cut_digits<S: Lanes>(
    simd: S,
    weights: &[f64],
    rough: bool,
    digits: &mut [[u8; 32]],
) -> (Precision, f64) {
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
    let unit = |bits: u64| f64::from_bits(((largest >> 52).max(100) - bits) << 52);
    let (precision, unit) = match f64::from_bits(largest) {
        ..=127.0 if whole => (Precision::One, 1.0),
        ..32_000.0 if whole => (Precision::Two, 1.0),
        _ if rough => (Precision::Four(unit(29)), unit(29)),
        _ => (Precision::Six(unit(45)), unit(45)),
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

/// The same for weights that are `n` codes, padded with zeros. A blank counts as any `fill`.
pub fn copy_digits(
    fours: impl Iterator<Item = [u8; 4]>,
    n: usize,
    fill: Option<f64>,
    digits: &mut [[u8; 32]],
) -> (Precision, f64) {
    const ONES: u32 = 0x0101_0101;
    // Each sum is kept in two or four lanes of a word. A block of rows cannot overflow them.
    let (mut totals, mut counts) = (0, 0);
    for (four, digits) in fours.zip(digits) {
        let codes = u32::from_ne_bytes(four);
        // Codes are below 128, so this carries into a byte's top bit unless it is 0.
        let answered = (codes + 127 * ONES) >> 7 & ONES;
        digits[..4].copy_from_slice(&four);
        digits[4..8].copy_from_slice(&(answered ^ ONES).to_ne_bytes());
        (totals, counts) = (
            totals + ((codes + (codes >> 8)) & 0x00FF_00FF),
            counts + answered,
        );
    }
    let total = f64::from((totals & 0xFFFF) + (totals >> 16));
    let n_blank = n as u32 - (counts.wrapping_mul(ONES) >> 24);
    fill.map_or((Precision::One, total), |fill| {
        (Precision::Filled(fill), total + fill * f64::from(n_blank))
    })
}

/// Adds to `out` each column of some strips, weighted by the `digits` of its rows.
pub fn weigh(lines: &[Line], digits: &[[u8; 32]], precision: Precision, out: &mut [f64]) {
    assert!(out.len().is_multiple_of(16));
    match precision {
        Precision::One => {
            vectorized!(simd => weigh_digits::<_, 1, 1, 4>(simd, lines, digits, [1.0], out))
        }
        Precision::Two => {
            vectorized!(simd => weigh_digits::<_, 2, 1, 4>(simd, lines, digits, [1.0], out))
        }
        Precision::Filled(fill) => {
            vectorized!(simd => weigh_digits::<_, 2, 2, 4>(simd, lines, digits, [1.0, fill], out))
        }
        Precision::Four(unit) => {
            vectorized!(simd => weigh_digits::<_, 4, 2, 2>(simd, lines, digits, [unit, unit * 65_536.0], out))
        }
        Precision::Six(unit) => {
            let units = [1.0, 65_536.0, 65_536.0 * 65_536.0].map(|power| unit * power);
            vectorized!(simd => weigh_digits::<_, 6, 3, 2>(simd, lines, digits, units, out))
        }
    }
}

/// Takes `V` vectors at a time while they last, so that few digits still keep the multipliers busy.
/// The digits are shared equally among `units`, one or two to each.
#[inline(always)]
fn weigh_digits<S: Lanes, const DIGITS: usize, const UNITS: usize, const V: usize>(
    simd: S,
    lines: &[Line],
    digits: &[[u8; 32]],
    units: [f64; UNITS],
    out: &mut [f64],
) {
    let (width, mut column) = (S::i32s::LEN, 0);
    while column < out.len() {
        let (strip, at) = (&lines[column / 64 * digits.len()..], column % 64 * 4);
        let out = &mut out[column..];
        column += match out.len() / width {
            left if left >= V => {
                weigh_tile::<S, DIGITS, UNITS, V>(simd, strip, at, digits, units, out)
            }
            2.. if V > 2 => weigh_tile::<S, DIGITS, UNITS, 2>(simd, strip, at, digits, units, out),
            _ => weigh_tile::<S, DIGITS, UNITS, 1>(simd, strip, at, digits, units, out),
        };
    }
}

/// Returns how many columns it took.
#[inline(always)]
fn weigh_tile<S: Lanes, const DIGITS: usize, const UNITS: usize, const V: usize>(
    simd: S,
    strip: &[Line],
    at: usize,
    digits: &[[u8; 32]],
    units: [f64; UNITS],
    out: &mut [f64],
) -> usize {
    let sums =
        tile::<S, u8, DIGITS, V, false>(simd, strip, at, digits.iter().map(|quad| &quad[..]));
    for (pair, unit) in sums.chunks(DIGITS / UNITS).zip(units) {
        let mut joined = pair[0];
        if let Some(high) = pair.get(1) {
            joined
                .iter_mut()
                .zip(high)
                .for_each(|(low, &high)| *low += high << 8);
        }
        flush_row::<S, u8, V>(joined, unit, out);
    }
    V * S::i32s::LEN
}
