//! Selecting items against a criterion.

mod downdate;
mod evidence;
mod moments;
mod products;
mod settings;
mod shrunk;
mod staged;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use evidence::{LinearKey, PassScratch, People};
use moments::{ItemStats, Moments};
use products::{Products, Term};
use settings::Chooser;
pub use settings::{Method, Settings, Weights};

use super::{Builder, LeftOut, Split, Worker};
use crate::kernels::Pair;
use crate::key::{Key, Rule};
use crate::responses::{Criterion, Responses, Scale};
use crate::{Crew, Result};

/// The most parts whose moments are kept and added up. More are measured afresh.
const MOST_KEPT_PARTS: usize = 32;
/// The widest pool whose products a study keeps. In a wider one it scores the population.
const WIDEST_PRODUCTS: usize = 2048;

pub struct Selector {
    responses: Arc<Responses>,
    settings: Settings,
    population: OnceLock<(Products, Moments)>,
}

/// A key built on everyone who has a criterion.
pub struct Selection {
    /// The chosen items, in the pool's order.
    pub items: Vec<usize>,
    pub key: Key,
    /// The key's scores paired with the criterion.
    pub fit: Pair,
}

impl Selector {
    pub fn new(responses: Arc<Responses>, settings: Settings) -> Self {
        Self {
            responses,
            settings,
            population: OnceLock::new(),
        }
    }

    pub fn select(
        &self,
        criterion: &Criterion,
        scales: &[Option<Scale>],
        crew: &Crew,
    ) -> Result<Selection> {
        let (mut worker, mut split) = (Selecting::new(self, criterion), Split::default());
        split.keep_whole(criterion.people());
        worker.fit(&split, split.all(), crew)?;
        let (mut scores, mut known) = (vec![0.0; criterion.people().len()], Vec::new());
        worker.score(criterion.people(), &mut scores)?;
        criterion.gather(criterion.people(), &mut known);

        let mut entries: Vec<_> = worker.key.entries().collect();
        entries.sort_unstable_by_key(|&(item, _)| item);
        let rule = |&(item, weight): &(usize, f64)| {
            Rule::linear(
                weight,
                self.responses.origin(item) + worker.stats.mean[item],
                scales[item],
            )
        };
        let key = Key {
            rules: entries.iter().map(rule).collect(),
        };
        let mut fit = Pair::of(&scores, &known);
        fit.means[0] = key.rules.iter().map(Rule::blank).sum();
        Ok(Selection {
            items: entries.iter().map(|entry| entry.0).collect(),
            key,
            fit,
        })
    }

    /// Whether each item varies among the people who have a criterion.
    pub fn varying(&self, criterion: &Criterion) -> Vec<bool> {
        let (mut worker, mut split) = (Selecting::new(self, criterion), Split::default());
        split.keep_whole(criterion.people());
        worker.describe(&split, split.all());
        worker.stats.variance[..self.responses.n_items()]
            .iter()
            .map(|&variance| variance > 0.0)
            .collect()
    }
}

impl Builder for Selector {
    fn worker<'a>(&'a self, criterion: &'a Criterion) -> Box<dyn Worker + 'a> {
        Box::new(Selecting::new(self, criterion))
    }

    fn effort(&self, n_people: usize) -> usize {
        let (p, settings) = (self.responses.n_items(), &self.settings);
        let decomposed = if settings.needs_belief() {
            n_people.min(p).min(1000) + 64
        } else {
            1
        };
        (n_people + 64) * p * decomposed
    }

    fn downdate(
        &self,
        criterion: &Criterion,
        rows: &[u32],
        out: &mut [Option<LeftOut>],
        crew: &Crew,
    ) -> Result<()> {
        downdate::leave_each_out(self, criterion, rows, out, crew)
    }

    fn prepare_truth(&self, criterion: &Criterion, crew: &Crew) -> Result<()> {
        if self.population.get().is_none() && self.responses.n_items() <= WIDEST_PRODUCTS {
            let products = Products::new(&self.responses, criterion.people(), crew)?;
            let moments = Moments::of(&self.responses, criterion, criterion.people());
            self.population.get_or_init(|| (products, moments));
        }
        Ok(())
    }
}

struct Selecting<'a> {
    selector: &'a Selector,
    criterion: &'a Criterion,
    /// Each part's moments, with the version of the split that they belong to.
    parts: Vec<(u64, Moments)>,
    moments: Moments,
    stats: ItemStats,
    chooser: Chooser,
    key: LinearKey,
    terms: Vec<Term>,
    scratch: PassScratch,
}

impl<'a> Selecting<'a> {
    fn new(selector: &'a Selector, criterion: &'a Criterion) -> Self {
        let responses = &*selector.responses;
        Self {
            selector,
            criterion,
            parts: Vec::new(),
            moments: Moments::new(responses),
            stats: ItemStats::new(responses),
            chooser: Chooser::new(responses),
            key: LinearKey::default(),
            terms: Vec::new(),
            scratch: PassScratch::new(responses),
        }
    }

    fn describe(&mut self, split: &Split, parts: Range<usize>) {
        let (responses, n_parts) = (&*self.selector.responses, split.n_parts());
        let mut measure = |moments: &mut Moments, parts| {
            let PassScratch {
                weights, summing, ..
            } = &mut self.scratch;
            moments.measure(
                responses,
                self.criterion,
                split.rows(parts),
                weights,
                summing,
            );
        };
        if n_parts == 1 || n_parts > MOST_KEPT_PARTS {
            measure(&mut self.moments, parts);
            return self.stats.describe(&self.moments);
        }
        self.parts.resize_with(n_parts.max(self.parts.len()), || {
            (0, Moments::new(responses))
        });
        let parts = parts.map(|part| part % n_parts);
        for part in parts.clone() {
            let (version, moments) = &mut self.parts[part];
            if std::mem::replace(version, split.version()) != split.version() {
                measure(moments, part..part + 1);
            }
        }
        let mut parts = parts.map(|part| &self.parts[part].1);
        if let Some(first) = parts.next() {
            if parts.len() == 0 {
                return self.stats.describe(first);
            }
            self.moments.clear(first.origin);
            self.moments.add(first);
            parts.for_each(|part| self.moments.add(part));
        }
        self.stats.describe(&self.moments);
    }
}

impl Worker for Selecting<'_> {
    fn fit(&mut self, split: &Split, parts: Range<usize>, crew: &Crew) -> Result<()> {
        self.describe(split, parts.clone());
        let mut people = People {
            responses: &self.selector.responses,
            rows: split.rows(parts),
            scratch: &mut self.scratch,
        };
        self.chooser.choose(
            &self.selector.settings,
            &self.stats,
            &mut people,
            &mut self.key,
            crew,
        )
    }

    fn score(&mut self, rows: &[u32], out: &mut [f64]) -> Result<()> {
        self.key.score(
            &self.selector.responses,
            rows,
            out,
            &mut self.scratch.scoring,
        );
        // Items that cancel leave rounding error near 0, where it would pass for variation.
        let terms = self.key.weights.iter().zip(&self.key.fills);
        let lift = 2.0
            * terms
                .map(|(weight, fill)| (weight * fill).abs())
                .sum::<f64>();
        out.iter_mut().for_each(|score| *score += lift);
        Ok(())
    }

    fn true_validity(&mut self) -> Option<f64> {
        let (population, moments) = self.selector.population.get()?;
        population.terms(&self.key, &mut self.terms);
        Some(
            population
                .pair(&self.terms, population.squares(&self.terms), moments)
                .correlation(),
        )
    }
}
