//! Some people's codes, laid out so that each item is a row. Scoring them with a real weight for every
//! item is then a weighted sum of rows, which the byte dot product does several times quicker.

use fearless_simd::{prelude::*, u8x64, u32x16};

use super::digits::{Weighing, cut_digits};
use super::tile::{Line, mark_answers};
use super::transpose::transpose_block;
use super::{Matrix, vectorized};

/// Items at a time. Two digits' sums over so many fit 32 bits.
const BLOCK: usize = 512;

/// For each block of items, a strip for each 64 people.
#[derive(Default)]
pub struct ItemPanel {
    codes: Vec<Line>,
    /// 1 for each code that is not 0. It is laid when it is first needed.
    marks: Vec<Line>,
    has_marks: bool,
    top: u8,
    n_items: usize,
    n_strips: usize,
    digits: Vec<[u8; 32]>,
}

impl ItemPanel {
    /// No code is above `top`.
    pub fn lay(&mut self, codes: &Matrix<u8>, top: u8, rows: &[u32]) {
        self.top = top;
        let p = codes.columns();
        let n_strips = rows.len().div_ceil(64);
        self.n_items = p;
        self.n_strips = n_strips;
        self.has_marks = false;
        self.codes
            .resize(self.codes.len().max(n_strips * p.div_ceil(4)), Line::ZERO);
        self.digits.resize(BLOCK / 4, [0; 32]);
        let lines = &mut self.codes[..];
        vectorized!(simd => for (group, rows) in rows.chunks(16).enumerate() {
            let view = codes.view();
            let mut people = [rows[0]; 16];
            people[..rows.len()].copy_from_slice(rows);
            for first in (0..p).step_by(64) {
                // Four neighbouring items are one word, which is how the byte dot product wants them.
                let mut words = [u32x16::splat(simd, 0); 16];
                for (words, row) in words.iter_mut().zip(people) {
                    *words = u8x64::from_slice(simd, view.run(row, first, 64)).bitcast();
                }
                let start = first / BLOCK * BLOCK;
                let depth = BLOCK.min(p - start).div_ceil(4);
                let strip = &mut lines[start / 4 * n_strips + group / 4 * depth..][..depth];
                for (line, words) in strip[(first - start) / 4..].iter_mut().zip(&transpose_block(words)) {
                    words.bitcast::<u8x64<_>>().store_array(&mut line.0.as_chunks_mut().0[group % 4]);
                }
            }
        })
    }

    /// Adds each person's weighted sum of their codes, or of their `marks` of answering, to `out`,
    /// which is padded to a multiple of 16. The weights keep nine decimal digits.
    pub fn add_scores(&mut self, weights: &[f64], marks: bool, out: &mut [f64]) {
        assert_eq!(out.len().div_ceil(64), self.n_strips);
        if marks && !std::mem::replace(&mut self.has_marks, true) {
            self.marks.resize(self.codes.len(), Line::ZERO);
            mark_answers(
                &self.codes[..self.n_strips * self.n_items.div_ceil(4)],
                &mut self.marks,
            );
        }
        let (lines, top) = if marks {
            (&self.marks, 1)
        } else {
            (&self.codes, self.top)
        };
        let blocks = lines.chunks(BLOCK / 4 * self.n_strips);
        for (lines, weights) in blocks.zip(weights[..self.n_items].chunks(BLOCK)) {
            let (precision, _) =
                vectorized!(simd => cut_digits(simd, weights, true, &mut self.digits));
            let digits = &self.digits[..weights.len().div_ceil(4)];
            Weighing { lines, top, digits }.add_to(precision, out);
        }
    }
}
