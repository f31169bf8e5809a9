//! Each person's blanks as a list. Where they are few, they then cost in proportion to their number.

use fearless_simd::{prelude::*, u8x64};

use super::lists::write_bits;
use super::{Matrix, Vector, columnwise, padded, vectorized};

/// With more than one blank in so many cells, a pass over all the cells is quicker.
const CELLS_PER_BLANK: f64 = 12.0;

/// Lists are read four columns at a time, and are made up with spare columns past the last.
const QUAD: usize = 4;
/// Neighbouring people have different spare columns, so that their additions need not queue.
const SPARES: usize = 32;

pub struct BlankLists {
    /// Where each person's list starts, and where the last ends.
    starts: Vec<u32>,
    columns: Vec<[u16; QUAD]>,
    /// The first spare column.
    width: usize,
}

impl BlankLists {
    /// The zeros among `codes`; None if they are too many.
    pub fn of(codes: &Matrix<u8>) -> Option<Self> {
        let n = codes.rows();
        let p = codes.columns();
        let width = padded(p);
        let mean = mean_blanks(codes);
        if mean * CELLS_PER_BLANK > p as f64 || width + SPARES > usize::from(u16::MAX) {
            return None;
        }
        // Most lists are made one length, since the end of a loop that varies cannot be foreseen.
        let usual = ((mean + mean.sqrt()) as usize)
            .max(1)
            .next_multiple_of(QUAD);
        let mut starts = Vec::with_capacity(n + 1);
        let mut columns = Vec::with_capacity(n * usual / QUAD * 9 / 8);
        let mut list = vec![0; p.next_multiple_of(64) + usual + 2 * QUAD];
        let view = codes.view();
        starts.push(0);
        vectorized!(simd => for row in 0..n as u32 {
            let mut length = 0;
            for first in (0..p).step_by(64) {
                let blanks = u8x64::from_slice(simd, view.run(row, first, 64)).simd_eq(0);
                let within = u64::MAX >> (first + 64).saturating_sub(p);
                length += write_bits(blanks.to_bitmask() & within, |bit| (first + bit) as u16, &mut list[length..]);
            }
            for (spare, place) in list[length..length + usual + QUAD].iter_mut().zip(0..) {
                *spare = (width + (QUAD * row as usize + place) % SPARES) as u16;
            }
            columns.extend_from_slice(&list.as_chunks().0[..length.max(usual).div_ceil(QUAD)]);
            starts.push(columns.len() as u32);
        });
        u32::try_from(columns.len()).is_ok().then_some(Self {
            starts,
            columns,
            width,
        })
    }

    #[inline(always)]
    fn list(&self, row: u32) -> &[[u16; QUAD]] {
        let ends = &self.starts[row as usize..][..2];
        &self.columns[ends[0] as usize..ends[1] as usize]
    }

    /// Adds `weights[j] × fills[j]` to each person who left column `j` blank.
    pub fn add_fills(
        &self,
        rows: &[u32],
        weights: &[f64],
        fills: &[f64],
        out: &mut [f64],
        room: &mut Vector,
    ) {
        room.resize(self.width + SPARES);
        let worth = &mut room[..];
        columnwise!(simd, [_: worth[..self.width]] <- [weight: weights, fill: fills] => [weight * fill]);
        worth[self.width..].fill(0.0);
        for (&row, out) in rows.iter().zip(out) {
            for quad in self.list(row) {
                let [a, b, c, d] = quad.map(|column| worth[usize::from(column)]);
                *out += (a + b) + (c + d);
            }
        }
    }

    /// Adds to each column the sum of `weights` over those who answered it: their `total`, less
    /// the weights of the others.
    pub fn add_answered(
        &self,
        rows: &[u32],
        weights: impl Iterator<Item = f64>,
        total: f64,
        out: &mut [f64],
        room: &mut Vector,
    ) {
        room.resize(self.width + SPARES);
        let lost = &mut room[..];
        lost.fill(0.0);
        for (&row, weight) in rows.iter().zip(weights) {
            for quad in self.list(row) {
                for &column in quad {
                    lost[usize::from(column)] += weight;
                }
            }
        }
        columnwise!(simd, [sum: out[..self.width]] <- [lost: lost] => [sum + (total - lost)]);
    }
}

/// The number of zeros in a row, judged from a few hundred rows.
fn mean_blanks(codes: &Matrix<u8>) -> f64 {
    const ENOUGH: usize = 256;
    // Not every so many, since forms are handed out in rotation. This prime exceeds any sample.
    const STEP: u64 = 2_654_435_761;
    let n = codes.rows();
    let rows = (0..n.min(ENOUGH)).map(|turn| (turn as u64 * STEP % n as u64) as usize);
    let mut n_blanks = 0;
    vectorized!(for row in rows.clone() {
        n_blanks += codes
            .row(row)
            .iter()
            .map(|&code| u32::from(code == 0))
            .sum::<u32>();
    });
    f64::from(n_blanks) / rows.len() as f64
}
