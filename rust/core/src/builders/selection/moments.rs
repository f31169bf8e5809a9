//! The sums that describe a sample's items. They add, so a sample is the sum of its parts.

use fearless_simd::{f64x8, prelude::*};

use crate::kernels::{ColumnSums, Pair, Panel, Vector, columnwise, dot, dots, padded};
use crate::responses::{Criterion, Responses};

/// A sum of squares about the mean that is below this share of the raw one is rounding error.
pub const LEAST_VARIATION: f64 = 1e-12;

/// Inexact scores are moved this many of their standard deviations from 0, were the items unrelated.
const LIFT: f64 = 16.0;

/// Sums over a sample, weighted by the criterion less `origin`.
#[derive(Clone)]
pub struct Moments {
    pub n: f64,
    pub origin: f64,
    pub criterion_sum: f64,
    pub criterion_squares: f64,
    pub sums: ColumnSums,
    has_blanks: bool,
}

impl Moments {
    pub fn new(responses: &Responses) -> Self {
        let sums = ColumnSums::new(responses.n_items());
        let has_blanks = responses.has_blanks();
        Self {
            n: 0.0,
            origin: 0.0,
            criterion_sum: 0.0,
            criterion_squares: 0.0,
            sums,
            has_blanks,
        }
    }

    pub fn of(responses: &Responses, criterion: &Criterion, rows: &[u32]) -> Self {
        let mut moments = Self::new(responses);
        moments.measure(
            responses,
            criterion,
            rows,
            &mut Vector::default(),
            &mut Panel::default(),
        );
        moments
    }

    /// Leaves `rows` laid out in `panel`, if they fit.
    pub fn measure(
        &mut self,
        responses: &Responses,
        criterion: &Criterion,
        rows: &[u32],
        weights: &mut Vector,
        panel: &mut Panel,
    ) {
        let origin = criterion.value(rows[0]);
        self.n = rows.len() as f64;
        self.origin = origin;
        weights.resize(rows.len());
        weights
            .iter_mut()
            .zip(criterion.values(rows))
            .for_each(|(weight, value)| *weight = value - origin);
        responses.clear(true, &mut self.sums);
        self.criterion_sum = responses.sum(rows, weights, true, &mut self.sums, panel);
        self.criterion_squares = dot(weights, weights);
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.n = other.n;
        self.origin = other.origin;
        self.criterion_sum = other.criterion_sum;
        self.criterion_squares = other.criterion_squares;
        let planes = self.sums.planes_mut().into_iter().zip(other.sums.planes());
        planes
            .take(if self.has_blanks { 5 } else { 3 })
            .for_each(|(ours, theirs)| ours.copy_from_slice(theirs));
    }

    pub fn add(&mut self, other: &Self) {
        let shift = other.origin - self.origin;
        self.n += other.n;
        self.criterion_sum += other.criterion_sum + shift * other.n;
        self.criterion_squares +=
            other.criterion_squares + shift * (2.0 * other.criterion_sum + shift * other.n);
        let ours = &mut self.sums;
        let theirs = &other.sums;
        columnwise!(simd, [weighted: ours.weighted, total: ours.total, squares: ours.squares] <- [
            more_weighted: theirs.weighted, more: theirs.total, more_squares: theirs.squares
        ] => [weighted + more_weighted + more * shift, total + more, squares + more_squares]);
        if self.has_blanks {
            columnwise!(simd, [weighted: ours.weighted_answered, count: ours.answered] <- [
                more_weighted: theirs.weighted_answered, more: theirs.answered
            ] => [weighted + more_weighted + more * shift, count + more]);
        }
    }

    /// The same sums for just some items.
    pub fn of_items(&self, items: &[usize]) -> Self {
        let mut sums = ColumnSums::new(items.len());
        for (some, all) in sums.planes_mut().into_iter().zip(self.sums.planes()) {
            (some.iter_mut().zip(items)).for_each(|(sum, &item)| *sum = all[item]);
        }
        Self { sums, ..*self }
    }

    /// How many answered an item, and their mean criterion.
    pub fn among_answering(&self, item: usize) -> (f64, f64) {
        let (count, total) = match self.has_blanks {
            true => (self.sums.answered[item], self.sums.weighted_answered[item]),
            false => (self.n, self.criterion_sum),
        };
        (count, self.origin + total / count)
    }

    /// The criterion's sum of squares about its mean.
    pub fn criterion_spread(&self) -> f64 {
        Pair::beyond_rounding(
            self.criterion_squares - self.criterion_sum.powi(2) / self.n,
            self.n,
            self.origin,
        )
    }
}

