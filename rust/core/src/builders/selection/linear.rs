//! A key in the making.

use crate::kernels::{Vector, nonzero, padded};

/// A weight for every item in the pool, so that a whole key is handled with vector instructions.
/// An item outside the key has +0; one inside that happens to count for nothing has -0.
#[derive(Clone)]
pub struct LinearKey(Vector);

impl LinearKey {
    pub fn new(n_items: usize) -> Self {
        Self(Vector::zeros(padded(n_items)))
    }

    pub fn clear(&mut self) {
        self.0.fill(0.0);
    }

    pub fn set(&mut self, item: usize, weight: f64) {
        self.0[item] = if weight == 0.0 { -0.0 } else { weight };
    }

    pub fn weights(&self) -> &[f64] {
        &self.0
    }

    pub fn weights_mut(&mut self) -> &mut [f64] {
        &mut self.0
    }

    /// The chosen items, in order.
    pub fn items(&self) -> Vec<usize> {
        let mut items = Vec::new();
        nonzero(&self.0, &mut items);
        items.into_iter().map(|item| item as usize).collect()
    }
}
