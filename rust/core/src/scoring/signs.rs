//! A shortcut for sums of ratings, some reversed, where each person's responses lie together.
//!
//! Whole numbers add up alike in any order, so a row's sum is one dot product, with no transpose.

use std::ops::RangeInclusive;

use super::Scoring;
use crate::kernels::{
    Matrix, ScoreScratch, TOP_CODE, Vector, code_ends, padded, score_codes, vectorized,
};
use crate::key::Rule;

/// Whole constants up to this size leave every sum exact.
const LARGEST_CONSTANT: f64 = 1e9;

/// The columns whose lowest and highest codes are found together: one vector of bytes.
const STRIP: usize = 64;

pub struct Signs<'a> {
    scoring: &'a Scoring<'a>,
    /// For each of the sheet's columns.
    weights: Vector,
    /// What the codes' sum lacks of the score.
    constant: f64,
    /// For each of the key's items, the codes that it accepts without a doubt.
    accepted: Vec<RangeInclusive<u8>>,
}

#[derive(Default)]
pub struct SignsScratch {
    codes: Matrix<u8>,
    rows: Vec<u32>,
    scoring: ScoreScratch,
}

impl<'a> Signs<'a> {
    /// None for any other key, or any other sheet.
    pub fn of(scoring: &'a Scoring) -> Option<Self> {
        let mut signs = scoring.reads_rows().then(|| Self {
            scoring,
            weights: Vector::zeros(padded(scoring.sheet.n_items)),
            constant: 0.0,
            accepted: Vec::new(),
        })?;
        for (rule, &column) in scoring.key.rules.iter().zip(scoring.columns) {
            let &Rule::Linear {
                weight, constant, ..
            } = rule
            else {
                return None;
            };
            if weight.abs() != 1.0 || constant.fract() != 0.0 || constant.abs() > LARGEST_CONSTANT {
                return None;
            }
            // A response's code is one higher.
            signs.weights[column] += weight;
            signs.constant += constant - weight;
            let range = rule.range()?;
            let lowest = ((range.low.ceil() + 1.0) as u8).max(1);
            let highest = ((range.high.floor() + 1.0) as u8).min(TOP_CODE);
            signs.accepted.push(lowest..=highest);
        }
        Some(signs)
    }

    /// Writes the scores of the people from `first` on. False if any of their responses is blank,
    /// is no small whole number, or may be refused.
    pub fn score(&self, first: usize, scores: &mut [f64], scratch: &mut SignsScratch) -> bool {
        let Scoring { sheet, columns, .. } = *self.scoring;
        let mut ends =
            vec![[[u8::MAX; STRIP], [u8::MAX; STRIP], [0; STRIP]]; sheet.n_items.div_ceil(STRIP)];
        let step = sheet.block();
        scratch.rows.extend(scratch.rows.len() as u32..step as u32);
        for (scores, first) in scores.chunks_mut(step).zip((first..).step_by(step)) {
            let SignsScratch {
                codes,
                rows,
                scoring,
            } = scratch;
            codes.reshape(scores.len(), sheet.n_items);
            (sheet.numbers).codes(first * sheet.n_items, 0, sheet.blanks, codes.cells_mut());
            code_ends(codes.view(), 0..scores.len(), &mut ends);
            let is_accepted = |(&column, accepted): (&usize, &RangeInclusive<u8>)| {
                let [least, _, most] = &ends[column / STRIP];
                least[column % STRIP] >= *accepted.start()
                    && most[column % STRIP] <= *accepted.end()
            };
            if !columns.iter().zip(&self.accepted).all(is_accepted) {
                return false;
            }
            score_codes(codes, &rows[..scores.len()], &self.weights, scores, scoring);
            vectorized!(scores.iter_mut().for_each(|score| *score += self.constant));
        }
        true
    }
}
