//! A few continuous predictors among many ratings, kept apart so that the ratings stay bytes.
//!
//! A measure's column of codes only marks who answered. The kernels run over all the codes, and
//! what they make of such a column is then replaced by a plain loop over its floats.

use super::{Pairwise, Responses, Sheet};
use crate::kernels::{ColumnSums, Matrix, TOP_CODE, Vector, vectorized};
use crate::{Error, Executor, Result};

/// Beyond so many measures, or one in so many items, floats for all are as quick.
const MOST_MEASURES: usize = 16;
const ITEMS_PER_MEASURE: usize = 8;

pub(super) struct Measures {
    /// In order.
    pub items: Vec<usize>,
    /// Just those items, as floats.
    pub packed: Responses,
}

/// How many of so many items may be measures.
pub(super) fn most_measures(n_items: usize) -> usize {
    MOST_MEASURES.min(n_items / ITEMS_PER_MEASURE)
}

impl Responses {
    /// Packs as measures those items of a `sheet` whose responses had no codes.
    pub(super) fn with_measures(mut self, sheet: &Sheet, executor: &Executor) -> Result<Self> {
        let items = Vec::from_iter((0..sheet.n_items).filter(|&item| self.ends[item].1 > TOP_CODE));
        let mut numbers = vec![0.0; items.len() * sheet.n_people];
        for (&item, column) in items.iter().zip(numbers.chunks_mut(sheet.n_people)) {
            executor.check()?;
            sheet.column(item, 0, column);
        }
        let apart = Sheet {
            numbers: &&numbers[..],
            bytes: None,
            doubles: None,
            n_people: sheet.n_people,
            n_items: items.len(),
            by_item: true,
            blanks: &[],
        };
        let packed = Self::as_floats(&apart, executor).map_err(|error| match error {
            Error::Response {
                person,
                item,
                problem,
            } => Error::Response {
                person,
                item: items[item],
                problem,
            },
            other => other,
        })?;
        for row in 0..sheet.n_people {
            let codes = self.codes.row_mut(row);
            items
                .iter()
                .for_each(|&item| codes[item] = codes[item].min(1));
        }
        items.iter().for_each(|&item| self.ends[item] = (1, 1));
        self.top_code = self.ends.iter().map(|ends| ends.1).max().unwrap_or(1);
        self.measures = Some(Box::new(Measures { items, packed }));
        Ok(self)
    }

    /// For an item that is a measure: the responses that hold it, and its place there.
    #[inline]
    pub(super) fn measure(&self, item: usize) -> Option<(&Responses, usize)> {
        let Measures { items, packed } = self.measures.as_deref()?;
        Some((packed, items.binary_search(&item).ok()?))
    }
}

/// Each measure's weighted sum, total and sum of squares.
type MeasureSums = [[f64; 3]; MOST_MEASURES];

impl Measures {
    /// Each one's place, and its item.
    pub fn each(&self) -> impl Iterator<Item = (usize, usize)> {
        self.items.iter().copied().enumerate()
    }

    fn cells(&self, place: usize, rows: &[u32]) -> impl Iterator<Item = f64> {
        let floats = self
            .packed
            .floats
            .as_ref()
            .expect("measures are floats")
            .view();
        rows.iter().map(move |&row| floats.run(row, place, 1)[0])
    }

    /// What `out` should come to for the measures, once `rows` are added to it.
    pub fn sums(
        &self,
        rows: &[u32],
        weights: &[f64],
        moments: bool,
        out: &ColumnSums,
    ) -> MeasureSums {
        let mut sums = [[0.0; 3]; MOST_MEASURES];
        for (place, item) in self.each() {
            let mut weighted = 0.0;
            let mut total = 0.0;
            let mut squares = 0.0;
            for (cell, weight) in self.cells(place, rows).zip(weights) {
                weighted += cell * weight;
                total += cell;
                squares += cell * cell;
            }
            sums[place] = [
                out.weighted[item] + weighted,
                out.total[item],
                out.squares[item],
            ];
            if moments {
                sums[place][1] += total;
                sums[place][2] += squares;
            }
        }
        sums
    }

