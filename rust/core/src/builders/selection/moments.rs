//! The sums that describe a sample's items. They add and subtract, so the whole sample is the sum
//! of its parts, and leaving a person out takes one step.

use crate::kernels::{ColumnSums, Pair, SumScratch, add_scaled, dot, padded, vectorized};
use crate::responses::{Criterion, Responses};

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
        let (sums, has_blanks) = (ColumnSums::new(responses.n_items()), responses.has_blanks());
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
            &mut Vec::new(),
            &mut SumScratch::default(),
        );
        moments
    }

    pub fn measure(
        &mut self,
        responses: &Responses,
        criterion: &Criterion,
        rows: &[u32],
        weights: &mut Vec<f64>,
        scratch: &mut SumScratch,
    ) {
        (self.n, self.origin) = (rows.len() as f64, criterion.value(rows[0]));
        weights.clear();
        weights.extend(rows.iter().map(|&row| criterion.value(row) - self.origin));
        self.criterion_squares = dot(weights, weights);
        self.criterion_sum = responses.sum(rows, weights, true, &mut self.sums, scratch);
    }

    pub fn clear(&mut self, origin: f64) {
        (
            self.n,
            self.origin,
            self.criterion_sum,
            self.criterion_squares,
        ) = (0.0, origin, 0.0, 0.0);
        let ColumnSums {
            weighted,
            total,
            squares,
            weighted_answered,
            answered,
        } = &mut self.sums;
        let in_use = if self.has_blanks { 5 } else { 3 };
        for sums in [weighted, total, squares, weighted_answered, answered]
            .into_iter()
            .take(in_use)
        {
            sums.fill(0.0);
        }
    }

    pub fn add(&mut self, other: &Self) {
        let shift = other.origin - self.origin;
        self.n += other.n;
        self.criterion_sum += other.criterion_sum + shift * other.n;
        self.criterion_squares +=
            other.criterion_squares + shift * (2.0 * other.criterion_sum + shift * other.n);
        let (ours, theirs) = (&mut self.sums, &other.sums);
        add_scaled(&mut ours.weighted, 1.0, &theirs.weighted);
        add_scaled(&mut ours.weighted, shift, &theirs.total);
        add_scaled(&mut ours.total, 1.0, &theirs.total);
        add_scaled(&mut ours.squares, 1.0, &theirs.squares);
        if self.has_blanks {
            add_scaled(&mut ours.weighted_answered, 1.0, &theirs.weighted_answered);
            add_scaled(&mut ours.weighted_answered, shift, &theirs.answered);
            add_scaled(&mut ours.answered, 1.0, &theirs.answered);
        }
    }

    /// Becomes `whole` without a person who has these cells and this criterion.
    pub fn downdate(&mut self, whole: &Self, values: &[f64], answered: &[f64], criterion: f64) {
        let y = criterion - whole.origin;
        (self.n, self.origin) = (whole.n - 1.0, whole.origin);
        (self.criterion_sum, self.criterion_squares) =
            (whole.criterion_sum - y, whole.criterion_squares - y * y);
        let (ours, whole) = (&mut self.sums, &whole.sums);
        vectorized!({
            subtract(&mut ours.weighted, &whole.weighted, values, |x| y * x);
            subtract(&mut ours.total, &whole.total, values, |x| x);
            subtract(&mut ours.squares, &whole.squares, values, |x| x * x);
            if self.has_blanks {
                subtract(
                    &mut ours.weighted_answered,
                    &whole.weighted_answered,
                    answered,
                    |a| y * a,
                );
                subtract(&mut ours.answered, &whole.answered, answered, |a| a);
            }
        })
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

#[inline(always)]
fn subtract(out: &mut [f64], whole: &[f64], cells: &[f64], share: impl Fn(f64) -> f64) {
    for ((out, whole), &cell) in out.iter_mut().zip(whole).zip(cells) {
        *out = whole - share(cell);
    }
}

/// Each item in one sample, with its blanks counted as its mean.
#[derive(Clone)]
pub struct ItemStats {
    pub n_people: f64,
    pub n_items: usize,
    pub mean: Vec<f64>,
    /// The sum of squares about the mean. Exactly 0 for a constant item, and past the last item.
    pub variance: Vec<f64>,
    /// The sum of products with the criterion, scaled so that its own sum of squares is 1.
    pub covariance: Vec<f64>,
    has_blanks: bool,
}

impl ItemStats {
    pub fn new(responses: &Responses) -> Self {
        let (n_items, has_blanks) = (responses.n_items(), responses.has_blanks());
        let zeros = || vec![0.0; padded(n_items)];
        Self {
            n_people: 0.0,
            n_items,
            mean: zeros(),
            variance: zeros(),
            covariance: zeros(),
            has_blanks,
        }
    }

    pub fn describe(&mut self, moments: &Moments) {
        let (sums, spread) = (&moments.sums, moments.criterion_spread());
        let scale = if spread > 0.0 {
            spread.sqrt().recip()
        } else {
            0.0
        };
        self.n_people = moments.n;
        vectorized!({
            if self.has_blanks {
                for ((mean, total), count) in
                    self.mean.iter_mut().zip(&sums.total).zip(&sums.answered)
                {
                    *mean = total / count.max(1.0);
                }
            } else {
                let share = moments.n.recip();
                self.mean
                    .iter_mut()
                    .zip(&sums.total)
                    .for_each(|(mean, total)| *mean = total * share);
            }
            let parts = sums.squares.iter().zip(&sums.total).zip(&self.mean);
            for (variance, ((squares, total), mean)) in self.variance.iter_mut().zip(parts) {
                let about_mean = squares - total * mean;
                *variance = if about_mean > 1e-12 * squares {
                    about_mean
                } else {
                    0.0
                };
            }
            centre(
                &self.mean,
                self.has_blanks,
                sums,
                moments.criterion_sum,
                scale,
                &mut self.covariance,
            );
        });
        self.variance[self.n_items..].fill(0.0);
    }

    /// Turns sums weighted by some variable, which totals `total`, into its covariance with each item.
    pub fn covariances(&self, sums: &ColumnSums, total: f64, out: &mut [f64]) {
        vectorized!(centre(&self.mean, self.has_blanks, sums, total, 1.0, out))
    }

    pub fn means(&self, items: &[u32]) -> Vec<f64> {
        items.iter().map(|&item| self.mean[item as usize]).collect()
    }

    pub fn sd(&self, item: usize) -> f64 {
        (self.variance[item] / self.n_people).sqrt()
    }

    /// The item's correlation with the criterion.
    pub fn validity(&self, item: usize) -> f64 {
        self.covariance[item] / self.variance[item].sqrt()
    }
}

/// `Σ w (x - mean)` over those who answered, since a blank lies at the mean and adds nothing.
#[inline(always)]
fn centre(
    means: &[f64],
    has_blanks: bool,
    sums: &ColumnSums,
    total: f64,
    scale: f64,
    out: &mut [f64],
) {
    let items = out.iter_mut().zip(&sums.weighted).zip(means);
    if has_blanks {
        items
            .zip(&sums.weighted_answered)
            .for_each(|(((out, sum), mean), total)| *out = (sum - mean * total) * scale);
    } else {
        items.for_each(|((out, sum), mean)| *out = (sum - mean * total) * scale);
    }
}
