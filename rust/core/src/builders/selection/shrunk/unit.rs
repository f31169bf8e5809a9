//! A test whose items are added or subtracted.

use fearless_simd::prelude::*;

use super::search::{Reversible, Stepwise};
use crate::TINY;
use crate::kernels::{Lanes, Vector, add_scaled, columnwise};

/// What the test should have most of.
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

/// The test's variance, its covariance with any criterion, and the sum of its items' variances.
#[derive(Clone, Copy, Default)]
struct Sums {
    variance: f64,
    covariance: f64,
    apart: f64,
}

pub struct Test<'a> {
    aim: Aim<'a>,
    /// The sign that each item must have, or 0. It is empty if all are free.
    directions: &'a [f64],
    /// Each item's variance, or 0 if it is not free.
    free: Vector,
    /// The test's covariance with each item.
    overlap: Vector,
    sums: Sums,
    members: Vec<Member>,
}

impl<'a> Test<'a> {
    pub fn new(aim: Aim<'a>, variances: &Vector, directions: &'a [f64]) -> Self {
        Self {
            aim,
            directions,
            free: variances.clone(),
            overlap: Vector::zeros(variances.len()),
            sums: Sums::default(),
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

    /// The sums, were `sign` times an item with this `variance` to be added.
    fn with(&self, item: usize, sign: f64, variance: f64) -> Sums {
        let covariance = match self.aim {
            Aim::Validity(covariances) => covariances[item],
            Aim::Alpha { .. } => 0.0,
        };
        Sums {
            variance: self.sums.variance + 2.0 * sign * self.overlap[item] + variance,
            covariance: self.sums.covariance + sign * covariance,
            apart: self.sums.apart + variance,
        }
    }

    fn merit(&self, sums: Sums, n_items: usize) -> f64 {
        match self.aim {
            Aim::Validity(_) if n_items > 0 => {
                sums.covariance * sums.covariance.abs() / sums.variance
            }
            Aim::Alpha { .. } if n_items > 1 => {
                crate::reliability::alpha(n_items, sums.apart, sums.variance.max(TINY * sums.apart))
            }
            _ => 0.0,
        }
    }
}

impl Stepwise for Test<'_> {
    fn explained(&self) -> f64 {
        self.merit(self.sums, self.members.len())
    }

    fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    fn rate(&self, merits: &mut [f64]) {
        let Sums {
            variance,
            covariance,
            apart,
        } = self.sums;
        let is_directed = !self.directions.is_empty();
        let directions = if is_directed {
            self.directions
        } else {
            &self.free
        };
        match self.aim {
            Aim::Validity(covariances) => columnwise!(simd, [_: merits] <- [
                own: self.free, with_criterion: covariances, overlap: self.overlap, direction: directions
            ] => {
                let spread = own + variance;
                let shared = overlap + overlap;
                let forward = with_criterion + covariance;
                let reversed = -with_criterion + covariance;
                let forward = (forward * forward.abs(), spread + shared);
                let reversed = (reversed * reversed.abs(), spread - shared);
                // Comparing the fractions first saves a division.
                let mut reverse = (reversed.0 * forward.1).simd_gt(forward.0 * reversed.1);
                if is_directed {
                    reverse = direction.simd_lt(0.0) | (reverse & direction.simd_eq(0.0));
                }
                let merit = simd.quotient(reverse.select(reversed.0, forward.0), reverse.select(reversed.1, forward.1));
                [own.simd_gt(0.0).select(merit, f64::NEG_INFINITY.simd_into(simd))]
            }),
            Aim::Alpha { first, .. } if self.is_empty() => {
                for (item, (merit, &own)) in merits.iter_mut().zip(&*self.free).enumerate() {
                    *merit = if own > 0.0 {
                        f64::from(item == first)
                    } else {
                        f64::NEG_INFINITY
                    };
                }
            }
            Aim::Alpha { .. } => {
                let step_up = 1.0 + (self.members.len() as f64).recip();
                columnwise!(simd, [_: merits] <- [own: self.free, overlap: self.overlap, direction: directions] => {
                    let shared = if is_directed { direction.simd_eq(0.0).select(overlap.abs(), overlap * direction) } else { overlap.abs() };
                    let apart = own + apart;
                    let variance = (own + variance + shared + shared).max(apart * TINY);
                    [own.simd_gt(0.0).select(simd.quotient(variance - apart, variance) * step_up, f64::NEG_INFINITY.simd_into(simd))]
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
        self.sums = self.with(item, sign, column[item]);
        add_scaled(&mut self.overlap, sign, &column);
        self.free[item] = 0.0;
        self.members.push(Member { item, sign, column });
    }
}

impl Reversible for Test<'_> {
    fn remove(&mut self, item: usize) -> Option<Vector> {
        let place = self.members.iter().position(|member| member.item == item)?;
        let Member { sign, column, .. } = self.members.remove(place);
        self.sums = Sums {
            apart: self.sums.apart - column[item],
            ..self.with(item, -sign, column[item])
        };
        add_scaled(&mut self.overlap, -sign, &column);
        self.free[item] = column[item];
        Some(column)
    }
}
