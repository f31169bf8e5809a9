//! The one place that turns the settings into a method's calls.

use std::slice::{from_mut, from_ref};

use super::evidence::Evidence;
use super::linear::LinearKey;
use super::moments::ItemStats;
use super::settings::{Method, Settings, Weights};
use super::shrunk::{self, Pool, Posterior};
use super::staged::Staged;
use crate::responses::Responses;
use crate::{Executor, Result};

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
        if let (Method::Staged { .. }, Some(n_items)) = (settings.method, settings.n_items) {
            self.staged
                .select(settings, n_items, first, evidence, &mut keys[0], executor)?;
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
                Method::Staged { .. } => {
                    self.staged.select_enough(
                        settings,
                        &posteriors[0],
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
                weigh_by_validity(settings, stats, key);
            }
        }
        Ok(())
    }
}

/// Gives each standardised item its validity as a weight, or 0 if that is against its direction.
fn weigh_by_validity(settings: &Settings, stats: &ItemStats, key: &mut LinearKey) {
    for item in key.items() {
        let weight = stats.validity(item) / stats.sd(item);
        let is_contrary = weight * settings.direction(item) < 0.0;
        key.set(item, if is_contrary { 0.0 } else { weight });
    }
}
