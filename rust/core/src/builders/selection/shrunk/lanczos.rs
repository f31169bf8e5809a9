//! Lanczos's method: the few axes of the items that matter to one vector.

use itemkey_algebra::tridiagonal_eigen;

use super::pool::Predictors;
use crate::kernels::{Vector, add_scaled, combine, dot, vectorized};
use crate::{Error, Result};

/// A new vector shorter than this share of the first one's variance is taken for rounding error.
const LEAST_LENGTH: f64 = 1e-6;

/// Eigenvalues are divided by, so none may be less than this share of that variance.
const LEAST_EIGENVALUE: f64 = 1e-12;

/// An orthonormal basis for `start`, `S start`, `S² start` and so on, in which `S` is tridiagonal.
pub struct Lanczos {
    /// One more than the steps taken.
    basis: Vec<Vector>,
    diagonal: Vec<f64>,
    /// The last entry couples the basis to the vector that follows it.
    off_diagonal: Vec<f64>,
}

/// The eigenvalues and vectors of `S` within the basis.
pub struct Ritz {
    pub values: Vec<f64>,
    /// End to end, in the basis's coordinates.
    vectors: Vec<f64>,
}

impl Ritz {
    pub fn vectors(&self) -> impl Iterator<Item = &[f64]> + Clone {
        self.vectors.chunks(self.values.len())
    }

    /// The coordinates of the vector that has these lengths along the axes.
    pub fn coordinates(&self, lengths: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut sum = vec![0.0; self.values.len()];
        for (vector, length) in self.vectors().zip(lengths) {
            sum.iter_mut()
                .zip(vector)
                .for_each(|(sum, x)| *sum += length * x);
        }
        sum
    }
}

fn scaled(mut vector: Vector, factor: f64) -> Vector {
    vectorized!(vector.iter_mut().for_each(|x| *x *= factor));
    vector
}

impl Lanczos {
    pub fn new(start: Vector, length: f64) -> Self {
        Self {
            basis: vec![scaled(start, length.recip())],
            diagonal: Vec::new(),
            off_diagonal: Vec::new(),
        }
    }

    /// How strongly the basis is coupled to what lies outside. At 0 it holds all that `start` can reach.
    pub fn coupling(&self) -> f64 {
        self.off_diagonal.last().copied().unwrap_or(f64::INFINITY)
    }

    pub fn extend(&mut self, pool: &mut dyn Predictors, n_steps: usize) -> Result<()> {
        while self.diagonal.len() < n_steps && self.coupling() > 0.0 {
            let step = self.diagonal.len();
            let mut next = pool.covariances(&self.basis[step])?;
            self.diagonal.push(dot(&next, &self.basis[step]));
            add_scaled(&mut next, -self.diagonal[step], &self.basis[step]);
            if step > 0 {
                add_scaled(&mut next, -self.coupling(), &self.basis[step - 1]);
            }
            // Full reorthogonalisation, since rounding would soon bring back the largest axes.
            let corrections: Vec<f64> = self.basis.iter().map(|old| -dot(old, &next)).collect();
            self.add_to(&mut next, &corrections);
            let length = dot(&next, &next).sqrt();
            let is_new = length > LEAST_LENGTH * self.diagonal[0];
            self.off_diagonal.push(if is_new { length } else { 0.0 });
            self.basis
                .push(scaled(next, if is_new { length.recip() } else { 0.0 }));
        }
        Ok(())
    }

    pub fn ritz(&self) -> Result<Ritz> {
        let failure = || Error::Input("the items' covariances could not be decomposed".into());
        let (mut values, vectors) =
            tridiagonal_eigen(&self.diagonal, &self.off_diagonal).ok_or_else(failure)?;
        values
            .iter_mut()
            .for_each(|value| *value = value.max(LEAST_EIGENVALUE * self.diagonal[0]));
        Ok(Ritz { values, vectors })
    }

    /// Adds the vector that has these coordinates to `out`.
    pub fn add_to(&self, out: &mut [f64], coordinates: &[f64]) {
        combine(
            self.basis
                .iter()
                .zip(coordinates)
                .map(|(vector, &x)| (&vector[..], x)),
            out,
        );
    }
}
