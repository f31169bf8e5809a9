//! Lists of the places or rows that meet a condition.

use fearless_simd::{f64x8, prelude::*, u8x64, u32x16};

use super::vectorized;

/// Replaces `places` with those of the values that are anything but positive zero.
pub fn nonzero(values: &[f64], places: &mut Vec<u32>) {
    assert!(values.len().is_multiple_of(8));
    places.clear();
    vectorized!(simd => for (values, first) in values.chunks(64).zip((0..).step_by(64)) {
        let mut bits = 0;
        for (place, vector) in values.as_chunks().0.iter().enumerate() {
            bits |= f64x8::load_array_ref(simd, vector).to_bits().simd_gt(0).to_bitmask() << (8 * place);
        }
        places.extend((0..bits.count_ones()).map(|_| {
            let place = first + bits.trailing_zeros();
            bits &= bits - 1;
            place
        }));
    })
}

/// The first place whose value is at least the `mark` that is made from the greatest, or 0 if there is none.
#[inline(always)]
pub fn first_reaching(values: &[f64], mark: impl Fn(f64) -> f64) -> usize {
    let (vectors, rest) = values.as_chunks::<8>();
    vectorized!(simd => {
        let mut most = [f64x8::splat(simd, f64::NEG_INFINITY); 2];
        for vector in vectors {
            // The two take turns, so that each comparison need not wait for the last.
            most = [most[1], most[0].max(f64x8::load_array_ref(simd, vector))];
        }
        let mark = mark(rest.iter().fold(most[0].max(most[1]).reduce_max(), |most, &value| most.max(value)));
        let mut first = rest.iter().position(|&value| value >= mark).map_or(0, |place| 8 * vectors.len() + place);
        // Going backward through all of them leaves no branch to be mispredicted.
        for (place, vector) in vectors.iter().enumerate().rev() {
            let bits = f64x8::load_array_ref(simd, vector).simd_ge(mark).to_bitmask();
            first = std::hint::select_unpredictable(bits == 0, first, 8 * place + bits.trailing_zeros() as usize);
        }
        first
    })
}

/// Writes the rows whose label is `wanted` to the start of `out`, and returns their number.
/// `out` needs room for 16 more than that.
pub fn labelled(rows: &[u32], labels: &[u32], wanted: u32, out: &mut [u32]) -> usize {
    assert_eq!(rows.len(), labels.len());
    let (rows, last_rows) = rows.as_chunks();
    let (labels, last_labels) = labels.as_chunks::<16>();
    vectorized!(simd => {
        let mut count = 0;
        for (rows, labels) in rows.iter().zip(labels) {
            let kept = u32x16::load_array_ref(simd, labels).simd_eq(wanted);
            u32x16::load_array_ref(simd, rows).compress(kept).store_slice(&mut out[count..count + 16]);
            count += kept.to_bitmask().count_ones() as usize;
        }
        for (&row, &label) in last_rows.iter().zip(last_labels) {
            out[count] = row;
            count += usize::from(label == wanted);
        }
        count
    })
}

/// Writes the rows whose code is 0, or if not `blank` the others, and returns their number.
/// The codes are padded to a multiple of 64, and `out` needs room for 4 more.
pub fn blank_rows(rows: &[u32], codes: &[u8], blank: bool, out: &mut [u32]) -> usize {
    vectorized!(simd => {
        let mut count = 0;
        for (rows, codes) in rows.chunks(64).zip(codes.as_chunks().0) {
            let zeros = u8x64::load_array_ref(simd, codes).simd_eq(0).to_bitmask();
            let bits = (if blank { zeros } else { !zeros }) & u64::MAX >> (64 - rows.len());
            count += write_bits(bits, |bit| rows[bit.min(rows.len() - 1)], &mut out[count..]);
        }
        count
    })
}

/// Writes an `entry` for the place of each set bit, and returns how many are set. They are written
/// four at a time, which spares most branches, so `entry` may also be asked for the place 64.
#[inline(always)]
pub(super) fn write_bits<T>(mut bits: u64, entry: impl Fn(usize) -> T, out: &mut [T]) -> usize {
    let count = bits.count_ones() as usize;
    for four in out.as_chunks_mut::<4>().0 {
        for out in four {
            *out = entry(bits.trailing_zeros() as usize);
            bits &= bits.wrapping_sub(1);
        }
        if bits == 0 {
            break;
        }
    }
    count
}
