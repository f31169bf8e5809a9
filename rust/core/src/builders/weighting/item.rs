//! The methods of weighting, and what each does to one item without looking at the others.

use super::reference::Group;

/// The most responses that an item can have, with the blank. Each has a bit of [`Item::right`].
pub const MOST_RESPONSES: usize = u128::BITS as usize;

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    NumberRight,
    /// The correction for guessing.
    Formula,
    /// Guttman's weights, shrunk toward the starting ones.
    Shrunk,
    /// The mean standard score of those who chose the option.
    Guttman,
    /// Clemans' lambda: their total standard score, over the most extreme that so many could have.
    Biserial,
    /// The same total, always over the highest that so many could have.
    Brogden,
    /// The share of the upper group who chose the option.
    Proportion(Group),
    /// That share, less the lower group's.
    VerticalPercent(Group),
    /// Of those in either group who chose the option, the share who are in the upper one.
    HorizontalPercent(Group),
    /// The correlation between choosing the option and the score.
    PointBiserial,
}

impl Method {
    /// Whether the weights depend on the sample.
    pub fn learns(self) -> bool {
        !matches!(self, Self::NumberRight | Self::Formula)
    }

    /// Whether it needs the highest or lowest of the reference scores.
    pub(super) fn ranks(self) -> bool {
        self.learns() && !matches!(self, Self::Shrunk | Self::Guttman | Self::PointBiserial)
    }
}

/// An item's options, which are numbered from 1.
#[derive(Clone, Copy)]
pub struct Item {
    pub n_options: usize,
    /// A bit for each right option. There may be none, as on a questionnaire.
    pub right: u128,
    /// How many options a guesser picks among. A double mark is a response, but not one of these.
    pub n_offered: usize,
    /// -1 if the options run from high to low, 1 if from low to high, and 0 if that is not known.
    pub direction: i8,
}

impl Item {
    pub fn is_right(self, option: usize) -> bool {
        self.right >> option & 1 == 1
    }

    /// The weights before any are learned: number right, or without right answers, the options' order.
    pub fn start(self, method: Method, counts: &[f64], weights: &mut [f64]) {
        let n_right = f64::from(self.right.count_ones());
        let wrong = match method {
            // A blind guess is then worth nothing on average.
            Method::Formula => -n_right / (self.n_offered as f64 - n_right).max(1.0),
            _ => 0.0,
        };
        for (option, weight) in weights.iter_mut().enumerate().skip(1) {
            *weight = match self.right {
                0 if self.direction < 0 => (self.n_options + 1 - option) as f64,
                0 => option as f64,
                _ if self.is_right(option) => 1.0,
                _ => wrong,
            };
        }
        weights[0] = if self.right == 0 {
            mean_weight(counts, weights, |_| true).unwrap_or(0.0)
        } else {
            0.0
        };
    }

    /// Isotonic regression: the right answers take their mean weight, and while a wrong response
    /// lies above that, the highest is pooled with them. The blank counts only with `own_blank`.
    pub(super) fn make_monotone(self, counts: &[f64], own_blank: bool, weights: &mut [f64]) {
        let first = if own_blank { 0 } else { 1 };
        let given = || (first..counts.len()).filter(|&option| counts[option] > 0.0);
        let mut pooled = self.right;
        loop {
            let is_pooled = |option: &usize| pooled >> option & 1 == 1;
            let (total, count) = total_weight(counts, weights, given().filter(is_pooled));
            let highest = given()
                .filter(|option| !is_pooled(option))
                .max_by(|&a, &b| weights[a].total_cmp(&weights[b]));
            match highest {
                Some(option) if count == 0.0 || weights[option] > total / count => {
                    pooled |= 1 << option
                }
                _ => {
                    for option in (0..weights.len()).filter(is_pooled) {
                        weights[option] = total / count.max(1.0);
                    }
                    return;
                }
            }
        }
    }

    /// Gives the mean wrong weight to options that nobody chose, and without `own_blank` to the
    /// blank, when neither may outscore a right answer. Only places before `end` change.
    pub(super) fn fill(self, counts: &[f64], own_blank: bool, end: usize, weights: &mut [f64]) {
        let typical_right = mean_weight(counts, weights, |option| self.is_right(option));
        let mut typical_wrong =
            mean_weight(counts, weights, |option| !self.is_right(option)).unwrap_or(0.0);
        for option in (1..weights.len()).filter(|&option| self.is_right(option)) {
            if let Some(typical) = typical_right.filter(|_| counts[option] == 0.0) {
                weights[option] = typical;
            }
            if !own_blank {
                typical_wrong = typical_wrong.min(weights[option]);
            }
        }
        for (option, weight) in weights[..end].iter_mut().enumerate() {
            if !self.is_right(option) && (counts[option] == 0.0 || (option == 0 && !own_blank)) {
                *weight = typical_wrong;
            }
        }
    }
}

/// The mean weight of the answers given, among the options that `among` admits.
fn mean_weight(counts: &[f64], weights: &[f64], among: impl Fn(usize) -> bool) -> Option<f64> {
    let options = (1..weights.len()).filter(|&option| among(option));
    let (total, count) = total_weight(counts, weights, options);
    (count > 0.0).then(|| total / count)
}

/// The sum of the weights of those who chose any of `options`, and their number.
fn total_weight(
    counts: &[f64],
    weights: &[f64],
    options: impl Iterator<Item = usize>,
) -> (f64, f64) {
    let mut total = 0.0;
    let mut count = 0.0;
    for option in options {
        total += counts[option] * weights[option];
        count += counts[option];
    }
    (total, count)
}
