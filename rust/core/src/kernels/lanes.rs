//! The few instructions that portable vectors lack. Only this file knows one processor from another.

use fearless_simd::{Fallback, f64x8, i32x8, prelude::*, u8x32};

pub trait Lanes: Simd {
    /// Whether [`Self::dot4_narrow`] does keep sums of 16 bits.
    const NARROWS: bool = false;

    /// Adds to each 32-bit lane the dot product of its four codes (0 to 127) and four signed bytes.
    #[inline(always)]
    fn dot4(self, sum: Self::i32s, codes: Self::u8s, signed: Self::u8s) -> Self::i32s {
        let (codes, signed): (Self::i8s, Self::i8s) = (codes.bitcast(), signed.bitcast());
        sum + codes.pairwise_dot_product(signed).pairwise_widening_add()
    }

    /// The same for small products, where a lane may keep two sums of 16 bits if that is quicker.
    #[inline(always)]
    fn dot4_narrow(self, sum: Self::i32s, a: Self::u8s, b: Self::u8s) -> Self::i32s {
        self.dot4(sum, a, b)
    }

    /// Makes each lane of [`Self::dot4_narrow`] one sum.
    #[inline(always)]
    fn widen_dot4(self, sum: Self::i32s) -> Self::i32s {
        sum
    }

    /// The same for sums that may be negative.
    #[inline(always)]
    fn widen_signed_dot4(self, sum: Self::i32s) -> Self::i32s {
        sum
    }

    /// The total of each of eight such vectors. The sum of any two of a vector's lanes fits 16 bits.
    #[inline(always)]
    fn total_signed_dot4(self, mut sums: [Self::i32s; 8]) -> i32x8<Self> {
        // Each fold halves the lanes that a total has, and keeps the totals in order.
        let mut vectors = 8;
        while vectors * Self::i32s::LEN > 8 {
            for pair in 0..vectors.div_ceil(2) {
                let a = sums[2 * pair];
                let b = sums[(2 * pair + 1).min(vectors - 1)];
                sums[pair] = a.unzip_low(b) + a.unzip_high(b);
            }
            vectors /= 2;
        }
        i32x8::from_fn(
            self,
            #[inline(always)]
            |place| sums[place / Self::i32s::LEN][place % Self::i32s::LEN],
        )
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

    /// Interleaves each 16 bytes by themselves, which is quicker than doing so across a vector.
    #[inline(always)]
    fn interleave_halves(self, a: u8x32<Self>, b: u8x32<Self>) -> (u8x32<Self>, u8x32<Self>) {
        let (a_first, a_last) = a.split();
        let (b_first, b_last) = b.split();
        let first = a_first.interleave(b_first);
        let last = a_last.interleave(b_last);
        (first.0.combine(last.0), first.1.combine(last.1))
    }

    /// Four people's codes, rearranged so that each column's four lie together.
    #[inline(always)]
    fn by_column(self, [a, b, c, d]: [Self::u8s; 4]) -> [Self::u8s; 4] {
        let ac = a.interleave(c);
        let bd = b.interleave(d);
        let (first, second) = ac.0.interleave(bd.0);
        let (third, fourth) = ac.1.interleave(bd.1);
        [first, second, third, fourth]
    }

    /// `table[code]` for eight codes below `N`, which is 8 or 16.
    #[inline(always)]
    fn look_up<const N: usize>(self, table: &[f64; N], codes: &[u8; 8]) -> f64x8<Self> {
        gather(self, table, codes)
    }

    /// The same for the four bits of each word that start at `bit`.
    #[inline(always)]
    fn look_up_bits(self, table: &[f64; 16], words: &[u64; 8], bit: u32) -> f64x8<Self> {
        f64x8::from_fn(self, |lane| table[(words[lane] >> bit & 15) as usize])
    }
}

#[inline(always)]
fn gather<S: Simd, const N: usize>(simd: S, table: &[f64; N], codes: &[u8; 8]) -> f64x8<S> {
    f64x8::from_fn(simd, |lane| table[usize::from(codes[lane]) % N])
}

impl Lanes for Fallback {}

#[cfg(target_arch = "aarch64")]
impl Lanes for fearless_simd::Neon {}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use fearless_simd::{Avx2, Avx512, f64x4, f64x8, i32x8, kernel, prelude::*, u8x32, u64x8};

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

    /// Both levels have the same instruction for it.
    macro_rules! interleave_halves {
        ($level:ident) => {
            #[inline(always)]
            fn interleave_halves(
                self,
                a: u8x32<Self>,
                b: u8x32<Self>,
            ) -> (u8x32<Self>, u8x32<Self>) {
                kernel!(
                    #[inline(always)]
                    fn unpack(level: $level, a: __m256i, b: __m256i) -> [__m256i; 2] {
                        [_mm256_unpacklo_epi8(a, b), _mm256_unpackhi_epi8(a, b)]
                    }
                );
                let [low, high] = unpack(self, a.into(), b.into());
                (low.simd_into(self), high.simd_into(self))
            }
        };
    }

    impl super::Lanes for Avx2 {
        const NARROWS: bool = true;

