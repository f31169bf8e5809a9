//! Estimates of how valid a key will be among new people. Each reruns the builder on parts of
//! one sample, so everything that is learned from data is learned again inside each part.

mod auto;
mod cross;
mod darlington;
mod interval;
mod leave_one_out;
mod permutation;
mod pooled;
mod reliability;
mod resampler;
mod splits;
mod subtests;

pub use auto::{Basis, Details, validity_limits};
pub use darlington::THIRDS;
pub use interval::Uncertainty;
pub use permutation::permuted_estimates;
pub use pooled::each_fold;
pub use reliability::{CrossReliability, cross_reliability, reliability_limits};
pub use resampler::Resampler;
pub use splits::{Sample, Shape};
pub use subtests::Subtests;

use crate::{Executor, Result};

/// The splits assumed for the default estimate in judging its cost, since it chooses its own.
const ASSUMED_SPLITS: usize = 30;

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    /// Formula 1, corrected.
    Auto {
        basis: Basis,
        /// None takes as many as the sample needs.
        n_repeats: Option<usize>,
    },
    /// Formula 1, on three subsamples.
    Darlington {
        n_repeats: usize,
    },
    /// The mean of the folds' cross-validities. With two folds this is Mosier's method.
    KFold {
        n_folds: usize,
        n_repeats: usize,
    },
    Holdout {
        test_size: f64,
        n_repeats: usize,
    },
    /// The correlation of the left-out scores with the criterion.
    LeaveOneOut,
    /// The left-out predictions' mean squared error, turned into a correlation.
    Tukey,
    /// The final key's validity among the people who built it.
    Apparent,
}

#[derive(Clone, Default)]
pub struct Estimate {
    pub value: f64,
    /// Formula 1's three validities and three intercorrelations, averaged over the splits.
    pub correlations: Option<[f64; 6]>,
    pub uncertainty: Option<Uncertainty>,
    pub details: Option<Details>,
    /// Whether no held-out part had a criterion that varied, so that `value` is a mere 0.
    pub uninformed: bool,
}

impl Method {
    /// About how many times it builds on a sample of `n`.
    pub fn n_builds(self, n: usize) -> usize {
        match self {
            Self::Darlington { n_repeats } | Self::Holdout { n_repeats, .. } => n_repeats,
            Self::Auto { n_repeats, .. } => {
                2 * n_repeats.unwrap_or(ASSUMED_SPLITS) + pooled::N_FOLDS
            }
            Self::KFold { n_folds, n_repeats } => n_folds * n_repeats,
            Self::LeaveOneOut | Self::Tukey => n,
            Self::Apparent => 1,
        }
    }

    pub fn estimate(
        self,
        resampler: &mut Resampler,
        sample: &Sample,
        executor: &Executor,
    ) -> Result<Estimate> {
        let plain = |value| Estimate {
            value,
            ..Estimate::default()
        };
        match self {
            Self::Auto { basis, n_repeats } => {
                auto::estimate(resampler, sample, basis, n_repeats, executor)
            }
            Self::Darlington { n_repeats } => {
                darlington::estimate(resampler, sample, n_repeats, executor)
            }
            Self::KFold { n_folds, n_repeats } => cross::estimate(
                resampler,
                sample,
                Shape::Equal(n_folds),
                n_repeats,
                executor,
            ),
            Self::Holdout {
                test_size,
                n_repeats,
            } => cross::estimate(
                resampler,
                sample,
                Shape::Holdout(test_size),
                n_repeats,
                executor,
            ),
            Self::LeaveOneOut => leave_one_out::estimate(resampler, sample, executor)
                .map(|found| plain(found.correlation)),
            Self::Tukey => {
                leave_one_out::estimate(resampler, sample, executor).map(|found| plain(found.tukey))
            }
            Self::Apparent => resampler
                .final_key(sample.rows, executor)
                .map(|fit| plain(fit.correlation())),
        }
    }
}
