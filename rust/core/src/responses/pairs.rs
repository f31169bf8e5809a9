//! Sums over the people who answered both of every two items.
//!
//! Blanks are mostly few. So an item's sums are everyone's, less those of the people who left it
//! blank, and cost in proportion to the blanks. Where most are blank, the others are summed instead.

use std::slice::ChunksMut;

use super::Responses;
use crate::kernels::{
    ColumnSums, Matrix, TOP_SMALL, Vector, add_scaled, blank_rows, gram, padded, sum_floats,
    tally_rows, transpose,
};
use crate::{Executor, Result};

/// The items in one task.
const BAND: usize = 32;

/// Row `k`, column `j` is a sum for item `j` over the people who answered item `k`. All are padded.
pub struct Pairwise {
    pub counts: Matrix<f64>,
    pub totals: Matrix<f64>,
    /// It may have no columns unless it was asked for.
    pub squares: Matrix<f64>,
}

impl Responses {
    /// The items-by-items sums of products over `rows`, and each item's total.
    pub fn products(&self, rows: &[u32], executor: &Executor) -> Result<(Matrix<f64>, Vector)> {
        let (mut products, mut totals) = match &self.floats {
            Some(floats) => gram::<_, false>(floats, rows, executor),
            None if self.top_code <= TOP_SMALL => gram::<_, true>(&self.codes, rows, executor),
            None => gram::<_, false>(&self.codes, rows, executor),
        }?;
        if let Some(measures) = &self.measures {
            measures.mend_products(&self.codes, rows, &mut products, &mut totals, executor)?;
        }
        Ok((products, totals))
    }

    /// For responses that have blanks.
    pub fn pairwise(
        &self,
        rows: &[u32],
        with_squares: bool,
        executor: &Executor,
    ) -> Result<Pairwise> {
        let p = self.n_items();
        let width = padded(self.n_items());
        let widths = [
            width,
            width,
            if with_squares || self.are_floats() {
                width
            } else {
                0
            },
        ];
        let mut out = widths.map(|columns| Matrix::zeros(width, columns));
        let mut whole = widths.map(Vector::zeros);
        Tallier::new(self).add(rows, 1.0, whole.each_mut().map(|sums| &mut sums[..]));
        let mut ways = vec![Some(Way::AddAnswered); p];
        for item in (0..p).filter(|&item| 2.0 * whole[0][item] > rows.len() as f64) {
            ways[item] = Some(Way::SubtractBlank);
            for (out, whole) in out.iter_mut().zip(&whole) {
                out.row_mut(item).copy_from_slice(whole);
            }
        }
        self.add_items(rows, &ways, &mut out, executor)?;
        if self.are_floats() {
            // Subtracting an outlier leaves too few digits, so such items are done again.
            for (item, way) in ways.iter_mut().enumerate() {
                let mut squares = out[2].row(item).iter().zip(&whole[2][..p]);
                let is_lossy = squares.any(|(left, whole)| 16.0 * left < *whole);
                *way = (*way == Some(Way::SubtractBlank) && is_lossy).then_some(Way::AddAnswered);
                if way.is_some() {
                    out.iter_mut().for_each(|sums| sums.row_mut(item).fill(0.0));
                }
            }
            self.add_items(rows, &ways, &mut out, executor)?;
        }
        let [counts, totals, squares] = out;
        let mut pairwise = Pairwise {
            counts,
            totals,
            squares,
        };
        if let Some(measures) = &self.measures {
            measures.mend_pairwise(&self.codes, rows, &mut pairwise, executor)?;
        }
        Ok(pairwise)
    }

    /// Changes the sums of each item that has a way.
    fn add_items(
        &self,
        rows: &[u32],
        ways: &[Option<Way>],
        out: &mut [Matrix<f64>; 3],
        executor: &Executor,
    ) -> Result<()> {
        let p = self.n_items();
        let fresh = || Tallier::new(self);
        // So many people stay in cache from item to item, and are enough to repay a pass over `out`.
        let block = match self.floats {
            Some(_) => ((1 << 16) / p).max(512),
            None => ((1 << 19) / p).max(2048),
        };
        let mut own = fresh();
        for rows in rows.chunks(block) {
            let mut bands = out
                .each_mut()
                .map(|sums| sums.cells_mut().chunks_mut(BAND * padded(p)));
            let tasks = ways.chunks(BAND).enumerate();
            executor.share(
                rows.len() * p * p / 64,
                tasks.map(|task| (task, next_of_each(&mut bands))),
                &mut own,
                fresh,
                |tallier, ((band, ways), out), _| {
                    tallier.add_band(rows, band * BAND, ways, out);
                    Ok(())
                },
            )?;
        }
        Ok(())
    }
}

/// How an item's sums are found.
#[derive(Clone, Copy, PartialEq)]
enum Way {
    AddAnswered,
    SubtractBlank,
}

/// Counts, totals and squares. The last may be empty.
type Sums<'a> = [&'a mut [f64]; 3];

fn next_of_each<'a>(chunks: &mut [ChunksMut<'a, f64>; 3]) -> Sums<'a> {
    chunks
        .each_mut()
        .map(|chunks| chunks.next().unwrap_or_default())
}

/// One thread's workspace.
struct Tallier<'a> {
    responses: &'a Responses,
    top_code: u8,
    /// A band of items, each as a row.
    band: Matrix<u8>,
    ones: Vec<f64>,
    sums: ColumnSums,
}

impl<'a> Tallier<'a> {
    fn new(responses: &'a Responses) -> Self {
        Self {
            responses,
            top_code: responses.top_code,
            band: Matrix::default(),
            ones: Vec::new(),
            sums: ColumnSums::new(responses.n_items()),
        }
    }

    /// Takes some people into the sums of the items from `first` on.
    fn add_band(&mut self, rows: &[u32], first: usize, ways: &[Option<Way>], out: Sums) {
        if ways.iter().all(Option::is_none) {
            return;
        }
        let codes = &self.responses.codes;
        let stride = rows.len().next_multiple_of(64) | 64;
        self.band.reshape(ways.len(), stride);
        transpose(
            codes.view(),
            rows,
            first..first + ways.len(),
            self.band.cells_mut(),
            stride,
        );
        let mut out = out.map(|sums| sums.chunks_mut(padded(codes.columns())));
        let mut listed = vec![0; rows.len() + 16];
        for (place, way) in ways.iter().enumerate() {
            let out = next_of_each(&mut out);
            let (blank, sign) = match way {
                Some(Way::AddAnswered) => (false, 1.0),
                Some(Way::SubtractBlank) => (true, -1.0),
                None => continue,
            };
            let count = blank_rows(rows, self.band.row(place), blank, &mut listed);
            self.add(&listed[..count], sign, out);
        }
    }

    /// Adds `sign` times the sums of all of `rows`.
    fn add(&mut self, rows: &[u32], sign: f64, [counts, totals, squares]: Sums) {
        let Responses { codes, floats, .. } = self.responses;
        let sums = &mut self.sums;
        let Some(floats) = floats else {
            return tally_rows(codes, self.top_code, rows, sign, [counts, totals, squares]);
        };
        self.responses.clear(true, sums);
        self.ones.resize(rows.len(), 1.0);
        tally_rows(codes, 1, rows, sign, [counts, &mut sums.answered, &mut []]);
        sum_floats(floats, rows, &self.ones, true, sums);
        add_scaled(totals, sign, &sums.total);
        add_scaled(squares, sign, &sums.squares);
    }
}
