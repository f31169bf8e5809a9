//! How items are to be selected, and the one place that acts on it.

use super::evidence::{Evidence, LinearKey};
use super::moments::ItemStats;
use super::staged::{Staged, stage_sizes};
use crate::TINY;
use crate::kernels::vectorized;
use crate::responses::Responses;

#[derive(Clone, Copy)]
pub enum Method {
    Staged { n_stages: usize },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Weights {
    /// +1 or -1.
    Unit,
    /// Each standardised item's own validity, as in psych's BISCWIT.
    Validity,
}

#[derive(Clone)]
pub struct Settings {
    pub method: Method,
    pub n_items: usize,
    pub weights: Weights,
    /// Whether unit weights apply to items divided by their standard deviations.
    pub standardize: bool,
    /// Items forced in, and items forced out. None is listed twice.
    pub include: Vec<u32>,
    pub exclude: Vec<u32>,
}

impl Settings {
    #[inline]
    pub(super) fn unit_weight(&self, stats: &ItemStats, item: usize, reversed: bool) -> f64 {
        let sign = 1.0 - 2.0 * f64::from(reversed);
        if self.standardize {
            sign / stats.sd(item)
        } else {
            sign
        }
    }
}

/// The methods' workspaces.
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
        evidence: &mut impl Evidence,
        key: &mut LinearKey,
    ) {
        let varies = |item: &&u32| stats.variance[**item as usize] > 0.0;
        let varying = vectorized!(
            stats
                .variance
                .iter()
                .filter(|&&variance| variance > 0.0)
                .count()
        );
        let free = varying
            - settings
                .include
                .iter()
                .chain(&settings.exclude)
                .filter(varies)
                .count();
        key.clear();
        key.items.extend(settings.include.iter().filter(varies));
        key.weigh_new(stats, |item| {
            settings.unit_weight(stats, item, stats.validity(item) < -TINY)
        });
        let wanted = settings.n_items - key.items.len();
        match settings.method {
            Method::Staged { n_stages } => self.staged.select(
                settings,
                stage_sizes(wanted, n_stages, free),
                stats,
                evidence,
                key,
            ),
        }
        if settings.weights == Weights::Validity {
            for (weight, &item) in key.weights.iter_mut().zip(&key.items) {
                *weight = stats.validity(item as usize) / stats.sd(item as usize);
            }
        }
    }
}
