//! Chosen options, kept item by item, which is how option weights are worked out.

use super::{Responses, Sheet};
use crate::kernels::{self, Matrix, vectorized};
use crate::{Crew, Result};

/// A code for each item and person, 0 being the blank. Each item's run is padded with blanks.
#[derive(Default)]
pub struct Choices {
    codes: Matrix<u8>,
    n_people: usize,
}

impl Choices {
    fn blank(n_items: usize, n_people: usize) -> Self {
        Self {
            codes: Matrix::zeros(n_items, n_people.next_multiple_of(64)),
            n_people,
        }
    }

    /// Also returns the number that code 0 would stand for. None unless the responses fit codes.
    pub fn new(sheet: &Sheet, crew: &Crew) -> Result<Option<(Self, f64)>> {
        let Some(responses) = Responses::as_codes(sheet, crew)? else {
            return Ok(None);
        };
        let mut choices = Self::blank(sheet.n_items, sheet.n_people);
        let (from, stride) = (responses.codes.with_slack(), choices.padded_people());
        kernels::transpose(
            from,
            sheet.n_items,
            sheet.n_people,
            sheet.n_items,
            choices.codes.cells_mut(),
            stride,
        );
        Ok(Some((choices, responses.origin(0))))
    }

    pub fn n_people(&self) -> usize {
        self.n_people
    }

    pub fn padded_people(&self) -> usize {
        self.codes.columns()
    }

    pub fn n_items(&self) -> usize {
        self.codes.rows()
    }

    pub fn item(&self, item: usize) -> &[u8] {
        self.codes.row(item)
    }

    /// A bit for each code that somebody gave to the item, the blank aside.
    pub fn seen(&self, item: usize) -> u128 {
        let codes = self.item(item);
        let top = vectorized!(codes.iter().fold(0, |top, &code| code.max(top)));
        let counts = &mut [0.0; 128][..usize::from(top)];
        kernels::option_counts(codes, counts);
        counts
            .iter()
            .zip(1..)
            .map(|(&count, code)| u128::from(count > 0.0) << code)
            .sum()
    }

    /// Numbers each item's options from 1, in the order of its list of codes.
    pub fn recoded(&self, options: &[Vec<u8>]) -> Self {
        let mut recoded = Self::blank(self.n_items(), self.n_people);
        for (item, options) in options.iter().enumerate() {
            kernels::recode(self.item(item), options, recoded.codes.row_mut(item));
        }
        recoded
    }

    /// Becomes the people in `rows` of `all`.
    pub fn gather(&mut self, all: &Self, rows: &[u32]) {
        self.codes
            .reshape(all.n_items(), rows.len().next_multiple_of(64));
        self.n_people = rows.len();
        for item in 0..all.n_items() {
            let (codes, padding) = self.codes.row_mut(item).split_at_mut(rows.len());
            kernels::gather(all.item(item), rows, codes);
            padding.fill(0);
        }
    }
}
