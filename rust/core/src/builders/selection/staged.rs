//! Selection in stages, after Darlington and Bishop.
//!
//! Each stage adds the items that correlate most with the criterion, given the test so far. With
//! one stage, those are simply the most valid items.

use super::Settings;
use super::evidence::{Evidence, LinearKey};
use super::moments::ItemStats;
use super::shrunk::{Belief, LONGEST, shortest_enough};
use crate::kernels::{self, BestScratch, padded, vectorized};
use crate::{Crew, Result, TINY};

#[derive(Clone)]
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

    /// Makes `key` one of `n_items`, or of all that vary if they are fewer.
    pub fn select(
        &mut self,
        settings: &Settings,
        (n_items, n_stages): (usize, usize),
        stats: &ItemStats,
        evidence: &mut impl Evidence,
        key: &mut LinearKey,
        crew: &Crew,
    ) -> Result<()> {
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
        let wanted = n_items.saturating_sub(key.items.len());
        for (stage, size) in stage_sizes(wanted, n_stages, free).enumerate() {
            if stage > 2 {
                crew.check()?;
            }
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
        Ok(())
    }

    /// Makes `key` the shortest of the lengths 1, 2, 3, 4, 6, 8, 12, ... that `belief` finds good enough.
    pub fn select_enough(
        &mut self,
        settings: &Settings,
        (belief, n_stages): (&Belief, usize),
        stats: &ItemStats,
        evidence: &mut impl Evidence,
        key: &mut LinearKey,
        crew: &Crew,
    ) -> Result<()> {
        let outside = |item: &u32| belief.pool.binary_search(item).is_err();
        let exclude = (0..stats.n_items as u32).filter(outside).collect();
        let settings = Settings {
            exclude,
            ..settings.clone()
        };
        let on_ladder = |length: &usize| length >> length.trailing_zeros() <= 3;
        let mut lengths: Vec<usize> = (1..=LONGEST)
            .filter(on_ladder)
            .map(|length| length.min(belief.pool.len()))
            .collect();
        lengths.dedup();
        let mut validities = Vec::new();
        for &length in &lengths {
            crew.check()?;
            self.select(&settings, (length, n_stages), stats, evidence, key, crew)?;
            validities.push(belief.validity(key));
        }
        let length = lengths[shortest_enough(&validities)];
        self.select(&settings, (length, n_stages), stats, evidence, key, crew)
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
fn stage_sizes(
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
