//! Sums over the people who answered both of every two items.
//!
//! Blanks are mostly few. So an item's sums are everyone's, less those of the people who left it
//! blank, and cost in proportion to the blanks. Where most are blank, the others are summed instead.

use super::Responses;
use crate::kernels::{
    ColumnSums, Matrix, TOP_CODE, TOP_SMALL, Vector, add_scaled, gram, labelled, padded,
    sum_floats, tally_rows, transpose,
};
use crate::{Executor, Result};

/// The items in one task.
const BAND: usize = 32;

/// Row `k`, column `j` is a sum for item `j` over the people who answered item `k`. All are padded.
pub struct Pairwise {
    pub counts: Matrix<f64>,
    pub totals: Matrix<f64>,
    /// It has no columns unless it was asked for.
    pub squares: Matrix<f64>,
}

/// One thread's room.
struct Scratch {
    /// A band of items, each as a row.
    codes: Vec<u8>,
    listed: Vec<u32>,
    sums: ColumnSums,
}

impl Responses {
    /// The items-by-items sums of products over `rows`, and each item's total.
    pub fn products(&self, rows: &[u32], executor: &Executor) -> Result<(Matrix<f64>, Vector)> {
        match &self.floats {
            Some(floats) => gram::<_, false>(floats, rows, executor),
            None if self.top_code() <= TOP_SMALL => gram::<_, true>(&self.codes, rows, executor),
            None => gram::<_, false>(&self.codes, rows, executor),
        }
    }

    /// For responses that have blanks.
    pub fn pairwise(
        &self,
        rows: &[u32],
        with_squares: bool,
        executor: &Executor,
    ) -> Result<Pairwise> {
        let (p, width) = (self.n_items(), padded(self.n_items()));
        let mut out = [width, width, width * usize::from(with_squares)]
            .map(|columns| Matrix::zeros(width, columns));
        let top = self.top_code();
        let mut whole = out.each_ref().map(|sums| Vector::zeros(sums.columns()));
        tally_rows(
            &self.codes,
            top,
            rows,
            1.0,
            whole.each_mut().map(|sums| &mut sums[..]),
        );
        // Subtraction is exact only for codes.
        let subtracts =
            |item: usize| self.floats.is_none() && 2.0 * whole[0][item] > rows.len() as f64;
        for item in (0..p).filter(|&item| subtracts(item)) {
            for (out, whole) in out.iter_mut().zip(&whole) {
                out.row_mut(item).copy_from_slice(whole);
            }
        }
        // So many people stay in cache from item to item.
        let block = match self.floats {
            Some(_) => ((1 << 16) / p).max(128),
            None => ((1 << 19) / p).max(2048),
        }
        .min(rows.len())
        .next_multiple_of(64);
        let (ones, fresh) = (vec![1.0; block], || Scratch {
            codes: vec![0; BAND * block],
            listed: vec![0; block + 16],
            sums: ColumnSums::new(p),
        });
        let mut own = fresh();
        for rows in rows.chunks(block) {
            let mut bands = out
                .each_mut()
                .map(|sums| sums.cells_mut().chunks_mut(BAND * width));
            let tasks = (0..p).step_by(BAND).map(|first| {
                (
                    first,
                    bands.each_mut().map(|band| band.next().unwrap_or_default()),
                )
            });
            executor.share(
                rows.len() * p * p / 64,
                tasks,
                &mut own,
                fresh,
                |scratch, (first, bands), _| {
                    let (
                        Scratch {
                            codes,
                            listed,
                            sums,
                        },
                        items,
                    ) = (scratch, first..p.min(first + BAND));
                    transpose(self.codes.view(), rows, items.clone(), codes, block);
                    let mut bands = bands.map(|band| band.chunks_mut(width));
                    for (item, codes) in items.zip(codes.chunks(block)) {
                        let [counts, totals, squares] =
                            bands.each_mut().map(|band| band.next().unwrap_or_default());
                        let (wanted, sign) = if subtracts(item) {
                            (0..1, -1.0)
                        } else {
                            (1..u32::from(TOP_CODE) + 1, 1.0)
                        };
                        let count = labelled(rows, &codes[..rows.len()], wanted, listed);
                        let Some(floats) = &self.floats else {
                            tally_rows(
                                &self.codes,
                                top,
                                &listed[..count],
                                sign,
                                [counts, totals, squares],
                            );
                            continue;
                        };
                        self.clear(true, sums);
                        tally_rows(
                            &self.codes,
                            top,
                            &listed[..count],
                            1.0,
                            [counts, &mut sums.answered, &mut []],
                        );
                        sum_floats(floats, &listed[..count], &ones[..count], true, sums);
                        add_scaled(totals, 1.0, &sums.total);
                        add_scaled(squares, 1.0, &sums.squares);
                    }
                    Ok(())
                },
            )?;
        }
        let [counts, totals, squares] = out;
        Ok(Pairwise {
            counts,
            totals,
            squares,
        })
    }
}
