//! Random numbers, for sixteen people at once.
//!
//! Every step is correctly rounded, so each vector level draws the same bits.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_4, LN_2, LOG2_E};

use fearless_simd::{f32x16, i32x16, prelude::*, u8x64, u32x16};
use rand::Rng;

use super::transpose::transpose_block;
use super::vectorized;

/// How many people are drawn together.
pub const LANES: usize = 16;

/// A number for each of them.
pub type Lane = [f32; LANES];

const SIGN_BIT: u32 = 1 << 31;
const MANTISSA_BITS: u32 = 23;

/// Blackman and Vigna's xoshiro128++, with a generator in each lane.
pub struct Variates<S: Simd>([u32x16<S>; 4]);

impl<S: Simd> Variates<S> {
    /// Seeded from the next numbers of `stream`.
    #[inline(always)]
    pub fn new(simd: S, stream: &mut impl Rng) -> Self {
        let mut state = [u32x16::splat(simd, 0); 4];
        for words in &mut state {
            words.as_mut_slice().fill_with(|| stream.next_u32());
        }
        Self(state)
    }

    #[inline(always)]
    fn bits(&mut self) -> u32x16<S> {
        let [a, b, c, d] = self.0;
        let c = c ^ a;
        let mixed = d ^ b;
        self.0 = [a ^ mixed, b ^ c, c ^ (b << 9), rotated(mixed, 11)];
        rotated(a + d, 7) + a
    }

    /// Above 0, and at most 1.
    #[inline(always)]
    pub fn uniform(&mut self) -> f32x16<S> {
        let odd: i32x16<S> = (self.bits() >> 1 | 1).bitcast();
        odd.to_float::<f32x16<S>>() * (SIGN_BIT as f32).recip()
    }

    /// Fills an even number of lanes with standard normals, by Box and Muller's method.
    ///
    /// One loop would wait on its long chain of operations, where short ones overlap their turns.
    #[inline(always)]
    pub fn fill_normal(&mut self, out: &mut [Lane]) {
        let simd = self.0[0].simd;
        let pairs = out.as_chunks_mut::<2>().0;
        for [uniform, bits] in &mut *pairs {
            self.uniform().store_array(uniform);
            self.bits().bitcast::<f32x16<S>>().store_array(bits);
        }
        for [radius, _] in &mut *pairs {
            (-ln(f32x16::load_array_ref(simd, radius))).store_array(radius);
        }
        // The series are short for an angle within an eighth of a turn. Adding an eighth, which
        // also brings the radius its factor of √2, covers one quadrant, and two bits choose which.
        for [first, second] in pairs {
            let radius = f32x16::load_array_ref(simd, first).sqrt();
            let bits: u32x16<S> = f32x16::load_array_ref(simd, second).bitcast();
            let turn: i32x16<S> = (bits << 2).bitcast();
            let angle = turn.to_float::<f32x16<S>>() * (FRAC_PI_4 / SIGN_BIT as f32);
            let square = angle * angle;
            let sine = angle * series(square, [1.0, -1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0]);
            let cosine = series(square, [1.0, -0.5, 1.0 / 24.0, -1.0 / 720.0, 1.0 / 40320.0]);
            signed(radius * (cosine - sine), bits).store_array(first);
            signed(radius * (cosine + sine), bits << 1).store_array(second);
        }
    }

    /// Two independent standard normals.
    #[inline(always)]
    pub fn normals(&mut self) -> [f32x16<S>; 2] {
        let simd = self.0[0].simd;
        let mut pair = [[0.0; LANES]; 2];
        self.fill_normal(&mut pair);
        [
            f32x16::load_array(simd, pair[0]),
            f32x16::load_array(simd, pair[1]),
        ]
    }
}

#[inline(always)]
fn rotated<S: Simd>(words: u32x16<S>, bits: u32) -> u32x16<S> {
    words << bits | words >> (u32::BITS - bits)
}

/// Negated where the highest of `bits` is set.
#[inline(always)]
fn signed<S: Simd>(values: f32x16<S>, bits: u32x16<S>) -> f32x16<S> {
    (values.bitcast::<u32x16<S>>() ^ (bits & SIGN_BIT)).bitcast()
}

/// A polynomial, whose `coefficients` begin with the constant.
#[inline(always)]
fn series<S: Simd, const N: usize>(x: f32x16<S>, coefficients: [f32; N]) -> f32x16<S> {
    let mut sum = f32x16::splat(x.simd, coefficients[N - 1]);
    for &coefficient in coefficients[..N - 1].iter().rev() {
        sum = sum.mul_add_precise(x, coefficient);
    }
    sum
}

