//! Claudy's study.

use super::truth::undrawn;
use super::{NewPeople, Replication, Study};
use crate::builders::{Covariances, SubscoreBuilder, SubscoreWorker};
use crate::reliability::Division;
use crate::responses::Criterion;
use crate::validity::{Subtests, cross_reliability, reliability_limits};
use crate::{Executor, Result};

/// The numbers in a record, and those that intervals add.
const N_RELIABILITIES: usize = 4;
const N_FOR_INTERVALS: usize = 4;

/// A record is the weights' reliability in their own sample and in a second one, and
/// then any baseline's in the same two. With intervals it goes on to their reliability among
/// everyone outside their own sample, the estimate of that, and its limits.
pub struct ReliabilityStudy<'a> {
    pub builder: &'a dyn SubscoreBuilder,
    pub criterion: Option<&'a Criterion>,
    pub division: &'a Division,
    pub people: &'a [u32],
    /// A model's, which then give the true reliability.
    pub covariances: Option<&'a Covariances>,
    /// The estimate's number of folds, and the normal quantile of the intervals' level.
    pub intervals: Option<(usize, f64)>,
}

impl ReliabilityStudy<'_> {
    fn measure(
        &self,
        worker: &mut dyn SubscoreWorker,
        replication: &Replication,
        record: &mut [f64],
        executor: &Executor,
    ) -> Result<()> {
        let (first, second) = replication.drawn.split_at(replication.drawn.len() / 2);
        worker.fit(first, executor)?;
        let subtests = Subtests::of(worker, self.division, executor)?;
        if let Some((n_folds, quantile)) = self.intervals {
            let truth = match self.covariances {
                Some(model) => {
                    let weights = model.weights(|out| worker.weigh_columns(out));
                    subtests.reliability_from(&model.of_items(&weights))
                }
                None => subtests.reliability(worker, &undrawn(self.people, first))?,
            };
            let sample = replication.sample(first);
            let found = cross_reliability(
                self.builder,
                self.criterion,
                self.division,
                &sample,
                n_folds,
                1,
                executor,
            )?;
            let (low, high) = reliability_limits(found.uncertainty, quantile);
            record[N_RELIABILITIES..].copy_from_slice(&[truth, found.estimate, low, high]);
        }
        record[0] = subtests.reliability(worker, first)?;
        record[1] = subtests.reliability(worker, second)?;
        if worker.use_baseline(executor)? {
            record[2] = subtests.reliability(worker, first)?;
            record[3] = subtests.reliability(worker, second)?;
        }
        Ok(())
    }
}

impl<'a> Study for ReliabilityStudy<'a> {
    const N_SAMPLES: usize = 2;
    type Workspace = Box<dyn SubscoreWorker + 'a>;

    fn people(&self) -> &[u32] {
        self.people
    }

    fn width(&self) -> usize {
        if self.intervals.is_some() {
            N_RELIABILITIES + N_FOR_INTERVALS
        } else {
            N_RELIABILITIES
        }
    }

    fn cost(&self, sample_size: usize) -> usize {
        // The estimate builds a key for each fold and a final one, beside the study's own.
        let builds = self.intervals.map_or(1, |(n_folds, _)| n_folds + 2);
        self.builder.cost(sample_size) * builds
    }

    fn workspace(&self) -> Self::Workspace {
        self.builder.subscore_worker(self.criterion)
    }

    fn replicate_among(
        &self,
        people: &NewPeople,
        replication: &Replication,
        record: &mut [f64],
        executor: &Executor,
    ) -> Result<()> {
        let study = ReliabilityStudy {
            builder: &*people.builder,
            criterion: self.criterion.and(Some(&people.criterion)),
            people: people.criterion.people(),
            covariances: people.covariances,
            ..*self
        };
        study.replicate(&mut study.workspace(), replication, record, executor)
    }

    fn replicate(
        &self,
        worker: &mut Self::Workspace,
        replication: &Replication,
        record: &mut [f64],
        executor: &Executor,
    ) -> Result<()> {
        let outcome = self.measure(&mut **worker, replication, record, executor);
        if replication.unless_failed(None, outcome)?.is_none() {
            record.fill(f64::NAN);
        }
        Ok(())
    }
}
