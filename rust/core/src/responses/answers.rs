//! A sample's choices, item by item, and the two passes over them: by people and by items.

use super::Choices;
use crate::kernels::{Matrix, option_sums, recode, total_weights, transpose};
use crate::{Executor, Result};

/// So many responses are gathered too quickly for Ctrl-C to be kept waiting.
const CELLS_UNCHECKED: usize = 1 << 24;

/// The people in one task of a pass by people, and the items in one task of a pass by items.
const BLOCK: usize = 2048;
const BAND: usize = 12;

/// Each item's run is padded with blanks.
#[derive(Default)]
pub struct Answers {
    codes: Matrix<u8>,
    rows: Vec<u32>,
}

impl Answers {
    /// Becomes the people in `rows`. If there are `options`, each item's are numbered from 1 in the
    /// order of its list of codes.
    pub fn gather(
        &mut self,
        all: &Choices,
        options: &[Vec<u8>],
        rows: &[u32],
        executor: &Executor,
    ) -> Result<()> {
        let cells = all.responses().codes.view();
        let p = all.responses().n_items();
        let width = rows.len().next_multiple_of(64);
        self.codes.reshape(p, width);
        rows.clone_into(&mut self.rows);
        // Wide bands read each person's cache lines once.
        let band = p
            .div_ceil(executor.threads_for(rows.len() * p))
            .min(128)
            .next_multiple_of(16);
        let step = CELLS_UNCHECKED / band / 64 * 64;
        let bands = self
            .codes
            .cells_mut()
            .chunks_mut(band * width.max(1))
            .enumerate();
        executor.share(
            rows.len() * p,
            bands,
            &mut (),
            || (),
            |(), (place, out), executor| {
                let items = place * band..p.min(place * band + band);
                for (some, first) in rows.chunks(step).zip((0..).step_by(step)) {
                    if first > 0 {
                        executor.check()?;
                    }
                    transpose(cells, some, items.clone(), &mut out[first..], width);
                }
                for (item, run) in items.zip(out.chunks_mut(width)) {
                    if let Some(options) = options.get(item) {
                        recode(run, options.iter().copied().zip(1..=u8::MAX));
                    }
                    run[rows.len()..].fill(0);
                }
                Ok(())
            },
        )
    }

    /// Writes each person's total on some `items`, which have their rows of weights in `table`.
    pub fn score(
        &self,
        items: impl Iterator<Item = usize>,
        table: &Matrix<f64>,
        totals: &mut [f64],
        executor: &Executor,
    ) -> Result<()> {
        let runs = Vec::from_iter(items.map(|item| (self.item(item), table.row(item))));
        let blocks = totals.chunks_mut(BLOCK).enumerate();
        executor.each(
            2 * self.n_people() * runs.len(),
            blocks,
            |(block, totals)| {
                total_weights(&runs, block * BLOCK, totals);
                Ok(())
            },
        )
    }

    /// Writes the sums of people's padded `values`, which total 0, over the blank and each option.
    /// `n_options` passes over an item by giving none, and its row of `table` is left as it was.
    pub fn sum_by_option(
        &self,
        n_options: impl Fn(usize) -> Option<usize> + Sync,
        values: &[f64],
        table: &mut Matrix<f64>,
        executor: &Executor,
    ) -> Result<()> {
        let cost = 2 * self.n_people() * self.n_items();
        let width = table.stride();
        let bands = table.cells_mut().chunks_mut(BAND * width).enumerate();
        executor.each(cost, bands, |(band, rows)| {
            let rows = rows.chunks_mut(width).zip(band * BAND..);
            let items = rows
                .filter_map(|(row, item)| Some((self.item(item), &mut row[..=n_options(item)?])));
            option_sums(&mut Vec::from_iter(items), values, 0.0);
            Ok(())
        })
    }

    /// Shows `work` each item's number and its row of `table`.
    pub fn each_item(
        &self,
        table: &mut Matrix<f64>,
        executor: &Executor,
        work: impl Fn(usize, &mut [f64]) + Sync,
    ) -> Result<()> {
        let cost = 2 * self.n_people() * self.n_items();
        let width = table.stride();
        let bands = table.cells_mut().chunks_mut(BAND * width).enumerate();
        executor.each(cost, bands, |(band, rows)| {
            for (row, item) in rows.chunks_mut(width).zip(band * BAND..) {
                work(item, row);
            }
            Ok(())
        })
    }

    /// Who they are.
    pub fn rows(&self) -> &[u32] {
        &self.rows
    }

    pub fn n_people(&self) -> usize {
        self.rows.len()
    }

    pub fn padded_people(&self) -> usize {
        self.codes.columns()
    }

    pub fn n_items(&self) -> usize {
        self.codes.rows()
    }

    #[inline]
    pub fn item(&self, item: usize) -> &[u8] {
        self.codes.row(item)
    }
}
