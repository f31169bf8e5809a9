//! Scores on some of a weighted key's items, for its reliability.

use super::{Weighter, WeighterWorker};
use crate::builders::{Builder, SubscoreBuilder, SubscoreWorker};
use crate::reliability::Question;
use crate::responses::{Answers, Criterion};
use crate::{Executor, Result};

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