/// As [`super::ln`], to the seven digits of a single.
#[inline(always)]
fn ln<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    let bits: i32x16<S> = x.bitcast();
    let power = (bits - FRAC_1_SQRT_2.to_bits() as i32) >> MANTISSA_BITS;
    let near_one: f32x16<S> = (bits - (power << MANTISSA_BITS)).bitcast();
    let ratio = (near_one - 1.0) / (near_one + 1.0);
    let rest = ratio * series(ratio * ratio, [2.0, 2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0]);
    power.to_float::<f32x16<S>>().mul_add_precise(LN_2, rest)
}

/// As [`super::exp`], to six digits. Anything beyond ±80 counts as that.
#[inline(always)]
pub fn exp_singles<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    const INVERSE_FACTORIALS: [f32; 7] = [
        1.0,
        1.0,
        0.5,
        1.0 / 6.0,
        1.0 / 24.0,
        1.0 / 120.0,
        1.0 / 720.0,
    ];
    let x = x.max(-80.0).min(80.0);
    let power = (x * LOG2_E).round_ties_even();
    let near_one: i32x16<S> = series(power.mul_add_precise(-LN_2, x), INVERSE_FACTORIALS).bitcast();
    (near_one + (power.to_int::<i32x16<S>>() << MANTISSA_BITS)).bitcast()
}

/// Turns `items`, which are whole numbers padded to a multiple of 64, into a row of bytes for each
/// person who fits in `out`.
pub fn rows_of_codes(items: &[Lane], n_items: usize, out: &mut [u8]) {
    vectorized!(simd => for (strip, first) in items.as_chunks::<64>().0.iter().zip((0..).step_by(64)) {
        let mut words = [u32x16::splat(simd, 0); LANES];
        for (word, four) in words.iter_mut().zip(strip.as_chunks::<4>().0) {
            for (lane, shift) in four.iter().zip([0, 8, 16, 24]) {
                let codes: i32x16<_> = f32x16::load_array_ref(simd, lane).to_int();
                *word |= codes.bitcast::<u32x16<_>>() << shift;
            }
        }
        let people = transpose_block(words);
        let width = 64.min(n_items - first);
        for (row, codes) in out.chunks_exact_mut(n_items).zip(&people) {
            let codes: u8x64<_> = codes.bitcast();
            if width == 64 {
                codes.store_slice(&mut row[first..first + 64]);
            } else {
                row[first..].copy_from_slice(&codes.as_slice()[..width]);
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::Xoshiro128PlusPlus;

    use super::*;

    fn source() -> impl Rng {
        Xoshiro128PlusPlus::seed_from_u64(1)
    }

    /// The library's generator, started like one lane.
    fn twin(lane: usize) -> Xoshiro128PlusPlus {
        let mut source = source();
        let state = [(); 4].map(|()| [(); LANES].map(|()| source.next_u32()));
        let bytes = state.map(|words| words[lane].to_le_bytes());
        Xoshiro128PlusPlus::from_seed(bytes.as_flattened().try_into().unwrap())
    }

    #[test]
    fn normals_are_box_and_mullers_from_the_librarys_bits() {
        let mut twins: [_; LANES] = std::array::from_fn(twin);
        vectorized!(simd => {
            let mut variates = Variates::new(simd, &mut source());
            for _ in 0..2000 {
                let [first, second] = variates.normals();
                for (lane, twin) in twins.iter_mut().enumerate() {
                    let uniform = f64::from((twin.next_u32() >> 1 | 1) as f32) / 2f64.powi(31);
                    let bits = twin.next_u32();
                    let turn = f64::from((bits << 2) as i32) / 2f64.powi(31);
                    let angle = (turn + 1.0) * std::f64::consts::FRAC_PI_4;
                    let radius = (-2.0 * uniform.ln()).sqrt();
                    let sign = |bit: u32| 1.0 - 2.0 * f64::from(bits >> bit & 1);
                    assert!((f64::from(first[lane]) - sign(31) * radius * angle.cos()).abs() < 3e-6);
                    assert!((f64::from(second[lane]) - sign(30) * radius * angle.sin()).abs() < 3e-6);
                }
            }
        })
    }

    #[test]
    fn the_exponential_agrees_with_the_standard_library() {
        vectorized!(simd => for x in (-790..790).map(|tenths| tenths as f32 / 10.0 + 0.013) {
            let found = exp_singles(f32x16::splat(simd, x))[0];
            assert!((found / x.exp() - 1.0).abs() < 1e-6);
        })
    }
}
