//! The rule by which every search keeps to the quotas for content areas.

use super::merits::first_best;
use super::moments::ItemStats;
use super::settings::{Quotas, Settings};

/// The quotas as one sample can meet them, and how far a key has filled them.
#[derive(Clone)]
pub struct Tally<'a> {
    areas: &'a [u32],
    bounds: Vec<(usize, usize)>,
    counts: Vec<usize>,
    /// The shortest and the longest key that can hold the forced items and meet the quotas.
    pub shortest: usize,
    pub longest: usize,
}

impl<'a> Tally<'a> {
    /// For a key with no item yet, which may take any and be of any length.
    pub fn unrestricted(quotas: &'a Quotas) -> Self {
        Self {
            areas: &quotas.areas,
            bounds: quotas.bounds.clone(),
            counts: vec![0; quotas.bounds.len()],
            shortest: 0,
            longest: usize::MAX,
        }
    }

    /// For a key with no item yet.
    #[inline(always)]
    pub fn new(settings: &'a Settings, stats: &ItemStats) -> Self {
        let areas = &settings.quotas.areas;
        let varies = |item: &usize| stats.squares[*item] > 0.0;
        let forced = stats.varying_among(&settings.include);
        let barred = stats.varying_among(&settings.exclude);
        let mut tally = Self {
            shortest: forced.clone().count(),
            longest: stats.n_varying - barred.clone().count(),
            ..Self::unrestricted(&settings.quotas)
        };
        if !areas.is_empty() {
            let mut fixed = tally.counts.clone();
            let mut usable = tally.counts.clone();
            forced.for_each(|item| fixed[areas[item] as usize] += 1);
            (0..areas.len())
                .filter(varies)
                .for_each(|item| usable[areas[item] as usize] += 1);
            barred.for_each(|item| usable[areas[item] as usize] -= 1);
            for (area, (least, most)) in tally.bounds.iter_mut().enumerate() {
                *least = (*least).clamp(fixed[area], usable[area]);
                *most = (*most).clamp(fixed[area], usable[area]);
            }
            tally.shortest = tally.bounds.iter().map(|(least, _)| least).sum();
            tally.longest = tally.bounds.iter().map(|(_, most)| most).sum();
        }
        tally
    }

    pub fn add(&mut self, item: usize) {
        if let Some(&area) = self.areas.get(item) {
            self.counts[area as usize] += 1;
        }
    }

    pub fn remove(&mut self, item: usize) {
        if let Some(&area) = self.areas.get(item) {
            self.counts[area as usize] -= 1;
        }
    }

    /// The best item after which a key that has `room` for so many more can still meet the quotas.
    /// The others' `merits` become -∞. A tie goes to the earlier item.
    pub fn best(&self, merits: &mut [f64], room: usize) -> usize {
        let filled = || self.counts.iter().zip(&self.bounds);
        let owed: usize = filled()
            .map(|(&count, (least, _))| least.saturating_sub(count))
            .sum();
        // Once the areas that are short need all the room, only they stay open.
        let is_open = |(&count, &(least, most))| count < if owed < room { most } else { least };
        let open: Vec<bool> = filled().map(is_open).collect();
        for (merit, &area) in merits.iter_mut().zip(self.areas) {
            *merit = if open[area as usize] {
                *merit
            } else {
                f64::NEG_INFINITY
            };
        }
        first_best(merits)
    }
}
