//! Ratings, or continuous items, from common factors.

use fearless_simd::{f32x16, prelude::*};

use super::State;
use crate::kernels::{LANES, Lane, Variates, series, vectorized};

/// The items whose sums over the factors run side by side, so that none waits on the last.
const GROUP: usize = 4;

/// How an item's standard normal value becomes its response.
pub enum Response {
    /// 1, and 1 more for each of these thresholds that the value exceeds.
    Rating(Vec<f32>),
    /// A quadratic, whose constant comes first.
    Number([f32; 3]),
}

pub struct Ratings {
    /// For each group of items, their loadings on each factor up to the last that any of them has.
    loadings: Vec<Vec<[f32; GROUP]>>,
    n_factors: usize,
    /// The SD of each item's unique part.
    unique: Vec<f32>,
    responses: Vec<Response>,
    blank_rate: f32,
    /// The criterion is a weighted sum of the responses, before any is blanked, plus normal noise.
    weights: Vec<f32>,
    intercept: f32,
    noise: f32,
}

impl Ratings {
    /// `loadings` has a row for each of the `responses`.
    pub fn new(
        loadings: &[f64],
        responses: Vec<Response>,
        blank_rate: f64,
        weights: &[f64],
        (intercept, noise): (f64, f64),
    ) -> Self {
        let n_factors = loadings.len() / responses.len();
        let unique = |row: &[f64]| {
            let common: f64 = row.iter().map(|loading| loading * loading).sum();
            (1.0 - common).max(0.0).sqrt() as f32
        };
        let interleaved = |rows: &[f64]| {
            let loading = |place| rows.get(place).map_or(0.0, |&loading| loading as f32);
            let of_factor = |factor| std::array::from_fn(|item| loading(item * n_factors + factor));
            let mut group: Vec<[f32; GROUP]> = (0..n_factors).map(of_factor).collect();
            while group.pop_if(|last| *last == [0.0; GROUP]).is_some() {}
            group
        };
        Self {
            loadings: loadings
                .chunks(GROUP * n_factors)
                .map(interleaved)
                .collect(),
            n_factors,
            unique: loadings.chunks(n_factors).map(unique).collect(),
            responses,
            blank_rate: blank_rate as f32,
            weights: weights.iter().map(|&weight| weight as f32).collect(),
            intercept: intercept as f32,
            noise: noise as f32,
        }
    }

    pub(super) fn n_items(&self) -> usize {
        self.responses.len()
    }

    pub(super) fn are_continuous(&self) -> bool {
        matches!(self.responses[0], Response::Number(_))
    }

    /// Writes each item's responses, and returns the criterion.
    pub(super) fn draw(&self, [answers, blanks]: &[State; 2], out: &mut [Lane]) -> Lane {
        let out = &mut out[..self.n_items()];
        let mut factors = vec![[0.0; LANES]; self.n_factors.next_multiple_of(2)];
        vectorized!(simd => {
            let mut variates = Variates::new(simd, answers);
            let mut criterion = variates.normals()[0].mul_add_precise(self.noise, self.intercept);
            for pair in factors.as_chunks_mut::<2>().0 {
                let [first, second] = variates.normals();
                *pair = [first.to_array(), second.to_array()];
            }
            // Short loops overlap their long chains of operations better than one long loop would.
            for (pair, unique) in out.chunks_mut(2).zip(self.unique.chunks(2)) {
                for ((out, &sd), normal) in pair.iter_mut().zip(unique).zip(variates.normals()) {
                    (normal * sd).store_array(out);
                }
            }
            for (group, loadings) in out.chunks_mut(GROUP).zip(&self.loadings) {
                let mut sums = [f32x16::splat(simd, 0.0); GROUP];
                for (factor, loadings) in factors.iter().zip(loadings) {
                    let factor = f32x16::load_array_ref(simd, factor);
                    for (sum, &loading) in sums.iter_mut().zip(loadings) {
                        *sum = factor.mul_add_precise(loading, *sum);
                    }
                }
                for (out, sum) in group.iter_mut().zip(sums) {
                    (f32x16::load_array_ref(simd, out) + sum).store_array(out);
                }
            }
            for ((out, response), &weight) in out.iter_mut().zip(&self.responses).zip(&self.weights) {
                let response = response.to(f32x16::load_array_ref(simd, out));
                criterion = response.mul_add_precise(weight, criterion);
                response.store_array(out);
            }
            if self.blank_rate > 0.0 {
                let blank = f32x16::splat(simd, if self.are_continuous() { f32::NAN } else { 0.0 });
                let mut variates = Variates::new(simd, blanks);
                for out in out {
                    let is_blank = variates.uniform().simd_le(self.blank_rate);
                    is_blank.select(blank, f32x16::load_array_ref(simd, out)).store_array(out);
                }
            }
            criterion.to_array()
        })
    }
}

impl Response {
    #[inline(always)]
    fn to<S: Simd>(&self, value: f32x16<S>) -> f32x16<S> {
        match self {
            Self::Rating(thresholds) => {
                let mut rating = f32x16::splat(value.simd, 1.0);
                for &threshold in thresholds {
                    rating = value.simd_gt(threshold).select(rating + 1.0, rating);
                }
                rating
            }
            Self::Number(coefficients) => series(value, *coefficients),
        }
    }
}
