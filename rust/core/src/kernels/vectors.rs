//! Sums over plain vectors. Each keeps the same running sums at every level, so levels add alike.

use fearless_simd::{f64x8, prelude::*};

use super::lanes::Lanes;
use super::vectorized;

/// The last, short vector of a slice, made up with `filler`.
#[inline(always)]
fn tail<S: Lanes>(simd: S, values: &[f64], filler: f64) -> f64x8<S> {
    let short = values.len() % 8;
    match values.last_chunk() {
        Some(last) => {
            let places = f64x8::from_fn(simd, |lane| (8 - lane) as f64);
            places.simd_le(short as f64).select(
                f64x8::load_array_ref(simd, last),
                f64x8::splat(simd, filler),
            )
        }
        None => f64x8::from_fn(simd, |lane| values.get(lane).copied().unwrap_or(filler)),
    }
}

pub fn sum(values: &[f64]) -> f64 {
    vectorized!(simd => {
        let mut sum = tail(simd, values, 0.0);
        for vector in values.as_chunks().0 {
            sum += f64x8::load_array_ref(simd, vector);
        }
        sum.reduce_sum()
    })
}

/// `Σ a b`, for slices of one length.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    vectorized!(simd => {
        // Four running sums, so that each addition need not wait for the last.
        let (a_long, a_short) = a.as_chunks::<32>();
        let (b_long, b_short) = b.as_chunks::<32>();
        let mut sums = [f64x8::splat(simd, 0.0); 4];
        for (a, b) in a_long.iter().zip(b_long) {
            for (sum, (a, b)) in sums.iter_mut().zip(a.as_chunks().0.iter().zip(b.as_chunks().0)) {
                *sum = f64x8::load_array_ref(simd, a).mul_add(f64x8::load_array_ref(simd, b), *sum);
            }
        }
        let whole = a.len().is_multiple_of(8);
        let mut sum = if whole { f64x8::splat(simd, 0.0) } else { tail(simd, a, 0.0) * tail(simd, b, 0.0) };
        for (a, b) in a_short.as_chunks().0.iter().zip(b_short.as_chunks().0) {
            sum = f64x8::load_array_ref(simd, a).mul_add(f64x8::load_array_ref(simd, b), sum);
        }
        ((sums[0] + sums[1]) + (sums[2] + sums[3]) + sum).reduce_sum()
    })
}

/// `Σ w a` for each `a` of `others`, and `Σ w² b`, for slices of one length that is a multiple of 16.
pub fn dots<const N: usize>(weights: &[f64], others: [&[f64]; N], b: &[f64]) -> ([f64; N], f64) {
    assert!(weights.len().is_multiple_of(16) && b.len() >= weights.len());
    let weights = weights.as_chunks::<16>().0;
    let b = b.as_chunks::<16>().0;
    let others = others.map(|other| &other.as_chunks::<16>().0[..weights.len()]);
    vectorized!(simd => {
        let zero = f64x8::splat(simd, 0.0);
        let mut sums = [[zero; 2]; N];
        let mut squares = [zero; 2];
        for (place, (weights, b)) in weights.iter().zip(b).enumerate() {
            for half in 0..2 {
                let load = |values: &[f64; 16]| f64x8::from_slice(simd, &values[8 * half..][..8]);
                let weights = load(weights);
                squares[half] = (weights * weights).mul_add(load(b), squares[half]);
                for (sum, other) in sums.iter_mut().zip(others) {
                    sum[half] = weights.mul_add(load(&other[place]), sum[half]);
                }
            }
        }
        let mut totals = [0.0; N];
        totals.iter_mut().zip(sums).for_each(|(total, [a, b])| *total = (a + b).reduce_sum());
        (totals, (squares[0] + squares[1]).reduce_sum())
    })
}

/// `out += scale × values`
pub fn add_scaled(out: &mut [f64], scale: f64, values: &[f64]) {
    vectorized!(
        out.iter_mut()
            .zip(values)
            .for_each(|(out, value)| *out += scale * value)
    )
}

