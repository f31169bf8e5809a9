//! Arithmetic on whole vectors, column by column.

use fearless_simd::{f64x8, prelude::*};

/// Replaces `outputs` with what `step` makes of them and of `inputs`, eight columns at a time.
///
/// The first output's length, a multiple of 8, is the one that counts. The compiler can vectorise
/// such loops unaided, but its checks that the slices do not overlap cost as much as a short loop.
#[inline(always)]
pub fn pass<S: Simd, const O: usize, const I: usize>(
    simd: S,
    outputs: [&mut [f64]; O],
    inputs: [&[f64]; I],
    mut step: impl FnMut([f64x8<S>; O], [f64x8<S>; I]) -> [f64x8<S>; O],
) {
    assert!(outputs[0].len().is_multiple_of(8));
    let length = outputs[0].len() / 8;
    let mut written: [&mut [[f64; 8]]; O] = std::array::from_fn(|_| Default::default());
    let mut read: [&[[f64; 8]]; I] = [&[]; I];
    for (vectors, output) in written.iter_mut().zip(outputs) {
        *vectors = &mut output.as_chunks_mut().0[..length];
    }
    for (vectors, input) in read.iter_mut().zip(inputs) {
        *vectors = &input.as_chunks().0[..length];
    }
    for place in 0..length {
        let mut old = [f64x8::splat(simd, 0.0); O];
        let mut given = [f64x8::splat(simd, 0.0); I];
        for which in 0..O {
            old[which] = f64x8::load_array_ref(simd, &written[which][place]);
        }
        for which in 0..I {
            given[which] = f64x8::load_array_ref(simd, &read[which][place]);
        }
        let new = step(old, given);
        for which in 0..O {
            new[which].store_array(&mut written[which][place]);
        }
    }
}

/// `columnwise!(simd, [a: x] <- [b: y] => [a + b])` adds `y` to `x`, running [`pass`] at the best vector level.
macro_rules! columnwise {
    ($simd:ident, [$($old:tt: $output:expr),*] <- [$($given:tt: $input:expr),*] => $body:expr) => {
        $crate::kernels::vectorized!($simd => $crate::kernels::pass(
            $simd,
            [$(&mut $output[..]),*],
            [$(&$input[..]),*],
            #[inline(always)] |[$($old),*], [$($given),*]| $body,
        ))
    };
}
pub(crate) use columnwise;
