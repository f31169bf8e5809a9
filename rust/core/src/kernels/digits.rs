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

/// Cuts weights into at most four digits if they may be `approximate`, or else six, four rows to an entry. Also returns Σ w.
#[inline(always)]
pub fn cut_digits<S: Lanes>(
    simd: S,
    weights: &[f64],
    approximate: bool,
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
    let mut largest = u64x8::splat(simd, 0);
    let mut fractions = u64x8::splat(simd, 0);
    for place in 0..digits.len() {
        let weights = eight(place);
        largest = largest.max(weights.abs().to_bits());
        fractions |= ((weights + ROUND) - ROUND - weights).abs().to_bits();
    }
    let largest = largest.reduce_max();
    let whole = fractions.simd_eq(0).all_true();
    let unit = |bits: u64| f64::from_bits(((largest >> 52).max(100) - bits) << 52);
    let (precision, unit) = match f64::from_bits(largest) {
        ..=127.0 if whole => (Precision::One, 1.0),
        ..32_000.0 if whole => (Precision::Two, 1.0),
        _ if approximate => (Precision::Four(unit(29)), unit(29)),
        _ => (Precision::Six(unit(45)), unit(45)),
    };
    let by_digit = u8x32::from_fn(simd, |byte| (byte % 4 * 8 + byte / 4) as u8);
    let scale = unit.recip();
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
    let mut totals = 0;
    let mut counts = 0;
    for (four, digits) in fours.zip(digits) {
        let codes = u32::from_ne_bytes(four);
        // Codes are below 128, so this carries into a byte's top bit unless it is 0.
        let answered = (codes + 127 * ONES) >> 7 & ONES;
        digits[..4].copy_from_slice(&four);
        digits[4..8].copy_from_slice(&(answered ^ ONES).to_ne_bytes());
        totals += (codes + (codes >> 8)) & 0x00FF_00FF;
        counts += answered;
    }
    let total = f64::from((totals & 0xFFFF) + (totals >> 16));
    let n_blank = n as u32 - (counts.wrapping_mul(ONES) >> 24);
    fill.map_or((Precision::One, total), |fill| {
        (Precision::Filled(fill), total + fill * f64::from(n_blank))
    })
}

/// The greatest code whose products with digits are worth adding up in 16 bits.
const TOP_NARROW: u8 = 15;

/// Some strips of codes, none of which is above `top`, and the digits of their rows' weights.
#[derive(Clone, Copy)]
pub struct Weighing<'a> {
    pub lines: &'a [Line],
    pub top: u8,
    pub digits: &'a [[u8; 32]],
}

impl Weighing<'_> {
    /// Adds each column's weighted sum to `out`.
    pub fn add_to(self, precision: Precision, out: &mut [f64]) {
        assert!(out.len().is_multiple_of(16));
        match precision {
            Precision::One => vectorized!(simd => self.weigh::<_, 1, 1, 4>(simd, [1.0], out)),
            Precision::Two => vectorized!(simd => self.weigh::<_, 2, 1, 4>(simd, [1.0], out)),
            Precision::Filled(fill) => {
                vectorized!(simd => self.weigh::<_, 2, 2, 4>(simd, [1.0, fill], out))
            }
            Precision::Four(unit) => {
                vectorized!(simd => self.weigh::<_, 4, 2, 2>(simd, [unit, unit * 65_536.0], out))
            }
            Precision::Six(unit) => {
                let units = [1.0, 65_536.0, 65_536.0 * 65_536.0].map(|power| unit * power);
                vectorized!(simd => self.weigh::<_, 6, 3, 2>(simd, units, out))
            }
        }
    }

    /// Takes `V` vectors at a time while they last, so that few digits still keep the multipliers
    /// busy. The digits are shared equally among `units`, one or two to each.
    #[inline(always)]
    fn weigh<S: Lanes, const DIGITS: usize, const UNITS: usize, const V: usize>(
        self,
        simd: S,
        units: [f64; UNITS],
        out: &mut [f64],
    ) {
        let width = S::i32s::LEN;
        let mut column = 0;
        while column < out.len() {
            let out = &mut out[column..];
            column += match out.len() / width {
                left if left >= V => self.add_tile::<S, DIGITS, UNITS, V>(simd, column, units, out),
                2.. if V > 2 => self.add_tile::<S, DIGITS, UNITS, 2>(simd, column, units, out),
                _ => self.add_tile::<S, DIGITS, UNITS, 1>(simd, column, units, out),
            };
        }
    }

    /// Returns how many columns it took.
    #[inline(always)]
    fn add_tile<S: Lanes, const DIGITS: usize, const UNITS: usize, const V: usize>(
        self,
        simd: S,
        column: usize,
        units: [f64; UNITS],
        out: &mut [f64],
    ) -> usize {
        let strip = &self.lines[column / 64 * self.digits.len()..];
        let at = column % 64 * 4;
        let mut totals = [[S::i32s::splat(simd, 0); V]; UNITS];
        if S::NARROWS && self.top <= TOP_NARROW {
            // A line adds two products of up to 128 times `top` to each sum of 16 bits.
            let run = usize::from(i8::MAX as u8 / self.top.max(1));
            for (digits, first) in self.digits.chunks(run).zip((0..).step_by(run)) {
                let strip = &strip[first..][..digits.len()];
                let digits = digits.iter().map(|quad| &quad[..]);
                let mut sums = tile::<S, u8, DIGITS, V, true>(simd, strip, at, digits);
                for sum in sums.as_flattened_mut() {
                    *sum = simd.widen_signed_dot4(*sum);
                }
                join::<S, DIGITS, UNITS, V>(sums, &mut totals);
            }
        } else {
            let digits = self.digits.iter().map(|quad| &quad[..]);
            let sums = tile::<S, u8, DIGITS, V, false>(simd, strip, at, digits);
            join::<S, DIGITS, UNITS, V>(sums, &mut totals);
        }
        for (totals, unit) in totals.into_iter().zip(units) {
            flush_row::<S, u8, V>(totals, unit, out);
        }
        V * S::i32s::LEN
    }
}

/// Adds the sums of each unit's one or two digits to its `totals`.
#[inline(always)]
fn join<S: Lanes, const DIGITS: usize, const UNITS: usize, const V: usize>(
    sums: [[S::i32s; V]; DIGITS],
    totals: &mut [[S::i32s; V]; UNITS],
) {
    let each = DIGITS / UNITS;
    for digit in 0..DIGITS {
        for vector in 0..V {
            totals[digit / each][vector] += sums[digit][vector] << (8 * (digit % each) as u32);
        }
    }
}
