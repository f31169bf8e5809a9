//! The caller's numbers, as they lie in memory.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::kernels::{Matrix, Numbers, Shared, TOP_CODE, transpose, vectorized};
use crate::{Error, Executor, Result};

/// The limits on a sheet. Rows are numbered in 32 bits, twice over in a split, and so are columns.
pub const MOST_PEOPLE: usize = 50_000_000;
pub const MOST_ITEMS: usize = 1_000_000;

/// People by items, of any number type, in either memory order.
#[derive(Clone, Copy)]
pub struct Sheet<'a> {
    pub numbers: &'a dyn Numbers,
    /// The same numbers, if they are bytes or doubles in rows that may be kept rather than copied.
    pub bytes: Option<&'a Shared<u8>>,
    pub doubles: Option<&'a Shared<f64>>,
    pub n_people: usize,
    pub n_items: usize,
    /// Whether each item's numbers lie together, rather than each person's.
    pub by_item: bool,
    /// The codes that mean "no answer", beside NaN.
    pub blanks: &'a [f64],
}

impl Sheet<'_> {
    pub(super) fn check_shape(&self) -> Result<()> {
        let n = self.n_people;
        let p = self.n_items;
        if (1..=MOST_PEOPLE).contains(&n) && (1..=MOST_ITEMS).contains(&p) {
            return Ok(());
        }
        Err(Error::Input(format!(
            "{n} people by {p} items is empty, or past the limits"
        )))
    }

    /// How many people to read at a time: few enough to stay in cache, enough for long runs.
    pub fn block(&self) -> usize {
        let n_items = self.n_items.max(1);
        match self.by_item {
            true => ((1 << 18) / n_items).clamp(512, 4096).next_multiple_of(64) | 64,
            false => ((1 << 14) / n_items).max(16),
        }
    }

    /// One item's responses from person `first` on, with NaN for a blank.
    pub fn column(&self, item: usize, first: usize, out: &mut [f64]) {
        match self.by_item {
            true => self
                .numbers
                .floats(item * self.n_people + first, 1, self.blanks, out),
            false => {
                self.numbers
                    .floats(first * self.n_items + item, self.n_items, self.blanks, out)
            }
        }
    }

    /// For each person, a hash of their responses to each of `N` interleaved shares of the items.
    pub fn hashes<const N: usize>(&self, executor: &Executor) -> Result<Vec<[u64; N]>> {
        let mut hashes = vec![[0u64; N]; self.n_people];
        let mut read = Vec::new();
        for (block, hashes) in hashes.chunks_mut(self.block()).enumerate() {
            executor.check()?;
            read.resize(hashes.len() * self.n_items, 0.0);
            self.floats(block * self.block(), &mut read);
            for (hashes, row) in hashes.iter_mut().zip(read.chunks(self.n_items)) {
                for run in row.chunks(N) {
                    for (hash, &cell) in hashes.iter_mut().zip(run) {
                        // Every NaN is one blank, and -0 is 0.
                        let bits = if cell.is_nan() {
                            1
                        } else {
                            (cell + 0.0).to_bits()
                        };
                        *hash = (*hash ^ bits ^ bits >> 32)
                            .wrapping_mul(0x9E37_79B9_7F4A_7C15)
                            .rotate_left(29);
                    }
                }
            }
        }
        Ok(hashes)
    }

    /// Writes the numbers as they lie, with 255 for a blank. False unless all are small and whole.
    pub fn as_bytes(&self, out: &mut [u8], executor: &Executor) -> Result<bool> {
        /// Cells that stay in the first cache.
        const RUN: usize = 1 << 14;
        let fits = AtomicBool::new(true);
        executor.each(out.len(), out.chunks_mut(RUN).enumerate(), |(run, out)| {
            if fits.load(Relaxed) {
                self.numbers.codes(run * RUN, 0, self.blanks, out);
                let highest = vectorized!(out.iter().fold(0, |most, &code| code.max(most)));
                vectorized!(out.iter_mut().for_each(|code| *code = code.wrapping_sub(1)));
                fits.fetch_and(highest <= TOP_CODE, Relaxed);
            }
            Ok(())
        })?;
        Ok(fits.into_inner())
    }

    /// Whole rows from person `first` on, with NaN for a blank.
    pub(super) fn floats(&self, first: usize, out: &mut [f64]) {
        let people = out.len() / self.n_items;
        let p = self.n_items;
        if !self.by_item {
            return self.numbers.floats(first * p, 1, self.blanks, out);
        }
        // Eight items at a time, so that each row gets a whole cache line.
        let mut columns = vec![0.0; 8 * people];
        for left in (0..p).step_by(8) {
            for (item, column) in (left..p).zip(columns.chunks_mut(people)) {
                self.column(item, first, column);
            }
            for (person, row) in out.chunks_mut(p).enumerate() {
                for (place, cell) in row[left..p].iter_mut().take(8).enumerate() {
                    *cell = columns[place * people + person];
                }
            }
        }
    }

    /// Fills `out` with whole rows from person `first` on, as codes that give `low` a 1.
    pub(super) fn codes(
        &self,
        first: usize,
        low: i32,
        out: &mut Matrix<u8>,
        scratch: &mut Matrix<u8>,
    ) {
        let people = out.rows();
        let p = self.n_items;
        if !self.by_item {
            return self
                .numbers
                .codes(first * p, low, self.blanks, out.cells_mut());
        }
        scratch.reshape(p, people);
        for item in 0..p {
            self.numbers.codes(
                item * self.n_people + first,
                low,
                self.blanks,
                scratch.row_mut(item),
            );
        }
        transpose(
            scratch.view(),
            &Vec::from_iter(0..p as u32),
            0..people,
            out.cells_mut(),
            p,
        );
    }
}
