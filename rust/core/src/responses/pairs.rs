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

/// A subtraction that makes a sum of squares over this many times smaller has lost too many digits.
const MOST_CANCELLED: f64 = 16.0;

/// People are taken in blocks that stay in cache from item to item: 512 kB of responses.
const BLOCK_BYTES: usize = 1 << 19;

/// A block has at least so many people, which are enough to repay a pass over the sums.
const FEWEST_WITH_FLOATS: usize = 512;
const FEWEST_WITH_CODES: usize = 2048;

/// The codes in a cache line, which are summed at once.
const LINE: usize = 64;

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
        let n_items = self.n_items();
        let width = padded(self.n_items());
        let needs_squares = with_squares || self.are_floats();
        let widths = [width, width, if needs_squares { width } else { 0 }];
        let mut out = widths.map(|columns| Matrix::zeros(width, columns));
        let mut everyone = widths.map(Vector::zeros);
        Tallier::new(self).add(rows, 1.0, everyone.each_mut().map(|sums| &mut sums[..]));
        let mut ways = vec![Some(Way::AddAnswered); n_items];
        let [n_answered, _, all_squares] = &everyone;
        for item in (0..n_items).filter(|&item| 2.0 * n_answered[item] > rows.len() as f64) {
            ways[item] = Some(Way::SubtractBlank);
            for (out, everyone) in out.iter_mut().zip(&everyone) {
                out.row_mut(item).copy_from_slice(everyone);
            }
        }
        self.add_items(rows, &ways, &mut out, executor)?;
        if self.are_floats() {
            // Subtracting an outlier leaves too few digits, so such items are done again.
            for (item, way) in ways.iter_mut().enumerate() {
                let [.., squares] = &out;
                let mut squares = squares.row(item).iter().zip(&all_squares[..n_items]);
                let is_lossy = squares.any(|(left, all)| MOST_CANCELLED * left < *all);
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
        let n_items = self.n_items();
        let fresh = || Tallier::new(self);
        let block = match self.floats {
            Some(_) => (BLOCK_BYTES / size_of::<f64>() / n_items).max(FEWEST_WITH_FLOATS),
            None => (BLOCK_BYTES / n_items).max(FEWEST_WITH_CODES),
        };
        let mut tallier = fresh();
        for rows in rows.chunks(block) {
            let mut bands = out
                .each_mut()
                .map(|sums| sums.cells_mut().chunks_mut(BAND * padded(n_items)));
            let tasks = ways.chunks(BAND).enumerate();
            executor.share(
                rows.len() * n_items * n_items / LINE,
                tasks.map(|task| (task, next_of_each(&mut bands))),
                &mut tallier,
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
type PairSums<'a> = [&'a mut [f64]; 3];

fn next_of_each<'a>(chunks: &mut [ChunksMut<'a, f64>; 3]) -> PairSums<'a> {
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
    fn add_band(&mut self, rows: &[u32], first: usize, ways: &[Option<Way>], out: PairSums) {
        if ways.iter().all(Option::is_none) {
            return;
        }
        let codes = &self.responses.codes;
        // Rows that are an odd number of cache lines apart do not crowd into a few of its sets.
        let stride = rows.len().next_multiple_of(LINE) | LINE;
        self.band.reshape(ways.len(), stride);
        transpose(
            codes.view(),
            rows,
            first..first + ways.len(),
            self.band.cells_mut(),
            stride,
        );
        let mut out = out.map(|sums| sums.chunks_mut(padded(codes.columns())));
        // `blank_rows` writes a little past the end of its list.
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
    fn add(&mut self, rows: &[u32], sign: f64, [counts, totals, squares]: PairSums) {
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
