//! What a reliability asks of a builder: scores on some of a key's items.

use std::ops::Range;

use super::Split;
use crate::reliability::Question;
use crate::responses::Criterion;
use crate::{Executor, Result};

pub trait SubscoreBuilder: Sync {
    /// A workspace for one thread.
    fn subscore_worker<'a>(
        &'a self,
        criterion: Option<&'a Criterion>,
    ) -> Box<dyn SubscoreWorker + 'a>;

    /// As for a [`super::Builder`].
    fn cost(&self, n_people: usize) -> usize;

    fn item_choice(&self) -> ItemChoice {
        ItemChoice::Every
    }
}

/// How a builder's keys come by their items.
pub enum ItemChoice {
    Every,
    ForReliability { n_candidates: usize },
    ForValidity,
}

pub trait SubscoreWorker {
    fn fit(&mut self, rows: &[u32], executor: &Executor) -> Result<()>;

    /// The same for some `parts` of a split, of which a worker may keep what it has learned.
    fn fit_parts(&mut self, split: &Split, parts: Range<usize>, executor: &Executor) -> Result<()> {
        self.fit(split.rows(parts), executor)
    }

    /// Those of the last key, in order.
    fn items(&self) -> Vec<usize>;

    /// As for a [`super::Worker`].
    fn weigh_columns(&self, _out: &mut [f64]) {}

    /// Chooses whom [`Self::subscores`] scores, until the next fit.
    fn turn_to(&mut self, rows: &[u32]) -> Result<()>;

    /// Their scores on some of the key's items, which may be off by a constant.
    fn subscores(&mut self, items: &[usize]) -> Result<&[f64]>;

    /// Those that the people last fitted show, if the builder can look for any.
    fn find_testlets(&mut self, _executor: &Executor) -> Result<Vec<Question>> {
        Ok(Vec::new())
    }

    /// Scores by the baseline until the next fit, if there is one, and says whether there is.
    fn use_baseline(&mut self, _executor: &Executor) -> Result<bool> {
        Ok(false)
    }
}
