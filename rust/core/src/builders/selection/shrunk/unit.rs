//! A scale whose items are added or subtracted.

use fearless_simd::prelude::*;

use super::search::{Reversible, Stepwise};
use crate::TINY;
use crate::kernels::{Lanes, Vector, add_scaled, columnwise};

/// What the scale should have most of.
#[derive(Clone, Copy)]
pub enum Aim<'a> {
    /// From the items' covariances with the criterion.
    Validity(&'a [f64]),
    /// Cronbach's alpha, which stands for a squared validity. One item has none, so the first is given.
    Alpha { first: usize, sign: f64 },
}

struct Member {
    item: usize,
    sign: f64,
    column: Vector,
}

#[derive(Clone, Copy, Default)]
struct ScaleMoments {
    variance: f64,
    /// With the criterion, if there is one.
    covariance: f64,
    /// The sum of the items' variances.
    trace: f64,
}

pub struct UnitScale<'a> {
    aim: Aim<'a>,
    /// The sign that each item must have, or 0. It is empty if all are free.
    directions: &'a [f64],
    /// Each item's variance, or 0 if it is not free.
    free: Vector,
    /// The scale's covariance with each item.
    overlap: Vector,
    moments: ScaleMoments,
    members: Vec<Member>,
}

impl<'a> UnitScale<'a> {
    pub fn new(aim: Aim<'a>, variances: &Vector, directions: &'a [f64]) -> Self {
        Self {
            aim,
            directions,
            free: variances.clone(),
            overlap: Vector::zeros(variances.len()),
            moments: ScaleMoments::default(),
            members: Vec::new(),
        }
    }

    /// The chosen items and their signs.
    pub fn weights(&self) -> Vec<(usize, f64)> {
        self.members
            .iter()
            .map(|member| (member.item, member.sign))
            .collect()
    }

    /// The moments, were `sign` times an item with this `variance` to be added.
    fn with(&self, item: usize, sign: f64, variance: f64) -> ScaleMoments {
        let covariance = match self.aim {
            Aim::Validity(covariances) => covariances[item],
            Aim::Alpha { .. } => 0.0,
        };
        ScaleMoments {
            variance: self.moments.variance + 2.0 * sign * self.overlap[item] + variance,
            covariance: self.moments.covariance + sign * covariance,
            trace: self.moments.trace + variance,
        }
    }

    fn merit(&self, moments: ScaleMoments, n_items: usize) -> f64 {
        match self.aim {
            Aim::Validity(_) if n_items > 0 => {
                moments.covariance * moments.covariance.abs() / moments.variance
            }
            Aim::Alpha { .. } if n_items > 1 => crate::reliability::alpha(
                n_items,
                moments.trace,
                moments.variance.max(TINY * moments.trace),
            ),
            _ => 0.0,
        }
    }
}

impl Stepwise for UnitScale<'_> {
    fn explained(&self) -> f64 {
        self.merit(self.moments, self.members.len())
    }

    fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    fn rate(&self, merits: &mut [f64]) {
        let ScaleMoments {
            variance,
            covariance,
            trace,
        } = self.moments;
        let is_directed = !self.directions.is_empty();
        // Without directions, any vector of the right length will do, since it is not read.
        let directions = if is_directed {
            self.directions
        } else {
            &self.free
        };
        match self.aim {
            Aim::Validity(covariances) => columnwise!(simd, [_: merits] <- [
                item_variance: self.free, with_criterion: covariances,
                overlap: self.overlap, direction: directions
            ] => {
                let spread = item_variance + variance;
                let shared = overlap + overlap;
                let forward = with_criterion + covariance;
                let reversed = -with_criterion + covariance;
                let forward_square = forward * forward.abs();
                let reversed_square = reversed * reversed.abs();
                let forward_variance = spread + shared;
                let reversed_variance = spread - shared;
                // Comparing the fractions first saves a division.
                let mut reverse =
                    (reversed_square * forward_variance).simd_gt(forward_square * reversed_variance);
                if is_directed {
                    reverse = direction.simd_lt(0.0) | (reverse & direction.simd_eq(0.0));
                }
                let square = reverse.select(reversed_square, forward_square);
                let merit = simd.quotient(square, reverse.select(reversed_variance, forward_variance));
                [item_variance.simd_gt(0.0).select(merit, f64::NEG_INFINITY.simd_into(simd))]
            }),
            Aim::Alpha { first, .. } if self.is_empty() => {
                for (item, (merit, &item_variance)) in
                    merits.iter_mut().zip(&*self.free).enumerate()
                {
                    *merit = match (item_variance > 0.0, item == first) {
                        (true, true) => 1.0,
                        (true, false) => 0.0,
                        (false, _) => f64::NEG_INFINITY,
                    };
                }
            }
            Aim::Alpha { .. } => {
                let step_up = 1.0 + (self.members.len() as f64).recip();
                columnwise!(simd, [_: merits] <- [
                    item_variance: self.free, overlap: self.overlap, direction: directions
                ] => {
                    let shared = if is_directed {
                        direction.simd_eq(0.0).select(overlap.abs(), overlap * direction)
                    } else {
                        overlap.abs()
                    };
                    let trace = item_variance + trace;
                    let variance = (item_variance + variance + shared + shared).max(trace * TINY);
                    let alpha = simd.quotient(variance - trace, variance) * step_up;
                    [item_variance.simd_gt(0.0).select(alpha, f64::NEG_INFINITY.simd_into(simd))]
                })
            }
        }
    }

    fn add(&mut self, item: usize, column: Vector) {
        let merit = |sign| self.merit(self.with(item, sign, column[item]), self.members.len() + 1);
        let sign = match (self.directions.get(item), self.aim) {
            (Some(&direction), _) if direction != 0.0 => direction,
            (_, Aim::Alpha { sign, .. }) if self.is_empty() => sign,
            _ if merit(-1.0) > merit(1.0) + TINY => -1.0,
            _ => 1.0,
        };
        self.moments = self.with(item, sign, column[item]);
        add_scaled(&mut self.overlap, sign, &column);
        self.free[item] = 0.0;
        self.members.push(Member { item, sign, column });
    }
}

impl Reversible for UnitScale<'_> {
    fn remove(&mut self, item: usize) -> Option<Vector> {
        let place = self.members.iter().position(|member| member.item == item)?;
        let Member { sign, column, .. } = self.members.remove(place);
        self.moments = ScaleMoments {
            trace: self.moments.trace - column[item],
            ..self.with(item, -sign, column[item])
        };
        add_scaled(&mut self.overlap, -sign, &column);
        self.free[item] = column[item];
        Some(column)
    }
}
