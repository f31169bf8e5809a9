//! Models, from which any number of new people can be drawn.
//!
//! A response depends on the seed, the person's number and the items up to its own. So a larger
//! sample begins with the same people, and a wider pool with the same responses.

mod exam;
mod ratings;

use rand::rngs::ChaCha8Rng;

pub use exam::{Exam, ExamLoadings, Omitting};
pub use ratings::{LinearCriterion, Margins, Ratings};

use crate::kernels::{Aligned, LANES, Lane, Numbers, rows_of_codes};
use crate::random::{Purpose, Seed};
use crate::responses::{Responses, Sheet};
use crate::{Executor, Result};

/// The people in one task. Each batch has its own streams, so this number decides who is drawn.
const BATCH: usize = 16 * LANES;

/// What drawing a response costs, in visits to one.
const COST_PER_RESPONSE: usize = 16;

/// Blanks have a stream of their own, so that their rate changes no answer.
struct Streams {
    answers: ChaCha8Rng,
    blanks: ChaCha8Rng,
}

pub enum Model {
    Ratings(Ratings),
    Exam(Exam),
}

/// Responses, a person at a time.
pub enum Cells {
    /// Numbered from 1, with 0 for a blank.
    Codes(Vec<u8>),
    /// With NaN for a blank.
    Numbers(Vec<f32>),
}

pub struct DrawnPeople {
    pub cells: Cells,
    pub criterion: Vec<f64>,
}

impl Model {
    pub fn n_items(&self) -> usize {
        match self {
            Self::Ratings(ratings) => ratings.n_items,
            Self::Exam(exam) => exam.n_items(),
        }
    }

    /// As for a builder.
    pub fn cost(&self, n_people: usize) -> usize {
        COST_PER_RESPONSE * n_people * self.n_items()
    }

    pub fn draw(&self, seed: Seed, n_people: usize, executor: &Executor) -> Result<DrawnPeople> {
        let n_items = self.n_items();
        let mut criterion = vec![0.0; n_people];
        let is_continuous =
            matches!(self, Self::Ratings(ratings) if ratings.margins == Margins::Polynomials);
        let cells = if is_continuous {
            Cells::Numbers(self.fill(seed, &mut criterion, executor, |items, out| {
                for (person, row) in out.chunks_exact_mut(n_items).enumerate() {
                    for (cell, lane) in row.iter_mut().zip(items) {
                        *cell = lane[person];
                    }
                }
            })?)
        } else {
            Cells::Codes(self.fill(seed, &mut criterion, executor, |items, out| {
                rows_of_codes(items, n_items, out);
            })?)
        };
        Ok(DrawnPeople { cells, criterion })
    }

    /// Draws a person for each entry of `criterion`. `store` makes rows of one lane's responses.
    fn fill<T: Copy + Default + Send>(
        &self,
        seed: Seed,
        criterion: &mut [f64],
        executor: &Executor,
        store: impl Fn(&[Lane], &mut [T]) + Sync,
    ) -> Result<Vec<T>> {
        let n_items = self.n_items();
        let cost = self.cost(criterion.len());
        let mut cells = vec![T::default(); criterion.len() * n_items];
        let batches = cells
            .chunks_mut(BATCH * n_items)
            .zip(criterion.chunks_mut(BATCH));
        // Items are drawn in whole groups, and stored 64 at a time.
        let n_lanes = n_items
            .next_multiple_of(ratings::GROUP)
            .next_multiple_of(64);
        let fresh = || Aligned::zeros(LANES * n_lanes);
        executor.share(
            cost,
            batches.enumerate(),
            &mut fresh(),
            fresh,
            |items, (batch, (cells, criterion)), _| {
                let items = items.as_chunks_mut().0;
                let mut streams = Streams {
                    answers: seed.stream(Purpose::People, batch),
                    blanks: seed.stream(Purpose::Blanks, batch),
                };
                for (rows, known) in cells
                    .chunks_mut(LANES * n_items)
                    .zip(criterion.chunks_mut(LANES))
                {
                    let drawn = match self {
                        Self::Ratings(ratings) => ratings.draw(&mut streams, items),
                        Self::Exam(exam) => exam.draw(&mut streams, items),
                    };
                    store(items, rows);
                    for (known, drawn) in known.iter_mut().zip(drawn) {
                        *known = drawn.into();
                    }
                }
                Ok(())
            },
        )?;
        Ok(cells)
    }
}

impl DrawnPeople {
    /// As an array of the same responses would be packed.
    pub fn packed(&self, executor: &Executor) -> Result<Responses> {
        let n_people = self.criterion.len();
        let (numbers, n_cells, blanks): (&dyn Numbers, _, &[f64]) = match &self.cells {
            Cells::Codes(codes) => (&codes.as_slice(), codes.len(), &[0.0]),
            Cells::Numbers(numbers) => (&numbers.as_slice(), numbers.len(), &[]),
        };
        let sheet = Sheet {
            numbers,
            bytes: None,
            doubles: None,
            n_people,
            n_items: n_cells / n_people,
            by_item: false,
            blanks,
        };
        Responses::new(&sheet, executor)
    }
}
