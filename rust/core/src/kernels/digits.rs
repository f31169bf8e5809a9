//! Weighting rows of codes.
//!
//! To weight codes, the weights are cut into signed base-256 digits, so the byte dot product does
//! all the multiplying and every sum is an exact integer. Six digits keep 46 bits, which errs no
//! more than adding floats does; small whole weights, such as test scores, need one or two.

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
    Six(f64),
}

/// Cuts weights into digits, four rows to an entry. Also returns Σ w.
#[inline(always)]
pub fn cut_digits<S: Lanes>(simd: S, weights: &[f64], digits: &mut [[u8; 32]]) -> (Precision, f64) {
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

/// Adds to `out` each column of some strips, weighted by the `digits` of its rows.
pub fn weigh(lines: &[Line], digits: &[[u8; 32]], precision: Precision, out: &mut [f64]) {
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