/// Each item in one sample, with its blanks counted as its mean.
#[derive(Clone)]
pub struct ItemStats {
    pub n_people: f64,
    pub n_items: usize,
    pub n_varying: usize,
    pub mean: Vector,
    /// The sum of squares about the mean. Exactly 0 for a constant item, and past the last item.
    pub squares: Vector,
    /// The sum of products with the criterion, scaled so that its own sum of squares is 1.
    pub covariance: Vector,
    has_blanks: bool,
}

impl ItemStats {
    pub fn new(responses: &Responses) -> Self {
        let n_items = responses.n_items();
        let has_blanks = responses.has_blanks();
        let zeros = || Vector::zeros(padded(n_items));
        Self {
            n_people: 0.0,
            n_items,
            n_varying: 0,
            mean: zeros(),
            squares: zeros(),
            covariance: zeros(),
            has_blanks,
        }
    }

    /// The same items, beside another criterion; None is a constant one.
    pub fn with_covariance(&self, covariance: Option<Vector>) -> Self {
        Self {
            covariance: covariance.unwrap_or_else(|| Vector::zeros(self.mean.len())),
            ..self.clone()
        }
    }

    pub fn describe(&mut self, moments: &Moments) {
        let sums = &moments.sums;
        let spread = moments.criterion_spread();
        let scale = if spread > 0.0 {
            spread.sqrt().recip()
        } else {
            0.0
        };
        let share = moments.n.recip();
        let total = moments.criterion_sum;
        let used = self.n_items.next_multiple_of(8);
        let has_blanks = self.has_blanks;
        let mut varying = 0;
        columnwise!(simd, [_: self.mean[..used], _: self.squares, _: self.covariance] <- [
            sum: sums.total, squares: sums.squares, weighted: sums.weighted,
            count: sums.answered, answered: sums.weighted_answered
        ] => {
            let mean = if has_blanks { sum / count.max(1.0) } else { sum * share };
            let about_mean = squares - sum * mean;
            let varies = about_mean.simd_gt(squares * LEAST_VARIATION);
            varying += varies.to_bitmask().count_ones() as usize;
            let covariance = centred(weighted, mean, if has_blanks { answered } else { total.simd_into(simd) });
            [mean, varies.select(about_mean, 0.0.simd_into(simd)), covariance * scale]
        });
        for beyond in &mut self.squares[self.n_items..used] {
            varying -= usize::from(std::mem::take(beyond) > 0.0);
        }
        self.n_people = moments.n;
        self.n_varying = varying;
    }

    /// Turns sums weighted by some variable, which totals `total`, into its covariance with each item.
    pub fn covariances(&self, weighted: &[f64], answered: &[f64], total: f64, out: &mut [f64]) {
        if self.has_blanks {
            columnwise!(simd, [_: out] <- [sum: weighted, mean: self.mean, total: answered] => [centred(sum, mean, total)]);
        } else {
            columnwise!(simd, [_: out] <- [sum: weighted, mean: self.mean] => [centred(sum, mean, total.simd_into(simd))]);
        }
    }

    /// Writes 1 over each item's standard deviation.
    pub fn inverse_sds(&self, out: &mut [f64]) {
        let n = self.n_people;
        columnwise!(simd, [_: out] <- [squares: self.squares] => [(n / squares).sqrt()]);
    }

    /// A constant for inexact scores by these `weights`. Items that cancel leave rounding error
    /// near 0, where it would pass for variation.
    pub fn lift(&self, weights: &[f64]) -> f64 {
        LIFT * (dots(weights, [], &self.squares).1 / self.n_people).sqrt()
    }

    /// Those of some `items` that vary.
    pub fn varying_among(&self, items: &[u32]) -> impl Iterator<Item = usize> + Clone {
        let items = items.iter().map(|&item| item as usize);
        items.filter(|&item| self.squares[item] > 0.0)
    }

    pub fn sd(&self, item: usize) -> f64 {
        (self.squares[item] / self.n_people).sqrt()
    }

    /// The item's correlation with the criterion.
    pub fn validity(&self, item: usize) -> f64 {
        self.covariance[item] / self.squares[item].sqrt()
    }
}

/// `Σ w (x - mean)` over those who answered, since a blank lies at the mean and adds nothing.
#[inline(always)]
fn centred<S: Simd>(weighted: f64x8<S>, mean: f64x8<S>, weights: f64x8<S>) -> f64x8<S> {
    weighted - mean * weights
}
