//! The regression's predictors. Each gives a value to every response to one item, and has a mean of 0.

use std::f64::consts::PI;

use super::super::item::{Item, MOST_RESPONSES, Method};
use super::ItemKind;
use super::sample::JointSample;
use crate::builders::selection::shrunk::{Predictors, Slopes};
use crate::kernels::{Matrix, Vector, dot, padded};
use crate::{Result, TINY};

/// The most half-waves that the departures of ordered options have.
const MOST_BENDS: usize = 10;
/// An option with less than this share of the answers is scaled much like one that has it.
const RARE: f64 = 0.05;
/// Items with options are scaled in groups: one of ordered and one of unordered items for each
/// number of options. Each continuous predictor is a group of its own, after those.
const OPTION_GROUPS: usize = 2 * MOST_RESPONSES;

pub struct Feature {
    pub item: usize,
    /// The degrees of freedom that it counts for: an item's k indicators have k - 1 among them.
    pub freedom: f64,
    /// Where its values for the blank and each option lie.
    span: std::ops::Range<usize>,
}

/// The main effects of all items, or their departures.
pub struct Features<'a> {
    sample: &'a JointSample<'a>,
    /// In the items' order. None is constant.
    pub list: Vec<Feature>,
    values: Vec<f64>,
    variances: Vec<f64>,
    /// The items that have any.
    items: Vec<usize>,
    table: Matrix<f64>,
}

fn inner(counts: &[f64], left: &[f64], right: &[f64]) -> f64 {
    let terms = counts.iter().zip(left).zip(right);
    terms
        .map(|((count, left), right)| count * left * right)
        .sum()
}

/// Takes from `values` their regression on `other`, among the people who are counted.
fn partial(values: &mut [f64], other: &[f64], counts: &[f64]) {
    let squares = inner(counts, other, other);
    if squares > TINY {
        let slope = inner(counts, values, other) / squares;
        values
            .iter_mut()
            .zip(other)
            .for_each(|(value, other)| *value -= slope * other);
    }
}

impl<'a> Features<'a> {
    fn new(sample: &'a JointSample, counts: &Matrix<f64>) -> Self {
        Self {
            sample,
            list: Vec::new(),
            values: Vec::new(),
            variances: Vec::new(),
            items: Vec::new(),
            table: Matrix::zeros(counts.rows(), counts.columns()),
        }
    }

    /// The main effects, and the departures.
    pub fn of(sample: &'a JointSample, counts: &Matrix<f64>) -> [Self; 2] {
        let mut layers = [Self::new(sample, counts), Self::new(sample, counts)];
        let items = &sample.weighter.items;
        let kinds = &sample.joint.kinds;
        let mut waves = Vec::new();
        for (place, item) in items.iter().enumerate() {
            if let Some(number) = sample.number(place) {
                let squares = dot(&number.deviations, &number.deviations);
                if squares > 0.0 {
                    layers[0].push(place, 1.0, &[0.0, squares.sqrt().recip()], 1.0);
                }
            } else {
                let counts = &counts.row(place)[..=item.n_options];
                Self::add_options(&mut layers, place, *item, counts, &mut waves);
            }
        }
        // Items of one kind and length share a scale, so that a wider spread still counts for more.
        layers[0].rescale(|item| match kinds[item] {
            ItemKind::Ordered => items[item].n_options,
            ItemKind::Unordered => MOST_RESPONSES + items[item].n_options,
            ItemKind::Number(_) => OPTION_GROUPS + item,
        });
        layers[1].rescale(|_| 0);
        layers
    }

    /// `waves` keeps the last item's, which mostly serve again.
    fn add_options(
        [main, departures]: &mut [Self; 2],
        place: usize,
        item: Item,
        counts: &[f64],
        waves: &mut Vec<Vec<f64>>,
    ) {
        let sample = main.sample;
        let length = counts.len();
        let own_blank = sample.weighter.settings.own_blank;
        let is_ordered = matches!(sample.joint.kinds[place], ItemKind::Ordered);
        let mut room = [[0.0; MOST_RESPONSES]; 4];
        let [ones, given, line, values] = room.each_mut().map(|row| &mut row[..length]);
        ones.fill(1.0);
        if is_ordered {
            item.start(Method::Shrunk, counts, line);
            partial(line, ones, counts);
            main.push(place, 1.0, line, inner(counts, line, line));
        }
        // Unless it has a weight of its own, the blank is 0 in whatever follows.
        given.copy_from_slice(counts);
        if !own_blank {
            ones[0] = 0.0;
            given[0] = 0.0;
            line[0] = 0.0;
        }
        partial(line, ones, given);
        let layer = if is_ordered { departures } else { main };
        let mut add = |values: &mut [f64], freedom| {
            partial(values, ones, given);
            partial(values, line, given);
            layer.push(place, freedom, values, inner(given, values, values));
        };
        let is_rating = is_ordered && item.right == 0;
        let n_given: f64 = given.iter().sum();
        // A rating has an indicator for its blank alone, and waves over its options.
        let n_indicators = if is_rating { 1 } else { length };
        for option in (0..n_indicators).filter(|&option| given[option] > 0.0) {
            // A rare option's weight may be larger than a common one's, if less so than Guttman's is.
            let share = given[option] / n_given;
            values.fill(0.0);
            values[option] = (share + RARE).sqrt().sqrt().recip();
            add(values, 1.0 - share);
        }
        if is_rating {
            if waves.first().is_none_or(|wave| wave.len() != length) {
                *waves = Vec::from_iter(
                    (2..item.n_options.min(MOST_BENDS + 1))
                        .map(|bends| wave(bends, item.n_options)),
                );
            }
            for wave in waves {
                values.copy_from_slice(wave);
                add(values, 1.0);
            }
        }
    }

