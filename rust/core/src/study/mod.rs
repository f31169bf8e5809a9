//! Studies: estimates, repeated on samples from a population, beside the truth.
//!
//! A replication depends on the seed, the sample size and its own number alone. Any range of
//! replications can therefore be run anywhere, in any order, and every builder sees the same samples.

mod reliability;
mod tally;
mod truth;
mod validity;

use std::ops::Range;

pub use reliability::ReliabilityStudy;
pub use tally::{TALLY_BITS, power_sums};
pub use truth::Truth;
pub use validity::{Estimator, ValidityStudy};

use crate::random::{Seed, Urn};
use crate::validity::Sample;
use crate::{Error, Executor, Result};

/// Is told of a failure: its replication, the place of any one method that failed, and the error.
/// The study goes on unless this returns an error.
pub type OnFailure<'a> = dyn Fn(u64, Option<usize>, Error) -> Result<()> + Sync + 'a;

/// Some replications at one sample size.
#[derive(Clone)]
pub struct Block {
    pub seed: u64,
    pub sample_size: usize,
    pub replications: Range<u64>,
}

impl Block {
    fn seed_of(&self, replication: u64) -> Seed {
        Seed {
            root: self.seed,
            sample_size: self.sample_size as u64,
            replication,
        }
    }

    /// The `n_samples` samples of the first replication, end to end.
    pub fn first_draw(&self, people: &[u32], n_samples: usize) -> Vec<u32> {
        let mut drawn = vec![0; n_samples * self.sample_size];
        Urn::new(people).draw(self.seed_of(self.replications.start), &mut drawn);
        drawn
    }

    /// Runs a study's replications, and returns their records end to end, with NaN for what failed.
    pub fn run<S: Study>(
        &self,
        study: &S,
        on_failure: &OnFailure,
        executor: &Executor,
    ) -> Result<Vec<f64>> {
        study.prepare(executor)?;
        let (count, width) = (self.replications.clone().count(), study.width());
        let mut records = vec![f64::NAN; count * width];
        let cost = study.cost(self.sample_size);
        // Tasks long enough to make handing them out free, and short enough to finish together.
        let batch = ((1 << 21) / cost.max(1)).clamp(1, 16);
        let fresh = || {
            (
                Urn::new(study.people()),
                vec![0; S::N_SAMPLES * self.sample_size],
                study.workspace(),
            )
        };
        let tasks = records.chunks_mut(batch * width).enumerate();
        executor.share(
            cost.saturating_mul(count),
            tasks,
            &mut fresh(),
            fresh,
            |(urn, drawn, workspace), (task, records), executor| {
                for (record, replication) in records
                    .chunks_mut(width)
                    .zip(self.replications.start + (task * batch) as u64..)
                {
                    let seed = self.seed_of(replication);
                    urn.draw(seed, drawn);
                    let replication = Replication {
                        drawn,
                        seed,
                        on_failure,
                    };
                    study.replicate(workspace, &replication, record, executor)?;
                }
                Ok(())
            },
        )?;
        Ok(records)
    }
}

pub struct Replication<'a> {
    drawn: &'a [u32],
    seed: Seed,
    on_failure: &'a OnFailure<'a>,
}

impl Replication<'_> {
    /// Some of the people drawn, as an estimate takes them.
    fn sample<'a>(&self, rows: &'a [u32]) -> Sample<'a> {
        Sample {
            rows,
            seed: self.seed,
            groups: None,
            parts: None,
            shuffled: true,
        }
    }

    /// Reports any failure, and gives `None` for it if the study is to go on.
    fn survive<T>(&self, method: Option<usize>, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Err(Error::Stopped) | Ok(_) => outcome.map(Some),
            Err(error) => (self.on_failure)(self.seed.replication, method, error).map(|()| None),
        }
    }
}

/// What is done with each draw.
pub trait Study: Sync {
    /// The samples in a draw. They share nobody.
    const N_SAMPLES: usize;
    type Workspace;

    /// The population.
    fn people(&self) -> &[u32];
    /// The numbers in a record.
    fn width(&self) -> usize;
    /// As for a builder, in one replication.
    fn cost(&self, sample_size: usize) -> usize;
    /// Called before each block.
    fn prepare(&self, _executor: &Executor) -> Result<()> {
        Ok(())
    }
    fn workspace(&self) -> Self::Workspace;
    fn replicate(
        &self,
        workspace: &mut Self::Workspace,
        replication: &Replication,
        record: &mut [f64],
        executor: &Executor,
    ) -> Result<()>;
}
