//! The hot loops. Each has one body, compiled for every vector level and chosen at run time.
//!
//! Kernels know nothing of tests or keys. They take views, a destination and reusable scratch.

mod best;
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

pub use best::{BestScratch, best, cut, excess};
pub use convert::{MISFIT, Numbers, TOP_CODE, transpose};
pub use gram::{Plane, gram};
pub(crate) use level::vectorized;
pub use level::{Level, level};
pub use matrix::{Matrix, padded};
pub use options::{TABLE_WIDTH, add_worth, gather, option_counts, option_sums, recode};
pub use scores::{ScoreScratch, add_fills, score_codes, score_sparse};
pub use sums::{ColumnSums, SumScratch, Wanted, combine_rows, sum_codes, sum_floats};
pub use vectors::{Pair, add_scaled, dot, extremes, sum};

#[cfg(test)]
mod tests;