    pub fn write(&self, sums: MeasureSums, out: &mut ColumnSums) {
        for (place, item) in self.each() {
            [out.weighted[item], out.total[item], out.squares[item]] = sums[place];
        }
    }

    /// The `weights` with 0 for each measure.
    pub fn left_out<'a>(&self, weights: &[f64], room: &'a mut Vector) -> &'a [f64] {
        room.resize(weights.len());
        room.copy_from_slice(weights);
        self.items.iter().for_each(|&item| room[item] = 0.0);
        room
    }

    /// Adds the measures' share of each person's weighted sum, blanks aside.
    pub fn add_scores(&self, rows: &[u32], weights: &[f64], out: &mut [f64]) {
        for (place, item) in self.each().filter(|&(_, item)| weights[item] != 0.0) {
            for (out, cell) in out.iter_mut().zip(self.cells(place, rows)) {
                *out += weights[item] * cell;
            }
        }
    }

    /// Each column's sum over `rows` of a `term` of its code and of the measure at a `place`.
    #[inline(always)]
    fn with_codes(
        &self,
        place: usize,
        codes: &Matrix<u8>,
        rows: &[u32],
        term: impl Fn(u8, f64) -> f64,
    ) -> Vec<f64> {
        let mut sums = vec![0.0; codes.columns()];
        vectorized!(
            for (&row, cell) in rows.iter().zip(self.cells(place, rows)) {
                for (sum, &code) in sums.iter_mut().zip(codes.row(row as usize)) {
                    *sum += term(code, cell);
                }
            }
        );
        sums
    }

    /// Mends the `products` and `totals` of some `codes`.
    pub fn mend_products(
        &self,
        codes: &Matrix<u8>,
        rows: &[u32],
        products: &mut Matrix<f64>,
        totals: &mut [f64],
        executor: &Executor,
    ) -> Result<()> {
        for (place, item) in self.each() {
            executor.check()?;
            let mut sums = self.with_codes(place, codes, rows, |code, cell| f64::from(code) * cell);
            for (other_place, other) in self.each() {
                let both = self.cells(place, rows).zip(self.cells(other_place, rows));
                sums[other] = both.map(|(a, b)| a * b).sum();
            }
            for (other, sum) in sums.into_iter().enumerate() {
                products.row_mut(item)[other] = sum;
                products.row_mut(other)[item] = sum;
            }
            totals[item] = self.cells(place, rows).sum();
        }
        Ok(())
    }

    /// Likewise.
    pub fn mend_pairwise(
        &self,
        codes: &Matrix<u8>,
        rows: &[u32],
        pairwise: &mut Pairwise,
        executor: &Executor,
    ) -> Result<()> {
        for (place, item) in self.each() {
            for (out, power) in [(&mut pairwise.totals, 1), (&mut pairwise.squares, 2)] {
                if out.columns() == 0 {
                    continue;
                }
                executor.check()?;
                let term = |code: u8, cell: f64| {
                    f64::from(code.min(1)) * if power == 2 { cell * cell } else { cell }
                };
                for (other, sum) in self
                    .with_codes(place, codes, rows, term)
                    .into_iter()
                    .enumerate()
                {
                    out.row_mut(other)[item] = sum;
                }
            }
        }
        Ok(())
    }

    /// Any among some `items`, for some people.
    pub fn part(&self, rows: &[u32], items: &[usize]) -> Option<Box<Self>> {
        let kept = self
            .each()
            .filter_map(|(place, item)| Some((place, items.binary_search(&item).ok()?)));
        let (places, items): (Vec<_>, _) = kept.unzip();
        let packed = (!places.is_empty()).then(|| self.packed.part(rows, &places))?;
        Some(Box::new(Self { items, packed }))
    }
}
