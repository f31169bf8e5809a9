//! One thread's workspace for selecting from a sample and scoring with the result.

use std::ops::Range;

use super::linear::LinearKey;
use super::moments::ItemStats;
use super::passes::Passes;
use super::products::{Mixture, pair};
use super::settings::POSTERIOR_PASSES;
use super::shrunk::{Pool, Posterior};
use super::{Chooser, Selector};
use crate::builders::{Split, Worker};
use crate::kernels::{Pair, ScoreScratch, Vector, dot, vectorized};
use crate::responses::Criterion;
use crate::{Executor, Result};

pub struct SelectorWorker<'a> {
    selector: &'a Selector,
    criterion: &'a Criterion,
    passes: Passes<'a>,
    chooser: Chooser,
    /// One for each criterion.
    pub keys: Vec<LinearKey>,
    pub scorer: Scorer<'a>,
    mixture: Mixture<'a>,
    column_weights: Vector,
}

/// Scores with any key that was built on the sample that `stats` describe.
pub struct Scorer<'a> {
    selector: &'a Selector,
    pub stats: ItemStats,
    scratch: ScoreScratch,
}

impl Scorer<'_> {
    pub fn score(&mut self, key: &LinearKey, rows: &[u32], out: &mut [f64]) {
        let responses = &self.selector.responses;
        responses.score(
            rows,
            key.weights(),
            &self.stats.mean,
            out,
            &mut self.scratch,
        );
        if let Some(lift) = self.lift(key) {
            vectorized!(out.iter_mut().for_each(|score| *score += lift));
        }
    }

    /// The same for a key of one `item`.
    pub fn score_item(&self, key: &LinearKey, item: usize, rows: &[u32], out: &mut [f64]) {
        let weight = key.weights()[item];
        let fill = self.stats.mean[item];
        out.fill(self.lift(key).unwrap_or(0.0));
        (self.selector.responses).add_item(rows, item, weight, fill, out);
    }

    /// The sample's mean score.
    pub fn mean(&self, key: &LinearKey) -> f64 {
        dot(key.weights(), &self.stats.mean) + self.lift(key).unwrap_or(0.0)
    }

    fn lift(&self, key: &LinearKey) -> Option<f64> {
        (!self.selector.has_exact_scores()).then(|| self.stats.lift(key.weights()))
    }
}

impl<'a> SelectorWorker<'a> {
    pub fn new(selector: &'a Selector, criterion: &'a Criterion) -> Self {
        let responses = &*selector.responses;
        let n_keys = selector.variables.criteria.len().max(1);
        Self {
            selector,
            criterion,
            passes: Passes::new(responses),
            chooser: Chooser::new(responses),
            keys: (0..n_keys)
                .map(|_| LinearKey::new(responses.n_items()))
                .collect(),
            scorer: Scorer {
                selector,
                stats: ItemStats::new(responses),
                scratch: ScoreScratch::default(),
            },
            mixture: Mixture::default(),
            column_weights: Vector::default(),
        }
    }

    /// The one that is judged.
    pub fn key(&self) -> &LinearKey {
        &self.keys[self.selector.variables.judged]
    }

    /// What the whole of `split` says of the population.
    pub fn posterior(&mut self, split: &Split, executor: &Executor) -> Result<Posterior> {
        let selector = self.selector;
        let people = (split, split.all());
        self.passes.over(
            people,
            self.criterion,
            POSTERIOR_PASSES,
            &mut self.scorer.stats,
            executor,
            |stats, evidence, executor| {
                Posterior::of(&mut Pool::new(
                    &selector.settings,
                    stats,
                    evidence,
                    executor,
                ))
            },
        )
    }
}

impl Worker for SelectorWorker<'_> {
    fn fit(&mut self, split: &Split, parts: Range<usize>, executor: &Executor) -> Result<()> {
        let Selector {
            responses,
            settings,
            variables,
            ..
        } = self.selector;
        self.passes.over(
            (split, parts.clone()),
            self.criterion,
            settings.n_passes(),
            &mut self.scorer.stats,
            executor,
            |stats, evidence, executor| {
                if variables.count() == 0 {
                    return self.chooser.choose(
                        settings,
                        stats,
                        evidence,
                        &mut self.keys[0],
                        executor,
                    );
                }
                let rows = split.rows(parts);
                let (stats, mut evidence) =
                    variables.partial(responses, self.criterion, rows, stats, evidence);
                self.chooser.choose_scales(
                    settings,
                    &stats,
                    &mut evidence,
                    &mut self.keys,
                    executor,
                )
            },
        )
    }

    fn score(&mut self, rows: &[u32], out: &mut [f64]) -> Result<()> {
        self.scorer
            .score(&self.keys[self.selector.variables.judged], rows, out);
        Ok(())
    }

    fn weights(&self) -> &[f64] {
        self.key().weights()
    }

    fn weigh_columns(&self, out: &mut [f64]) {
        let responses = &self.selector.responses;
        let (values, answered) = out.split_at_mut(responses.n_items());
        values.copy_from_slice(&self.weights()[..responses.n_items()]);
        for (item, answered) in answered.iter_mut().enumerate() {
            let fill = responses.origin(item) + self.scorer.stats.mean[item];
            *answered = 0.0 - values[item] * fill;
        }
    }

    fn population_pair(&mut self) -> Option<Pair> {
        let (products, moments) = self.selector.population.get()?;
        let key = &self.keys[self.selector.variables.judged];
        let stats = &self.scorer.stats;
        let weights = products.weigh_columns(key.weights(), stats, &mut self.column_weights);
        self.mixture.find_terms(products, weights);
        let mut pair = pair(weights, self.mixture.squares(weights), moments);
        pair.means[0] += self.scorer.lift(key).unwrap_or(0.0);
        if self.selector.responses.has_blanks() {
            pair.means[0] += dot(key.weights(), &stats.mean);
        }
        Some(pair)
    }
}
