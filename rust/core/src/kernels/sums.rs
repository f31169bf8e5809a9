//! Column sums over some rows: plain, squared, and weighted by a number for each row.

use fearless_simd::prelude::*;

use super::digits::{Weighing, copy_digits, cut_digits};
use super::lanes::Lanes;
use super::tile::{Cell, Line, flush_row, mark_answers};
use super::{Matrix, Vector, padded, vectorized};

/// Rows and strips at a time. They fit the first cache, and two digits' sums fit 32 bits.
const BLOCK: usize = 128;
const GROUP: usize = 4;

/// For each column `x`, with row weights `w`, and `a` = 1 where `x` is not zero:
#[derive(Clone)]
pub struct ColumnSums {
    /// Σ w x
    pub weighted: Vector,
    /// Σ x
    pub total: Vector,
    /// Σ x²
    pub squares: Vector,
    /// Σ w a
    pub weighted_answered: Vector,
    /// Σ a
    pub answered: Vector,
}

impl ColumnSums {
    pub fn new(columns: usize) -> Self {
        let zeros = || Vector::zeros(padded(columns));
        Self {
            weighted: zeros(),
            total: zeros(),
            squares: zeros(),
            weighted_answered: zeros(),
            answered: zeros(),
        }
    }

    pub fn planes(&self) -> [&[f64]; 5] {
        [
            &self.weighted,
            &self.total,
            &self.squares,
            &self.weighted_answered,
            &self.answered,
        ]
    }

    pub fn planes_mut(&mut self) -> [&mut [f64]; 5] {
        [
            &mut self.weighted,
            &mut self.total,
            &mut self.squares,
            &mut self.weighted_answered,
            &mut self.answered,
        ]
    }

    pub fn clear(
        &mut self,
        Wanted {
            values,
            answered,
            moments,
        }: Wanted,
    ) {
        let wanted = [
            values,
            values && moments,
            values && moments,
            answered,
            answered && moments,
        ];
        for (sums, _) in self
            .planes_mut()
            .into_iter()
            .zip(wanted)
            .filter(|plane| plane.1)
        {
            sums.fill(0.0);
        }
    }
}

/// Which sums to take. The others are left as they were.
#[derive(Clone, Copy)]
pub struct Wanted {
    /// Those of `x`.
    pub values: bool,
    /// Those of `a`.
    pub answered: bool,
    /// The unweighted ones as well as the weighted.
    pub moments: bool,
}

/// The most lines that a panel holds for a few passes, which is half of a second cache, and for many.
const MOST_HELD: [usize; 2] = [2048, 1 << 18];

/// Rows laid out for the byte dot product. Laying them costs more than summing them, so those that
/// fit stay here for later sums of the same rows. A panel serves one matrix.
#[derive(Default)]
pub struct Panel {
    lines: Vec<Line>,
    /// The rows that `lines` hold.
    rows: Vec<u32>,
    /// 2 if their marks of answering are held beside their codes.
    n_planes: usize,
    /// Whether it serves a long search, for whose weights nine decimal digits will do, except in moments.
    pub many_passes: bool,
    /// For each four rows, digit 0 of all four, then digit 1, and so on.
    digits: Vec<[u8; 32]>,
    pub by_column: Vector,
}

/// A weight for each row.
#[derive(Clone, Copy)]
pub enum RowWeights<'a> {
    Given(&'a [f64]),
    /// The row's code in this column, with any value for a blank.
    Column(usize, Option<f64>),
}

