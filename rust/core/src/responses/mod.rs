//! People by items, packed once into the forms that the kernels read.

mod answers;
mod census;
mod choices;
mod copies;
mod criterion;
mod pack;
mod pairs;
mod sheet;

pub use answers::Answers;
pub use census::{REACH, Scale, Span, scales_differ};
pub use choices::Choices;
pub use criterion::Criterion;
pub use pack::LARGEST;
pub use pairs::Pairwise;
pub use sheet::{MOST_ITEMS, MOST_PEOPLE, Sheet};

use std::iter::repeat;
use std::sync::OnceLock;

use crate::kernels::{
    self, BlankLists, ColumnSums, Matrix, Panel, RowWeights, ScoreScratch, Turned, Vector, Wanted,
};

/// The most responses that are copied to be scored many times.
const MOST_TURNED: usize = 1 << 24;

/// Ratings and continuous predictors. A cell is the response less its item's origin, or 0 if blank.
pub struct Responses {
    /// The cells, when all responses are whole numbers close together. Beside `floats` it holds 1
    /// for each answer, or is empty if none is blank. Either way, 0 here marks a blank if there are any.
    codes: Matrix<u8>,
    floats: Option<Matrix<f64>>,
    origins: Vec<f64>,
    /// Where the cells are codes, each item's least and greatest, blanks aside.
    ends: Vec<(u8, u8)>,
    /// Where they are floats, the same, and how many are not whole numbers.
    float_ends: [Vector; 3],
    has_blanks: bool,
    blank_lists: OnceLock<Option<BlankLists>>,
}

/// What to take of each cell.
#[derive(Clone, Copy, PartialEq)]
pub enum Of {
    Value,
    /// 1 for an answer and 0 for a blank.
    Answered,
}

impl Responses {
    pub fn n_people(&self) -> usize {
        self.floats.as_ref().map_or(self.codes.rows(), Matrix::rows)
    }

    pub fn n_items(&self) -> usize {
        self.origins.len()
    }

    pub fn has_blanks(&self) -> bool {
        self.has_blanks
    }

    /// Whether the cells are bytes, whose sums are exact.
    pub fn are_codes(&self) -> bool {
        self.floats.is_none()
    }

    /// Whether every cell is a whole number, with no blank to fill.
    pub fn are_whole(&self) -> bool {
        self.are_codes() && !self.has_blanks
    }

    /// How many people stay in cache from being scored to being summed.
    pub fn cached_rows(&self) -> usize {
        match self.floats {
            Some(_) => ((1 << 15) / self.n_items() + 1).next_multiple_of(8),
            None => ((1 << 17) / self.n_items()).max(128),
        }
    }

    /// The greatest code, which is 1 if the codes only mark who answered.
    fn top_code(&self) -> u8 {
        self.ends.iter().map(|ends| ends.1).max().unwrap_or(1)
    }

    pub fn origin(&self, item: usize) -> f64 {
        self.origins[item]
    }

    /// Whether each item varies, if packing has shown it.
    pub fn varying(&self) -> Option<Vec<bool>> {
        let varies = |&(least, most): &(u8, u8)| least < most;
        self.are_codes()
            .then(|| self.ends.iter().map(varies).collect())
    }

    /// Zeroes the sums that [`Self::sum`] would add to.
    pub fn clear(&self, moments: bool, sums: &mut ColumnSums) {
        sums.clear(Wanted {
            values: true,
            answered: self.has_blanks,
            moments,
        });
    }

    /// Adds each item's sums over `rows` to `out`, unweighted too if `moments`. Returns the sum of the weights.
    pub fn sum(
        &self,
        rows: &[u32],
        weights: &[f64],
        moments: bool,
        out: &mut ColumnSums,
        panel: &mut Panel,
    ) -> f64 {
        // Marks of answering that are laid out once for many passes are quicker than lists.
        let lists = (!panel.many_passes).then(|| self.blank_lists()).flatten();
        let wanted = Wanted {
            values: self.are_codes(),
            answered: self.has_blanks && lists.is_none(),
            moments,
        };
        if let Some(floats) = &self.floats {
            kernels::sum_floats(floats, rows, weights, moments, out);
        }
        let total = if wanted.values || wanted.answered {
            let weights = RowWeights::Given(weights);
            kernels::sum_codes(&self.codes, rows, weights, wanted, out, panel)
        } else {
            kernels::sum(weights)
        };
        if let Some(lists) = lists {
            let (weights, room) = (weights.iter().copied(), &mut panel.by_column);
            lists.add_answered(rows, weights, total, &mut out.weighted_answered, room);
            if moments {
                lists.add_answered(
                    rows,
                    repeat(1.0),
                    rows.len() as f64,
                    &mut out.answered,
                    room,
                );
            }
        }
        total
    }

