//! What a test should predict.

use rand::rngs::ChaCha8Rng;

use crate::kernels::{Pair, extremes};
use crate::random::shuffle;
use crate::{Error, Result};

/// With fewer people than this, any correlation is 1 or -1.
const FEWEST_PEOPLE: usize = 3;

/// A value for each row of the responses, and the list of people who have one.
#[derive(Clone)]
pub struct Criterion {
    /// In units that bring the largest near 1, so that no square overflows or vanishes.
    values: Vec<f64>,
    unit: f64,
    people: Vec<u32>,
    /// Once shuffled, the row that each row's value came from.
    donors: Vec<u32>,
}

impl Criterion {
    /// From finite values, with NaN for a person who has none.
    pub fn new(values: &[f64]) -> Result<Self> {
        let mut people = Vec::from_iter(0..values.len() as u32);
        let mut known = values.to_vec();
        if values.iter().fold(false, |any, value| any | value.is_nan()) {
            people.retain(|&row| !values[row as usize].is_nan());
            known.retain(|value| !value.is_nan());
        }
        if known.len() < FEWEST_PEOPLE {
            let n = known.len();
            return Err(Error::Input(format!(
                "y has a value for {n} people (n_samples={n}); at least {FEWEST_PEOPLE} are needed"
            )));
        }
        let (least, most) = extremes(&known);
        // A power of two changes no digit.
        let unit = power_of_two_below(most.max(-least));
        known.iter_mut().for_each(|value| *value *= unit.recip());
        if Pair::of(&known, &known).squares[0] == 0.0 {
            return Err(Error::Input(
                "the criterion y is constant, so nothing can predict it".into(),
            ));
        }
        let values = values.iter().map(|value| value * unit.recip()).collect();
        Ok(Self {
            values,
            unit,
            people,
            donors: Vec::new(),
        })
    }

    /// The same values, dealt at random among the same people.
    #[must_use]
    pub fn shuffled(&self, stream: &mut ChaCha8Rng) -> Self {
        let mut donors = self.people.clone();
        shuffle(&mut donors, stream);
        self.traded(self.people.iter().zip(&donors))
    }

    /// Whole groups trade values, so that people in a group stay as alike as they were. `groups`
    /// numbers each of [`Self::people`]. A group larger than its donor takes some values twice,
    /// so groups trade with those nearest in size.
    #[must_use]
    pub fn shuffled_by_group(&self, groups: &[u32], stream: &mut ChaCha8Rng) -> Self {
        /// The fewest groups that trade among themselves.
        const STRATUM: usize = 10;
        let mut members =
            vec![Vec::new(); groups.iter().max().map_or(0, |&last| last as usize + 1)];
        for (&row, &group) in self.people.iter().zip(groups) {
            members[group as usize].push(row);
        }
        members.sort_by_key(Vec::len);
        let mut donors = members.clone();
        let mut start = 0;
        for end in STRATUM..members.len().saturating_sub(STRATUM - 1) {
            if end - start >= STRATUM && members[end].len() > members[end - 1].len() {
                shuffle(&mut donors[start..end], stream);
                start = end;
            }
        }
        shuffle(&mut donors[start..], stream);
        donors.iter_mut().for_each(|donor| shuffle(donor, stream));
        let pairs = members.iter().zip(&donors);
        self.traded(pairs.flat_map(|(rows, donor)| rows.iter().zip(donor.iter().cycle())))
    }

    /// A copy in which the first row of each of the `trades` has the second's value.
    fn traded<'a>(&self, trades: impl Iterator<Item = (&'a u32, &'a u32)>) -> Self {
        let mut values = self.values.clone();
        let mut donors = vec![0; values.len()];
        for (&row, &donor) in trades {
            values[row as usize] = self.value(donor);
            donors[row as usize] = donor;
        }
        Self {
            values,
            unit: self.unit,
            people: self.people.clone(),
            donors,
        }
    }

    /// The row whose value this one has: its own, unless the values were shuffled.
    pub fn donor(&self, row: u32) -> u32 {
        self.donors.get(row as usize).copied().unwrap_or(row)
    }

    /// The rows that have a value, in order.
    pub fn people(&self) -> &[u32] {
        &self.people
    }

    /// What 1 here is in the caller's units.
    pub fn unit(&self) -> f64 {
        self.unit
    }

    pub fn value(&self, row: u32) -> f64 {
        self.values[row as usize]
    }

    pub fn values(&self, rows: &[u32]) -> impl Iterator<Item = f64> {
        let values = &self.values[..];
        rows.iter().map(|&row| values[row as usize])
    }

    /// The correlation with `scores`, which has an entry for each of [`Self::people`].
    pub fn validity(&self, scores: &[f64]) -> f64 {
        let mut known = Vec::new();
        self.gather(&self.people, &mut known);
        Pair::of(scores, &known).correlation()
    }

    /// Replaces `out` with the values of `rows`.
    pub fn gather(&self, rows: &[u32], out: &mut Vec<f64>) {
        out.clear();
        out.extend(self.values(rows));
    }
}

/// Rounds `size` down to a power of two that, like its reciprocal, is a normal number.
fn power_of_two_below(size: f64) -> f64 {
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    /// The biased exponents of 2 to the -1021 and to the 1021.
    const LEAST_EXPONENT: u64 = 2;
    const GREATEST_EXPONENT: u64 = 2044;
    let exponent = size.to_bits() >> FRACTION_BITS;
    f64::from_bits(exponent.clamp(LEAST_EXPONENT, GREATEST_EXPONENT) << FRACTION_BITS)
}
