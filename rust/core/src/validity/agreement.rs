//! How well the pieces of a key agree, among everyone and in each held-out person.
//!
//! Any reliability is some correlation of two halves, stepped up. Stating each as the sums that
//! would give that correlation lets one pooling and one jackknife serve them all.

use super::SubscoreWorker;
use super::interval::Scatter;
use crate::kernels::{Pair, add_scaled};
use crate::reliability::{Division, Question, concentration, error_squares, step_up};
use crate::{Executor, Result};

pub struct Agreement {
    pub everyone: Scatter,
    /// About the mean of the held-out people.
    pub held: Vec<Scatter>,
}

/// The pieces of one key.
pub enum Pieces {
    Halves([Vec<usize>; 2]),
    /// Questions, by stratum.
    Questions(Vec<Vec<Question>>),
}

impl Pieces {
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
        Ok(step_up(
            self.agreement(worker, rows, 0)?.everyone.correlation(),
        ))
    }

    /// The last `n_held` of `rows` are the held-out people.
    pub fn agreement(
        &self,
        worker: &mut dyn SubscoreWorker,
        rows: &[u32],
        n_held: usize,
    ) -> Result<Agreement> {
        worker.turn_to(rows)?;
        match self {
            Self::Halves(halves) => of_halves(worker, halves, n_held),
            Self::Questions(strata) => of_questions(worker, strata, rows.len(), n_held),
        }
    }
}

fn of_halves(
    worker: &mut dyn SubscoreWorker,
    halves: &[Vec<usize>; 2],
    n_held: usize,
) -> Result<Agreement> {
    let first = worker.subscores(&halves[0])?.to_vec();
    let second = worker.subscores(&halves[1])?;
    let Pair {
        squares, products, ..
    } = Pair::of(&first, second);
    let held = deviations(&first, n_held).zip(deviations(second, n_held));
    Ok(Agreement {
        everyone: Scatter { squares, products },
        held: held.map(|(a, b)| Scatter::of(a, b)).collect(),
    })
}

/// The questions' shares of the true score are taken from everyone, since a fold may be very small.
fn of_questions(
    worker: &mut dyn SubscoreWorker,
    strata: &[Vec<Question>],
    n_people: usize,
    n_held: usize,
) -> Result<Agreement> {
    let mut totals = vec![0.0; n_people];
    let mut error = 0.0;
    let mut held_errors = vec![0.0; n_held];
    for questions in strata {
        let subtotals = worker.subscores(&questions.concat())?.to_vec();
        let mut with_rest = Vec::new();
        let mut within = 0.0;
        let mut held_within = vec![0.0; n_held];
        for question in questions {
            let scores = worker.subscores(question)?;
            let pair = Pair::of(scores, &subtotals);
            with_rest.push(pair.products - pair.squares[0]);
            within += pair.squares[0];
            for (sum, deviation) in held_within.iter_mut().zip(deviations(scores, n_held)) {
                *sum += deviation * deviation;
            }
        }
        let concentration = concentration(&with_rest);
        error += error_squares(within, squares(&subtotals), concentration);
        let held = held_within.into_iter().zip(deviations(&subtotals, n_held));
        for (sum, (within, subtotal)) in held_errors.iter_mut().zip(held) {
            *sum += error_squares(within, subtotal * subtotal, concentration);
        }
        add_scaled(&mut totals, 1.0, &subtotals);
    }
    let held = deviations(&totals, n_held).zip(held_errors);
    Ok(Agreement {
        everyone: as_halves(squares(&totals), error),
        held: held
            .map(|(total, error)| as_halves(total * total, error))
            .collect(),
    })
}

/// Of two parallel halves, whose total has this sum of `squares`, and this much `error` in it.
fn as_halves(squares: f64, error: f64) -> Scatter {
    Scatter {
        squares: [(squares + error) / 4.0; 2],
        products: (squares - error) / 4.0,
    }
}

fn squares(scores: &[f64]) -> f64 {
    Pair::of(scores, scores).squares[0]
}

/// The last `n_held` scores about their mean, or zeros if they differ only by rounding.
fn deviations(scores: &[f64], n_held: usize) -> impl Iterator<Item = f64> {
    let held = &scores[scores.len() - n_held..];
    let spread = if n_held > 0 {
        Pair::of(held, held)
    } else {
        Pair::default()
    };
    let varies = spread.squares[0] > 0.0;
    held.iter()
        .map(move |score| if varies { score - spread.means[0] } else { 0.0 })
}
