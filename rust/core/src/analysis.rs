//! Classical item analysis: each item, and each of its options, against the rest of the test.

use crate::forms::{Equating, Forms, Link};
use crate::kernels::{Pair, extremes, vectorized};
use crate::key::Rule;
use crate::reliability::alpha;
use crate::scoring::{Block, Scoring};
use crate::{Executor, Result};

/// A trace divides people into this many groups by their rest scores, unless ties make it fewer.
const N_GROUPS: usize = 5;

/// Adding this to a whole number leaves it in the low bits, far sooner than a cast does.
const WHOLE: f64 = 1.0 / f64::EPSILON;

pub struct Analysis {
    pub alpha: f64,
    pub items: Vec<Item>,
}

/// A figure that is undefined is NaN.
#[derive(Clone, Default)]
pub struct Item {
    pub mean: f64,
    pub rest_r: f64,
    pub alpha_if_deleted: f64,
    /// For each option, and last the blank.
    pub responses: Vec<Response>,
    pub trace: Vec<Group>,
    /// The sums of squares of the item's scores and of the rest scores.
    squares: [f64; 2],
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
pub struct Group {
    pub mean_rest: f64,
    /// How many gave each response.
    pub counts: Vec<usize>,
}

/// Analyses the people in `rows`. Each item has a rule in `options`, which scores a response by its
/// place, from 0, among so many options. With `forms`, each item's figures come from those who were
/// shown it, and there is no alpha.
pub fn analyze(
    scoring: &Scoring,
    options: &[(Rule, usize)],
    rows: &[u32],
    forms: Option<(&Forms, &[Link])>,
    executor: &Executor,
) -> Result<Analysis> {
    let (totals, n_items) = (scoring.totals(executor)?.0, options.len());
    let equating = forms.map(|(forms, links)| (Equating::new(forms, links, |_| true), links));
    let score = |row: u32| {
        let total = totals[row as usize];
        (equating.as_ref()).map_or(total, |(equating, _)| equating.score(row, total))
    };
    let mut ranked = Vec::from_iter(rows.iter().map(|&row| (score(row), row)));
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    let everyone: Ranked = ranked.into_iter().unzip();
    let mut block = Block::new(scoring);
    block.read(0..totals.len(), executor)?;

    let mut items = vec![Item::default(); n_items];
    let workspace = || (vec![0.0; totals.len()], Column::default());
    executor.share(
        32 * rows.len() * n_items,
        items.iter_mut().enumerate(),
        &mut workspace(),
        workspace,
        |(worth, column), (item, out), _| {
            let viewers = forms.map(|(forms, _)| viewers(forms, item, &everyone));
            let (scores, rows) = viewers.as_ref().unwrap_or(&everyone);
            let Column {
                own, rests, chosen, ..
            } = column;
            block.score(item, &scoring.key.rules[item], worth)?;
            own.clear();
            own.extend(rows.iter().map(|&row| worth[row as usize]));

            let ((numbering, n_options), codes) = (&options[item], block.codes(item));
            block.score(item, numbering, worth)?;
            let blank = *n_options as f64;
            vectorized!(for (place, &code) in worth.iter_mut().zip(codes) {
                *place = if code == 0 {
                    blank
                } else {
                    place.round_ties_even()
                } + WHOLE;
            });
            chosen.clear();
            chosen.extend(rows.iter().map(|&row| worth[row as usize].to_bits() as u32));

            rests.clear();
            match &equating {
                None => rests.extend(scores.iter().zip(&*own).map(|(score, own)| score - own)),
                Some((equating, links)) => {
                    rests.extend(rows.iter().zip(&*own).map(|(&row, &own)| {
                        equating.rest(row, totals[row as usize], &links[item], own)
                    }))
                }
            }
            // Rounded, so that rounding error breaks no ties.
            vectorized!(
                rests
                    .iter_mut()
                    .for_each(|rest| *rest = (*rest * 1e9).round_ties_even() / 1e9)
            );

            *out = column.analyze(scores, n_options + 1);
            Ok(())
        },
    )?;
    if forms.is_some() {
        let alpha = f64::NAN;
        return Ok(Analysis { alpha, items });
    }
    let totals = everyone.0;
    let within: f64 = items.iter().map(|item| item.squares[0]).sum();
    for item in &mut items {
        item.alpha_if_deleted = alpha(n_items - 1, within - item.squares[0], item.squares[1]);
    }
    let alpha = alpha(n_items, within, Pair::of(&totals, &totals).squares[0]);
    Ok(Analysis { alpha, items })
}

/// People's scores on the test, in rising order, and their rows.
type Ranked = (Vec<f64>, Vec<u32>);

/// Those who were shown an item.
fn viewers(forms: &Forms, item: usize, everyone: &Ranked) -> Ranked {
    let has_it = forms.showing(item);
    let ((mut scores, mut rows), mut n) = (everyone.clone(), 0);
    // Without a branch, which could not be foreseen.
    for (&score, &row) in everyone.0.iter().zip(&everyone.1) {
        (scores[n], rows[n]) = (score, row);
        n += usize::from(has_it[forms.of(row)]);
    }
    scores.truncate(n);
    rows.truncate(n);
    (scores, rows)
}

/// One item, among its viewers in the order of their scores on the test.
#[derive(Default)]
struct Column {
    own: Vec<f64>,
    rests: Vec<f64>,
    /// The place of each response.
    chosen: Vec<u32>,
    scratch: Vec<f64>,
}

impl Column {
    fn analyze(&mut self, scores: &[f64], n_responses: usize) -> Item {
        let (pair, cuts) = if self.own.is_empty() {
            let unknown = [f64::NAN];
            (Pair::of(&unknown, &unknown), Default::default())
        } else {
            (Pair::of(&self.own, &self.rests), self.cuts(scores))
        };
        // For each response in each group: the count, and the sums of the rest scores and of the
        // item's scores above 0.
        let mut cells = vec![[0.0; 3]; n_responses * N_GROUPS];
        vectorized!(
            for (cell, &rest) in self.chosen.iter_mut().zip(&self.rests) {
                *cell = *cell * N_GROUPS as u32
                    + cuts.iter().map(|&cut| u32::from(rest >= cut)).sum::<u32>();
            }
        );
        for ((&cell, rest), &own) in self.chosen.iter().zip(&self.rests).zip(&self.own) {
            let sums = &mut cells[cell as usize];
            *sums = [
                sums[0] + 1.0,
                sums[1] + rest,
                sums[2] + if own > 0.0 { own } else { 0.0 },
            ];
        }
        let varies = pair.squares.map(|squares| squares > 0.0);
        let response = |cells: &[[f64; 3]]| {
            let [n, sum, earned] = [0, 1, 2].map(|k| cells.iter().map(|sums| sums[k]).sum::<f64>());
            let mean_rest = sum / n;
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
                scores: earned > 0.0,
            }
        };
        let group = |group: usize| {
            let cells = cells[group..].iter().step_by(N_GROUPS);
            let counts = Vec::from_iter(cells.clone().map(|sums| sums[0] as usize));
            let sum: f64 = cells.map(|sums| sums[1]).sum();
            let size: usize = counts.iter().sum();
            let mean_rest = sum / size as f64;
            (size > 0).then_some(Group { mean_rest, counts })
        };
        Item {
            mean: pair.means[0],
            rest_r: if varies == [true; 2] {
                pair.correlation()
            } else {
                f64::NAN
            },
            alpha_if_deleted: f64::NAN,
            responses: cells.chunks(N_GROUPS).map(response).collect(),
            trace: (0..N_GROUPS).filter_map(group).collect(),
            squares: pair.squares,
        }
    }

