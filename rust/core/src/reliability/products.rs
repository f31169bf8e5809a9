//! Items' sums of squares and products, from which a fixed key's figures follow.

use crate::kernels::{Matrix, add_scaled, dot, sum, vectorized};
use crate::scoring::{Block, Scoring};
use crate::{Error, Executor, Result, TINY};

/// People at a time.
const BLOCK: usize = 1024;
/// Their products, and omega's copy of those, take 6 GB.
const MOST_ITEMS: usize = 20_000;

/// About the means. After the items comes one more variable: the square of their total, measured
/// from any origin.
pub struct ScoreProducts {
    pub n_people: usize,
    pub n_items: usize,
    sums: Matrix<f64>,
}

impl ScoreProducts {
    /// From the lower triangle of the sums of products about any origin, and the variables' totals.
    pub fn centred(n_people: usize, mut sums: Matrix<f64>, totals: &[f64]) -> Self {
        for (a, total) in totals.iter().enumerate() {
            add_scaled(&mut sums.row_mut(a)[..=a], -total / n_people as f64, totals);
            for b in 0..a {
                sums.row_mut(b)[a] = sums.row(a)[b];
            }
        }
        Self {
            n_people,
            n_items: totals.len() - 1,
            sums,
        }
    }

    /// Of what a key's items are worth, among the people who are `used`.
    pub fn of_scores(scoring: &Scoring, used: &[bool], executor: &Executor) -> Result<Self> {
        let rules = &scoring.key.rules;
        if rules.len() > MOST_ITEMS {
            return Err(Error::Input(format!(
                "a key's reliability needs a table of items by items, so is limited to {MOST_ITEMS} items, not {}",
                rules.len()
            )));
        }
        let width = rules.len() + 1;
        let mut sums = Matrix::zeros(width, width);
        let mut totals = vec![0.0; width];
        let mut block = Block::new(scoring);
        let mut scores = Matrix::default();
        // Measuring from the first person's scores keeps one pass accurate.
        let mut origins = vec![None; rules.len()];
        for (used, first) in used.chunks(BLOCK).zip((0..).step_by(BLOCK)) {
            let people = Vec::from_iter((0..used.len()).filter(|&person| used[person]));
            if people.is_empty() {
                continue;
            }
            executor.check()?;
            block.read(first..first + used.len(), executor)?;
            scores.reshape(width, people.len());
            let mut everyones = vec![0.0; used.len()];
            let mut person_totals = vec![0.0; people.len()];
            for (place, origin) in origins.iter_mut().enumerate() {
                let worth = scores.row_mut(place);
                if people.len() == used.len() {
                    block.score(place, worth)?;
                } else {
                    block.score(place, &mut everyones)?;
                    for (worth, &person) in worth.iter_mut().zip(&people) {
                        *worth = everyones[person];
                    }
                }
                let origin = *origin.get_or_insert(worth[0]);
                vectorized!(worth.iter_mut().for_each(|worth| *worth -= origin));
                add_scaled(&mut person_totals, 1.0, worth);
            }
            for (square, total) in scores.row_mut(rules.len()).iter_mut().zip(person_totals) {
                *square = total * total;
            }
            let rows = sums.cells_mut().chunks_mut(width).zip(&mut totals);
            executor.each(
                used.len() * width * width / 4,
                rows.enumerate(),
                |(a, (row, total))| {
                    *total += sum(scores.row(a));
                    for (b, products) in row[..=a].iter_mut().enumerate() {
                        *products += dot(scores.row(a), scores.row(b));
                    }
                    Ok(())
                },
            )?;
        }
        let n_people = used.iter().filter(|&&used| used).count();
        Ok(Self::centred(n_people, sums, &totals))
    }

    pub fn of(&self, a: usize, b: usize) -> f64 {
        self.sums.row(a)[b]
    }

    pub fn correlation(&self, a: usize, b: usize) -> f64 {
        self.of(a, b) / (self.of(a, a).sqrt() * self.of(b, b).sqrt())
    }

    /// A variable's sum of products with the total of all the items.
    pub fn with_total(&self, variable: usize) -> f64 {
        sum(&self.sums.row(variable)[..self.n_items])
    }

    /// The sum of products of two sets of items' totals.
    pub fn between(&self, some: &[usize], others: &[usize]) -> f64 {
        let with_others = |&a: &usize| others.iter().map(|&b| self.of(a, b)).sum::<f64>();
        some.iter().map(with_others).sum()
    }

    /// The sum of squares of some items' total. It is 0 if they cancel, but for rounding.
    pub fn squares(&self, items: &[usize]) -> f64 {
        let squares = self.between(items, items);
        let within: f64 = items.iter().map(|&item| self.of(item, item)).sum();
        if squares > TINY * within {
            squares
        } else {
            0.0
        }
    }

    pub fn varying(&self) -> Vec<usize> {
        (0..self.n_items)
            .filter(|&item| self.of(item, item) > 0.0)
            .collect()
    }
}
