//! Some people's responses to a key's items, read once as bytes.
//!
//! A rule is applied once to each of the first few codes, and people look theirs up. An item with
//! any other response is scored from the sheet.

use std::ops::Range;

use super::{BLOCK, Scoring};
use crate::kernels::{
    LONG_TABLE, Matrix, Numbers, add_scaled, table_width, total_weights, transpose, vectorized,
    write_weights,
};
use crate::key::Rule;
use crate::{Error, Executor, Result};

/// The bounds on the response that code 1 stands for. Lower responses are scored from the sheet.
const LOWEST_START: i32 = -10;
const HIGHEST_START: i32 = 1;

/// The codes in a cache line, and so the people whose rows are transposed at once.
const LINE: usize = 64;

/// People at a time, for an item that is scored from the sheet. Their responses fit on the stack.
const RUN: usize = 128;

/// What each code is worth, or NaN if it is refused.
pub type CodeTable = [f64; LONG_TABLE];

/// A code is 0 for a blank, 1 for the response `low`, 2 for the next, and so on.
pub struct Block<'a> {
    scoring: &'a Scoring<'a>,
    low: i32,
    /// For each of the key's rules.
    tables: Vec<CodeTable>,
    people: Range<usize>,
    /// A row for each of the key's items or, if whole rows were read, for each of the sheet's.
    codes: Matrix<u8>,
    /// The highest code of each of the key's items.
    highest: Vec<u8>,
    reads_rows: bool,
    /// Holds a few people's rows until they are transposed.
    rows: Matrix<u8>,
}

impl<'a> Block<'a> {
    pub fn new(scoring: &'a Scoring) -> Self {
        let Scoring { key, columns, .. } = scoring;
        // Starting from the lowest response that is expected keeps the tables short.
        let lowest = key.rules.iter().filter_map(Rule::lowest).reduce(f64::min);
        let low = lowest
            .map_or(0, |lowest| lowest as i32)
            .clamp(LOWEST_START, HIGHEST_START);
        Self {
            scoring,
            low,
            tables: key.rules.iter().map(|rule| tabulate(rule, low)).collect(),
            people: 0..0,
            codes: Matrix::default(),
            highest: vec![0; columns.len()],
            reads_rows: scoring.reads_rows(),
            rows: Matrix::default(),
        }
    }

    pub fn read(&mut self, people: Range<usize>, executor: &Executor) -> Result<()> {
        let Scoring { sheet, columns, .. } = *self.scoring;
        let n_rows = if self.reads_rows {
            sheet.n_items
        } else {
            columns.len()
        };
        self.people = people.clone();
        // Rows that are an odd number of cache lines apart do not crowd into a few of its sets.
        let width = people.len().next_multiple_of(LINE) | LINE;
        self.codes.reshape(n_rows, width);
        for first in people.clone().step_by(BLOCK) {
            if first > people.start {
                executor.check()?;
            }
            let some = first..people.end.min(first + BLOCK);
            if self.reads_rows {
                self.read_rows(some);
            } else {
                self.read_columns(some);
            }
        }
        for place in 0..columns.len() {
            let codes = self.codes(place);
            self.highest[place] = vectorized!(codes.iter().fold(0, |most, &code| code.max(most)));
        }
        Ok(())
    }

    fn read_rows(&mut self, people: Range<usize>) {
        let sheet = self.scoring.sheet;
        let width = self.codes.columns();
        let order: [u32; LINE] = std::array::from_fn(|row| row as u32);
        for top in people.clone().step_by(order.len()) {
            let order = &order[..order.len().min(people.end - top)];
            self.rows.reshape(order.len(), sheet.n_items);
            let rows = self.rows.cells_mut();
            (sheet.numbers).codes(top * sheet.n_items, self.low, sheet.blanks, rows);
            let out = &mut self.codes.cells_mut()[top - self.people.start..];
            transpose(self.rows.view(), order, 0..sheet.n_items, out, width);
        }
    }

    fn read_columns(&mut self, people: Range<usize>) {
        let Scoring { sheet, columns, .. } = *self.scoring;
        let mut floats = vec![0.0; if sheet.by_item { 0 } else { people.len() }];
        for (place, &item) in columns.iter().enumerate() {
            let out = &mut self.codes.row_mut(place)[people.start - self.people.start..];
            let out = &mut out[..people.len()];
            if sheet.by_item {
                let start = item * sheet.n_people + people.start;
                sheet.numbers.codes(start, self.low, sheet.blanks, out);
            } else {
                sheet.column(item, people.start, &mut floats);
                (&floats[..]).codes(0, self.low, &[], out);
            }
        }
    }

    /// Those of the item at a place in the key.
    #[inline(always)]
    pub fn codes(&self, place: usize) -> &[u8] {
        &self.padded_codes(place)[..self.people.len()]
    }

