//! Scoring people with a finished key.
//!
//! A person's items are added one after another, so a score has the same bits in any batch.

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::kernels::{Lanes, Matrix, Numbers, TABLE_WIDTH, sum, transpose, vectorized};
use crate::key::{Key, Rule};
use crate::responses::Sheet;
use crate::{Error, Executor, Result};

/// People at a time.
const BLOCK: usize = 1024;

/// So few people are scored without blocks, whose setting up would cost more than the scores.
const FEW: usize = 4;

/// Whole rows are read unless the sheet is this many times wider than the key.
const SPARSE: usize = 12;

/// A key and the responses that it is to score: `columns` says where each rule's item is.
pub struct Scoring<'a> {
    pub key: &'a Key,
    pub sheet: Sheet<'a>,
    pub columns: &'a [usize],
}

/// Some people's responses to a key's items, as bytes: 0 for a blank, 1 for a 0, 2 for a 1 and so on.
pub(crate) struct Block<'a> {
    scoring: &'a Scoring<'a>,
    people: Range<usize>,
    /// A row for each of the key's items or, if whole rows were read, for each of the sheet's.
    codes: Matrix<u8>,
    reads_rows: bool,
    /// Holds a few people's rows until they are transposed.
    rows: Matrix<u8>,
}

impl<'a> Block<'a> {
    pub fn new(scoring: &'a Scoring) -> Self {
        let Scoring { sheet, columns, .. } = scoring;
        Self {
            scoring,
            people: 0..0,
            codes: Matrix::default(),
            reads_rows: !sheet.by_item && sheet.n_items < SPARSE * columns.len(),
            rows: Matrix::default(),
        }
    }

    pub fn read(&mut self, people: Range<usize>, executor: &Executor) -> Result<()> {
        let Scoring { sheet, columns, .. } = *self.scoring;
        let (p, width) = (sheet.n_items, people.len().next_multiple_of(64));
        self.people = people.clone();
        self.codes
            .reshape(if self.reads_rows { p } else { columns.len() }, width);
        for (done, first) in people.clone().enumerate().step_by(BLOCK) {
            if done > 0 {
                executor.check()?;
            }
            let n = BLOCK.min(people.end - first);
            if self.reads_rows {
                let order: [u32; 64] = std::array::from_fn(|row| row as u32);
                for top in (0..n).step_by(64) {
                    let order = &order[..64.min(n - top)];
                    self.rows.reshape(order.len(), p);
                    let (start, rows) = ((first + top) * p, self.rows.cells_mut());
                    sheet.numbers.codes(start, 0, sheet.blanks, rows);
                    let out = &mut self.codes.cells_mut()[done + top..];
                    transpose(self.rows.view(), order, 0..p, out, width);
                }
                continue;
            }
            let floats = &mut [0.0; BLOCK][..n];
            for (place, &item) in columns.iter().enumerate() {
                let out = &mut self.codes.row_mut(place)[done..done + n];
                if sheet.by_item {
                    let start = item * sheet.n_people + first;
                    sheet.numbers.codes(start, 0, sheet.blanks, out);
                } else {
                    sheet.column(item, first, floats);
                    (&*floats).codes(0, 0, &[], out);
                }
            }
        }
        Ok(())
    }

    /// Those of the item at a place in the key.
    #[inline(always)]
    pub fn codes(&self, place: usize) -> &[u8] {
        let row = if self.reads_rows {
            self.scoring.columns[place]
        } else {
            place
        };
        &self.codes.row(row)[..self.people.len()]
    }

    /// Writes what each person's response to that item is worth by `rule`.
    pub fn score(&self, place: usize, rule: &Rule, worth: &mut [f64]) -> Result<()> {
        let (item, codes) = (self.scoring.columns[place], self.codes(place));
        assert_eq!(worth.len(), codes.len());
        let is_refused = vectorized!(simd => {
            let highest = codes.iter().fold(0, |highest, &code| code.max(highest));
            if codes.len() > TABLE_WIDTH && usize::from(highest) < TABLE_WIDTH {
                // The rule is applied once to each possible response, and people look theirs up.
                let mut responses: [f64; TABLE_WIDTH] = std::array::from_fn(|code| code as f64 - 1.0);
                responses[0] = f64::NAN;
                let mut table = [0.0; TABLE_WIDTH];
                rule.value(&responses, &mut table);
                let ((codes, last_codes), (worth, last)) = (codes.as_chunks(), worth.as_chunks_mut());
                for (worth, codes) in worth.iter_mut().zip(codes) {
                    simd.look_up(&table, codes).store_array(worth);
                }
                for (worth, &code) in last.iter_mut().zip(last_codes) {
                    *worth = table[usize::from(code)];
                }
            } else {
                let mut responses = [0.0; 128];
                for (worth, first) in worth.chunks_mut(128).zip(self.people.clone().step_by(128)) {
                    let responses = &mut responses[..worth.len()];
                    self.scoring.sheet.column(item, first, responses);
                    rule.value(responses, worth);
                }
            }
            worth.iter().fold(false, |refused, worth| refused | worth.is_nan())
        });
        if !is_refused {
            return Ok(());
        }
        let person = self.people.start + worth.iter().take_while(|worth| !worth.is_nan()).count();
        let mut response = [0.0];
        self.scoring.sheet.column(item, person, &mut response);
        Err(Error::Response {
            person,
            item,
            problem: rule.problem(response[0]),
        })
    }
}

