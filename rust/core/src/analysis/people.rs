//! An item's figures from its people, one by one. This serves any key, and forms.

use super::{ItemFigures, N_GROUPS, Numbering, ResponseSums, cut_at, group_of, rounded};
use crate::forms::{Equating, Forms, Link};
use crate::kernels::{Pair, extremes, vectorized};
use crate::scoring::Block;
use crate::{Result, TINY};

/// Adding this to a whole number leaves it in the low bits, far sooner than a cast does.
const TO_LOW_BITS: f64 = 1.0 / f64::EPSILON;

/// People's scores on the test, in rising order, and their rows.
type ScoresAndRows = (Vec<f64>, Vec<u32>);

pub struct RankedPeople<'a> {
    /// By row.
    totals: &'a [f64],
    ranked: ScoresAndRows,
    forms: Option<(&'a Forms, &'a [Link], Equating<'a>)>,
}

impl<'a> RankedPeople<'a> {
    pub fn new(totals: &'a [f64], rows: &[u32], forms: Option<(&'a Forms, &'a [Link])>) -> Self {
        let forms =
            forms.map(|(forms, links)| (forms, links, Equating::new(forms, links, |_| true)));
        let score = |row: u32| {
            let total = totals[row as usize];
            (forms.as_ref()).map_or(total, |(_, _, equating)| equating.score(row, total))
        };
        let mut ranked = Vec::from_iter(rows.iter().map(|&row| (score(row), row)));
        ranked.sort_by(|(a, _), (b, _)| a.total_cmp(b));
        Self {
            totals,
            ranked: ranked.into_iter().unzip(),
            forms,
        }
    }

    pub fn analyze(
        &self,
        block: &Block,
        item: usize,
        numbering: &Numbering,
        column: &mut Column,
    ) -> Result<ItemFigures> {
        let viewers = (self.forms.as_ref()).map(|(forms, ..)| viewers(forms, item, &self.ranked));
        let (scores, rows) = viewers.as_ref().unwrap_or(&self.ranked);
        let Column {
            earned,
            rests,
            chosen,
            scratch: worth,
        } = column;
        worth.resize(self.totals.len(), 0.0);
        block.score(item, worth)?;
        earned.clear();
        earned.extend(rows.iter().map(|&row| worth[row as usize]));

        block.score_by(item, &numbering.rule, worth)?;
        let blank = numbering.n_options as f64;
        vectorized!(
            for (place, &code) in worth.iter_mut().zip(block.codes(item)) {
                let whole = if code == 0 {
                    blank
                } else {
                    place.round_ties_even()
                };
                *place = whole + TO_LOW_BITS;
            }
        );
        chosen.clear();
        chosen.extend(rows.iter().map(|&row| worth[row as usize].to_bits() as u32));

        rests.clear();
        match &self.forms {
            None => rests.extend(
                scores
                    .iter()
                    .zip(&*earned)
                    .map(|(score, earned)| score - earned),
            ),
            Some((_, links, equating)) => {
                rests.extend(rows.iter().zip(&*earned).map(|(&row, &earned)| {
                    equating.rest(row, self.totals[row as usize], &links[item], earned)
                }))
            }
        }
        vectorized!(rests.iter_mut().for_each(|rest| *rest = rounded(*rest)));
        Ok(column.analyze(scores, numbering.n_options + 1))
    }
}

/// Those who were shown an item.
fn viewers(forms: &Forms, item: usize, everyone: &ScoresAndRows) -> ScoresAndRows {
    let has_it = forms.showing(item);
    let (mut scores, mut rows) = everyone.clone();
    let mut n = 0;
    // Without a branch, which could not be foreseen.
    for (&score, &row) in everyone.0.iter().zip(&everyone.1) {
        scores[n] = score;
        rows[n] = row;
        n += usize::from(has_it[forms.of(row)]);
    }
    scores.truncate(n);
    rows.truncate(n);
    (scores, rows)
}

/// One item, among its viewers in the order of their scores on the test.
#[derive(Default)]
pub struct Column {
    earned: Vec<f64>,
    rests: Vec<f64>,
    /// The place of each response.
    chosen: Vec<u32>,
    scratch: Vec<f64>,
}

impl Column {
    fn analyze(&mut self, scores: &[f64], n_responses: usize) -> ItemFigures {
        let (pair, cuts) = if self.earned.is_empty() {
            let unknown = [f64::NAN];
            (Pair::of(&unknown, &unknown), Default::default())
        } else {
            (Pair::of(&self.earned, &self.rests), self.cuts(scores))
        };
        let mut cells = vec![ResponseSums::default(); n_responses * N_GROUPS];
        vectorized!(
            for (cell, &rest) in self.chosen.iter_mut().zip(&self.rests) {
                *cell = *cell * N_GROUPS as u32 + group_of(rest, &cuts);
            }
        );
        for ((&cell, &rest), &earned) in self.chosen.iter().zip(&self.rests).zip(&self.earned) {
            cells[cell as usize].add(1.0, rest, earned);
        }
        ItemFigures::of(&pair, &cells)
    }

    /// The rest score at which each group but the first begins.
    fn cuts(&mut self, scores: &[f64]) -> [f64; N_GROUPS - 1] {
        let n = scores.len();
        let near = &mut self.scratch;
        near.clear();
        near.extend(
            scores
                .iter()
                .zip(&self.rests)
                .map(|(score, rest)| score - rest),
        );
        let (least, most) = extremes(near);
        std::array::from_fn(|before| {
            let rank = (before + 1) * n / N_GROUPS;
            // Dropping one item cannot change the order of two people who are further apart.
            let reach = most - least + TINY * (scores[rank].abs() + most.abs() + least.abs());
            let low = scores[..rank].partition_point(|&score| score < scores[rank] - reach);
            let high = rank
                + 1
                + scores[rank + 1..].partition_point(|&score| score <= scores[rank] + reach);
            self.rests[low..high].clone_into(near);
            let (_, &mut value, _) = near.select_nth_unstable_by(rank - low, f64::total_cmp);
            let twice_below =
                |&other: &f64| usize::from(other < value) + usize::from(other <= value);
            let twice_middle = 2 * low + vectorized!(near.iter().map(twice_below).sum::<usize>());
            cut_at(value, twice_middle, before, n)
        })
    }
}
