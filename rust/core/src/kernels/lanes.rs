//! The few instructions that portable vectors lack. Only this file knows one processor from another.

use fearless_simd::{Fallback, f64x8, prelude::*};

pub trait Lanes: Simd {
    /// Adds to each 32-bit lane the dot product of its four codes (0 to 127) and four signed bytes.
    #[inline(always)]
    fn dot4(self, sum: Self::i32s, codes: Self::u8s, signed: Self::u8s) -> Self::i32s {
        let (codes, signed): (Self::i8s, Self::i8s) = (codes.bitcast(), signed.bitcast());
        sum + codes.pairwise_dot_product(signed).pairwise_widening_add()
    }

    /// `top / bottom`, to within the last place or two. It is anything if `bottom` is 0.
    #[inline(always)]
    fn quotient(self, top: f64x8<Self>, bottom: f64x8<Self>) -> f64x8<Self> {
        top / bottom
    }

    /// `table[code]` for eight codes below 16.
    #[inline(always)]
    fn look_up(self, table: &[f64; 16], codes: &[u8; 8]) -> f64x8<Self> {
        f64x8::from_fn(self, |lane| table[usize::from(codes[lane] & 15)])
    }
}

impl Lanes for Fallback {}

#[cfg(target_arch = "aarch64")]
impl Lanes for fearless_simd::Neon {}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use fearless_simd::{Avx2, Avx512, f64x8, kernel, prelude::*};

    impl super::Lanes for Avx2 {
        #[inline(always)]
        fn dot4(self, sum: Self::i32s, codes: Self::u8s, signed: Self::u8s) -> Self::i32s {
            kernel!(
                #[inline(always)]
                fn products(avx2: Avx2, codes: __m256i, signed: __m256i) -> __m256i {
                    // This saturates at 32,767, which two products of 127 and 128 cannot reach.
                    _mm256_madd_epi16(_mm256_maddubs_epi16(codes, signed), _mm256_set1_epi16(1))
                }
            );
            sum + Self::i32s::simd_from(self, products(self, codes.into(), signed.into()))
        }
    }

    impl super::Lanes for Avx512 {
        #[inline(always)]
        fn dot4(self, sum: Self::i32s, codes: Self::u8s, signed: Self::u8s) -> Self::i32s {
            kernel!(
                #[inline(always)]
                fn vnni(avx512: Avx512, sum: __m512i, codes: __m512i, signed: __m512i) -> __m512i {
                    _mm512_dpbusd_epi32(sum, codes, signed)
                }
            );
            vnni(self, sum.into(), codes.into(), signed.into()).simd_into(self)
        }

        #[inline(always)]
        fn quotient(self, top: f64x8<Self>, bottom: f64x8<Self>) -> f64x8<Self> {
            // The estimate has 14 bits, and two of Newton's steps are quicker than a division.
            let estimate = bottom.approximate_recip();
            let (error, first) = ((-bottom).mul_add(estimate, 1.0), top * estimate);
            let second = first.mul_add(error, first);
            second.mul_add(error * error, second)
        }

        #[inline(always)]
        fn look_up(self, table: &[f64; 16], codes: &[u8; 8]) -> f64x8<Self> {
            kernel!(
                #[inline(always)]
                fn permute(avx512: Avx512, low: __m512d, high: __m512d, codes: i64) -> __m512d {
                    _mm512_permutex2var_pd(
                        low,
                        _mm512_cvtepu8_epi64(_mm_cvtsi64_si128(codes)),
                        high,
                    )
                }
            );
            let low = f64x8::from_slice(self, &table[..8]);
            let high = f64x8::from_slice(self, &table[8..]);
            permute(self, low.into(), high.into(), i64::from_le_bytes(*codes)).simd_into(self)
        }
    }
}
