//! Unit weights: add the best item and sign, again and again; then let each give way to the best.

use fearless_simd::prelude::*;

use super::{Belief, Growth, first_best};
use crate::kernels::{Lanes, Vector, add_scaled, columnwise, dots, inlined, padded};
use crate::{Crew, Result, TINY};

/// The chosen places and their signs.
pub fn grow(belief: &Belief, growth: &Growth, crew: &Crew) -> Result<Vec<(usize, f64)>> {
    let zeros = Vector::zeros(padded(belief.pool.len()));
    let mut test = Test {
        variances: zeros.clone(),
        covariances: zeros.clone(),
        signs: zeros.clone(),
        overlap: zeros.clone(),
        merits: zeros.clone(),
        edges: zeros,
    };
    add_scaled(&mut test.variances, 1.0, &belief.variances);
    add_scaled(&mut test.covariances, 1.0, &belief.covariances);
    let (mut order, mut validities) = (Vec::new(), Vec::new());
    for step in 0..growth.length {
        crew.check()?;
        test.rate();
        let place = growth.choose(step, &test.merits);
        validities.push(test.merits[place].abs().sqrt().copysign(test.merits[place]));
        order.push((place, belief.column(place)));
        test.set(place, test.best_sign(place), &order[step].1);
    }
    for (place, column) in order.split_off(growth.kept(&validities)) {
        test.set(place, 0.0, &column);
    }
    for (step, (place, column)) in order.iter_mut().enumerate() {
        crew.check()?;
        test.set(*place, 0.0, column);
        test.rate();
        let best = first_best(&test.merits);
        if step >= growth.forced.len() && best != *place {
            (*place, *column) = (best, belief.column(best));
        }
        test.set(*place, test.best_sign(*place), column);
    }
    Ok(order
        .iter()
        .map(|&(place, _)| (place, test.signs[place]))
        .collect())
}

struct Test {
    /// The belief's, padded with zeros.
    variances: Vector,
    covariances: Vector,
    signs: Vector,
    /// The test's covariance with each item.
    overlap: Vector,
    /// The squared validity, with its sign, if each item were added the better way round.
    merits: Vector,
    /// How much better reversing it would be.
    edges: Vector,
}

impl Test {
    fn set(&mut self, place: usize, sign: f64, column: &[f64]) {
        add_scaled(&mut self.overlap, sign - self.signs[place], column);
        self.signs[place] = sign;
    }

    fn best_sign(&self, place: usize) -> f64 {
        if self.edges[place] > TINY { -1.0 } else { 1.0 }
    }

    fn rate(&mut self) {
        let (variances, covariances) = (&self.variances, &self.covariances);
        let ([variance, covariance], apart) =
            dots(&self.signs, [&self.overlap, covariances], variances);
        columnwise!(simd, [_: self.merits, _: self.edges] <- [
            own: variances, with_criterion: covariances, overlap: self.overlap, sign: self.signs
        ] => {
            let merit = inlined(#[inline(always)] |sign: f64| {
                let (spread, gain) = (own + variance + overlap * (2.0 * sign), with_criterion * sign + covariance);
                spread.simd_gt((own + apart) * TINY).select(simd.quotient(gain * gain.abs(), spread), 0.0.simd_into(simd))
            });
            let (forward, reversed) = (merit(1.0), merit(-1.0));
            let free = sign.simd_eq(0.0) & own.simd_gt(0.0);
            [free.select(forward.max(reversed), f64::NEG_INFINITY.simd_into(simd)), reversed - forward]
        });
    }
}