/// Adds sums of codes of 0 to `top` to `out`. Returns Σ w for the weights as they were rounded.
pub fn sum_codes(
    codes: &Matrix<u8>,
    top: u8,
    rows: &[u32],
    weights: RowWeights,
    wanted: Wanted,
    out: &mut ColumnSums,
    panel: &mut Panel,
) -> f64 {
    assert!(out.weighted.len() >= padded(codes.columns()));
    let width = codes.columns().next_multiple_of(16);
    let planes = 1 + usize::from(wanted.answered);
    let all = planes * width.div_ceil(64) * rows.len().div_ceil(4);
    let held = panel.rows == rows && panel.n_planes == planes;
    let is_approximate = panel.many_passes && !wanted.moments;
    let holds = held || all <= MOST_HELD[usize::from(panel.many_passes)];
    let needed = if holds {
        all
    } else {
        planes * GROUP * BLOCK / 4
    };
    if panel.lines.len() < needed {
        panel.lines.resize(needed, Line::ZERO);
        panel.digits.resize(BLOCK / 4, [0; 32]);
    }
    if !held {
        panel.rows.clear();
        panel.rows.extend_from_slice(if holds { rows } else { &[] });
        panel.n_planes = planes;
    }
    let mut weight_sum = 0.0;
    let mut start = 0;
    for (block, rows) in rows.chunks(BLOCK).enumerate() {
        let quads = rows.len().div_ceil(4);
        let (precision, sum) = match weights {
            RowWeights::Given(all) => {
                vectorized!(simd => cut_digits(simd, &all[block * BLOCK..][..rows.len()], is_approximate, &mut panel.digits))
            }
            RowWeights::Column(column, fill) if held => {
                let first = start
                    + column / (64 * GROUP) * planes * GROUP * quads
                    + column / 64 % GROUP * quads;
                let fours = panel.lines[first..first + quads]
                    .iter()
                    .map(|line| line.0.as_chunks().0[column % 64]);
                copy_digits(fours, rows.len(), fill, &mut panel.digits)
            }
            RowWeights::Column(column, fill) => {
                let code =
                    |row: Option<&u32>| row.map_or(0, |&row| codes.row(row as usize)[column]);
                let fours = rows
                    .chunks(4)
                    .map(|four| std::array::from_fn(|place| code(four.get(place))));
                copy_digits(fours, rows.len(), fill, &mut panel.digits)
            }
        };
        let digits = &panel.digits[..quads];
        weight_sum += sum;
        for column in (0..width).step_by(64 * GROUP) {
            let span = column..(column + 64 * GROUP).min(width);
            let pairs = column..padded(span.end);
            let size = quads * span.len().div_ceil(64);
            let (lines, marks) = panel.lines[start..start + planes * size].split_at_mut(size);
            start += if holds { planes * size } else { 0 };
            if !held {
                vectorized!(simd => u8::lay(simd, codes, rows, column, lines));
            }
            if wanted.values {
                Weighing { lines, top, digits }.add_to(precision, &mut out.weighted[span.clone()]);
                if wanted.moments {
                    tally::<true>(
                        lines,
                        top,
                        quads,
                        &mut out.total[pairs.clone()],
                        &mut out.squares[pairs.clone()],
                    );
                }
            }
            if wanted.answered {
                if !held {
                    mark_answers(lines, marks);
                }
                let weighing = Weighing {
                    lines: marks,
                    top: 1,
                    digits,
                };
                weighing.add_to(precision, &mut out.weighted_answered[span.clone()]);
                if wanted.moments {
                    tally::<false>(marks, 1, quads, &mut out.answered[pairs], &mut []);
                }
            }
        }
    }
    weight_sum
}

/// The greatest code whose squares, two to a line, fit 16 bits over a block.
const TOP_NARROW: u8 = (u16::MAX as usize / (BLOCK / 2)).isqrt() as u8;

/// Adds each column's total and, if asked, its sum of `SQUARES`. No code is above `top`.
fn tally<const SQUARES: bool>(
    lines: &[Line],
    top: u8,
    depth: usize,
    totals: &mut [f64],
    squares: &mut [f64],
) {
    vectorized!(simd => match top {
        ..=TOP_NARROW => tally_columns::<_, SQUARES, true>(simd, lines, depth, totals, squares),
        _ => tally_columns::<_, SQUARES, false>(simd, lines, depth, totals, squares),
    })
}

#[inline(always)]
fn tally_columns<S: Lanes, const SQUARES: bool, const NARROW: bool>(
    simd: S,
    lines: &[Line],
    depth: usize,
    totals: &mut [f64],
    squares: &mut [f64],
) {
    let width = S::u8s::LEN;
    let ones = S::u8s::splat(simd, 1);
    for column in (0..totals.len()).step_by(2 * S::i32s::LEN) {
        let mut plain = [u8::zero(simd); 2];
        let mut squared = [u8::zero(simd); 2];
        for line in &lines[column / 64 * depth..][..depth] {
            let vectors = line.0[column % 64 * 4..][..2 * width].chunks_exact(width);
            for (place, codes) in vectors.enumerate() {
                let codes = S::u8s::from_slice(simd, codes);
                plain[place] = simd.dot4_narrow(plain[place], codes, ones);
                squared[place] = match NARROW {
                    true => simd.dot4_narrow(squared[place], codes, codes),
                    false => simd.dot4(squared[place], codes, codes),
                };
            }
        }
        for place in 0..2 {
            plain[place] = simd.widen_dot4(plain[place]);
            if NARROW {
                squared[place] = simd.widen_dot4(squared[place]);
            }
        }
        flush_row::<S, u8, 2>(plain, 1.0, &mut totals[column..]);
        if SQUARES {
            flush_row::<S, u8, 2>(squared, 1.0, &mut squares[column..]);
        }
    }
}
