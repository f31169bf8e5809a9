//! Differential item functioning: whether groups with like total scores differ on an item.

use crate::forms::{Equating, Forms, Link};
use crate::kernels::{Pair, extremes};
use crate::mantel::{Class, Comparison, ScoreSums};
use crate::scoring::{Block, Scoring};
use crate::{Executor, Result};

/// For totals other than number right, which may all differ.
const STRATA_PER_SD: f64 = 10.0;

/// The flags mostly settle in two or three rounds, but an item on a border can go to and fro.
const MOST_ROUNDS: usize = 5;

/// Scoring and tallying a response takes about as long as visiting this many.
const COST_PER_RESPONSE: usize = 8;

/// A test, and everyone's responses to it.
pub struct ScoredTest<'a> {
    scoring: &'a Scoring<'a>,
    block: Block<'a>,
    totals: Vec<f64>,
    forms: Option<(&'a Forms, &'a [Link])>,
    /// Whether items are right or wrong, a blank being wrong. A blank rating does not count.
    keyed: bool,
}

/// The rows of the people of two groups, with the focal group first.
struct TwoGroups {
    rows: Vec<u32>,
    n_focal: usize,
}

/// People divided by their totals.
struct Strata {
    /// Each person's. The reference group's are numbered on from the focal group's.
    numbers: Vec<u32>,
    count: usize,
}

impl<'a> ScoredTest<'a> {
    pub fn new(
        scoring: &'a Scoring<'a>,
        forms: Option<(&'a Forms, &'a [Link])>,
        keyed: bool,
        executor: &Executor,
    ) -> Result<Self> {
        let mut block = Block::new(scoring);
        block.read(0..scoring.sheet.n_people, executor)?;
        let totals = block.totals(&mut Vec::new())?.to_vec();
        Ok(Self {
            scoring,
            block,
            totals,
            forms,
            keyed,
        })
    }

    /// Compares the rows of two groups on each item. A total that holds biased items makes fair
    /// ones seem biased the other way, so those that are flagged leave it, and all are judged again.
    pub fn compare(
        &self,
        focal: &[u32],
        reference: &[u32],
        executor: &Executor,
    ) -> Result<Vec<Comparison>> {
        let people = TwoGroups {
            rows: [focal, reference].concat(),
            n_focal: focal.len(),
        };
        let mut left_out = Vec::new();
        let mut found = self.compare_without(&left_out, &people, executor)?;
        for _ in 1..MOST_ROUNDS {
            let flagged = most_flagged(&found);
            if flagged == left_out {
                break;
            }
            left_out = flagged;
            found = self.compare_without(&left_out, &people, executor)?;
        }
        Ok(found)
    }

    /// Matches people on their totals without some items. The item being judged always counts,
    /// or else a gap in ability would pass for bias (Holland and Thayer, 1988).
    fn compare_without(
        &self,
        left_out: &[usize],
        people: &TwoGroups,
        executor: &Executor,
    ) -> Result<Vec<Comparison>> {
        let rules = &self.scoring.key.rules;
        let workspace = || vec![0.0; self.totals.len()];
        let mut scores = workspace();
        let mut totals = Vec::from_iter(people.rows.iter().map(|&row| self.totals[row as usize]));
        let mut is_counted = vec![true; rules.len()];
        for &item in left_out {
            self.block.score(item, &mut scores)?;
            people.add(-1.0, &scores, &mut totals);
            is_counted[item] = false;
        }
        let shared = self.stratify(totals.clone(), people, |item| is_counted[item]);

        let mut found = vec![Comparison::UNKNOWN; rules.len()];
        executor.share(
            COST_PER_RESPONSE * people.rows.len() * rules.len(),
            found.iter_mut().enumerate(),
            &mut scores,
            workspace,
            |scores, (item, found), _| {
                *found = if is_counted[item] {
                    self.compare_item(item, scores, people, &shared)?
                } else {
                    self.block.score(item, scores)?;
                    let mut totals = totals.clone();
                    people.add(1.0, scores, &mut totals);
                    let strata =
                        self.stratify(totals, people, |any| is_counted[any] || any == item);
                    self.compare_item(item, scores, people, &strata)?
                };
                Ok(())
            },
        )?;
        Ok(found)
    }

