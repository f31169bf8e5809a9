//! The criterion's regression on all the items, by empirical Bayes.
//!
//! The slopes are a ridge, for what many items share, plus a few single effects (as in Wang and
//! others' SuSiE), for what one item alone carries.

use super::spectrum::Spectrum;
use crate::TINY;
use crate::kernels::{Matrix, add_scaled, combine_rows, dot};

/// The share of the criterion that all items explain is one of this many, each as likely.
const GRID: usize = 50;
/// The share of the criterion's variance expected of a single effect.
const EFFECT_SIZE: f64 = 0.02;
const N_EFFECTS: usize = 5;
const N_SWEEPS: usize = 2;

pub struct Posterior {
    pub slopes: Vec<f64>,
    /// The noise's variance, and along each axis the slopes' variance as a multiple of it.
    pub noise: f64,
    pub doubts: Vec<f64>,
    /// The odds of R², by which the priors are multiplied.
    pub odds: f64,
}

/// The criterion has `df` for its sum of squares, and `products` with
/// the items. `priors` is the slopes' prior variance along each axis when R² is a half.
pub fn posterior(
    spectrum: &Spectrum,
    priors: &[f64],
    variances: &[f64],
    products: &[f64],
    df: f64,
) -> Posterior {
    let lengths: Vec<f64> = spectrum
        .squares
        .iter()
        .map(|squares| squares.sqrt())
        .collect();
    // The criterion along each axis, less whatever the single effects account for.
    let mut rest = spectrum.project(products);
    rest.iter_mut()
        .zip(&lengths)
        .for_each(|(rest, length)| *rest /= length);
    let ridge = Ridge::new(
        &spectrum.squares,
        priors,
        (df - dot(&rest, &rest)).max(TINY * df),
        df,
    );
    let mut effects = vec![(vec![0.0; products.len()], vec![0.0; rest.len()]); N_EFFECTS];
    for _ in 0..N_SWEEPS {
        let (left, noise, _) = ridge.fit(&rest);
        let information = spectrum.diagonal(
            spectrum
                .squares
                .iter()
                .zip(&left)
                .map(|(squares, left)| squares * left / noise),
        );
        for (slopes, fitted) in &mut effects {
            add_scaled(&mut rest, 1.0, fitted);
            let score = spectrum.combine(
                (0..rest.len()).map(|axis| lengths[axis] * left[axis] * rest[axis] / noise),
            );
            *slopes = single_effect(&score, &information, variances);
            *fitted = spectrum.project(slopes);
            fitted
                .iter_mut()
                .zip(&lengths)
                .for_each(|(fitted, length)| *fitted *= length);
            add_scaled(&mut rest, -1.0, fitted);
        }
    }
    let (left, noise, odds) = ridge.fit(&rest);
    let mut slopes = spectrum
        .combine((0..rest.len()).map(|axis| (1.0 - left[axis]) * rest[axis] / lengths[axis]));
    effects
        .iter()
        .for_each(|effect| add_scaled(&mut slopes, 1.0, &effect.0));
    let doubts = left
        .iter()
        .zip(&spectrum.squares)
        .map(|(left, squares)| (1.0 - left) / squares)
        .collect();
    Posterior {
        slopes,
        noise,
        doubts,
        odds,
    }
}

/// R² over 1 - R² at one step of the grid.
fn odds(step: usize) -> f64 {
    (step as f64 + 0.5) / (GRID as f64 - step as f64 - 0.5)
}

/// Ridges of every strength on the grid.
struct Ridge {
    /// For each strength, the share of the criterion that it leaves as noise along each axis.
    left: Matrix<f64>,
    log_determinants: Vec<f64>,
    /// The criterion's sum of squares off the axes.
    unseen: f64,
    df: f64,
}

impl Ridge {
    fn new(squares: &[f64], priors: &[f64], unseen: f64, df: f64) -> Self {
        let mut left = Matrix::zeros(GRID, squares.len());
        let fill = |step| {
            let (odds, row) = (odds(step), left.row_mut(step));
            for ((left, squares), prior) in row.iter_mut().zip(squares).zip(priors) {
                *left = (1.0 + odds * squares * prior).recip();
            }
            // One logarithm serves eight shares, whose product cannot underflow.
            row.chunks(8)
                .map(|shares: &[f64]| shares.iter().product::<f64>().ln())
                .sum()
        };
        let log_determinants = (0..GRID).map(fill).collect();
        Self {
            left,
            log_determinants,
            unseen,
            df,
        }
    }

    /// The shares left, the noise's variance and the odds, averaged over the strengths by marginal likelihood.
    fn fit(&self, seen: &[f64]) -> (Vec<f64>, f64, f64) {
        let seen: Vec<f64> = seen.iter().map(|seen| seen * seen).collect();
        let squares: Vec<f64> = (0..GRID)
            .map(|step| dot(self.left.row(step), &seen) + self.unseen)
            .collect();
        let logs = self.log_determinants.iter().zip(&squares);
        let chances = softmax(
            logs.map(|(log, squares)| (log - self.df * squares.ln()) / 2.0)
                .collect(),
        );
        (
            combine_rows::<false>(&self.left, &chances),
            dot(&chances, &squares) / self.df,
            chances
                .iter()
                .enumerate()
                .map(|(step, chance)| chance * odds(step))
                .sum(),
        )
    }
}

/// The posterior mean slopes if just one item matters, and each is as likely to be that one.
fn single_effect(score: &[f64], information: &[f64], variances: &[f64]) -> Vec<f64> {
    let item = |((score, information), variance): ((&f64, &f64), &f64)| {
        let prior = EFFECT_SIZE / variance;
        let slope = score * prior / (1.0 + prior * information);
        (
            slope,
            (slope * score - (1.0 + prior * information).ln()) / 2.0,
        )
    };
    let (slopes, logs): (Vec<f64>, _) = score
        .iter()
        .zip(information)
        .zip(variances)
        .map(item)
        .unzip();
    slopes
        .iter()
        .zip(softmax(logs))
        .map(|(slope, chance)| slope * chance)
        .collect()
}

fn softmax(mut logs: Vec<f64>) -> Vec<f64> {
    let top = crate::kernels::extremes(&logs).1;
    logs.iter_mut().for_each(|log| *log = (*log - top).exp());
    let share = crate::kernels::sum(&logs).recip();
    logs.iter_mut().for_each(|odds| *odds *= share);
    logs
}
