//! Selecting items against a criterion.

mod chooser;
mod contenders;
mod downdate;
mod evidence;
mod linear;
mod merits;
mod moments;
mod passes;
mod products;
mod quotas;
mod refit;
mod scatter;
mod settings;
pub(super) mod shrunk;
mod staged;
mod subscores;
mod variables;
mod without;
mod worker;

use std::sync::{Arc, OnceLock};

use chooser::Chooser;
use moments::{ItemStats, Moments};
use products::Products;
pub(super) use quotas::Tally;
pub use settings::{Method, Quotas, Settings, Weights};
pub use variables::Variables;
use worker::SelectorWorker;

use super::{Builder, ExpectedValidity, LeftOut, Rebind, Refitter, Split, Worker};
use crate::kernels::{Pair, padded};
use crate::key::{Key, Rule};
use crate::responses::{Criterion, Responses, Scale};
use crate::{Executor, Result};

/// The widest pool whose products a study keeps. In a wider one it scores the population.
const WIDEST_PRODUCTS: usize = 2048;

pub struct Selector {
    responses: Arc<Responses>,
    settings: Settings,
    variables: Variables,
    population: OnceLock<(Products, Moments)>,
}

/// One criterion's key.
pub struct Selection {
    /// The chosen items, in the pool's order.
    pub items: Vec<usize>,
    pub key: Key,
    /// The key's scores paired with the criterion.
    pub fit: Pair,
    /// What 1 of that criterion is in the caller's units.
    pub unit: f64,
}

impl Selector {
    pub fn new(responses: Arc<Responses>, mut settings: Settings, variables: Variables) -> Self {
        if !settings.directions.is_empty() {
            settings.directions.resize(padded(responses.n_items()), 0.0);
        }
        Self {
            responses,
            settings,
            variables,
            population: OnceLock::new(),
        }
    }

    /// The same settings, for other people. The variables stay with these.
    pub fn with_responses(&self, responses: Arc<Responses>) -> Self {
        Self::new(responses, self.settings.clone(), Variables::default())
    }

    /// Builds on everyone who has `criterion`, and returns its key, or else one for each of the variables' criteria.
    pub fn select(
        &self,
        criterion: &Criterion,
        scales: &[Option<Scale>],
        executor: &Executor,
    ) -> Result<Vec<Selection>> {
        let mut worker = SelectorWorker::new(self, criterion);
        let mut split = Split::default();
        split.deal(criterion.people(), 1);
        worker.fit(&split, split.all(), executor)?;
        let criteria = self.variables.criteria.iter().chain([criterion]);
        let scorer = &mut worker.scorer;
        let mut known = Vec::new();
        let finish = |(chosen, target): (&linear::LinearKey, &Criterion)| {
            let mut scores = vec![0.0; target.people().len()];
            scorer.score(chosen, target.people(), &mut scores);
            target.gather(target.people(), &mut known);
            let items = chosen.items();
            let weights = chosen.weights();
            let means = &scorer.stats.mean;
            let fill = |item: usize| self.responses.origin(item) + means[item];
            // Adding 0 turns a weight of -0 into a plain one.
            let rule = |&item: &usize| Rule::linear(weights[item] + 0.0, fill(item), scales[item]);
            let key = Key {
                rules: items.iter().map(rule).collect(),
            };
            let mut fit = Pair::of(&scores, &known);
            // Those who have this criterion may differ from all the builders, who average a blank's score.
            let gap = fit.means[0] - scorer.mean(chosen);
            fit.means[0] = key.rules.iter().map(Rule::blank).sum();
            if target.people().len() < criterion.people().len() {
                fit.means[0] += gap;
            }
            Selection {
                items,
                key,
                fit,
                unit: target.unit(),
            }
        };
        Ok(worker.keys.iter().zip(criteria).map(finish).collect())
    }

    /// Whether every score is a sum of whole numbers.
    fn has_exact_scores(&self) -> bool {
        matches!(self.settings.weights, Weights::Unit | Weights::Whole)
            && !self.settings.standardize
            && self.responses.are_whole()
    }

    /// Whether each item varies among the people who have a criterion.
    pub fn varying(&self, criterion: &Criterion) -> Vec<bool> {
        if let Some(varying) = self
            .responses
            .varying()
            .filter(|_| criterion.people().len() == self.responses.n_people())
        {
            return varying;
        }
        let mut stats = ItemStats::new(&self.responses);
        stats.describe(&Moments::of(&self.responses, criterion, criterion.people()));
        stats.squares[..self.responses.n_items()]
            .iter()
            .map(|&variance| variance > 0.0)
            .collect()
    }
}

impl Builder for Selector {
    fn worker<'a>(&'a self, criterion: &'a Criterion) -> Box<dyn Worker + 'a> {
        Box::new(SelectorWorker::new(self, criterion))
    }

    fn cost(&self, n_people: usize) -> usize {
        let passes = match (self.settings.needs_posterior(), self.settings.n_items) {
            (false, _) => 1,
            (true, length) => 12 + length.unwrap_or(60) / 8,
        };
        (n_people + 64) * self.responses.n_items() * passes * (1 + self.variables.count())
    }

    fn downdate(
        &self,
        criterion: &Criterion,
        rows: &[u32],
        out: &mut [Option<LeftOut>],
        executor: &Executor,
    ) -> Result<()> {
        // The shrunk method uses every item's products, which a wide pool has too many of.
        let n_passes = self.settings.n_passes();
        let is_wide =
            n_passes > 0 && !scatter::Scatter::pays(rows.len(), &self.responses, n_passes);
        // Only the items and one criterion are downdated.
        if is_wide || self.variables.count() > 0 {
            return Ok(());
        }
        downdate::leave_each_out(self, criterion, rows, out, executor)
    }

    fn expected_validity(
        &self,
        criterion: &Criterion,
        rows: &[u32],
        executor: &Executor,
    ) -> Result<Option<Box<ExpectedValidity>>> {
        let mut split = Split::default();
        split.deal(rows, 1);
        let posterior = SelectorWorker::new(self, criterion).posterior(&split, executor)?;
        Ok(Some(Box::new(move |weights, squares| {
            posterior.validity(weights, squares)
        })))
    }

    fn refitter<'a>(
        &'a self,
        criterion: &Criterion,
        builders: &[u32],
        others: &[u32],
    ) -> Option<Box<dyn Refitter + 'a>> {
        Some(Box::new(refit::Refit::new(
            self, criterion, builders, others,
        )?))
    }

    fn prepare_truth(&self, criterion: &Criterion, executor: &Executor) -> Result<()> {
        if self.population.get().is_none() && self.responses.n_items() <= WIDEST_PRODUCTS {
            let products = Products::new(&self.responses, criterion.people(), executor)?;
            let moments = Moments::of(&self.responses, criterion, criterion.people());
            self.population.get_or_init(|| (products, moments));
        }
        Ok(())
    }
}

impl Rebind for Selector {
    fn rebind(&self, responses: Arc<Responses>) -> Result<Box<dyn Rebind>> {
        Ok(Box::new(self.with_responses(responses)))
    }
}