/// The least and the greatest of some numbers.
pub fn extremes(values: &[f64]) -> (f64, f64) {
    vectorized!(simd => {
        let mut least = tail(simd, values, values[0]);
        let mut most = least;
        for vector in values.as_chunks().0 {
            let vector = f64x8::load_array_ref(simd, vector);
            least = least.min(vector);
            most = most.max(vector);
        }
        (least.reduce_min(), most.reduce_max())
    })
}

/// Two variables' means, and their sums of squares and products about those means.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pair {
    pub n: f64,
    pub means: [f64; 2],
    /// Exactly 0 for a variable whose values differ only by rounding.
    pub squares: [f64; 2],
    pub products: f64,
}

impl Pair {
    /// From slices of one length, which is not 0.
    pub fn of(a: &[f64], b: &[f64]) -> Self {
        assert_eq!(a.len(), b.len());
        // Measuring from the first value keeps one pass accurate, however far the mean is from 0.
        let n = a.len() as f64;
        let origin = [a[0], b[0]];
        let [sum_a, sum_b, aa, bb, ab] = vectorized!(simd => {
            let x = tail(simd, a, origin[0]) - origin[0];
            let y = tail(simd, b, origin[1]) - origin[1];
            let mut sums = [x, y, x * x, y * y, x * y];
            for (a, b) in a.as_chunks().0.iter().zip(b.as_chunks().0) {
                let x = f64x8::load_array_ref(simd, a) - origin[0];
                let y = f64x8::load_array_ref(simd, b) - origin[1];
                let [sum_a, sum_b, aa, bb, ab] = sums;
                sums = [sum_a + x, sum_b + y, x.mul_add(x, aa), y.mul_add(y, bb), x.mul_add(y, ab)];
            }
            let [sum_a, sum_b, aa, bb, ab] = sums;
            [sum_a.reduce_sum(), sum_b.reduce_sum(), aa.reduce_sum(), bb.reduce_sum(), ab.reduce_sum()]
        });
        let shift = [sum_a / n, sum_b / n];
        Self {
            n,
            means: [origin[0] + shift[0], origin[1] + shift[1]],
            squares: [
                Self::beyond_rounding(aa - sum_a * shift[0], n, origin[0]),
                Self::beyond_rounding(bb - sum_b * shift[1], n, origin[1]),
            ],
            products: ab - sum_a * shift[1],
        }
    }

    /// A sum of squares, or 0 if rounding `n` values of about this `size` would explain it.
    pub fn beyond_rounding(squares: f64, n: f64, size: f64) -> f64 {
        if squares > n * (3e-14 * size).powi(2) {
            squares
        } else {
            0.0
        }
    }

    /// 1 over the first variable's sum of squares; 0 for a constant.
    pub fn precision(&self) -> f64 {
        if self.squares[0] > 0.0 {
            self.squares[0].recip()
        } else {
            0.0
        }
    }

    /// The slope and intercept that predict the second variable from the first.
    pub fn line(&self) -> (f64, f64) {
        let slope = self.products * self.precision();
        (slope, self.means[1] - slope * self.means[0])
    }

    /// Pearson's r. A constant predicts nothing, so it correlates 0.
    ///
    /// ```
    /// use itemkey_core::kernels::Pair;
    /// assert!((Pair::of(&[1., 2., 3.], &[1., 3., 2.]).correlation() - 0.5).abs() < 1e-15);
    /// assert_eq!(Pair::of(&[0.3, 0.1 + 0.2], &[1., 2.]).correlation(), 0.0);
    /// ```
    pub fn correlation(&self) -> f64 {
        let spread = self.squares[0].sqrt() * self.squares[1].sqrt();
        if spread > 0.0 {
            (self.products / spread).clamp(-1.0, 1.0)
        } else {
            0.0
        }
    }
}
