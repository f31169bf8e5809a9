//! Which part each person joins.

use crate::builders::Split;
use crate::random::{Purpose, Seed, shuffle};

/// The people whom an estimate may use, and how they are to be split.
#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub rows: &'a [u32],
    pub seed: Seed,
    /// Each person's group, numbered from 0 without gaps. A group is never split.
    pub groups: Option<&'a [u32]>,
    /// The caller's own splits, one after another, giving each person's part.
    pub parts: Option<&'a [u32]>,
    /// Whether `rows` are in random order already, so that the first split can deal them as they lie.
    pub shuffled: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// This many parts, as near in size as can be.
    Equal(usize),
    /// Part 1 holds this share of the people, rounded up, and part 0 the rest.
    Holdout(f64),
}

impl Shape {
    pub fn n_parts(self) -> usize {
        match self {
            Self::Equal(n_parts) => n_parts,
            Self::Holdout(_) => 2,
        }
    }

    fn share(self, part: usize) -> f64 {
        match self {
            Self::Equal(n_parts) => (n_parts as f64).recip(),
            Self::Holdout(share) => [1.0 - share, share][part],
        }
    }
}

impl Sample<'_> {
    /// A person's group. Without groups, each person is one.
    pub fn group(&self, person: usize) -> usize {
        self.groups.map_or(person, |groups| groups[person] as usize)
    }

    pub fn n_groups(&self) -> usize {
        let last = self.groups.and_then(|groups| groups.iter().max());
        last.map_or(self.rows.len(), |&last| last as usize + 1)
    }

    /// Makes `split` the one for a repeat. If that takes drawing labels, they are left in `labels`.
    pub fn divide(&self, shape: Shape, repeat: usize, labels: &mut Vec<u32>, split: &mut Split) {
        let rows = self.rows;
        let n = self.rows.len();
        let n_parts = shape.n_parts();
        if let Some(parts) = self.parts {
            return split.divide(rows, &parts[repeat * n..][..n], n_parts);
        }
        labels.clear();
        if let Some(groups) = self.groups {
            let parts = self.deal_groups(groups, shape, repeat);
            labels.extend(groups.iter().map(|&group| parts[group as usize]));
            return split.divide(rows, labels, n_parts);
        }
        let in_order = repeat == 0 && self.shuffled;
        match shape {
            Shape::Equal(_) if in_order => return split.deal(rows, n_parts),
            Shape::Equal(_) => labels.extend((0..n as u32).map(|place| place % n_parts as u32)),
            Shape::Holdout(share) => {
                let held = ((share * n as f64 - crate::TINY).ceil() as usize).clamp(1, n - 1);
                labels.extend((0..n).map(|place| u32::from(place < held)));
            }
        }
        if !in_order {
            shuffle(labels, &mut self.seed.stream(Purpose::Split, repeat));
        }
        // Labels are shuffled rather than rows, so that each part is read in memory order.
        split.divide(rows, labels, n_parts);
    }

    /// Each group, in random order, joins the part that has least of its share so far.
    fn deal_groups(&self, groups: &[u32], shape: Shape, repeat: usize) -> Vec<u32> {
        let mut sizes = vec![0.0; self.n_groups()];
        groups
            .iter()
            .for_each(|&group| sizes[group as usize] += 1.0);
        let mut order: Vec<usize> = (0..sizes.len()).collect();
        shuffle(&mut order, &mut self.seed.stream(Purpose::Split, repeat));
        let mut parts = vec![0; sizes.len()];
        let mut filled = vec![0.0f64; shape.n_parts()];
        for group in order {
            let part = (0..filled.len())
                .min_by(|&a, &b| filled[a].total_cmp(&filled[b]))
                .unwrap_or_default();
            filled[part] += sizes[group] / shape.share(part);
            parts[group] = part as u32;
        }
        parts
    }
}
