//! Scoring people with a finished key.
//!
//! A person's items are added one after another, so a score has the same bits in any batch.

mod block;
mod prorating;
mod signs;

use std::ops::Range;

pub(crate) use block::Block;
pub use prorating::Prorating;
use signs::{Signs, SignsScratch};

use crate::kernels::{sum, vectorized};
use crate::key::{Key, Rule};
use crate::responses::Sheet;
use crate::{Executor, Result};

/// People at a time, few enough that one item's scores stay in the first cache.
const BLOCK: usize = 2048;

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

impl Scoring<'_> {
    fn reads_rows(&self) -> bool {
        !self.sheet.by_item && self.sheet.n_items < SPARSE * self.columns.len()
    }

    /// About how many responses scoring visits. Each is read as a code, and then looked up.
    fn cost(&self) -> usize {
        2 * self.sheet.n_people * self.columns.len()
    }

    /// Shows `visit` each item's place in the key, codes and scores, for each block of people.
    /// `start` makes the result of a block, in which `visit` gathers what it will.
    fn each_block<T: Send>(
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
            2 * self.cost(),
            blocks.zip(&mut results),
            &mut workspace(),
            workspace,
            |(block, worth), (people, result), executor| {
                let worth = &mut worth[..people.len()];
                block.read(people, executor)?;
                for place in 0..self.columns.len() {
                    block.score(place, worth)?;
                    visit(result, place, block.codes(place), worth);
                }
                Ok(())
            },
        )?;
        Ok(results)
    }

    /// One person's score and number of answers. The score is NaN if a response is refused.
    fn total(&self, person: usize) -> (f64, u32) {
        let mut response = [0.0];
        let mut worth = [0.0];
        let mut score = 0.0;
        let mut n_answers = 0;
        for (rule, &item) in self.key.rules.iter().zip(self.columns) {
            self.sheet.column(item, person, &mut response);
            rule.value(&response, &mut worth);
            score += worth[0];
            n_answers += u32::from(!response[0].is_nan());
        }
        (score, n_answers)
    }

    /// Each person's score, and the number of items that they answered.
    pub fn totals(&self, executor: &Executor) -> Result<(Vec<f64>, Vec<u32>)> {
        let n = self.sheet.n_people;
        if n <= FEW {
            let (scores, answered): (Vec<f64>, _) = (0..n).map(|person| self.total(person)).unzip();
            if !scores.iter().any(|score| score.is_nan()) {
                return Ok((scores, answered));
            }
        }
        let mut scores = vec![0.0; n];
        let mut answered = vec![0; n];
        let signs = Signs::of(self);
        let blocks = scores.chunks_mut(BLOCK).zip(answered.chunks_mut(BLOCK));
        let workspace = || (Block::new(self), Vec::new(), SignsScratch::default());
        executor.share(
            self.cost(),
            blocks.zip((0..n).step_by(BLOCK)),
            &mut workspace(),
            workspace,
            |(block, sums, scratch), ((scores, answered), first), executor| {
                if (signs.as_ref()).is_some_and(|signs| signs.score(first, scores, scratch)) {
                    answered.fill(self.columns.len() as u32);
                    return Ok(());
                }
                block.read(first..first + scores.len(), executor)?;
                scores.copy_from_slice(block.totals(sums)?);
                block.count_answers(answered);
                Ok(())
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

    /// The key, with each blank counting as its item's mean among these people.
    pub fn mean_filled(&self, executor: &Executor) -> Result<Key> {
        let rules = self.key.rules.iter();
        let key = &Key {
            rules: rules.clone().map(Rule::without_blanks).collect(),
        };
        let means = Scoring { key, ..*self }.means(executor)?;
        let rules = rules.zip(means).map(|(rule, mean)| rule.filled(mean));
        Ok(Key {
            rules: rules.collect(),
        })
    }

    /// Each item's mean score, for a key whose blanks are worth 0, among those who answered it.
    /// It is 0 if nobody did.
    fn means(&self, executor: &Executor) -> Result<Vec<f64>> {
        let blocks = self.each_block(
            executor,
            |_| Vec::new(),
            |items, _, codes, worth| {
                let count = vectorized!(codes.iter().map(|&code| u32::from(code > 0)).sum::<u32>());
                items.push((sum(worth), count));
            },
        )?;
        let mean = |place: usize| {
            let mut sum = 0.0;
            let mut count = 0;
            for (block_sum, block_count) in blocks.iter().map(|items| items[place]) {
                sum += block_sum;
                count += block_count;
            }
            sum / f64::from(count.max(1))
        };
        Ok((0..self.columns.len()).map(mean).collect())
    }
}

/// Takes from the front of `rest` a place for each of some `people`.
fn split_off<'a, T>(rest: &mut &'a mut [T], people: &Range<usize>) -> &'a mut [T] {
    rest.split_off_mut(..people.len()).unwrap_or_default()
}
