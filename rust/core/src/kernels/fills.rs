//! What blanks add to scores.
//!
//! A branch on each blank could not be predicted. So a person's blanks are taken four columns at a
//! time, as the place in a table of what each set of those four is worth.

use fearless_simd::{f64x8, prelude::*, u8x64};

use super::lanes::Lanes;
use super::{Matrix, vectorized};

/// The people whose rows stay in cache from one run of 64 columns to the next.
const BLOCK: usize = 256;

/// Room for each person's blanks as bits, and for the tables.
#[derive(Default)]
pub struct FillScratch {
    blanks: Vec<u64>,
    tables: Vec<Table>,
}

#[repr(align(64))]
struct Table([f64; 16]);

/// Adds `weights[j] × fills[j]` to each person whose code in column `j` is zero.
pub fn add_fills(
    codes: &Matrix<u8>,
    rows: &[u32],
    weights: &[f64],
    fills: &[f64],
    out: &mut [f64],
    scratch: &mut FillScratch,
) {
    assert!(
        rows.len() == out.len() && weights.len() == fills.len() && weights.len().is_multiple_of(8)
    );
    let FillScratch { blanks, tables } = scratch;
    blanks.resize(BLOCK, 0);
    tables.resize_with(16, || Table([0.0; 16]));
    vectorized!(simd => for (rows, out) in rows.chunks(BLOCK).zip(out.chunks_mut(BLOCK)) {
        for (word, (weights, fills)) in weights.chunks(64).zip(fills.chunks(64)).enumerate() {
            let mut used = 0u64;
            for (place, weights) in weights.as_chunks().0.iter().enumerate() {
                used |= f64x8::load_array_ref(simd, weights).abs().simd_gt(0.0).to_bitmask() << (8 * place);
            }
            let starts = (used | used >> 1 | used >> 2 | used >> 3) & 0x1111_1111_1111_1111;
            if starts == 0 {
                continue;
            }
            for (table, bit) in tables.iter_mut().zip(set_bits(starts)) {
                let worth = |place: usize| weights[bit as usize + place] * fills[bit as usize + place];
                let has = |place: usize| f64x8::from_fn(simd, #[inline(always)] |set| f64::from(set as u8 >> place & 1));
                let low = has(0) * worth(0) + has(1) * worth(1) + has(2) * worth(2);
                low.store_slice(&mut table.0[..8]);
                (low + worth(3)).store_slice(&mut table.0[8..]);
            }
            let view = codes.view();
            for (&row, blanks) in rows.iter().zip(&mut *blanks) {
                *blanks = u8x64::from_slice(simd, view.run(row, 64 * word, 64)).simd_eq(0).to_bitmask();
            }
            for (blanks, out) in blanks.as_chunks::<32>().0.iter().zip(out.chunks_mut(32)) {
                let mut sums = [f64x8::splat(simd, 0.0); 4];
                for (table, bit) in tables.iter().zip(set_bits(starts)) {
                    for (sum, blanks) in sums.iter_mut().zip(blanks.as_chunks().0) {
                        *sum += simd.look_up_bits(&table.0, blanks, bit);
                    }
                }
                for (out, sum) in out.chunks_mut(8).zip(sums) {
                    match out.first_chunk_mut() {
                        Some(eight) => (f64x8::load_array_ref(simd, eight) + sum).store_array(eight),
                        None => out.iter_mut().zip(sum.to_array()).for_each(|(out, sum)| *out += sum),
                    }
                }
            }
        }
    })
}

#[inline(always)]
fn set_bits(mut word: u64) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros());
        word &= word.wrapping_sub(1);
        bit
    })
}
