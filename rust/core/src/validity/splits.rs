//! Which part each person joins.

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
    /// Replaces `labels` with each person's part in one repeat.
    pub fn label(&self, shape: Shape, repeat: usize, labels: &mut Vec<u32>) {
        let n = self.rows.len();
        labels.clear();
        if let Some(parts) = self.parts {
            return labels.extend_from_slice(&parts[repeat * n..][..n]);
        }
        if let Some(groups) = self.groups {
            let parts = self.deal_groups(groups, shape, repeat);
            return labels.extend(groups.iter().map(|&group| parts[group as usize]));
        }
        match shape {
            Shape::Equal(n_parts) => labels.extend((0..n_parts as u32).cycle().take(n)),
            Shape::Holdout(share) => {
                let held = ((share * n as f64 - crate::TINY).ceil() as usize).clamp(1, n - 1);
                labels.extend((0..n).map(|place| u32::from(place < held)));
            }
        }
        if repeat > 0 || !self.shuffled {
            shuffle(labels, &mut self.seed.stream(Purpose::Split, repeat));
        }
    }

    /// Each group, in random order, joins the part that has least of its share so far.
    fn deal_groups(&self, groups: &[u32], shape: Shape, repeat: usize) -> Vec<u32> {
        let mut sizes = vec![0.0; groups.iter().max().map_or(0, |&last| last as usize + 1)];
        groups
            .iter()
            .for_each(|&group| sizes[group as usize] += 1.0);
        let mut order: Vec<usize> = (0..sizes.len()).collect();
        shuffle(&mut order, &mut self.seed.stream(Purpose::Split, repeat));
        let (mut parts, mut filled) = (vec![0; sizes.len()], vec![0.0f64; shape.n_parts()]);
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
