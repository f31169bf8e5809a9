//! The hot loops. Each has one body, compiled for every vector level and chosen at run time.
//!
//! Kernels know nothing of tests or keys. They take views, a destination and reusable scratch.

mod aligned;
mod best;
mod combine;
mod convert;
mod gram;
mod lanes;
mod level;
mod matrix;
mod options;
mod scores;
mod sums;
mod tile;
mod vectors;

pub use aligned::{Aligned, Vector, padded};
pub use best::{best, cut, excess};
pub use combine::{Term, combine, combine_rows, nonzero, quadratic};
pub use convert::{MISFIT, Numbers, TOP_CODE, transpose};
pub use gram::{Plane, gram};
pub(crate) use level::vectorized;
pub use level::{Level, level};
pub use matrix::Matrix;
pub use options::{TABLE_WIDTH, add_worth, gather, option_counts, option_sums, recode};
pub use scores::{ScoreScratch, add_fills, score_codes, score_sparse};
pub use sums::{ColumnSums, Panel, Wanted, sum_codes, sum_floats};
pub use vectors::{Pair, add_scaled, dot, dots, extremes, sum};

#[cfg(test)]
mod tests;
