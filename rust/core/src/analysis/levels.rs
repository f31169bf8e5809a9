//! An item's figures from counts of its responses at each total. This serves number right and sums
//! of ratings, whose totals are few.

use super::{ItemFigures, N_GROUPS, Numbering, ResponseSums, cut_at, group_of, rounded};
use crate::kernels::{Pair, extremes};
use crate::scoring::Block;

/// With fewer people than this for each possible total, counting saves nothing.
const LEAST_PER_LEVEL: usize = 4;

/// People by their whole totals.
pub struct Levels<'a> {
    rows: &'a [u32],
    /// How far each person's total is above the lowest.
    levels: Vec<u32>,
    lowest: f64,
    n_levels: usize,
}

/// People who have one total, and gave one response.
struct Pattern {
    count: usize,
    response: usize,
    earned: f64,
    rest: f64,
}

impl<'a> Levels<'a> {
    /// From the `totals` of those in `rows`. None unless they are whole, and close together.
    pub fn of(totals: &[f64], rows: &'a [u32]) -> Option<Self> {
        let (lowest, highest) = extremes(totals);
        let are_close = (highest - lowest) * (LEAST_PER_LEVEL as f64) < rows.len() as f64;
        let is_whole = |&total: &f64| total == f64::from(total as i32);
        (are_close && totals.iter().all(is_whole)).then(|| Self {
            rows,
            levels: totals.iter().map(|total| (total - lowest) as u32).collect(),
            lowest,
            n_levels: (highest - lowest) as usize + 1,
        })
    }

    /// None for an item whose responses have no codes.
    pub fn analyze(
        &self,
        block: &Block,
        item: usize,
        numbering: &Numbering,
    ) -> Option<ItemFigures> {
        let worth = block.table(item)?;
        let mut places = block.table_by(item, &numbering.rule)?;
        places[0] = numbering.n_options as f64;
        let counts = block.cross_tabulate(item, self.rows, &self.levels, self.n_levels);
        let mut patterns = Vec::new();
        for (level, counts) in counts.iter().enumerate() {
            for ((&count, &earned), place) in counts.iter().zip(worth).zip(places) {
                if count > 0 {
                    if place.is_nan() {
                        return None;
                    }
                    patterns.push(Pattern {
                        count: count as usize,
                        response: place.round_ties_even() as usize,
                        earned,
                        rest: rounded(self.lowest + level as f64 - earned),
                    });
                }
            }
        }
        patterns.sort_by(|a, b| a.rest.total_cmp(&b.rest));
        let cuts = cuts(&patterns, self.rows.len());
        let mut cells = vec![ResponseSums::default(); (numbering.n_options + 1) * N_GROUPS];
        for pattern in &patterns {
            let cell = pattern.response * N_GROUPS + group_of(pattern.rest, &cuts) as usize;
            cells[cell].add(pattern.count as f64, pattern.rest, pattern.earned);
        }
        Some(ItemFigures::of(
            &pair(&patterns, self.rows.len() as f64),
            &cells,
        ))
    }
}

/// The rest score at which each group but the first begins. `patterns` are in order of that score.
fn cuts(patterns: &[Pattern], n: usize) -> [f64; N_GROUPS - 1] {
    let mut cuts = [0.0; N_GROUPS - 1];
    let mut n_below = 0;
    for tied in patterns.chunk_by(|a, b| a.rest == b.rest) {
        let ranks = n_below..n_below + tied.iter().map(|pattern| pattern.count).sum::<usize>();
        for (before, cut) in cuts.iter_mut().enumerate() {
            if ranks.contains(&((before + 1) * n / N_GROUPS)) {
                *cut = cut_at(tied[0].rest, ranks.start + ranks.end, before, n);
            }
        }
        n_below = ranks.end;
    }
    cuts
}

/// The item's scores paired with the rest scores.
fn pair(patterns: &[Pattern], n: f64) -> Pair {
    let sum = |term: &dyn Fn(f64, f64) -> f64| -> f64 {
        let terms = patterns
            .iter()
            .map(|pattern| pattern.count as f64 * term(pattern.earned, pattern.rest));
        terms.sum()
    };
    let item = sum(&|x, _| x) / n;
    let rest = sum(&|_, y| y) / n;
    Pair {
        n,
        means: [item, rest],
        squares: [
            Pair::beyond_rounding(sum(&|x, _| (x - item).powi(2)), n, item),
            Pair::beyond_rounding(sum(&|_, y| (y - rest).powi(2)), n, rest),
        ],
        products: sum(&|x, y| (x - item) * (y - rest)),
    }
}
