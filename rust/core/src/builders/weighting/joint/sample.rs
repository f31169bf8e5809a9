//! The two passes over a sample: from options' weights to people's scores, and back to options' sums.
//!
//! A table has a row for each item, with the blank first. A continuous predictor has one entry
//! there, in the place of the first option.

use super::super::Weighter;
use super::{ItemKind, Joint, deviation};
use crate::kernels::{Matrix, Pair, Vector, add_scaled, dot, total_weights};
use crate::responses::Answers;
use crate::{Executor, Result};

/// The people whose scores stay in the first cache.
const BLOCK: usize = 2048;

/// Looking up a weight takes about as long as visiting this many responses.
const COST_PER_RESPONSE: usize = 4;

pub struct JointSample<'a> {
    pub joint: &'a Joint,
    pub weighter: &'a Weighter,
    sample: &'a Answers,
    /// For each item that is a continuous predictor.
    numbers: Vec<Option<CentredValues>>,
    executor: &'a Executor<'a>,
}

pub struct CentredValues {
    pub mean: f64,
    /// Padded, with 0 for a blank, and all 0 if they differ only by rounding.
    pub deviations: Vector,
}

impl<'a> JointSample<'a> {
    pub fn new(
        joint: &'a Joint,
        weighter: &'a Weighter,
        sample: &'a Answers,
        executor: &'a Executor,
    ) -> Self {
        let bare = Self {
            joint,
            weighter,
            sample,
            numbers: Vec::new(),
            executor,
        };
        let centred = |kind: &ItemKind| match kind {
            ItemKind::Number(values) => {
                Some(bare.centred(sample.rows().iter().map(|&row| values[row as usize])))
            }
            _ => None,
        };
        let numbers = joint.kinds.iter().map(centred).collect();
        Self { numbers, ..bare }
    }

    /// From a value for each person, or NaN.
    pub fn centred(&self, values: impl Iterator<Item = f64>) -> CentredValues {
        let mut deviations = self.zeros();
        deviations
            .iter_mut()
            .zip(values)
            .for_each(|(out, value)| *out = value);
        let values = &mut deviations[..self.sample.n_people()];
        let given = Vec::from_iter(values.iter().copied().filter(|value| !value.is_nan()));
        let spread = if given.is_empty() {
            Pair::default()
        } else {
            Pair::of(&given, &given)
        };
        // A mean far from 0 is rounded coarsely, and the values would not sum to 0 about it.
        let mean = spread.means[0];
        let scale = if spread.squares[0] > 0.0 { 1.0 } else { 0.0 };
        let shift = given.iter().map(|value| value - mean).sum::<f64>() / spread.n;
        for value in values {
            *value = deviation(*value - mean, shift) * scale;
        }
        CentredValues { mean, deviations }
    }

    pub fn number(&self, item: usize) -> Option<&CentredValues> {
        self.numbers[item].as_ref()
    }

    pub fn df(&self) -> f64 {
        self.sample.n_people() as f64 - 1.0
    }

    fn zeros(&self) -> Vector {
        Vector::zeros(self.sample.padded_people())
    }

    fn cost(&self, items: &[usize]) -> usize {
        COST_PER_RESPONSE * self.sample.padded_people() * items.len()
    }

    /// Each person's total on some `items`. The padding is 0.
    pub fn score(&self, items: &[usize], table: &Matrix<f64>) -> Result<Vector> {
        let mut scores = self.zeros();
        let sample = self.sample;
        let numbers = &self.numbers;
        let blocks = scores.chunks_mut(BLOCK).enumerate();
        self.executor
            .each(self.cost(items), blocks, |(block, scores)| {
                let span = block * BLOCK..block * BLOCK + scores.len();
                let choices = items.iter().filter(|&&item| numbers[item].is_none());
                let runs = choices.map(|&item| (sample.item(item), table.row(item)));
                total_weights(&Vec::from_iter(runs), span.start, scores);
                for &item in items {
                    if let Some(number) = &numbers[item] {
                        add_scaled(scores, table.row(item)[1], &number.deviations[span.clone()]);
                    }
                }
                Ok(())
            })?;
        scores[sample.n_people()..].fill(0.0);
        Ok(scores)
    }

    /// For some `items`, in order, writes the sums over each option of `scores`, which total 0.
    pub fn sum(&self, items: &[usize], scores: &[f64], table: &mut Matrix<f64>) -> Result<()> {
        let numbers = &self.numbers;
        let options = &self.weighter.items;
        let n_options = |item: usize| {
            let is_wanted = numbers[item].is_none() && items.binary_search(&item).is_ok();
            is_wanted.then(|| options[item].n_options)
        };
        table.cells_mut().fill(0.0);
        (self.sample).sum_by_option(n_options, scores, table, self.executor)?;
        for &item in items {
            if let Some(number) = &numbers[item] {
                table.row_mut(item)[1] = dot(&number.deviations, scores);
            }
        }
        Ok(())
    }
}
