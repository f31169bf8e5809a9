//! A whole population's moments, from which a study takes an option key's true validity.

use super::Weighter;
use super::model::WeightModel;
use crate::builders::Covariances;
use crate::kernels::{Matrix, Pair, common_bits, dot, mark_option, option_sums, padded};
use crate::responses::{Answers, Criterion};
use crate::{Executor, Result};

/// The most options whose covariances are kept, which then take 128 MB.
const MOST_OPTIONS: usize = 4096;

/// Scoring a response takes about as long as this many of the covariances do.
const COVARIANCES_PER_RESPONSE: usize = 4;

pub struct OptionMoments {
    covariances: Covariances,
    /// The share of people who chose each option.
    shares: Vec<f64>,
    n_people: f64,
    criterion_mean: f64,
}

impl OptionMoments {
    /// None if a key is more than its table of weights, or if scoring everyone is quicker.
    pub(super) fn of(
        weighter: &Weighter,
        criterion: &Criterion,
        executor: &Executor,
    ) -> Result<Option<Self>> {
        let people = criterion.people();
        let each_option =
            |(place, item): (usize, &super::Item)| std::iter::repeat_n(place, item.n_options);
        let items = Vec::from_iter(weighter.items.iter().enumerate().flat_map(each_option));
        let n_columns = items.len();
        let n_responses = people.len() * weighter.items.len();
        let pays = n_columns * n_columns < COVARIANCES_PER_RESPONSE * n_responses;
        if !pays || n_columns > MOST_OPTIONS || !weighter.keys_are_tables() {
            return Ok(None);
        }

        let mut everyone = Answers::default();
        weighter.gather(people, &mut everyone, executor)?;
        let n_people = people.len() as f64;
        let mut deviations = Vec::from_iter(criterion.values(people));
        let spread = Pair::of(&deviations, &deviations);
        deviations
            .iter_mut()
            .for_each(|value| *value = (*value - spread.means[0]) / n_people);
        deviations.resize(everyone.padded_people(), 0.0);

        let (marks, with_criterion) = mark_options(weighter, &everyone, &deviations, n_columns);
        let (between, mut shares) = covariances_of_marks(&marks, n_people, executor)?;
        shares.resize(padded(n_columns), 0.0);
        let variance = spread.squares[0] / n_people;
        Ok(Some(Self {
            covariances: Covariances::new(items, &between, &with_criterion, variance),
            shares,
            n_people,
            criterion_mean: spread.means[0],
        }))
    }

    /// Everyone's total under the `model`'s weights, paired with the criterion.
    pub(super) fn pair(&self, model: &WeightModel) -> Pair {
        let weights = self.covariances.weights(|out| model.weigh_columns(out));
        let blanks: f64 = (0..model.table.rows())
            .map(|item| model.table.row(item)[0])
            .sum();
        let one = self.covariances.pair(&weights);
        Pair {
            n: self.n_people,
            means: [blanks + dot(&weights, &self.shares), self.criterion_mean],
            squares: one.squares.map(|variance| variance * self.n_people),
            products: one.products * self.n_people,
        }
    }
}

/// For each option, a bit for each person who chose it, and the sum of their `values`.
fn mark_options(
    weighter: &Weighter,
    everyone: &Answers,
    values: &[f64],
    n_columns: usize,
) -> (Matrix<u64>, Vec<f64>) {
    let mut marks = Matrix::zeros(n_columns, everyone.padded_people() / u64::BITS as usize);
    let mut totals = vec![0.0; n_columns];
    let mut first = 0;
    for (place, item) in weighter.items.iter().enumerate() {
        let codes = everyone.item(place);
        let mut sums = vec![0.0; item.n_options + 1];
        option_sums(&mut [(codes, &mut sums)], values, 0.0);
        totals[first..][..item.n_options].copy_from_slice(&sums[1..]);
        for option in 0..item.n_options {
            mark_option(codes, option as u8 + 1, marks.row_mut(first + option));
        }
        first += item.n_options;
    }
    (marks, totals)
}

/// The options' covariance matrix, row after row, and the share of people who chose each.
fn covariances_of_marks(
    marks: &Matrix<u64>,
    n_people: f64,
    executor: &Executor,
) -> Result<(Vec<f64>, Vec<f64>)> {
    let n_columns = marks.rows();
    let mut between = vec![0.0; n_columns * n_columns];
    let cost = between.len() * marks.columns();
    let rows = between.chunks_mut(n_columns).enumerate();
    executor.each(cost, rows, |(column, counts)| {
        common_bits(marks, column, &mut counts[..=column]);
        Ok(())
    })?;
    let share = |column: usize| between[column * n_columns + column] / n_people;
    let shares = Vec::from_iter((0..n_columns).map(share));
    for a in 0..n_columns {
        for b in 0..=a {
            let covariance = between[a * n_columns + b] / n_people - shares[a] * shares[b];
            between[a * n_columns + b] = covariance;
            between[b * n_columns + a] = covariance;
        }
    }
    Ok((between, shares))
}
