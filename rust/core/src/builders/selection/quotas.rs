//! How many items a key may take from each content area, and the rule by which every search keeps to that.

use super::Settings;
use super::moments::ItemStats;
use super::shrunk::first_best;

/// Empty if there are none.
#[derive(Clone, Default)]
pub struct Quotas {
    /// Each item's place in `bounds`.
    pub areas: Vec<u32>,
    /// The least and the most for each area.
    pub bounds: Vec<(usize, usize)>,
}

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
        let [forced, barred] = [&settings.include, &settings.exclude]
            .map(|items| items.iter().map(|&item| item as usize).filter(varies));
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
            for ((bounds, fixed), usable) in tally.bounds.iter_mut().zip(fixed).zip(usable) {
                *bounds = (bounds.0.clamp(fixed, usable), bounds.1.clamp(fixed, usable));
            }
            tally.shortest = tally.bounds.iter().map(|bounds| bounds.0).sum();
            tally.longest = tally.bounds.iter().map(|bounds| bounds.1).sum();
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
            .map(|(&count, bounds)| bounds.0.saturating_sub(count))
            .sum();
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
