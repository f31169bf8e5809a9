//! A scale for each criterion, grown from one set of items.

use super::search::{Reversible, Stepwise};
use crate::TINY;
use crate::kernels::{Vector, extremes};

/// Its merit is the mean of theirs. An item joins each scale that it does not harm, each that is
/// still empty, and in any case those that it harms least.
pub struct Scales<K> {
    pub each: Vec<K>,
    /// Those that any scale has. With only one scale, this stays empty.
    items: Vec<usize>,
}

impl<K: Stepwise> Scales<K> {
    pub fn new(each: impl Iterator<Item = K>) -> Self {
        Self {
            each: each.collect(),
            items: Vec::new(),
        }
    }
}

impl<K: Stepwise> Stepwise for Scales<K> {
    fn explained(&self) -> f64 {
        self.each.iter().map(K::explained).sum::<f64>() / self.each.len() as f64
    }

    fn is_empty(&self) -> bool {
        self.each.iter().all(K::is_empty)
    }

    fn rate(&self, merits: &mut [f64]) {
        if let [only] = &self.each[..] {
            return only.rate(merits);
        }
        let mut scale_merits = merits.to_vec();
        let mut best_gains = vec![f64::NEG_INFINITY; merits.len()];
        let share = (self.each.len() as f64).recip();
        merits.fill(self.explained());
        for scale in &self.each {
            scale.rate(&mut scale_merits);
            let now = scale.explained();
            let gains = scale_merits.iter().map(|merit| merit - now);
            for ((merit, best), gain) in merits.iter_mut().zip(&mut best_gains).zip(gains) {
                *merit += gain.max(0.0) * share;
                *best = best.max(gain);
            }
        }
        // An item that harms every scale must still join one.
        for (merit, best) in merits.iter_mut().zip(best_gains) {
            *merit += best.min(0.0) * share;
        }
        self.items
            .iter()
            .for_each(|&item| merits[item] = f64::NEG_INFINITY);
    }

    fn add(&mut self, item: usize, column: Vector) {
        if let [only] = &mut self.each[..] {
            return only.add(item, column);
        }
        self.items.push(item);
        let mut merits = column.clone();
        let gain = |scale: &K| {
            scale.rate(&mut merits);
            merits[item] - scale.explained()
        };
        let gains: Vec<f64> = self.each.iter().map(gain).collect();
        let (_, best_gain) = extremes(&gains);
        let enough = best_gain.min(0.0) - TINY;
        for (scale, gain) in self.each.iter_mut().zip(gains) {
            if gain > enough || scale.is_empty() {
                scale.add(item, column.clone());
            }
        }
    }
}

impl<K: Reversible> Reversible for Scales<K> {
    fn remove(&mut self, item: usize) -> Option<Vector> {
        self.items.retain(|&member| member != item);
        self.each
            .iter_mut()
            .fold(None, |column, scale| scale.remove(item).or(column))
    }
}
