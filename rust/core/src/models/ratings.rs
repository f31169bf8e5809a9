//! Ratings, or continuous items, from common factors.

use fearless_simd::{f32x16, prelude::*};

use super::Streams;
use crate::kernels::{Aligned, LANES, Lane, Variates, vectorized};

/// The items that are worked out side by side, so that none waits on the last. Their sums just fit
/// in AVX2's registers.
pub(super) const GROUP: usize = 6;

/// A number for each of them.
type PerItem = [f32; GROUP];

/// How the items' standard normal values become responses.
#[derive(Clone, Copy, PartialEq)]
pub enum Margins {
    /// A rating is 1, and 1 more for each of its item's thresholds that the value exceeds.
    Thresholds,
    /// A response is a polynomial in the value, whose constant comes first.
    Polynomials,
}

/// A weighted sum of the responses, before any is blanked, plus normal noise with this SD.
pub struct LinearCriterion<'a> {
    pub weights: &'a [f64],
    pub intercept: f64,
    pub noise: f64,
}

struct ItemGroup {
    /// On each factor, up to the last that any of the items loads on.
    loadings: Vec<PerItem>,
    /// The SD of the unique part.
    unique: PerItem,
    /// The thresholds, or the coefficients.
    parameters: Vec<PerItem>,
    weights: PerItem,
}

pub struct Ratings {
    groups: Vec<ItemGroup>,
    pub(super) n_items: usize,
    n_factors: usize,
    pub(super) margins: Margins,
    blank_rate: f32,
    intercept: f32,
    noise: f32,
}

/// The columns of up to a group's rows, each `width` long, with zeros for any that are lacking.
fn columns(rows: &[f64], width: usize) -> Vec<PerItem> {
    let cell = |place| rows.get(place).map_or(0.0, |&cell| cell as f32);
    let column = |column| std::array::from_fn(|row| cell(row * width + column));
    (0..width).map(column).collect()
}

impl Ratings {
    /// `loadings` and the margins' `parameters` have a row for each item.
    pub fn new(
        loadings: &[f64],
        margins: Margins,
        parameters: &[f64],
        blank_rate: f64,
        criterion: &LinearCriterion,
    ) -> Self {
        let n_items = criterion.weights.len();
        let n_factors = loadings.len() / n_items;
        let n_parameters = parameters.len() / n_items;
        let unique = |row: &[f64]| {
            let common: f64 = row.iter().map(|loading| loading * loading).sum();
            (1.0 - common).max(0.0).sqrt()
        };
        let unique = Vec::from_iter(loadings.chunks(n_factors).map(unique));
        let group = |first: usize| {
            let mut loadings = columns(&loadings[first * n_factors..], n_factors);
            while loadings.pop_if(|last| *last == [0.0; GROUP]).is_some() {}
            ItemGroup {
                loadings,
                unique: columns(&unique[first..], 1)[0],
                parameters: columns(&parameters[first * n_parameters..], n_parameters),
                weights: columns(&criterion.weights[first..], 1)[0],
            }
        };
        Self {
            groups: (0..n_items).step_by(GROUP).map(group).collect(),
            n_items,
            n_factors,
            margins,
            blank_rate: blank_rate as f32,
            intercept: criterion.intercept as f32,
            noise: criterion.noise as f32,
        }
    }

    /// Writes each item's responses, in whole groups, and returns the criterion.
    pub(super) fn draw(&self, streams: &mut Streams, out: &mut [Lane]) -> Lane {
        // The last is the criterion's noise.
        let mut factors = Aligned::zeros(LANES * (self.n_factors + 1).next_multiple_of(2));
        let factors: &mut [Lane] = factors.as_chunks_mut().0;
        let groups = &mut out.as_chunks_mut::<GROUP>().0[..self.groups.len()];
        vectorized!(simd => {
            let mut variates = Variates::new(simd, &mut streams.answers);
            variates.fill_normal(factors);
            variates.fill_normal(groups.as_flattened_mut());
            let noise = f32x16::load_array_ref(simd, &factors[self.n_factors]);
            let mut criterion = noise.mul_add_precise(self.noise, self.intercept);
            for (group, out) in self.groups.iter().zip(&mut *groups) {
                let responses = group.responses(self.margins, group.values(simd, factors, out));
                for item in 0..GROUP {
                    criterion = responses[item].mul_add_precise(group.weights[item], criterion);
                    responses[item].store_array(&mut out[item]);
                }
            }
            if self.blank_rate > 0.0 {
                let blank = if self.margins == Margins::Thresholds { 0.0 } else { f32::NAN };
                let mut variates = Variates::new(simd, &mut streams.blanks);
                for out in &mut groups.as_flattened_mut()[..self.n_items] {
                    let is_blank = variates.uniform().simd_le(self.blank_rate);
                    let response = f32x16::load_array_ref(simd, out);
                    is_blank.select(f32x16::splat(simd, blank), response).store_array(out);
                }
            }
            criterion.to_array()
        })
    }
}

impl ItemGroup {
    /// Standard normal, from the people's `factors` and their `unique` parts.
    #[inline(always)]
    fn values<S: Simd>(
        &self,
        simd: S,
        factors: &[Lane],
        unique: &[Lane; GROUP],
    ) -> [f32x16<S>; GROUP] {
        let mut values = [f32x16::splat(simd, 0.0); GROUP];
        for item in 0..GROUP {
            values[item] = f32x16::load_array_ref(simd, &unique[item]) * self.unique[item];
        }
        for (factor, loadings) in factors.iter().zip(&self.loadings) {
            let factor = f32x16::load_array_ref(simd, factor);
            for (value, &loading) in values.iter_mut().zip(loadings) {
                *value = factor.mul_add_precise(loading, *value);
            }
        }
        values
    }

    #[inline(always)]
    fn responses<S: Simd>(
        &self,
        margins: Margins,
        values: [f32x16<S>; GROUP],
    ) -> [f32x16<S>; GROUP] {
        let simd = values[0].simd;
        if margins == Margins::Polynomials {
            let mut sums = [f32x16::splat(simd, 0.0); GROUP];
            for coefficients in self.parameters.iter().rev() {
                for item in 0..GROUP {
                    sums[item] = sums[item].mul_add_precise(values[item], coefficients[item]);
                }
            }
            return sums;
        }
        let mut ratings = [f32x16::splat(simd, 1.0); GROUP];
        for thresholds in &self.parameters {
            for (item, rating) in ratings.iter_mut().enumerate() {
                *rating = values[item]
                    .simd_gt(thresholds[item])
                    .select(*rating + 1.0, *rating);
            }
        }
        ratings
    }
}
