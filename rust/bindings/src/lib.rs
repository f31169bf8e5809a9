//! The private module `itemkey._core`: conversion, errors and interruption. Nothing here is numeric.

mod analysis;
mod builders;
mod cells;
mod estimates;
mod foreign;
mod forms;
mod formulas;
mod joint;
mod key;
mod models;
mod plans;
mod responses;
mod running;
mod selector;
mod shared;
mod shortening;
mod studies;
mod text;
mod weighter;

/// A one-dimensional NumPy array.
type Array<'py, T> = pyo3::Bound<'py, numpy::PyArray1<T>>;

#[pyo3::pymodule(gil_used = true)]
mod _core {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::analysis::{analyze_items, compare_groups};
    #[pymodule_export]
    use crate::builders::Builder;
    #[pymodule_export]
    use crate::cells::{as_bytes, number_letters, recode};
    #[pymodule_export]
    use crate::estimates::{
        cross_reliability, estimate, fold_scores, permuted_estimates, reliability_limits,
        validity_limits,
    };
    #[pymodule_export]
    use crate::forms::Forms;
    #[pymodule_export]
    use crate::formulas::{effective_length, mean_and_sd, smallest_part, validity};
    #[pymodule_export]
    use crate::key::{Consistency, Key, prorate};
    #[pymodule_export]
    use crate::models::{Covariances, Model};
    #[pymodule_export]
    use crate::plans::halves;
    #[pymodule_export]
    use crate::responses::{Choices, Packed, extent, row_hashes};
    #[pymodule_export]
    use crate::running::{ResponseError, threads};
    #[pymodule_export]
    use crate::shortening::shorten;
    #[pymodule_export]
    use crate::studies::{draw, power_sums, reliability_study, validity_study};
    #[pymodule_export]
    use crate::text::decode;

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("__version__", env!("CARGO_PKG_VERSION"))?;
        module.add("REACH", itemkey_core::responses::REACH)?;
        module.add("CODES", Vec::from_iter(itemkey_core::range::usual_codes()))?;
        module.add("MOST_PEOPLE", itemkey_core::responses::MOST_PEOPLE)?;
        module.add("MOST_ITEMS", itemkey_core::responses::MOST_ITEMS)?;
        module.add(
            "LONGEST_SEARCHED",
            itemkey_core::reliability::LONGEST_SEARCHED,
        )?;
        module.add("TALLY_BITS", itemkey_core::study::TALLY_BITS)?;
        module.add("VECTOR_LEVEL", itemkey_core::kernels::level().name())
    }
}
