//! Studies: estimates, repeated on samples from a population, beside the truth.
//!
//! A replication depends on the seed, the sample size and its own number alone. Any range of
//! replications can therefore be run anywhere, in any order, and every builder sees the same samples.

mod population;
mod reliability;
mod tally;
mod truth;
mod validity;

use std::ops::Range;

pub use population::{ModelPopulation, NewPeople};
pub use reliability::ReliabilityStudy;
pub use tally::{TALLY_BITS, power_sums};
pub use truth::Truth;
pub use validity::{Estimator, ValidityStudy};

use crate::random::{Seed, Urn};
use crate::validity::Sample;
use crate::{Error, Executor, Result};

/// Tasks cost enough to make handing them out free, and have few enough replications to finish together.
const TASK_COST: usize = 1 << 21;
const LONGEST_TASK: usize = 16;

/// Is told of a failure: its replication, the place of any one method that failed, and the error.
/// The study goes on unless this returns an error.
pub type OnFailure<'a> = dyn Fn(u64, Option<usize>, Error) -> Result<()> + Sync + 'a;

/// Where a replication's people come from.
#[derive(Clone, Copy)]
pub enum Sampling<'a> {
    /// They are drawn from the study's people, without replacement.
    Random,
    /// They are the first of the study's people, whom the caller made for this one replication.
    First,
    Model(&'a ModelPopulation<'a>),
}

/// Some replications at one sample size.
#[derive(Clone)]
pub struct StudyBlock {
    pub seed: u64,
    pub sample_size: usize,
    pub replications: Range<u64>,
}

impl StudyBlock {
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
        sampling: Sampling,
        on_failure: &OnFailure,
        executor: &Executor,
    ) -> Result<Vec<f64>> {
        let mut records = vec![f64::NAN; self.replications.clone().count() * study.width()];
        if let Sampling::Model(population) = sampling {
            self.run_on_model(study, population, on_failure, &mut records, executor)?;
        } else {
            self.run_on_people(study, sampling, on_failure, &mut records, executor)?;
        }
        Ok(records)
    }

    fn run_on_model<S: Study>(
        &self,
        study: &S,
        population: &ModelPopulation,
        on_failure: &OnFailure,
        records: &mut [f64],
        executor: &Executor,
    ) -> Result<()> {
        let n_drawn = S::N_SAMPLES * self.sample_size;
        let drawn = &Vec::from_iter(0..n_drawn as u32);
        let cost = study
            .cost(self.sample_size)
            .saturating_add(population.model.cost(n_drawn));
        self.share(
            records,
            cost,
            executor,
            || (),
            |(), seed, record, executor| {
                let replication = Replication {
                    drawn,
                    seed,
                    on_failure,
                };
                match replication.unless_failed(None, population.draw(seed, n_drawn, executor))? {
                    Some(people) => study.replicate_among(&people, &replication, record, executor),
                    None => Ok(()),
                }
            },
        )
    }

    fn run_on_people<S: Study>(
        &self,
        study: &S,
        sampling: Sampling,
        on_failure: &OnFailure,
        records: &mut [f64],
        executor: &Executor,
    ) -> Result<()> {
        let n_drawn = S::N_SAMPLES * self.sample_size;
        let cost = study.cost(self.sample_size);
        let is_random = matches!(sampling, Sampling::Random);
        if is_random {
            study.prepare(executor)?;
        }
        let people = study.people();
        let fresh = || {
            (
                Urn::new(people),
                people[..n_drawn].to_vec(),
                study.workspace(),
            )
        };
        self.share(
            records,
            cost,
            executor,
            fresh,
            |(urn, drawn, workspace), seed, record, executor| {
                if is_random {
                    urn.draw(seed, drawn);
                }
                let replication = Replication {
                    drawn,
                    seed,
                    on_failure,
                };
                study.replicate(workspace, &replication, record, executor)
            },
        )
    }

    /// Has `work` fill each replication's record. `cost` is that of one.
    fn share<W>(
        &self,
        records: &mut [f64],
        cost: usize,
        executor: &Executor,
        fresh: impl Fn() -> W + Sync,
        work: impl Fn(&mut W, Seed, &mut [f64], &Executor) -> Result<()> + Sync,
    ) -> Result<()> {
        let count = self.replications.clone().count();
        let width = records.len() / count.max(1);
        let batch = (TASK_COST / cost.max(1)).clamp(1, LONGEST_TASK);
        executor.share(
            cost.saturating_mul(count),
            records.chunks_mut((batch * width).max(1)).enumerate(),
            &mut fresh(),
            &fresh,
            |workspace, (task, records), executor| {
                let first = self.replications.start + (task * batch) as u64;
                for (record, replication) in records.chunks_mut(width).zip(first..) {
                    work(workspace, self.seed_of(replication), record, executor)?;
                }
                Ok(())
            },
        )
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
    fn unless_failed<T>(&self, method: Option<usize>, outcome: Result<T>) -> Result<Option<T>> {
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
    /// The same study's replication, on people whom a model has just made.
    fn replicate_among(
        &self,
        people: &NewPeople,
        replication: &Replication,
        record: &mut [f64],
        executor: &Executor,
    ) -> Result<()>;
    fn replicate(
        &self,
        workspace: &mut Self::Workspace,
        replication: &Replication,
        record: &mut [f64],
        executor: &Executor,
    ) -> Result<()>;
}
