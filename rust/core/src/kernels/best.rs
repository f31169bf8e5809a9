//! Order statistics by counting against a threshold, which vectors do far faster than they sort.

use fearless_simd::{f64x8, i64x8, prelude::*};

use super::lanes::Lanes;
use super::{inlined, vectorized};

/// A threshold `t` that parts the `k` highest values from the rest: `#(v > t) <= k <= #(v >= t)`.
///
/// The length is a multiple of 8, and `k` is at least 1. The search starts at `guess`, where
/// neighbouring values are about `spacing` apart; poor hints cost only time.
pub fn cut(values: &[f64], k: usize, guess: f64, spacing: f64) -> f64 {
    assert!(values.len().is_multiple_of(8) && (1..=values.len()).contains(&k));
    let found = vectorized!(simd => search(simd, values.as_chunks().0, k as f64, guess, spacing));
    found.unwrap_or_else(|| {
        *values
            .to_vec()
            .select_nth_unstable_by(k - 1, |a, b| b.total_cmp(a))
            .1
    })
}

#[inline(always)]
fn search<S: Lanes>(
    simd: S,
    values: &[[f64; 8]],
    k: f64,
    mut t: f64,
    mut spacing: f64,
) -> Option<f64> {
    // Thresholds with more and with fewer than `k` values above them, and those counts.
    let mut low = (f64::NEG_INFINITY, -1.0);
    let mut high = (f64::INFINITY, -1.0);
    for _ in 0..48 {
        let count = count_above(simd, values, t);
        if count == k {
            return Some(t);
        }
        let end = if count > k { &mut low } else { &mut high };
        let stalled = std::mem::replace(end, (t, count)).1 == count;
        let bracketed = low.1.min(high.1) >= 0.0;
        if stalled || (count - k).abs() == 1.0 {
            // One value to go, ties or a gap: look at the values next to the ends.
            let (least, most) = extremes_within(simd, values, low.0, high.0);
            if least == most || count == k + 1.0 {
                return Some(least);
            } else if count == k - 1.0 {
                return Some(most);
            }
            t = match (bracketed, count > k) {
                (true, _) => least.midpoint(most).min(most.next_down()),
                (false, true) => least,
                (false, false) => most.next_down(),
            };
        } else if bracketed {
            t = low.0 + (high.0 - low.0) * ((low.1 - k) / (low.1 - high.1));
        } else {
            t += (count - k) * spacing;
            spacing *= 1.5;
        }
    }
    None
}

#[inline(always)]
fn count_above<S: Lanes>(simd: S, values: &[[f64; 8]], t: f64) -> f64 {
    // A mask's lane is -1 where it is true.
    let above = inlined(
        #[inline(always)]
        |vector| f64x8::load_array_ref(simd, vector).simd_gt(t).to_vector(),
    );
    // Two running counts, so that each addition need not wait for the last.
    let (pairs, last) = values.as_chunks::<2>();
    let mut counts = [i64x8::splat(simd, 0); 2];
    for [first, second] in pairs {
        counts[0] -= above(first);
        counts[1] -= above(second);
    }
    if let [last] = last {
        counts[0] -= above(last);
    }
    (counts[0] + counts[1]).reduce_sum() as f64
}

#[inline(always)]
fn extremes_within<S: Lanes>(simd: S, values: &[[f64; 8]], low: f64, high: f64) -> (f64, f64) {
    let mut least = [f64x8::splat(simd, f64::INFINITY); 2];
    let mut most = [f64x8::splat(simd, f64::NEG_INFINITY); 2];
    // Two running results, so that each comparison need not wait for the last.
    let pairs = values.as_chunks::<2>().0;
    let last = [values[values.len() - 1]; 2];
    for pair in pairs.iter().chain([&last]) {
        for (side, vector) in pair.iter().enumerate() {
            let vector = f64x8::load_array_ref(simd, vector);
            least[side] = vector
                .simd_gt(low)
                .select(least[side].min(vector), least[side]);
            most[side] = vector
                .simd_le(high)
                .select(most[side].max(vector), most[side]);
        }
    }
    (
        least[0].min(least[1]).reduce_min(),
        most[0].max(most[1]).reduce_max(),
    )
}

/// `Σ max(v - t, 0)`. With `t` from [`cut`], the `k` highest values sum to `k t` plus this.
pub fn excess(values: &[f64], t: f64) -> f64 {
    assert!(values.len().is_multiple_of(8));
    vectorized!(simd => {
        let mut sums = [f64x8::splat(simd, 0.0); 2];
        for vector in values.as_chunks().0 {
            // The two take turns, so that each addition need not wait for the last.
            sums = [sums[1], sums[0] + (f64x8::load_array_ref(simd, vector) - t).max(0.0)];
        }
        (sums[0] + sums[1]).reduce_sum()
    })
}

/// Correlations this close are tied: they differ by rounding alone.
const TIE: f64 = 5e-12;

/// A threshold that exactly the `k` highest of `squares` exceed. Ties go to the earlier place, and
/// those that lose one become -1.
///
/// The values are squared correlations, at least `k` of them, or -1 where out of the running.
pub fn best(squares: &mut [f64], k: usize, guess: f64) -> f64 {
    let t = cut(squares, k, guess, 0.8 * guess / k as f64).max(0.0);
    // Wide enough to hold every value whose root is within two ties of the threshold's.
    let margin = 1e-8 * t + 1e-13;
    let count = |t: f64| vectorized!(simd => count_above(simd, squares.as_chunks().0, t)) as usize;
    let sure = count(t + margin);
    if sure == k {
        return t;
    } else if count((t - margin).next_down()) == k {
        return (t - margin).next_down();
    }
    let mut doubtful: Vec<&mut f64> = squares
        .iter_mut()
        .filter(|square| (t - margin..=t + margin).contains(square))
        .collect();
    let mut sizes: Vec<f64> = doubtful.iter().map(|square| square.sqrt()).collect();
    let last = *sizes
        .select_nth_unstable_by(k - sure - 1, |a, b| b.total_cmp(a))
        .1;
    doubtful.retain(|square| square.sqrt() <= last + TIE);
    let mut places = k - sure - (sizes.len() - doubtful.len());
    for square in doubtful {
        if places > 0 && square.sqrt() >= last - TIE {
            places -= 1;
        } else {
            *square = -1.0;
        }
    }
    (t - margin).next_down()
}
