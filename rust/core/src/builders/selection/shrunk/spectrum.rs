//! The principal axes of a sample's items, from the Gram matrix of its smaller side.

use itemkey_algebra::{View, add_product, eigen};

use super::super::evidence::Evidence;
use super::super::moments::ItemStats;
use crate::kernels::{Matrix, combine_rows, dot};
use crate::{Crew, Error, Result, TINY};

/// The items in one product. Ctrl-C is looked for between products.
const CHUNK: usize = 1024;

pub struct Spectrum {
    /// The sum of squares along each axis. None is 0.
    pub squares: Vec<f64>,
    /// A row for each axis, and a column for each item of the pool.
    pub axes: Matrix<f64>,
}

impl Spectrum {
    /// Of the items in `pool`, about their means and times their `scales`.
    pub fn of(
        stats: &ItemStats,
        evidence: &impl Evidence,
        pool: &[u32],
        scales: &[f64],
        crew: &Crew,
    ) -> Result<Self> {
        let (n, p) = (stats.n_people as usize, pool.len());
        if p <= n {
            let mut products = evidence.products(stats, pool, crew)?;
            for (row, own) in products.chunks_mut(p).zip(scales) {
                row.iter_mut()
                    .zip(scales)
                    .for_each(|(product, other)| *product *= own * other);
            }
            return Self::decompose(&products, p);
        }
        let chunks = pool.chunks(CHUNK).zip(scales.chunks(CHUNK));
        let deviations = |(items, scales): (&[u32], &[f64])| {
            let mut cells = evidence.deviations(stats, items);
            for row in cells.chunks_mut(items.len()) {
                row.iter_mut()
                    .zip(scales)
                    .for_each(|(cell, scale)| *cell *= scale);
            }
            cells
        };
        let (mut products, mut kept) = (vec![0.0; n * n], Vec::new());
        for cells in chunks.map(deviations) {
            crew.check()?;
            let view = View::new(&cells, n, cells.len() / n);
            add_product(view, view.transposed(), &mut products);
            kept.push(cells);
        }
        // An axis among the people, applied to the items, is the matching axis among the items.
        let Self {
            squares,
            axes: people,
        } = Self::decompose(&products, n)?;
        let (rank, mut axes) = (squares.len(), Matrix::zeros(squares.len(), p));
        for (cells, first) in kept.into_iter().zip((0..).step_by(CHUNK)) {
            crew.check()?;
            let width = cells.len() / n;
            let mut block = vec![0.0; rank * width];
            add_product(
                View::new(people.with_slack(), rank, n),
                View::new(&cells, n, width),
                &mut block,
            );
            for (axis, (row, squares)) in block.chunks(width).zip(&squares).enumerate() {
                let (out, scale) = (&mut axes.row_mut(axis)[first..], squares.sqrt().recip());
                out.iter_mut()
                    .zip(row)
                    .for_each(|(out, cell)| *out = cell * scale);
            }
        }
        Ok(Self { squares, axes })
    }

    fn decompose(products: &[f64], size: usize) -> Result<Self> {
        let failure = || Error::Input("the items' covariances could not be decomposed".into());
        let (mut values, vectors) = eigen(products, size).ok_or_else(failure)?;
        let null = values.partition_point(|&value| value <= TINY * values[size - 1]);
        let mut axes = Matrix::zeros(size - null, size);
        axes.cells_mut().copy_from_slice(&vectors[null * size..]);
        Ok(Self {
            squares: values.split_off(null),
            axes,
        })
    }

    /// A vector over the items, as its lengths along the axes.
    pub fn project(&self, values: &[f64]) -> Vec<f64> {
        (0..self.squares.len())
            .map(|axis| dot(self.axes.row(axis), values))
            .collect()
    }

    /// The vector over the items that has these lengths along the axes.
    pub fn combine(&self, lengths: impl Iterator<Item = f64>) -> Vec<f64> {
        combine_rows::<false>(&self.axes, &lengths.collect::<Vec<_>>())
    }

    /// The diagonal of the matrix that has these values along the axes.
    pub fn diagonal(&self, values: impl Iterator<Item = f64>) -> Vec<f64> {
        combine_rows::<true>(&self.axes, &values.collect::<Vec<_>>())
    }
}

/// Ledoit and Wolf's quadratic-inverse shrinkage of a covariance matrix's nonzero eigenvalues.
/// Also returns the value for the directions that too few people leave unseen.
pub fn shrink_eigenvalues(values: &[f64], n_items: usize, df: f64) -> (Vec<f64>, f64) {
    let (rank, p) = (values.len() as f64, n_items as f64);
    let inverses: Vec<f64> = values.iter().map(|value| value.recip()).collect();
    let (width, ratio) = (((p / df).min(df / p).powi(2) / p).powf(0.35), rank / df);
    let shrink = |(value, own): (&f64, &f64)| {
        let (mut real, mut imaginary) = (0.0, 0.0);
        for inverse in &inverses {
            let (gap, reach) = (inverse - own, width * inverse);
            let kernel = inverse / (gap * gap + reach * reach);
            (real, imaginary) = (real + kernel * gap, imaginary + kernel * reach);
        }
        value / ((1.0 - ratio + real / df).powi(2) + (imaginary / df).powi(2))
    };
    let shrunk: Vec<f64> = values.iter().zip(&inverses).map(shrink).collect();
    let floor = if p > df {
        rank / ((p / rank - 1.0) * inverses.iter().sum::<f64>())
    } else {
        0.0
    };
    // The total variance is well estimated, and is kept.
    let scale = values.iter().sum::<f64>() / (shrunk.iter().sum::<f64>() + floor * (p - rank));
    (
        shrunk.iter().map(|value| value * scale).collect(),
        floor * scale,
    )
}
