//! Gilmer and Feldt's reliability, for questions that carry unequal shares of the true score.
//!
//! Alpha takes the shares to be equal, and so runs low where a testlet stands beside single items.

/// Enough to settle the shares, unless one is so near a half that the limit below decides.
const N_STEPS: usize = 30;

/// The concentration of two equal halves. Anything higher rests on one question, which has nothing
/// to be compared with, and would magnify noise without limit.
const MOST_CONCENTRATION: f64 = 0.5;

/// The sum of the questions' squared shares of the true score, which is 1/k for k equal ones.
///
/// `with_rest` is each question's covariance with the others, which goes as share × (1 - share).
pub fn concentration(with_rest: &[f64]) -> f64 {
    let mut shares = vec![1.0 / with_rest.len() as f64; with_rest.len()];
    if with_rest.iter().any(|&covariance| covariance > 0.0) {
        for _ in 0..N_STEPS {
            for (share, covariance) in shares.iter_mut().zip(with_rest) {
                *share = covariance.max(0.0) / (1.0 - share.min(0.5));
            }
            let total: f64 = shares.iter().sum();
            shares.iter_mut().for_each(|share| *share /= total);
        }
    }
    let squares: f64 = shares.iter().map(|share| share * share).sum();
    squares.min(MOST_CONCENTRATION)
}

/// The error in a total's sum of `squares`, given the questions' own sums of squares added up.
pub fn error_squares(within: f64, squares: f64, concentration: f64) -> f64 {
    (within - concentration * squares) / (1.0 - concentration)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unequal_shares_are_recovered() {
        let shares = [0.3, 0.3, 0.2, 0.1, 0.1];
        let with_rest = shares.map(|share| 7.0 * share * (1.0 - share));
        assert!((concentration(&with_rest) - 0.24).abs() < 1e-9);
    }
}
