//! A model in place of a population: new people in each replication, and a truth from its moments.

use std::sync::Arc;

use crate::builders::{Covariances, Rebind};
use crate::models::Model;
use crate::random::Seed;
use crate::responses::Criterion;
use crate::{Executor, Result};

pub struct ModelPopulation<'a> {
    pub model: &'a Model,
    /// Of the builder's columns, if the study takes a truth.
    pub covariances: Option<&'a Covariances>,
    /// It is bound to any of the model's people.
    pub builder: &'a dyn Rebind,
}

/// One replication's people.
pub struct NewPeople<'a> {
    pub builder: Box<dyn Rebind>,
    pub criterion: Criterion,
    pub covariances: Option<&'a Covariances>,
}

impl<'a> ModelPopulation<'a> {
    pub(super) fn draw(
        &self,
        seed: Seed,
        n_people: usize,
        executor: &Executor,
    ) -> Result<NewPeople<'a>> {
        let people = self.model.draw(seed, n_people, executor)?;
        Ok(NewPeople {
            builder: self.builder.rebind(Arc::new(people.packed(executor)?))?,
            criterion: Criterion::new(&people.criterion)?,
            covariances: self.covariances,
        })
    }
}
