//! Counting a person's blanks as the mean of their own answers.

use crate::kernels::vectorized;

/// A total's distance from `centre` is stretched, as if the blanks had been answered alike.
pub struct Prorating {
    /// The total of a wholly blank sheet, which is the middle of the scale.
    pub centre: f64,
    /// The sum of the items' sizes.
    pub size: f64,
    pub lowest: f64,
    pub highest: f64,
}

impl Prorating {
    /// Turns `sums` into totals, and the size of each person's `blanks` into its ratio to the size
    /// of their answers.
    pub fn apply(&self, answered: &[u32], sums: &mut [f64], blanks: &mut [f64]) {
        let &Self {
            centre,
            size,
            lowest,
            highest,
        } = self;
        vectorized!(
            for ((sum, blanks), &answered) in sums.iter_mut().zip(blanks).zip(answered) {
                let ratio = *blanks / if answered > 0 { size - *blanks } else { 1.0 };
                let total = *sum + (*sum - centre) * ratio;
                // Items of unlike ranges can overshoot, in a stored key that counts them as equal.
                let raised = if total < lowest { lowest } else { total };
                let bounded = if raised > highest { highest } else { raised };
                *sum = if ratio > 0.0 { bounded } else { total };
                *blanks = ratio;
            }
        )
    }
}
