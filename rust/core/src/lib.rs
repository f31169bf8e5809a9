//! The mathematics of itemkey.
//!
//! ```text
//! responses --builder--> key --score--> scores
//! estimate = a builder, rerun on parts of one sample
//! study    = estimates, repeated on samples from a population, beside the truth
//! ```
//!
//! Each module uses only those listed before it: [`kernels`], [`responses`], [`models`], [`key`],
//! [`forms`], [`reliability`], [`analysis`], [`builders`], [`validity`], [`study`].

pub mod analysis;
pub mod builders;
pub mod correlation;
pub mod dif;
mod error;
mod executor;
pub mod forms;
pub mod kernels;
pub mod key;
mod linking;
pub mod mantel;
pub mod models;
pub mod random;
pub mod range;
pub mod reliability;
pub mod responses;
pub mod scoring;
pub mod shortening;
pub mod study;
pub mod validity;

pub use error::{Error, Problem, Result};
pub use executor::Executor;

/// Below this, a quantity of order 1 is taken for rounding error.
const TINY: f64 = 1e-9;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/architecture.md")]
struct Architecture;
