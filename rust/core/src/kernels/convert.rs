//! From the caller's numbers to codes and floats.

use std::ops::Range;

use fearless_simd::{f64x8, i64x8, prelude::*, u8x32, u8x64, u64x8};

use super::lanes::Lanes;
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

    #[inline(always)]
    fn codes<S: Simd>(_: S, numbers: &[Self; 32], low: i32) -> [u8; 32] {
        let mut codes = [0; 32];
        for (code, number) in codes.iter_mut().zip(numbers) {
            *code = number.code(low);
        }
        codes
    }
}

/// The low byte of each word.
#[inline(always)]
pub(super) fn low_bytes<S: Simd>([a, b, c, d]: [u64x8<S>; 4]) -> u8x32<S> {
    let (low, high) = a.narrow(b).narrow(c.narrow(d)).split();
    low.narrow(high)
}

#[inline(always)]
fn integer_codes<S: Simd>(simd: S, numbers: &[i64; 8], low: i32) -> u64x8<S> {
    let above: u64x8<S> = (i64x8::load_array_ref(simd, numbers) - i64::from(low)).bitcast();
    let misfit = u64x8::splat(simd, MISFIT.into());
    above.simd_lt(u64::from(TOP_CODE)).select(above + 1, misfit)
}

#[inline(always)]
fn double_codes<S: Simd>(simd: S, numbers: &[f64; 8], low: i32) -> u64x8<S> {
    let numbers = f64x8::load_array_ref(simd, numbers);
    let low = f64::from(low);
    // Adding this leaves the code of the nearest integer in the low bits.
    let shift = 1.5 / f64::EPSILON + 1.0 - low;
    let shifted = numbers.max(low).min(low + f64::from(TOP_CODE - 1)) + shift;
    let misfit = f64x8::splat(simd, f64::from_bits(MISFIT.into()));
    let codes = (shifted - shift).simd_eq(numbers).select(shifted, misfit);
    let blank = f64x8::splat(simd, 0.0);
    numbers.simd_eq(numbers).select(codes, blank).to_bits()
}

/// Implements [`Number::codes`] by a function of eight numbers, for a type of eight bytes. The
/// compiler vectorises those badly unaided.
macro_rules! wide_codes {
    ($function:ident) => {
        #[inline(always)]
        fn codes<S: Simd>(simd: S, numbers: &[Self; 32], low: i32) -> [u8; 32] {
            let mut words = [u64x8::splat(simd, 0); 4];
            for (words, eight) in words.iter_mut().zip(numbers.as_chunks().0) {
                *words = $function(simd, eight, low);
            }
            low_bytes(words).to_array()
        }
    };
}

/// `$wide` holds any difference between the type and a `low` within its range.
macro_rules! integers {
    ($($type:ty: $wide:ty $(=> $codes:ident)?),*) => {$(
        impl Number for $type {
            $(wide_codes!($codes);)?
            #[inline(always)]
            fn code(self, low: i32) -> u8 {
                let above = (self as $wide).wrapping_sub(low as $wide);
                // From a negative `low`, the highest unsigned numbers would wrap round to codes.
                let highest = (i64::from(low) + i64::from(TOP_CODE - 1)).min(Self::MAX.into()) as Self;
                if (0..TOP_CODE as $wide).contains(&above) & (self <= highest) { above as u8 + 1 } else { MISFIT }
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
integers!(u8: u8, i8: i16, i16: i32, i32: i32, i64: i64 => integer_codes);

macro_rules! floats {
    ($($type:ty $(=> $codes:ident)?),*) => {$(
        impl Number for $type {
            $(wide_codes!($codes);)?
            #[inline(always)]
            fn code(self, low: i32) -> u8 {
                // Adding this leaves the nearest integer in the low bits, with no branch.
                const ROUND: $type = 1.5 / <$type>::EPSILON;
                let rounded = self + ROUND;
                let low_code = low as $type;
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
floats!(f32, f64 => double_codes);

/// Codes all the whole runs of 64 numbers, and returns how many numbers that is.
#[inline(always)]
fn code_runs<S: Lanes, T: Number>(simd: S, numbers: &[T], low: i32, out: &mut [u8]) -> usize {
    /// How many bytes ahead to ask for numbers. The processor's own guesses stop at each page.
    const AHEAD: usize = 2048;
    let runs = numbers.as_chunks::<64>().0;
    for (run, out) in runs.iter().zip(out.as_chunks_mut::<64>().0) {
        for line in 0..size_of::<T>() {
            simd.prefetch::<false, _>(run, (AHEAD + 64 * line) / size_of::<T>());
        }
        for (numbers, out) in run.as_chunks().0.iter().zip(out.as_chunks_mut().0) {
            *out = T::codes(simd, numbers, low);
        }
    }
    64 * runs.len()
}

impl<T: Number> Numbers for &[T] {
    fn codes(&self, start: usize, low: i32, blanks: &[f64], out: &mut [u8]) {
        let numbers = &self[start..start + out.len()];
        vectorized!(simd => {
            let done = code_runs(simd, numbers, low, out);
            for (out, number) in out[done..].iter_mut().zip(&numbers[done..]) {
                *out = number.code(low);
            }
            for blank in blanks.iter().filter_map(|&blank| T::holding(blank)) {
                match blank.code(low) {
                    MISFIT => for (out, &number) in out.iter_mut().zip(numbers) {
                        *out &= u8::from(number == blank).wrapping_sub(1);
                    },
                    code => for out in &mut *out {
                        *out &= u8::from(*out == code).wrapping_sub(1);
                    },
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
    let view = cells.view();
    let length = cells.columns().next_multiple_of(8);
    let first = || Vector::from(view.run(rows.start, 0, length));
    let mut ends = [first(), first(), Vector::zeros(length)];
    let [least, most, n_whole] = &mut ends;
    let (smallest, has_nan) = vectorized!(simd => {
        let zero = f64x8::splat(simd, 0.0);
        let one = f64x8::splat(simd, 1.0);
        let mut smallest = one;
        let mut nans = zero;
        for top in rows.clone().step_by(8) {
            let mut column = 0;
            let some = top..rows.end.min(top + 8);
            let ahead: [u32; 8] = std::array::from_fn(|place| top + 8 + place as u32);
            pass(simd, [least, most, n_whole], [], #[inline(always)] |[mut least, mut most, mut n_whole], []| {
                if view.exceeds_l2() {
                    view.stream(simd, &ahead, column, 8);
                }
                for row in some.clone() {
                    let x = f64x8::from_slice(simd, view.run(row, column, 8));
                    let whole = x.simd_eq(x.round_ties_even()).select(one, zero);
                    least = least.min(x);
                    most = most.max(x);
                    n_whole += whole;
                    // Adding 1 to a whole number puts 0 out of the way.
                    smallest = smallest.min(x.abs() + whole);
                    // An infinity gives NaN here too.
                    nans = x.mul_add(zero, nans);
                }
                column += 8;
                [least, most, n_whole]
            });
        }
        (smallest.reduce_min(), nans.reduce_sum().is_nan())
    });
    let is_within = |ends: &[f64]| ends.iter().all(|end| end.abs() <= largest);
    let is_usual = !has_nan && smallest >= largest.recip() && is_within(least) && is_within(most);
    for count in n_whole.iter_mut() {
        *count = rows.len() as f64 - *count;
    }
    is_usual.then_some(ends)
}
