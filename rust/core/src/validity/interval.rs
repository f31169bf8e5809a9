//! Confidence limits for a correlation among held-out people.

use std::iter::Sum;

use super::Sample;
use crate::kernels::Pair;

/// A correlation this near 1, or this share of a sum of squares, may be all rounding error.
pub const ROUNDING: f64 = 1e-12;

/// How uncertain a correlation is, on the scale of Fisher's z.
#[derive(Clone, Copy)]
pub struct Uncertainty {
    pub centre: f64,
    pub standard_error: f64,
    /// Those of the standard error, which are few if it rests on a few people or groups.
    pub degrees_of_freedom: f64,
}

pub fn fisher(r: f64) -> f64 {
    r.clamp(-1.0 + ROUNDING, 1.0 - ROUNDING).atanh()
}

/// Two centred variables' sums of squares and of products, or one person's share of them.
#[derive(Clone, Copy, Default)]
pub struct CrossProducts {
    pub squares: [f64; 2],
    pub products: f64,
}

impl CrossProducts {
    pub fn of(a: f64, b: f64) -> Self {
        Self {
            squares: [a * a, b * b],
            products: a * b,
        }
    }

    fn plus(self, times: f64, other: Self) -> Self {
        Self {
            squares: [0, 1].map(|side| self.squares[side] + times * other.squares[side]),
            products: self.products + times * other.products,
        }
    }

    pub fn correlation(self) -> f64 {
        let pair = Pair {
            squares: self.squares,
            products: self.products,
            ..Pair::default()
        };
        pair.correlation()
    }
}

impl Sum for CrossProducts {
    fn sum<I: Iterator<Item = Self>>(shares: I) -> Self {
        shares.fold(Self::default(), |sum, share| sum.plus(1.0, share))
    }
}

impl Uncertainty {
    /// By the jackknife, which leaves out a person or a group at a time, for a correlation `r`.
    /// `people` gives each person's place in `sample`, and their share of its sums.
    ///
    /// A sample that happens to lack extreme people understates the variance, so it has a `least`.
    pub fn jackknife(
        r: f64,
        people: impl Iterator<Item = (usize, CrossProducts)>,
        sample: &Sample,
        least: f64,
    ) -> Self {
        let mut shares = vec![CrossProducts::default(); sample.n_groups()];
        for (person, share) in people {
            let group = &mut shares[sample.group(person)];
            *group = group.plus(1.0, share);
        }
        let total: CrossProducts = shares.iter().copied().sum();
        let without = |&share: &CrossProducts| {
            let rest = total.plus(-1.0, share);
            let varies = (0..2).all(|side| rest.squares[side] > ROUNDING * total.squares[side]);
            fisher(if varies { rest.correlation() } else { 0.0 })
        };
        let left_out = Vec::from_iter(shares.iter().map(without));
        let n = shares.len() as f64;
        let mean = left_out.iter().sum::<f64>() / n;
        let moment = |power| left_out.iter().map(|z| (z - mean).powi(power)).sum::<f64>();
        let second = moment(2);
        let fourth = moment(4);
        // Satterthwaite's approximation, from the spread of the squares that make up the variance.
        let degrees_of_freedom = 2.0 * second * second / (fourth - second * second / n).max(0.0);
        Self {
            centre: fisher(r),
            standard_error: (second * (n - 1.0) / n).max(least).sqrt(),
            degrees_of_freedom: degrees_of_freedom.min(n - 1.0),
        }
    }

    /// Half the width of the interval whose level has this normal `quantile`.
    pub fn half_width(&self, quantile: f64) -> f64 {
        // Student's quantile, by Cornish and Fisher's expansion (Abramowitz and Stegun, 26.7.5).
        let square = quantile * quantile;
        let terms = [
            1.0,
            (square + 1.0) / 4.0,
            ((5.0 * square + 16.0) * square + 3.0) / 96.0,
            (((3.0 * square + 19.0) * square + 17.0) * square - 15.0) / 384.0,
            ((((79.0 * square + 776.0) * square + 1482.0) * square - 1920.0) * square - 945.0)
                / 92160.0,
        ];
        let stretch = terms
            .iter()
            .rfold(0.0, |sum, term| term + sum / self.degrees_of_freedom);
        quantile * stretch * self.standard_error
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_half_width_is_near_students() {
        for (degrees_of_freedom, student) in [(4.0, 2.776), (10.0, 2.228), (100.0, 1.984)] {
            let uncertainty = Uncertainty {
                centre: 0.0,
                standard_error: 1.0,
                degrees_of_freedom,
            };
            assert!((uncertainty.half_width(1.96) - student).abs() < 0.01);
        }
    }
}