    /// None unless there are blanks, and they are few.
    fn blank_lists(&self) -> Option<&BlankLists> {
        let list = || {
            self.has_blanks
                .then(|| BlankLists::of(&self.codes))
                .flatten()
        };
        self.blank_lists.get_or_init(list).as_ref()
    }

    /// Each person's weighted sum, a blank counting as its item's entry in `fills`.
    pub fn score(
        &self,
        rows: &[u32],
        weights: &[f64],
        fills: &[f64],
        out: &mut [f64],
        scratch: &mut ScoreScratch,
    ) {
        match &self.floats {
            Some(floats) => kernels::score_real(floats, rows, weights, out, scratch),
            None => kernels::score_codes(&self.codes, rows, weights, out, scratch),
        }
        if let Some(lists) = self.blank_lists() {
            lists.add_fills(rows, weights, fills, out, &mut scratch.by_column);
        } else if self.has_blanks {
            kernels::add_fills(&self.codes, rows, weights, fills, out, scratch);
        }
    }

    /// Adds what one item gives to such scores. For a very few items, that is quicker.
    pub fn add_item(&self, rows: &[u32], item: usize, weight: f64, fill: f64, out: &mut [f64]) {
        let (codes, people) = (self.codes.view(), rows.iter().zip(out));
        let fills = [0.0, if self.has_blanks { fill } else { 0.0 }];
        let Some(floats) = self.floats.as_ref().map(Matrix::view) else {
            for (&row, out) in people {
                let code = codes.run(row, item, 1)[0];
                *out += weight * (f64::from(code) + fills[usize::from(code == 0)]);
            }
            return;
        };
        for (&row, out) in people {
            let is_blank = self.has_blanks && codes.run(row, item, 1)[0] == 0;
            *out += weight * (floats.run(row, item, 1)[0] + fills[usize::from(is_blank)]);
        }
    }

    /// Lays `rows` out for many calls of [`Self::deviations`], unless they are floats or too many.
    pub fn turn(&self, rows: &[u32], turned: &mut Turned) -> bool {
        let fits = self.are_codes() && rows.len() * self.n_items() <= MOST_TURNED;
        if fits {
            turned.lay(&self.codes, rows);
        }
        fits
    }

    /// Writes each turned person's weighted sum of their responses' deviations from the items' `means`.
    pub fn deviations(
        &self,
        turned: &mut Turned,
        weights: &[f64],
        means: &[f64],
        out: &mut [f64],
        room: &mut Vector,
    ) {
        if self.has_blanks {
            room.resize(weights.len());
            kernels::columnwise!(simd, [_: room] <- [weight: weights, mean: means] => [-weight * mean]);
            out.fill(0.0);
            turned.add_scores(room, true, out);
        } else {
            out.fill(-kernels::dot(weights, means));
        }
        turned.add_scores(weights, false, out);
    }

    /// As [`Self::sum`] without moments, each person's weight being their cell for one item, or `fill` for a blank.
    pub fn sum_by_item(
        &self,
        rows: &[u32],
        item: usize,
        fill: f64,
        out: &mut ColumnSums,
        panel: &mut Panel,
    ) -> f64 {
        if self.are_codes() {
            let (weights, answered) = (
                RowWeights::Column(item, self.has_blanks.then_some(fill)),
                self.has_blanks,
            );
            let wanted = Wanted {
                values: true,
                answered,
                moments: false,
            };
            return kernels::sum_codes(&self.codes, rows, weights, wanted, out, panel);
        }
        let mut weights = vec![0.0; rows.len()];
        self.add_item(rows, item, 1.0, fill, &mut weights);
        self.sum(rows, &weights, false, out, panel)
    }

    /// Writes one person's cells, and if there are blanks, 1 for each item answered.
    pub fn person(&self, row: usize, values: &mut [f64], answered: &mut [f64]) {
        kernels::vectorized!({
            match &self.floats {
                Some(floats) => values.copy_from_slice(floats.run(row, 0, values.len())),
                None => {
                    let codes = self.codes.run(row, 0, values.len());
                    values
                        .iter_mut()
                        .zip(codes)
                        .for_each(|(value, &code)| *value = code.into());
                }
            }
            if self.has_blanks {
                let codes = self.codes.run(row, 0, answered.len());
                answered
                    .iter_mut()
                    .zip(codes)
                    .for_each(|(one, &code)| *one = code.min(1).into());
            }
        })
    }

    #[inline]
    pub fn cell(&self, row: usize, item: usize, of: Of) -> f64 {
        match (of, &self.floats) {
            (Of::Answered, _) => f64::from(!self.has_blanks || self.codes.row(row)[item] != 0),
            (Of::Value, Some(floats)) => floats.row(row)[item],
            (Of::Value, None) => self.codes.row(row)[item].into(),
        }
    }
}
