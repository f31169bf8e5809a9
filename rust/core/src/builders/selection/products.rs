//! A sample's sums of products, from which any key's variance and validity follow without scoring.
//!
//! A blank's fill differs from key to key, so with blanks each item has two columns: its cells, and
//! 1 where it was answered. An item's centred value is then the first less its mean times the second.

use std::sync::{Arc, OnceLock};

use super::evidence::{LinearKey, PassScratch};
use super::moments::Moments;
use crate::kernels::{Pair, add_scaled, padded};
use crate::responses::{Of, Responses};
use crate::{Crew, Result};

/// In a wider pool most items never join a key, so rows are worked out only when asked for.
pub const WIDEST_EAGER: usize = 1024;

/// A column and its weight.
pub type Term = (u32, f64);

pub struct Products {
    responses: Arc<Responses>,
    people: Vec<u32>,
    rows: Vec<OnceLock<Box<[f64]>>>,
}

impl Products {
    pub fn new(responses: &Arc<Responses>, people: &[u32], crew: &Crew) -> Result<Self> {
        let (p, stride) = (responses.n_items(), padded(responses.n_items()));
        let mut rows = vec![OnceLock::new(); stride * (1 + usize::from(responses.has_blanks()))];
        if p <= WIDEST_EAGER {
            let products = |left, right| responses.products(left, right, people, crew);
            let values = products(Of::Value, Of::Value)?;
            if responses.has_blanks() {
                let (mixed, answered) = (
                    products(Of::Value, Of::Answered)?,
                    products(Of::Answered, Of::Answered)?,
                );
                for item in 0..p {
                    rows[item] = [values.row(item), mixed.row(item)]
                        .concat()
                        .into_boxed_slice()
                        .into();
                    let column = (0..stride).map(|other| mixed.row(other)[item]);
                    rows[stride + item] = column
                        .chain(answered.row(item).iter().copied())
                        .collect::<Box<_>>()
                        .into();
                }
            } else {
                (0..p).for_each(|item| rows[item] = Box::<[f64]>::from(values.row(item)).into());
            }
        }
        Ok(Self {
            responses: Arc::clone(responses),
            people: people.to_vec(),
            rows,
        })
    }

    pub fn people(&self) -> (&Responses, &[u32]) {
        (&self.responses, &self.people)
    }

    pub fn n_columns(&self) -> usize {
        self.rows.len()
    }

    /// One column's products with every column.
    #[inline]
    pub fn row(&self, column: usize) -> &[f64] {
        self.rows[column].get_or_init(|| self.work_out(column))
    }

    fn work_out(&self, column: usize) -> Box<[f64]> {
        let (responses, stride) = (&*self.responses, padded(self.responses.n_items()));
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
        let PassScratch {
            mut sums,
            mut summing,
            ..
        } = PassScratch::new(responses);
        responses.sum(&self.people, &cells, false, &mut sums, &mut summing);
        sums.weighted
            .into_iter()
            .chain(sums.weighted_answered)
            .take(self.n_columns())
            .collect()
    }

    /// The products among `items` about their `means`, for the `n` people left without the cells of any `absent` one.
    pub fn centred(&self, items: &[u32], means: &[f64], n: f64, absent: &[f64]) -> Vec<f64> {
        let (stride, has_blanks) = (
            padded(self.responses.n_items()),
            self.responses.has_blanks(),
        );
        let (mut out, mut row) = (Vec::with_capacity(items.len().pow(2)), Vec::new());
        for (&item, &own) in items.iter().zip(means) {
            let item = item as usize;
            row.clear();
            row.extend_from_slice(self.row(item));
            if has_blanks {
                add_scaled(&mut row, -own, self.row(stride + item));
            }
            if !absent.is_empty() {
                let filled = if has_blanks {
                    own * absent[stride + item]
                } else {
                    0.0
                };
                add_scaled(&mut row, filled - absent[item], absent);
            }
            out.extend(items.iter().zip(means).map(|(&other, mean)| {
                let total = if has_blanks {
                    row[stride + other as usize]
                } else {
                    n * own
                };
                row[other as usize] - mean * total
            }));
        }
        out
    }

    /// Replaces `out` with the terms whose sum is the key's score, less a constant.
    pub fn terms(&self, key: &LinearKey, out: &mut Vec<Term>) {
        out.clear();
        out.extend(key.items.iter().copied().zip(key.weights.iter().copied()));
        if self.responses.has_blanks() {
            let stride = self.n_columns() as u32 / 2;
            let entries = key.items.iter().zip(&key.weights).zip(&key.fills);
            out.extend(entries.map(|((item, weight), fill)| (stride + item, -weight * fill)));
        }
    }

    /// The sum of squares of the score that `terms` make.
    pub fn squares(&self, terms: &[Term]) -> f64 {
        let mut total = 0.0;
        for (place, &(column, weight)) in terms.iter().enumerate() {
            let row = self.row(column as usize);
            total += weight * (weight * row[column as usize] + 2.0 * weigh(&terms[..place], row));
        }
        total
    }

    /// The key's score paired with the criterion in the sample that `moments` describe, given the
    /// score's sum of `squares` there.
    pub fn pair(&self, terms: &[Term], squares: f64, moments: &Moments) -> Pair {
        let (sums, stride) = (&moments.sums, moments.sums.total.len());
        let (mut total, mut weighted, mut apart) = (0.0, 0.0, 0.0);
        for &(column, weight) in terms {
            let (column_total, column_weighted, column_squares) =
                match (column as usize).checked_sub(stride) {
                    None => (
                        sums.total[column as usize],
                        sums.weighted[column as usize],
                        sums.squares[column as usize],
                    ),
                    Some(item) => (
                        sums.answered[item],
                        sums.weighted_answered[item],
                        sums.answered[item],
                    ),
                };
            total += weight * column_total;
            weighted += weight * column_weighted;
            apart += weight * weight * column_squares;
        }
        let (n, mean) = (moments.n, total / moments.n);
        let spread = squares - total * mean;
        Pair {
            n,
            means: [mean, moments.origin + moments.criterion_sum / n],
            squares: [
                if spread > 1e-12 * apart { spread } else { 0.0 },
                moments.criterion_spread(),
            ],
            products: weighted - mean * moments.criterion_sum,
        }
    }
}

/// `Σ weight × values[column]`, in four running sums so that the additions overlap.
#[inline]
pub fn weigh(terms: &[Term], values: &[f64]) -> f64 {
    let product = |&(column, weight): &Term| weight * values[column as usize];
    let ((fours, rest), mut sums) = (terms.as_chunks::<4>(), [0.0; 4]);
    for four in fours {
        sums.iter_mut()
            .zip(four)
            .for_each(|(sum, term)| *sum += product(term));
    }
    rest.iter().map(product).sum::<f64>() + (sums[0] + sums[1]) + (sums[2] + sums[3])
}
