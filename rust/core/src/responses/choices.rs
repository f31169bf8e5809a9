//! Everyone's chosen options, person by person.

use std::sync::Arc;

use super::{Answers, Responses};
use crate::kernels;
use crate::{Executor, Result};

/// The code that no option may take, so that an item not shown can be told from one omitted.
const NOT_SHOWN: u8 = kernels::TOP_CODE;

/// Everyone's choices as they were coded, 0 being the blank.
pub struct Choices(Arc<Responses>);

impl Choices {
    /// None unless the responses are codes.
    pub fn new(responses: &Arc<Responses>) -> Option<Self> {
        // Bytes that were read in place may use 0 for an answer.
        let uses_zero = responses.ends.iter().any(|ends| ends.0 == 0);
        let fits = responses.are_codes() && responses.top_code + u8::from(uses_zero) < NOT_SHOWN;
        fits.then(|| match uses_zero {
            true => Self(Arc::new(responses.raised())),
            false => Self(Arc::clone(responses)),
        })
    }

    pub fn responses(&self) -> &Responses {
        &self.0
    }

    /// The number that code 0 would stand for.
    pub fn origin(&self) -> f64 {
        self.0.origin(0)
    }

    pub fn n_people(&self) -> usize {
        self.0.n_people()
    }

    /// For each item, a bit for each code that somebody gave to it, the blank aside.
    pub fn seen(&self, executor: &Executor) -> Result<Vec<u128>> {
        /// People at a time. The first few mostly show every code between an item's ends.
        const BLOCK: usize = 256;
        let between = |&(least, most): &(u8, u8)| {
            (u128::MAX >> (127 - most)) & (u128::MAX << least.min(127)) & !1
        };
        let possible: Vec<u128> = self.0.ends.iter().map(between).collect();
        let mut seen = vec![0; possible.len()];
        let mut sample = Answers::default();
        let mut rows = Vec::new();
        for first in (0..self.n_people()).step_by(BLOCK) {
            rows.clear();
            rows.extend(first as u32..self.n_people().min(first + BLOCK) as u32);
            sample.gather(self, &[], &rows, executor)?;
            for (item, seen) in seen
                .iter_mut()
                .enumerate()
                .filter(|(item, seen)| **seen != possible[*item])
            {
                let counts = &mut [0.0; 127][..usize::from(self.0.ends[item].1)];
                kernels::option_counts(sample.item(item), rows.len(), counts);
                *seen |= counts
                    .iter()
                    .zip(1..)
                    .map(|(&count, code)| u128::from(count > 0.0) << code)
                    .sum::<u128>();
            }
            if seen == possible {
                break;
            }
        }
        Ok(seen)
    }
}
