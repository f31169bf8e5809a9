//! A population's covariances, from which a key's true validity and reliability follow without
//! scoring anyone.
//!
//! They are those of *columns* in which every key of a builder is linear. For a selector, there is
//! one for each item's response, with 0 for a blank, and then if there are blanks, one that marks
//! each item's answers. For a weighter, there is one that marks each option of each item.

use crate::kernels::{Matrix, Pair, Term, Vector, dot, nonzero, padded, quadratic};

/// A key whose columns cancel to less than this share of their variance is constant.
const LEAST_SPREAD: f64 = 1e-12;

pub struct Covariances {
    /// Each column's item.
    items: Vec<usize>,
    between: Matrix<f64>,
    with_criterion: Vector,
    criterion_variance: f64,
}

impl Covariances {
    /// `between` has a row for each column, and `items` says whose each column is.
    pub fn new(
        items: Vec<usize>,
        between: &[f64],
        with_criterion: &[f64],
        criterion_variance: f64,
    ) -> Self {
        let n_columns = items.len();
        let mut found = Self {
            items,
            between: Matrix::zeros(n_columns, padded(n_columns)),
            with_criterion: Vector::zeros(padded(n_columns)),
            criterion_variance,
        };
        for (column, row) in between.chunks(n_columns).enumerate() {
            found.between.row_mut(column)[..n_columns].copy_from_slice(row);
        }
        found.with_criterion[..n_columns].copy_from_slice(with_criterion);
        found
    }

    /// A weight for each column, as `weigh` writes them, and then padding.
    pub fn weights(&self, weigh: impl FnOnce(&mut [f64])) -> Vector {
        let mut weights = Vector::zeros(self.with_criterion.len());
        weigh(&mut weights[..self.items.len()]);
        weights
    }

    /// A key's scores paired with the criterion, as if among one person and about means of 0.
    pub fn pair(&self, weights: &[f64]) -> Pair {
        let mut columns = Vec::new();
        nonzero(weights, &mut columns);
        let term = |&column: &u32| Term {
            number: column as usize,
            row: self.between.row(column as usize),
            weight: weights[column as usize],
        };
        let terms = Vec::from_iter(columns.iter().map(term));
        let variance = quadratic(&terms, weights);
        let apart: f64 = terms
            .iter()
            .map(|term| term.weight.powi(2) * term.row[term.number])
            .sum();
        Pair {
            n: 1.0,
            means: [0.0; 2],
            squares: [
                if variance > LEAST_SPREAD * apart {
                    variance
                } else {
                    0.0
                },
                self.criterion_variance,
            ],
            products: dot(weights, &self.with_criterion),
        }
    }

    /// The covariances of the items' scores, under a key with these `weights`.
    pub fn of_items(&self, weights: &[f64]) -> Matrix<f64> {
        let n_items = self.items.iter().max().map_or(0, |last| last + 1);
        let mut found = Matrix::zeros(n_items, n_items);
        let columns = || self.items.iter().zip(weights).enumerate();
        for (column, (&item, weight)) in columns().filter(|(_, (_, weight))| **weight != 0.0) {
            let row = self.between.row(column);
            let sums = found.row_mut(item);
            for (other, (&other_item, other_weight)) in columns() {
                sums[other_item] += weight * other_weight * row[other];
            }
        }
        found
    }
}
