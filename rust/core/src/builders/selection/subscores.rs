//! Scores on some of a selected key's items, for its reliability.

use std::ops::Range;

use super::Selector;
use super::linear::LinearKey;
use super::worker::SelectorWorker;
use crate::builders::{Builder, ItemChoice, Split, SubscoreBuilder, SubscoreWorker, Worker};
use crate::responses::Criterion;
use crate::{Executor, Result};

impl SubscoreBuilder for Selector {
    fn subscore_worker<'a>(
        &'a self,
        criterion: Option<&'a Criterion>,
    ) -> Box<dyn SubscoreWorker + 'a> {
        Box::new(SelectedItems {
            selecting: SelectorWorker::new(
                self,
                criterion.expect("a selector is bound to a criterion"),
            ),
            split: Split::default(),
            subkey: LinearKey::new(self.responses.n_items()),
            rows: Vec::new(),
            scores: Vec::new(),
        })
    }

    fn cost(&self, n_people: usize) -> usize {
        Builder::cost(self, n_people)
    }

    fn item_choice(&self) -> ItemChoice {
        if self.settings.against_rest {
            let n_candidates = self.responses.n_items();
            ItemChoice::ForReliability { n_candidates }
        } else {
            ItemChoice::ForValidity
        }
    }
}

struct SelectedItems<'a> {
    selecting: SelectorWorker<'a>,
    split: Split,
    subkey: LinearKey,
    rows: Vec<u32>,
    scores: Vec<f64>,
}

impl SubscoreWorker for SelectedItems<'_> {
    fn fit(&mut self, rows: &[u32], executor: &Executor) -> Result<()> {
        self.split.deal(rows, 1);
        self.selecting.fit(&self.split, self.split.all(), executor)
    }

    fn fit_parts(&mut self, split: &Split, parts: Range<usize>, executor: &Executor) -> Result<()> {
        self.selecting.fit(split, parts, executor)
    }

    fn items(&self) -> Vec<usize> {
        self.selecting.key().items()
    }

    fn weigh_columns(&self, out: &mut [f64]) {
        self.selecting.weigh_columns(out);
    }

    fn turn_to(&mut self, rows: &[u32]) -> Result<()> {
        rows.clone_into(&mut self.rows);
        self.scores.resize(rows.len(), 0.0);
        Ok(())
    }

    fn subscores(&mut self, items: &[usize]) -> Result<&[f64]> {
        self.subkey.clear();
        for &item in items {
            self.subkey.set(item, self.selecting.weights()[item]);
        }
        let scorer = &mut self.selecting.scorer;
        match items {
            &[item] => scorer.score_item(&self.subkey, item, &self.rows, &mut self.scores),
            _ => scorer.score(&self.subkey, &self.rows, &mut self.scores),
        }
        Ok(&self.scores)
    }
}
