//! What a reliability asks of a builder: scores on some of a key's items.

use std::ops::Range;

use crate::builders::weighting::{Weighter, WeighterWorker};
use crate::builders::{Builder, Split};
use crate::reliability::Question;
use crate::responses::{Answers, Criterion};
use crate::{Executor, Result};

pub trait SubscoreBuilder: Sync {
    /// A workspace for one thread.
    fn subscore_worker<'a>(
        &'a self,
        criterion: Option<&'a Criterion>,
    ) -> Box<dyn SubscoreWorker + 'a>;

    /// As for a [`Builder`].
    fn cost(&self, n_people: usize) -> usize;

    fn choice(&self) -> Choice {
        Choice::Every
    }
}

/// How a builder's keys come by their items.
pub enum Choice {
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

    /// As for a [`crate::builders::Worker`].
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

impl SubscoreBuilder for Weighter {
    fn subscore_worker<'a>(
        &'a self,
        criterion: Option<&'a Criterion>,
    ) -> Box<dyn SubscoreWorker + 'a> {
        Box::new(WeightedItems {
            weighter: self,
            worker: WeighterWorker::new(self, criterion),
            others: Answers::default(),
            scores_others: false,
        })
    }

    fn cost(&self, n_people: usize) -> usize {
        Builder::cost(self, n_people)
    }
}

/// It keeps the answers of those fitted and of those last scored, whom the baseline scores again.
struct WeightedItems<'a> {
    weighter: &'a Weighter,
    worker: WeighterWorker<'a>,
    others: Answers,
    scores_others: bool,
}

impl SubscoreWorker for WeightedItems<'_> {
    fn fit(&mut self, rows: &[u32], executor: &Executor) -> Result<()> {
        self.worker.fit_rows(rows, executor)
    }

    fn items(&self) -> Vec<usize> {
        (0..self.weighter.items.len()).collect()
    }

    fn weigh_columns(&self, out: &mut [f64]) {
        self.worker.model.weigh_columns(out);
    }

    fn turn_to(&mut self, rows: &[u32]) -> Result<()> {
        self.scores_others = rows != self.worker.sample.rows();
        if self.scores_others && rows != self.others.rows() {
            self.weighter
                .gather(rows, &mut self.others, &Executor::alone())?;
        }
        Ok(())
    }

    fn subscores(&mut self, items: &[usize]) -> Result<&[f64]> {
        let WeighterWorker { model, sample, .. } = &mut self.worker;
        let people = if self.scores_others {
            &self.others
        } else {
            sample
        };
        model.subscores(people, items, &Executor::alone())
    }

    fn find_testlets(&mut self, executor: &Executor) -> Result<Vec<Question>> {
        match &self.worker.model.testlets {
            Some(known) => Ok(known.clone()),
            None => self.weighter.find_testlets(&self.worker.sample, executor),
        }
    }

    fn use_baseline(&mut self, executor: &Executor) -> Result<bool> {
        let WeighterWorker { model, sample, .. } = &mut self.worker;
        model.use_baseline(sample, executor).map(|()| true)
    }
}
