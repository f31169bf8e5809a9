//! Seeded random numbers. Each use has a stream of its own, so none depends on another's order.

use rand::rngs::ChaCha8Rng;
use rand::{Rng, SeedableRng};

/// What a stream is for.
#[derive(Clone, Copy)]
pub enum Purpose {
    Sample,
    Split,
    Permutation,
    People,
    Blanks,
}

/// A family of streams: a call's own, or those of one replication of a study.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Seed {
    pub root: u64,
    pub sample_size: u64,
    pub replication: u64,
}

impl Seed {
    pub fn new(root: u64) -> Self {
        Self {
            root,
            ..Self::default()
        }
    }

    pub fn stream(self, purpose: Purpose, number: usize) -> ChaCha8Rng {
        let words = [
            self.root,
            self.sample_size,
            self.replication,
            purpose as u64,
        ];
        let mut key = [0; 32];
        key.copy_from_slice(words.map(u64::to_le_bytes).as_flattened());
        let mut stream = ChaCha8Rng::from_seed(key);
        stream.set_stream(number as u64);
        stream
    }
}

/// Fisher and Yates' shuffle. The library's own changes between releases; seeds must not.
pub fn shuffle<T>(values: &mut [T], stream: &mut ChaCha8Rng) {
    let n = values.len();
    each_pick(stream, n, n, |place, pick| values.swap(place, pick));
}

/// Shows `visit` each of the first `count` places, with a random one from there up to `n`.
///
/// One 64-bit number makes several picks, as long as they use no more than half of its bits. That
/// leaves each pick's chance within one part in 2³² of even, without any retrying.
#[inline(always)]
fn each_pick(stream: &mut ChaCha8Rng, count: usize, n: usize, mut visit: impl FnMut(usize, usize)) {
    let bits_per_pick = n.max(1).ilog2() + 1;
    let together = (u64::BITS / 2 / bits_per_pick) as usize;
    for first in (0..count).step_by(together) {
        let mut fraction = stream.next_u64();
        for place in first..count.min(first + together) {
            let product = u128::from(fraction) * (n - place) as u128;
            fraction = product as u64;
            visit(place, place + (product >> 64) as usize);
        }
    }
}

/// Draws people without replacement, in time proportional to the sample alone.
pub struct Urn {
    people: Vec<u32>,
    swaps: Vec<u32>,
}

impl Urn {
    pub fn new(people: &[u32]) -> Self {
        Self {
            people: people.to_vec(),
            swaps: Vec::new(),
        }
    }

    /// Fills `sample` in random order, and leaves the urn as it was.
    pub fn draw(&mut self, seed: Seed, sample: &mut [u32]) {
        let mut stream = seed.stream(Purpose::Sample, 0);
        self.swaps.resize(sample.len(), 0);
        let people = &mut self.people[..];
        let swaps = &mut self.swaps[..];
        each_pick(&mut stream, sample.len(), people.len(), |place, pick| {
            swaps[place] = pick as u32;
            sample[place] = people[pick];
            people[pick] = people[place];
        });
        for (&other, &drawn) in swaps.iter().zip(&*sample).rev() {
            people[other as usize] = drawn;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_order_is_about_as_likely() {
        let mut counts = std::collections::BTreeMap::new();
        let mut stream = Seed::new(0).stream(Purpose::Split, 0);
        for _ in 0..240_000 {
            let mut order = [0, 1, 2, 3];
            shuffle(&mut order, &mut stream);
            *counts.entry(order).or_insert(0) += 1;
        }
        assert_eq!(counts.len(), 24);
        assert!(counts.values().all(|count| (9600..10_400).contains(count)));
    }

    #[test]
    fn a_draw_is_distinct_people_and_restores_the_urn() {
        let people: Vec<u32> = (100..150).collect();
        let mut urn = Urn::new(&people);
        let mut sample = [0; 50];
        urn.draw(Seed::new(1), &mut sample);
        assert_ne!(sample.as_slice(), people);
        sample.sort_unstable();
        assert_eq!(sample.as_slice(), people);
        assert_eq!(urn.people, people);
    }
}
