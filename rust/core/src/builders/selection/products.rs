//! A sample's sums of products, from which any key's variance and validity follow without scoring.
//!
//! A blank's fill differs from key to key, so with blanks each item has two columns: its cells, and
//! 1 where it was answered. An item's centred value is then the first less its mean times the second.

use std::sync::{Arc, OnceLock};

use super::moments::{ItemStats, LEAST_VARIATION, Moments};
use crate::kernels::{
    ColumnSums, Pair, Panel, Term, Vector, columnwise, dots, nonzero, padded, quadratic, transposed,
};
use crate::responses::{Of, Pairwise, Responses};
use crate::{Executor, Result};

/// In a wider pool most items never join a key, so rows are worked out only when asked for.
pub const WIDEST_EAGER: usize = 1024;

pub struct Products {
    responses: Arc<Responses>,
    people: Vec<u32>,
    rows: Vec<OnceLock<Vector>>,
}

/// The rows of some products that go with the weights that are not 0.
#[derive(Clone, Default)]
pub struct Mixture<'a> {
    pub terms: Vec<Term<'a>>,
    places: Vec<u32>,
}

impl<'a> Mixture<'a> {
    pub fn find_terms(&mut self, products: &'a Products, weights: &[f64]) {
        nonzero(weights, &mut self.places);
        let term = |&place: &u32| Term {
            number: place as usize,
            row: products.row(place as usize),
            weight: weights[place as usize],
        };
        self.terms.clear();
        self.terms.extend(self.places.iter().map(term));
    }

    /// The sum of squares of the score that the terms' `weights` make.
    pub fn squares(&self, weights: &[f64]) -> f64 {
        if self.terms.is_empty() {
            0.0
        } else {
            quadratic(&self.terms, weights)
        }
    }
}

impl Products {
    pub fn new(responses: &Arc<Responses>, people: &[u32], executor: &Executor) -> Result<Self> {
        let p = responses.n_items();
        let stride = padded(responses.n_items());
        let mut rows = vec![OnceLock::new(); stride * (1 + usize::from(responses.has_blanks()))];
        if p <= WIDEST_EAGER {
            let values = responses.products(people, executor)?.0;
            if responses.has_blanks() {
                let Pairwise { counts, totals, .. } =
                    responses.pairwise(people, false, executor)?;
                let transposed_totals = transposed(&totals);
                for item in 0..p {
                    rows[item] = joined(values.row(item), transposed_totals.row(item)).into();
                    rows[stride + item] = joined(totals.row(item), counts.row(item)).into();
                }
            } else {
                (0..p).for_each(|item| rows[item] = Vector::from(values.row(item)).into());
            }
        }
        Ok(Self {
            responses: Arc::clone(responses),
            people: people.to_vec(),
            rows,
        })
    }

    pub fn n_columns(&self) -> usize {
        self.rows.len()
    }

    /// One column's products with every column.
    #[inline]
    pub fn row(&self, column: usize) -> &[f64] {
        self.rows[column].get_or_init(|| self.work_out(column))
    }

    fn work_out(&self, column: usize) -> Vector {
        let responses = &*self.responses;
        let stride = padded(self.responses.n_items());
        let of = if column < stride {
            Of::Value
        } else {
            Of::Answered
        };
        let cells: Vec<f64> = self
            .people
            .iter()
            .map(|&row| responses.cell(row as usize, column % stride, of))
            .collect();
        let mut sums = ColumnSums::new(responses.n_items());
        responses.sum(
            &self.people,
            &cells,
            false,
            &mut sums,
            &mut Panel::default(),
        );
        joined(
            &sums.weighted,
            &sums.weighted_answered[..self.n_columns() - stride],
        )
    }

    /// The columns' weights that make the score, less a constant, of a key built on `stats`.
    pub fn weigh_columns<'a>(
        &self,
        key: &'a [f64],
        stats: &ItemStats,
        room: &'a mut Vector,
    ) -> &'a [f64] {
        if self.n_columns() == key.len() {
            return key;
        }
        room.resize(self.n_columns());
        let (values, answered) = room.split_at_mut(key.len());
        columnwise!(simd, [_: values, _: answered] <- [weight: key, mean: stats.mean] => [weight, 0.0 - weight * mean]);
        room
    }
}

/// A score paired with the criterion in the sample that `moments` describe, given the columns'
/// `weights` and the score's sum of `squares` there.
pub fn pair(weights: &[f64], squares: f64, moments: &Moments) -> Pair {
    let sums = &moments.sums;
    let (values, answered) = weights.split_at(moments.sums.total.len());
    let ([mut total, mut weighted], mut apart) =
        dots(values, [&sums.total, &sums.weighted], &sums.squares);
    if !answered.is_empty() {
        let (more, squares) = dots(
            answered,
            [&sums.answered, &sums.weighted_answered],
            &sums.answered,
        );
        total += more[0];
        weighted += more[1];
        apart += squares;
    }
    let n = moments.n;
    let mean = total / moments.n;
    let spread = squares - total * mean;
    Pair {
        n,
        means: [mean, moments.origin + moments.criterion_sum / n],
        squares: [
            if spread > LEAST_VARIATION * apart {
                spread
            } else {
                0.0
            },
            moments.criterion_spread(),
        ],
        products: weighted - mean * moments.criterion_sum,
    }
}

fn joined(first: &[f64], second: &[f64]) -> Vector {
    Vector::from(&[first, second].concat()[..])
}
