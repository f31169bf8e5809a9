//! The population's covariances, as well as one sample can tell them.

use super::super::Settings;
use super::super::evidence::Evidence;
use super::super::moments::ItemStats;
use super::slopes::posterior;
use super::spectrum::{Spectrum, shrink_eigenvalues};
use crate::kernels::{add_scaled, best, dot};
use crate::{Crew, Result, TINY};

/// The largest matrix decomposed. If people and items both exceed it, the most valid items are kept.
const LARGEST_GRAM: usize = 1000;
/// The most items kept in any case.
const LARGEST_POOL: usize = 50_000;

/// Vectors here have an entry for each item of `pool`, which is scaled to a variance of about 1.
pub struct Belief {
    pub pool: Vec<u32>,
    pub variances: Vec<f64>,
    /// With the standardised criterion.
    pub covariances: Vec<f64>,
    /// As the same model has it, so that validities stay within 1.
    criterion_variance: f64,
    scales: Vec<f64>,
    /// The items' covariance matrix is `floor` in every direction, and `excess` more along the axes.
    spectrum: Spectrum,
    excess: Vec<f64>,
    floor: f64,
}

impl Belief {
    /// None if no item is usable.
    pub fn form(
        settings: &Settings,
        stats: &ItemStats,
        evidence: &impl Evidence,
        crew: &Crew,
    ) -> Result<Option<Self>> {
        let (pool, df) = (usable_items(settings, stats), stats.n_people - 1.0);
        if pool.is_empty() {
            return Ok(None);
        }
        let squares = pool.iter().map(|&item| stats.variance[item as usize]);
        let typical = squares.clone().sum::<f64>() / pool.len() as f64;
        let scale = |squares| {
            (df / if settings.standardize {
                squares
            } else {
                typical
            })
            .sqrt()
        };
        let scales: Vec<f64> = squares.map(scale).collect();
        let spectrum = Spectrum::of(stats, evidence, &pool, &scales, crew)?;
        let values: Vec<f64> = spectrum
            .squares
            .iter()
            .map(|squares| squares / df)
            .collect();
        let (shrunk, floor) = shrink_eigenvalues(&values, pool.len(), df);
        let excess: Vec<f64> = shrunk.iter().map(|value| value - floor).collect();
        let mut variances = spectrum.diagonal(excess.iter().copied());
        // An item far narrower than the rest can vanish from every axis.
        variances
            .iter_mut()
            .for_each(|variance| *variance = (*variance + floor).max(1e-30));

        // Criteria tend to lie along the items' main axes, so the prior grows with the root of the variance.
        let unseen = (pool.len() - shrunk.len()) as f64 * floor * floor.sqrt();
        let explained = shrunk.iter().map(|value| value * value.sqrt()).sum::<f64>() + unseen;
        let priors: Vec<f64> = shrunk
            .iter()
            .map(|value| value.sqrt() / explained)
            .collect();
        let product =
            |(&item, scale): (&u32, &f64)| stats.covariance[item as usize] * df.sqrt() * scale;
        let products: Vec<f64> = pool.iter().zip(&scales).map(product).collect();
        let fit = posterior(&spectrum, &priors, &variances, &products, df);
        let mut belief = Self {
            pool,
            variances,
            covariances: Vec::new(),
            criterion_variance: 1.0,
            scales,
            spectrum,
            excess,
            floor,
        };
        belief.covariances = belief.times(&fit.slopes);
        let doubt = dot(&fit.doubts, &shrunk) + fit.odds * unseen / explained;
        belief.criterion_variance =
            dot(&belief.covariances, &fit.slopes) + fit.noise * (1.0 + doubt);
        Ok(Some(belief))
    }

    /// The covariance of a weighted sum with each item.
    fn times(&self, weights: &[f64]) -> Vec<f64> {
        let lengths = self.spectrum.project(weights);
        let mut product = self.spectrum.combine(
            lengths
                .iter()
                .zip(&self.excess)
                .map(|(length, excess)| length * excess),
        );
        add_scaled(&mut product, self.floor, weights);
        product
    }

    /// One item's covariance with each.
    pub fn column(&self, place: usize) -> Vec<f64> {
        let lengths = self
            .excess
            .iter()
            .enumerate()
            .map(|(axis, excess)| excess * self.spectrum.axes.row(axis)[place]);
        let mut column = self.spectrum.combine(lengths);
        column[place] += self.floor;
        column
    }

    /// The validity to expect of a key whose items are in the pool.
    pub fn validity(&self, key: &[f64]) -> f64 {
        let scaled = |(&item, scale): (&u32, &f64)| key[item as usize] / scale;
        let weights: Vec<f64> = self.pool.iter().zip(&self.scales).map(scaled).collect();
        let apart: f64 = weights
            .iter()
            .zip(&self.variances)
            .map(|(weight, variance)| weight * weight * variance)
            .sum();
        let variance = dot(&self.times(&weights), &weights);
        if variance > TINY * apart {
            dot(&weights, &self.covariances) / (variance * self.criterion_variance).sqrt()
        } else {
            0.0
        }
    }
}

pub fn largest_pool(settings: &Settings, n_people: usize) -> usize {
    let wanted = if settings.needs_belief() {
        2 * settings.n_items.unwrap_or(0)
    } else {
        0
    };
    let most = if n_people > LARGEST_GRAM.max(wanted) {
        LARGEST_GRAM
    } else {
        LARGEST_POOL
    };
    most.max(wanted)
}

/// The items that vary and are not excluded, in order.
fn usable_items(settings: &Settings, stats: &ItemStats) -> Vec<u32> {
    let merit = |item: usize| {
        if stats.variance[item] > 0.0 {
            stats.validity(item).powi(2)
        } else {
            -1.0
        }
    };
    let mut merits: Vec<f64> = (0..stats.variance.len()).map(merit).collect();
    settings
        .exclude
        .iter()
        .for_each(|&item| merits[item as usize] = -1.0);
    let usable = |item: &u32| merits[*item as usize] >= 0.0;
    let mut pool: Vec<u32> = (0..stats.n_items as u32).filter(usable).collect();
    let most = largest_pool(settings, stats.n_people as usize);
    if pool.len() > most {
        let threshold = best(&mut merits, most, stats.n_people.recip());
        pool.retain(|item| {
            merits[*item as usize] > threshold || settings.include.binary_search(item).is_ok()
        });
    }
    pool
}
