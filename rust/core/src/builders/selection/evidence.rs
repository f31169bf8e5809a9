//! What a selection method may ask about its sample, and the key that it writes.

use std::sync::Arc;

use super::moments::ItemStats;
use super::products::{Products, WIDEST_EAGER};
use crate::kernels::{ColumnSums, ScoreScratch, SumScratch};
use crate::responses::{Of, Responses};
use crate::{Crew, Result};

/// A weighted sum of some items' cells.
#[derive(Clone, Default)]
pub struct LinearKey {
    pub items: Vec<u32>,
    pub weights: Vec<f64>,
    /// The items' means, which stand in for blanks.
    pub fills: Vec<f64>,
}

impl LinearKey {
    pub fn clear(&mut self) {
        self.items.clear();
        self.weights.clear();
        self.fills.clear();
    }

    /// Gives every item that has no weight yet the one that `weigh` says.
    pub fn weigh_new(&mut self, stats: &ItemStats, weigh: impl Fn(usize) -> f64) {
        let new = &self.items[self.weights.len()..];
        self.weights
            .extend(new.iter().map(|&item| weigh(item as usize)));
        self.fills
            .extend(new.iter().map(|&item| stats.mean[item as usize]));
    }

    /// `Σ weight × values[item]`
    pub fn dot(&self, values: &[f64]) -> f64 {
        self.entries()
            .map(|(item, weight)| weight * values[item])
            .sum()
    }

    pub fn entries(&self) -> impl Iterator<Item = (usize, f64)> {
        self.items
            .iter()
            .zip(&self.weights)
            .map(|(&item, &weight)| (item as usize, weight))
    }

    pub fn score(
        &self,
        responses: &Responses,
        rows: &[u32],
        out: &mut [f64],
        scratch: &mut ScoreScratch,
    ) {
        responses.score(rows, &self.items, &self.weights, &self.fills, out, scratch);
    }
}

/// A sample, as far as [`ItemStats`] does not describe it. Methods are written against this, so
/// each serves both a list of people and a downdated whole.
pub trait Evidence {
    /// Writes the sum of products of the key's score with each item, about their means.
    fn overlap(&mut self, stats: &ItemStats, key: &LinearKey, out: &mut [f64]);

    /// The sums of products of every two `items`, about their means.
    fn products(&self, stats: &ItemStats, items: &[u32], crew: &Crew) -> Result<Vec<f64>>;

    /// The responses, and the rows that make up the sample.
    fn people(&self) -> (&Responses, impl Iterator<Item = u32>);

    /// People by `items`: each response less its item's mean.
    fn deviations(&self, stats: &ItemStats, items: &[u32]) -> Vec<f64> {
        let ((responses, rows), mut cells) = (self.people(), Vec::new());
        for row in rows {
            cells.extend(items.iter().map(|&item| {
                let cell = |of| responses.cell(row as usize, item as usize, of);
                cell(Of::Value) - cell(Of::Answered) * stats.mean[item as usize]
            }));
        }
        cells
    }
}

/// Room for passes over people.
pub struct PassScratch {
    pub weights: Vec<f64>,
    pub sums: ColumnSums,
    pub summing: SumScratch,
    pub scoring: ScoreScratch,
}

impl PassScratch {
    pub fn new(responses: &Responses) -> Self {
        let sums = ColumnSums::new(responses.n_items());
        Self {
            weights: Vec::new(),
            sums,
            summing: SumScratch::default(),
            scoring: ScoreScratch::default(),
        }
    }
}

/// Evidence from a pass over the people themselves.
pub struct People<'a> {
    pub responses: &'a Arc<Responses>,
    pub rows: &'a [u32],
    pub scratch: &'a mut PassScratch,
}

impl Evidence for People<'_> {
    fn overlap(&mut self, stats: &ItemStats, key: &LinearKey, out: &mut [f64]) {
        let PassScratch {
            weights: scores,
            sums,
            summing,
            scoring,
        } = self.scratch;
        scores.resize(self.rows.len(), 0.0);
        key.score(self.responses, self.rows, scores, scoring);
        // Centring on someone's score, rather than the mean, keeps whole scores whole.
        let first = scores[0];
        scores.iter_mut().for_each(|score| *score -= first);
        let total = self.responses.sum(self.rows, scores, false, sums, summing);
        stats.covariances(sums, total, out);
    }

    fn products(&self, stats: &ItemStats, items: &[u32], crew: &Crew) -> Result<Vec<f64>> {
        let (means, n) = (stats.means(items), stats.n_people);
        if stats.n_items <= (2 * items.len()).min(WIDEST_EAGER) {
            return Ok(Products::new(self.responses, self.rows, crew)?.centred(
                items,
                &means,
                n,
                &[],
            ));
        }
        // Of a wide pool, only the wanted items are multiplied.
        let subset = Arc::new(self.responses.subset(self.rows, items));
        let all = |length: usize| Vec::from_iter(0..length as u32);
        Ok(
            Products::new(&subset, &all(self.rows.len()), crew)?.centred(
                &all(items.len()),
                &means,
                n,
                &[],
            ),
        )
    }

    fn people(&self) -> (&Responses, impl Iterator<Item = u32>) {
        (self.responses, self.rows.iter().copied())
    }
}
