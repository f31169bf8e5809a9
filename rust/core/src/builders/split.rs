//! A sample divided into parts.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::kernels::{labelled, vectorized};

/// Up to this many parts, a vector pass for each is quicker than one plain pass for all.
const FEW_PARTS: usize = 12;

/// The parts stand in a ring, so any run of them, such as all but one, is a single slice.
#[derive(Default)]
pub struct Split {
    /// Everyone, part after part, twice over.
    ring: Vec<u32>,
    /// Where each part starts, twice round the ring, and where the last ends.
    starts: Vec<usize>,
    version: u64,
}

/// No two divisions have the same version, even in different splits, and none has 0.
fn next_version() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}

impl Split {
    /// Puts each of `rows` in the part that its label names, keeping their order.
    pub fn divide(&mut self, rows: &[u32], labels: &[u32], n_parts: usize) {
        let n = rows.len();
        self.version = next_version();
        self.starts.clear();
        self.starts.resize(2 * n_parts + 1, 0);
        self.ring.resize(2 * n + 16, 0);
        let starts = &mut self.starts[..];
        let ring = &mut self.ring[..];
        if n_parts <= FEW_PARTS {
            for part in 0..n_parts {
                starts[part + 1] =
                    starts[part] + labelled(rows, labels, part as u32, &mut ring[starts[part]..]);
            }
        } else {
            labels
                .iter()
                .for_each(|&label| starts[label as usize + 1] += 1);
            (0..n_parts).for_each(|part| starts[part + 1] += starts[part]);
            // The second lap's starts serve as cursors.
            starts.copy_within(..n_parts, n_parts + 1);
            for (&row, &label) in rows.iter().zip(labels) {
                let next = &mut starts[n_parts + 1 + label as usize];
                ring[*next] = row;
                *next += 1;
            }
        }
        ring.copy_within(..n, n);
        (1..=n_parts).for_each(|part| starts[n_parts + part] = n + starts[part]);
    }

    /// Deals `rows` to the parts in turn.
    pub fn deal(&mut self, rows: &[u32], n_parts: usize) {
        self.version = next_version();
        self.starts.clear();
        self.ring.resize(2 * rows.len(), 0);
        let each = rows.len() / n_parts;
        let over = rows.len() % n_parts;
        self.starts
            .extend((0..n_parts).map(|part| part * each + part.min(over)));
        for (part, &start) in self.starts.iter().enumerate() {
            let hand = &mut self.ring[start..start + each + usize::from(part < over)];
            hand.iter_mut()
                .enumerate()
                .for_each(|(turn, row)| *row = rows[turn * n_parts + part]);
        }
        self.ring.copy_within(..rows.len(), rows.len());
        self.starts.extend_from_within(..);
        self.starts.push(rows.len());
        self.starts[n_parts..]
            .iter_mut()
            .for_each(|start| *start += rows.len());
    }

    /// The number, on the first lap, of a part on either.
    pub fn wrap(&self, part: usize) -> usize {
        part.checked_sub(self.n_parts()).unwrap_or(part)
    }

    pub fn n_parts(&self) -> usize {
        self.starts.len() / 2
    }

    /// Changes with each division, so that a worker can keep what it has learned of a part.
    pub fn version(&self) -> u64 {
        self.version
    }

    pub fn all(&self) -> Range<usize> {
        0..self.n_parts()
    }

    pub fn all_but(&self, part: usize) -> Range<usize> {
        part + 1..part + self.n_parts()
    }

    /// Where a run of parts lies in the ring.
    pub fn span(&self, parts: Range<usize>) -> Range<usize> {
        self.starts[parts.start]..self.starts[parts.end]
    }

    pub fn rows(&self, parts: Range<usize>) -> &[u32] {
        &self.ring[self.span(parts)]
    }
}

/// The size of the smallest part in any row of `labels`, with that row and part.
pub fn smallest_part(labels: &[u32], n_people: usize, n_parts: usize) -> (usize, usize, usize) {
    let mut sizes = vec![0; n_parts];
    let smallest = |(row, labels): (usize, &[u32])| {
        sizes.fill(0);
        if n_parts <= FEW_PARTS {
            for (size, part) in sizes.iter_mut().zip(0..) {
                *size = vectorized!(
                    labels
                        .iter()
                        .map(|&label| u32::from(label == part))
                        .sum::<u32>()
                ) as usize;
            }
        } else {
            labels.iter().for_each(|&label| sizes[label as usize] += 1);
        }
        let parts = sizes.iter().enumerate();
        parts.map(|(part, &size)| (size, row, part)).min()
    };
    let rows = labels.chunks(n_people).enumerate();
    rows.filter_map(smallest).min().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_of_parts_wrap_round() {
        let mut split = Split::default();
        split.divide(&[10, 11, 12, 13, 14], &[2, 0, 1, 0, 2], 3);
        assert_eq!(split.rows(0..1), [11, 13]);
        assert_eq!(split.rows(split.all_but(1)), [10, 14, 11, 13]);
        assert_eq!(split.rows(split.all_but(2)), [11, 13, 12]);
    }
}
