//! The few instructions that portable vectors lack. Only this file knows one processor from another.

use fearless_simd::{Fallback, f64x8, prelude::*};

pub trait Lanes: Simd {
    /// Adds to each 32-bit lane the dot product of its four codes (0 to 127) and four signed bytes.
    #[inline(always)]
    fn dot4(self, sum: Self::i32s, codes: Self::u8s, signed: Self::u8s) -> Self::i32s {
        let (codes, signed): (Self::i8s, Self::i8s) = (codes.bitcast(), signed.bitcast());
        sum + codes.pairwise_dot_product(signed).pairwise_widening_add()
    }

    /// The same for codes on both sides, where a lane may keep two sums of 16 bits if that is quicker.
    #[inline(always)]
    fn dot4_narrow(self, sum: Self::i32s, a: Self::u8s, b: Self::u8s) -> Self::i32s {
        self.dot4(sum, a, b)
    }

    /// Makes each lane of [`Self::dot4_narrow`] one sum.
    #[inline(always)]
    fn widen_dot4(self, sum: Self::i32s) -> Self::i32s {
        sum
    }

    /// Asks for the cache line that holds `cells[place]`, which need not exist, to be brought to the
    /// first cache, or if it is for `LATER`, the second.
    #[inline(always)]
    fn prefetch<const LATER: bool, T>(self, _cells: &[T], _place: usize) {}

    /// `top / bottom`, to within the last place or two. It is anything if `bottom` is 0.
    #[inline(always)]
    fn quotient(self, top: f64x8<Self>, bottom: f64x8<Self>) -> f64x8<Self> {
        top / bottom
    }

    /// Adds `table[codes[8 × lane + k]]` to each lane of `sums[k]`, for codes below 16.
    #[inline(always)]
    fn add_looked_up(self, sums: &mut [f64x8<Self>; 8], table: &[f64; 16], codes: &[u8; 64]) {
        for (k, sum) in sums.iter_mut().enumerate() {
            *sum += self.look_up(table, &std::array::from_fn(|lane| codes[8 * lane + k]));
        }
    }

    /// `table[code]` for eight codes below 16.
    #[inline(always)]
    fn look_up(self, table: &[f64; 16], codes: &[u8; 8]) -> f64x8<Self> {
        f64x8::from_fn(self, |lane| table[usize::from(codes[lane] & 15)])
    }

    /// The same for the four bits of each word that start at `bit`.
    #[inline(always)]
    fn look_up_bits(self, table: &[f64; 16], words: &[u64; 8], bit: u32) -> f64x8<Self> {
        f64x8::from_fn(self, |lane| table[(words[lane] >> bit & 15) as usize])
    }
}

impl Lanes for Fallback {}

#[cfg(target_arch = "aarch64")]
impl Lanes for fearless_simd::Neon {}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use fearless_simd::{Avx2, Avx512, f64x8, kernel, prelude::*, u8x64, u64x8};

    kernel!(
        #[inline(always)]
        fn prefetch(avx2: Avx2, address: *const i8, later: bool) {
            if later {
                _mm_prefetch::<_MM_HINT_T1>(address)
            } else {
                _mm_prefetch::<_MM_HINT_T0>(address)
            }
        }
    );

    impl super::Lanes for Avx2 {
        #[inline(always)]
        fn prefetch<const LATER: bool, T>(self, cells: &[T], place: usize) {
            prefetch(self, cells.as_ptr().wrapping_add(place).cast(), LATER);
        }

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

        #[inline(always)]
        fn dot4_narrow(self, sum: Self::i32s, a: Self::u8s, b: Self::u8s) -> Self::i32s {
            kernel!(
                #[inline(always)]
                fn add(avx2: Avx2, sum: __m256i, a: __m256i, b: __m256i) -> __m256i {
                    _mm256_add_epi16(sum, _mm256_maddubs_epi16(a, b))
                }
            );
            add(self, sum.into(), a.into(), b.into()).simd_into(self)
        }

        #[inline(always)]
        fn widen_dot4(self, sum: Self::i32s) -> Self::i32s {
            (sum & 0xFFFF) + (sum >> 16 & 0xFFFF)
        }
    }

    impl super::Lanes for Avx512 {
        #[inline(always)]
        fn prefetch<const LATER: bool, T>(self, cells: &[T], place: usize) {
            kernel!(
                #[inline(always)]
                fn prefetch(avx512: Avx512, address: *const i8, later: bool) {
                    if later {
                        _mm_prefetch::<_MM_HINT_T1>(address)
                    } else {
                        _mm_prefetch::<_MM_HINT_T0>(address)
                    }
                }
            );
            prefetch(self, cells.as_ptr().wrapping_add(place).cast(), LATER);
        }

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
        fn add_looked_up(self, sums: &mut [f64x8<Self>; 8], table: &[f64; 16], codes: &[u8; 64]) {
            // Only an index's low bits count, so a shift brings on the next eight codes.
            let codes: u64x8<Self> = u8x64::load_array_ref(self, codes).bitcast();
            for (k, sum) in sums.iter_mut().enumerate() {
                *sum += permute(self, table, codes >> (8 * k as u32));
            }
        }

        #[inline(always)]
        fn look_up(self, table: &[f64; 16], codes: &[u8; 8]) -> f64x8<Self> {
            permute(self, table, u64x8::from_fn(self, |lane| codes[lane].into()))
        }

        #[inline(always)]
        fn look_up_bits(self, table: &[f64; 16], words: &[u64; 8], bit: u32) -> f64x8<Self> {
            permute(self, table, u64x8::load_array_ref(self, words) >> bit)
        }
    }

    #[inline(always)]
    fn permute(simd: Avx512, table: &[f64; 16], indexes: u64x8<Avx512>) -> f64x8<Avx512> {
        kernel!(
            #[inline(always)]
            fn pick(avx512: Avx512, low: __m512d, high: __m512d, indexes: __m512i) -> __m512d {
                _mm512_permutex2var_pd(low, indexes, high)
            }
        );
        let (low, high) = (
            f64x8::from_slice(simd, &table[..8]),
            f64x8::from_slice(simd, &table[8..]),
        );
        pick(simd, low.into(), high.into(), indexes.into()).simd_into(simd)
    }
}
