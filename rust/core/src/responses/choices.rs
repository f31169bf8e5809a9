//! Everyone's chosen options, person by person.

use std::sync::Arc;

use super::Responses;
use crate::kernels;

/// The code that no option may take, so that an item not shown can be told from one omitted.
const NOT_SHOWN: u8 = kernels::TOP_CODE;

/// Everyone's choices as they were coded, 0 being the blank.
pub struct Choices(Arc<Responses>);

impl Choices {
    /// None unless the responses are codes.
    pub fn new(responses: &Arc<Responses>) -> Option<Self> {
        // Bytes that were read in place may use 0 for an answer.
        let uses_zero = responses.ends.iter().any(|&(least, _)| least == 0);
        let fits = responses.are_codes() && responses.top_code + u8::from(uses_zero) < NOT_SHOWN;
        fits.then(|| {
            if uses_zero {
                Self(Arc::new(responses.raised()))
            } else {
                Self(Arc::clone(responses))
            }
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
}
