//! The sums that describe a sample's items. They add and subtract, so the whole sample is the sum
//! of its parts, and leaving a person out takes one step.

use crate::kernels::{ColumnSums, Pair, Panel, Vector, dot, padded, vectorized};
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
        (self.n, self.origin) = (rows.len() as f64, origin);
        weights.resize(rows.len());
        weights
            .iter_mut()
            .zip(criterion.values(rows))
            .for_each(|(weight, value)| *weight = value - origin);
        responses.clear(true, &mut self.sums);
        panel.forget();
        self.criterion_sum = responses.sum(rows, weights, true, &mut self.sums, panel);
        self.criterion_squares = dot(weights, weights);
    }

    pub fn copy_from(&mut self, other: &Self) {
        (self.n, self.origin) = (other.n, other.origin);
        (self.criterion_sum, self.criterion_squares) =
            (other.criterion_sum, other.criterion_squares);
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
        let (ours, theirs) = (&mut self.sums, &other.sums);
        vectorized!({
            add_shifted(
                [&mut ours.weighted, &mut ours.total],
                [&theirs.weighted, &theirs.total],
                shift,
            );
            ours.squares
                .iter_mut()
                .zip(&*theirs.squares)
                .for_each(|(ours, theirs)| *ours += theirs);
            if self.has_blanks {
                add_shifted(
                    [&mut ours.weighted_answered, &mut ours.answered],
                    [&theirs.weighted_answered, &theirs.answered],
                    shift,
                );
            }
        })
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

/// Adds weighted and plain sums whose weights were measured from an origin `shift` higher.
#[inline(always)]
fn add_shifted([weighted, plain]: [&mut [f64]; 2], theirs: [&[f64]; 2], shift: f64) {
    for ((weighted, plain), (their_weighted, their_plain)) in weighted
        .iter_mut()
        .zip(plain)
        .zip(theirs[0].iter().zip(theirs[1]))
    {
        *weighted += their_weighted + shift * their_plain;
        *plain += their_plain;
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
    pub n_varying: usize,
    pub mean: Vector,
    /// The sum of squares about the mean. Exactly 0 for a constant item, and past the last item.
    pub variance: Vector,
    /// The sum of products with the criterion, scaled so that its own sum of squares is 1.
    pub covariance: Vector,
    has_blanks: bool,
}

impl ItemStats {
    pub fn new(responses: &Responses) -> Self {
        let (n_items, has_blanks) = (responses.n_items(), responses.has_blanks());
        let zeros = || Vector::zeros(padded(n_items));
        Self {
            n_people: 0.0,
            n_items,
            n_varying: 0,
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
        let (means, n_items, share) = (&mut *self.mean, self.n_items, moments.n.recip());
        self.n_people = moments.n;
        self.n_varying = vectorized!({
            let totals = means.iter_mut().zip(&*sums.total);
            if self.has_blanks {
                totals
                    .zip(&*sums.answered)
                    .for_each(|((mean, total), count)| *mean = total / count.max(1.0));
            } else {
                totals.for_each(|(mean, total)| *mean = total * share);
            }
            let (parts, mut varying) = (sums.squares.iter().zip(&*sums.total).zip(&*means), 0);
            for (item, (variance, ((squares, total), mean))) in
                self.variance.iter_mut().zip(parts).enumerate()
            {
                let about_mean = squares - total * mean;
                let varies = (about_mean > 1e-12 * squares) & (item < n_items);
                *variance = if varies { about_mean } else { 0.0 };
                varying += usize::from(varies);
            }
            let answered = self.has_blanks.then_some(&*sums.weighted_answered);
            centre(
                means,
                &sums.weighted,
                answered,
                moments.criterion_sum,
                scale,
                &mut self.covariance,
            );
            varying
        });
    }

    /// Turns sums weighted by some variable, which totals `total`, into its covariance with each item.
    pub fn covariances(&self, weighted: &[f64], answered: &[f64], total: f64, out: &mut [f64]) {
        vectorized!(centre(
            &self.mean,
            weighted,
            self.has_blanks.then_some(answered),
            total,
            1.0,
            out
        ))
    }

    pub fn means(&self, items: &[u32]) -> Vec<f64> {
        items.iter().map(|&item| self.mean[item as usize]).collect()
    }

    /// Writes 1 over each item's standard deviation.
    pub fn inverse_sds(&self, out: &mut [f64]) {
        let (items, n) = (out.iter_mut().zip(&*self.variance), self.n_people);
        vectorized!(items.for_each(|(out, variance)| *out = (n / variance).sqrt()))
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
    weighted: &[f64],
    answered: Option<&[f64]>,
    total: f64,
    scale: f64,
    out: &mut [f64],
) {
    let items = out.iter_mut().zip(weighted).zip(means);
    match answered {
        Some(totals) => items
            .zip(totals)
            .for_each(|(((out, sum), mean), total)| *out = (sum - mean * total) * scale),
        None => items.for_each(|((out, sum), mean)| *out = (sum - mean * total) * scale),
    }
}
