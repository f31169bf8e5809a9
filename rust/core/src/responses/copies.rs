//! Items that may be another item again: as it is, reversed, recoded, or marked right and wrong.

use std::collections::HashMap;

use super::{Of, Responses};

/// The people in a signature, which has a bit for each step from one to the next.
const SIGNATURE_PEOPLE: usize = u64::BITS as usize + 1;

/// The people who are compared, once a signature has made two items suspects.
const MOST_COMPARED: usize = 1024;

/// An item with more different responses than this is a measure.
const MOST_NUMBERED: usize = 16;

/// The pairs of items that are tried one by one, at most.
const MOST_PAIRS: usize = 1 << 22;

/// A signature with fewer changes than this is too nearly constant to single out another item.
const LEAST_CHANGES: u32 = 6;

impl Responses {
    /// Pairs (source, copy) in which, among the first people, the response to the source settles
    /// that to the copy. The caller judges whether chance explains it.
    pub fn copies(&self) -> Vec<(usize, usize)> {
        let signatures = self.signatures();
        let mut sorted = Vec::from_iter(0..self.n_items());
        sorted.sort_unstable_by_key(|&item| (signatures[item], item));
        let mut found = Vec::new();
        let suspects = sorted.chunk_by(|&a, &b| signatures[a] == signatures[b]);
        for items in suspects.filter(|items| items.len() > 1) {
            let mut sources = HashMap::new();
            for &item in items {
                let source = *sources.entry(self.pattern(item)).or_insert(item);
                if source != item {
                    found.push((source, item));
                }
            }
        }
        if self.are_codes() {
            found.extend(self.settled(&signatures));
        }
        found
    }

    /// The copies that signatures cannot match: marks, and any whose blanks are not their source's.
    fn settled(&self, changes: &[u64]) -> Vec<(usize, usize)> {
        let answered = self.answered_neighbours();
        let is_mark = |item: usize| {
            let (least, most) = self.ends[item];
            most == least + 1
        };
        let n_items = self.ends.len();
        let mut found = Vec::new();
        let suspects = (0..n_items).filter(|&item| self.has_blanks || is_mark(item));
        for copy in suspects.take(MOST_PAIRS / n_items.max(1)) {
            let is_source = |&source: &usize| {
                // A copy changes from one person to the next only where its source does.
                let copy_changes = changes[copy] & answered[copy] & answered[source];
                copy_changes & !changes[source] == 0
                    && source != copy
                    && copy_changes.count_ones() >= LEAST_CHANGES
                    && self.settles(source, copy)
                    && (source < copy || !self.settles(copy, source))
            };
            found.extend((0..n_items).find(is_source).map(|source| (source, copy)));
        }
        found
    }

    /// For each item, the bits of its signature for which both people answered.
    fn answered_neighbours(&self) -> Vec<u64> {
        let mut answered = vec![u64::MAX; self.ends.len()];
        if !self.has_blanks {
            return answered;
        }
        for row in 1..self.n_people().min(SIGNATURE_PEOPLE) {
            let pairs = self.codes.row(row - 1).iter().zip(self.codes.row(row));
            for (bits, (&a, &b)) in answered.iter_mut().zip(pairs) {
                *bits = *bits << 1 | u64::from(a != 0 && b != 0);
            }
        }
        answered
    }

    /// For each item, a bit for each of the first people whose response differs from the next's.
    fn signatures(&self) -> Vec<u64> {
        let mut signatures = vec![0; self.n_items()];
        for row in 1..self.n_people().min(SIGNATURE_PEOPLE) {
            match &self.floats {
                Some(floats) => add_changes(&mut signatures, floats.row(row - 1), floats.row(row)),
                None => add_changes(
                    &mut signatures,
                    self.codes.row(row - 1),
                    self.codes.row(row),
                ),
            }
        }
        if let Some(measures) = &self.measures {
            for (&item, signature) in measures.items.iter().zip(measures.packed.signatures()) {
                signatures[item] = signature;
            }
        }
        signatures
    }

    /// What is the same in any coding of an item: its responses, numbered as they first appear.
    /// A measure's would all be new, so of those it is which way each step goes.
    fn pattern(&self, item: usize) -> Vec<i8> {
        let rows = 0..self.n_people().min(MOST_COMPARED);
        let responses = Vec::from_iter(rows.map(|row| self.cell(row, item, Of::Value)));
        let mut seen = Vec::new();
        let number = |response| {
            let place = seen.iter().position(|&known| known == response);
            let place = place.unwrap_or_else(|| {
                seen.push(response);
                seen.len() - 1
            });
            (place < MOST_NUMBERED).then_some(place as i8)
        };
        let numbered: Option<Vec<i8>> = responses.iter().map(number).collect();
        numbered.unwrap_or_else(|| {
            let step = |pair: &[f64]| i8::from(pair[0] < pair[1]) - i8::from(pair[0] > pair[1]);
            let steps = || responses.windows(2).map(step);
            let first = steps().find(|&step| step != 0).unwrap_or(1);
            steps().map(|step| step * first).collect()
        })
    }

    /// Whether people with the same code on `source` have the same code on `copy`, blanks aside.
    fn settles(&self, source: usize, copy: usize) -> bool {
        let mut follows = [None; 1 << u8::BITS];
        (0..self.n_people().min(MOST_COMPARED)).all(|row| {
            let codes = self.codes.row(row);
            let from = codes[source];
            let to = codes[copy];
            let is_blank = self.has_blanks && (from == 0 || to == 0);
            is_blank || *follows[usize::from(from)].get_or_insert(to) == to
        })
    }
}

fn add_changes<T: PartialEq>(signatures: &mut [u64], before: &[T], after: &[T]) {
    for (signature, (a, b)) in signatures.iter_mut().zip(before.iter().zip(after)) {
        *signature = *signature << 1 | u64::from(a != b);
    }
}
