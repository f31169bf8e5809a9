//! Real weights: forward regression, with a Cholesky factor that grows a row at each step.

use super::{Belief, Growth};
use crate::kernels::{Matrix, add_scaled, combine_rows, dot, vectorized};
use crate::{Crew, Result, TINY};

/// The chosen places and their weights. An item that the earlier ones determine gets none.
pub fn grow(belief: &Belief, growth: &Growth, crew: &Crew) -> Result<Vec<(usize, f64)>> {
    let size = belief.pool.len();
    // Each item's variance and covariance with the criterion, given the items so far.
    let (mut unique, mut gain) = (belief.variances.clone(), belief.covariances.clone());
    let (mut factor, mut merits) = (Matrix::zeros(growth.length, size), vec![0.0; size]);
    let (mut order, mut steps, mut validities) = (Vec::new(), Vec::new(), Vec::new());
    let inverse = |unique: f64, variance: f64| {
        if unique > TINY * variance {
            unique.recip()
        } else {
            0.0
        }
    };
    for step in 0..growth.length {
        crew.check()?;
        let items = gain.iter().zip(&unique).zip(&belief.variances);
        vectorized!(
            for (merit, ((gain, &unique), &variance)) in merits.iter_mut().zip(items) {
                *merit = gain.abs() * inverse(unique, variance).sqrt();
            }
        );
        order
            .iter()
            .for_each(|&taken| merits[taken] = f64::NEG_INFINITY);
        let place = growth.choose(step, &merits);
        let scale = inverse(unique[place], belief.variances[place]).sqrt();
        let earlier: Vec<f64> = (0..step).map(|row| factor.row(row)[place]).collect();
        let (shared, row) = (
            combine_rows::<false>(&factor, &earlier),
            factor.row_mut(step),
        );
        add_scaled(row, scale, &belief.column(place));
        add_scaled(row, -scale, &shared);
        steps.push(gain[place] * scale);
        unique
            .iter_mut()
            .zip(&*row)
            .for_each(|(unique, loading)| *unique -= loading * loading);
        add_scaled(&mut gain, -steps[step], row);
        order.push(place);
        validities.push(dot(&steps, &steps).sqrt());
    }
    order.truncate(growth.kept(&validities));
    let mut weights = vec![0.0; size];
    for (step, &place) in order.iter().enumerate().rev() {
        let row = factor.row(step);
        if row[place] != 0.0 {
            weights[place] = (steps[step] - dot(row, &weights)) / row[place];
        }
    }
    Ok(order.iter().map(|&place| (place, weights[place])).collect())
}
