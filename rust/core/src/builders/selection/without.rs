//! The items' statistics without one person, from the whole sample's in one pass.

use fearless_simd::{f64x8, prelude::*};

use super::moments::{ItemStats, Moments};
use crate::builders::LEAST_REMAINDER;
use crate::kernels::{Pair, Vector, columnwise, dots};

#[derive(Clone)]
pub struct Without {
    whole: ItemStats,
    /// For each item that varies: 1 over the number of others who answered it, and the mean
    /// criterion of all who did.
    shares: Vector,
    criterion_means: Vector,
    /// The whole sample's criterion: its mean, and its sum of squares about that.
    criterion: (f64, f64),
    pub stats: ItemStats,
    /// The same two for those who remain.
    remaining: (f64, f64),
}

impl Without {
    pub fn new(whole: ItemStats, moments: &Moments) -> Self {
        let mut shares = Vector::zeros(whole.mean.len());
        let mut criterion_means = shares.clone();
        for item in (0..whole.n_items).filter(|&item| whole.squares[item] > 0.0) {
            let (count, mean) = moments.among_answering(item);
            shares[item] = (count - 1.0).recip();
            criterion_means[item] = mean;
        }
        let criterion = (
            moments.origin + moments.criterion_sum / moments.n,
            moments.criterion_spread(),
        );
        Self {
            stats: whole.clone(),
            whole,
            shares,
            criterion_means,
            criterion,
            remaining: criterion,
        }
    }

    /// Describes everyone but a person with these cells, marks of answering (if there are blanks) and
    /// criterion. Fails if they account for so much of some variance that too few digits are left.
    pub fn leave_out(&mut self, values: &[f64], answered: &[f64], y: f64) -> bool {
        let whole = &self.whole;
        let stats = &mut self.stats;
        let (mean, spread) = self.criterion;
        let n = whole.n_people - 1.0;
        let gap = y - mean;
        self.remaining = (mean - gap / n, spread - gap * gap * (n + 1.0) / n);
        stats.n_people = n;
        let length = spread.sqrt();
        let scale = self.remaining.1.sqrt().recip();
        let used = whole.n_items.next_multiple_of(8);
        let has_blanks = !answered.is_empty();
        let mut lost = 0;
        columnwise!(simd, [_: stats.mean[..used], _: stats.squares, _: stats.covariance] <- [
            x: values, mark: if has_blanks { answered } else { values }, share: self.shares, usual: self.criterion_means,
            mean: whole.mean, squares: whole.squares, covariance: whole.covariance
        ] => {
            let counts = share.simd_gt(0.0) & mark.simd_gt(if has_blanks { 0.0 } else { f64::NEG_INFINITY });
            let deviation = counts.select(x - mean, f64x8::splat(simd, 0.0));
            let shift = deviation * share;
            let left = squares - deviation * (deviation + shift);
            lost |= left.simd_lt(squares * LEAST_REMAINDER).to_bitmask();
            [mean - shift, left, (covariance * length - (y - usual) * (deviation + shift)) * scale]
        });
        lost == 0 && self.remaining.1 > LEAST_REMAINDER * spread
    }

    /// A key's score paired with the criterion among those who remain, given the score's sum of
    /// `squares` there, and whether it is `centred` on 0 already.
    pub fn pair(&self, key: &[f64], squares: f64, centred: bool) -> Pair {
        let stats = &self.stats;
        let (criterion_mean, spread) = self.remaining;
        let ([mean, covariance], apart) =
            dots(key, [&stats.mean, &stats.covariance], &stats.squares);
        let n = stats.n_people;
        let mean = if centred { 0.0 } else { mean };
        let about_mean = squares - n * mean * mean;
        Pair {
            n,
            means: [mean, criterion_mean],
            squares: [
                if about_mean > crate::TINY * apart {
                    about_mean
                } else {
                    0.0
                },
                spread,
            ],
            products: covariance * spread.sqrt(),
        }
    }
}
