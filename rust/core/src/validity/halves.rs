//! What a split-half reliability asks of a builder.

use crate::builders::Builder;
use crate::builders::weighting::{Weighter, WeighterWorker};
use crate::responses::{Answers, Criterion};
use crate::{Executor, Result};

/// A builder whose keys can score each half of a test.
pub trait HalfBuilder: Sync {
    /// A workspace for one thread.
    fn half_worker<'a>(&'a self, criterion: Option<&'a Criterion>) -> Box<dyn HalfWorker + 'a>;

    /// As for a [`Builder`].
    fn cost(&self, n_people: usize) -> usize;

    /// Whether a few people more or fewer can give another key outright, as when items are selected.
    fn is_discrete(&self) -> bool {
        false
    }
}

pub trait HalfWorker {
    fn fit(&mut self, rows: &[u32], executor: &Executor) -> Result<()>;

    /// These people's scores on each half, which may be off by a constant.
    fn score_halves(&mut self, rows: &[u32]) -> Result<[&[f64]; 2]>;

    /// Scores by the baseline until the next fit, if there is one, and says whether there is.
    fn use_baseline(&mut self, _executor: &Executor) -> Result<bool> {
        Ok(false)
    }

    fn split_half(&mut self, rows: &[u32]) -> Result<f64> {
        let [first, second] = self.score_halves(rows)?;
        Ok(crate::reliability::split_half(first, second))
    }
}

impl HalfBuilder for Weighter {
    fn half_worker<'a>(&'a self, criterion: Option<&'a Criterion>) -> Box<dyn HalfWorker + 'a> {
        Box::new(WeightedHalves {
            weighter: self,
            worker: WeighterWorker::new(self, criterion),
            fitted_rows: Vec::new(),
            others: Answers::default(),
            other_rows: Vec::new(),
        })
    }

    fn cost(&self, n_people: usize) -> usize {
        Builder::cost(self, n_people)
    }
}

/// It keeps the answers of those fitted and of those last scored, whom the baseline scores again.
struct WeightedHalves<'a> {
    weighter: &'a Weighter,
    worker: WeighterWorker<'a>,
    fitted_rows: Vec<u32>,
    others: Answers,
    other_rows: Vec<u32>,
}

impl HalfWorker for WeightedHalves<'_> {
    fn fit(&mut self, rows: &[u32], executor: &Executor) -> Result<()> {
        rows.clone_into(&mut self.fitted_rows);
        self.worker.fit_rows(rows, executor)
    }

    fn score_halves(&mut self, rows: &[u32]) -> Result<[&[f64]; 2]> {
        let executor = &Executor::alone();
        if rows == self.fitted_rows {
            return self
                .worker
                .model
                .score_halves(&self.worker.sample, executor);
        }
        if rows != self.other_rows {
            rows.clone_into(&mut self.other_rows);
            self.weighter.gather(rows, &mut self.others, executor)?;
        }
        self.worker.model.score_halves(&self.others, executor)
    }

    fn use_baseline(&mut self, executor: &Executor) -> Result<bool> {
        let WeighterWorker { model, sample, .. } = &mut self.worker;
        model.use_baseline(sample, executor).map(|()| true)
    }
}
