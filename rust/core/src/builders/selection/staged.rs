//! Selection in stages, after Darlington and Bishop.
//!
//! Each stage adds the items that correlate most with the criterion, given the test so far. With
//! one stage, those are simply the most valid items.

use super::Settings;
use super::evidence::{Evidence, LinearKey};
use super::moments::ItemStats;
use crate::TINY;
use crate::kernels::{self, BestScratch, padded, vectorized};

pub struct Staged {
    /// Each item's covariance with the test so far.
    overlap: Vec<f64>,
    /// Each item's squared correlation with what the test leaves unexplained.
    merit: Vec<f64>,
    /// Each stage's last threshold over the mean merit: where to start looking next time.
    hints: Vec<f64>,
    best: BestScratch,
}

impl Staged {
    pub fn new(n_items: usize) -> Self {
        let zeros = vec![0.0; padded(n_items)];
        Self {
            overlap: zeros.clone(),
            merit: zeros,
            hints: Vec::new(),
            best: BestScratch::default(),
        }
    }

    /// Extends `key` by a stage for each of `sizes`. Enough free items must vary.
    pub fn select(
        &mut self,
        settings: &Settings,
        sizes: impl Iterator<Item = usize>,
        stats: &ItemStats,
        evidence: &mut impl Evidence,
        key: &mut LinearKey,
    ) {
        for (stage, size) in sizes.enumerate() {
            let (slope, inverse_length) = self.regress_on_test(stats, evidence, key);
            self.rate_items(stats, slope, inverse_length);
            for &item in key.items.iter().chain(&settings.exclude) {
                self.merit[item as usize] = -1.0;
            }
            if self.hints.len() <= stage {
                self.hints.push(2.0);
            }
            let merit = &self.merit[..stats.n_items.next_multiple_of(8)];
            let typical = kernels::excess(merit, 0.0) / merit.len() as f64 + 1e-30;
            let threshold = kernels::best(
                merit,
                size,
                self.hints[stage] * typical,
                &mut key.items,
                &mut self.best,
            );
            self.hints[stage] = (threshold / typical).max(0.01);
            key.weigh_new(stats, |item| {
                let gain = stats.covariance[item] - slope * self.overlap[item];
                settings.unit_weight(stats, item, (gain < 0.0) & (self.merit[item] > TINY * TINY))
            });
        }
    }

    /// The criterion's slope on the test, and 1 over the test's variance; 0 for a constant test.
    fn regress_on_test(
        &mut self,
        stats: &ItemStats,
        evidence: &mut impl Evidence,
        key: &LinearKey,
    ) -> (f64, f64) {
        if key.items.is_empty() {
            return (0.0, 0.0);
        }
        evidence.overlap(stats, key, &mut self.overlap);
        let (mut variance, mut apart, mut covariance) = (0.0, 0.0, 0.0);
        for (item, weight) in key.entries() {
            variance += weight * self.overlap[item];
            apart += weight * weight * stats.variance[item];
            covariance += weight * stats.covariance[item];
        }
        if variance > TINY * apart {
            (covariance / variance, variance.recip())
        } else {
            (0.0, 0.0)
        }
    }

    fn rate_items(&mut self, stats: &ItemStats, slope: f64, inverse_length: f64) {
        let items = stats
            .variance
            .iter()
            .zip(&stats.covariance)
            .zip(&self.overlap);
        vectorized!(for (merit, ((&variance, covariance), overlap)) in
            self.merit.iter_mut().zip(items)
        {
            let (unique, gain) = (
                variance - overlap * (overlap * inverse_length),
                covariance - slope * overlap,
            );
            let (ratio, otherwise) = (
                gain * gain / unique,
                if variance > 0.0 { 0.0 } else { -1.0 },
            );
            *merit = if (unique > TINY * variance) & (variance > 0.0) {
                ratio
            } else {
                otherwise
            };
        })
    }
}

/// How many items each stage adds: equal shares of `wanted`, the earlier stages taking any left
/// over, until the `available` ones run out.
pub fn stage_sizes(
    wanted: usize,
    n_stages: usize,
    mut available: usize,
) -> impl Iterator<Item = usize> {
    let take = move |stage| {
        let size = (wanted / n_stages + usize::from(stage < wanted % n_stages)).min(available);
        available -= size;
        size
    };
    (0..n_stages).map(take).take_while(|&size| size > 0)
}
