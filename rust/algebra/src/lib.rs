//! Products and eigenvectors of row-major matrices, on the calling thread.
//!
//! This is a crate of its own so that faer's generics are compiled once, not with each change to the core.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par, Side};

/// A row-major matrix, or its transpose.
#[derive(Clone, Copy)]
pub struct View<'a>(MatRef<'a, f64>);

impl<'a> View<'a> {
    pub fn new(cells: &'a [f64], rows: usize, columns: usize) -> Self {
        Self(MatRef::from_row_major_slice(
            &cells[..rows * columns],
            rows,
            columns,
        ))
    }

    #[must_use]
    pub fn transposed(self) -> Self {
        Self(self.0.transpose())
    }
}

/// `out += left × right`
pub fn add_product(left: View, right: View, out: &mut [f64]) {
    let out = MatMut::from_row_major_slice_mut(out, left.0.nrows(), right.0.ncols());
    matmul(out, Accum::Add, left.0, right.0, 1.0, Par::Seq);
}

/// A symmetric matrix's eigenvalues in rising order, and its eigenvectors end to end.
///
/// ```
/// let (values, _) = itemkey_algebra::eigen(&[2., 1., 1., 2.], 2).unwrap();
/// assert!((values[0] - 1.).abs() + (values[1] - 3.).abs() < 1e-15);
/// ```
pub fn eigen(square: &[f64], size: usize) -> Option<(Vec<f64>, Vec<f64>)> {
    let found = View::new(square, size, size)
        .0
        .transpose()
        .self_adjoint_eigen(Side::Lower)
        .ok()?;
    let values = found.S().column_vector().iter().copied().collect();
    let vectors = found
        .U()
        .col_iter()
        .flat_map(|vector| vector.iter().copied());
    Some((values, vectors.collect()))
}
