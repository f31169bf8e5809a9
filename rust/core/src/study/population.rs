//! A model in place of a population: new people in each replication, and a truth from its moments.

use std::sync::Arc;

use crate::builders::selection::Selector;
use crate::builders::weighting::Weighter;
use crate::builders::{Builder, Covariances};
use crate::models::Model;
use crate::random::Seed;
use crate::responses::{Choices, Criterion, Responses};
use crate::validity::SubscoreBuilder;
use crate::{Error, Executor, Result};

/// A builder whose settings can be applied to other people's responses, if those are coded alike.
pub trait Rebind: Builder + SubscoreBuilder {
    fn rebind(&self, responses: Arc<Responses>) -> Result<Box<dyn Rebind>>;
}

impl Rebind for Selector {
    fn rebind(&self, responses: Arc<Responses>) -> Result<Box<dyn Rebind>> {
        Ok(Box::new(self.with_responses(responses)))
    }
}

impl Rebind for Weighter {
    fn rebind(&self, responses: Arc<Responses>) -> Result<Box<dyn Rebind>> {
        let choices = Choices::new(&responses);
        let choices =
            choices.ok_or_else(|| Error::Input("continuous items have no options".into()))?;
        Ok(Box::new(Self {
            choices: Arc::new(choices),
            people: Vec::from_iter(0..responses.n_people() as u32),
            codes: self.codes.clone(),
            items: self.items.clone(),
            settings: self.settings.clone(),
            population: Default::default(),
        }))
    }
}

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
