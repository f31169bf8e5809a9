//! How items are to be selected, and the one place that acts on it.

use std::slice::{from_mut, from_ref};

use super::evidence::Evidence;
use super::linear::LinearKey;
use super::moments::ItemStats;
use super::quotas::Quotas;
use super::shrunk::{self, Pool, Posterior};
use super::staged::Staged;
use crate::responses::Responses;
use crate::{Executor, Result};

/// About how many passes over the sample a posterior takes.
pub(super) const POSTERIOR_PASSES: usize = 25;

#[derive(Clone, Copy)]
pub enum Method {
    Shrunk,
    Staged { n_stages: usize },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Weights {
    /// +1 or -1.
    Unit,
    /// Each standardised item's own validity, as in psych's BISCWIT.
    Validity,
    /// Regression weights from the shrunken covariances. Only for the shrunk method.
    Optimal,
    /// Those, rounded to whole numbers from -3 to 3.
    Whole,
}

#[derive(Clone)]
pub struct Settings {
    pub method: Method,
    /// None lets each sample choose.
    pub n_items: Option<usize>,
    pub weights: Weights,
    /// Whether unit weights apply to items divided by their standard deviations.
    pub standardize: bool,
    /// Items forced in, and items forced out. Each list is in order, and no item is listed twice.
    pub include: Vec<u32>,
    pub exclude: Vec<u32>,
    pub quotas: Quotas,
    /// The sign that each item's weight must have, or 0. It is empty if all are free.
    pub directions: Vec<f64>,
    /// Whether to seek the highest alpha, with unit weights and the shrunk method's search. The
    /// criterion then only says who takes part.
    pub against_rest: bool,
}

impl Settings {
    pub(super) fn direction(&self, item: usize) -> f64 {
        self.directions.get(item).copied().unwrap_or(0.0)
    }

    /// About how many passes over the sample a key takes, or 0 if they are few.
    pub(super) fn n_passes(&self) -> usize {
        usize::from(self.needs_posterior()) * (POSTERIOR_PASSES + self.n_items.unwrap_or(100))
    }

    pub(super) fn needs_posterior(&self) -> bool {
        matches!(self.method, Method::Shrunk) || self.n_items.is_none()
    }
}

/// The methods' workspaces.
#[derive(Clone)]
pub struct Chooser {
    staged: Staged,
}

impl Chooser {
    pub fn new(responses: &Responses) -> Self {
        Self {
            staged: Staged::new(responses.n_items()),
        }
    }

    /// Writes the sample's key. It is short if too few items vary there.
    pub fn choose(
        &mut self,
        settings: &Settings,
        stats: &ItemStats,
        evidence: &mut dyn Evidence,
        key: &mut LinearKey,
        executor: &Executor,
    ) -> Result<()> {
        self.choose_scales(settings, from_ref(stats), evidence, from_mut(key), executor)
    }

    /// Writes a key for each criterion's `stats`. Only the shrunk method takes more than one.
    pub fn choose_scales(
        &mut self,
        settings: &Settings,
        stats: &[ItemStats],
        evidence: &mut dyn Evidence,
        keys: &mut [LinearKey],
        executor: &Executor,
    ) -> Result<()> {
        let first = &stats[0];
        if let (Method::Staged { n_stages }, Some(n_items)) = (settings.method, settings.n_items) {
            self.staged.select(
                settings,
                (n_items, n_stages),
                first,
                evidence,
                &mut keys[0],
                executor,
            )?;
        } else {
            keys.iter_mut().for_each(LinearKey::clear);
            let posterior =
                |stats| Posterior::of(&mut Pool::new(settings, stats, evidence, executor));
            let mut posteriors: Vec<_> = stats[1..].iter().map(posterior).collect::<Result<_>>()?;
            let mut pool = Pool::new(settings, first, evidence, executor);
            if !settings.against_rest {
                posteriors.insert(0, Posterior::of(&mut pool)?);
            }
            match settings.method {
                Method::Shrunk => shrunk::select(settings, &mut pool, &posteriors, keys)?,
                Method::Staged { n_stages } => {
                    let plan = (&posteriors[0], n_stages);
                    self.staged.select_enough(
                        settings,
                        plan,
                        first,
                        evidence,
                        &mut keys[0],
                        executor,
                    )?;
                }
            }
        }
        if settings.weights == Weights::Validity {
            for (key, stats) in keys.iter_mut().zip(stats) {
                for item in key.items() {
                    let weight = stats.validity(item) / stats.sd(item);
                    key.set(
                        item,
                        if weight * settings.direction(item) < 0.0 {
                            0.0
                        } else {
                            weight
                        },
                    );
                }
            }
        }
        Ok(())
    }
}
