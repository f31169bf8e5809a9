//! People by items, packed once into the forms that the kernels read.

mod answers;
mod census;
mod choices;
mod copies;
mod criterion;
mod measures;
mod pack;
mod pairs;
mod sheet;

pub use answers::Answers;
pub use census::{LOWEST_BLANK_CODE, REACH, Scale, Span, scales_differ};
pub use choices::Choices;
pub use criterion::Criterion;
use measures::Measures;
pub use pack::LARGEST;
pub use pairs::Pairwise;
pub use sheet::{MOST_ITEMS, MOST_PEOPLE, Sheet};

use std::iter::repeat;
use std::sync::OnceLock;

use crate::kernels::{
    self, BlankLists, ColumnSums, ItemPanel, Matrix, Panel, RowWeights, ScoreScratch, Vector,
    Wanted,
};

/// The most responses that are copied to be scored many times.
const MOST_BY_ITEM: usize = 1 << 24;

/// Ratings and continuous predictors. A cell is the response less its item's origin, or 0 if blank.
pub struct Responses {
    /// The cells, when all responses are whole numbers close together. Beside `floats` it holds 1
    /// for each answer, or is empty if none is blank. Either way, 0 here marks a blank if there are any.
    codes: Matrix<u8>,
    floats: Option<Matrix<f64>>,
    /// Without `floats`, any few items that have no codes. Their origins and ends are kept there.
    measures: Option<Box<Measures>>,
    origins: Vec<f64>,
    /// Where the cells are codes, each item's least and greatest, blanks aside.
    ends: Vec<(u8, u8)>,
    /// The greatest code, which is 1 if the codes only mark who answered.
    top_code: u8,
    /// Where the cells are floats, their ends, and how many are not whole numbers.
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
        !self.are_floats() && self.measures.is_none()
    }

    /// Whether the cells are all floats, which take longer to read.
    pub fn are_floats(&self) -> bool {
        self.floats.is_some()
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

    pub fn origin(&self, item: usize) -> f64 {
        let (responses, place) = self.measure(item).unwrap_or((self, item));
        responses.origins[place]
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
            values: !self.are_floats(),
            answered: self.has_blanks && lists.is_none(),
            moments,
        };
        if let Some(floats) = &self.floats {
            kernels::sum_floats(floats, rows, weights, moments, out);
        }
        let measures =
            (self.measures.as_ref()).map(|some| (some, some.sums(rows, weights, moments, out)));
        let total = if wanted.values || wanted.answered {
            self.sum_codes(rows, RowWeights::Given(weights), wanted, out, panel)
        } else {
            kernels::sum(weights)
        };
        if let Some((measures, sums)) = measures {
            measures.write(sums, out);
        }
        if let Some(lists) = lists {
            let weights = weights.iter().copied();
            let room = &mut panel.by_column;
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

    fn sum_codes(
        &self,
        rows: &[u32],
        weights: RowWeights,
        wanted: Wanted,
        out: &mut ColumnSums,
        panel: &mut Panel,
    ) -> f64 {
        let codes = &self.codes;
        let top = self.top_code;
        kernels::sum_codes(codes, top, rows, weights, wanted, out, panel)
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
        match (&self.floats, &self.measures) {
            (Some(floats), _) => kernels::score_real(floats, rows, weights, out, scratch),
            (None, None) => kernels::score_codes(&self.codes, rows, weights, out, scratch),
            (None, Some(measures)) => {
                let mut room = std::mem::take(&mut scratch.by_column);
                let others = measures.left_out(weights, &mut room);
                kernels::score_codes(&self.codes, rows, others, out, scratch);
                scratch.by_column = room;
                measures.add_scores(rows, weights, out);
            }
        }
        if let Some(lists) = self.blank_lists() {
            lists.add_fills(rows, weights, fills, out, &mut scratch.by_column);
        } else if self.has_blanks {
            kernels::add_fills(&self.codes, rows, weights, fills, out, &mut scratch.fills);
        }
    }

    /// Adds what one item gives to such scores. For a lone item, that is quicker.
    pub fn add_item(&self, rows: &[u32], item: usize, weight: f64, fill: f64, out: &mut [f64]) {
        if let Some((measures, place)) = self.measure(item) {
            return measures.add_item(rows, place, weight, fill, out);
        }
        let codes = self.codes.view();
        let people = rows.iter().zip(out);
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
    pub fn lay_by_item(&self, rows: &[u32], by_item: &mut ItemPanel) -> bool {
        let fits = !self.are_floats() && rows.len() * self.n_items() <= MOST_BY_ITEM;
        if fits {
            by_item.lay(&self.codes, self.top_code, rows);
        }
        fits
    }

    /// Writes the weighted sum of their responses' deviations from the items' `means`, for each of
    /// the `rows` that were laid out.
    pub fn deviations(
        &self,
        by_item: &mut ItemPanel,
        rows: &[u32],
        weights: &[f64],
        means: &[f64],
        out: &mut [f64],
        room: &mut Vector,
    ) {
        if self.has_blanks {
            room.resize(weights.len());
            kernels::columnwise!(simd, [_: room] <- [weight: weights, mean: means] => [-weight * mean]);
            out.fill(0.0);
            by_item.add_scores(room, true, out);
        } else {
            out.fill(-kernels::dot(weights, means));
        }
        let Some(measures) = &self.measures else {
            return by_item.add_scores(weights, false, out);
        };
        by_item.add_scores(measures.left_out(weights, room), false, out);
        measures.add_scores(rows, weights, out);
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
            let weights = RowWeights::Column(item, self.has_blanks.then_some(fill));
            let answered = self.has_blanks;
            let wanted = Wanted {
                values: true,
                answered,
                moments: false,
            };
            return self.sum_codes(rows, weights, wanted, out, panel);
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
        });
        for &item in self.measures.iter().flat_map(|measures| &measures.items) {
            values[item] = self.cell(row, item, Of::Value);
        }
    }

    #[inline]
    pub fn cell(&self, row: usize, item: usize, of: Of) -> f64 {
        if let Some((measures, place)) = self.measure(item) {
            return measures.cell(row, place, of);
        }
        match (of, &self.floats) {
            (Of::Answered, _) => f64::from(!self.has_blanks || self.codes.row(row)[item] != 0),
            (Of::Value, Some(floats)) => floats.row(row)[item],
            (Of::Value, None) => self.codes.row(row)[item].into(),
        }
    }
}
