//! Weighting all items' options together, against a criterion.
//!
//! Weights learned an item at a time count shared content again and again. Here the criterion is
//! regressed on every item at once, as the selector does it: first on the items' main effects, and
//! then, with a prior that expects little, on their options' departures from those.

mod choose;
mod features;
mod people;

use features::Features;
use people::People;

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
    pub kinds: Vec<Kind>,
}

#[derive(Clone)]
pub enum Kind {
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
    pub lines: Vec<Line>,
}

/// A continuous predictor is worth `slope × (value - mean)`, and a blank 0.
#[derive(Clone, Copy)]
pub struct Line {
    pub item: usize,
    pub slope: f64,
    pub mean: f64,
}

impl Joint {
    /// Writes the options' weights to `table`, in standard deviations of the criterion.
    pub fn fit(
        &self,
        weighter: &Weighter,
        (sample, counts): (&Answers, &Matrix<f64>),
        criterion: &[f64],
        table: &mut Matrix<f64>,
        executor: &Executor,
    ) -> Result<Chosen> {
        let people = People::new(self, weighter, sample, executor);
        let mut layers = Features::of(&people, counts);
        let target = standardised(criterion, &people);
        let df = people.df();
        // Most axes of the indicators of unordered options are noise, so the main ones count for more.
        let n_unordered = layers[0]
            .list
            .iter()
            .filter(|feature| matches!(self.kinds[feature.item], Kind::Unordered))
            .count();
        let prior = Prior {
            tilt: n_unordered as f64 / layers[0].list.len().max(1) as f64,
            ..MAIN
        };
        let fit = |features: &mut Features, without: Option<Vector>, prior| {
            let mut rest = target.clone();
            without.inspect(|fitted| add_scaled(&mut rest, -1.0, fitted));
            let observed = features.with(&rest)?;
            Slopes::fit(
                features,
                observed,
                (dot(&rest, &rest) / df).max(TINY),
                prior,
            )
        };
        let [main, departures] = &mut layers;
        let mut first = fit(main, None, &prior)?;
        let second = fit(departures, Some(main.score(&first.slopes)?), &DEPARTURES)?;
        if dot(&second.slopes, &second.covariances) > WORTH_REFITTING {
            first = fit(main, Some(departures.score(&second.slopes)?), &prior)?;
        }
        let mut fits = [first, second];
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
        let line = |&item: &usize| {
            let mean = people.number(item)?.mean;
            let slope = std::mem::take(&mut table.row_mut(item)[1]);
            Some(Line { item, slope, mean })
        };
        let lines = items.iter().filter_map(line).collect();
        Ok(Chosen { items, lines })
    }

    /// Adds what a continuous predictor is worth to the `scores` of the people in `rows`.
    pub fn add_line(&self, line: &Line, rows: &[u32], scores: &mut [f64]) {
        if let Kind::Number(values) = &self.kinds[line.item] {
            for (score, &row) in scores.iter_mut().zip(rows) {
                *score += line.slope * deviation(values[row as usize], line.mean);
            }
        }
    }
}

fn deviation(value: f64, mean: f64) -> f64 {
    if value.is_nan() { 0.0 } else { value - mean }
}

/// With a variance of 1, or all 0 if it is constant.
fn standardised(criterion: &[f64], people: &People) -> Vector {
    let scale = (people.df() * Pair::of(criterion, criterion).precision()).sqrt();
    let mut scores = people.centred(criterion.iter().copied()).deviations;
    scores.iter_mut().for_each(|score| *score *= scale);
    scores
}
