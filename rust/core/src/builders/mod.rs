//! Ways to make a scorer from a sample.
//!
//! A builder is a method bound to its data. Estimates and studies of validity know only [`Builder`]
//! and [`Worker`], so any builder works with all of them. The methods that have defaults are
//! optional shortcuts. Reliability asks for [`SubscoreBuilder`], and a study on a model for [`Rebind`].

mod covariances;
pub mod selection;
mod split;
mod subscores;
pub mod weighting;

use std::ops::Range;
use std::sync::Arc;

pub use covariances::Covariances;
pub use split::{Split, smallest_part};
pub use subscores::{ItemChoice, SubscoreBuilder, SubscoreWorker};

use crate::kernels::Pair;
use crate::responses::{Criterion, Responses};
use crate::{Executor, Result};

pub trait Builder: Sync {
    /// A workspace for one thread.
    fn worker<'a>(&'a self, criterion: &'a Criterion) -> Box<dyn Worker + 'a>;

    /// About how many responses it visits to build on `n_people`; 0 keeps it on the calling thread.
    fn cost(&self, n_people: usize) -> usize;

    /// For each of `rows`, what refitting without that person would give, found some quicker way.
    /// Anyone left as `None` is then refitted literally.
    fn downdate(
        &self,
        _criterion: &Criterion,
        _rows: &[u32],
        _out: &mut [Option<LeftOut>],
        _executor: &Executor,
    ) -> Result<()> {
        Ok(())
    }

    /// For a builder of linear keys, a posterior over the population from the people in `rows`.
    fn expected_validity(
        &self,
        _criterion: &Criterion,
        _rows: &[u32],
        _executor: &Executor,
    ) -> Result<Option<Box<ExpectedValidity>>> {
        Ok(None)
    }

    /// What builds on `builders` and scores `others` for one criterion after another, if that is
    /// quicker than starting afresh. Whether it is must not depend on how those people are divided.
    fn refitter<'a>(
        &'a self,
        _criterion: &Criterion,
        _builders: &[u32],
        _others: &[u32],
    ) -> Option<Box<dyn Refitter + 'a>> {
        None
    }

    /// Called before a study, to work out whatever [`Worker::population_pair`] needs.
    fn prepare_truth(&self, _criterion: &Criterion, _executor: &Executor) -> Result<()> {
        Ok(())
    }
}

/// A builder whose settings can be applied to other people's responses, if those are coded alike.
pub trait Rebind: Builder + SubscoreBuilder {
    fn rebind(&self, responses: Arc<Responses>) -> Result<Box<dyn Rebind>>;
}

/// Gives the validity to expect of a key with some [`Worker::weights`], given its scores' sum of
/// squares in the sample.
pub type ExpectedValidity = dyn Fn(&[f64], f64) -> f64 + Sync;

/// Builds one scorer at a time, and scores with the last one built.
pub trait Worker {
    /// Learns everything afresh from the people in `parts` of `split`.
    fn fit(&mut self, split: &Split, parts: Range<usize>, executor: &Executor) -> Result<()>;

    /// Only correlations are taken, so the scores may be off by a constant.
    fn score(&mut self, rows: &[u32], out: &mut [f64]) -> Result<()>;

    /// The key's weight for each item, if its builder has an [`ExpectedValidity`].
    fn weights(&self) -> &[f64] {
        &[]
    }

    /// Writes the key's weight for each column of a model's [`Covariances`].
    fn weigh_columns(&self, _out: &mut [f64]) {}

    /// The scores, with the constant that [`Self::score`] gives them, paired with the criterion
    /// among everyone who has one, if that can be had without scoring them.
    fn population_pair(&mut self) -> Option<Pair> {
        None
    }
}

/// Two fixed groups of people, and all that can be known of them without a criterion.
pub trait Refitter {
    /// Builds a key on the first group's `known` criterion, and gives the second group's scores.
    fn refit(&mut self, known: &[f64], executor: &Executor) -> Result<&[f64]>;
}

/// One person, scored by a key that was built without them.
#[derive(Clone, Copy)]
pub struct LeftOut {
    /// The score, standardised on the people who built the key.
    pub standard: f64,
    /// The criterion, predicted from the score by those people's regression line.
    pub predicted: f64,
}

impl LeftOut {
    /// `builders` pairs the scores and the criterion of the people who built the key.
    pub fn new(score: f64, builders: &Pair) -> Self {
        let gap = score - builders.means[0];
        let precision = builders.precision();
        Self {
            standard: gap * (builders.n * precision).sqrt(),
            predicted: builders.means[1] + gap * builders.products * precision,
        }
    }
}

/// A downdate that leaves less than this share of a sum of squares has lost too many digits.
pub(crate) const LEAST_REMAINDER: f64 = 1e-5;
