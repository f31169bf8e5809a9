//! How consistently a key scores people.

use crate::kernels::{Pair, add_scaled};
use crate::scoring::Scoring;
use crate::{Executor, Result};

/// The correlation of two half scores, stepped up to the whole test.
///
/// ```
/// let r = itemkey_core::reliability::split_half(&[1., 2., 3.], &[1., 3., 2.]);
/// assert!((r - 2. / 3.).abs() < 1e-15);
/// ```
pub fn split_half(first: &[f64], second: &[f64]) -> f64 {
    step_up(Pair::of(first, second).correlation())
}

/// Spearman and Brown's formula for a test of twice the length, mirrored below 0.
pub fn step_up(r: f64) -> f64 {
    2.0 * r / (1.0 + r.abs())
}

/// How many times longer a test of `baseline` reliability must be to reach `reliability`.
/// NaN if no length would do.
///
/// ```
/// assert_eq!(itemkey_core::reliability::effective_length(0.75, 0.5), 3.0);
/// ```
pub fn effective_length(reliability: f64, baseline: f64) -> f64 {
    if (0.0..1.0).contains(&reliability) && 0.0 < baseline && baseline < 1.0 {
        reliability * (1.0 - baseline) / (baseline * (1.0 - reliability))
    } else {
        f64::NAN
    }
}

/// Cronbach's alpha, from the items' own sums of squares added up, and that of their total.
/// NaN for a single item, or if everyone has the same total.
pub fn alpha(n_items: usize, within: f64, squares: f64) -> f64 {
    if n_items > 1 && squares > 0.0 {
        n_items as f64 / (n_items - 1) as f64 * (1.0 - within / squares)
    } else {
        f64::NAN
    }
}

/// The reliability of a fixed key in one sample.
pub struct Reliability {
    pub split_half: f64,
    /// NaN if everyone has the same score.
    pub alpha: f64,
    /// The standard error of measurement, from alpha and the scores' SD with divisor n - 1.
    /// NaN where alpha is.
    pub sem: f64,
}

impl Reliability {
    /// Among the people who are `used`. `halves` gives each of the key's items a 0 or a 1.
    pub fn of(
        scoring: &Scoring,
        used: &[bool],
        halves: &[usize],
        executor: &Executor,
    ) -> Result<Self> {
        let blocks = scoring.each_block(
            executor,
            |people| Part::new(&used[people]),
            |part, item, _, worth| part.add(halves[item], worth),
        )?;
        let (mut total, mut second) = (Vec::new(), Vec::new());
        // Each item's mean and sum of squares, merged block by block.
        let mut items = vec![(0.0, 0.0); halves.len()];
        for part in blocks {
            let before = total.len() as f64;
            let share = part.rows.len() as f64 / (before + part.rows.len() as f64);
            for ((mean, squares), new) in items.iter_mut().zip(part.items) {
                let gap = new.0 - *mean;
                *squares += new.1 + gap * gap * share * before;
                *mean += gap * share;
            }
            total.extend(&part.scores[0]);
            second.extend(&part.scores[1]);
        }
        let n = total.len();
        let split_half = split_half(&total, &second);
        add_scaled(&mut total, 1.0, &second);
        let squares = Pair::of(&total, &total).squares[0];
        let within: f64 = items.iter().map(|item| item.1).sum();
        let alpha = alpha(halves.len(), within, squares);
        Ok(Self {
            split_half,
            alpha,
            sem: (squares / (n - 1) as f64 * (1.0 - alpha.clamp(f64::MIN, 1.0))).sqrt(),
        })
    }
}

/// What is gathered from those of one block of people who are used.
struct Part {
    rows: Vec<usize>,
    /// Their scores on each half.
    scores: [Vec<f64>; 2],
    /// Each item's mean and sum of squares.
    items: Vec<(f64, f64)>,
}

impl Part {
    fn new(used: &[bool]) -> Self {
        let rows = Vec::from_iter((0..used.len()).filter(|&row| used[row]));
        let scores = [vec![0.0; rows.len()], vec![0.0; rows.len()]];
        Self {
            rows,
            scores,
            items: Vec::new(),
        }
    }

    fn add(&mut self, half: usize, worth: &[f64]) {
        let worth = match self.rows.len() {
            0 => return,
            n if n == worth.len() => worth,
            _ => &Vec::from_iter(self.rows.iter().map(|&row| worth[row])),
        };
        add_scaled(&mut self.scores[half], 1.0, worth);
        let pair = Pair::of(worth, worth);
        self.items.push((pair.means[0], pair.squares[0]));
    }
}