    #[inline(always)]
    fn padded_codes(&self, place: usize) -> &[u8] {
        let column = self.scoring.columns[place];
        self.codes.row(if self.reads_rows { column } else { place })
    }

    /// What each code is worth by any `rule`, if the item at a place has no code past the table.
    pub fn table_by(&self, place: usize, rule: &Rule) -> Option<CodeTable> {
        self.table(place).map(|_| tabulate(rule, self.low))
    }

    /// The same by the item's own rule, and no longer than its codes need.
    pub fn table(&self, place: usize) -> Option<&[f64]> {
        self.tables[place].get(..table_width(usize::from(self.highest[place]) + 1))
    }

    /// Writes what each person's response to an item is worth.
    pub fn score(&self, place: usize, worth: &mut [f64]) -> Result<()> {
        let rule = &self.scoring.key.rules[place];
        self.apply(place, rule, self.table(place), worth)
    }

    /// The same by any `rule`.
    pub fn score_by(&self, place: usize, rule: &Rule, worth: &mut [f64]) -> Result<()> {
        let table = self.table_by(place, rule);
        self.apply(place, rule, table.as_ref().map(|table| &table[..]), worth)
    }

    fn apply(
        &self,
        place: usize,
        rule: &Rule,
        table: Option<&[f64]>,
        worth: &mut [f64],
    ) -> Result<()> {
        let sheet = self.scoring.sheet;
        let item = self.scoring.columns[place];
        assert_eq!(worth.len(), self.people.len());
        if let Some(table) = table {
            write_weights(self.padded_codes(place), table, worth);
        } else {
            let mut responses = [0.0; RUN];
            for (worth, first) in worth.chunks_mut(RUN).zip(self.people.clone().step_by(RUN)) {
                let responses = &mut responses[..worth.len()];
                sheet.column(item, first, responses);
                vectorized!(rule.value(responses, worth));
            }
        }
        if !has_nan(worth) {
            return Ok(());
        }
        let person = self.people.start + worth.iter().take_while(|worth| !worth.is_nan()).count();
        let mut response = [0.0];
        sheet.column(item, person, &mut response);
        Err(Error::Response {
            person,
            item,
            problem: rule.problem(response[0]),
        })
    }

    /// Each person's score. Either way, the items are added in the key's order.
    pub fn totals<'b>(&self, scratch: &'b mut Vec<f64>) -> Result<&'b [f64]> {
        let n = self.people.len();
        let places = 0..self.tables.len();
        scratch.resize(n.next_multiple_of(LINE), 0.0);
        let tabled = |place| Some((self.padded_codes(place), self.table(place)?));
        if let Some(items) = places.clone().map(tabled).collect::<Option<Vec<_>>>() {
            total_weights(&items, 0, scratch);
            if !has_nan(&scratch[..n]) {
                return Ok(&scratch[..n]);
            }
        }
        let mut worth = vec![0.0; n];
        scratch.fill(0.0);
        for place in places {
            self.score(place, &mut worth)?;
            add_scaled(scratch, 1.0, &worth);
        }
        Ok(&scratch[..n])
    }

    /// Adds the number of items that each person answered.
    pub fn count_answers(&self, counts: &mut [u32]) {
        let n_items = self.tables.len();
        let step = usize::from(u8::MAX);
        // Counting in bytes takes four times as many people at once.
        for first in (0..n_items).step_by(step) {
            let mut bytes = vec![0u8; counts.len()];
            vectorized!({
                for place in first..n_items.min(first + step) {
                    for (count, &code) in bytes.iter_mut().zip(self.codes(place)) {
                        *count += code.min(1);
                    }
                }
                for (count, &more) in counts.iter_mut().zip(&bytes) {
                    *count += u32::from(more);
                }
            });
        }
    }

    /// How many of each class gave each code to an item that has a [`Self::table`]. The people
    /// are those at some `places` in the block.
    pub fn cross_tabulate(
        &self,
        item: usize,
        places: &[u32],
        classes: &[u32],
        n_classes: usize,
    ) -> Vec<[u32; LONG_TABLE]> {
        let codes = self.codes(item);
        let mut counts = vec![[0; LONG_TABLE]; n_classes];
        for (&place, &class) in places.iter().zip(classes) {
            counts[class as usize][usize::from(codes[place as usize]) % LONG_TABLE] += 1;
        }
        counts
    }
}

fn tabulate(rule: &Rule, low: i32) -> CodeTable {
    let mut responses: CodeTable = std::array::from_fn(|code| f64::from(low - 1 + code as i32));
    responses[0] = f64::NAN;
    let mut table = [0.0; LONG_TABLE];
    rule.value(&responses, &mut table);
    table
}

fn has_nan(values: &[f64]) -> bool {
    vectorized!(values.iter().fold(false, |any, value| any | value.is_nan()))
}