        interleave_halves!(Avx2);

        #[inline(always)]
        fn by_column(self, [a, b, c, d]: [Self::u8s; 4]) -> [Self::u8s; 4] {
            // Bytes cross between the halves of a vector once, at the end.
            let ac = self.interleave_halves(a, c);
            let bd = self.interleave_halves(b, d);
            let (first, second) = self.interleave_halves(ac.0, bd.0);
            let (third, fourth) = self.interleave_halves(ac.1, bd.1);
            [
                first.split().0.combine(second.split().0),
                third.split().0.combine(fourth.split().0),
                first.split().1.combine(second.split().1),
                third.split().1.combine(fourth.split().1),
            ]
        }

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

        #[inline(always)]
        fn widen_signed_dot4(self, sum: Self::i32s) -> Self::i32s {
            sum.bitcast::<Self::i16s>().pairwise_widening_add()
        }

        #[inline(always)]
        fn total_signed_dot4(self, sums: [Self::i32s; 8]) -> i32x8<Self> {
            kernel!(
                #[inline(always)]
                fn fold(avx2: Avx2, a: __m256i, b: __m256i) -> __m256i {
                    // Packing two vectors' widened sums is quicker than a horizontal addition.
                    let ones = _mm256_set1_epi16(1);
                    _mm256_packs_epi32(_mm256_madd_epi16(a, ones), _mm256_madd_epi16(b, ones))
                }
            );
            let [a, b, c, d, e, f, g, h] = sums;
            let first = fold(
                self,
                fold(self, a.into(), b.into()),
                fold(self, c.into(), d.into()),
            );
            let last = fold(
                self,
                fold(self, e.into(), f.into()),
                fold(self, g.into(), h.into()),
            );
            let first = self.widen_signed_dot4(first.simd_into(self)).split();
            let last = self.widen_signed_dot4(last.simd_into(self)).split();
            first.0.combine(last.0) + first.1.combine(last.1)
        }

        #[inline(always)]
        fn look_up<const N: usize>(self, table: &[f64; N], codes: &[u8; 8]) -> f64x8<Self> {
            kernel!(
                #[inline(always)]
                fn pick(avx2: Avx2, first: __m256d, last: __m256d, codes: i64) -> [__m256d; 2] {
                    // A register holds eight halves of doubles, so each half is looked up by itself.
                    let first = _mm256_castpd_ps(first);
                    let last = _mm256_castpd_ps(last);
                    let left = _mm256_permute2f128_ps::<0x20>(first, last);
                    let right = _mm256_permute2f128_ps::<0x31>(first, last);
                    // Unpacking takes lanes 0, 1, 4 and 5 first. Only an index's low bits count.
                    let order = _mm256_setr_epi32(0, 1, 4, 5, 2, 3, 6, 7);
                    let indexes = _mm256_shuffle_epi8(_mm256_set1_epi64x(codes), order);
                    let lows =
                        _mm256_permutevar8x32_ps(_mm256_shuffle_ps::<0x88>(left, right), indexes);
                    let highs =
                        _mm256_permutevar8x32_ps(_mm256_shuffle_ps::<0xDD>(left, right), indexes);
                    [
                        _mm256_castps_pd(_mm256_unpacklo_ps(lows, highs)),
                        _mm256_castps_pd(_mm256_unpackhi_ps(lows, highs)),
                    ]
                }
            );
            if N > 8 {
                return super::gather(self, table, codes);
            }
            let (first, last) = f64x8::from_slice(self, &table[..8]).split();
            let [low, high] = pick(self, first.into(), last.into(), i64::from_le_bytes(*codes));
            f64x4::simd_from(self, low).combine(f64x4::simd_from(self, high))
        }
    }

    impl super::Lanes for Avx512 {
        interleave_halves!(Avx512);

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
            let error = (-bottom).mul_add(estimate, 1.0);
            let first = top * estimate;
            let second = first.mul_add(error, first);
            second.mul_add(error * error, second)
        }

        #[inline(always)]
        fn look_up<const N: usize>(self, table: &[f64; N], codes: &[u8; 8]) -> f64x8<Self> {
            permute(self, table, u64x8::from_fn(self, |lane| codes[lane].into()))
        }

        #[inline(always)]
        fn look_up_bits(self, table: &[f64; 16], words: &[u64; 8], bit: u32) -> f64x8<Self> {
            permute(self, table, u64x8::load_array_ref(self, words) >> bit)
        }
    }

    #[inline(always)]
    fn permute<const N: usize>(
        simd: Avx512,
        table: &[f64; N],
        indexes: u64x8<Avx512>,
    ) -> f64x8<Avx512> {
        kernel!(
            #[inline(always)]
            fn pick(avx512: Avx512, low: __m512d, high: __m512d, indexes: __m512i) -> __m512d {
                _mm512_permutex2var_pd(low, indexes, high)
            }
        );
        let low = f64x8::from_slice(simd, &table[..8]);
        let high = f64x8::from_slice(simd, &table[N - 8..]);
        pick(simd, low.into(), high.into(), indexes.into()).simd_into(simd)
    }
}
