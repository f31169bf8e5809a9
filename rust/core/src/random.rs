//! Seeded random numbers. Each use has a stream of its own, so none depends on another's order.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

/// What a stream is for.
#[derive(Clone, Copy)]
pub enum Purpose {
    Sample,
    Split,
    Permutation,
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
    for last in (1..values.len() as u32).rev() {
        values.swap(last as usize, stream.random_range(..=last) as usize);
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
        let n = self.people.len() as u32;
        self.swaps.clear();
        self.swaps
            .extend((0..sample.len() as u32).map(|place| stream.random_range(place..n)));
        for (place, (&other, drawn)) in self.swaps.iter().zip(&mut *sample).enumerate() {
            *drawn = self.people[other as usize];
            self.people[other as usize] = self.people[place];
        }
        for (&other, &drawn) in self.swaps.iter().zip(&*sample).rev() {
            self.people[other as usize] = drawn;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_draw_is_distinct_people_and_restores_the_urn() {
        let people: Vec<u32> = (100..150).collect();
        let (mut urn, mut sample) = (Urn::new(&people), [0; 50]);
        urn.draw(Seed::new(1), &mut sample);
        assert_ne!(sample.as_slice(), people);
        sample.sort_unstable();
        assert_eq!(sample.as_slice(), people);
        assert_eq!(urn.people, people);
    }
}
