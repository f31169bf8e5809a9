//! Classical item analysis: each item, and each of its options, against the rest of the test.

mod levels;
mod people;

use std::sync::OnceLock;

use levels::Levels;
use people::{Column, RankedPeople};

use crate::forms::{Forms, Link};
use crate::kernels::Pair;
use crate::key::Rule;
use crate::reliability::alpha;
use crate::scoring::{Block, Scoring};
use crate::{Executor, Result};

/// A trace divides people into this many groups by their rest scores, unless ties make it fewer.
const N_GROUPS: usize = 5;

/// Analysing a response takes about as long as visiting this many.
const COST_PER_RESPONSE: usize = 8;

/// Rest scores are rounded to one part in this, so that rounding error does not break their ties.
const PRECISION: f64 = 1e9;

/// An item's options.
pub struct Numbering {
    /// It scores a response by its place among them, from 0.
    pub rule: Rule,
    pub n_options: usize,
}

pub struct Analysis {
    pub alpha: f64,
    pub items: Vec<ItemFigures>,
}

/// A figure that is undefined is NaN.
#[derive(Clone, Default)]
pub struct ItemFigures {
    pub mean: f64,
    pub rest_r: f64,
    pub alpha_if_deleted: f64,
    /// For each option, and last the blank.
    pub responses: Vec<Response>,
    pub trace: Vec<ScoreGroup>,
    /// The sums of squares of the item's scores and of the rest scores.
    item_squares: f64,
    rest_squares: f64,
}

#[derive(Clone)]
pub struct Response {
    pub count: usize,
    pub mean_rest: f64,
    /// The point-biserial correlation of giving it with the rest score.
    pub rest_r: f64,
    /// Whether anyone scored above 0 by it.
    pub scores: bool,
}

/// People with similar rest scores.
#[derive(Clone)]
pub struct ScoreGroup {
    pub mean_rest: f64,
    /// How many gave each response.
    pub counts: Vec<usize>,
}

/// Analyses the people in `rows`. With `forms`, each item's figures come from those who were shown
/// it, and there is no alpha.
pub fn analyze(
    scoring: &Scoring,
    numberings: &[Numbering],
    rows: &[u32],
    forms: Option<(&Forms, &[Link])>,
    executor: &Executor,
) -> Result<Analysis> {
    let mut block = Block::new(scoring);
    let n_items = numberings.len();
    block.read(0..scoring.sheet.n_people, executor)?;
    let mut scratch = Vec::new();
    let by_row = block.totals(&mut scratch)?;
    let totals = Vec::from_iter(rows.iter().map(|&row| by_row[row as usize]));
    let levels = Levels::of(&totals, rows).filter(|_| forms.is_none());
    let people = OnceLock::new();

    let mut items = vec![ItemFigures::default(); n_items];
    executor.share(
        COST_PER_RESPONSE * rows.len() * n_items,
        items.iter_mut().zip(numberings).enumerate(),
        &mut Column::default(),
        Column::default,
        |column, (item, (out, numbering)), _| {
            let counted =
                (levels.as_ref()).and_then(|levels| levels.analyze(&block, item, numbering));
            *out = match counted {
                Some(found) => found,
                None => {
                    let people = people.get_or_init(|| RankedPeople::new(by_row, rows, forms));
                    people.analyze(&block, item, numbering, column)?
                }
            };
            Ok(())
        },
    )?;
    if forms.is_some() {
        let alpha = f64::NAN;
        return Ok(Analysis { alpha, items });
    }
    let within: f64 = items.iter().map(|item| item.item_squares).sum();
    for item in &mut items {
        item.alpha_if_deleted = alpha(n_items - 1, within - item.item_squares, item.rest_squares);
    }
    let alpha = alpha(n_items, within, Pair::of(&totals, &totals).squares[0]);
    Ok(Analysis { alpha, items })
}

#[inline(always)]
fn rounded(rest: f64) -> f64 {
    (rest * PRECISION).round_ties_even() / PRECISION
}

/// The cut that has so many `before` it, if the rest score at its rank is `value`.
/// People who tie go together, by their middle rank among `n`, which is half of `twice_middle`.
fn cut_at(value: f64, twice_middle: usize, before: usize, n: usize) -> f64 {
    let belongs_above = N_GROUPS * twice_middle >= 2 * (before + 1) * n;
    if belongs_above {
        value
    } else {
        value.next_up()
    }
}

#[inline(always)]
fn group_of(rest: f64, cuts: &[f64; N_GROUPS - 1]) -> u32 {
    cuts.iter().map(|&cut| u32::from(rest >= cut)).sum()
}

/// Sums over those in one group who gave one response.
#[derive(Clone, Copy, Default)]
struct ResponseSums {
    count: f64,
    rests: f64,
    /// Of the item's scores above 0.
    credit: f64,
}

impl ResponseSums {
    #[inline(always)]
    fn add(&mut self, count: f64, rest: f64, earned: f64) {
        self.count += count;
        self.rests += count * rest;
        self.credit += if earned > 0.0 { earned } else { 0.0 };
    }
}

impl ItemFigures {
    /// From its scores paired with the rest scores, and each response's cells for the groups.
    fn of(pair: &Pair, cells: &[ResponseSums]) -> Self {
        let varies = pair.squares.map(|squares| squares > 0.0);
        let response = |cells: &[ResponseSums]| {
            let n: f64 = cells.iter().map(|cell| cell.count).sum();
            let mean_rest = cells.iter().map(|cell| cell.rests).sum::<f64>() / n;
            let scale = (n * pair.n / (pair.n - n) / pair.squares[1]).sqrt();
            let is_defined = n < pair.n && varies[1];
            Response {
                count: n as usize,
                mean_rest,
                rest_r: if is_defined {
                    (mean_rest - pair.means[1]) * scale
                } else {
                    f64::NAN
                },
                scores: cells.iter().any(|cell| cell.credit > 0.0),
            }
        };
        let group = |group: usize| {
            let cells = cells[group..].iter().step_by(N_GROUPS);
            let counts = Vec::from_iter(cells.clone().map(|cell| cell.count as usize));
            let sum: f64 = cells.map(|cell| cell.rests).sum();
            let size: usize = counts.iter().sum();
            let mean_rest = sum / size as f64;
            (size > 0).then_some(ScoreGroup { mean_rest, counts })
        };
        Self {
            mean: pair.means[0],
            rest_r: if varies == [true; 2] {
                pair.correlation()
            } else {
                f64::NAN
            },
            alpha_if_deleted: f64::NAN,
            responses: cells.chunks(N_GROUPS).map(response).collect(),
            trace: (0..N_GROUPS).filter_map(group).collect(),
            item_squares: pair.squares[0],
            rest_squares: pair.squares[1],
        }
    }
}
