//! Weighting all items' options together, against a criterion.
//!
//! Weights learned an item at a time count shared content again and again. Here the criterion is
//! regressed on every item at once, as the selector does it: first on the items' main effects, and
//! then, with a prior that expects little, on their options' departures from those.

mod choose;
mod features;
mod sample;

use features::Features;
use sample::JointSample;

use super::Weighter;
use crate::builders::selection::Quotas;
use crate::builders::selection::shrunk::{Prior, Slopes};
use crate::kernels::{Matrix, Pair, Vector, add_scaled, dot};
use crate::responses::Answers;
use crate::{Executor, Result, TINY};

/// An option that two people chose must not be given a large share of the criterion to explain.
const MAIN: Prior = Prior {
    least_variance: 1.0,
    ..Prior::SELECTION
};
/// Departures mostly explain next to nothing: R² is a uniform variable to the 16th power.
const DEPARTURES: Prior = Prior {
    odds: Prior::odds(4),
    n_effects: 0.25,
    ..MAIN
};
/// If they explain more than this, the main effects are fitted again without them.
const WORTH_REFITTING: f64 = 0.01;

/// What the joint fit needs to know beside the items' options.
#[derive(Clone)]
pub struct Joint {
    /// How many items to choose; None keeps all.
    pub n_items: Option<usize>,
    /// A key of `n_items` must be able to meet them.
    pub quotas: Quotas,
    /// For each item.
    pub kinds: Vec<ItemKind>,
}

#[derive(Clone)]
pub enum ItemKind {
    /// Options that have an order, or right answers.
    Ordered,
    Unordered,
    /// A continuous predictor: everyone's value, or NaN. Its item's options are not read.
    Number(Vec<f64>),
}

/// What a key has beside its table of options.
pub struct Chosen {
    /// The items in the key, in order.
    pub items: Vec<usize>,
    pub numbers: Vec<NumberWeight>,
}

/// A continuous predictor is worth `slope × (value - mean)`, and a blank 0.
#[derive(Clone, Copy)]
pub struct NumberWeight {
    pub item: usize,
    pub slope: f64,
    pub mean: f64,
}

impl Joint {
    /// Writes the options' weights to `table`, in standard deviations of the criterion.
    pub fn fit(
        &self,
        weighter: &Weighter,
        sample: &Answers,
        counts: &Matrix<f64>,
        criterion: &[f64],
        table: &mut Matrix<f64>,
        executor: &Executor,
    ) -> Result<Chosen> {
        let joint_sample = JointSample::new(self, weighter, sample, executor);
        let mut layers = Features::of(&joint_sample, counts);
        let target = standardised(criterion, &joint_sample);
        let mut fits = self.fit_layers(&mut layers, &target, joint_sample.df())?;
        let mut items = Vec::from_iter(0..self.kinds.len());
        if let Some(n_items) = self.n_items {
            // An item's departures keep their shape, so they cost the search one pass.
            fits[1].covariances = layers[1].merge(&fits[1], counts);
            items = choose::forward(
                &mut layers,
                &mut fits,
                self.kinds.len(),
                n_items,
                &self.quotas,
            )?;
        }
        table.cells_mut().fill(0.0);
        for (features, fit) in layers.iter().zip(&fits) {
            features.add_weights(&fit.slopes, table);
        }
        let number = |&item: &usize| {
            let mean = joint_sample.number(item)?.mean;
            let slope = std::mem::take(&mut table.row_mut(item)[1]);
            Some(NumberWeight { item, slope, mean })
        };
        let numbers = items.iter().filter_map(number).collect();
        Ok(Chosen { items, numbers })
    }

    /// Regresses `target` on the main effects, and what they leave of it on the departures.
    fn fit_layers(
        &self,
        layers: &mut [Features; 2],
        target: &Vector,
        df: f64,
    ) -> Result<[Slopes; 2]> {
        let [main, departures] = layers;
        // Most axes of the indicators of unordered options are noise, so the main ones count for more.
        let n_unordered = main
            .list
            .iter()
            .filter(|feature| matches!(self.kinds[feature.item], ItemKind::Unordered))
            .count();
        let prior = Prior {
            tilt: n_unordered as f64 / main.list.len().max(1) as f64,
            ..MAIN
        };
        let fit = |features: &mut Features, fitted: Option<Vector>, prior| {
            let mut residuals = target.clone();
            if let Some(fitted) = fitted {
                add_scaled(&mut residuals, -1.0, &fitted);
            }
            let observed = features.with(&residuals)?;
            let variance = (dot(&residuals, &residuals) / df).max(TINY);
            Slopes::fit(features, observed, variance, prior)
        };
        let mut first = fit(main, None, &prior)?;
        let second = fit(departures, Some(main.score(&first.slopes)?), &DEPARTURES)?;
        if dot(&second.slopes, &second.covariances) > WORTH_REFITTING {
            first = fit(main, Some(departures.score(&second.slopes)?), &prior)?;
        }
        Ok([first, second])
    }

    /// Adds what a continuous predictor is worth to the `scores` of the people in `rows`.
    pub fn add_number(&self, number: &NumberWeight, rows: &[u32], scores: &mut [f64]) {
        if let ItemKind::Number(values) = &self.kinds[number.item] {
            for (score, &row) in scores.iter_mut().zip(rows) {
                *score += number.slope * deviation(values[row as usize], number.mean);
            }
        }
    }
}

fn deviation(value: f64, mean: f64) -> f64 {
    if value.is_nan() { 0.0 } else { value - mean }
}

/// With a variance of 1, or all 0 if it is constant.
fn standardised(criterion: &[f64], joint_sample: &JointSample) -> Vector {
    let scale = (joint_sample.df() * Pair::of(criterion, criterion).precision()).sqrt();
    let mut scores = joint_sample.centred(criterion.iter().copied()).deviations;
    scores.iter_mut().for_each(|score| *score *= scale);
    scores
}