    /// Keeps a feature, unless its sum of `squares` shows it to be constant.
    fn push(&mut self, item: usize, freedom: f64, values: &[f64], squares: f64) {
        if squares > TINY {
            let span = self.values.len()..self.values.len() + values.len();
            self.list.push(Feature {
                item,
                freedom,
                span,
            });
            self.values.extend(values);
            self.variances.push(squares / self.sample.df());
            if self.items.last() != Some(&item) {
                self.items.push(item);
            }
        }
    }

    /// Gives the items of every `group` the same mean variance, and the features one of 1.
    fn rescale(&mut self, group: impl Fn(usize) -> usize) {
        let n_groups = OPTION_GROUPS + self.table.rows();
        let mut n_items = vec![0.0; n_groups];
        let mut totals = vec![0.0; n_groups];
        for &item in &self.items {
            n_items[group(item)] += 1.0;
        }
        for (feature, variance) in self.list.iter().zip(&self.variances) {
            totals[group(feature.item)] += variance;
        }
        let features_per_item = self.list.len() as f64 / self.items.len() as f64;
        for (feature, variance) in self.list.iter().zip(&mut self.variances) {
            let group = group(feature.item);
            let factor = features_per_item * n_items[group] / totals[group];
            *variance *= factor;
            self.values[feature.span.clone()]
                .iter_mut()
                .for_each(|value| *value *= factor.sqrt());
        }
        self.pad();
    }

    /// Makes each item's features one, in the shape that `fit` gave them. Returns its covariances with the criterion.
    pub fn merge(&mut self, fit: &Slopes, counts: &Matrix<f64>) -> Vector {
        let mut shapes = Matrix::zeros(counts.rows(), counts.columns());
        self.add_weights(&fit.slopes, &mut shapes);
        let mut totals = vec![0.0; counts.rows()];
        for (place, feature) in self.list.iter().enumerate() {
            totals[feature.item] += fit.slopes[place] * fit.covariances[place];
        }
        *self = Self::new(self.sample, counts);
        for (place, item) in self.sample.weighter.items.iter().enumerate() {
            let shape = &shapes.row(place)[..=item.n_options];
            self.push(place, 1.0, shape, inner(counts.row(place), shape, shape));
        }
        self.pad();
        let mut covariances = Vector::zeros(self.variances.len());
        covariances
            .iter_mut()
            .zip(&self.items)
            .for_each(|(out, &item)| *out = totals[item]);
        covariances
    }

    fn pad(&mut self) {
        self.variances.resize(padded(self.list.len().max(1)), 0.0);
    }

    /// Adds to `table` the options' weights that these `slopes` make.
    pub fn add_weights(&self, slopes: &[f64], table: &mut Matrix<f64>) {
        for (feature, &slope) in self
            .list
            .iter()
            .zip(slopes)
            .filter(|(_, slope)| **slope != 0.0)
        {
            let weights = table.row_mut(feature.item).iter_mut();
            weights
                .zip(&self.values[feature.span.clone()])
                .for_each(|(weight, value)| *weight += slope * value);
        }
    }

    /// Each person's weighted sum of the features.
    pub fn score(&mut self, slopes: &[f64]) -> Result<Vector> {
        let mut table = std::mem::take(&mut self.table);
        table.cells_mut().fill(0.0);
        self.add_weights(slopes, &mut table);
        self.table = table;
        let used = self
            .list
            .iter()
            .zip(slopes)
            .filter(|(_, slope)| **slope != 0.0);
        let mut items = Vec::from_iter(used.map(|(feature, _)| feature.item));
        items.dedup();
        self.sample.score(&items, &self.table)
    }

    /// Each feature's covariance with people's `scores`, which total 0.
    pub fn with(&mut self, scores: &[f64]) -> Result<Vector> {
        self.sample.sum(&self.items, scores, &mut self.table)?;
        let mut out = Vector::zeros(self.variances.len());
        let share = self.df().recip();
        for (out, feature) in out.iter_mut().zip(&self.list) {
            let terms = self.values[feature.span.clone()]
                .iter()
                .zip(self.table.row(feature.item));
            *out = share * terms.map(|(value, sum)| value * sum).sum::<f64>();
        }
        Ok(out)
    }
}

/// A cosine over the options, after a 0 for the blank. Smoother ones are larger, and so likelier.
fn wave(bends: usize, n_options: usize) -> Vec<f64> {
    let value = |option| {
        (PI * bends as f64 * (option as f64 + 0.5) / n_options as f64).cos() / (bends - 1) as f64
    };
    std::iter::once(0.0)
        .chain((0..n_options).map(value))
        .collect()
}

impl Predictors for Features<'_> {
    fn n_varying(&self) -> usize {
        self.list.len()
    }

    fn df(&self) -> f64 {
        self.sample.df()
    }

    fn variances(&self) -> &[f64] {
        &self.variances
    }

    fn covariances(&mut self, weights: &[f64]) -> Result<Vector> {
        let scores = self.score(weights)?;
        self.with(&scores)
    }
}
