//! Products and eigenvectors of row-major matrices, on the calling thread.
//!
//! This is a crate of its own so that faer's generics are compiled once, not with each change to the core.

use faer::diag::{DiagMut, DiagRef};
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{
    ComputeEigenvectors, self_adjoint_evd_scratch, tridiagonal_self_adjoint_evd,
};
use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};

/// A row-major matrix.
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
}

/// `out += left × right`
pub fn add_product(left: View, right: View, out: &mut [f64]) {
    let out = MatMut::from_row_major_slice_mut(out, left.0.nrows(), right.0.ncols());
    matmul(out, Accum::Add, left.0, right.0, 1.0, Par::Seq);
}

/// A symmetric tridiagonal matrix's eigenvalues in rising order, and its eigenvectors end to end.
/// The last entry of `off_diagonal`, which is as long as `diagonal`, is not read.
///
/// ```
/// let (values, _) = itemkey_algebra::tridiagonal_eigen(&[2., 2.], &[1., 0.]).unwrap();
/// assert!((values[0] - 1.).abs() + (values[1] - 3.).abs() < 1e-15);
/// ```
pub fn tridiagonal_eigen(diagonal: &[f64], off_diagonal: &[f64]) -> Option<(Vec<f64>, Vec<f64>)> {
    let size = diagonal.len();
    let mut values = vec![0.0; size];
    let mut vectors = vec![0.0; size * size];
    let room = self_adjoint_evd_scratch::<f64>(
        size,
        ComputeEigenvectors::Yes,
        Par::Seq,
        Default::default(),
    );
    tridiagonal_self_adjoint_evd(
        DiagRef::from_slice(diagonal),
        DiagRef::from_slice(off_diagonal),
        DiagMut::from_slice_mut(&mut values),
        Some(MatMut::from_column_major_slice_mut(
            &mut vectors,
            size,
            size,
        )),
        Par::Seq,
        MemStack::new(&mut MemBuffer::new(room)),
        Default::default(),
    )
    .ok()?;
    Some((values, vectors))
}
