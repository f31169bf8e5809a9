//! What a selection method may ask about its sample.

use std::ops::Range;
use std::sync::Arc;

use super::linear::LinearKey;
use super::moments::ItemStats;
use super::products::{Products, WIDEST_EAGER};
use crate::builders::Split;
use crate::kernels::{ColumnSums, Panel, ScoreScratch, Vector, vectorized};
use crate::responses::{Of, Responses};
use crate::{Crew, Result};

const MOST_CACHED: usize = 1 << 17;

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
    pub weights: Vector,
    pub sums: ColumnSums,
    pub scoring: ScoreScratch,
    /// Each part of the split, or all of a sample's people together.
    pub panels: Vec<Panel>,
    pub whole: Panel,
}

impl PassScratch {
    pub fn new(responses: &Responses) -> Self {
        let sums = ColumnSums::new(responses.n_items());
        Self {
            weights: Vector::default(),
            sums,
            scoring: ScoreScratch::default(),
            panels: Vec::new(),
            whole: Panel::default(),
        }
    }
}

/// Evidence from a pass over the people in some parts of a split.
pub struct People<'a> {
    pub responses: &'a Arc<Responses>,
    pub split: &'a Split,
    pub parts: Range<usize>,
    /// Which of the panels hold them.
    pub by_part: bool,
    pub scratch: &'a mut PassScratch,
}

impl People<'_> {
    fn rows(&self) -> &[u32] {
        self.split.rows(self.parts.clone())
    }
}

impl Evidence for People<'_> {
    fn overlap(&mut self, stats: &ItemStats, key: &LinearKey, out: &mut [f64]) {
        let PassScratch {
            weights: scores,
            sums,
            scoring,
            panels,
            whole,
        } = self.scratch;
        let (split, rows) = (self.split, self.split.rows(self.parts.clone()));
        let (responses, mut total, mut first) = (self.responses, 0.0, None);
        responses.clear(false, sums);
        // So many people stay in cache from being scored to being summed.
        let chunk = (MOST_CACHED / stats.n_items).max(128);
        for some in rows.chunks(chunk) {
            scores.resize(some.len());
            responses.score(some, key.weights(), &stats.mean, scores, scoring);
            // Centring on someone's score, rather than the mean, keeps whole scores whole.
            let first = *first.get_or_insert(scores[0]);
            vectorized!(scores.iter_mut().for_each(|score| *score -= first));
            if rows.len() > chunk {
                whole.forget();
            } else if self.by_part {
                let mut scores = &scores[..];
                for part in self.parts.clone() {
                    let (rows, panel) = (split.rows(part..part + 1), &mut panels[split.wrap(part)]);
                    total += responses.sum(rows, &scores[..rows.len()], false, sums, panel);
                    scores = &scores[rows.len()..];
                }
                break;
            }
            total += responses.sum(some, scores, false, sums, whole);
        }
        stats.covariances(&sums.weighted, &sums.weighted_answered, total, out);
    }

    fn products(&self, stats: &ItemStats, items: &[u32], crew: &Crew) -> Result<Vec<f64>> {
        let (means, n, rows) = (stats.means(items), stats.n_people, self.rows());
        if stats.n_items <= (2 * items.len()).min(WIDEST_EAGER) {
            return Ok(Products::new(self.responses, rows, crew)?.centred(items, &means, n, &[]));
        }
        // Of a wide pool, only the wanted items are multiplied.
        let subset = Arc::new(self.responses.subset(rows, items));
        let all = |length: usize| Vec::from_iter(0..length as u32);
        Ok(Products::new(&subset, &all(rows.len()), crew)?.centred(
            &all(items.len()),
            &means,
            n,
            &[],
        ))
    }

    fn people(&self) -> (&Responses, impl Iterator<Item = u32>) {
        (self.responses, self.rows().iter().copied())
    }
}