    /// `totals` are over the items that `is_counted` admits.
    fn stratify(
        &self,
        mut totals: Vec<f64>,
        people: &TwoGroups,
        is_counted: impl Fn(usize) -> bool,
    ) -> Strata {
        if let Some((forms, links)) = self.forms {
            Equating::new(forms, links, is_counted).equate(&people.rows, &mut totals);
        }
        let (least, most) = extremes(&totals);
        let spread = Pair::of(&totals, &totals);
        let sd = (spread.squares[0] / spread.n).sqrt();
        let width = if self.keyed || sd == 0.0 {
            1.0
        } else {
            sd / STRATA_PER_SD
        };
        // Adding this leaves the nearest whole number in the low bits.
        let number = |total: f64| ((total - least) / width + 1.0 / f64::EPSILON).to_bits() as u32;
        let count = number(most) + 1;
        let mut numbers = Vec::from_iter(totals.into_iter().map(number));
        for number in &mut numbers[people.n_focal..] {
            *number += count;
        }
        Strata {
            numbers,
            count: count as usize,
        }
    }

    fn compare_item(
        &self,
        item: usize,
        scores: &mut [f64],
        people: &TwoGroups,
        strata: &Strata,
    ) -> Result<Comparison> {
        let mut cells = vec![ScoreSums::default(); 2 * strata.count];
        match self.block.table(item).filter(|_| self.forms.is_none()) {
            Some(table) => {
                // Code 0 is the blank.
                let first_code = if self.keyed { 0 } else { 1 };
                let counts =
                    (self.block).cross_tabulate(item, &people.rows, &strata.numbers, cells.len());
                for (cell, counts) in cells.iter_mut().zip(counts) {
                    let given = table.iter().zip(counts).skip(first_code);
                    for (&score, count) in given.filter(|&(_, count)| count > 0) {
                        cell.add(score, count.into());
                    }
                }
            }
            None => {
                self.block.score(item, scores)?;
                self.tally_people(item, scores, people, strata, &mut cells);
            }
        }
        let (focal, reference) = cells.split_at(strata.count);
        Ok(Comparison::of(focal, reference, self.keyed))
    }

    fn tally_people(
        &self,
        item: usize,
        scores: &[f64],
        people: &TwoGroups,
        strata: &Strata,
        cells: &mut [ScoreSums],
    ) {
        let codes = self.block.codes(item);
        let shown = self.forms.map(|(forms, _)| (forms, forms.showing(item)));
        let responded = |row: u32| match &shown {
            _ if !self.keyed => codes[row as usize] > 0,
            Some((forms, showing)) => showing[forms.of(row)],
            None => true,
        };
        for (&row, &stratum) in people.rows.iter().zip(&strata.numbers) {
            if responded(row) {
                cells[stratum as usize].add(scores[row as usize], 1.0);
            }
        }
    }
}

impl TwoGroups {
    /// Adds a multiple of `scores`, which are by row, to these people's totals.
    fn add(&self, multiple: f64, scores: &[f64], totals: &mut [f64]) {
        for (total, &row) in totals.iter_mut().zip(&self.rows) {
            *total += multiple * scores[row as usize];
        }
    }
}

/// The items of class B or C, in order. Strong bias can get every item flagged, so they are at
/// most half of the test: those with the largest effects.
fn most_flagged(found: &[Comparison]) -> Vec<usize> {
    let is_flagged = |&item: &usize| matches!(found[item].class, Some(Class::B | Class::C));
    let size = |&item: &usize| found[item].effect.abs();
    let mut items = Vec::from_iter((0..found.len()).filter(is_flagged));
    items.sort_by(|first, second| size(second).total_cmp(&size(first)));
    items.truncate(found.len() / 2);
    items.sort_unstable();
    items
}
