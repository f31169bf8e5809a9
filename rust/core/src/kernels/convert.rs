//! From the caller's numbers to codes and floats.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*, u8x64, u64x8};

use super::matrix::Rows;
use super::{Matrix, Vector, pass, vectorized};

/// The highest code. Products of codes this small cannot saturate.
pub const TOP_CODE: u8 = 127;
/// Stands for a number that has no code.
pub(super) const MISFIT: u8 = u8::MAX;

/// A run of numbers of any one type.
pub trait Numbers: Sync {
    /// Codes the numbers from `start` on: 0 for a blank, 1 for `low`, 2 for `low + 1`, and so on.
    fn codes(&self, start: usize, low: i32, blanks: &[f64], out: &mut [u8]);

    /// Reads every `step`th number from `start` on, with NaN for a blank.
    fn floats(&self, start: usize, step: usize, blanks: &[f64], out: &mut [f64]);
}

trait Number: Copy + PartialEq + Sync {
    fn code(self, low: i32) -> u8;
    fn float(self) -> f64;
    /// A blank code as this type would hold it.
    fn holding(blank: f64) -> Option<Self>;
}

/// `$wide` holds any difference between the type and a `low` within its range.
macro_rules! integers {
    ($($type:ty: $wide:ty),*) => {$(
        impl Number for $type {
            #[inline(always)]
            fn code(self, low: i32) -> u8 {
                let above = (self as $wide).wrapping_sub(low as $wide);
                if (0..TOP_CODE as $wide).contains(&above) { above as u8 + 1 } else { MISFIT }
            }
            #[inline(always)]
            fn float(self) -> f64 {
                self as f64
            }
            fn holding(blank: f64) -> Option<Self> {
                (blank as Self as f64 == blank).then_some(blank as Self)
            }
        }
    )*};
}
integers!(u8: u8, i8: i16, i16: i32, i32: i32, i64: i64);

macro_rules! floats {
    ($($type:ty),*) => {$(
        impl Number for $type {
            #[inline(always)]
            fn code(self, low: i32) -> u8 {
                // Adding this leaves the nearest integer in the low bits, with no branch.
                const ROUND: $type = 1.5 / <$type>::EPSILON;
                let (rounded, low_code) = (self + ROUND, low as $type);
                let fits = (rounded - ROUND == self) & (self >= low_code) & (self < low_code + TOP_CODE as $type);
                let code = (rounded.to_bits() as u8).wrapping_sub(low as u8).wrapping_add(1);
                if fits { code } else if self.is_nan() { 0 } else { MISFIT }
            }
            #[inline(always)]
            fn float(self) -> f64 {
                self.into()
            }
            fn holding(blank: f64) -> Option<Self> {
                Some(blank as Self)
            }
        }
    )*};
}
floats!(f32, f64);

impl<T: Number> Numbers for &[T] {
    fn codes(&self, start: usize, low: i32, blanks: &[f64], out: &mut [u8]) {
        let numbers = &self[start..start + out.len()];
        vectorized!({
            out.iter_mut()
                .zip(numbers)
                .for_each(|(out, number)| *out = number.code(low));
            for blank in blanks.iter().filter_map(|&blank| T::holding(blank)) {
                for (out, &number) in out.iter_mut().zip(numbers) {
                    *out &= u8::from(number == blank).wrapping_sub(1);
                }
            }
        })
    }

    fn floats(&self, start: usize, step: usize, blanks: &[f64], out: &mut [f64]) {
        let numbers = &self[start..];
        vectorized!({
            match step {
                1 => out
                    .iter_mut()
                    .zip(numbers)
                    .for_each(|(out, number)| *out = number.float()),
                _ => out
                    .iter_mut()
                    .enumerate()
                    .for_each(|(place, out)| *out = numbers[place * step].float()),
            }
            for blank in blanks
                .iter()
                .filter_map(|&blank| T::holding(blank))
                .map(T::float)
            {
                out.iter_mut()
                    .for_each(|value| *value = if *value == blank { f64::NAN } else { *value });
            }
        })
    }
}

/// Widens `ends` to take in some rows of codes: for each column, the least code with blanks
/// counted, the least without them less 1, and the greatest.
pub fn code_ends(view: Rows<u8>, rows: Range<usize>, ends: &mut [[[u8; 64]; 3]]) {
    vectorized!(simd => for (strip, [least, answered, most]) in ends.iter_mut().enumerate() {
        let mut found = (u8x64::load_array_ref(simd, least), u8x64::load_array_ref(simd, answered), u8x64::load_array_ref(simd, most));
        for row in rows.start as u32..rows.end as u32 {
            let codes = u8x64::from_slice(simd, view.run(row, 64 * strip, 64));
            // Taking 1 from each code wraps a blank round to the top, out of the minimum's way.
            found = (found.0.min(codes), found.1.min(codes - 1), found.2.max(codes));
        }
        found.0.store_array(least);
        found.1.store_array(answered);
        found.2.store_array(most);
    })
}

/// For each column of some `rows`: the least cell, the greatest, and how many are not whole numbers.
/// None if any is NaN, or is beyond `largest` in size, or nearer 0 than its inverse without being 0.
pub fn float_ends(cells: &Matrix<f64>, rows: Range<u32>, largest: f64) -> Option<[Vector; 3]> {
    let (view, length) = (cells.view(), cells.columns().next_multiple_of(8));
    let first = || Vector::from(view.run(rows.start, 0, length));
    let mut ends = [first(), first(), Vector::zeros(length)];
    let [least, most, fraction] = &mut ends;
    let is_usual = vectorized!(simd => {
        // The bits of a size rise with it, and go on through infinity to NaN. Taking 1 puts 0 out of the way.
        let (view, mut sizes) = (view, (u64x8::splat(simd, u64::MAX), u64x8::splat(simd, 0)));
        for top in rows.clone().step_by(8) {
            let (mut column, some) = (0, top..rows.end.min(top + 8));
            let ahead: [u32; 8] = std::array::from_fn(|place| top + 8 + place as u32);
            pass(simd, [least, most, fraction], [], #[inline(always)] |mut found, []| {
                if column % 32 == 0 && view.is_distant() {
                    view.stream(simd, &ahead, column, 32);
                }
                for row in some.clone() {
                    let x = f64x8::from_slice(simd, view.run(row, column, 8));
                    found = [found[0].min(x), found[1].max(x), x.simd_eq(x.round_ties_even()).select(found[2], found[2] + 1.0)];
                    sizes = (sizes.0.min(x.abs().to_bits() - 1), sizes.1.max(x.abs().to_bits()));
                }
                column += 8;
                found
            });
        }
        sizes.0.reduce_min() >= largest.recip().to_bits().saturating_sub(1) && sizes.1.reduce_max() <= largest.to_bits()
    });
    is_usual.then_some(ends)
}
