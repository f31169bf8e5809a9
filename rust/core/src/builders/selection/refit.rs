//! Keys for many criteria in turn, from the same few people.
//!
//! Their responses are centred and filled once, as doubles. A key then costs only a few weighted
//! sums of those, which know nothing of blanks.

use super::evidence::Evidence;
use super::linear::LinearKey;
use super::moments::{ItemStats, Moments};
use super::{Chooser, Selector};
use crate::builders::Refitter;
use crate::kernels::{Matrix, Pair, Vector, combine, nonzero, padded};
use crate::responses::{Criterion, Responses};
use crate::{Executor, Result};

/// More responses than this, as doubles, leave the second cache, and bytes are then quicker.
const MOST_CELLS: usize = 1 << 16;

pub struct Refit<'a> {
    selector: &'a Selector,
    stats: ItemStats,
    builders: Deviations,
    others: Deviations,
    chooser: Chooser,
    key: LinearKey,
}

impl<'a> Refit<'a> {
    /// None for a large sample, or a method whose own work would dwarf the saving.
    pub fn new(
        selector: &'a Selector,
        criterion: &Criterion,
        builders: &[u32],
        others: &[u32],
    ) -> Option<Self> {
        let responses = &*selector.responses;
        let n_cells = (builders.len() + others.len()) * padded(responses.n_items());
        let is_plain = !selector.settings.needs_posterior() && selector.variables.count() == 0;
        if n_cells > MOST_CELLS || !is_plain {
            return None;
        }
        let mut stats = ItemStats::new(responses);
        stats.describe(&Moments::of(responses, criterion, builders));
        Some(Self {
            selector,
            builders: Deviations::of(responses, builders, &stats.mean),
            others: Deviations::of(responses, others, &stats.mean),
            stats,
            chooser: Chooser::new(responses),
            key: LinearKey::new(responses.n_items()),
        })
    }
}

impl Refitter for Refit<'_> {
    fn refit(&mut self, known: &[f64], executor: &Executor) -> Result<&[f64]> {
        let Self {
            selector,
            stats,
            builders,
            others,
            chooser,
            key,
        } = self;
        let criterion = Pair::of(known, known);
        let scale = criterion.precision().sqrt();
        let standard = known
            .iter()
            .map(|value| (value - criterion.means[0]) * scale);
        sum_people(&builders.by_person, standard, &mut stats.covariance);
        chooser.choose(&selector.settings, stats, builders, key, executor)?;
        others.score(key.weights(), stats.lift(key.weights()));
        Ok(&others.scores[..others.by_person.rows()])
    }
}

/// Some people's responses less the builders' means, with 0 for a blank.
struct Deviations {
    by_person: Matrix<f64>,
    by_item: Matrix<f64>,
    scores: Vector,
    chosen: Vec<u32>,
}

impl Deviations {
    fn of(responses: &Responses, rows: &[u32], means: &[f64]) -> Self {
        let p = responses.n_items();
        let mut by_person = Matrix::zeros(rows.len(), padded(p));
        let mut by_item = Matrix::zeros(p, padded(rows.len()));
        let mut answered = vec![1.0; p];
        for (person, &row) in rows.iter().enumerate() {
            let cells = &mut by_person.row_mut(person)[..p];
            responses.person(row as usize, cells, &mut answered);
            for (item, cell) in cells.iter_mut().enumerate() {
                *cell -= means[item] * answered[item];
                by_item.row_mut(item)[person] = *cell;
            }
        }
        Self {
            by_person,
            by_item,
            scores: Vector::zeros(padded(rows.len())),
            chosen: Vec::new(),
        }
    }

    fn score(&mut self, weights: &[f64], constant: f64) {
        nonzero(weights, &mut self.chosen);
        self.scores.fill(constant);
        let cells = self.by_item.with_slack();
        let length = self.by_item.columns();
        let terms = self.chosen.iter().map(
            #[inline(always)]
            |&item| (&cells[item as usize * length..], weights[item as usize]),
        );
        combine(terms, &mut self.scores);
    }
}

/// Writes each item's sum of products with people's `weights`.
fn sum_people(
    by_person: &Matrix<f64>,
    weights: impl Iterator<Item = f64> + Clone,
    out: &mut [f64],
) {
    out.fill(0.0);
    let people = by_person.with_slack().chunks_exact(by_person.columns());
    combine(people.take(by_person.rows()).zip(weights), out);
}

impl Evidence for Deviations {
    fn overlap(
        &mut self,
        _: &ItemStats,
        weights: &[f64],
        out: &mut [f64],
        _: &Executor,
    ) -> Result<()> {
        self.score(weights, 0.0);
        sum_people(&self.by_person, self.scores.iter().copied(), out);
        Ok(())
    }

    fn column(&mut self, _: &ItemStats, item: usize, out: &mut [f64], _: &Executor) -> Result<()> {
        sum_people(&self.by_person, self.by_item.row(item).iter().copied(), out);
        Ok(())
    }
}
