//! Unit weights: add the best item and sign, again and again; then let each give way to the best.

use super::{Belief, Growth, first_best};
use crate::kernels::{add_scaled, dot, vectorized};
use crate::{Crew, Result, TINY};

/// The chosen places and their signs.
pub fn grow(belief: &Belief, growth: &Growth, crew: &Crew) -> Result<Vec<(usize, f64)>> {
    let zeros = vec![0.0; belief.pool.len()];
    let mut test = Test {
        belief,
        signs: zeros.clone(),
        overlap: zeros.clone(),
        merits: zeros.clone(),
        edges: zeros,
    };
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

struct Test<'a> {
    belief: &'a Belief,
    signs: Vec<f64>,
    /// The test's covariance with each item.
    overlap: Vec<f64>,
    /// The squared validity, with its sign, if each item were added the better way round.
    merits: Vec<f64>,
    /// How much better reversing it would be.
    edges: Vec<f64>,
}

impl Test<'_> {
    fn set(&mut self, place: usize, sign: f64, column: &[f64]) {
        add_scaled(&mut self.overlap, sign - self.signs[place], column);
        self.signs[place] = sign;
    }

    fn best_sign(&self, place: usize) -> f64 {
        if self.edges[place] > TINY { -1.0 } else { 1.0 }
    }

    fn rate(&mut self) {
        let Belief {
            variances,
            covariances,
            ..
        } = self.belief;
        let (variance, covariance) = (
            dot(&self.signs, &self.overlap),
            dot(&self.signs, covariances),
        );
        self.edges
            .iter_mut()
            .zip(&self.signs)
            .for_each(|(used, sign)| *used = sign.abs());
        let apart = dot(&self.edges, variances);
        let items = variances
            .iter()
            .zip(covariances)
            .zip(self.overlap.iter().zip(&self.signs));
        let outs = self.merits.iter_mut().zip(&mut self.edges);
        vectorized!(
            for ((merit, edge), ((own, with_criterion), (overlap, sign))) in outs.zip(items) {
                let [forward, reversed] = [1.0, -1.0].map(
                    #[inline(always)]
                    |sign: f64| {
                        let (spread, gain) = (
                            variance + own + 2.0 * sign * overlap,
                            covariance + sign * with_criterion,
                        );
                        let ratio = gain * gain.abs() / spread;
                        if spread > TINY * (apart + own) {
                            ratio
                        } else {
                            0.0
                        }
                    },
                );
                *merit = if *sign == 0.0 {
                    forward.max(reversed)
                } else {
                    f64::NEG_INFINITY
                };
                *edge = reversed - forward;
            }
        );
    }
}
