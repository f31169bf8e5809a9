//! The hot loops. Each has one body, compiled for every vector level and chosen at run time.
//!
//! Kernels know nothing of tests or keys. They take views, a destination and reusable scratch.

mod aligned;
mod best;
mod blank_lists;
mod combine;
mod convert;
mod digits;
mod elementary;
mod fills;
mod float_sums;
mod gram;
mod item_panel;
mod lanes;
mod letters;
mod level;
mod lists;
mod matrix;
mod option_sums;
mod options;
mod pass;
mod scores;
mod sums;
mod tally;
mod tile;
mod transpose;
mod variates;
mod vectors;

pub use aligned::{Aligned, Vector, padded};
pub use best::{best, cut, excess};
pub use blank_lists::BlankLists;
pub use combine::{Term, combine, quadratic};
pub use convert::{Numbers, TOP_CODE, code_ends, float_ends};
pub use elementary::{exp, ln};
pub use fills::add_fills;
pub use float_sums::sum_floats;
pub use gram::{TOP_SMALL, gram};
pub use item_panel::ItemPanel;
pub(crate) use lanes::Lanes;
pub use letters::Text;
pub use level::{Level, level};
pub(crate) use level::{inlined, vectorized};
pub use lists::{blank_rows, first_reaching, labelled, nonzero};
pub use matrix::{Matrix, Shared};
pub use option_sums::option_sums;
pub use options::{
    LONG_TABLE, add_weights, common_bits, mark_option, option_counts, recode, table_width,
    total_weights, write_weights,
};
pub(crate) use pass::{columnwise, pass};
pub use scores::{ScoreScratch, score_codes, score_real};
pub use sums::{ColumnSums, Panel, RowWeights, Wanted, sum_codes};
pub use tally::tally_rows;
pub use transpose::{transpose, transposed};
pub use variates::{LANES, Lane, Variates, exp_singles, rows_of_codes};
pub use vectors::{Pair, add_scaled, dot, dots, extremes, sum};

#[cfg(test)]
mod tests;
