//! Finding an exam's testlets, from who was right on each item.

use super::Weighter;
use crate::kernels::{Matrix, Vector, common_bits, dot, mark_option, sum};
use crate::reliability::{LONGEST_SEARCHED, Question, ScoreProducts, find_testlets};
use crate::responses::Answers;
use crate::{Executor, Result};

const PEOPLE_PER_WORD: usize = u64::BITS as usize;

impl Weighter {
    /// Only an exam that everyone saw whole is searched. Ratings that cluster are facets of a trait,
    /// which a parallel scale would share.
    pub fn find_testlets(&self, sample: &Answers, executor: &Executor) -> Result<Vec<Question>> {
        if !self.is_exam() || self.settings.forms.is_some() || self.items.len() > LONGEST_SEARCHED {
            return Ok(Vec::new());
        }
        Ok(find_testlets(&self.products_of_right(sample, executor)?))
    }

    /// Among the items, scored right or wrong, and then the square of the number right.
    fn products_of_right(&self, sample: &Answers, executor: &Executor) -> Result<ScoreProducts> {
        let n_items = self.items.len();
        let right_options = |place: usize| {
            let item = self.items[place];
            (1..=item.n_options).filter(move |&option| item.is_right(option))
        };
        let mut number_right = Matrix::zeros(n_items, self.width());
        // A bit for each person who was right.
        let mut marks = Matrix::zeros(n_items, sample.padded_people() / PEOPLE_PER_WORD);
        for item in 0..n_items {
            for option in right_options(item) {
                number_right.row_mut(item)[option] = 1.0;
                mark_option(sample.item(item), option as u8, marks.row_mut(item));
            }
        }
        let mut squares = Vector::zeros(sample.padded_people());
        sample.score(0..n_items, &number_right, &mut squares, executor)?;
        squares.iter_mut().for_each(|total| *total *= *total);

        let mut sums = Matrix::zeros(n_items + 1, n_items + 1);
        let (rows, of_squares) = sums.cells_mut().split_at_mut(n_items * (n_items + 1));
        of_squares[n_items] = dot(&squares, &squares);
        let mut by_option = number_right;
        let n_options = |item: usize| Some(self.items[item].n_options);
        sample.sum_by_option(n_options, &squares, &mut by_option, executor)?;
        let tasks = rows.chunks_mut(n_items + 1).zip(of_squares).enumerate();
        let cost = sample.n_people() * n_items * (1 + n_items / PEOPLE_PER_WORD);
        executor.each(cost, tasks, |(item, (row, with_squares))| {
            common_bits(&marks, item, &mut row[..=item]);
            let right = right_options(item).map(|option| by_option.row(item)[option]);
            *with_squares = right.sum();
            Ok(())
        })?;
        let mut totals = Vec::from_iter((0..n_items).map(|item| sums.row(item)[item]));
        totals.push(sum(&squares));
        Ok(ScoreProducts::centred(sample.n_people(), sums, &totals))
    }
}
