//! A finished key: what each response is worth.

use crate::Problem;
use crate::responses::{LARGEST, Scale};

/// How one item is scored.
#[derive(Clone)]
pub enum Rule {
    /// `constant + weight × response`, a blank counting as the response `fill`.
    Linear {
        weight: f64,
        constant: f64,
        fill: f64,
        scale: Option<Scale>,
    },
    /// A weight for each option, and one for the blank.
    Table {
        options: Vec<f64>,
        weights: Vec<f64>,
        blank: f64,
    },
}

impl Rule {
    /// A reversed rating scores `low + high - rating`, times the size of its weight.
    pub fn linear(weight: f64, fill: f64, scale: Option<Scale>) -> Self {
        let constant = scale
            .filter(|_| weight < 0.0)
            .map_or(0.0, |(low, high)| -weight * (low + high));
        Self::Linear {
            weight,
            constant,
            fill,
            scale,
        }
    }

    /// What a blank is worth.
    pub fn blank(&self) -> f64 {
        match *self {
            Self::Linear {
                weight,
                constant,
                fill,
                ..
            } => constant + weight * fill,
            Self::Table { blank, .. } => blank,
        }
    }

    /// Writes what each response is worth, or NaN for one that the rule does not allow.
    #[inline(always)]
    pub(crate) fn value(&self, responses: &[f64], worth: &mut [f64]) {
        match *self {
            Self::Linear {
                weight,
                constant,
                fill,
                scale,
            } => {
                let (low, high) = scale.unwrap_or((-LARGEST, LARGEST));
                for (worth, &response) in worth.iter_mut().zip(responses) {
                    let allowed = if (response < low) | (response > high) {
                        f64::NAN
                    } else {
                        response
                    };
                    *worth = constant + weight * if response.is_nan() { fill } else { allowed };
                }
            }
            Self::Table {
                ref options,
                ref weights,
                blank,
            } => {
                for (worth, response) in worth.iter_mut().zip(responses) {
                    *worth = if response.is_nan() { blank } else { f64::NAN };
                }
                for (&option, &weight) in options.iter().zip(weights) {
                    for (worth, &response) in worth.iter_mut().zip(responses) {
                        *worth = [*worth, weight][usize::from(response == option)];
                    }
                }
            }
        }
    }

    pub(crate) fn problem(&self) -> Problem {
        match *self {
            Self::Linear {
                scale: Some((low, high)),
                ..
            } => Problem::OutsideScale(low, high),
            Self::Linear { .. } => Problem::TooLarge,
            Self::Table { .. } => Problem::UnknownOption,
        }
    }
}

/// A rule for each item of a test.
#[derive(Clone)]
pub struct Key {
    pub rules: Vec<Rule>,
}
