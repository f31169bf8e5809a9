//! How consistently a key scores people.

mod congeneric;
mod division;
mod omega;
mod products;
mod testlets;

pub use congeneric::{concentration, error_squares};
pub use division::Division;
pub use products::ScoreProducts;
pub use testlets::{LONGEST_SEARCHED, Question, find_testlets};

use crate::kernels::Pair;
use crate::scoring::Scoring;
use crate::{Executor, Result};

/// The correlation of two half scores, stepped up to the whole test.
///
/// ```
/// let r = itemkey_core::reliability::split_half(&[1., 2., 3.], &[1., 3., 2.]);
/// assert!((r - 2. / 3.).abs() < 1e-15);
/// ```
pub fn split_half(first: &[f64], second: &[f64]) -> f64 {
    step_up(Pair::of(first, second).correlation())
}

/// Spearman and Brown's formula for a test of twice the length, mirrored below 0.
pub fn step_up(r: f64) -> f64 {
    2.0 * r / (1.0 + r.abs())
}

/// The correlation of two halves that steps up to a `reliability`.
pub fn step_down(reliability: f64) -> f64 {
    reliability / (2.0 - reliability.abs())
}

/// How many times longer a test of `baseline` reliability must be to reach `reliability`.
/// NaN if no length would do.
///
/// ```
/// assert_eq!(itemkey_core::reliability::effective_length(0.75, 0.5), 3.0);
/// ```
pub fn effective_length(reliability: f64, baseline: f64) -> f64 {
    if (0.0..1.0).contains(&reliability) && 0.0 < baseline && baseline < 1.0 {
        reliability * (1.0 - baseline) / (baseline * (1.0 - reliability))
    } else {
        f64::NAN
    }
}

/// Cronbach's alpha, from the items' own sums of squares added up, and that of their total.
/// NaN for a single item, or if everyone has the same total.
pub fn alpha(n_items: usize, within: f64, squares: f64) -> f64 {
    if n_items > 1 && squares > 0.0 {
        n_items as f64 / (n_items - 1) as f64 * (1.0 - within / squares)
    } else {
        f64::NAN
    }
}

/// The reliability of a fixed key in one sample. Every coefficient is NaN if all have the same score.
pub struct Reliability {
    pub split_half: f64,
    pub alpha: f64,
    pub omega: f64,
    /// The standard error of measurement, with divisor n - 1. Without testlets it is alpha's.
    pub sem: f64,
    /// The total's, with the same divisor.
    pub variance: f64,
    /// Those that the standard error keeps whole.
    pub testlets: Vec<Question>,
}

impl Reliability {
    /// Among the people who are `used`. `division` knows the items by their places in the key.
    pub fn of(
        scoring: &Scoring,
        used: &[bool],
        division: &Division,
        executor: &Executor,
    ) -> Result<Self> {
        let products = ScoreProducts::of_scores(scoring, used, executor)?;
        let items = Vec::from_iter(0..products.n_items);
        let testlets = (division.testlets.clone()).unwrap_or_else(|| find_testlets(&products));
        let squares = products.squares(&items);
        if squares == 0.0 {
            return Ok(Self {
                split_half: f64::NAN,
                alpha: f64::NAN,
                omega: f64::NAN,
                sem: f64::NAN,
                variance: 0.0,
                testlets,
            });
        }
        let [first, second] = division.halves(&items);
        let halves = Pair {
            squares: [products.squares(&first), products.squares(&second)],
            products: products.between(&first, &second),
            ..Pair::default()
        };
        let within = items.iter().map(|&item| products.of(item, item)).sum();
        let alpha = alpha(items.len(), within, squares);
        let error = if testlets.is_empty() {
            (1.0 - alpha) * squares
        } else {
            error_over(&testlets::questions(&items, &testlets), &products, squares)
        };
        Ok(Self {
            split_half: step_up(halves.correlation()),
            alpha,
            omega: omega::omega(&products, executor)?,
            sem: (error.clamp(0.0, f64::INFINITY) / (products.n_people - 1) as f64).sqrt(),
            variance: squares / (products.n_people - 1) as f64,
            testlets,
        })
    }
}

/// The error in the total's sum of `squares`. NaN for a single question, as for a single item.
fn error_over(questions: &[Question], products: &ScoreProducts, squares: f64) -> f64 {
    if questions.len() < 2 {
        return f64::NAN;
    }
    let with_rest = |question: &Question| {
        let with_total: f64 = question.iter().map(|&item| products.with_total(item)).sum();
        with_total - products.squares(question)
    };
    let with_rest = Vec::from_iter(questions.iter().map(with_rest));
    let within = questions
        .iter()
        .map(|question| products.squares(question))
        .sum();
    error_squares(within, squares, concentration(&with_rest))
}