impl Scoring<'_> {
    /// Shows `visit` each item's place in the key, codes and scores, for each block of people.
    /// `start` makes the result of a block, in which `visit` gathers what it will.
    pub(crate) fn each_block<T: Send>(
        &self,
        executor: &Executor,
        start: impl FnMut(Range<usize>) -> T,
        visit: impl Fn(&mut T, usize, &[u8], &[f64]) + Sync,
    ) -> Result<Vec<T>> {
        let n = self.sheet.n_people;
        let blocks = (0..n)
            .step_by(BLOCK)
            .map(|first| first..n.min(first + BLOCK));
        let mut results = Vec::from_iter(blocks.clone().map(start));
        let workspace = || (Block::new(self), vec![0.0; n.min(BLOCK)]);
        executor.share(
            4 * n * self.columns.len(),
            blocks.zip(&mut results),
            &mut workspace(),
            workspace,
            |(block, worth), (people, result), executor| {
                let worth = &mut worth[..people.len()];
                block.read(people, executor)?;
                for (place, rule) in self.key.rules.iter().enumerate() {
                    block.score(place, rule, worth)?;
                    visit(result, place, block.codes(place), worth);
                }
                Ok(())
            },
        )?;
        Ok(results)
    }

    /// One person's score and number of answers. The score is NaN if a response is refused.
    fn total(&self, person: usize) -> (f64, u32) {
        let (mut response, mut worth) = ([0.0], [0.0]);
        let rules = self.key.rules.iter().zip(self.columns);
        rules.fold((0.0, 0), |(score, count), (rule, &item)| {
            self.sheet.column(item, person, &mut response);
            rule.value(&response, &mut worth);
            (score + worth[0], count + u32::from(!response[0].is_nan()))
        })
    }

    /// Each person's score, and the number of items that they answered.
    pub fn totals(&self, executor: &Executor) -> Result<(Vec<f64>, Vec<u32>)> {
        let n = self.sheet.n_people;
        if n <= FEW {
            let found: (Vec<f64>, _) = (0..n).map(|person| self.total(person)).unzip();
            if !found.0.iter().any(|score| score.is_nan()) {
                return Ok(found);
            }
        }
        let (mut scores, mut answered) = (vec![0.0; n], vec![0; n]);
        let (mut unscored, mut uncounted) = (&mut scores[..], &mut answered[..]);
        self.each_block(
            executor,
            |people| {
                (
                    split_off(&mut unscored, &people),
                    split_off(&mut uncounted, &people),
                )
            },
            |(scores, answered), _, codes, worth| {
                vectorized!({
                    scores
                        .iter_mut()
                        .zip(worth)
                        .for_each(|(score, worth)| *score += worth);
                    answered
                        .iter_mut()
                        .zip(codes)
                        .for_each(|(count, &code)| *count += u32::from(code > 0));
                })
            },
        )?;
        Ok((scores, answered))
    }

    /// For each person, the sum of the `sizes` of the items that they left blank.
    pub fn blank_sizes(&self, sizes: &[f64], executor: &Executor) -> Result<Vec<f64>> {
        let blocks = self.each_block(
            executor,
            |people| vec![0.0; people.len()],
            |sums, place, codes, _| {
                vectorized!(for (sum, &code) in sums.iter_mut().zip(codes) {
                    *sum += if code == 0 { sizes[place] } else { 0.0 };
                })
            },
        )?;
        Ok(blocks.concat())
    }

    /// Fills `out`, the key's items by people, with what each response is worth.
    /// A blank is worth more by any `extra` of the person's, times the item's size.
    pub fn item_scores(
        &self,
        extra: Option<&[f64]>,
        sizes: &[f64],
        out: &mut [f64],
        executor: &Executor,
    ) -> Result<()> {
        let mut items = Vec::from_iter(out.chunks_mut(self.sheet.n_people));
        self.each_block(
            executor,
            |people| {
                let out = Vec::from_iter(items.iter_mut().map(|item| split_off(item, &people)));
                (out, extra.map(|extra| &extra[people]))
            },
            |(out, extra), place, codes, worth| {
                out[place].copy_from_slice(worth);
                vectorized!(for ((out, &code), extra) in
                    out[place].iter_mut().zip(codes).zip(extra.unwrap_or(&[]))
                {
                    *out += if code == 0 { extra * sizes[place] } else { 0.0 };
                })
            },
        )?;
        Ok(())
    }

    /// Each item's mean score, for a key whose blanks are worth 0, among those who answered it.
    /// It is 0 if nobody did.
    pub fn means(&self, executor: &Executor) -> Result<Vec<f64>> {
        let blocks = self.each_block(
            executor,
            |_| Vec::new(),
            |items, _, codes, worth| {
                let count = vectorized!(codes.iter().map(|&code| u32::from(code > 0)).sum::<u32>());
                items.push((sum(worth), count));
            },
        )?;
        let mean = |place: usize| {
            let own = blocks.iter().map(|items| items[place]);
            let (sum, count) = own.fold((0.0, 0), |all, own| (all.0 + own.0, all.1 + own.1));
            sum / f64::from(count.max(1))
        };
        Ok((0..self.columns.len()).map(mean).collect())
    }
}

/// Takes from the front of `rest` a place for each of some `people`.
fn split_off<'a, T>(rest: &mut &'a mut [T], people: &Range<usize>) -> &'a mut [T] {
    rest.split_off_mut(..people.len()).unwrap_or_default()
}
