//! Choosing the best of several merits, so that rounding error decides nothing.

use crate::TINY;
use crate::kernels::first_reaching;

/// The place of the highest value. Of those that differ only by rounding, the first wins.
pub fn first_best(values: &[f64]) -> usize {
    first_reaching(values, |best| best - TINY)
}
