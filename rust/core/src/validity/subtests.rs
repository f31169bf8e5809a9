//! The subtests into which a key's items are divided, and how well they agree.
//!
//! Any reliability is some correlation of two halves, stepped up. Stating each as the sums that
//! would give that correlation lets one pooling and one jackknife serve them all.

use super::interval::CrossProducts;
use crate::builders::SubscoreWorker;
use crate::kernels::{Matrix, Pair, add_scaled};
use crate::reliability::{Division, Question, concentration, error_squares, split_half, step_up};
use crate::{Executor, Result};

/// The questions' shares of the true score are judged among the held-out people, and enough of the
/// others to make up this number, since a fold may be very small.
const ENOUGH_FOR_SHARES: usize = 2000;

pub enum Subtests {
    Halves([Vec<usize>; 2]),
    /// Questions, by stratum.
    Questions(Vec<Vec<Question>>),
}

impl Subtests {
    /// Of the key that `worker` last fitted, and with any testlets from the same people.
    pub fn of(
        worker: &mut dyn SubscoreWorker,
        division: &Division,
        executor: &Executor,
    ) -> Result<Self> {
        if !division.pattern.is_empty() {
            return Ok(Self::Halves(division.halves(&worker.items())));
        }
        let testlets = match &division.testlets {
            Some(declared) => declared,
            None => &worker.find_testlets(executor)?,
        };
        Ok(Self::Questions(division.strata(&worker.items(), testlets)))
    }

    pub fn reliability(&self, worker: &mut dyn SubscoreWorker, rows: &[u32]) -> Result<f64> {
        if let Self::Halves(halves) = self {
            let [first, second] = score_halves(worker, halves, rows)?;
            return Ok(split_half(&first, &second));
        }
        let sums: CrossProducts = self.shares(worker, rows, rows.len())?.into_iter().sum();
        Ok(step_up(sums.correlation()))
    }

    /// The same, where the items' scores have these `covariances`.
    pub fn reliability_from(&self, covariances: &Matrix<f64>) -> f64 {
        let between = |a: &[usize], b: &[usize]| -> f64 {
            let with_b = |&item: &usize| b.iter().map(move |&other| covariances.row(item)[other]);
            a.iter().flat_map(with_b).sum()
        };
        let error = |questions: &Vec<Question>| {
            let all = questions.concat();
            let within = Vec::from_iter(questions.iter().map(|q| between(q, q)));
            let with_rest = questions
                .iter()
                .zip(&within)
                .map(|(q, within)| between(q, &all) - within);
            let concentration = concentration(&Vec::from_iter(with_rest));
            error_squares(within.iter().sum(), between(&all, &all), concentration)
        };
        let sums = match self {
            Self::Halves([a, b]) => CrossProducts {
                squares: [between(a, a), between(b, b)],
                products: between(a, b),
            },
            Self::Questions(strata) => {
                let all = strata.concat().concat();
                as_halves(between(&all, &all), strata.iter().map(error).sum())
            }
        };
        step_up(sums.correlation())
    }

    /// For each of the last `n_held` people in `rows`, their share of the halves' sums of squares
    /// and products, about those people's means.
    pub fn shares(
        &self,
        worker: &mut dyn SubscoreWorker,
        rows: &[u32],
        n_held: usize,
    ) -> Result<Vec<CrossProducts>> {
        match self {
            Self::Halves(halves) => {
                let [first, second] = score_halves(worker, halves, &rows[rows.len() - n_held..])?;
                let people = deviations(&first, n_held).zip(deviations(&second, n_held));
                Ok(people.map(|(a, b)| CrossProducts::of(a, b)).collect())
            }
            Self::Questions(strata) => {
                let rows = &rows[rows.len().saturating_sub(n_held.max(ENOUGH_FOR_SHARES))..];
                worker.turn_to(rows)?;
                let mut totals = vec![0.0; rows.len()];
                let mut errors = vec![0.0; n_held];
                for questions in strata {
                    let subtotals = worker.subscores(&questions.concat())?.to_vec();
                    add_errors(worker, questions, &subtotals, &mut errors)?;
                    add_scaled(&mut totals, 1.0, &subtotals);
                }
                let people = deviations(&totals, n_held).zip(errors);
                Ok(people
                    .map(|(total, error)| as_halves(total * total, error))
                    .collect())
            }
        }
    }
}

fn score_halves(
    worker: &mut dyn SubscoreWorker,
    halves: &[Vec<usize>; 2],
    rows: &[u32],
) -> Result<[Vec<f64>; 2]> {
    worker.turn_to(rows)?;
    let first = worker.subscores(&halves[0])?.to_vec();
    Ok([first, worker.subscores(&halves[1])?.to_vec()])
}

/// Adds to `errors` the squared error in each of the last people's `subtotals` on some `questions`.
fn add_errors(
    worker: &mut dyn SubscoreWorker,
    questions: &[Question],
    subtotals: &[f64],
    errors: &mut [f64],
) -> Result<()> {
    let n_held = errors.len();
    let mut with_rest = Vec::new();
    let mut within = vec![0.0; n_held];
    for question in questions {
        let scores = worker.subscores(question)?;
        let pair = Pair::of(scores, subtotals);
        with_rest.push(pair.products - pair.squares[0]);
        for (sum, deviation) in within.iter_mut().zip(deviations(scores, n_held)) {
            *sum += deviation * deviation;
        }
    }
    let concentration = concentration(&with_rest);
    let people = within.into_iter().zip(deviations(subtotals, n_held));
    for (error, (within, subtotal)) in errors.iter_mut().zip(people) {
        *error += error_squares(within, subtotal * subtotal, concentration);
    }
    Ok(())
}

/// Of two parallel halves, whose total has this sum of `squares`, and this much `error` in it.
fn as_halves(squares: f64, error: f64) -> CrossProducts {
    CrossProducts {
        squares: [(squares + error) / 4.0; 2],
        products: (squares - error) / 4.0,
    }
}

/// The last `n_held` scores about their mean, or zeros if they differ only by rounding.
fn deviations(scores: &[f64], n_held: usize) -> impl Iterator<Item = f64> {
    let held = &scores[scores.len() - n_held..];
    let spread = Pair::of(held, held);
    let varies = spread.squares[0] > 0.0;
    held.iter()
        .map(move |score| if varies { score - spread.means[0] } else { 0.0 })
}