    /// The rest score at which each group but the first begins. People who tie go together, by
    /// their middle rank.
    fn cuts(&mut self, scores: &[f64]) -> [f64; N_GROUPS - 1] {
        let (n, near) = (scores.len(), &mut self.scratch);
        near.clear();
        near.extend(
            scores
                .iter()
                .zip(&self.rests)
                .map(|(score, rest)| score - rest),
        );
        let (least, most) = extremes(near);
        std::array::from_fn(|before| {
            let rank = (before + 1) * n / N_GROUPS;
            // Dropping one item cannot change the order of two people who are further apart.
            let reach = most - least + 1e-9 * (scores[rank].abs() + most.abs() + least.abs());
            let low = scores[..rank].partition_point(|&score| score < scores[rank] - reach);
            let high = rank
                + 1
                + scores[rank + 1..].partition_point(|&score| score <= scores[rank] + reach);
            self.rests[low..high].clone_into(near);
            let value = *near.select_nth_unstable_by(rank - low, f64::total_cmp).1;
            let twice_below =
                |&other: &f64| usize::from(other < value) + usize::from(other <= value);
            let twice_middle = 2 * low + vectorized!(near.iter().map(twice_below).sum::<usize>());
            let belongs_above = N_GROUPS * twice_middle >= 2 * (before + 1) * n;
            if belongs_above {
                value
            } else {
                value.next_up()
            }
        })
    }
}
