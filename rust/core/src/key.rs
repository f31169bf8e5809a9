//! A finished key: what each response is worth.

use crate::Problem;
use crate::range::Range;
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
        /// What is accepted, if that is not just the scale.
        range: Option<Range>,
    },
    /// A weight for each option, and one for the blank.
    Table {
        options: Vec<f64>,
        weights: Vec<f64>,
        blank: f64,
        /// With a range, any other number that it accepts scores as the nearest option.
        range: Option<Range>,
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
            range: None,
        }
    }

    pub fn set_range(&mut self, accepted: Range) {
        let (Self::Linear { range, .. } | Self::Table { range, .. }) = self;
        *range = Some(accepted);
    }

    /// The numbers that it accepts, unless those are its options alone.
    #[inline(always)]
    pub(crate) fn range(&self) -> Option<Range> {
        match *self {
            Self::Linear { scale, range, .. } => {
                let closed = scale.map_or(Range::ANY, |(low, high)| Range::closed(low, high));
                Some(range.unwrap_or(closed))
            }
            Self::Table { range, .. } => range,
        }
    }

    /// With a blank counting as this response on a line, or having that weight in a table.
    pub(crate) fn filled(&self, value: f64) -> Self {
        let mut rule = self.clone();
        let (Self::Linear { fill: blank, .. } | Self::Table { blank, .. }) = &mut rule;
        *blank = value;
        rule
    }

    /// What scores an answer in the units of [`Self::filled`], and a blank as 0.
    pub(crate) fn without_blanks(&self) -> Self {
        let mut rule = self.filled(0.0);
        if let Self::Linear {
            weight, constant, ..
        } = &mut rule
        {
            *weight = 1.0;
            *constant = 0.0;
        }
        rule
    }

    /// The lowest response that it expects, if it has a scale or options.
    pub(crate) fn lowest(&self) -> Option<f64> {
        match self {
            Self::Linear { scale, .. } => scale.map(|(low, _)| low),
            Self::Table { options, .. } => options.iter().copied().reduce(f64::min),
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
                ..
            } => {
                for (worth, &response) in worth.iter_mut().zip(responses) {
                    *worth = constant + weight * if response.is_nan() { fill } else { response };
                }
            }
            Self::Table {
                ref options,
                ref weights,
                blank,
                range,
            } => {
                for (worth, response) in worth.iter_mut().zip(responses) {
                    *worth = if response.is_nan() { blank } else { f64::NAN };
                }
                for (&option, &weight) in options.iter().zip(weights) {
                    for (worth, &response) in worth.iter_mut().zip(responses) {
                        *worth = [*worth, weight][usize::from(response == option)];
                    }
                }
                if range.is_some() || options.iter().any(|option| option.fract().abs() > 0.0) {
                    score_as_nearest(options, weights, range.is_some(), responses, worth);
                }
            }
        }
        let Some(range) = self.range() else { return };
        if (responses.iter()).fold(false, |any, &response| any | range.excludes(response)) {
            for (worth, &response) in worth.iter_mut().zip(responses) {
                if range.excludes(response) && range.refuses(response) {
                    *worth = f64::NAN;
                }
            }
        }
    }

    /// Why a response was refused.
    pub(crate) fn problem(&self, response: f64) -> Problem {
        match self.range() {
            _ if response.abs() > LARGEST => Problem::TooLarge,
            None => Problem::UnknownOption,
            Some(range) if range.is_open_toward(response) => Problem::LikeACode,
            Some(range) => Problem::OutsideScale(range.low, range.high),
        }
    }
}

/// Scores each response that is no option as the nearest one, or the lower of two. Unless `any`
/// number will do, the two must be the same in single precision, as 0.1 is from some files.
fn score_as_nearest(
    options: &[f64],
    weights: &[f64],
    any: bool,
    responses: &[f64],
    worth: &mut [f64],
) {
    let unscored = worth.iter_mut().zip(responses).filter(|w| w.0.is_nan());
    for (worth, &response) in unscored {
        let distance = |option: f64| ((option - response).abs(), option);
        let numbers = options.iter().zip(weights).filter(|o| !o.0.is_nan());
        let nearest = numbers.reduce(|a, b| {
            if distance(*b.0) < distance(*a.0) {
                b
            } else {
                a
            }
        });
        if let Some((&option, &weight)) = nearest
            && (any || option as f32 == response as f32)
        {
            *worth = weight;
        }
    }
}

/// A rule for each item of a test.
#[derive(Clone)]
pub struct Key {
    pub rules: Vec<Rule>,
}
