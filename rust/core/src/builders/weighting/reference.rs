//! The scores against which an item's options are weighted.

use crate::TINY;
use crate::kernels::{option_sums, sum, vectorized};

/// Rest scores, or an outside criterion. The formulas are written against this, so each serves both.
/// Each thread works on its own clone. Slices have an entry for the blank and for each option.
pub trait ReferenceScores: Clone + Sync {
    /// About how many responses are visited for all the items.
    fn cost(&self) -> usize;

    /// Starts on an item, and writes the total standard score of those who chose each option.
    fn start_item(&mut self, item: usize, counts: &[f64], totals: &mut [f64]);

    /// The sum of the `count` highest standard scores.
    fn highest(&mut self, count: usize) -> f64;

    /// Writes how many of the group at one end chose each option, and returns its size.
    fn group(&mut self, end: End, group: Group, counts: &[f64], members: &mut [f64]) -> f64;
}

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Upper,
    Lower,
}

/// Who makes up the group at one end of the scores.
#[derive(Clone, Copy, PartialEq)]
pub enum Group {
    /// This share of the people, rounded up. Those tied at the cut divide the last places.
    Share(f64),
    /// Everyone with the most extreme score: one class of a two-valued criterion.
    Class,
}

impl Group {
    /// The place of the person at the cut among `n`, counting from 1 at the group's own end.
    pub fn rank(self, n: usize) -> usize {
        match self {
            Self::Share(share) => ((share * n as f64 - TINY).ceil() as usize).clamp(1, n),
            Self::Class => 1,
        }
    }

    /// The same place, counting from the top.
    pub fn rank_from_top(self, end: End, n: usize) -> usize {
        match end {
            End::Upper => self.rank(n),
            End::Lower => n + 1 - self.rank(n),
        }
    }

    /// Writes each option's members, from its counts `beyond` the cut and `tied` with it, and
    /// returns the group's size.
    pub fn members(self, n: usize, beyond: &[f64], tied: &[f64], members: &mut [f64]) -> f64 {
        let n_beyond: f64 = beyond.iter().sum();
        let n_tied: f64 = tied.iter().sum();
        let size = if self == Self::Class {
            n_tied
        } else {
            self.rank(n) as f64
        };
        for ((members, beyond), tied) in members.iter_mut().zip(beyond).zip(tied) {
            *members = beyond + tied * (size - n_beyond) / n_tied.max(1.0);
        }
        size
    }
}

/// The edge of a group.
#[derive(Clone, Copy)]
pub struct Cut {
    pub end: End,
    pub score: f64,
    /// Scores this close to it are tied with it.
    pub tolerance: f64,
}

impl Cut {
    /// 1 or 0 for whether a score is beyond the cut, and for whether it is tied with it.
    #[inline(always)]
    pub fn place(self, score: f64) -> [f64; 2] {
        let gap = if self.end == End::Upper {
            score - self.score
        } else {
            self.score - score
        };
        [
            f64::from(gap > self.tolerance),
            f64::from(gap.abs() <= self.tolerance),
        ]
    }

    /// Counts each option's choosers beyond the cut, and tied with it. `scores` has no padding.
    pub fn count(
        self,
        codes: &[u8],
        scores: &[f64],
        marks: &mut Vec<f64>,
        counts: [&mut [f64]; 2],
    ) {
        marks.resize(codes.len(), 0.0);
        marks[scores.len()..].fill(0.0);
        for (side, counts) in counts.into_iter().enumerate() {
            vectorized!(
                marks
                    .iter_mut()
                    .zip(scores)
                    .for_each(|(mark, &score)| *mark = self.place(score)[side])
            );
            option_sums(&mut [(codes, counts)], marks, sum(marks));
        }
    }
}
