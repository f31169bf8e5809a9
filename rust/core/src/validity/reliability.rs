//! The cross-validated reliability of option weights.

use super::{Sample, Shape};
use crate::builders::weighting::{Weighing, Weighter};
use crate::builders::{Builder, Split};
use crate::kernels::Pair;
use crate::reliability::step_up;
use crate::responses::Criterion;
use crate::{Crew, Result};

/// Split-half reliabilities: of the weights, and of the baseline that they should beat.
pub struct CrossReliability {
    pub estimate: f64,
    pub baseline: f64,
    /// Of the final weights, among the people who built them.
    pub apparent: f64,
}

/// Scores each fold with weights learned from the others. The half scores' sums of squares and
/// products are pooled within folds, since differences between folds' keys would pass for reliability.
pub fn cross_reliability(
    weighter: &Weighter,
    criterion: Option<&Criterion>,
    sample: &Sample,
    n_folds: usize,
    n_repeats: usize,
    crew: &Crew,
) -> Result<CrossReliability> {
    let fresh = || {
        (
            Weighing::new(weighter, criterion),
            Split::default(),
            Vec::new(),
        )
    };
    let (mut own, mut folds) = (fresh(), vec![[Pair::default(); 2]; n_folds * n_repeats]);
    let effort = weighter.effort(sample.rows.len()) * folds.len();
    crew.share(
        effort,
        folds.iter_mut().enumerate(),
        &mut own,
        fresh,
        |(weighing, split, labels), (task, pairs), crew| {
            let (repeat, fold) = (task / n_folds, task % n_folds);
            sample.divide(Shape::Equal(n_folds), repeat, labels, split);
            weighing.fit_rows(split.rows(split.all_but(fold)), crew)?;
            weighter.gather(split.rows(fold..fold + 1), &mut weighing.sample);
            for pair in pairs {
                let [first, second] = weighing.weigher.score_halves(&weighing.sample);
                *pair = Pair::of(first, second);
                weighing.weigher.use_baseline();
            }
            Ok(())
        },
    )?;
    let [estimate, baseline] = [0, 1].map(|scoring| {
        let pooled = folds
            .iter()
            .map(|pairs| pairs[scoring])
            .fold(Pair::default(), |sum, pair| Pair {
                squares: [
                    sum.squares[0] + pair.squares[0],
                    sum.squares[1] + pair.squares[1],
                ],
                products: sum.products + pair.products,
                ..sum
            });
        step_up(pooled.correlation())
    });
    let (weighing, ..) = &mut own;
    weighing.fit_rows(sample.rows, crew)?;
    Ok(CrossReliability {
        estimate,
        baseline,
        apparent: weighing.weigher.split_half(&weighing.sample),
    })
}
